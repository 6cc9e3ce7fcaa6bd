"""The form that starts something, with a preview of what it would cover."""

import asyncio
import os
import shlex
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, Label

from ...core import api
from ...core.base.text import count
from ...core.errors import Refusal
from ...core.negotiation.session import Mode, files_in
from .. import actions
from ..actions import Handler, Handlers
from ..page import Page
from ..render import files, lines
from ..render.lines import Line, inline
from ..render.theme import RenderTheme
from ..tasks import in_background
from ..unsent import Unsent
from ..widgets.bars import Bar
from ..widgets.rows import Listing, Rows
from ..widgets.texts import TextPane
from ..widgets.viewport import Position
from ..widgets.writing import Field


class Kind(NamedTuple):
    title: str
    fields: tuple[str, ...]


_KINDS = {
    "review": Kind("Review this change", ("base", "message", "focus", "reviewer")),
    "plan": Kind("Review a plan", ("plan", "message", "focus", "reviewer")),
    "consult": Kind("Ask for one opinion", ("question", "plan", "reviewer")),
    "debate": Kind("Debate a feature, then merge that into a plan", ("feature",)),
    "consensus": Kind("Merge reports into a plan", ("reports",)),
}
_FIELD_HINTS = {
    "base": "the default branch; HEAD is uncommitted work alone",
    "question": "what you want an opinion on",
    "plan": "the path of a plan",
    "message": "your case for it (optional)",
    "focus": "what to look at most (optional)",
    "reviewer": "your usual one; or a panel, such as codex,claude",
    "feature": "what to plan",
    "reports": "an issue number, one combined report, or three files",
}
_WORDS = ("question", "message", "focus", "feature")  # kept for next time; an old base or path would only mislead
_MOST_FILES = 200
_TYPING_PAUSE_SECONDS = 0.25


def _choice(typed: dict[str, str]) -> api.AgentChoice:
    return api.AgentChoice(reviewer=typed.get("reviewer") or None)


def _prepare(kind: str, typed: dict[str, str]) -> api.Preview | api.Brief:
    if kind == "debate":
        return api.brief_from_feature(typed["feature"])
    if kind == "consensus":
        try:
            return api.brief_from_arguments(shlex.split(typed["reports"], comments=False))
        except ValueError as error:
            raise Refusal("bad_input", f"{error}. Put a path with spaces in quotes.") from None
    if kind == "plan" and not typed["plan"]:
        raise Refusal("bad_input", "Give the path of the plan.")
    plan = Path(os.path.expanduser(typed["plan"])) if typed.get("plan") else None  # noqa: PTH111 - it never raises
    scope = api.Scope(base_ref=typed.get("base") or None, plan_file=plan)
    choice = _choice(typed)
    preview = api.preview_consult(scope, typed["question"], choice) if kind == "consult" else api.preview(scope, choice)
    api.require_content(preview)
    return preview


def _start(kind: str, typed: dict[str, str]) -> api.View | api.ConsensusRun:
    prepared = _prepare(kind, typed)
    if isinstance(prepared, api.Brief):
        return api.start_consensus(prepared, Path())
    opening = typed.get("question") or typed.get("message", "")
    mode: Mode = "advise" if kind == "consult" else "negotiate"
    view = api.start(prepared, opening, mode=mode, focus=typed.get("focus") or None, choice=_choice(typed))
    return api.run_turn(view.id, just_captured=True)


def _describe(prepared: api.Preview | api.Brief, choice: api.AgentChoice, theme: RenderTheme) -> list[Text]:
    if isinstance(prepared, api.Brief):
        runs = count(prepared.agent_runs, "agent run")
        cost = f"{runs}, read-only. It takes minutes and costs real tokens. The plan goes in .tmp/."
        return [inline((f"Plan “{prepared.name}”", theme.bold)), Text(cost, theme.muted)]
    rows = [inline((prepared.describe(choice), theme.bold))]
    if prepared.shortfall:
        rows.append(inline((prepared.shortfall, theme.warning)))
    for id in api.awaiting_answer(Path()):
        rows.append(inline((f"Session {id} on this branch awaits your reply.", theme.warning)))
    skipped = prepared.snapshot.skipped
    rows += [inline((f"Skipped {entry.path}: {entry.reason}", theme.warning)) for entry in skipped[:_MOST_FILES]]
    if len(skipped) > _MOST_FILES:
        rows.append(Text(f"… and {files_in(skipped[_MOST_FILES:]):,} more skipped", theme.warning))
    named = {entry.path for entry in skipped}
    changed = [file for file in prepared.files if file.path not in named] if prepared.subject.kind == "code" else []
    rows += [inline(f"{files.name(file)}  ") + files.facts(file, theme) for file in changed[:_MOST_FILES]]
    if len(changed) > _MOST_FILES:
        rows.append(Text(f"… and {len(changed) - _MOST_FILES:,} more"))
    return rows


