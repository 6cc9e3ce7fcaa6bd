"""Running a session's reproductions and its test command, several at once. No agent is called.

This happens at the start of a round, or as a job of its own for `negotiator prove`.
"""

import asyncio
import posixpath
import re
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from .. import turn_control
from ..base import limits
from ..errors import Refusal
from ..model.finding import Comparison, Finding, Run
from ..model.job import ProofSettings, ProveJob
from ..model.session import Session
from ..present import proof_wording
from ..process.temporary import removed_afterwards
from ..rules import claims, comparisons, guards
from ..rules.claims import Claims
from ..rules.events import RecordComparison, RecordRun
from ..sandboxes.runner import Runner
from ..store import sessions
from .comparisons import run_on_base, run_with_replacement
from .context import TurnContext, TurnEnded, storable
from .proof_runners import Runners


async def perform(job: ProveJob, context: TurnContext) -> None:
    session = context.load_session(job.session_id)
    due = claims.claims_on_request(session, job.findings, job.proof.test)
    await run_claims(context, session, due, job.proof, with_edits=True)
    with context.while_running() as (db, _):
        context.succeed(db)


async def run_claims(
    context: TurnContext, session: Session, due: Claims, settings: ProofSettings, with_edits: bool
) -> None:
    """Run each claim, and record its run as soon as it ends.

    A claim that can't be run is recorded as `could_not_run` with the reason, and never fails a
    round. With `with_edits`, claims run on the work as it is now, not as it was reviewed.
    """
    if due.are_none:
        return
    folder = turn_control.proof_folder(context.store, context.turn.id)
    with removed_afterwards(folder, context.turn.id):
        await _Batch(context, session, due, settings, folder.resolve(), with_edits).run()


