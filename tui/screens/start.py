"""The form that starts a review, a consult or a consensus run, with a preview of what it would cover."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Label

from ...core.errors import Refusal
from ...core.model.source import SourceKind
from ...core.store.database import Store
from .. import actions
from ..actions import Handler, Handlers
from ..dialogs import Field
from ..keymap import is_text_box
from ..page import Page, Services
from ..render import lines
from ..render.lines import Line, RenderTheme, inline, prose
from ..tasks import in_background, in_daemon_thread
from ..widgets.rows import CursorMove, Listing, Position
from ..widgets.texts import Bar, TextPane, clickable

if TYPE_CHECKING:
    from ...core.consensus.brief import Brief
    from ...core.usecases.scope import Preview
    from ..models.commands import Form


class _StartKind(NamedTuple):
    title: str
    fields: tuple[str, ...]  # in addition to the fields of the chosen source
    sources: tuple[SourceKind, ...] = ()


_CODE_SOURCES: tuple[SourceKind, ...] = ("worktree", "staged", "commit", "range", "pull_request")
_KINDS = {
    "review": _StartKind("Review a change", ("message", "focus", "reviewer", "spec"), _CODE_SOURCES),
    "plan": _StartKind("Review a plan", ("plan", "message", "focus", "reviewer", "spec")),
    "consult": _StartKind("Ask for one opinion", ("question", "reviewer"), (*_CODE_SOURCES, "plan")),
    "debate": _StartKind("Debate a feature, then merge that into a plan", ("feature",)),
    "consensus": _StartKind("Merge reports into a plan", ("reports",)),
}
_SOURCE_FIELDS: dict[SourceKind, tuple[str, ...]] = {
    "worktree": ("base", "paths"),
    "staged": ("paths",),
    "commit": ("commit", "paths"),
    "range": ("range", "paths"),
    "pull_request": ("number", "paths"),
    "plan": ("plan",),
}
_SOURCE_TITLES = {"worktree": "work tree", "pull_request": "pull request"}  # the others go by their own names
_FIELD_HINTS = {
    "base": "the default branch; HEAD is uncommitted work alone",
    "commit": "HEAD; or any other commit",
    "range": "such as main..feature",
    "number": "the pull request's, or its URL",
    "plan": "the path of a plan",
    "paths": "only these files and folders (optional)",
    "question": "what you want an opinion on",
    "message": "your case for it (optional)",
    "focus": "what to look at most (optional)",
    "reviewer": "your usual one; or a panel, such as codex,claude",
    "spec": "a file, an issue as #12, or an agreed plan's id (optional)",
    "feature": "what to plan",
    "reports": "an issue number, one combined report, or three files",
}
# Only these are kept for next time. An old base or path would mislead.
_SAVED_FIELDS = ("question", "message", "focus", "feature")
_TYPING_PAUSE_SECONDS = 0.25
_PAUSE_BEFORE_FETCHING_SECONDS = 1  # a half-typed number names another pull request
_SPACED_FROM_LINES = 32
_PREVIEW_TITLE = "What it would do"


class _FormValues(NamedTuple):
    kind: str
    source: SourceKind | None
    typed: dict[str, str]  # by field name
    new: bool

    def for_reading(self) -> "_FormValues":
        """Drop the values that can't affect which work is read, so that changing them reads nothing again."""
        ignored = {"message", "focus"}
        if self.source != "worktree":  # in an unchanged work tree, the question itself is reviewed
            ignored.add("question")
        typed = {name: text for name, text in self.typed.items() if name not in ignored}
        return self._replace(typed=typed, new=False)

    def to_form(self, store: Store) -> "Form":
        from ..models.commands import Form  # slow to import, so call this in a thread

        return Form(store, *self)


class KindList(Listing[str]):
    listed = list(_KINDS)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        return [lines.as_line(Text(f" {_KINDS[self.listed[index]].title}"))]


class SourceBar(Bar, can_focus=True):
    """The row in which the user chooses a source."""


