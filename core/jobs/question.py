"""A reviewer's job between rounds: answer one question on one finding."""

from pathlib import Path

from ..agents.failures import AgentFailure
from ..agents.protocol import Request
from ..base import limits
from ..errors import Refusal
from ..model.job import QuestionJob
from ..prompts import question
from ..rules.events import Ask
from ..store import sessions, turns
from .answers import ask_for_text
from .caller import Caller
from .context import TurnContext, storable
from .reviewer_workspace import reviewer_workspace

_UNREAD = "*Its tool calls failed or were denied, so it may have read nothing but its prompt.*"
_WHICH_MODEL = "A question uses the session's model or, if it names none, NEGOTIATOR_MODEL or `model` in config.toml."


async def perform(job: QuestionJob, context: TurnContext) -> None:
    with context.store.reading() as db:
        session = sessions.load(db, job.session_id)
    caller = Caller(context)

    async def post(raw: str) -> None:
        answer = storable(raw).strip()
        if not answer:
            raise Refusal("bad_answer", "The answer is empty.")
        answer += f"\n\n{_UNREAD}" if caller.could_not_read else ""
        if len(answer) > limits.MESSAGE_CHARS:
            raise Refusal("bad_answer", f"The answer has more than {limits.MESSAGE_CHARS:,} characters.")
        with context.while_running() as (db, turn):
            turns.save(db, turn.model_copy(update={"job": job.model_copy(update={"answer": answer})}))
            sessions.apply(db, job.session_id, Ask(job.finding, job.question, answer, job.author, job.reviewer))
            context.succeed(db)

    async with reviewer_workspace(session, context) as attachments:
        prompt = question.prompt(session, attachments, job.finding, job.question)
        request = Request(
            prompt,
            attachments.folder,
            question.instructions(),
            work_tree=Path(session.repo_root),
            access=attachments.access,
        )
        try:
            await ask_for_text(caller, request, post)
        except AgentFailure as failure:
            failure.reword_model_advice(_WHICH_MODEL)  # `ask` has no --model
            raise
