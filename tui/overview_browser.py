"""The overview above the diff. The diff follows its cursor, and choosing a row goes to that code."""

from functools import partial

from ..core.model.finding import Place
from ..core.model.guide import Group
from ..core.model.spec import Requirement
from ..core.rules import checklist
from . import actions
from .actions import Handler, Handlers
from .code_browser import CodeBrowser
from .page import SessionPage
from .widgets.overview import Overview
from .widgets.rows import CursorMove, Position, Rows

# On the overview, the footer has room for only these.
_IN_FOOTER = (actions.NEXT_FINDING, actions.REPLY, actions.POST, actions.STOP_TURN)
_NO_OVERVIEW = "Only a review with a spec, or with a guide to many files, has an overview."


class OverviewBrowser:
    def __init__(self, page: SessionPage, code: CodeBrowser) -> None:
        self._page, self._code = page, code
        self.pane = Overview(page.appearance, page.model.session)

    @property
    def panes(self) -> list[Rows]:
        """List the pane, unless the review has neither a guide nor a checklist."""
        return [self.pane] if self.pane.listed else []

    def show(self, may_open: bool) -> None:
        """Update the overview. With `may_open`, open it if the verdict has only just brought one."""
        was_offered = bool(self.panes)
        self.pane.show(self._page.model.session)
        if self.panes and not was_offered and may_open and not self._code.diff.touched:
            self.open_at_the_start()
        elif was_offered and not self.panes and self.pane.has_class("current"):
            self.pane.remove_class("current")
            self._page.panes.show(self._code.diff)

    def open_at_the_start(self) -> None:
        self._code.diff.top = self._code.diff.cursor = Position(0)
        self._code.diff.redraw()
        self._code.diff.after_move()
        self._page.panes.show(self.pane)

    def cursor_moved(self, move: CursorMove) -> None:
        entry = self.pane.selected
        if not isinstance(entry, Group | Requirement):
            return
        is_in_the_diff = self._go_to(entry, unfold=move.chosen)
        if not move.chosen:
            return
        if is_in_the_diff:
            self._page.panes.show(self._code.diff)
        elif isinstance(entry, Group):
            self._page.tell("The diff has no file of this group. A filter may hide them.")
        elif entry.place and entry.place.line:
            self.pane.toggle_code(entry)
        else:
            self._page.tell("The reviewer pointed to no code for this requirement.")

    def _go_to(self, entry: Group | Requirement, unfold: bool) -> bool:
        """Move the diff to a group's first file, or to a requirement's finding or code. Tell whether it moved."""
        if isinstance(entry, Group):
            return any(self._code.go_to_place(Place(file=path), unfold) for path in entry.files)
        finding = checklist.finding_for(self._page.model.session, entry)
        if finding and entry.state == "missing":
            self._code.select(finding)
            return True
        is_of_this_round = self._page.model.session.current_review is not None  # or its line may have moved
        return entry.place is not None and is_of_this_round and self._code.go_to_place(entry.place, unfold)

    def with_own_handlers(self, others: Handlers) -> Handlers:
        panes = self._page.panes
        if not self.pane.has_focus:
            why_not = None if self.panes else _NO_OVERVIEW
            return others | {actions.OVERVIEW: Handler(partial(panes.show, self.pane), why_not)}
        others = {
            action: handler if action in _IN_FOOTER else handler._replace(in_footer=False)
            for action, handler in others.items()
        }
        first = {actions.CHOOSE: self.pane.handlers()[actions.CHOOSE]}  # so that it leads the footer
        return first | others | {actions.OVERVIEW: Handler(partial(panes.show, self._code.diff), label="hide overview")}
