"""The actions that show, run and save a reproduction, which several screens share."""

from functools import partial

from rich.text import Text

from ..core.base.text import short_series
from ..core.model.finding import Finding
from ..core.model.job import ProveJob
from ..core.model.session import Session
from ..core.model.turn import PROVING
from ..core.present import proof_wording
from ..core.rules import guards
from ..core.rules.guards import NextAction, NextActions
from . import actions
from .actions import Handler, Handlers
from .page import SessionPage
from .render import proof
from .render.lines import RenderTheme, inline
from .render.moves import Prompt

_MAX_REPORTED_RESULTS = 6


class ProofActions:
    def __init__(self, page: SessionPage) -> None:
        self._page, self._model = page, page.model
        self._reported = {turn.id for turn in page.model.view.proofs if not turn.running}

    def handlers(self, finding: Finding | None, possible: NextActions, in_footer: bool = False) -> Handlers:
        """Once the user has edited the finding's code, running it again is always in the footer."""
        why_not = possible.why_not
        id = finding.id if finding else None
        is_edited = id in self._model.edits.touched
        return {
            actions.PROVE: Handler(partial(self._run, id), why_not[NextAction.PROVE], in_footer or is_edited),
            actions.PROVE_ALL: Handler(partial(self._run, None), why_not[NextAction.PROVE_ALL], in_footer),
            actions.SAVE_TEST: Handler(partial(self._confirm_save, id or ""), why_not[NextAction.SAVE], in_footer),
        }

    def show_handler(self, finding: Finding | None) -> Handler:
        """Open the finding's reproduction if it has one, and otherwise the tests."""
        session = self._model.session
        open_proof = partial(self._page.services.open_proof, self._model)
        if finding and finding.reproduction:
            return Handler(partial(open_proof, finding.id))
        if session.test_runs:
            return Handler(partial(open_proof, None), in_footer=session.test_runs[-1].result != "passed")
        return Handler(lambda: None, guards.why_no_proof_to_show(session, finding))

    def stop_handler(self) -> Handler:
        """Stop a running proof. The review screen has its own handler, which stops turns too."""
        return Handler(self._page.stop, None if self._model.view.proving else "No proof is running.")

    def _run(self, finding_id: str | None) -> None:
        ids = [finding_id] if finding_id else []
        self._page.start_change(f"prove {finding_id}", lambda commands: commands.prove(*ids))

    async def _confirm_save(self, finding_id: str) -> None:
        files, warning = await self._model.call(lambda commands: commands.preview_save(finding_id))

        async def save(allow_tool_files: bool = False) -> None:
            await self._model.change(
                lambda commands: commands.save_reproduction(finding_id, files, allow_tool_files=allow_tool_files)
            )
            self._page.tell(f"Saved {short_series([file.path for file in files])}.")
            await self._model.edits.refresh()

        async def save_if_yes(typed: str, _: int) -> None:
            if typed.strip().lower() in ("y", "yes"):
                await save(allow_tool_files=True)

        second_question = Prompt("Save files that may configure your agents or tools?", "Type yes to save")
        next_step = partial(self._page.ask, second_question, save_if_yes) if warning else save
        await self._page.confirm(
            f"Save the reproduction of {finding_id} as a regression test?",
            proof.save_preview(files, warning, self._page.appearance.theme),
            "Save",
            partial(self._page.tasks.start, f"save {finding_id}", next_step),
        )

    def notices(self, theme: RenderTheme) -> list[Text]:
        """Announce a proof that the user has started. A round's own runs show in the status bar."""
        if not any(turn.running for turn in self._model.view.proofs):
            return []
        where = proof_wording.what_prove_runs_on(self._model.session)
        key = self._page.keymap.hint(actions.STOP_TURN)
        return [inline((f"… {PROVING} on {where}. {key} stops it.", theme.secondary))]

    def report_results(self, in_view: str | None = None) -> None:
        """Show a toast for each proof that has just ended, unless its finding is `in_view`."""
        page, view = self._page, self._model.view
        ended = [turn for turn in view.proofs if not turn.running and turn.id not in self._reported]
        self._reported |= {turn.id for turn in ended}
        if not (ended and page.is_top_page):
            return
        for turn in ended:
            assert isinstance(turn.job, ProveJob)
            if turn.error:
                page.warn(f"Proof did not finish. {turn.error.message}")
            elif turn.state == "cancelled":
                if not view.proving:  # otherwise a newer run has replaced it
                    page.tell(f"Proof was stopped. {turn.job.if_unfinished}")
            elif turn.job.findings != [in_view]:
                page.tell(_describe_results(view.session, turn.job))


def _describe_results(session: Session, job: ProveJob) -> str:
    findings = job.findings_run(session)
    lines = [proof_wording.latest_result(session, finding.id) for finding in findings[:_MAX_REPORTED_RESULTS]]
    if len(findings) > _MAX_REPORTED_RESULTS:
        lines.append(f"And {len(findings) - _MAX_REPORTED_RESULTS} more.")
    if job.ran_the_tests:
        lines.append(proof_wording.latest_result(session, None))
    return "\n".join(lines)
