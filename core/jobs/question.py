"""The question job: a reviewer answers one question about a finding or a line."""

import asyncio
from pathlib import Path

from ..agents.failures import AgentFailure
from ..agents.protocol import Request
from ..base import limits
from ..errors import Refusal
from ..model.job import QuestionJob
from ..prompts import build, guidance
from ..rules.events import Ask
from ..store import sessions, turns
from ..usecases import briefing, queries
from .answers import Caller, without_thinking
from .context import TurnContext, storable

_COULD_NOT_READ = "*Its tool calls failed or were denied, so it may have read nothing but its prompt.*"
_MODEL_ADVICE = "A question uses the session's model or, if it names none, NEGOTIATOR_MODEL or `model` in config.toml."


async def perform(job: QuestionJob, context: TurnContext) -> None:
    session = context.load_session(job.session_id)
    if job.place and job.round != session.round:
        raise Refusal("invalid_transition", f"A new round began, in which {job.about} may be other code. Ask again.")
    async with context.reviewer_attachments(session) as attachments:
        if job.place:
            hunk = await asyncio.to_thread(briefing.hunk_text, context.store, session, job.place)
            earlier = queries.get(context.store, job.session_id).line_questions
            prompt = build.line_question_prompt(session, attachments, job, hunk, earlier)
        else:
            prompt = build.question_prompt(session, attachments, str(job.finding), job.question)
        request = Request(
            prompt,
            attachments.folder,
            guidance("question"),
            work_tree=Path(session.repo_root),
            access=attachments.access,
        )
        try:
            await _get_answer(job, context, request)
        except AgentFailure as failure:
            failure.reword_model_advice(_MODEL_ADVICE)  # `negotiator ask` has no --model
            raise


async def _get_answer(job: QuestionJob, context: TurnContext, request: Request) -> None:
    caller = Caller(context)
    while True:
        text = await caller.ask(request)
        try:
            answer = _check_answer(text, caller.could_not_read)
            with context.while_running() as (db, turn):
                turn.job = job.model_copy(update={"answer": answer})
                turns.save(db, turn)
                if job.finding:
                    sessions.apply(db, job.session_id, Ask(job.finding, job.question, answer, job.author, job.reviewer))
                context.succeed(db)
            return
        except Refusal as refusal:
            request = caller.retry_or_raise(request, text, refusal)


def _check_answer(text: str, could_not_read: bool) -> str:
    """Return the answer as it will be stored, or refuse it."""
    answer = storable(without_thinking(text)).strip()
    if not answer:
        raise Refusal("bad_answer", "The answer is empty.")
    if could_not_read:
        answer += f"\n\n{_COULD_NOT_READ}"
    if len(answer) > limits.MESSAGE_CHARS:
        raise Refusal("bad_answer", f"The answer has more than {limits.MESSAGE_CHARS:,} characters.")
    return answer
