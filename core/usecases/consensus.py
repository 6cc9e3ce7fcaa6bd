"""Starting, stopping and reading consensus runs."""

from contextlib import suppress
from pathlib import Path

from .. import settings
from ..agents import installed
from ..base.reviewers import Reviewer
from ..consensus import documents, files
from ..consensus.brief import Brief, read_document
from ..errors import Refusal
from ..git.location import locate
from ..model.session import AgentChoice
from ..model.turn import Turn
from ..store import turns
from ..store.database import Store
from ..turns import control
from ..views import ConsensusRun
from . import queries

_DEBATE_STAGES = 3  # the bold proposal, the two answers to it, and the plan


def start_consensus(
    store: Store,
    brief: Brief,
    cwd: Path,
    choice: AgentChoice | None = None,
    *,
    template: str | None = None,
    web: bool = True,
) -> ConsensusRun:
    """It returns at once."""
    chosen = settings.load(choice or AgentChoice())
    if template is not None and not template.strip():
        raise Refusal("bad_input", "The template is empty. Write the prompt in it first.")
    if choice and "," in (choice.reviewer or ""):
        raise Refusal("bad_usage", "One agent makes a plan. Name only one in --reviewer.")
    first, model = next(iter(chosen.models_by_reviewer().items()))
    agent, root = installed.choose(Reviewer.named(first).agent), locate(cwd).root
    job = files.prepare(brief, cwd, template, web)
    turn = Turn(
        job=job,
        folder=str(root),
        agent=agent.name,
        model=model,
        effort=chosen.effort or agent.consensus_effort,
        timeout=chosen.timeout * _DEBATE_STAGES if job.debate else chosen.timeout,
    )
    with store.writing() as db:
        return ConsensusRun(control.launch(db, turn), job)


def rerun_consensus(store: Store, run_id: str) -> ConsensusRun:
    """Run a failed or cancelled one anew, under the same id."""
    if not control.get(store, run_id).running:
        control.await_exit(store, run_id)
    with store.writing() as db:
        turn = turns.load(db, run_id)
        if turn.ended_badly:
            turns.delete(db, run_id)  # and its progress with it
            control.launch(db, Turn(**turn.model_dump(exclude={"state", "error", "started_at", "ended_at"})))
    return queries.get_consensus(store, run_id)


def cancel_consensus(store: Store, run_id: str) -> ConsensusRun:
    control.cancel(store, run_id)
    return queries.get_consensus(store, run_id)


def delete_consensus(store: Store, run_id: str) -> None:
    """Remove the record. Its files stay."""
    control.cancel(store, run_id)
    with store.writing() as db:
        turns.delete(db, run_id)


def consensus_plan(run: ConsensusRun) -> str | None:
    """As it is on disk now. None until this run has written it."""
    return read_document(run.job.plan_file, "plan") if run.turn.state == "succeeded" else None


def consensus_reports(run: ConsensusRun) -> dict[str, str | None]:
    """By title. None is one that has not been written yet, or whose file is gone."""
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
