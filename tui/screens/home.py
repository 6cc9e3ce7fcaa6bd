"""The home screen: a row for each branch of the repository, with those that need the user first."""

import time
from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.app import ComposeResult

from ...core.base.text import count
from ...core.inbox import Entry, Item, repository_name
from ...core.model.session import Session
from ...core.rules.attention import State
from ...core.rules.seen import Seen
from ...core.store.database import Store
from ...core.views import View
from .. import actions
from ..actions import Handler, Handlers
from ..appearance import Appearance
from ..models.inbox import InboxModel
from ..models.work_tree import StalenessWatch
from ..page import Page, Services
from ..render import home, lines
from ..render.home import Columns, Row
from ..render.lines import Line, RenderTheme, inline
from ..tasks import Tasks
from ..widgets.rows import CursorMove, Listing, Position, Rows
from ..widgets.texts import Banner, Bar

_Agreement = tuple[str, int]  # a session's id and its round

_LOAD_MORE_WITHIN = 5  # load more branches when the cursor is this close to the end
_OUTSIDE_GIT = "This folder is in no git repository. To review code, start in one. Plans and questions work anywhere."


class HomeScreen(Page):
    def __init__(self, services: Services, model: InboxModel) -> None:
        super().__init__(services, model)
        self.model = model
        self._watches: dict[_Agreement, StalenessWatch] = {}
        self._visit_began = time.monotonic()
        # Two queues, so that waiting for GitHub does not delay the local checks.
        self._local_checks = Tasks(self.app, self.warn, read_only=True)
        self._github_checks = Tasks(self.app, self.warn, read_only=True)
        self._list = BranchList(self.appearance, model.location.common_dir is not None, self._stale_files)
        self._details = Banner(self.appearance, self._draw_details)

    def list_panes(self) -> list[Rows]:
        return [self._list]

    def compose(self) -> ComposeResult:
        self.show()
        yield Bar(self.appearance, "status", self._draw_status)
        yield self._list
        yield self._details
        yield self.footer

    def on_mount(self) -> None:
        self.panes.show(self._list)

    def reload(self) -> None:
        """Do nothing, since the app keeps this model up to date for every screen."""

    def on_screen_resume(self) -> None:
        self._visit_began = time.monotonic()
        self.call_after_refresh(self._queue_staleness_checks)

    def on_resize(self) -> None:
        self.call_after_refresh(self._queue_staleness_checks)

    def show(self) -> None:
        unfolded, everywhere = self.model.extent.histories, self.model.covers_everything
        branches = self.model.state.branches
        self._list.show([row for branch in branches for row in home.rows(branch, branch.key in unfolded, everywhere)])
        self._details.update()
        self.call_after_refresh(self._queue_staleness_checks)

    def _draw_status(self, width: int, theme: RenderTheme) -> Text:
        location = self.model.location
        if self.model.covers_everything:
            name, branch = "all repositories", ""
        else:
            name = repository_name(str(location.common_dir or location.root))
            branch = f"  on {location.branch}" if location.branch else ""
        left = inline(("negotiator  ", theme.accent), (name, theme.bold), branch)
        return lines.justified(left, Text(count(self.model.state.total_sessions, "session"), theme.muted), width)

    def _draw_details(self, theme: RenderTheme) -> list[Text]:
        row = self._list.selected
        if row is None:
            return []
        width = self.appearance.terminal_size().width - 2
        return home.details(row.item, self._stale_files(row.item), self.model.location.root, width, theme)

    def cursor_moved(self, move: CursorMove) -> None:
        self.call_after_refresh(self._queue_staleness_checks)
        self._details.update()
        self.footer.refresh_if_changed()
        near_end = self._list.cursor.item >= self._list.length - _LOAD_MORE_WITHIN
        if move.chosen:
            self.action_perform(actions.OPEN.id)
        elif near_end and self.model.state.has_more and not self.reads.pending:
            self.model.load_more()
            self.reads.start("more", self.model.refresh)

    def own_handlers(self) -> Handlers:
        row = self._list.selected
        empty = None if row else "There is no session here yet."
        no_history = None if row and row.branch.history_length else "This branch has no earlier sessions."
        history = "hide history" if row and row.is_unfolded else ""
        repositories = "this repo" if self.model.covers_everything else ""
        return {
            actions.OPEN: Handler(self._open, empty),
            actions.NEW_REVIEW: Handler(partial(self._open_form, "review")),
            actions.HISTORY: Handler(self._toggle_history, empty or no_history, label=history),
            actions.ALL_REPOSITORIES: Handler(self._switch_repositories, label=repositories),
            actions.NEW_CONSENSUS: Handler(partial(self._open_form, "debate")),
            actions.DELETE: Handler(self._confirm_delete, empty),
        }

    async def _toggle_history(self) -> None:
        row = self._list.selected
        assert row
        self._list.go(next(index for index, other in enumerate(self._list.listed) if other.branch is row.branch))
        self.model.toggle_history(row.branch.key)
        await self.model.refresh()

    async def _switch_repositories(self) -> None:
        self.model.switch_repositories()
        await self.model.refresh()

    async def _open(self) -> None:
        assert self._list.selected
        page = await self.services.load_screen(self._list.selected.item.entry)
        with self.app.batch_update():
            await self.app.push_screen(page)
            await page.before_first_paint()

    async def _open_form(self, kind: str) -> None:
        from .start import StartScreen  # its widgets would delay the first paint

        screen = await StartScreen.load(self.services, kind, str(self.model.location.root))
        await self.app.push_screen(screen)

    async def _confirm_delete(self) -> None:
        assert self._list.selected
        entry = self._list.selected.item.entry
        if isinstance(entry, View):
            text = f"Session {entry.id} and its record go for good."
        else:
            text = "Its files in .tmp/ stay."
        delete = partial(self.tasks.in_thread, entry.id, partial(_delete, self.model.store, entry))
        await self.confirm("Delete this?", Text(text), "Delete", delete)

    # Marking stale agreements. Each one is checked once per visit, when it scrolls into view.

    def _stale_files(self, item: Item) -> list[str]:
        session = _agreed_session(item)
        watch = self._watches.get((session.session_id, session.round)) if session else None
        return watch.changed_files if watch else []

    def _agreements_in_view(self) -> dict[_Agreement, Session]:
        items = self._list.items_in_view if self.is_active else []
        return {(session.session_id, session.round): session for session in map(_agreed_session, items) if session}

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


