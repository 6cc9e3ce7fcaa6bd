"""Running a session's claims, several at once: for a round, or as a job of its own. It calls no agent."""

import asyncio
import posixpath
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import sources
from ..agents import denials
from ..base import limits, reviewers
from ..errors import Refusal
from ..git.repository import Repository
from ..model.finding import Finding, Run
from ..model.job import ProofSettings, ProveJob
from ..model.session import Session
from ..present import proof_wording
from ..process.temporary import removed_afterwards
from ..rules.events import RecordRun
from ..rules.proof import claims
from ..rules.proof.claims import Claims
from ..sandboxes import preflight
from ..sandboxes.copies import Original
from ..sandboxes.trials import Trials
from ..store import sessions
from ..turns import control
from .context import TurnContext, TurnEnded, storable

_TOO_MANY = f"At most {limits.REPRODUCTIONS} are run in one go. Run this one with `negotiator prove --finding`."


async def perform(job: ProveJob, context: TurnContext) -> None:
    with context.store.reading() as db:
        session = sessions.load(db, job.session_id)
    due = claims.on_request(session, job.finding, job.proof.test)
    await run_claims(context, session, due, job.proof, with_edits=True)
    with context.while_running() as (db, _):
        context.succeed(db)


async def run_claims(
    context: TurnContext, session: Session, due: Claims, settings: ProofSettings, with_edits: bool
) -> None:
    """Each gets a run, which is recorded as it ends. What keeps one from running is its reason, and fails no round."""
    if due.are_none:
        return
    place = control.proof_folder(context.store, context.turn.id)
    with removed_afterwards(place, context.turn.id):
        await _Batch(context, session, due, settings, place.resolve(), with_edits).run()


