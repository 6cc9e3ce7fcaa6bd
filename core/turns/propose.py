"""The proposer's job under `auto`: fix or dispute every finding, post that, and hand the move back."""

import asyncio
from pathlib import Path

from pydantic import Field

from .. import limits, rounds
from ..agents.seam import Request
from ..errors import Refusal
from ..files import read_file, write_atomically
from ..model import Model
from ..negotiation import ledger, machine
from ..negotiation.answer import Reply
from ..negotiation.events import Propose
from ..negotiation.session import Disposition, Response, Session
from ..prompts import proposer
from ..store import db, sessions
from . import due
from .answers import ask_for
from .material import hand_over
from .record import now
from .run import Run


class Proposal(Model):
    summary: str = Field(description="Markdown. What you changed and what you dispute, for the reviewer.")
    responses: list[Response] = Field(description="One for every open finding.")
    plan: str | None = Field(default=None, description="In a plan review, the whole revised plan. Otherwise null.")


async def perform(run: Run) -> None:
    with db.reading() as store:
        session = sessions.load(store, run.turn.session_id or "")
    work_before = await asyncio.to_thread(rounds.pending, session)  # refuses a wrong branch before any edit

    async def post(proposal: Proposal) -> None:
        plan = proposal.plan if session.kind == "plan" and (proposal.plan or "").strip() else None
        taken = await asyncio.to_thread(rounds.pending, session, plan)
        event = Propose(_reply(session, proposal, run.turn.agent), taken.captured, session.round, now())
        _check(session, event)
        with run.finishing() as (store, _):
            after = rounds.transition(store, session.session_id, event, taken)
            if plan is not None:
                sessions.save(
                    store,
                    after.model_copy(update={"plan_path": _keep_plan(session, plan, work_before.content.decode())}),
                )
            run.successor = due.successor(after)

    material = await hand_over(session, run.workspace)
    if session.kind == "plan":
        material.plan = work_before.content.decode()  # with any edits that a person has made since
    request = Request(proposer.prompt(session, material), proposer.instructions(), edits=session.kind == "code")
    await ask_for(run, request, Proposal, post)


def _reply(session: Session, proposal: Proposal, author: str) -> Reply:
    if ids := ", ".join(finding.id for finding in ledger.unanswered(session, proposal.responses)):
        raise Refusal("bad_answer", f"These open findings got no response: {ids}.")
    stance: Disposition | None = None if proposal.responses else "revised"
    return Reply(body=proposal.summary, disposition=stance, responses=proposal.responses, author=author)


def _check(session: Session, event: Propose) -> None:
    try:
        machine.apply(session, event)
    except Refusal as refusal:
        raise Refusal("bad_answer", refusal.message) from None


def _keep_plan(session: Session, plan: str, revised_from: str) -> str | None:
    """Where the plan comes from next. Its file is rewritten only if it lies in the work tree."""
    if session.plan_path is None or not Path(session.plan_path).is_relative_to(session.repo_root):
        return None
    if read_file(Path(session.plan_path), limits.PLAN_CHARS) != revised_from:
        message = f"{session.plan_path} was edited while Claude revised it, and was left as you saved it."
        raise Refusal("write_failed", f"{message} Reply yourself, or run `negotiator auto` again.")
    write_atomically(Path(session.plan_path), plan)
    return session.plan_path