class Kinds(Listing):
    @property
    def length(self) -> int:
        return len(_KINDS)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        return [lines.as_line(Text(f" {list(_KINDS.values())[index].title}"))]


class Start(Page):
    CSS_PATH = "../../styles/start.tcss"

    def __init__(self, kind: str, folder: str, unsent_words: dict[str, str]) -> None:
        super().__init__()
        self._folder = folder
        self._kinds = Kinds(self.appearance, "kinds", "What to start")
        self._kinds.cursor = Position(list(_KINDS).index(kind))
        self._fields = {
            name: Field(hint, unsent_words.get(name, ""), f"field-{name}", partial(self._keep, name))
            for name, hint in _FIELD_HINTS.items()
        }
        self._preview = TextPane(self.appearance, "preview", "What it would cover")

    @classmethod
    async def as_it_was_left(cls, kind: str, folder: str, unsent: Unsent) -> "Start":
        return cls(kind, folder, {name: await unsent.load(folder, name) for name in _WORDS})

    def _keep(self, name: str, text: str) -> None:
        if name in _WORDS:
            self.app.unsent.keep(self._folder, name, text)

    def compose(self) -> ComposeResult:
        yield Bar(self.appearance, "status", self._status)
        yield self._kinds
        with Vertical(id="form"):
            for name, field in self._fields.items():
                yield Horizontal(Label(name.capitalize()), field, id=f"row-{name}", classes="field")
        yield self._preview
        yield self.footer

    def on_mount(self) -> None:
        self._form_changed()

    def _status(self, width: int, theme: RenderTheme) -> Text:
        how = f"  ↑ ↓ choose · {self.keymap.hint(actions.NEXT_PANE)} next field · enter in a field starts"
        return inline(("Start", theme.bold), (how, theme.muted))

    @property
    def _kind(self) -> str:
        return list(_KINDS)[self._kinds.cursor.item]

    @property
    def _typed(self) -> dict[str, str]:
        return {name: self._fields[name].value.strip() for name in _KINDS[self._kind].fields}

    def _form_changed(self) -> None:
        for name in self._fields:
            self.query_one(f"#row-{name}").display = name in self._typed
        in_background(self, self._show_preview, group="preview", exclusive=True)

    def on_rows_moved(self, event: Rows.Moved) -> None:
        self._form_changed()
        if event.chosen:
            self.focus_next()

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input not in (self._fields["message"], self._fields["focus"]):
            self._form_changed()

    def on_input_submitted(self) -> None:
        self._submit()

    async def _show_preview(self) -> None:
        await asyncio.sleep(_TYPING_PAUSE_SECONDS)
        kind, typed, theme = self._kind, self._typed, self.appearance.theme
        try:
            rows = await asyncio.to_thread(lambda: _describe(_prepare(kind, typed), _choice(typed), theme))
        except Refusal as refusal:
            rows = [lines.prose(refusal.message, theme.warning)]
        self._preview.show(lambda width, _: [line for row in rows for line in lines.wrapped(row, width)], from_top=True)

    def own_handlers(self) -> Handlers:
        return {actions.START: Handler(self._submit)}

    def _submit(self) -> None:
        kind, typed = self._kind, self._typed

        async def start_and_show() -> None:
            screen = await self.app.load_screen(await asyncio.to_thread(_start, kind, typed))
            for name in set(typed) & set(_WORDS):
                self.app.unsent.forget(self._folder, name, typed[name])
            if self.is_open:
                self.leave()
                self.app.push_screen(screen)

        self.tasks.start("start", start_and_show)
