"""The user's moves on a finding or a line: apply, ask, overrule, defer, hand over and comment."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from rich.text import Text

from ...core.model import names
from ...core.model.finding import Finding, LineEdit, Place, Role
from ...core.model.job import QuestionJob
from ...core.rules.guards import NextAction, NextActions
from ...core.rules.seen import Seen
from .. import actions, unsent
from ..actions import Handler, Handlers, disabled
from ..page import SessionPage
from ..render import moves as render
from ..render.lines import inline
from ..render.moves import Prompt
from ..render.theme import RenderTheme
from ..widgets.diff import Diff
from .code_browser import CodeBrowser

if TYPE_CHECKING:
    from ..models.commands import SessionCommands


class MoveActions:
    """A `possible` argument holds the next actions for the finding that is passed with it."""

    def __init__(self, page: SessionPage, code: CodeBrowser | None = None) -> None:
        self._page, self._model, self._code = page, page.model, code
        self._running_questions = {turn.id for turn in page.model.view.questions if turn.running}

    def handlers(self, finding: Finding | None, possible: NextActions, in_footer: bool) -> Handlers:
        def handler(move: Callable[[Finding], Awaitable[None]], action: NextAction, shown: bool = True) -> Handler:
            return Handler(lambda: move(finding) if finding else None, possible.why_not[action], in_footer and shown)

        is_waived, is_applied = possible.allows(NextAction.TAKE_BACK), possible.allows(NextAction.UNDO)
        return {
            actions.APPLY: handler(self._confirm_apply, NextAction.APPLY, shown=not is_applied),
            actions.ASK: handler(self._ask, NextAction.ASK),
            actions.OVERRULE: handler(self._overrule, NextAction.WAIVE),
            actions.DEFER: handler(self._defer, NextAction.WAIVE, shown=not is_waived),
            actions.HAND: handler(self._hand, NextAction.HAND),
        }

    def undo_handler(self, finding: Finding | None, possible: NextActions, in_footer: bool) -> Handler:
        """Undo the finding's waiver if it has one, and otherwise its replacement."""
        if finding and possible.allows(NextAction.TAKE_BACK):
            return Handler(partial(self._take_back, finding), in_footer=in_footer)
        if finding and possible.allows(NextAction.UNDO):
            return Handler(partial(self._confirm_apply, finding, undo=True), in_footer=in_footer)
        # What prevents a question, such as a running turn, prevents every move on a finding.
        if why_not := possible.why_not[NextAction.ASK]:
            return disabled(why_not)
        assert finding
        return disabled(f"{finding.id} has no waiver or replacement to undo.")

    def comment_handler(self, diff: Diff, possible: NextActions) -> Handler:
        place = diff.place_at_cursor
        if diff.is_on_a_submodule:
            return disabled("A submodule has no lines to comment on. Say it in your reply's message.")
        if place is None:
            return disabled("A comment goes on a line that this round reviewed. Move to one.")
        return Handler(partial(self._comment, place), possible.why_not[NextAction.COMMENT], diff.is_reading_code)

    # Dialogs

    @property
    def _theme(self) -> RenderTheme:
        return self._page.appearance.theme

    async def _open_dialog(
        self, prompt: Prompt, field: str, act: Callable[["SessionCommands", str, int], None], keep_text: bool = False
    ) -> None:
        """Ask for a text and a choice, and pass them to `act` in a thread.

        The text is saved under `field` as it is typed, and cleared once `act` has succeeded.
        """
        from ..dialogs import MoveDialog  # its widgets would delay the first paint

        page, model = self._page, self._model
        saved_texts = page.services.unsent

        async def submit(text: str, choice: int) -> None:
            await model.call(lambda commands: act(commands, text, choice))
            if not keep_text:
                saved_texts.forget(model.id, field, text)
            await model.refresh()

        typed = await saved_texts.load(model.id, field)
        on_edit = partial(saved_texts.keep, model.id, field)
        await page.app.push_screen(MoveDialog(page.appearance, prompt, typed, submit, on_edit))

    async def _ask(self, finding: Finding) -> None:
        seen = Seen.of(self._model.session)
        await self._open_dialog(
            render.question_prompt(self._model.session, finding, self._theme),
            unsent.question_field(finding.id),
            lambda commands, text, _: commands.ask(finding.id, text, seen),
            keep_text=True,  # `report_answers` clears it
        )

    async def _overrule(self, finding: Finding) -> None:
        await self._decide(render.overrule_prompt(finding, self._theme), finding, "proposer")

    async def _defer(self, finding: Finding) -> None:
        await self._decide(render.defer_prompt(finding, self._theme), finding, "proposer", defer=True)

    async def _take_back(self, finding: Finding) -> None:
        await self._decide(render.reinstate_prompt(finding, self._theme), finding, "reviewer")

    async def _decide(self, prompt: Prompt, finding: Finding, winner: Role, defer: bool = False) -> None:
        seen = Seen.of(self._model.session)
        await self._open_dialog(
            prompt,
            unsent.ruling_field(winner, finding.id),
            lambda commands, reason, _: commands.decide(winner, reason, [finding.id], seen, defer),
        )

    async def _comment(self, place: Place) -> None:
        seen = Seen.of(self._model.session)
        await self._open_dialog(
            render.comment_prompt(place, self._theme),
            unsent.comment_field(place),
            lambda commands, text, choice: commands.comment(place, text, render.SEVERITY_CHOICES[choice], seen),
        )

    async def _hand(self, finding: Finding) -> None:
        """Offer to hand over this finding alone, or with all the others that have no answer."""
        session = self._model.session
        seen = Seen.of(session)
        proposer = await self._model.call(lambda commands: commands.find_proposer(session))
        excluded = {finding.id, *self._model.draft.responses}
        others = [other.id for other in session.unwaived_findings if other.id not in excluded]
        groups = [[finding.id], [finding.id, *others]] if others else [[finding.id]]
        await self._model.save_draft()
        await self._open_dialog(
            render.hand_off_prompt(session, proposer.name, groups, self._theme),
            unsent.instruction_field(finding.id),
            lambda commands, instruction, choice: commands.hand(groups[choice], instruction, seen),
        )

    async def _confirm_apply(self, finding: Finding, undo: bool = False) -> None:
        seen = Seen.of(self._model.session)
        await self._model.save_draft()  # the draft may hold the revised plan that is to be edited
        edit = await self._model.call(lambda commands: commands.preview_apply(finding.id, undo))
        verb = "Undo" if undo else "Apply"
        apply = partial(self._apply, finding, edit, undo, seen)
        await self._page.confirm(
            f"{verb} the replacement of {finding.id}?",
            render.edit_preview(edit, self._theme),
            verb,
            partial(self._page.tasks.start, f"{verb} {finding.id}", apply),
        )

    async def _apply(self, finding: Finding, edit: LineEdit, undo: bool, seen: Seen) -> None:
        await self._model.change(lambda commands: commands.apply(finding.id, edit, undo, seen))
        if self._code:
            self._code.refresh_edits()

    # Following questions

    def notices(self, theme: RenderTheme) -> list[Text]:
        return [
            inline(
                (f"… {names.title(turn.job.reviewer)} is answering a question on {turn.job.finding}", theme.secondary)
            )
            for turn in self._model.view.questions
            if turn.running and isinstance(turn.job, QuestionJob)
        ]

    def report_answers(self) -> None:
        """Report each question that has just ended. A failed one keeps its text, for another try."""
        view = self._model.view
        for turn in view.questions:
            job = turn.job
            if turn.running or turn.id not in self._running_questions or not isinstance(job, QuestionJob):
                continue
            if turn.state == "succeeded":
                self._page.services.unsent.forget(view.id, unsent.question_field(job.finding), job.question)
            if not self._page.is_active:
                continue
            if turn.error:
                self._page.warn(f"The question on {job.finding} got no answer. {turn.error.message}")
            elif turn.state == "succeeded":
                self._show_answer(job)
        self._running_questions = {turn.id for turn in view.questions if turn.running}

    def _show_answer(self, job: QuestionJob) -> None:
        """Scroll to the answer if the cursor is still on its finding, and otherwise show a toast."""
        self._page.app.bell()
        finding = self._code.diff.finding_at_cursor if self._code else None
        if self._code and finding and finding.id == job.finding:
            self._code.diff.reveal_last_exchange(finding)
        else:
            self._page.tell(f"{names.title(job.reviewer)} has answered on {job.finding}.")
