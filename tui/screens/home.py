"""Home: this repository's sessions and consensus runs, live."""

from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.app import ComposeResult

from ...core.base.text import count
from ...core.model.session import Session
from ...core.rules.seen import Seen
from ...core.store.database import default_store
from ...core.usecases import consensus, moves
from ...core.views import ConsensusRun, View
from .. import actions
from ..actions import Handler, Handlers
from ..appearance import Appearance
from ..models.home import HomeModel
from ..models.stale_marks import StaleMarks
from ..page import Page
from ..render import lines, status
from ..render.lines import Line, inline
from ..render.theme import RenderTheme
from ..widgets.bars import Bar
from ..widgets.rows import CursorMove, Position, Rows

Entry = View | ConsensusRun
_LOAD_MORE_WITHIN = 5  # entries of the end
_OUTSIDE_GIT = "This folder is in no git repository. To review code, start in one. Plans and questions work anywhere."


class Entries(Rows):
    def __init__(self, appearance: Appearance, in_repository: bool, stale: Callable[[Session], list[str]]) -> None:
        super().__init__(appearance, "sessions", "Sessions")
        self._entries: list[Entry] = []
        self._in_repository, self._stale = in_repository, stale

    def show(self, entries: list[Entry]) -> None:
        """Once the person has moved the cursor, it stays on its entry."""
        was_selected, self._entries = self.selected, entries
        ids = [entry.id for entry in entries]
        if not self.touched:
            self.cursor = Position(0)
        elif was_selected and was_selected.id in ids:
            self.cursor = Position(ids.index(was_selected.id))
        else:
            self.cursor = Position(min(self.cursor.item, self.length - 1))
        self.cursor_kind = "item" if entries else None
        self.redraw()

    @property
    def selected(self) -> Entry | None:
        return self._entries[self.cursor.item] if self._entries else None

    @property
    def sessions_in_view(self) -> list[Session]:
        indexes = sorted({position.item for position, _ in self.window}) if self._entries else []
        entries = [self._entries[index] for index in indexes]
        return [entry.session for entry in entries if isinstance(entry, View)]

    @property
    def length(self) -> int:
        return len(self._entries) or 1

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        if self._entries:
            entry = self._entries[index]
            stale = self._stale(entry.session) if isinstance(entry, View) else []
            return status.list_entry(entry, stale, width, theme)
        key, emphasis = self.appearance.keymap.hint, theme.primary + theme.bold
        welcome = Text.assemble(
            "\n" if self._in_repository else f"\n{_OUTSIDE_GIT}\n\n",
            "No sessions here yet.\n\n",
            (key(actions.NEW_REVIEW), emphasis),
            "  has this branch or a plan reviewed, or asks for one opinion\n",
            (key(actions.NEW_CONSENSUS), emphasis),
            "  has agents debate a feature, or merges three reports into a plan\n\n",
            "To look around without an account, quit and run: ",
            ("negotiator demo", emphasis),
        )
        return lines.indented(lines.wrapped(welcome, width - 2), " ")


class HomeScreen(Page):
    def __init__(self, model: HomeModel) -> None:
        super().__init__(model)
        self.model = model
        self._stale = StaleMarks(self.app, self._sessions_in_view, on_change=self.show)
        self._list = Entries(self.appearance, model.location.git_dir is not None, self._stale.changed_files)

    def list_panes(self) -> list[Rows]:
        return [self._list]

    def compose(self) -> ComposeResult:
        self.show()
        yield Bar(self.appearance, "status", self._status)
        yield self._list
        yield self.footer

    def on_mount(self) -> None:
        self.panes.show(self._list)
        self.set_interval(2, self._tick)

    def _tick(self) -> None:
        if any(entry.turn and entry.turn.running for entry in self.model.state.entries):  # its worker may have died
            self.catch_up()

    def catch_up(self) -> None:
        if self.is_active:  # behind another screen, reading every session would be wasted
            super().catch_up()

    def on_screen_resume(self) -> None:
        self._stale.begin_visit()
        self.catch_up()

    def on_resize(self) -> None:
        self._check_for_stale_ones()

    def _sessions_in_view(self) -> list[Session]:
        return self._list.sessions_in_view if self.is_active else []

    def _check_for_stale_ones(self) -> None:
        self.call_after_refresh(self._stale.check)  # so that it never delays a paint

    def show(self) -> None:
        self._list.show(self.model.state.entries)
        self._check_for_stale_ones()

    def _status(self, width: int, theme: RenderTheme) -> Text:
        location = self.model.location
        branch = f"  {location.branch}" if location.branch else ""
        left = inline(("negotiator  ", theme.primary + theme.bold), (location.root.name, theme.bold), branch)
        return lines.justified(left, Text(count(self.model.state.total_sessions, "session"), theme.muted), width)

    def cursor_moved(self, move: CursorMove) -> None:
        self._check_for_stale_ones()
        near_end = self._list.cursor.item >= self._list.length - _LOAD_MORE_WITHIN
        if move.chosen:
            self.action_perform(actions.OPEN.id)
        elif near_end and self.model.limit < self.model.state.total_sessions:
            self.model.limit *= 2
            self.catch_up()

    def own_handlers(self) -> Handlers:
        empty = None if self._list.selected else "There is no session here yet."
        return {
            actions.NEW_REVIEW: Handler(partial(self._open_form, "review")),
            actions.NEW_CONSENSUS: Handler(partial(self._open_form, "debate")),
            actions.DELETE: Handler(self._ask_about_deleting, empty),
            actions.OPEN: Handler(self._open, empty),
        }

    async def _open(self) -> None:
        await self.app.open_page(await self.app.load_screen(self._list.selected))

    async def _open_form(self, kind: str) -> None:
        from .start import StartScreen  # its widgets would delay the first paint

        await self.app.push_screen(
            await StartScreen.as_it_was_left(kind, str(self.model.location.root), self.app.unsent)
        )

    async def _ask_about_deleting(self) -> None:
        entry = self._list.selected
        if isinstance(entry, View):
            seen = Seen.of(entry.session)
            text, delete = (
                f"Session {entry.id} and its record go for good.",
                lambda: moves.delete(default_store(), entry.id, seen),
            )
        elif entry:
            text, delete = "Its files in .tmp/ stay.", lambda: consensus.delete_consensus(default_store(), entry.id)
        else:
            return
        await self.confirm("Delete this?", Text(text), "Delete", partial(self.tasks.in_thread, entry.id, delete))
