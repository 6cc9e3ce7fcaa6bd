"""The job of a consensus run: in a debate the three reports first, then the plan."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from ..agents import registry
from ..agents.protocol import Request
from ..base.files import write_atomically
from ..base.text import fenced
from ..consensus import documents, files
from ..consensus.brief import read_document
from ..errors import Refusal
from ..git.location import locate
from ..model.job import ConsensusJob, ConsensusResult
from ..prompts import guidance, work
from ..sources import project
from ..store import turns
from ..usecases import access
from .answers import ask_for_text
from .caller import Caller
from .context import TurnContext
from .parsing import without_thinking
from .reviewer_workspace import place_for_a_checkout

_Ask = Callable[[str, Callable[[str], None]], Awaitable[None]]  # sends a prompt, and has the document kept


async def perform(job: ConsensusJob, context: TurnContext) -> None:
    root = Path(context.turn.folder)
    location = await asyncio.to_thread(locate, root)
    denied = await asyncio.to_thread(registry.denied_files, [context.turn.agent], root)
    with place_for_a_checkout(context) as place:
        write = partial(project.write_checkout, location, place, denied)
        checkout, readable = await access.prepare_reviewer(write, root, denied)
        note = work.checkout_note(checkout, readable)

        async def ask(prompt: str, keep: Callable[[str], None]) -> None:
            request = Request(f"{prompt}\n\n{note}", checkout.folder, web=job.web, work_tree=root, access=readable)
            await _ask_for_document(job, context, request, keep)

        await _write_plan(job, context, ask)


async def _write_plan(job: ConsensusJob, context: TurnContext, ask: _Ask) -> None:
    reports = await _debate(job, context, ask) if job.debate else {}
    if reports:
        await asyncio.to_thread(write_atomically, job.prompt_file, files.prompt_for(job, reports))
    order = f" Their order in the prompt: {', '.join(job.order)}." if job.order else ""
    context.step("note", f"Merging the reports into one plan.{order}")

    def keep(plan: str) -> None:
        with context.updating() as (_, turn):
            turn.job = job.model_copy(update={"began_writing": True})
        with context.while_running() as (db, turn):  # which also keeps two runs from replacing one plan at once
            for role, report in reports.items():
                files.write_keeping_earlier(job, job.report_file(role), report)
            if reports:
                files.write_keeping_earlier(job, job.combined_report_file, documents.combine(job.name, reports))
            files.write_keeping_earlier(job, job.plan_file, plan)
            missing = [] if job.template else documents.missing_sections(plan)
            turn.job = job.model_copy(update={"result": ConsensusResult(missing_sections=missing)})
            turns.save(db, turn)
            context.succeed(db)
        for role in reports:
            job.unfinished_report_file(role).unlink(missing_ok=True)

    prompt = await asyncio.to_thread(read_document, job.prompt_file, "prompt")
    await ask(prompt, keep)


async def _ask_for_document(
    job: ConsensusJob, context: TurnContext, request: Request, keep: Callable[[str], None]
) -> None:
    async def post(raw: str) -> None:
        await asyncio.to_thread(write_atomically, job.raw_answer_file, raw)
        answer = without_thinking(raw)
        if not answer.strip():
            raise Refusal("bad_answer", "There was no answer.")
        if documents.declines(answer):
            raise Refusal("bad_answer", "It is a refusal or a question, not the document that was asked for.")
        keep(answer)

    await ask_for_text(Caller(context), request, post)


async def _debate(job: ConsensusJob, context: TurnContext, ask: _Ask) -> dict[str, str]:
    feature = f"## The feature\n\n{fenced(job.description)}"
    reports = {"bold": await _report(job, context, ask, "bold", feature)}
    topic = f"{feature}\n\n## The bold proposal\n\n{fenced(reports['bold'])}"
    roles = ("critique", "reducer")
    # If one fails the other still finishes, so that a rerun need not pay for it again.
    results = await asyncio.gather(*(_report(job, context, ask, role, topic) for role in roles), return_exceptions=True)
    for role, result in zip(roles, results, strict=True):
        if isinstance(result, BaseException):
            raise result
        reports[role] = result
    return reports


async def _report(job: ConsensusJob, context: TurnContext, ask: _Ask, role: str, topic: str) -> str:
    title, path = documents.ROLES[role], job.unfinished_report_file(role)
    if path.exists():
        context.step("note", f"{title}: kept from the run that did not finish.")
    else:
        context.step("note", f"{title}: writing.")
        await ask(f"{guidance(role, 'report')}\n{topic}", partial(write_atomically, path))
        context.step("note", f"{title}: done.")
    return await asyncio.to_thread(read_document, path)
