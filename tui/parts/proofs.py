"""Showing, running and saving a finding's reproduction, on any screen of a session."""

import asyncio
from functools import partial

from rich.text import Text

from ...core.base.text import short_series
from ...core.model.finding import Finding, ReproductionFile
from ...core.model.job import ProveJob
from ...core.model.session import Session
from ...core.present import proof_wording, source_wording, wording
from ...core.rules.actions import NextAction, NextActions
from ...core.rules.proof import claims
from ...core.store.database import default_store
from ...core.usecases import moves, proofs, regression_tests, tool_files
from .. import actions
from ..actions import Handler, Handlers
from ..models.session import SessionModel
from ..page import Page
from ..render import proof
from ..render.lines import inline
from ..render.theme import RenderTheme

_MOST_TOLD = 6


class Proofs:
    def __init__(self, page: Page, model: SessionModel) -> None:
        self._page, self._model = page, model
        self._ended = {turn.id for turn in model.view.proofs if not turn.running}

    def show_handler(self, finding: Finding | None) -> Handler:
        """It opens the finding's reproduction, or else the tests."""
        session, show = self._model.session, partial(self._page.app.open_proof, self._model)
        if finding and finding.reproduction:
            return Handler(partial(show, finding.id))
        if session.test_runs:
            return Handler(partial(show, None), in_footer=session.test_runs[-1].result != "passed")
        why_not = claims.why_not_run(session, finding) if finding else "No finding is chosen, and no tests have run."
        return Handler(lambda: None, source_wording.why_not_provable(session) or why_not)

    def handlers(self, finding: Finding | None, possible: NextActions, in_footer: bool = False) -> Handlers:
        """`possible` is that of the finding. Once its code is edited, running it is always in the footer."""
        why_not, id = possible.why_not, finding.id if finding else None
        is_edited = id in self._model.edits.touched
        return {
            actions.PROVE: Handler(partial(self._run, id), why_not[NextAction.PROVE], in_footer or is_edited),
            actions.PROVE_ALL: Handler(partial(self._run, None), why_not[NextAction.PROVE_ALL], in_footer),
            actions.SAVE_TEST: Handler(partial(self._ask_about_saving, id or ""), why_not[NextAction.SAVE], in_footer),
        }

    def stop_handler(self) -> Handler:
        """For a screen that stops nothing else."""
        stop = partial(
            self._page.tasks.start, "stop", partial(self._model.change, lambda id: moves.cancel(default_store(), id))
        )
        return Handler(stop, None if self._model.view.proving else "No proof is running.")

    def _run(self, finding_id: str | None) -> None:
        start = partial(self._model.change, lambda id: proofs.prove(default_store(), id, finding_id))
        self._page.tasks.start(f"prove {finding_id}", start)

    async def _ask_about_saving(self, finding_id: str) -> None:
        files = await asyncio.to_thread(
            lambda: regression_tests.preview_save(default_store(), self._model.id, finding_id)
        )
        warning = tool_files.tool_files_warning(files)
        save = partial(self._ask_for_a_yes if warning else self._save, finding_id, files)
        await self._page.confirm(
            f"Save the reproduction of {finding_id} as a regression test?",
            proof.save_preview(files, warning, self._page.appearance.theme),
            "Save",
            partial(self._page.tasks.start, f"save {finding_id}", save),
        )

    async def _ask_for_a_yes(self, finding_id: str, files: list[ReproductionFile]) -> None:
        async def answer(typed: str) -> None:
            if typed.strip().lower() in ("y", "yes"):
                await self._save(finding_id, files, allow_tool_files=True)

        await self._page.ask("Save files that may configure your agents or tools?", answer, hint="Type yes to save")

    async def _save(self, finding_id: str, files: list[ReproductionFile], allow_tool_files: bool = False) -> None:
        await self._model.change(
            lambda id: regression_tests.save_reproduction(
                default_store(), id, finding_id, files, allow_tool_files=allow_tool_files
            )
        )
        self._page.app.tell(f"Saved {short_series([file.path for file in files])}.")
        await self._model.edits.refresh()

    def notices(self, theme: RenderTheme) -> list[Text]:
        """A round's own runs show in the status bar."""
        if not any(turn.running for turn in self._model.view.proofs):
            return []
        where, key = proof_wording.what_prove_runs_on(self._model.session), self._page.keymap.hint(actions.STOP_TURN)
        return [inline((f"… {wording.PROVING} on {where}. {key} stops it.", theme.secondary))]

    def tell_results(self, in_view: str | None = None) -> None:
        """Of each job that has just ended, but not of a finding whose runs are `in_view`."""
        app, view = self._page.app, self._model.view
        ended = [turn for turn in view.proofs if not turn.running and turn.id not in self._ended]
        self._ended |= {turn.id for turn in ended}
        for turn in ended if self._page is app.pages[-1] else ():
            assert isinstance(turn.job, ProveJob)
            if turn.error:
                app.tell(f"Proof did not finish. {turn.error.message}", trouble=True)
            elif turn.state == "cancelled":
                if not view.proving:  # or a newer run has taken its place
                    app.tell(f"Proof was stopped. {turn.job.if_unfinished}")
            elif in_view is None or turn.job.finding != in_view:
                app.tell(_results(view.session, turn.job))


def _results(session: Session, job: ProveJob) -> str:
    ran = job.findings_run(session)
    told = [proof_wording.latest_result(session, it.id) for it in ran[:_MOST_TOLD]]
    told += [f"And {len(ran) - _MOST_TOLD} more."] if len(ran) > _MOST_TOLD else []
    told += [proof_wording.latest_result(session, None)] if job.ran_the_tests else []
    return "\n".join(told)
