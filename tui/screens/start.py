"""The form that starts something, with a preview of what it would cover."""

import asyncio
import os
import shlex
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.strip import Strip
from textual.widgets import Input, Label

from ...core import api
from ...core.consensus import runs, task
from ...core.errors import Refusal
from ...core.text import count
from ..drawing import lines
from ..drawing.look import Look
from ..widgets import diff
from ..widgets.bars import Bar, Keys
from ..widgets.rows import Listing, Rows
from ..widgets.texts import Sheet
from ..widgets.writing import Field
from .base import Page, key

_KINDS = {
    "review": ("Review this change", ("base", "message", "focus")),
    "plan": ("Review a plan", ("plan", "message", "focus")),
    "consult": ("Ask for one opinion", ("question", "plan")),
    "debate": ("Debate a feature, then merge that into a plan", ("feature",)),
    "consensus": ("Merge reports into a plan", ("reports",)),
}
_FIELDS = {
    "base": "the default branch; HEAD is uncommitted work alone",
    "question": "what you want an opinion on",
    "plan": "the path of a plan",
    "message": "your case for it (optional)",
    "focus": "what to look at most (optional)",
    "feature": "what to plan",
    "reports": "an issue number, one combined report, or three files",
}
_LISTED = 200
_PAUSE_SECONDS = 0.25

Scoped = api.Preview | task.Brief


def _scope(kind: str, typed: dict[str, str]) -> Scoped:
    if kind == "debate":
        return task.from_feature(typed["feature"])
    if kind == "consensus":
        try:
            return task.from_arguments(shlex.split(typed["reports"], comments=False))
        except ValueError as error:
            raise Refusal("bad_input", f"{error}. Put a path with spaces in quotes.") from None
    if kind == "plan" and not typed["plan"]:
        raise Refusal("bad_input", "Give the path of the plan.")
    plan = Path(os.path.expanduser(typed["plan"])) if typed.get("plan") else None  # noqa: PTH111 - it never raises
    scope = api.Scope(base_ref=typed.get("base") or None, plan_file=plan)
    found = api.preview_consult(scope, typed["question"]) if kind == "consult" else api.preview(scope)
    api.require_content(found)
    return found


def _begin(kind: str, typed: dict[str, str]) -> api.View | runs.Consensus:
    found = _scope(kind, typed)
    if isinstance(found, task.Brief):
        return runs.start(found, Path())
    opening = typed.get("question") or typed.get("message", "")
    view = api.start(
        found, opening, mode="advise" if kind == "consult" else "negotiate", focus=typed.get("focus") or None
    )
    return api.run_turn(view.id)


def _describe(found: Scoped, look: Look) -> list[Text]:
    if isinstance(found, task.Brief):
        runs_needed = count(1 if found.reports or found.combined else 4, "agent run")
        cost = f"{runs_needed}, read-only. It takes minutes and costs real tokens. The plan goes in .tmp/."
        return [lines.line((f"Plan “{found.name}”", look.bold)), Text(cost, look.muted)]
    rows = [lines.line((found.describe(), look.bold))]
    rows += [
        lines.line((f"Session {id} on this branch awaits your reply.", look.warning))
        for id in api.awaiting_answer(Path())
    ]
    rows += [lines.line((f"Skipped {it.path}: {it.reason}", look.warning)) for it in found.snapshot.skipped[:_LISTED]]
    files = [file for file, _ in found.capture.whole] if found.subject.kind == "code" else []
    rows += [lines.line(f"{diff.name(file)}  ") + diff.counts(file, look) for file in files[:_LISTED]]
    return rows + ([Text(f"… and {len(files) - _LISTED:,} more")] if len(files) > _LISTED else [])


class Kinds(Listing):
    @property
    def length(self) -> int:
        return len(_KINDS)

    def draw(self, index: int, width: int, look: Look) -> list[Strip]:
        return [lines.strip(Text(f" {list(_KINDS.values())[index][0]}"))]


class Start(Page):
    CSS_PATH = "../../styles/start.tcss"
    BINDINGS = [key("ctrl+s", "begin", "start", "Start it")]

    def __init__(self, kind: str) -> None:
        super().__init__()
        self._kinds = Kinds("kinds", "What to start")
        self._kinds.cursor = list(_KINDS).index(kind), 0
        self._fields = {name: Field(hint, id=f"field-{name}") for name, hint in _FIELDS.items()}
        self._preview = Sheet("preview", "What it would cover")

    def compose(self) -> ComposeResult:
        yield Bar(
            "status",
            lambda _, look: lines.line(
                ("Start", look.bold), ("  ↑ ↓ choose · tab next field · enter in a field starts", look.muted)
            ),
        )
        yield self._kinds
        with Vertical(id="form"):
            for name, field in self._fields.items():
                yield Horizontal(Label(name.capitalize()), field, id=f"row-{name}", classes="field")
        yield self._preview
        yield Keys(self)

    def on_mount(self) -> None:
        self._adapt()

    @property
    def _kind(self) -> str:
        return list(_KINDS)[self._kinds.cursor[0]]

    @property
    def _typed(self) -> dict[str, str]:
        return {name: self._fields[name].value.strip() for name in _KINDS[self._kind][1]}

    def _adapt(self) -> None:
        for name in _FIELDS:
            self.query_one(f"#row-{name}").display = name in self._typed
        self.run_worker(self._look_ahead(), group="preview", exclusive=True)

    def on_rows_moved(self, event: Rows.Moved) -> None:
        self._adapt()
        if event.chosen:
            self.focus_next()

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input not in (self._fields["message"], self._fields["focus"]):
            self._adapt()

    def on_input_submitted(self) -> None:
        self.action_begin()

    async def _look_ahead(self) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)  # until the typing pauses
        kind, typed, look = self._kind, self._typed, self.app.look
        try:
            rows = await asyncio.to_thread(lambda: _describe(_scope(kind, typed), look))
        except Refusal as refusal:
            rows = [lines.prose(refusal.message, look.warning)]
        self._preview.show(lambda width, _: [part for row in rows for part in lines.wrapped(row, width)], rewind=True)

    def action_begin(self) -> None:
        kind, typed = self._kind, self._typed
        self.in_background(lambda: _begin(kind, typed), self._begun)

    def _begun(self, subject: api.View | runs.Consensus) -> None:
        self.leave()
        self.app.push_screen(self.app.screen_for(subject))
