"""Starting, stopping and reading consensus runs. Their files are all under `.tmp/`."""

import random
import re
import shutil
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from .. import settings, turn_control
from ..agents import installed
from ..base import limits
from ..base.agent_table import Reviewer
from ..base.files import write_atomically, write_error
from ..consensus import documents
from ..consensus.brief import FOLDER, Brief, read_document
from ..errors import Refusal
from ..git.location import locate
from ..model.job import ConsensusJob
from ..model.session import AgentChoice
from ..model.turn import Turn
from ..prompts import guidance
from ..rules import guards
from ..store import turns
from ..store.database import Store
from ..views import ConsensusRun
from . import queries

_DEBATE_STAGES = 3  # the bold proposal, the two answers to it, and the plan
_PLACEHOLDER = re.compile(r"\{\{(FEATURE_NAME|FEATURE_DESCRIPTION|COMBINED_REPORT)\}\}")


def start_consensus(
    store: Store,
    brief: Brief,
    cwd: Path,
    choice: AgentChoice | None = None,
    *,
    template: str | None = None,
    web: bool = True,
) -> ConsensusRun:
    """Start a run in a worker, and return at once."""
    chosen = settings.load(choice or AgentChoice())
    if template is not None and not template.strip():
        raise Refusal("bad_input", "The template is empty. Write the prompt in it first.")
    if choice and "," in (choice.reviewer or ""):
        raise Refusal("bad_usage", "One agent makes a plan. Name only one in --reviewer.")
    first, model = next(iter(chosen.models_by_reviewer().items()))
    agent, root = installed.choose(Reviewer.named(first).agent), locate(cwd).root
    job = prepare(brief, cwd, template, web)
    turn = Turn(
        job=job,
        folder=str(root),
        agent=agent.name,
        model=model,
        effort=chosen.effort or agent.consensus_effort,
        timeout=chosen.timeout * _DEBATE_STAGES if job.debate else chosen.timeout,
    )
    with store.writing() as db:
        return ConsensusRun(turn_control.launch(db, turn), job)


def rerun_consensus(store: Store, run_id: str) -> ConsensusRun:
    """Run a failed or cancelled run again, under the same id."""
    if not turn_control.get(store, run_id).running:
        turn_control.await_exit(store, run_id)
    with store.writing() as db:
        turn = turns.load(db, run_id)
        if guards.why_not_rerun(turn) is None:
            turns.delete(db, run_id)  # this also deletes its progress
            turn_control.launch(db, Turn(**turn.model_dump(exclude={"state", "error", "started_at", "ended_at"})))
    return queries.get_consensus(store, run_id)


def cancel_consensus(store: Store, run_id: str) -> ConsensusRun:
    turn_control.cancel(store, run_id)
    return queries.get_consensus(store, run_id)


def delete_consensus(store: Store, run_id: str) -> None:
    """Remove a run's record, but keep its files."""
    turn_control.cancel(store, run_id)
    with store.writing() as db:
        turns.delete(db, run_id)


def consensus_plan(run: ConsensusRun) -> str | None:
    """Read the plan as it is on disk now, or return None if the run has not written it."""
    return read_document(run.job.plan_file, "plan") if run.turn.state == "succeeded" else None


def consensus_reports(run: ConsensusRun) -> dict[str, str | None]:
    """Read the reports, by title. A report is None if it is not written yet, or its file is gone."""
    job = run.job
    reports: dict[str, str | None] = dict.fromkeys(documents.ROLES.values() if job.debate else ())
    if job.debate and run.turn.state != "succeeded":
        for role, title in documents.ROLES.items():
            with suppress(Refusal):
                reports[title] = read_document(job.unfinished_report_file(role))
    else:
        with suppress(Refusal):
            reports |= documents.split(read_document(job.combined_report_file))
    return reports or {documents.WHOLE_REPORT: None}


def prepare(brief: Brief, cwd: Path, template: str | None, web: bool) -> ConsensusJob:
    """Build the job, and write the files that don't need an agent."""
    # Models favour a report for its position, so shuffle the reports that we combine ourselves.
    order = [] if brief.combined else random.sample(list(documents.ROLES), len(documents.ROLES))
    job = ConsensusJob(
        folder=cwd.absolute() / FOLDER,
        stamp="",
        name=brief.name,
        description=brief.description,
        issue=brief.issue,
        source=brief.combined.path if brief.combined else None,
        debate=brief.needs_debate,
        template=template,
        web=web,
        order=order,
    )
    # Build the prompt before any write, since it may be too large. A debate rebuilds it with its reports.
    prompt = _fill_template(job, brief.combined.text) if brief.combined else plan_prompt(job, brief.reports)
    try:
        _claim_stamp(job)
    except OSError as error:
        raise write_error(job.folder, error) from None
    if brief.reports:
        write_with_backup(job, job.combined_report_file, documents.combine(job.name, brief.reports))
    write_atomically(job.prompt_file, prompt)
    return job


def plan_prompt(job: ConsensusJob, reports: dict[str, str]) -> str:
    """Build the prompt that asks for the plan, with the reports in the job's order."""
    combined = documents.combine(job.name, {role: reports[role] for role in job.order}) if reports else ""
    return _fill_template(job, combined)


def _fill_template(job: ConsensusJob, combined_report: str) -> str:
    values = {"FEATURE_NAME": job.name, "FEATURE_DESCRIPTION": job.description, "COMBINED_REPORT": combined_report}
    prompt = _PLACEHOLDER.sub(lambda match: values[match[1]], job.template or guidance("consensus"))
    limits.check_text("The prompt, with the reports in it,", prompt, limits.PROMPT_CHARS)
    return prompt


def write_with_backup(job: ConsensusJob, path: Path, text: str) -> None:
    """Write a file, and keep a copy of its earlier content next to it."""
    try:
        if path.exists():
            shutil.copy2(path, path.with_name(f"{path.stem}-before-{job.stamp}.md"))
    except OSError as error:
        raise write_error(path, error) from None
    write_atomically(path, text)


def _claim_stamp(job: ConsensusJob) -> None:
    """Give the job an unused time stamp for its file names, by creating its prompt file."""
    if not job.folder.is_dir():
        job.folder.mkdir(exist_ok=True)
        (job.folder / ".gitignore").write_text("*\n")
    moment = datetime.now()
    while True:
        job.stamp = moment.strftime("%Y%m%d-%H%M%S")
        try:
            job.prompt_file.touch(exist_ok=False)
            return
        except FileExistsError:  # another run has this second
            moment += timedelta(seconds=1)
