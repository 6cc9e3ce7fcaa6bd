"""The home screen: a live list of this repository's sessions and consensus runs."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult

from ...core.base.text import count
from ...core.git import location
from ...core.model.session import Session
from ...core.rules.seen import Seen
from ...core.store.database import Store
from ...core.usecases import queries
from ...core.views import ConsensusRun, View
from .. import actions
from ..actions import Handler, Handlers
from ..appearance import Appearance
from ..models.live import LiveModel
from ..models.work_tree import StalenessWatch
from ..page import Page, Services
from ..render import lines, status
from ..render.lines import Line, RenderTheme, inline
from ..tasks import Tasks
from ..widgets.rows import CursorMove, Listing, Position, Rows
from ..widgets.texts import Bar

Entry = View | ConsensusRun
_Agreement = tuple[str, int]  # a session's id and its round

_FIRST_SESSIONS = 50
_MAX_CONSENSUS_RUNS = 10
_LOAD_MORE_WITHIN = 5  # load more sessions when the cursor is this close to the end
_OUTSIDE_GIT = "This folder is in no git repository. To review code, start in one. Plans and questions work anywhere."


class HomeState(NamedTuple):
    entries: list[Entry]
    total_sessions: int


class HomeModel(LiveModel[HomeState]):
    def __init__(self, store: Store) -> None:
        self.store = store
        self.location = location.locate(Path())
        self.limit = _FIRST_SESSIONS
        super().__init__(store, self.read())

    def read(self) -> HomeState:
        """List the sessions that need the user, then the consensus runs, then the other sessions."""
        views, total = queries.listing(self.store, self.location.root, self.limit)
        runs = queries.consensus_runs(self.store, self.location.root, _MAX_CONSENSUS_RUNS)
        urgent = sum(view.session.urgency > 0 for view in views)
        return HomeState([*views[:urgent], *runs, *views[urgent:]], total)


class HomeScreen(Page):
    def __init__(self, services: Services, model: HomeModel) -> None:
        super().__init__(services, model)
        self.model = model
        self._watches: dict[_Agreement, StalenessWatch] = {}
        self._visit_began = time.monotonic()
        # Two queues, so that waiting for GitHub does not delay the local checks.
        self._local_checks = Tasks(self.app, self.warn, read_only=True)
        self._github_checks = Tasks(self.app, self.warn, read_only=True)
        self._list = EntryList(self.appearance, model.location.git_dir is not None, self._stale_files)

    def list_panes(self) -> list[Rows]:
        return [self._list]

    def compose(self) -> ComposeResult:
        self.show()
        yield Bar(self.appearance, "status", self._draw_status)
        yield self._list
        yield self.footer

    def on_mount(self) -> None:
        self.panes.show(self._list)
        self.set_interval(2, self._tick)

    def _tick(self) -> None:
        if any(entry.turn and entry.turn.running for entry in self.model.state.entries):
            self.reload()  # to notice a worker that has died

    def reload(self) -> None:
        if self.is_active:  # behind another screen, reading every session would be wasted
            super().reload()

    def on_screen_resume(self) -> None:
        self._visit_began = time.monotonic()
        self.reload()

    def on_resize(self) -> None:
        self.call_after_refresh(self._queue_staleness_checks)

    def show(self) -> None:
        self._list.show(self.model.state.entries)
        self.call_after_refresh(self._queue_staleness_checks)

    def _draw_status(self, width: int, theme: RenderTheme) -> Text:
        location = self.model.location
        branch = f"  {location.branch}" if location.branch else ""
        left = inline(("negotiator  ", theme.accent), (location.root.name, theme.bold), branch)
        return lines.justified(left, Text(count(self.model.state.total_sessions, "session"), theme.muted), width)

    def cursor_moved(self, move: CursorMove) -> None:
        self.call_after_refresh(self._queue_staleness_checks)
        near_end = self._list.cursor.item >= self._list.length - _LOAD_MORE_WITHIN
        if move.chosen:
            self.action_perform(actions.OPEN.id)
        elif near_end and self.model.limit < self.model.state.total_sessions:
            self.model.limit *= 2
            self.reload()

    def own_handlers(self) -> Handlers:
        empty = None if self._list.selected else "There is no session here yet."
        return {
            actions.NEW_REVIEW: Handler(partial(self._open_form, "review")),
            actions.NEW_CONSENSUS: Handler(partial(self._open_form, "debate")),
            actions.DELETE: Handler(self._confirm_delete, empty),
            actions.OPEN: Handler(self._open, empty),
        }

    async def _open(self) -> None:
        page = await self.services.load_screen(self._list.selected)
        with self.app.batch_update():
            await self.app.push_screen(page)
            await page.before_first_paint()

    async def _open_form(self, kind: str) -> None:
        from .start import StartScreen  # its widgets would delay the first paint

        screen = await StartScreen.load(self.services, kind, str(self.model.location.root))
        await self.app.push_screen(screen)

    async def _confirm_delete(self) -> None:
        entry = self._list.selected
        assert entry
        if isinstance(entry, View):
            text = f"Session {entry.id} and its record go for good."
        else:
            text = "Its files in .tmp/ stay."
        delete = partial(self.tasks.in_thread, entry.id, partial(_delete, self.model.store, entry))
        await self.confirm("Delete this?", Text(text), "Delete", delete)

    # Marking stale agreements. Each one is checked once per visit, when it scrolls into view.

    def _stale_files(self, session: Session) -> list[str]:
        watch = self._watches.get((session.session_id, session.round))
        return watch.changed_files if watch and session.is_accepted_and_open else []

    def _agreements_in_view(self) -> dict[_Agreement, Session]:
        sessions = self._list.sessions_in_view if self.is_active else []
        return {(session.session_id, session.round): session for session in sessions if session.is_accepted_and_open}

    def _queue_staleness_checks(self) -> None:
        """Call this only after a refresh, so that it never delays a paint."""
        for agreement, session in self._agreements_in_view().items():
            if agreement not in self._watches:
                self._watches[agreement] = StalenessWatch(self.model.store, session, self.show)
            if not self._watches[agreement].is_current_at(self._visit_began):
                queue = self._github_checks if session.pull_request else self._local_checks
                queue.start(session.session_id, partial(self._check_staleness, agreement))

    async def _check_staleness(self, agreement: _Agreement) -> None:
        if agreement in self._agreements_in_view():  # the user may have scrolled past it
            await self._watches[agreement].check()


def _delete(store: Store, entry: Entry) -> None:
    from ...core.usecases import consensus, moves  # slow to import, so they are loaded in this thread

    if isinstance(entry, View):
        moves.delete(store, entry.id, Seen.of(entry.session))
    else:
        consensus.delete_consensus(store, entry.id)


class EntryList(Listing[Entry]):
    def __init__(self, appearance: Appearance, in_repository: bool, stale: Callable[[Session], list[str]]) -> None:
        super().__init__(appearance, "sessions", "Sessions")
        self._in_repository, self._stale = in_repository, stale

    def show(self, entries: list[Entry]) -> None:
        """Replace the entries. If the user has moved the cursor, keep it on the same entry."""
        was_selected, self.listed = self.selected, entries
        ids = [entry.id for entry in entries]
        if not self.touched:
            self.cursor = Position(0)
        elif was_selected and was_selected.id in ids:
            self.cursor = Position(ids.index(was_selected.id))
        else:
            self.cursor = Position(min(self.cursor.item, self.length - 1))
        self.cursor_kind = "item" if entries else None
        self.redraw()

    def handlers(self) -> Handlers:
        return Rows.handlers(self)  # without CHOOSE, because the screen's OPEN has its key

    @property
    def sessions_in_view(self) -> list[Session]:
        indexes = sorted({position.item for position, _ in self.window}) if self.listed else []
        entries = [self.listed[index] for index in indexes]
        return [entry.session for entry in entries if isinstance(entry, View)]

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        if self.listed:
            entry = self.listed[index]
            stale = self._stale(entry.session) if isinstance(entry, View) else []
            return status.list_entry(entry, stale, width, theme)
        key, emphasis = self.appearance.keymap.hint, theme.accent
        welcome = Text.assemble(
            "\n" if self._in_repository else f"\n{_OUTSIDE_GIT}\n\n",
            "No sessions here yet.\n\n",
            (key(actions.NEW_REVIEW), emphasis),
            "  starts a review of this branch or a plan, or asks for one opinion\n",
            (key(actions.NEW_CONSENSUS), emphasis),
            "  has agents debate a feature, or merges three reports into a plan\n\n",
            "To look around without an account, quit and run: ",
            ("negotiator demo", emphasis),
        )
        return lines.indented(lines.wrapped(welcome, width - 2), " ")
