"""What a person can do about a finding or a line, in any round."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from rich.text import Text

from ...core.model import names
from ...core.model.finding import Finding
from ...core.model.job import QuestionJob
from ...core.rules.actions import NextAction, NextActions
from .. import actions, unsent
from ..actions import Handler, Handlers
from ..models.session import SessionModel
from ..page import Page
from ..render.lines import inline
from ..render.theme import RenderTheme
from ..widgets.diff import Diff
from .code_browser import CodeBrowser

if TYPE_CHECKING:
    from .move_dialogs import MoveDialogs


class Moves:
    def __init__(self, page: Page, model: SessionModel, code: CodeBrowser | None = None) -> None:
        self._page, self._model, self._code = page, model, code
        self._awaited = {turn.id for turn in model.view.questions if turn.running}

    @property
    def _dialogs(self) -> "MoveDialogs":
        from .move_dialogs import MoveDialogs  # it would delay the first paint

        return MoveDialogs(self._page, self._model, on_edit=self._code.refresh_edits if self._code else lambda: None)

    def handlers(self, finding: Finding | None, possible: NextActions, in_footer: bool) -> Handlers:
        """`possible` is that of the finding, here and below."""
        why_not = possible.why_not

        def handler(move: Callable[[Finding], Awaitable[None]], action: NextAction, shown: bool = True) -> Handler:
            return Handler(lambda: move(finding) if finding else None, why_not[action], in_footer and shown)

        is_waived, is_applied = possible.allows(NextAction.TAKE_BACK), possible.allows(NextAction.UNDO)
        return {
            actions.APPLY: handler(lambda it: self._dialogs.apply(it), NextAction.APPLY, not is_applied),
            actions.ASK: handler(lambda it: self._dialogs.ask(it), NextAction.ASK),
            actions.OVERRULE: handler(lambda it: self._dialogs.overrule(it), NextAction.WAIVE),
            actions.DEFER: handler(lambda it: self._dialogs.defer(it), NextAction.WAIVE, not is_waived),
            actions.HAND: handler(lambda it: self._dialogs.hand(it), NextAction.HAND),
        }

    def undo(self, finding: Finding | None, possible: NextActions, in_footer: bool) -> Handler:
        """Of a waiver, if there is one, or else of a replacement."""
        if finding and possible.allows(NextAction.TAKE_BACK):
            return Handler(lambda: self._dialogs.take_back(finding), in_footer=in_footer)
        if finding and possible.allows(NextAction.UNDO):
            return Handler(lambda: self._dialogs.apply(finding, undo=True), in_footer=in_footer)
        nothing = f"{finding.id} has no waiver or replacement to undo." if finding else None
        return Handler(lambda: None, possible.why_not[NextAction.ASK] or nothing)

    def comment(self, diff: Diff, possible: NextActions) -> Handler:
        place = diff.place_at_cursor
        if diff.is_on_a_submodule:
            return Handler(lambda: None, "A submodule has no lines to comment on. Say it in your reply's message.")
        if place is None:
            return Handler(lambda: None, "A comment goes on a line that this round reviewed. Move to one.")
        return Handler(lambda: self._dialogs.comment(place), possible.why_not[NextAction.COMMENT], diff.is_reading_code)

    def notices(self, theme: RenderTheme) -> list[Text]:
        jobs = [turn.job for turn in self._model.view.questions if turn.running and isinstance(turn.job, QuestionJob)]
        texts = [f"… {names.of(job.reviewer)} is answering a question on {job.finding}" for job in jobs]
        return [inline((text, theme.secondary)) for text in texts]

    def follow_questions(self) -> None:
        """Say how each that was running has ended. One that got no answer stays typed, to be asked again."""
        app, view = self._page.app, self._model.view
        for turn in view.questions:
            job = turn.job
            if turn.running or turn.id not in self._awaited or not isinstance(job, QuestionJob):
                continue
            if turn.state == "succeeded":
                app.unsent.forget(view.id, unsent.question_field(job.finding), job.question)
            if not self._page.is_active:
                continue
            if turn.error:
                app.tell(f"The question on {job.finding} got no answer. {turn.error.message}", trouble=True)
            elif turn.state == "succeeded":
                self._show_answer(job)
        self._awaited = {turn.id for turn in view.questions if turn.running}

    def _show_answer(self, job: QuestionJob) -> None:
        """The view moves only for someone who is still on the finding."""
        self._page.app.bell()
        finding = self._code.diff.finding_at_cursor if self._code else None
        if self._code and finding and finding.id == job.finding:
            self._code.diff.reveal_last_exchange(finding)
        else:
            self._page.app.tell(f"{names.of(job.reviewer)} has answered on {job.finding}.")