def _agreed_session(item: Item) -> Session | None:
    return item.entry.session if isinstance(item.entry, View) and item.state == State.ACCEPTED else None


def _delete(store: Store, entry: Entry) -> None:
    from ...core.usecases import consensus, moves  # slow to import, so they are loaded in this thread

    if isinstance(entry, View):
        moves.delete(store, entry.id, Seen.of(entry.session))
    else:
        consensus.delete_consensus(store, entry.id)


class BranchList(Listing[Row]):
    def __init__(self, appearance: Appearance, in_repository: bool, stale: Callable[[Item], list[str]]) -> None:
        super().__init__(appearance, "sessions", "Branches")
        self._in_repository, self._stale = in_repository, stale
        self._columns = Columns.of([])

    def show(self, rows: list[Row]) -> None:
        """Replace the rows. If the user has moved the cursor, keep it on the same session."""
        was_selected, self.listed = self.selected, rows
        self._columns = Columns.of(rows)
        ids = [row.id for row in rows]
        if not self.touched:
            self.cursor = Position(0)
        elif was_selected and was_selected.id in ids:
            self.cursor = Position(ids.index(was_selected.id))
        else:
            self.cursor = Position(min(self.cursor.item, self.length - 1))
        self.cursor_kind = "item" if rows else None
        self.redraw()

    def handlers(self) -> Handlers:
        return Rows.handlers(self)  # without CHOOSE, because the screen's OPEN has its key

    @property
    def items_in_view(self) -> list[Item]:
        return [self.listed[position.item].item for position, _ in self.window] if self.listed else []

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        if self.listed:
            row = self.listed[index]
            return [home.draw_row(row, self._stale(row.item), self._columns, width, theme)]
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
