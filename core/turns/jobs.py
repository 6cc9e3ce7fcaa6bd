"""What a worker does with its turn: run the job of that role, in time, and record how it ended."""

import asyncio
import faulthandler
import os
import sys
import traceback
from contextlib import suppress
from importlib import import_module

from ..errors import Refusal
from ..negotiation import wording
from ..store import db, turns
from ..text import clip, duration
from . import control
from .answers import BadAnswer
from .record import Turn, TurnError
from .run import Overtaken, Run

_GRACE_SECONDS = 60

# A role's job is a module with `async def perform(run: Run) -> None`, which ends in `run.finishing()`.
JOBS = {
    "reviewer": ".review",
    "proposer": ".propose",
    "consensus": "..consensus.job",
}


async def _until_stopped(turn_id: str) -> None:
    """Return once someone else has ended the turn, or deleted it."""
    with suppress(Refusal):
        watcher = db.Watcher()
        while not (watcher.changed() and not control.get(turn_id).running):
            await asyncio.sleep(control.POLL_SECONDS)


async def _perform(turn: Turn) -> None:
    run = Run(turn)
    job = asyncio.create_task(import_module(JOBS[turn.role], __package__).perform(run))
    stopped = asyncio.create_task(_until_stopped(turn.id))
    done, _ = await asyncio.wait((job, stopped), timeout=turn.timeout, return_when=asyncio.FIRST_COMPLETED)
    job.cancel()
    with suppress(asyncio.CancelledError, Overtaken):
        await job  # its agent's processes are gone when this returns
    if not done:
        said = f" Its last error: {clip(run.last_trouble, 500)}" if run.last_trouble else ""
        raise Refusal(
            "timeout",
            f"{wording.name(turn.agent)} gave no answer in {duration(turn.timeout)}, and was stopped. "
            f"Check the network, or allow more time with --timeout.{said}",
        )


def _failure(turn: Turn) -> TurnError | None:
    try:
        asyncio.new_event_loop().run_until_complete(_perform(turn))  # `run` would wait for a stuck thread
    except Refusal as refusal:
        raw = refusal.raw if isinstance(refusal, BadAnswer) else None
        return TurnError(code=refusal.code, message=refusal.message.encode(errors="replace").decode(), raw_answer=raw)
    except Exception as error:
        message = f"The worker hit a bug ({error!a}). Run the turn again, and please report this."
        return TurnError(code="internal_error", message=message, raw_answer=traceback.format_exc())
    return None


def work(turn_id: str) -> None:
    try:
        with db.writing() as store:  # waits for the transaction that launched us
            turn = turns.load(store, turn_id)
        # Should the event loop itself be stuck, this ends us from outside the interpreter.
        faulthandler.dump_traceback_later(turn.timeout + _GRACE_SECONDS, exit=True)
        if error := _failure(turn):
            with db.writing() as store:
                control.end(store, turn_id, "failed", error)
    except Refusal as refusal:
        if refusal.code != "session_not_found":
            # The store can't take it, so the log does: the next look reports it as the last words.
            sys.exit(refusal.message)
    control.clean_up(turn_id)
    os._exit(0)  # all is on disk, and whoever waits for us need not wait for Python's teardown
