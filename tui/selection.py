"""The findings that a key acts on: those that the user has marked, or else the selected one."""

from collections.abc import Sequence
from functools import partial

from rich.text import Text

from ..core.base.text import short_series
from ..core.model.finding import Finding
from . import actions
from .actions import Handler, Handlers
from .code_browser import CodeBrowser
from .page import SessionPage
from .render.findings import MARK_SIGN
from .render.lines import RenderTheme, inline

_ACTIONS_ON_MARKED = (*actions.in_groups("answers"), actions.APPLY, actions.OVERRULE, actions.DEFER, actions.HAND)
_ACTIONS_ON_SELECTED = (actions.MARK, actions.NOTE, actions.ASK, actions.PROVE, actions.SAVE_TEST)


class Selection:
    def __init__(self, page: SessionPage, code: CodeBrowser) -> None:
        self._page, self._model, self._code = page, page.model, code
        self._just_answered: list[str] = []
        self._selected_after_that: str | None = None

    @property
    def marked(self) -> list[Finding]:
        ids = self._code.marked
        return [finding for finding in self._code.findings.listed if finding.id in ids]

    @property
    def targets(self) -> list[Finding]:
        selected = self._code.selected
        return self.marked or ([selected] if selected else [])

    @property
    def just_answered(self) -> list[Finding]:
        """List the findings of the last answer, until the user selects another finding or marks one."""
        selected = self._code.selected
        if self.marked or selected is None or selected.id != self._selected_after_that:
            return []
        return [finding for finding in self._code.findings.listed if finding.id in self._just_answered]

    def finish(self, finding_ids: Sequence[str], move_on: bool = True) -> None:
        """Unmark findings that have been answered, and go to the next one that has not."""
        self._code.set_marks(self._code.marked.difference(finding_ids))
        if move_on:
            listed, index = self._code.findings.listed, self._code.findings.cursor.item
            due = {finding.id for finding in self._code.unanswered}.difference(finding_ids)
            from_cursor = (*listed[index:], *listed[:index])
            if following := next((finding for finding in from_cursor if finding.id in due), None):
                self._code.select(following)
        self._just_answered = list(finding_ids)
        self._selected_after_that = self._code.selected.id if self._code.selected else None

    def return_to(self, findings: Sequence[Finding]) -> None:
        """Unmark findings whose answers have been undone, and go back to the first."""
        self._just_answered = []
        self._code.set_marks(self._code.marked.difference(finding.id for finding in findings))
        self._code.select(findings[0])

    # Marking

    def handlers(self) -> Handlers:
        selected, marked, unanswered = self._code.selected, self._code.marked, self._code.unanswered
        not_open = None if selected and selected.state == "open" else "Only an open finding can be marked."
        minor = frozenset(finding.id for finding in unanswered if not finding.blocking)
        none_left = None if minor else "No finding that doesn't block is left to answer."
        is_marked = selected is not None and selected.id in marked
        is_on_a_minor = selected is not None and selected.id in minor
        is_one_of_several = (len(unanswered) > 1 and not self._model.session.other_author) or bool(marked)
        return {
            actions.MARK_MINOR: Handler(
                partial(self._mark_all, minor), none_left, in_footer=is_on_a_minor and len(minor) > 1 and not marked
            ),
            actions.MARK: Handler(
                self._toggle_mark, not_open, in_footer=is_one_of_several, label="unmark" if is_marked else ""
            ),
        }

    def back_handler(self, usual: Handler) -> Handler:
        """Make the key that goes back clear the marks first."""
        if self._code.marked:
            return Handler(partial(self._code.set_marks, frozenset()), label="unmark all")
        return usual

    def _toggle_mark(self) -> None:
        listed, index = self._code.findings.listed, self._code.findings.cursor.item
        self._code.set_marks(self._code.marked ^ {listed[index].id})
        if index + 1 < len(listed) and listed[index + 1].state == "open":
            self._code.select(listed[index + 1])

    def _mark_all(self, ids: frozenset[str]) -> None:
        marked = self._code.marked
        self._code.set_marks(marked - ids if ids <= marked else marked | ids)
        # The finding in view should be one of those that the next key will act on.
        if self.marked and self._code.selected not in self.marked:
            self._code.select(self.marked[0])

    def notices(self, theme: RenderTheme) -> list[Text]:
        ids = [finding.id for finding in self.marked]
        if not ids:
            return []
        return [inline((f"{MARK_SIGN}{len(ids)} marked, for your next answer: ", theme.accent), short_series(ids, 7))]

    def scroll_first_if_off_screen(self, handlers: Handlers) -> Handlers:
        """If the selected finding is off screen, make the actions on it scroll there instead of acting."""
        finding = self._code.selected
        if finding is None or self._code.is_on_screen(finding):
            return handlers

        def reveal() -> None:
            self._code.go_to_selected()
            self._page.tell(f"{finding.id} was off screen, so nothing was done. Press the key again to act on it.")

        affected = set(_ACTIONS_ON_SELECTED)
        if not self._code.marked:  # the banner names marked findings, wherever they are
            affected |= {*_ACTIONS_ON_MARKED, actions.UNDO}
        return handlers | {action: handlers[action]._replace(run=reveal) for action in affected & handlers.keys()}
