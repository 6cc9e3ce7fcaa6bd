"""The consensus job: an agent merges three reports into a plan. In a debate, it first writes the reports."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..agents import registry
from ..agents.protocol import Request
from ..base.files import write_atomically
from ..base.text import fenced
from ..consensus import documents
from ..consensus.brief import read_document
from ..errors import Refusal
from ..git.location import locate
from ..model.job import ConsensusJob, ConsensusResult
from ..prompts import guidance, sections
from ..sources import plan as project
from ..store import turns
from ..usecases import access
from ..usecases.consensus import plan_prompt, write_with_backup
from .answers import Caller, without_thinking
from .context import TurnContext


async def perform(job: ConsensusJob, context: TurnContext) -> None:
    root = Path(context.turn.folder)
    location = await asyncio.to_thread(locate, root)
    denied = await asyncio.to_thread(registry.denied_files, [context.turn.agent], root)
    with context.checkout_folder() as folder:
        write_checkout = partial(project.checkout_project, location, folder, denied)
        checkout, readable = await access.prepare_reviewer(write_checkout, root, denied)
        note = sections.checkout_note(checkout, readable)
        writer = _Writer(job, context, Request(note, checkout.folder, web=job.web, work_tree=root, access=readable))

        reports = {}
        if job.debate:
            reports = await writer.debate()
            await asyncio.to_thread(write_atomically, job.prompt_file, plan_prompt(job, reports))
        order = f" Their order in the prompt: {', '.join(job.order)}." if job.order else ""
        context.step("note", f"Merging the reports into one plan.{order}")
        prompt = await asyncio.to_thread(read_document, job.prompt_file, "prompt")
        plan = await writer.ask_for_document(prompt)
        _save_results(job, context, reports, plan)


@dataclass
class _Writer:
    """Has the agent write the run's documents."""

    job: ConsensusJob
    context: TurnContext
    base_request: Request  # its prompt describes the checkout, and ends every other prompt

    async def ask_for_document(self, prompt: str) -> str:
        request = replace(self.base_request, prompt=f"{prompt}\n\n{self.base_request.prompt}")
        caller = Caller(self.context)
        while True:
            text = await caller.ask(request)
            await asyncio.to_thread(write_atomically, self.job.raw_answer_file, text)
            try:
                return _check_document(text)
            except Refusal as refusal:
                request = caller.retry_or_raise(request, text, refusal)

    async def debate(self) -> dict[str, str]:
        """Get the bold proposal, and then the two answers to it. Return the reports by role."""
        topic = f"## The feature\n\n{fenced(self.job.description)}"
        reports = {"bold": await self._get_report("bold", topic)}
        topic += f"\n\n## The bold proposal\n\n{fenced(reports['bold'])}"
        roles = ("critique", "reducer")
        # If one report fails the other still finishes, so that a rerun need not pay for it again.
        results = await asyncio.gather(*(self._get_report(role, topic) for role in roles), return_exceptions=True)
        for role, result in zip(roles, results, strict=True):
            if isinstance(result, BaseException):
                raise result
            reports[role] = result
        return reports

    async def _get_report(self, role: str, topic: str) -> str:
        title = documents.ROLES[role]
        path = self.job.unfinished_report_file(role)
        if path.exists():
            self.context.step("note", f"{title}: kept from the run that did not finish.")
        else:
            self.context.step("note", f"{title}: writing.")
            report = await self.ask_for_document(f"{guidance(role, 'report')}\n{topic}")
            write_atomically(path, report)
            self.context.step("note", f"{title}: done.")
        return await asyncio.to_thread(read_document, path)


def _check_document(text: str) -> str:
    """Return the document in an agent's message, or refuse the message."""
    document = without_thinking(text)
    if not document.strip():
        raise Refusal("bad_answer", "There was no answer.")
    if documents.declines(document):
        raise Refusal("bad_answer", "It is a refusal or a question, not the document that was asked for.")
    return document


def _save_results(job: ConsensusJob, context: TurnContext, reports: dict[str, str], plan: str) -> None:
    """Write the plan and any new reports to their files, and end the turn."""
    with context.updating() as (_, turn):
        turn.job = job.model_copy(update={"began_writing": True})
    # The transaction also keeps two runs from replacing the same plan at once.
    with context.while_running() as (db, turn):
        for role, report in reports.items():
            write_with_backup(job, job.report_file(role), report)
        if reports:
            write_with_backup(job, job.combined_report_file, documents.combine(job.name, reports))
        write_with_backup(job, job.plan_file, plan)
        missing = [] if job.template else documents.missing_sections(plan)
        turn.job = job.model_copy(update={"result": ConsensusResult(missing_sections=missing)})
        turns.save(db, turn)
        context.succeed(db)
    for role in reports:
        job.unfinished_report_file(role).unlink(missing_ok=True)
