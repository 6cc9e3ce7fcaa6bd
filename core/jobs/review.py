"""The review job: run the round's readings, several at once, and store each answer as it arrives.

The last answer to arrive gives the round its verdict, and ends the turn in the same transaction.
With `--prove`, tests and scripts run before the readings, and any new scripts run after them.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from .. import turn_control
from ..agents.protocol import Request
from ..base import limits
from ..base.text import clip, count, one_line
from ..errors import Refusal
from ..model import names
from ..model.answer import Answer
from ..model.job import ReviewJob
from ..model.session import Session, Status
from ..model.turn import OVER_BUDGET, ReadingState
from ..prompts import build
from ..prompts.schemas import answer_schema
from ..prompts.sections import Attachments
from ..rules import checklist, claims, guards, readings
from ..rules.events import JoinReadings, Review
from ..rules.readings import Assignment
from ..store import sessions, turns
from ..store.database import Connection
from ..usecases import briefing, inheritance, scheduling
from . import prove
from .answers import Caller, blocking_titles, parse, timeout_error
from .context import TurnContext, TurnEnded, storable
from .proof_runners import sandbox_programs

_TITLE_CHARS = 300


async def perform(job: ReviewJob, context: TurnContext) -> None:
    if context.turn.auto:  # a proposer agent's turn may have opened this round, and that inherits nothing
        await asyncio.to_thread(inheritance.catch_up, context.store, job.session_id)
    if job.proof:
        session = context.load_session(job.session_id)
        due = claims.claims_before_readings(session, job.proof.test)
        await prove.run_claims(context, session, due, job.proof, with_edits=False)
        with context.updating() as (_, turn):
            turn.proving = False

    await _read_round(job, context)

    # The last reading has stored the verdict. It has also ended the turn, unless there are new scripts to run.
    # They run only now, so that a script that fails to run can't lose a paid answer.
    if job.proof and turn_control.get(context.store, context.turn.id).running:
        session = context.load_session(job.session_id)
        due = claims.claims_after_readings(session)
        await prove.run_claims(context, session, due, job.proof, with_edits=False)
        with context.while_running() as (db, _):
            _end_turn(db, context, sessions.load(db, job.session_id))


async def _read_round(job: ReviewJob, context: TurnContext) -> None:
    """Run the readings that the round still needs. If one fails, the others finish and are kept."""
    session = context.load_session(job.session_id)
    due = readings.due(session)
    if not due:  # earlier turns did every reading
        event = JoinReadings(session.round, briefing.changed_paths(context.store, session))
        with context.while_running() as (db, _):
            _store_event(db, job, context, event)
        return

    async with context.reviewer_attachments(session) as attachments:
        for rule in attachments.rules:
            if rule.problem:
                context.step("warning", f"The review rules in {rule.name} could not be read: {rule.problem}.")
        part_numbers = [assignment.part for assignment in due]
        patches = await asyncio.to_thread(briefing.part_texts, context.store, session, part_numbers)
        programs = await asyncio.to_thread(sandbox_programs, context.store, session, job.proof) if job.proof else None
        runner = _ReadingRunner(job, context, session, attachments, patches, programs, asyncio.Semaphore(job.parallel))
        errors = await asyncio.gather(*map(runner.run_reading, due), return_exceptions=True)
        failures = [(assignment, error) for assignment, error in zip(due, errors, strict=True) if error]
        if failures:
            raise _summarize_failures(failures, session, len(context.turn.readings))


@dataclass
class _ReadingRunner:
    """Runs readings, and holds what all the readings of a round share."""

    job: ReviewJob
    context: TurnContext
    session: Session
    attachments: Attachments
    patches: dict[int, str]  # by part number
    programs: list[str] | None  # that a reproduction can start, if proof is on
    slots: asyncio.Semaphore  # limits how many readings run at once

    async def run_reading(self, assignment: Assignment) -> None:
        """Wait for a free slot, run one reading within its timeout, and record how it went."""
        turn = self.context.turn
        index = turn.reading_to_run(assignment.reviewer, assignment.part)
        caller = Caller(self.context, index)
        async with self.slots:
            self._set_state(index, "running")
            try:
                await asyncio.wait_for(self._get_review(assignment, caller, index), turn.timeout)
            except TimeoutError:
                timeout = timeout_error(caller.agent, turn.timeout, caller.last_error)
                self._record_failure(caller, index, timeout)
                raise timeout from None
            except Exception as error:
                self._record_failure(caller, index, error)
                raise
            with suppress(TurnEnded):  # the last reading has just ended the turn
                caller.step("note", "Answered.")

    async def _get_review(self, assignment: Assignment, caller: Caller, index: int) -> None:
        """Ask the reviewer, check its answer, and store it. If the answer is unusable, ask once more."""
        started = time.monotonic()
        request = self._request(assignment)
        while True:  # at most twice, since `retry_or_raise` raises the second time
            text = await caller.ask(request)
            try:
                answer = _parse_review(caller, text)
                event = await self._review_event(assignment, caller, answer)
                event = replace(event, seconds=time.monotonic() - started)
                with self.context.while_running() as (db, turn):
                    turn.readings[index].state = "done"
                    turns.save(db, turn)
                    _store_event(db, self.job, self.context, event)  # the rules may still refuse it
                return
            except Refusal as refusal:
                self._keep_objections(index, text)
                request = caller.retry_or_raise(request, text, refusal)

    def _request(self, assignment: Assignment) -> Request:
        return Request(
            build.reviewer_prompt(self.session, self.attachments, assignment, self.patches[assignment.part]),
            self.attachments.folder,
            build.reviewer_instructions(self.session, self.programs),
            schema=answer_schema(self.session, assignment, has_proof=self.job.proof is not None),
            work_tree=Path(self.session.repo_root),
            access=self.attachments.access,
        )

    async def _review_event(self, assignment: Assignment, caller: Caller, answer: Answer) -> Review:
        """Look up the answer's quotes in the reviewed files, and add what is known about the call."""
        event = await asyncio.to_thread(
            briefing.check_quotes,
            self.context.store,
            self.session,
            answer,
            assignment.reviewer,
            self.attachments.folder,
        )
        # The person should hear of objections that an approval leaves out, even if an earlier turn had them.
        dropped = self._lost_objections(assignment.part, assignment.reviewer) if answer.verdict == "approve" else []
        return replace(
            event, part=assignment.part, model=caller.model, could_not_read=caller.could_not_read, dropped=dropped
        )

    def _keep_objections(self, index: int, unusable_answer: str) -> None:
        """Record the blocking findings and the missing requirements that can be read in an unusable answer."""
        titles = blocking_titles(unusable_answer)
        if self.session.spec:
            with suppress(Refusal):  # an answer that can't be parsed has no requirements to read
                answer, _ = parse(unusable_answer, Answer)
                for entry in answer.requirements[: limits.REQUIREMENTS]:
                    if entry.state == "missing" and not checklist.may_stay_missing(self.session, entry.quote):
                        titles.append(checklist.title(entry.quote))
        with self.context.updating() as (_, turn):
            turn.readings[index].lost_objections += [storable(clip(one_line(title), _TITLE_CHARS)) for title in titles]

    def _lost_objections(self, part: int, reviewer: str) -> list[str]:
        """List what `_keep_objections` has recorded for a reading, in any turn of this round."""
        with self.context.store.reading() as db:
            of_the_round = [turn for turn in turns.in_session(db, self.job.session_id) if turn.round == self.job.round]
        # Those of a reviewer that has since left the session count too, or they would be lost with it.
        others = set(self.session.reviewers) - {reviewer}
        titles = []
        for turn in of_the_round:
            for reading in turn.readings:
                if reading.part == part and reading.reviewer not in others:
                    titles += reading.lost_objections
        return list(dict.fromkeys(titles))

    def _record_failure(self, caller: Caller, index: int, error: Exception) -> None:
        if isinstance(error, Refusal) and error.code == OVER_BUDGET:  # the turn's error gives the reason
            self._set_state(index, "stopped")
            return
        self._set_state(index, "failed")
        if isinstance(error, Refusal) and len(self.context.turn.readings) > 1:
            caller.step("warning", f"Failed ({error.code}). {error.message}")

    def _set_state(self, index: int, state: ReadingState) -> None:
        with self.context.updating() as (_, turn):
            turn.readings[index].state = state


