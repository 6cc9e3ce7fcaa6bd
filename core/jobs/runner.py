"""Running one turn in a worker: perform its job within the time limit, and record any failure."""

import asyncio
import faulthandler
import math
import sys
import traceback
from collections.abc import Mapping
from contextlib import suppress
from typing import assert_never

from .. import notifications, turn_control
from ..agents.protocol import Agent
from ..base import limits
from ..errors import Refusal
from ..model.job import ConsensusJob, ProofSettings, ProposeJob, ProveJob, QuestionJob, ReviewJob
from ..model.turn import Turn, TurnError
from ..sandboxes.sandbox import Sandbox
from ..store import database, turns
from ..store.database import Store
from . import propose, prove, question, review
from .answers import BadAnswer, timeout_error
from .context import TurnContext, TurnEnded, storable

_GRACE_SECONDS = 60


def run_turn(store: Store, turn_id: str, agents: Mapping[str, Agent], sandbox: Sandbox | None) -> None:
    """Run a turn to its end. A job records its own success, so only a failure is recorded here."""
    try:
        with store.writing() as db:  # waits for the transaction that launched this worker
            turn = turns.load(db, turn_id)
        # If the event loop itself gets stuck, this ends the process from outside the interpreter.
        faulthandler.dump_traceback_later(_time_limit(turn) + _GRACE_SECONDS, exit=True)
        if error := _run_job(store, turn, agents, sandbox):
            with store.writing() as db:
                turn_control.end(db, turn_id, "failed", error)
    except Refusal as refusal:
        if refusal.code != "session_not_found":  # that code means that the turn was deleted, or never stored
            # The store is unusable, so write the error to the log. `fail_if_worker_died` will report it.
            sys.exit(refusal.message)
    notifications.send(store, turn_id)
    turn_control.clean_up(store, turn_id)


def _run_job(store: Store, turn: Turn, agents: Mapping[str, Agent], sandbox: Sandbox | None = None) -> TurnError | None:
    """Run the turn's job, and return its error if it fails."""
    try:
        context = TurnContext(store, turn, agents, sandbox)
        # asyncio.run would wait for a thread that is stuck.
        asyncio.new_event_loop().run_until_complete(_supervise(context))
    except Refusal as refusal:
        raw = refusal.raw if isinstance(refusal, BadAnswer) else None
        return TurnError(code=refusal.code, message=storable(refusal.message), raw_answer=raw)
    except MemoryError:
        message = "The worker ran out of memory. Free some and run the turn again, or start again with less to review."
        return TurnError(code="too_large", message=message)
    except Exception as error:
        message = f"The worker hit a bug ({error!a}). Run the turn again, and please report this."
        return TurnError(code="internal_error", message=message, raw_answer=traceback.format_exc())
    return None


async def _supervise(context: TurnContext) -> None:
    """Perform the job, but stop it if its time runs out or another process ends the turn."""
    turn = context.turn
    job = asyncio.create_task(_perform(context))
    watcher = asyncio.create_task(_wait_until_ended(context.store, turn.id))
    done, _ = await asyncio.wait((job, watcher), timeout=_time_limit(turn), return_when=asyncio.FIRST_COMPLETED)
    job.cancel()
    watcher.cancel()
    with suppress(asyncio.CancelledError, TurnEnded):
        await job  # raises the job's error, if any, once its agent's processes are gone
    if watcher in done:
        watcher.result()  # if watching failed, so does the turn
    if not done:
        raise timeout_error(turn.agent, turn.timeout, context.last_error)


async def _perform(context: TurnContext) -> None:
    """Call the module for this kind of job. It either calls `context.succeed` or raises."""
    match job := context.turn.job:
        case ReviewJob():
            await review.perform(job, context)
        case ProposeJob():
            await propose.perform(job, context)
        case QuestionJob():
            await question.perform(job, context)
        case ProveJob():
            await prove.perform(job, context)
        case ConsensusJob():
            from . import consensus  # its Markdown parser is slow to import

            await consensus.perform(job, context)
        case _:
            assert_never(job)


async def _wait_until_ended(store: Store, turn_id: str) -> None:
    with suppress(Refusal):  # the turn was deleted
        watcher = database.Watcher(store)
        while True:
            if watcher.changed() and not turn_control.get(store, turn_id).running:
                return
            await asyncio.sleep(turn_control.POLL_SECONDS)


def _time_limit(turn: Turn) -> float:
    """Return the seconds allowed for the whole turn. Each reading or run also has its own timeout."""
    job = turn.job
    if isinstance(job, ProveJob):
        return _time_for_proof(job.proof)
    if isinstance(job, ReviewJob) and (turn.calls > 1 or job.proof):
        seconds = turn.timeout * math.ceil(turn.calls / job.parallel) + _GRACE_SECONDS
        if job.proof:
            seconds += 2 * _time_for_proof(job.proof)  # before the readings, and after them
        return seconds
    return turn.timeout


def _time_for_proof(proof: ProofSettings) -> float:
    """Allow four runs for each claim: a script may also run on earlier content, on the base and with its fix."""
    most_claims = limits.REPRODUCTIONS + 1
    batches = math.ceil(most_claims / proof.parallel) + 1
    return 4 * batches * (proof.timeout + _GRACE_SECONDS)
