"""The reviewers' job: run the readings that are due, several at once, and post each as it comes in."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..agents.protocol import Request
from ..base.text import clip, count, one_line
from ..errors import Refusal
from ..model import names
from ..model.answer import Answer
from ..model.job import ProofSettings, ReviewJob
from ..model.session import Session, Status
from ..model.turn import ReadingState
from ..prompts import reviewer
from ..prompts.work import Attachments
from ..rules import claims, guards, readings
from ..rules.claims import Claims
from ..rules.events import JoinReadings, Review
from ..rules.readings import Assignment
from ..store import sessions, turns
from ..store.database import Connection
from ..usecases import briefing, moves, scheduling
from .answers import ask_for_json, out_of_time
from .caller import Caller
from .context import TurnContext, TurnEnded, storable
from .parsing import blocking_titles
from .reviewer_workspace import reviewer_workspace

_TITLE_CHARS = 300


async def perform(job: ReviewJob, context: TurnContext) -> None:
    with context.store.reading() as db:
        session = sessions.load(db, job.session_id)
    if job.proof:
        session = await _prove(context, session, claims.claims_before_readings(session, job.proof.test), job.proof)
        with context.updating() as (_, turn):
            turn.proving = False
    await _read(job, context, session)
    if job.proof:
        # The round has its verdict by now, so that no run, however it ends, can cost a paid answer.
        with context.while_running() as (db, _):
            session = sessions.load(db, job.session_id)
        await _prove(context, session, claims.claims_after_readings(session), job.proof)
        with context.while_running() as (db, _):
            _finish(db, context, sessions.load(db, job.session_id))


async def _prove(context: TurnContext, session: Session, due: Claims, settings: ProofSettings) -> Session:
    from . import prove  # slow to import

    await prove.run_claims(context, session, due, settings, with_edits=False)
    with context.store.reading() as db:
        return sessions.load(db, session.session_id)


async def _read(job: ReviewJob, context: TurnContext, session: Session) -> None:
    due = readings.due(session)
    if not due:
        with context.while_running() as (db, _):
            _apply(db, context, job, JoinReadings(session.round))
        return
    async with reviewer_workspace(session, context) as attachments:
        for rule in attachments.rules:
            if rule.problem:
                context.step("warning", f"The review rules in {rule.name} could not be read: {rule.problem}.")
        texts = await asyncio.to_thread(
            briefing.part_texts, context.store, session, [assignment.part for assignment in due]
        )
        await _Round(job, context, session, attachments, texts).read(due)


def _apply(db: Connection, context: TurnContext, job: ReviewJob, event: Review | JoinReadings) -> None:
    """The event that closes the round also ends the turn, unless it brings reproductions to run."""
    after = sessions.apply(db, job.session_id, event)
    if after.status == Status.AWAITING_REVIEWER:
        return
    if job.proof and not claims.claims_after_readings(after).are_none:
        turns.save(db, turns.load(db, context.turn.id).model_copy(update={"proving": True}))
    else:
        _finish(db, context, after)


def _finish(db: Connection, context: TurnContext, session: Session) -> None:
    awaits_an_answer = session.status == Status.AWAITING_PROPOSER and not guards.why_auto_stops(session)
    goes_on = awaits_an_answer and turns.load(db, context.turn.id).auto
    context.succeed(db, scheduling.next_automatic_turn(db, session) if goes_on else None)


class _Round:
    def __init__(
        self, job: ReviewJob, context: TurnContext, session: Session, attachments: Attachments, texts: dict[int, str]
    ) -> None:
        self._job, self._context, self._session = job, context, session
        self._attachments, self._texts = attachments, texts
        self._slots = asyncio.Semaphore(job.parallel)

    async def read(self, due: list[Assignment]) -> None:
        """If one fails the others still finish, so that a rerun need not pay for them again."""
        results = await asyncio.gather(*map(self._read_in_a_slot, due), return_exceptions=True)
        failed = [(assignment, error) for assignment, error in zip(due, results, strict=True) if error]
        if not failed:
            return
        (assignment, error), total = failed[0], len(self._context.turn.readings)
        if isinstance(error, Refusal) and total > 1:
            who = names.reading_title(assignment.reviewer, assignment.part, len(self._session.snapshot.parts))
            others = f", as did {count(len(failed) - 1, 'other reading')}" if len(failed) > 1 else ""
            kept = total - len(failed)
            rest = f" Kept: {kept} of {total} readings." if kept else ""
            error.message = f"{who} failed{others}.{rest} {error.message}"
        raise error

    async def _read_in_a_slot(self, assignment: Assignment) -> None:
        turn = self._context.turn
        index = turn.reading_to_run(assignment.reviewer, assignment.part)
        caller = Caller(self._context, index)
        async with self._slots:
            self._note_state(index, "running")
            try:
                await self._read_in_time(assignment, caller, index)
            except TurnEnded:
                raise
            except Exception as error:
                self._note_state(index, "failed")
                if isinstance(error, Refusal) and len(turn.readings) > 1:
                    caller.step("warning", f"Failed ({error.code}). {error.message}")
                raise

    async def _read_in_time(self, assignment: Assignment, caller: Caller, index: int) -> None:
        timeout = self._context.turn.timeout
        try:
            await asyncio.wait_for(self._read(assignment, caller, index), timeout)
        except TimeoutError:
            raise out_of_time(caller.agent, timeout, caller.last_error) from None

    def _note_state(self, index: int, state: ReadingState) -> None:
        with self._context.updating() as (_, turn):
            turn.readings[index].state = state

    async def _read(self, assignment: Assignment, caller: Caller, index: int) -> None:
        session, folder, started = self._session, self._attachments.folder, time.monotonic()

        async def post(answer: Answer) -> None:
            event = replace(
                await asyncio.to_thread(
                    moves.review_event, self._context.store, session, answer, assignment.reviewer, folder
                ),
                part=assignment.part,
                model=caller.model,
                seconds=time.monotonic() - started,
                could_not_read=caller.could_not_read,
                dropped=_dropped(caller.unusable_answer) if answer.verdict == "approve" else [],
            )
            with self._context.while_running() as (db, turn):
                turn.readings[index].state = "done"
                turns.save(db, turn)
                _apply(db, self._context, self._job, event)

        prompt = reviewer.prompt(session, self._attachments, assignment, self._texts[assignment.part])
        proves = self._job.proof is not None
        request = Request(
            prompt,
            folder,
            reviewer.instructions(session, proves),
            work_tree=Path(session.repo_root),
            access=self._attachments.access,
        )
        await ask_for_json(caller, request, Answer, post, without=() if proves else ("reproduction",))
        with suppress(TurnEnded):  # the last reading to come in ends the turn
            caller.step("note", "Answered.")


def _dropped(unusable_answer: str) -> list[str]:
    return [storable(clip(one_line(title), _TITLE_CHARS)) for title in dict.fromkeys(blocking_titles(unusable_answer))]
