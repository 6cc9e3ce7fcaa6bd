"""What a worker does with its turn: run its job, in time, and record how it ended."""

import asyncio
import faulthandler
import math
import os
import sys
import traceback
from collections.abc import Mapping
from contextlib import suppress
from typing import assert_never

from ..agents.protocol import Agent
from ..base import limits
from ..errors import Refusal
from ..model.job import ConsensusJob, ProofSettings, ProposeJob, ProveJob, QuestionJob, ReviewJob
from ..model.turn import Turn, TurnError
from ..store import database, turns
from ..store.database import Store
from ..turns import control
from . import review
from .answers import BadAnswer, out_of_time
from .context import TurnContext, TurnEnded, storable

_GRACE_SECONDS = 60


async def _perform(context: TurnContext) -> None:
    """A job ends in `context.succeed`, or raises. The rarer ones are imported only when they are run."""
    match job := context.turn.job:
        case ReviewJob():
            await review.perform(job, context)
        case ProposeJob():
            from . import propose

            await propose.perform(job, context)
        case QuestionJob():
            from . import question

            await question.perform(job, context)
        case ProveJob():
            from . import prove

            await prove.perform(job, context)
        case ConsensusJob():
            from . import consensus

            await consensus.perform(job, context)
        case _:
            assert_never(job)


async def _until_ended_elsewhere(store: Store, turn_id: str) -> None:
    with suppress(Refusal):  # it was deleted
        watcher = database.Watcher(store)
        while True:
            if watcher.changed() and not control.get(store, turn_id).running:
                return
            await asyncio.sleep(control.POLL_SECONDS)


async def _perform_in_time(context: TurnContext) -> None:
    turn = context.turn
    job = asyncio.create_task(_perform(context))
    ended = asyncio.create_task(_until_ended_elsewhere(context.store, turn.id))
    done, _ = await asyncio.wait((job, ended), timeout=_time_allowed(turn), return_when=asyncio.FIRST_COMPLETED)
    job.cancel()
    ended.cancel()
    with suppress(asyncio.CancelledError, TurnEnded):
        await job  # its agent's processes are gone when this returns
    if ended in done:
        ended.result()  # if watching failed, so does the turn
    if not done:
        raise out_of_time(turn.agent, turn.timeout, context.last_error)


def _time_allowed(turn: Turn) -> float:
    """Readings and runs have a timeout each, and some wait for others to finish."""
    job = turn.job
    if isinstance(job, ProveJob):
        return _time_for_proof(job.proof)
    if isinstance(job, ReviewJob) and (turn.calls > 1 or job.proof):
        before_and_after = 2 * _time_for_proof(job.proof) if job.proof else 0
        return turn.timeout * math.ceil(turn.calls / job.parallel) + before_and_after + _GRACE_SECONDS
    return turn.timeout


def _time_for_proof(proof: ProofSettings) -> float:
    """Each claim may be run twice: the tests on the base too, and a script on the content that it was written for."""
    most_claims = limits.REPRODUCTIONS + 1
    return 2 * (proof.timeout + _GRACE_SECONDS) * (math.ceil(most_claims / proof.parallel) + 1)


def _run(store: Store, turn: Turn, agents: Mapping[str, Agent]) -> TurnError | None:
    try:
        # Not asyncio.run, which would wait for a thread that is stuck.
        asyncio.new_event_loop().run_until_complete(_perform_in_time(TurnContext(store, turn, agents)))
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


def work(store: Store, turn_id: str, agents: Mapping[str, Agent]) -> None:
    """It ends the process."""
    try:
        with store.writing() as db:  # waits for the transaction that launched us
            turn = turns.load(db, turn_id)
        # Should the event loop itself be stuck, this ends us from outside the interpreter.
        faulthandler.dump_traceback_later(_time_allowed(turn) + _GRACE_SECONDS, exit=True)
        if error := _run(store, turn, agents):
            with store.writing() as db:
                control.end(db, turn_id, "failed", error)
    except Refusal as refusal:
        if refusal.code != "session_not_found":
            # The store can't take it, so the log does: the next look reports it as the last words.
            sys.exit(refusal.message)
    control.clean_up(store, turn_id)
    os._exit(0)  # all is on disk, and whoever waits for us need not wait for Python's teardown