def _parse_review(caller: Caller, text: str) -> Answer:
    """Parse a reviewer's answer, and refuse an approval that can't be trusted."""
    answer, remarks = parse(text, Answer)
    if answer.verdict == "approve" and caller.could_not_read:
        raise Refusal(
            "could_not_read",
            "It approves, but the tool calls failed or were denied. Read the files under review before you approve. "
            "Secrets, ignored files and the home folder are closed on purpose, so leave those alone.",
        )
    # Remarks may take an approval back, as in "I could not review this. The format would be:"
    if answer.verdict == "approve" and remarks:
        raise Refusal(
            "bad_answer",
            "It approves, with more text or fields than the schema has. An approval must be the JSON object "
            "alone. If you could not review the work, do not approve it.",
        )
    if remarks:
        caller.step("thought", remarks)
    return answer


def _store_event(db: Connection, job: ReviewJob, context: TurnContext, event: Review | JoinReadings) -> None:
    """Apply an event to the session. If that completes the round, end the turn unless scripts must run."""
    session = sessions.apply(db, job.session_id, event)
    if session.status == Status.AWAITING_REVIEWER:  # other readings are not in yet
        return
    if job.proof and not claims.claims_after_readings(session).are_none:
        turn = turns.load(db, context.turn.id)
        turn.proving = True
        turns.save(db, turn)
    else:
        _end_turn(db, context, session)


def _end_turn(db: Connection, context: TurnContext, session: Session) -> None:
    """End the turn and, under `auto`, start the proposer's turn."""
    next_turn = None
    is_auto = turns.load(db, context.turn.id).auto
    if is_auto and session.status == Status.AWAITING_PROPOSER and not guards.why_auto_stops(session):
        next_turn = scheduling.next_automatic_turn(db, session)
    context.succeed(db, next_turn)


def _summarize_failures(
    failures: list[tuple[Assignment, BaseException]], session: Session, total: int
) -> BaseException:
    """Return the first error. If the turn has several readings, its message says which failed."""
    assignment, error = failures[0]
    if isinstance(error, Refusal) and error.code != OVER_BUDGET and total > 1:
        who = names.reading_title(assignment.reviewer, assignment.part, len(session.snapshot.parts))
        others = f", as did {count(len(failures) - 1, 'other reading')}" if len(failures) > 1 else ""
        kept = f" Kept: {total - len(failures)} of {total} readings." if total > len(failures) else ""
        error.message = f"{who} failed{others}.{kept} {error.message}"
    return error
