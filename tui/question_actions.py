"""Asking the reviewer about a finding or a line, and showing the answer when it comes."""

from functools import partial

from rich.text import Text

from ..core.base.text import clip
from ..core.model import names
from ..core.model.finding import Finding, Place
from ..core.model.job import QuestionJob
from ..core.rules import guards, readings
from ..core.rules.guards import NextAction
from ..core.rules.seen import Seen
from .actions import Handler
from .models.live import question_field
from .page import SessionPage
from .render.lines import RenderTheme, inline
from .render.moves import Prompt
from .widgets.diff import Diff


class QuestionActions:
    """The questions of the review screen and, without a `diff`, those of the deadlock screen."""

    def __init__(self, page: SessionPage, diff: Diff | None = None) -> None:
        self._page, self._model, self._diff = page, page.model, diff
        self._running = {turn.id for turn in page.model.view.questions if turn.running}

    def finding_handler(self, finding: Finding | None, in_footer: bool) -> Handler:
        allowed, reason = guards.eligible(NextAction.ASK, self._model.session, [finding] if finding else [])
        return Handler(lambda: self._ask_about_a_finding(allowed[0]), None if allowed else reason, in_footer)

    def line_handler(self) -> Handler | None:
        """Return the handler that asks about the line under the cursor, if that is code with no finding."""
        place = self._diff.place_to_ask_about if self._diff and self._diff.has_focus else None
        if place is None:
            return None
        session = self._model.session
        ask = partial(self._ask, place, place.name, session.reviewers[0], "The reviewer is shown this hunk.")
        return Handler(ask, self._model.view.next_actions().why_not[NextAction.COMMENT])

    async def _ask_about_a_finding(self, finding: Finding) -> None:
        judge = readings.judge_of(self._model.session, finding)
        await self._ask(finding.id, finding.id, judge, clip(finding.title, 200))

    async def _ask(self, about: str | Place, name: str, reviewer: str, description: str) -> None:
        seen, theme = Seen.of(self._model.session), self._page.appearance.theme

        async def submit(question: str, _: int) -> None:
            # The text stays in its field until `report_answers` has seen it answered.
            await self._model.change(lambda commands: commands.ask(about, question, seen=seen))

        rows = [inline((description, theme.bold)), inline(("It costs one call, and no round.", theme.muted))]
        prompt = Prompt(f"Ask {names.title(reviewer)} about {name}", "What do you want to know?", Text("\n").join(rows))
        await self._page.ask_and_keep(prompt, question_field(name), submit)

    def notices(self, theme: RenderTheme) -> list[Text]:
        jobs = [turn.job for turn in self._model.view.questions if turn.running and isinstance(turn.job, QuestionJob)]
        texts = [f"… {names.title(job.reviewer)} is answering a question on {job.about}" for job in jobs]
        return [inline((text, theme.secondary)) for text in texts]

    def report_answers(self) -> None:
        """Report each question that has just ended. A failed one keeps its text, for another try."""
        view = self._model.view
        for turn in view.questions:
            job = turn.job
            if turn.running or turn.id not in self._running or not isinstance(job, QuestionJob):
                continue
            if turn.state == "succeeded":
                self._page.services.unsent.forget(view.id, question_field(job.about), job.question)
            if not self._page.is_active:
                continue
            if turn.error:
                self._page.warn(f"The question on {job.about} got no answer. {turn.error.message}")
            elif turn.state == "succeeded":
                self._show_answer(job)
        self._running = {turn.id for turn in view.questions if turn.running}

    def _show_answer(self, job: QuestionJob) -> None:
        """Scroll to the answer if the cursor is still on its finding or line, and otherwise show a toast."""
        finding = self._diff.finding_at_cursor if self._diff else None
        if self._diff and finding and finding.id == job.finding:
            self._diff.reveal_last_exchange(finding)
        elif not (self._diff and self._diff.reveal_answer(job)):
            self._page.tell(f"{names.title(job.reviewer)} has answered on {job.about}.")