class StartScreen(Page):
    CSS_PATH = "../../styles/start.tcss"

    def __init__(self, services: Services, kind: str, folder: str, saved_texts: dict[str, str]) -> None:
        super().__init__(services)
        self._folder = folder
        self._kinds = KindList(self.appearance, "kinds", "What to start")
        self._kinds.cursor = Position(list(_KINDS).index(kind))
        self._sources = SourceBar(self.appearance, "sources", self._draw_sources)
        self._chosen_source: SourceKind = "worktree"
        self._fields = {
            name: Field(hint, saved_texts.get(name, ""), f"field-{name}", partial(self._save_text, name))
            for name, hint in _FIELD_HINTS.items()
        }
        self._preview = TextPane(self.appearance, "preview", _PREVIEW_TITLE)
        self._previewed: _FormValues | None = None
        self._work: Preview | Brief | None = None  # what the form selects, once it has been read
        self._has_a_session = False
        self._wants_a_new_session = False

    @classmethod
    async def load(cls, services: Services, kind: str, folder: str) -> "StartScreen":
        """Return the form, filled in with the texts that the user typed but did not submit."""
        saved_texts = {name: await services.unsent.load(folder, name) for name in _SAVED_FIELDS}
        return cls(services, kind, folder, saved_texts)

    def _save_text(self, name: str, text: str) -> None:
        if name in _SAVED_FIELDS:
            self.services.unsent.keep(self._folder, name, text)

    def compose(self) -> ComposeResult:
        self.on_resize()
        yield Bar(self.appearance, "status", self._draw_status)
        yield self._kinds
        with Vertical(id="form"):
            for name, field in {"source": self._sources, **self._fields}.items():
                yield Horizontal(Label(name.capitalize()), field, id=f"row-{name}", classes="field")
        yield self._preview
        yield self.footer

    def on_mount(self) -> None:
        self._form_changed()

    def on_resize(self) -> None:
        self.set_class(self.appearance.terminal_size().height >= _SPACED_FROM_LINES, "spaced")

    def _draw_status(self, width: int, theme: RenderTheme) -> Text:
        if "start" in self.tasks.pending:
            return inline(("Starting…", theme.secondary + theme.bold))
        how = f"  ↑ ↓ choose · {self.keymap.hint(actions.NEXT_PANE)} next field · enter in a field starts"
        return inline(("Start", theme.bold), (how, theme.muted))

    def _draw_sources(self, width: int, theme: RenderTheme) -> Text:
        row = Text()
        for source in _KINDS[self._kind].sources:
            is_chosen, title = source == self._source, _SOURCE_TITLES.get(source, source)
            style = theme.primary + Style(bold=True, reverse=True) if is_chosen else theme.muted
            label = f"‹{title}›" if is_chosen and self._sources.has_focus else f" {title} "
            row.append(label, style + clickable(f"screen.choose_source({source!r})"))
        if not is_text_box(self.focused):
            keys = f"{self.keymap.hint(actions.PREVIOUS_SOURCE)} {self.keymap.hint(actions.NEXT_SOURCE)}"
            row.append(f"  {keys}", theme.accent)
        return row

    def on_descendant_focus(self) -> None:
        self._sources.refresh()

    # The form's values

    @property
    def _kind(self) -> str:
        return self._kinds.listed[self._kinds.cursor.item]

    @property
    def _source(self) -> SourceKind | None:
        offered = _KINDS[self._kind].sources
        if self._chosen_source in offered:
            return self._chosen_source
        return offered[0] if offered else None

    @property
    def _values(self) -> _FormValues:
        names = _KINDS[self._kind].fields
        if self._source:
            names += _SOURCE_FIELDS[self._source]
        typed = {name: self._fields[name].value.strip() for name in names}
        return _FormValues(self._kind, self._source, typed, self._wants_a_new_session)

    def _form_changed(self) -> None:
        values = self._values
        self.query_one("#row-source").display = values.source is not None
        for name in self._fields:
            self.query_one(f"#row-{name}").display = name in values.typed
        self._sources.refresh()
        before, self._previewed = self._previewed, values
        if before is None or before.for_reading() != values.for_reading():
            self._work, self._has_a_session = None, False
            in_background(self, partial(self._read_work, values.for_reading()), "preview", exclusive=True)
        elif before != values and self._has_a_session:  # only then do the other values change the step
            in_background(self, self._describe_after_a_pause, "preview", exclusive=True)

    def action_choose_source(self, source: SourceKind) -> None:
        self._chosen_source = source
        if is_text_box(self.focused):  # the click may hide the focused field
            self.set_focus(self._sources)
        self._form_changed()

    def _step_source(self, step: int) -> None:
        offered = _KINDS[self._kind].sources
        if self._source:
            self.action_choose_source(offered[(offered.index(self._source) + step) % len(offered)])

    def _focus_first_field(self) -> None:
        self._form_changed()
        typed = self._values.typed
        self.set_focus(next(field for name, field in self._fields.items() if name in typed))

    def cursor_moved(self, move: CursorMove) -> None:
        self._form_changed()
        if move.chosen:
            self._focus_first_field()

    def on_input_changed(self) -> None:
        self._form_changed()

    def on_input_submitted(self) -> None:
        self._submit()

    # The preview

    async def _read_work(self, values: _FormValues) -> None:
        theme = self.appearance.theme
        self._preview.set_titles(_PREVIEW_TITLE, "working…")
        needs_fetch = bool(values.typed.get("number")) or values.typed.get("spec", "").startswith(("#", "http"))
        if needs_fetch:
            what = "pull request" if values.typed.get("number") else "issue"
            self._show_preview([Text(f"Fetching the {what}…", theme.muted)])
        await asyncio.sleep(_PAUSE_BEFORE_FETCHING_SECONDS if needs_fetch else _TYPING_PAUSE_SECONDS)
        try:
            self._work = await in_daemon_thread(lambda: values.to_form(self.services.store).prepare())
        except Refusal as refusal:
            self._show_preview([prose(refusal.message, theme.warning)])
        await self._describe()
        self._preview.set_titles(_PREVIEW_TITLE)

    async def _describe_after_a_pause(self) -> None:
        await asyncio.sleep(_TYPING_PAUSE_SECONDS)
        await self._describe()

    async def _describe(self) -> None:
        """Show what the form would do with the work that was read."""
        values, work = self._values, self._work
        if work is None:
            return
        store, theme, key = self.services.store, self.appearance.theme, self.keymap.hint(actions.NEW_SESSION)
        rows, self._has_a_session = await in_daemon_thread(lambda: values.to_form(store).describe(work, key, theme))
        self._show_preview(rows)
        if self._has_a_session and values != self._values:  # the user typed meanwhile
            await self._describe()

    def _show_preview(self, rows: list[Text]) -> None:
        self._preview.show(lambda width, _: [line for row in rows for line in lines.wrapped(row, width)], from_top=True)

    # Actions

    def own_handlers(self) -> Handlers:
        no_choice = None if self._source else "Only a review of a change, or a consult, has a source to choose."
        never_continues = None if self._kind in ("review", "plan") else "Only a review continues a session."
        return {
            actions.START: Handler(self._submit),
            actions.NEW_SESSION: Handler(self._toggle_new_session, never_continues),
            actions.NEXT_SOURCE: Handler(partial(self._step_source, 1), no_choice),
            actions.PREVIOUS_SOURCE: Handler(partial(self._step_source, -1), no_choice),
        }

    def handlers(self) -> Handlers:
        handlers = super().handlers()
        if self.focused is self._sources:
            handlers[actions.CHOOSE] = Handler(self._focus_first_field)
        return handlers

    def _toggle_new_session(self) -> None:
        self._wants_a_new_session = not self._wants_a_new_session
        self._form_changed()

    def _submit(self) -> None:
        self.tasks.start("start", partial(self._start_and_show, self._values))

    async def _start_and_show(self, values: _FormValues) -> None:
        form = await asyncio.to_thread(values.to_form, self.services.store)
        prepared = await in_daemon_thread(form.prepare)
        started = await asyncio.to_thread(form.start, prepared)
        screen = await self.services.load_screen(started.destination)
        if started.has_sent_the_texts:
            for name in set(values.typed) & set(_SAVED_FIELDS):
                self.services.unsent.forget(self._folder, name, values.typed[name])
        for remark in started.remarks:
            self.tell(remark)
        if self.is_open:
            self.leave()
            self.app.push_screen(screen)
