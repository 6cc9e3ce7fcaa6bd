"""The form that starts something, with a preview of what it would cover."""

import asyncio
from functools import partial

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, Label

from ...core.model.source import SourceKind
from .. import actions
from ..actions import Handler, Handlers
from ..keymap import is_text_box
from ..models.form import KINDS, SOURCES, Form, fields_of
from ..page import Page
from ..parts import preview
from ..render import lines
from ..render.lines import Line, inline
from ..render.theme import RenderTheme
from ..tasks import in_background, in_daemon_thread
from ..unsent import Unsent
from ..widgets.bars import Bar, clickable
from ..widgets.inputs import Field
from ..widgets.rows import CursorMove, Listing, Position
from ..widgets.texts import TextPane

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
    "feature": "what to plan",
    "reports": "an issue number, one combined report, or three files",
}
_WORDS = ("question", "message", "focus", "feature")  # kept for next time; an old base or path would only mislead
_TYPING_PAUSE_SECONDS = 0.25
_PAUSE_BEFORE_FETCHING_SECONDS = 1  # half a number is another pull request
_SPACED_FROM_LINES = 32
_PREVIEW_TITLE = "What it would cover"


class Kinds(Listing):
    @property
    def length(self) -> int:
        return len(KINDS)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        return [lines.as_line(Text(f" {list(KINDS.values())[index].title}"))]


class Sources(Bar, can_focus=True):
    """The row in which a source is chosen."""


class StartScreen(Page):
    CSS_PATH = "../../styles/start.tcss"

    def __init__(self, kind: str, folder: str, unsent_words: dict[str, str]) -> None:
        super().__init__()
        self._folder = folder
        self._kinds = Kinds(self.appearance, "kinds", "What to start")
        self._kinds.cursor = Position(list(KINDS).index(kind))
        self._sources = Sources(self.appearance, "sources", self._draw_sources)
        self._chosen_source: SourceKind = "worktree"
        self._fields = {
            name: Field(hint, unsent_words.get(name, ""), f"field-{name}", partial(self._keep, name))
            for name, hint in _FIELD_HINTS.items()
        }
        self._preview = TextPane(self.appearance, "preview", _PREVIEW_TITLE)
        self._previewed: Form | None = None

    @classmethod
    async def as_it_was_left(cls, kind: str, folder: str, unsent: Unsent) -> "StartScreen":
        return cls(kind, folder, {name: await unsent.load(folder, name) for name in _WORDS})

    def _keep(self, name: str, text: str) -> None:
        if name in _WORDS:
            self.app.unsent.keep(self._folder, name, text)

    def compose(self) -> ComposeResult:
        self.on_resize()
        yield Bar(self.appearance, "status", self._status)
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

    def _status(self, width: int, theme: RenderTheme) -> Text:
        if "start" in self.tasks.under_way:
            return inline(("Starting…", theme.secondary + theme.bold))
        how = f"  ↑ ↓ choose · {self.keymap.hint(actions.NEXT_PANE)} next field · enter in a field starts"
        return inline(("Start", theme.bold), (how, theme.muted))

    def _draw_sources(self, width: int, theme: RenderTheme) -> Text:
        row = Text()
        for source in KINDS[self._kind].sources:
            is_chosen, title = source == self._source, SOURCES[source].title
            style = theme.primary + Style(bold=True, reverse=True) if is_chosen else theme.muted
            label = f"‹{title}›" if is_chosen and self._sources.has_focus else f" {title} "
            row.append(label, style + clickable(f"screen.choose_source({source!r})"))
        if not is_text_box(self.focused):
            keys = f"{self.keymap.hint(actions.PREVIOUS_SOURCE)} {self.keymap.hint(actions.NEXT_SOURCE)}"
            row.append(f"  {keys}", theme.primary + theme.bold)
        return row

    def on_descendant_focus(self) -> None:
        self._sources.refresh()

    # What is filled in

    @property
    def _kind(self) -> str:
        return list(KINDS)[self._kinds.cursor.item]

    @property
    def _source(self) -> SourceKind | None:
        offered = KINDS[self._kind].sources
        return self._chosen_source if self._chosen_source in offered else next(iter(offered), None)

    @property
    def _form(self) -> Form:
        typed = {name: self._fields[name].value.strip() for name in fields_of(self._kind, self._source)}
        return Form(self._kind, self._source, typed)

    def _form_changed(self) -> None:
        form = self._form
        self.query_one("#row-source").display = form.source is not None
        for name in self._fields:
            self.query_one(f"#row-{name}").display = name in form.typed
        self._sources.refresh()
        if form.for_the_preview() != self._previewed:
            self._previewed = form.for_the_preview()
            in_background(self, partial(self._preview_after_a_pause, self._previewed), "preview", exclusive=True)

    def action_choose_source(self, source: SourceKind) -> None:
        self._chosen_source = source
        if is_text_box(self.focused):  # after a click, that field may be about to go
            self.set_focus(self._sources)
        self._form_changed()

    def _step_source(self, step: int) -> None:
        offered = KINDS[self._kind].sources
        if self._source:
            self.action_choose_source(offered[(offered.index(self._source) + step) % len(offered)])

    def _go_to_the_first_field(self) -> None:
        self._form_changed()
        typed = self._form.typed
        self.set_focus(next(field for name, field in self._fields.items() if name in typed))

    def cursor_moved(self, move: CursorMove) -> None:
        self._form_changed()
        if move.chosen:
            self._go_to_the_first_field()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._form_changed()

    def on_input_submitted(self) -> None:
        self._submit()

    # The preview

    async def _preview_after_a_pause(self, form: Form) -> None:
        theme = self.appearance.theme
        self._preview.set_titles(_PREVIEW_TITLE, "working…")
        if form.fetches:
            self._show_preview([Text("Fetching the pull request…", theme.muted)])
        await asyncio.sleep(_PAUSE_BEFORE_FETCHING_SECONDS if form.fetches else _TYPING_PAUSE_SECONDS)
        self._show_preview(await in_daemon_thread(partial(preview.describe, form, theme)))
        self._preview.set_titles(_PREVIEW_TITLE)

    def _show_preview(self, rows: list[Text]) -> None:
        self._preview.show(lambda width, _: [line for row in rows for line in lines.wrapped(row, width)], from_top=True)

    # Actions

    def own_handlers(self) -> Handlers:
        no_choice = None if self._source else "Only a review of a change, or a consult, has a source to choose."
        return {
            actions.START: Handler(self._submit),
            actions.NEXT_SOURCE: Handler(partial(self._step_source, 1), no_choice),
            actions.PREVIOUS_SOURCE: Handler(partial(self._step_source, -1), no_choice),
        }

    def handlers(self) -> Handlers:
        handlers = super().handlers()
        if self.focused is self._sources:
            handlers[actions.CHOOSE] = Handler(self._go_to_the_first_field)
        return handlers

    def _submit(self) -> None:
        self.tasks.start("start", partial(self._start_and_show, self._form))

    async def _start_and_show(self, form: Form) -> None:
        prepared = await in_daemon_thread(form.prepare)
        screen = await self.app.load_screen(await asyncio.to_thread(form.start, prepared))
        for name in set(form.typed) & set(_WORDS):
            self.app.unsent.forget(self._folder, name, form.typed[name])
        if self.is_open:
            self.leave()
            self.app.push_screen(screen)
