"""Running a session's claims, several at once: for a round, or as a job of its own. It calls no agent."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import sources
from ..agents import denials
from ..base import limits, reviewers
from ..errors import Refusal
from ..git.repository import Repository
from ..negotiation.events import RecordRun
from ..negotiation.proof import claims, results, states
from ..negotiation.proof import wording as proof_wording
from ..negotiation.proof.claims import Claims
from ..negotiation.reproduction import Run
from ..negotiation.session import Finding, Session
from ..process.temporary import removed_afterwards
from ..records.job import ProofSettings, ProveJob
from ..sandbox import preflight
from ..sandbox.copies import Original
from ..sandbox.trials import Trials
from ..store import db, sessions
from ..turns import control
from .context import TurnContext, storable

_TOO_MANY = f"At most {limits.REPRODUCTIONS} are run in one go. Run this one with `negotiator prove --finding`."


async def perform(job: ProveJob, context: TurnContext) -> None:
    with db.reading() as store:
        session = sessions.load(store, job.session_id)
    await run_claims(context, session, claims.on_request(session, job.finding, job.proof.test), job.proof, True)
    with context.while_running() as (store, _):
        context.succeed(store)


async def run_claims(
    context: TurnContext, session: Session, due: Claims, settings: ProofSettings, with_edits: bool
) -> None:
    """Each gets a run, which is recorded as it ends. What keeps one from running is its reason, and fails no turn."""
    if due.are_none:
        return
    _note_proving(context, True)
    place = control.proof_folder(context.turn.id)
    with removed_afterwards(place, context.turn.id):
        await _Batch(context, session, settings, place.resolve(), with_edits).run(due)
    _note_proving(context, False)


def _note_proving(context: TurnContext, is_proving: bool) -> None:
    with context.updating() as (_, turn):
        turn.proving = is_proving


class _Batch:
    def __init__(
        self, context: TurnContext, session: Session, settings: ProofSettings, place: Path, with_edits: bool
    ) -> None:
        self._context, self._session, self._settings, self._place = context, session, settings, place
        self._with_edits = with_edits
        self._slots = asyncio.Semaphore(settings.parallel)
        self._trials = asyncio.create_task(self._prepare())

    async def run(self, due: Claims) -> None:
        runs = [self._run(None, due.test, partial(self._tests, due.test))] if due.test else []
        for number, finding in enumerate(due.findings, 1):
            assert finding.reproduction
            runs.append(self._run(finding.id, finding.reproduction.command, partial(_reproduce, finding, number)))
        errors = await asyncio.gather(*runs, return_exceptions=True)  # each has cleared up by then
        if not self._trials.exception():  # if none got as far as the sandbox, its preflight is still running
            await asyncio.gather(self._trials.result().sandbox, return_exceptions=True)
        for error in filter(None, errors):
            raise error

    async def _prepare(self) -> Trials:
        original, settings, turn_id = await asyncio.to_thread(self._original), self._settings, self._context.turn.id
        proving = preflight.proven_sandbox(self._place, original.repo.root, settings.readable, original.venvs, turn_id)
        return Trials(original, asyncio.create_task(proving), self._place, self._session.round, settings.timeout)

    def _original(self) -> Original:
        source = sources.of_code(self._session)
        repo = Repository(source.location_to_read(), self._place / "objects")
        return self._original_of(repo, source.tree_to_run(repo, self._with_edits))

    def _original_of(self, repo: Repository, tree: str) -> Original:
        session = self._session
        denied = {**session.denied, **denials.of_agents(reviewers.agents_of(session.reviewers), repo.root)}
        return Original.prepare(repo, tree, denied, self._context.turn.id)

    async def _run(self, finding: str | None, command: str, trial: Callable[[Trials], Awaitable[Run]]) -> None:
        async with self._slots:
            digest = self._session.snapshot.digest
            try:
                trials = await self._trials
                digest = trials.original.tree
                self._context.step("command", f"[{finding or 'tests'}] {command}")
                run = await trial(trials)
            except (Refusal, OSError) as error:
                if self._with_edits and self._trials.exception():
                    raise  # there is no telling what it would have run on
                round, reason = self._session.round, _reason(error)
                run = Run(round=round, result="could_not_run", command=command, digest=digest, reason=reason)
        self._record(RecordRun(finding, run))

    async def _tests(self, command: str, trials: Trials) -> Run:
        """If they lack something, the base shows whether that is the change's doing, or the sandbox's."""
        run = await trials.tests(command)
        reason = results.hindrance(run.exit_code or 0, run.output) if run.result == "failed" else None
        if reason is None:
            return run
        base = await asyncio.to_thread(
            self._original_of, trials.original.repo, self._session.snapshot.base_commit or ""
        )
        before = await replace(trials, original=base).tests(command)
        is_new = before.exit_code is not None and results.hindrance(before.exit_code, before.output) != reason
        return run if is_new else run.model_copy(update={"result": "could_not_run", "reason": reason})

    def _record(self, event: RecordRun) -> None:
        with self._context.updating() as (store, turn):
            session = sessions.apply(store, self._session.session_id, event)
            if isinstance(turn.job, ProveJob):
                turn.job.ran += [event.finding] if event.finding else []
                turn.job.ran_the_tests |= event.finding is None
        if finding := session.finding(event.finding or ""):
            self._context.step("note", f"{finding.id}: {proof_wording.label(finding, states.latest(finding))}.")
        else:
            self._context.step("note", f"{proof_wording.tests(session.test_runs[-1]).capitalize()}.")


async def _reproduce(finding: Finding, number: int, trials: Trials) -> Run:
    if number > limits.REPRODUCTIONS:
        raise Refusal("too_large", _TOO_MANY)
    assert finding.reproduction
    return await trials.reproduction(finding.reproduction, finding.was_saved)


def _reason(error: Refusal | OSError) -> str:
    if isinstance(error, Refusal):
        return storable(error.message)
    return f"Its copy could not be made: {error.strerror}. Check its files' names, and the free disk space."
