"""The job of a consensus run: in a debate the three reports first, then the plan."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..agents.adapter import Request
from ..base.files import write_atomically
from ..base.text import fenced
from ..consensus import documents, files
from ..consensus.brief import read_document
from ..errors import Refusal
from ..prompts import guidance
from ..records.job import ConsensusJob, ConsensusResult
from ..store import turns
from .answers import ask_for_text
from .caller import Caller
from .context import TurnContext
from .parsing import without_thinking


async def perform(job: ConsensusJob, context: TurnContext) -> None:
    reports = await _debate(job, context) if job.debate else {}
    if reports:
        await asyncio.to_thread(write_atomically, job.prompt_file, files.prompt_for(job, reports))
    order = f" Their order in the prompt: {', '.join(job.order)}." if job.order else ""
    context.step("note", f"Merging the reports into one plan.{order}")

    def keep(plan: str) -> None:
        with context.updating() as (_, turn):
            turn.job = job.model_copy(update={"began_writing": True})
        with context.while_running() as (store, turn):  # which also keeps two runs from replacing one plan at once
            for role, report in reports.items():
                files.write_keeping_earlier(job, job.report_file(role), report)
            if reports:
                files.write_keeping_earlier(job, job.combined_report_file, documents.combine(job.name, reports))
            files.write_keeping_earlier(job, job.plan_file, plan)
            missing = [] if job.template else documents.missing_sections(plan)
            turn.job = job.model_copy(update={"result": ConsensusResult(missing_sections=missing)})
            turns.save(store, turn)
            context.succeed(store)
        for role in reports:
            job.unfinished_report_file(role).unlink(missing_ok=True)

    prompt = await asyncio.to_thread(read_document, job.prompt_file, "prompt")
    await _ask_for_document(job, context, prompt, keep)


async def _ask_for_document(job: ConsensusJob, context: TurnContext, prompt: str, keep: Callable[[str], None]) -> None:
    async def post(raw: str) -> None:
        await asyncio.to_thread(write_atomically, job.raw_answer_file, raw)
        answer = without_thinking(raw)
        if not answer.strip():
            raise Refusal("bad_answer", "There was no answer.")
        if documents.declines(answer):
            raise Refusal("bad_answer", "It is a refusal or a question, not the document that was asked for.")
        keep(answer)

    await ask_for_text(Caller(context), Request(prompt, Path(context.turn.folder), web=job.web), post)


async def _debate(job: ConsensusJob, context: TurnContext) -> dict[str, str]:
    feature = f"## The feature\n\n{fenced(job.description)}"
    reports = {"bold": await _report(job, context, "bold", feature)}
    topic = f"{feature}\n\n## The bold proposal\n\n{fenced(reports['bold'])}"
    roles = ("critique", "reducer")
    # If one fails the other still finishes, so that a rerun need not pay for it again.
    results = await asyncio.gather(*(_report(job, context, role, topic) for role in roles), return_exceptions=True)
    for role, result in zip(roles, results, strict=True):
        if isinstance(result, BaseException):
            raise result
        reports[role] = result
    return reports


async def _report(job: ConsensusJob, context: TurnContext, role: str, topic: str) -> str:
    title, path = documents.ROLES[role], job.unfinished_report_file(role)
    if path.exists():
        context.step("note", f"{title}: kept from the run that did not finish.")
    else:
        context.step("note", f"{title}: writing.")
        await _ask_for_document(job, context, f"{guidance(role, 'report')}\n{topic}", partial(write_atomically, path))
        context.step("note", f"{title}: done.")
    return await asyncio.to_thread(read_document, path)
