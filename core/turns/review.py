"""The reviewer's job: brief the agent, check its answer, and post it."""

import asyncio

from .. import rounds
from ..agents.seam import Request
from ..negotiation.answer import Answer
from ..negotiation.session import Status
from ..prompts import reviewer
from ..store import db, sessions
from . import due
from .answers import ask_for
from .material import hand_over
from .run import Run


async def perform(run: Run) -> None:
    with db.reading() as store:
        session = sessions.load(store, run.turn.session_id or "")

    async def post(answer: Answer) -> None:
        event = await asyncio.to_thread(rounds.examine, session, answer, run.turn.agent, run.turn)
        with run.finishing() as (store, turn):
            after = rounds.transition(store, session.session_id, event)
            if turn.auto and after.status == Status.AWAITING_PROPOSER:
                run.successor = due.successor(after)

    prompt = reviewer.prompt(session, await hand_over(session, run.workspace))
    await ask_for(run, Request(prompt, reviewer.instructions(session)), Answer, post)