@dataclass
class _Batch:
    """The runs of one call of `run_claims`, which share a repository and a probed sandbox."""

    context: TurnContext
    session: Session
    due: Claims
    settings: ProofSettings
    folder: Path
    with_edits: bool

    def __post_init__(self) -> None:
        self._slots = asyncio.Semaphore(self.settings.parallel)
        rounds = {finding.reproduction_round for finding in self.due.findings}
        failures = [comparisons.last_failure(self.session, finding) for finding in self.due.findings]
        rounds |= {failure.round for failure in failures if failure}
        rounds -= {self.session.round}
        self._runners = Runners(self.context, self.session, self.settings, self.folder, rounds, self.with_edits)

    async def run(self) -> None:
        runs = [self._run_claim(None, self.due.test)] if self.due.test else []
        for finding in self.due.findings:
            assert finding.reproduction
            runs.append(self._run_claim(finding, finding.reproduction.command))
        try:
            await _finish_all(runs)
        finally:
            await self._runners.close()

    async def _run_claim(self, finding: Finding | None, command: str) -> None:
        """Run a finding's reproduction, or the tests if there is no finding, and record the run."""
        finding_id = finding.id if finding else None
        async with self._slots:
            digest, title = self.session.snapshot.digest, f"[{finding_id or 'tests'}] {command}"
            step = self.context.step("command", title, "running")
            try:
                runner = await self._runners.current
                digest = runner.template.tree
                if finding:
                    run = await self._run_reproduction(finding, runner)
                else:
                    run = await self._run_tests(command, runner)
            except TurnEnded:
                raise
            except Exception as error:  # no script may keep a round from reaching its reviewer
                if self.with_edits and self._runners.current.exception():
                    raise  # the edited tree is unknown, so no run can be recorded against it
                round, reason = self.session.round, _explain(error)
                run = Run(round=round, result="could_not_run", command=command, digest=digest, reason=reason)
        self.context.step("command", title, "done" if run.result == "passed" else "failed", step)
        session = self._record(finding_id, run)
        # These come after the run is recorded, so that it shows at once and a cancel can't lose it.
        if finding_id and (finding := session.finding(finding_id)) and self._is_within_the_limit(finding):
            kinds = comparisons.due(session, finding, self.settings.timeout)
            await _finish_all(self._compare(session, finding, kind) for kind in kinds)

    def _is_within_the_limit(self, finding: Finding) -> bool:
        return any(finding.id == due.id for due in self.due.findings[: limits.REPRODUCTIONS])

    async def _run_reproduction(self, finding: Finding, runner: Runner) -> Run:
        """Run a finding's script, first on the tree that it was written for if that is still due.

        A pass on newer code means little unless the script is known to fail on the older code.
        """
        if not self._is_within_the_limit(finding):
            advice = "Run this one with `negotiator prove --finding`."
            raise Refusal("too_large", f"At most {limits.REPRODUCTIONS} are run in one go. {advice}")
        script, round = finding.reproduction, finding.reproduction_round
        assert script
        written_for = self.session.round_at(round).snapshot.digest
        project_files = await self._project_files(finding)
        session, file = self.session, finding.current_file
        if written_for != runner.template.tree and not claims.has_a_result_on(finding, written_for):
            with suppress(Refusal):  # the run on the current tree will report the problem
                earlier = replace(await self._runners.on(written_for), round=round)
                first_run = await earlier.run_reproduction(script, file, project_files, finding.was_reproduced)
                with self.context.while_running() as (db, _):
                    session = sessions.apply(db, session.session_id, RecordRun(finding.id, first_run, session.round))
                finding = guards.require_finding(session, finding.id)
        run_once = partial(runner.run_reproduction, script, file, project_files, finding.was_reproduced)
        run = claims.with_earlier_passes(finding, await run_once())
        while claims.needs_another_pass(session, finding, run):  # nothing is recorded meanwhile
            run = claims.after_a_repeat(run, await run_once())
        return run

    async def _project_files(self, finding: Finding) -> set[str]:
        """List the files that the project had when a finding's script was written, which it may not replace."""
        assert finding.reproduction
        repo = (await self._runners.current).template.repo
        written_for = self.session.round_at(finding.reproduction_round).snapshot.digest
        files = set(await asyncio.to_thread(repo.entries, written_for))
        if finding.inherited_from and finding.inherited_from.was_reproduced:
            # Its files were new when it was first reproduced, so any that the project has now were saved from it.
            files -= {str(Path(file.path)) for file in finding.reproduction.files}
        return files

    async def _compare(self, session: Session, finding: Finding, kind: Comparison) -> None:
        """Run a reproduced finding's script on the base or with its replacement, and record the run."""
        failure = comparisons.last_failure(session, finding)
        assert failure
        run_script = run_on_base if kind == "on_base" else run_with_replacement
        title = f"[{finding.id} {proof_wording.where_compared(session, kind)}] {failure.command}"
        async with self._slots:
            step = self.context.step("command", title, "running")
            try:
                run = await run_script(self._runners, finding, failure, await self._project_files(finding))
            except Exception as error:  # the reproduction's own result stands, whatever goes wrong here
                run = Run(round=0, result="could_not_run", command=failure.command, digest="", reason=_explain(error))
        run.round, run.digest = failure.round, comparisons.content_for(session, kind, failure.round) or ""
        self.context.step("command", title, "done" if run.result == "passed" else "failed", step)
        with self.context.while_running() as (db, _):
            sessions.apply(db, session.session_id, RecordComparison(finding, kind, run))

    async def _run_tests(self, command: str, runner: Runner) -> Run:
        """Run the tests. If they fail or hang, run them on the base to see if the change is the cause.

        A failure that looks like the sandbox's fault becomes `could_not_run`, unless the base
        gets by without that same error.
        """
        run = await runner.run_tests(command)
        if run.result != "failed" and not run.was_stopped:  # the base can't explain any other result
            return run
        error = runner.environment_error(run)
        if error is None and run.digest != self.session.snapshot.digest:
            return run  # a run on later edits raises no finding, so the base does not matter
        base_run = await self._run_tests_on_base(command)
        base_error = runner.environment_error(base_run) if base_run else None
        if error and (base_run is None or base_run.result == "could_not_run" or base_error == error):
            run = run.model_copy(update={"result": "could_not_run", "reason": error})
        if base_run is None:
            return run
        is_new = base_run.result == "failed" and await asyncio.to_thread(self._names_a_new_path, command, runner)
        run.on_base = "could_not_run" if base_error or is_new else base_run.result
        return run

    async def _run_tests_on_base(self, command: str) -> Run | None:
        base = comparisons.base_to_run(self.session)
        if base is None:
            return None
        try:
            base_runner = await self._runners.on(base)
            return await base_runner.run_tests(command)
        except (Refusal, OSError):  # the result on the change itself must not be lost
            return None

    def _names_a_new_path(self, command: str, runner: Runner) -> bool:
        """Tell whether a command names a file or folder that the change adds, and the base lacks."""
        words = {posixpath.normpath(word) for word in re.findall(r"[\w./@+-]+", command)}
        files = runner.template.repo.entries(runner.template.tree)
        base_files = runner.template.repo.entries(self.session.snapshot.base_commit or "")
        return any(_has_path(files, word) and not _has_path(base_files, word) for word in words)

    def _record(self, finding_id: str | None, run: Run) -> Session:
        with self.context.updating() as (db, turn):
            session = sessions.apply(db, self.session.session_id, RecordRun(finding_id, run, run.round))
            if isinstance(turn.job, ProveJob):
                if finding_id:
                    turn.job.ran.append(finding_id)
                else:
                    turn.job.ran_the_tests = True
        self.context.step("note", proof_wording.latest_result(session, finding_id))
        return session


async def _finish_all(runs: Iterable[Awaitable[None]]) -> None:
    """Wait for all the runs, and raise the first error only once each has cleaned up."""
    for error in await asyncio.gather(*runs, return_exceptions=True):
        if error:
            raise error


def _has_path(files: Iterable[str], path: str) -> bool:
    return any(file == path or file.startswith(f"{path}/") for file in files)


def _explain(error: Exception) -> str:
    """Say why a claim could not be run."""
    if isinstance(error, Refusal):
        return storable(error.message)
    if isinstance(error, OSError):
        return f"Its copy or its sandbox could not be made: {error.strerror}. Check its file names and the free space."
    return f"Running it hit a bug of ours ({error!a}). Please report this."
