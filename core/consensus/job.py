"""The worker's job for a consensus: in a debate the three reports first, then the plan."""

import asyncio
from collections.abc import Callable

from ..agents.seam import Request
from ..errors import Refusal
from ..files import write_atomically
from ..prompts import guidance
from ..text import fenced
from ..turns.answers import insist
from ..turns.run import Run
from . import documents
from .task import Task, prompt, read_document, shuffled


async def perform(run: Run) -> None:
    task = Task.model_validate(run.turn.task)
    reports = await _debate(run, task) if task.debate else {}
    if reports:
        await asyncio.to_thread(write_atomically, task.prompt, prompt(task, shuffled(task, reports)))
    order = f" Their order in the prompt: {', '.join(task.order)}." if task.order else ""
    run.step("note", f"Merging the reports into one plan.{order}")

    def post(plan: str) -> None:
        with run.finishing() as (_, turn):  # which also keeps two runs from replacing one plan at once
            for role, report in reports.items():
                task.replace(task.part(role), report)
            if reports:
                task.replace(task.report, documents.combine(task.name, reports))
            task.replace(task.plan, plan)
            turn.result = {"missing_sections": [] if task.template else documents.missing_sections(plan)}
        for role in reports:
            task.unfinished(role).unlink(missing_ok=True)

    await _write(run, task, await asyncio.to_thread(read_document, task.prompt, "prompt"), post)


async def _write(run: Run, task: Task, brief: str, keep: Callable[[str], None]) -> None:
    async def post(answer: str) -> None:
        await asyncio.to_thread(write_atomically, task.answer, answer)
        if not answer.strip():
            raise Refusal("bad_answer", "There was no answer.")
        if documents.declines(answer):
            raise Refusal("bad_answer", "It is a refusal or a question, not the document that was asked for.")
        keep(answer)

    await insist(run, Request(brief, web=task.web), post)


async def _debate(run: Run, task: Task) -> dict[str, str]:
    feature = f"## The feature\n\n{fenced(task.description)}"
    bold = await _report(run, task, "bold", feature)
    about = f"{feature}\n\n## The bold proposal\n\n{fenced(bold)}"
    # If one fails the other still finishes, so that a rerun need not pay for it again.
    both = await asyncio.gather(
        *(_report(run, task, role, about) for role in ("critique", "reducer")), return_exceptions=True
    )
    reports = {"bold": bold}
    for role, report in zip(("critique", "reducer"), both, strict=True):
        if isinstance(report, BaseException):
            raise report
        reports[role] = report
    return reports


async def _report(run: Run, task: Task, role: str, about: str) -> str:
    title, path = documents.ROLES[role], task.unfinished(role)
    if path.exists():
        run.step("note", f"{title}: kept from the run that did not finish.")
    else:
        run.step("note", f"{title}: writing.")
        await _write(run, task, f"{guidance(role, 'report')}\n{about}", lambda text: write_atomically(path, text))
        run.step("note", f"{title}: done.")
    return await asyncio.to_thread(read_document, path)
