"""Answering findings in place, as fixed or with a pushback. A note is typed in a box below the diff."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from textual.content import Content

from ..core.base.text import short_series
from ..core.model.finding import Finding
from ..core.model.session import Status
from ..core.rules import guards
from ..core.rules.guards import NextAction
from . import actions
from .actions import Handler, Handlers, disabled
from .code_browser import CodeBrowser
from .draft_editor import DraftEditor
from .page import SessionPage
from .selection import Selection
from .widgets.rows import Rows

if TYPE_CHECKING:
    from .dialogs import TextBox


class _Writing(NamedTuple):
    """A note that is being typed. It stays with its findings, even if they are closed meanwhile."""

    box: "TextBox"
    finding_ids: list[str]
    pane_before: Rows


class AnswerActions:
    def __init__(self, page: SessionPage, code: CodeBrowser, selection: Selection) -> None:
        self._page, self._model, self._code, self._selection = page, page.model, code, selection
        self._editor = DraftEditor(page)
        self._box: TextBox | None = None
        self._writing: _Writing | None = None

    @property
    def is_writing(self) -> bool:
        return self._writing is not None

    def handlers(self) -> Handlers:
        allowed, reason = guards.eligible(NextAction.ANSWER, self._model.session, self._selection.targets)
        findings = [finding for finding in allowed if not self._code.why_busy(finding)]
        why_not = None
        if not findings:
            why_not = self._code.why_busy(allowed[0]) if allowed else reason
        # While the reviewer reads, its ruling on the last answer is what the user usually wants to see first.
        in_footer = self._model.session.status != Status.AWAITING_REVIEWER
        if author := self._model.session.other_author:
            return {
                actions.FIXED: disabled(f"Only {author} can fix this. A new round reads what they have pushed."),
                actions.PUSH_BACK: Handler(partial(self.push_back, findings), why_not, in_footer=False),
            }
        return {
            actions.FIXED: Handler(partial(self._answer_fixed, findings), why_not, in_footer),
            actions.PUSH_BACK: Handler(partial(self.push_back, findings), why_not, in_footer),
        }

    def note_handler(self, finding: Finding) -> Handler:
        return Handler(partial(self._start_writing, finding, [finding.id]), self._code.why_busy(finding))

    def with_writing_handlers(self, others: Handlers) -> Handlers:
        """While a note is typed, add its box's actions, and let the diff be paged through."""
        if self._writing is None:
            return others
        diff = self._code.diff.handlers()
        paging = {action: diff[action] for action in (actions.PAGE_DOWN, actions.PAGE_UP)}
        return self._editor.while_writing(
            others | paging, self._writing.box, self._rewriter(self._writing.finding_ids), self._finish_writing
        )

    def _answer(self, findings: Sequence[Finding], disposition: Literal["fixed", "pushback"]) -> list[str]:
        """Answer the findings, and return their ids. Without marks, those at the same place are answered too."""
        draft, ids = self._model.draft, [finding.id for finding in findings]
        if not self._code.marked:
            due = {finding.id for finding in self._code.unanswered}
            ids += [id for id in draft.answered_along_with(self._model.session, ids[0]) if id in due]
        for id in ids:
            draft = draft.with_answer(id, disposition)
        self._editor.change(draft)
        return ids

    def _answer_fixed(self, findings: Sequence[Finding]) -> None:
        self._selection.finish(self._answer(findings, "fixed"))

    async def push_back(self, findings: Sequence[Finding]) -> None:
        await self._start_writing(findings[0], self._answer(findings, "pushback"))

    def take_back(self, findings: Sequence[Finding]) -> None:
        draft = self._model.draft
        for finding in findings:
            draft = draft.with_answer_undone(finding.id)
        self._editor.change(draft)
        self._selection.return_to(findings)

    # The note

    async def _start_writing(self, finding: Finding, ids: list[str]) -> None:
        page, code = self._page, self._code
        box = await self._mounted_box()
        pane_before = next(pane for pane in page.list_panes() if pane.has_class("current"))
        at_cursor = code.diff.finding_at_cursor
        if not (at_cursor and at_cursor.id in ids):  # otherwise the user may have scrolled to what they dispute
            code.select(finding)
        page.panes.show(code.diff)
        code.diff.touched = True  # so that a verdict that arrives meanwhile does not scroll it away

        self._writing = _Writing(box, ids, pane_before)
        code.set_being_written(frozenset(ids))
        response = self._model.draft.responses.get(ids[0])
        box.fill(self._share_notes(ids))
        if response and response.disposition == "fixed":
            box.border_title, box.placeholder = Content(f"Note on {ids[0]}"), "What you changed. It is optional."
        else:
            box.border_title = Content(f"Why {short_series(ids)} {'are' if len(ids) > 1 else 'is'} wrong")
            box.placeholder = "The guard, the caller or the requirement that it misses."
        page.add_class("writing")
        page.set_focus(box, scroll_visible=False)

    def _share_notes(self, ids: list[str]) -> str:
        """Give the findings one note, which holds any that they had, since one box will edit it for them all."""
        draft = self._model.draft
        responses = [draft.responses[id] for id in ids if id in draft.responses]
        note = "\n".join(dict.fromkeys(response.note for response in responses if response.note))
        for response in responses:
            draft = draft.with_response(response.model_copy(update={"note": note}))
        self._editor.change(draft)
        return note

    async def _mounted_box(self) -> "TextBox":
        if self._box is None:
            from .dialogs import TextBox  # it would delay the first paint

            self._box = TextBox("note", "", on_edit=self._record_text)
            await self._page.mount(self._box, after=self._code.diff)
        return self._box

    def _rewriter(self, finding_ids: Sequence[str]) -> partial[None]:
        return partial(self._model.rewrite_notes, finding_ids)

    def _record_text(self) -> None:
        if self._writing:
            self._editor.record_text(self._writing.box, self._rewriter(self._writing.finding_ids))

    def show(self) -> None:
        """Bring the box up to date with what another window, or the user's editor, has saved."""
        if self._writing:
            response = self._model.draft.responses.get(self._writing.finding_ids[0])
            self._writing.box.follow(response.note if response else "")

    def follow_focus(self) -> None:
        if self._writing and isinstance(self._page.focused, Rows):
            self.stop_writing()

    def stop_writing(self) -> list[str]:
        """Close the box, and return the ids of the findings that it has answered.

        A pushback that was given no reason is taken back, so that the key can be pressed by mistake.
        """
        if self._writing is None:
            return []
        self._record_text()
        writing, self._writing = self._writing, None
        draft, answered = self._model.draft, []
        for id in writing.finding_ids:
            response = draft.responses.get(id)
            if response and not response.lacks_a_reason:
                answered.append(id)
            else:
                draft = draft.with_answer_undone(id)
        self._editor.change(draft)
        self._code.set_being_written(frozenset())
        if self._page.focused is writing.box:
            self._page.panes.show(writing.pane_before)
        self._page.remove_class("writing")
        return answered

    def _finish_writing(self) -> None:
        if answered := self.stop_writing():
            self._selection.finish(answered)