class _Batch:
    def __init__(
        self,
        context: TurnContext,
        session: Session,
        due: Claims,
        settings: ProofSettings,
        place: Path,
        with_edits: bool,
    ) -> None:
        self._context, self._session, self._due = context, session, due
        self._settings, self._place, self._with_edits = settings, place, with_edits
        self._slots, self._preparing = asyncio.Semaphore(settings.parallel), asyncio.Lock()
        self._trials = asyncio.create_task(self._prepare())

    async def run(self) -> None:
        test = self._due.test
        runs = [self._run(None, test, partial(self._tests, test))] if test else []
        for finding in self._due.findings:
            assert finding.reproduction
            runs.append(self._run(finding.id, finding.reproduction.command, partial(self._reproduction, finding)))
        errors = await asyncio.gather(*runs, return_exceptions=True)  # each has cleared up by then
        if not self._trials.exception():  # if none got as far as the sandbox, its preflight is still running
            await asyncio.gather(self._trials.result().sandbox, return_exceptions=True)
        for error in filter(None, errors):
            raise error

    async def _prepare(self) -> Trials:
        original, settings = await asyncio.to_thread(self._original), self._settings
        proving = preflight.proven_sandbox(
            self._place, original.work_trees, settings.readable, original.venvs, self._context.turn.id
        )
        return Trials(original, asyncio.create_task(proving), self._place, self._session.round, settings.timeout)

    def _original(self) -> Original:
        source = sources.of_code(self._context.store, self._session)
        repo = Repository(source.location_to_read(), self._place / "objects")
        for round in {finding.reproduction_round for finding in self._due.findings} - {self._session.round}:
            repo.unpack(source.stored_content(round))
        return self._original_of(repo, source.tree_to_run(repo, self._with_edits))

    def _original_of(self, repo: Repository, tree: str) -> Original:
        session = self._session
        denied = {**session.denied, **denials.of_agents(reviewers.agents_of(session.reviewers), repo.root)}
        return Original.prepare(repo, tree, denied, self._context.turn.id)

    async def _on_another_tree(self, trials: Trials, tree: str) -> Trials:
        async with self._preparing:  # it uses the private index
            return replace(trials, original=await asyncio.to_thread(self._original_of, trials.original.repo, tree))

    async def _run(self, finding: str | None, command: str, trial: Callable[[Trials], Awaitable[Run]]) -> None:
        async with self._slots:
            digest, title = self._session.snapshot.digest, f"[{finding or 'tests'}] {command}"
            step = self._context.step("command", title, "running")
            try:
                trials = await self._trials
                digest = trials.original.tree
                run = await trial(trials)
            except TurnEnded:
                raise
            except Exception as error:  # whatever one script brings about, it must not keep a round from its reviewer
                if self._with_edits and self._trials.exception():
                    raise  # there is no telling what it would have run on
                round, reason = self._session.round, _reason(error)
                run = Run(round=round, result="could_not_run", command=command, digest=digest, reason=reason)
        self._context.step("command", title, "done" if run.result == "passed" else "failed", step)
        self._record(finding, run)

    async def _reproduction(self, finding: Finding, trials: Trials) -> Run:
        """A pass means little until the script has been run on the content that it was written for."""
        if self._due.findings.index(finding) >= limits.REPRODUCTIONS:
            raise Refusal("too_large", _TOO_MANY)
        script, round = finding.reproduction, finding.reproduction_round
        assert script
        written_for = self._session.snapshots[round - 1].digest
        project_files = await asyncio.to_thread(trials.original.repo.entries, written_for)
        has_failed = finding.was_reproduced
        if written_for != trials.original.tree and not claims.has_a_result_on(finding, written_for):
            with suppress(Refusal):  # the run on this content reports what is in the way
                earlier = replace(await self._on_another_tree(trials, written_for), round=round)
                first = await earlier.reproduction(script, project_files, has_failed)
                has_failed |= first.result == "failed"
                with self._context.while_running() as (db, _):
                    sessions.apply(db, self._session.session_id, RecordRun(finding.id, first, self._session.round))
        return await trials.reproduction(script, project_files, has_failed)

    async def _tests(self, command: str, trials: Trials) -> Run:
        """Run the tests. If they don't pass, the base shows whether the change is the cause."""
        run = await trials.tests(command)
        if run.result == "passed":
            return run
        error = trials.environment_error(run) if run.result == "failed" else None
        if error is None and run.digest != self._session.snapshot.digest:
            return run  # a run on later edits raises no finding, so it need not wait for a second one
        before = await self._tests_on_the_base(command, trials)
        error_on_base = trials.environment_error(before) if before and before.result == "failed" else None
        if error and (before is None or before.result == "could_not_run" or error_on_base == error):
            run = run.model_copy(update={"result": "could_not_run", "reason": error})
        if before:
            is_new = before.result == "failed" and await asyncio.to_thread(self._names_a_new_file, command, trials)
            run.on_base = "could_not_run" if error_on_base or is_new else before.result
        return run

    def _names_a_new_file(self, command: str, trials: Trials) -> bool:
        """Tell whether the command runs a file or folder that the change adds, which the base can only fail to find."""
        words = {posixpath.normpath(word) for word in re.findall(r"[\w./@+-]+", command)}
        trees = (trials.original.tree, self._session.snapshot.base_commit or "")
        now, before = (trials.original.repo.entries(tree) for tree in trees)
        return any(_holds(now, word) and not _holds(before, word) for word in words)

    async def _tests_on_the_base(self, command: str, trials: Trials) -> Run | None:
        base = self._session.snapshot.base_commit or ""
        if base == trials.original.repo.empty_tree:
            return None
        try:
            return await (await self._on_another_tree(trials, base)).tests(command)
        except (Refusal, OSError):  # that must not cost the result on the change itself
            return None

    def _record(self, finding_id: str | None, run: Run) -> None:
        with self._context.updating() as (db, turn):
            session = sessions.apply(db, self._session.session_id, RecordRun(finding_id, run, run.round))
            if isinstance(turn.job, ProveJob):
                turn.job.ran += [finding_id] if finding_id else []
                turn.job.ran_the_tests |= finding_id is None
        self._context.step("note", proof_wording.latest_result(session, finding_id))


def _holds(files: Iterable[str], path: str) -> bool:
    return any(file == path or file.startswith(f"{path}/") for file in files)


def _reason(error: Exception) -> str:
    if isinstance(error, Refusal):
        return storable(error.message)
    if isinstance(error, OSError):
        return f"Its copy could not be made: {error.strerror}. Check its files' names, and the free disk space."
    return f"Running it hit a bug of ours ({error!a}). Please report this."
