"""The reviewer's job: brief the agent, check its answer, and post it."""

import asyncio
from dataclasses import replace

from .. import sources
from ..agents import denials
from ..agents.adapter import Request
from ..base.text import clip, one_line
from ..negotiation.answer import Answer
from ..negotiation.session import Status
from ..prompts import reviewer
from ..records.job import ReviewJob
from ..service import briefing, moves, scheduling
from ..store import db, sessions
from .answers import ask_for_json
from .context import TurnContext, storable
from .parsing import blocking_titles

_TITLE_CHARS = 300


async def perform(job: ReviewJob, context: TurnContext) -> None:
    with db.reading() as store:
        session = sessions.load(store, job.session_id)

    async def post(answer: Answer) -> None:
        event = await asyncio.to_thread(moves.review_event, session, answer, context.turn.agent, context.turn)
        dropped = _dropped(context.unusable_answer) if answer.verdict == "approve" else []
        event = replace(event, seconds=context.seconds, could_not_read=context.could_not_read, dropped=dropped)
        with context.finishing() as (store, turn):
            after = sessions.apply(store, job.session_id, event)
            if turn.auto and after.status == Status.AWAITING_PROPOSER:
                context.next_turn = scheduling.next_automatic_turn(after)

    with sources.of(session).checkout() as folder:
        denied = await asyncio.to_thread(denials.patterns, context.turn.agent, folder)
        await asyncio.to_thread(briefing.require_nothing_denied, session, context.turn.agent, denied)
        attachments = await briefing.attach(session, folder, context.workspace, denied)
        for rule in attachments.rules:
            if rule.problem:
                context.step("warning", f"The review rules in {rule.name} could not be read: {rule.problem}.")
        request = Request(reviewer.prompt(session, attachments), folder, reviewer.instructions(session))
        await ask_for_json(context, request, Answer, post)


def _dropped(unusable_answer: str) -> list[str]:
    return [storable(clip(one_line(title), _TITLE_CHARS)) for title in dict.fromkeys(blocking_titles(unusable_answer))]
