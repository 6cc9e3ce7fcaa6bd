"""The proposer's job under `auto`: fix or dispute findings. It posts its answers, or leaves them in the draft."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .. import sources
from ..agents import denials
from ..agents.adapter import Request
from ..base import clock
from ..base.files import write_atomically
from ..errors import Refusal
from ..negotiation import ledger, machine, wording
from ..negotiation.answer import Reply
from ..negotiation.draft import merge_text
from ..negotiation.events import PlanOrigin, Propose
from ..negotiation.proposal import Proposal
from ..negotiation.session import Disposition, Response, Session
from ..prompts import proposer
from ..records.job import ProposeJob
from ..service import briefing, moves, personal, scheduling, transactions
from ..sources import plan
from ..store import db, drafts, sessions
from .answers import ask_for_json
from .caller import Caller
from .context import TurnContext


async def perform(job: ProposeJob, context: TurnContext) -> None:
    with db.reading() as store:
        session = sessions.load(store, job.session_id)
    source, author = sources.of(session), context.turn.agent
    part_limits = moves.part_limits_of_the_next_round(session)
    work_before = await asyncio.to_thread(source.capture, part_limits)  # refuses a wrong branch before any edit
    # With any edits that a person has made since the review.
    plan_before = work_before.content.decode() if session.kind == "plan" else None
    drafted = personal.draft(job.session_id) if job.only else None
    drafted_plan = drafted.plan if drafted else None

    async def add_to_the_draft(take_edits: Callable[[], None], proposal: Proposal) -> None:
        await asyncio.to_thread(take_edits)
        responses = _responses_to(job.only, session, proposal, author)
        revised_plan = proposal.plan if plan_before and (proposal.plan or "").strip() else None
        context.step("note", proposal.summary.strip() or "Answered.")
        plan_file = None if drafted_plan else _rewritable_plan_path(session)
        with context.while_running() as (store, _):
            draft = drafts.load_to_add_to(store, session)
            for response in responses:
                draft = draft.with_answer(response.finding, response.disposition, response.note)
            if revised_plan and plan_file:
                _rewrite_plan(Path(plan_file), plan_before, revised_plan, author)
            elif revised_plan:
                draft.plan = merge_text(drafted_plan or "", revised_plan, draft.plan or "")
            drafts.save(store, job.session_id, draft)
            context.succeed(store)

    async def post(take_edits: Callable[[], None], proposal: Proposal) -> None:
        await asyncio.to_thread(take_edits)
        revised_plan = proposal.plan if plan_before and (proposal.plan or "").strip() else None
        bundle = await asyncio.to_thread(source.capture, part_limits, revised_plan)
        origin = PlanOrigin(_rewritable_plan_path(session)) if revised_plan else None
        event = Propose(_reply(session, proposal, author), bundle.captured, session.round, clock.now(), origin)
        _require_acceptable(session, event)
        with context.while_running() as (store, _):
            after = transactions.apply_with_snapshot(store, job.session_id, event, bundle)
            if revised_plan and after.plan_path:
                _rewrite_plan(Path(after.plan_path), plan_before, revised_plan, author)
            context.succeed(store, scheduling.next_automatic_turn(store, after))

    folder = source.root
    with source.being_edited() as take_edits:
        denied = await asyncio.to_thread(denials.of_agents, [author], folder)
        attachments = await asyncio.to_thread(briefing.attach, session, folder, context.workspace, denied)
        attachments.plan = drafted_plan or plan_before
        prompt = proposer.prompt(session, attachments, job.only, job.instruction)
        request = Request(prompt, folder, proposer.instructions(), edits=source.editable)
        finish = add_to_the_draft if job.only else post
        await ask_for_json(Caller(context), request, Proposal, partial(finish, take_edits))


def _responses_to(ids: list[str], session: Session, proposal: Proposal, author: str) -> list[Response]:
    """Answers to findings that it was not handed are left out."""
    handed = [it.for_the_record() for it in proposal.responses if it.finding.strip().upper() in ids]
    try:
        responses = ledger.record_responses(session.model_copy(deep=True), handed, author)
    except Refusal as refusal:
        raise Refusal("bad_answer", refusal.message) from None
    if missing := ", ".join(id for id in ids if all(id != response.finding for response in responses)):
        raise Refusal("bad_answer", f"These open findings got no response: {missing}.")
    return responses


def _reply(session: Session, proposal: Proposal, author: str) -> Reply:
    responses = [response.for_the_record() for response in proposal.responses]
    if ids := ", ".join(finding.id for finding in ledger.unanswered(session, responses)):
        raise Refusal("bad_answer", f"These open findings got no response: {ids}.")
    disposition: Disposition | None = None if responses else "revised"
    return Reply(body=proposal.summary, disposition=disposition, responses=responses, author=author)


def _require_acceptable(session: Session, event: Propose) -> None:
    """What the rules would refuse from a person is, from an agent, an answer to ask for again."""
    try:
        machine.apply(session, event)
    except Refusal as refusal:
        raise Refusal("bad_answer", refusal.message) from None


def _rewritable_plan_path(session: Session) -> str | None:
    """An agent's edits stay in the work tree. A plan from elsewhere goes on in the session alone."""
    if session.plan_path and Path(session.plan_path).is_relative_to(session.repo_root):
        return session.plan_path
    return None


def _rewrite_plan(path: Path, revised_from: str | None, revised: str, author: str) -> None:
    if plan.read(path) != revised_from:
        message = f"{path} was edited while {wording.name(author)} revised it, and was left as you saved it."
        raise Refusal("write_failed", f"{message} Reply yourself, or run `negotiator auto` again.")
    write_atomically(path, revised)
