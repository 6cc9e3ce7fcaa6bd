"""The proposer's job under `auto`: fix or dispute every finding, post that, and hand the move back."""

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
from ..negotiation.events import PlanOrigin, Propose
from ..negotiation.proposal import Proposal
from ..negotiation.session import Disposition, Session
from ..prompts import proposer
from ..records.job import ProposeJob
from ..service import briefing, moves, scheduling
from ..sources import plan
from ..store import db, sessions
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

    async def post(take_edits: Callable[[], None], proposal: Proposal) -> None:
        await asyncio.to_thread(take_edits)
        revised_plan = proposal.plan if plan_before and (proposal.plan or "").strip() else None
        bundle = await asyncio.to_thread(source.capture, part_limits, revised_plan)
        origin = PlanOrigin(_rewritable_plan_path(session)) if revised_plan else None
        event = Propose(_reply(session, proposal, author), bundle.captured, session.round, clock.now(), origin)
        _require_acceptable(session, event)
        with context.while_running() as (store, _):
            after = moves.apply_with_snapshot(store, job.session_id, event, bundle)
            if revised_plan and after.plan_path:
                _rewrite_plan(Path(after.plan_path), plan_before, revised_plan, author)
            context.succeed(store, scheduling.next_automatic_turn(store, after))

    folder = source.root
    with source.being_edited() as take_edits:
        denied = await asyncio.to_thread(denials.of_agents, [author], folder)
        attachments = await asyncio.to_thread(briefing.attach, session, folder, context.workspace, denied)
        attachments.plan = plan_before
        request = Request(proposer.prompt(session, attachments), folder, proposer.instructions(), edits=source.editable)
        await ask_for_json(Caller(context), request, Proposal, partial(post, take_edits))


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
