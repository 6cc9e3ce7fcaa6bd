"""The proposer's job under `auto`: fix or dispute findings. It posts its answers, or leaves them in the draft."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from .. import sources
from ..agents import registry
from ..agents.protocol import Request
from ..base import clock
from ..errors import Refusal
from ..model.answer import AgentReply, Reply
from ..model.draft import merge_text
from ..model.finding import canonical_id
from ..model.job import ProposeJob
from ..model.round import Disposition, Response
from ..model.session import Session
from ..model.source import DenyRules, PartLimits, PlanSource
from ..prompts import proposer
from ..prompts.work import Attachments
from ..rules import ledger, machine
from ..rules.events import Propose
from ..sources import team
from ..sources.source import Source
from ..store import drafts, sessions
from ..store.database import Store
from ..usecases import access, briefing, moves, personal, scheduling, transactions
from . import plan_file
from .answers import ask_for_json
from .caller import Caller
from .context import TurnContext
from .reviewer_workspace import place_for_a_checkout


class _Before(NamedTuple):
    """How things stood when the agent began."""

    session: Session
    part_limits: PartLimits
    plan: str | None  # with any edits that a person has made since the review. None for code
    drafted_plan: str | None  # only for handed findings, whose answers join the draft


async def perform(job: ProposeJob, context: TurnContext) -> None:
    before = await _look_before_editing(context.store, job)
    session, source = before.session, sources.of(context.store, before.session)
    with source.being_edited() as take_edits:

        async def deliver(proposal: AgentReply) -> None:
            with ledger.refused_as_a_bad_answer():
                await asyncio.to_thread(access.require_still_private, context.store, session)
            await asyncio.to_thread(take_edits)
            if job.only:
                _add_to_the_draft(context, before, proposal, job.only)
            else:
                await _post(context, before, proposal)

        denied = await asyncio.to_thread(registry.denied_files, [context.turn.agent], source.root)
        async with _attachments(source, context, denied) as attachments:
            attachments.plan = before.drafted_plan or before.plan
            request = Request(
                proposer.prompt(session, attachments, job.only, job.instruction),
                attachments.folder,
                proposer.instructions(),
                edits=source.editable,
                work_tree=source.root,
                access=attachments.access,
            )
            await ask_for_json(Caller(context), request, AgentReply, deliver)


@asynccontextmanager
async def _attachments(source: Source, context: TurnContext, denied: DenyRules) -> AsyncIterator[Attachments]:
    """Put the proposer in the work tree if it must edit there. For a plan, give it a private checkout."""
    session, workspace = source.session, context.workspace
    if source.editable:
        attachments = await asyncio.to_thread(briefing.attach, context.store, session, source.root, workspace, denied)
        attachments.access = await asyncio.to_thread(
            access.prepare_proposer, source.root, session.exclusions, denied, workspace
        )
        yield attachments
    else:
        with place_for_a_checkout(context) as place:
            yield await briefing.attach_with_a_checkout(context.store, session, place, workspace, denied)


async def _look_before_editing(store: Store, job: ProposeJob) -> _Before:
    with store.reading() as db:
        session = sessions.load(db, job.session_id)
    part_limits = moves.part_limits_of_the_next_round(session)
    work = await asyncio.to_thread(sources.of(store, session).capture, part_limits)  # refuses a wrong branch
    await asyncio.to_thread(access.require_still_private, store, session)  # an earlier turn may have left that undone
    draft = personal.draft(store, job.session_id) if job.only else None
    plan_text = work.content.decode() if session.kind == "plan" else None
    return _Before(session, part_limits, plan_text, draft.plan if draft else None)


async def _post(context: TurnContext, before: _Before, proposal: AgentReply) -> None:
    session, author, revised_plan = before.session, context.turn.agent, _revised_plan(before, proposal)
    bundle = await asyncio.to_thread(sources.of(context.store, session).capture, before.part_limits, revised_plan)
    path = _rewritable_plan_path(session)
    origin = PlanSource(path=path) if revised_plan else None
    event = Propose(
        _reply(session, proposal, author), bundle.snapshot, session.round, clock.now(), bundle.places, origin
    )
    with ledger.refused_as_a_bad_answer():
        team.require_a_sound_copy(session, bundle)
        machine.apply(session, event)  # only to try it: nothing is stored
    rewriting = plan_file.rewriting(context.store, context.turn, path, before.plan, revised_plan)
    with rewriting as rewrite, context.while_running() as (db, _):
        after = transactions.apply_with_snapshot(db, session.session_id, event, bundle)
        rewrite(db)
        context.succeed(db, scheduling.next_automatic_turn(db, after))


def _reply(session: Session, proposal: AgentReply, author: str) -> Reply:
    responses = [response.as_response() for response in proposal.responses]
    _refuse_unanswered([finding.id for finding in ledger.unanswered(session, responses)])
    disposition: Disposition | None = None if responses else "revised"
    return Reply(body=proposal.summary, disposition=disposition, responses=responses, author=author)


def _add_to_the_draft(context: TurnContext, before: _Before, proposal: AgentReply, handed: list[str]) -> None:
    session, author, revised_plan = before.session, context.turn.agent, _revised_plan(before, proposal)
    responses = _responses_to(handed, session, proposal, author)
    context.step("note", proposal.summary.strip() or "Answered.")
    path = None if before.drafted_plan else _rewritable_plan_path(session)
    rewriting = plan_file.rewriting(context.store, context.turn, path, before.plan, revised_plan)
    with rewriting as rewrite, context.while_running() as (db, _):
        draft = drafts.load_to_add_to(db, session)
        for response in responses:
            draft = draft.with_answer(response.finding, response.disposition, response.note)
        rewrite(db)
        if revised_plan and path is None:
            draft.plan = merge_text(before.drafted_plan or "", revised_plan, draft.plan or "")
        drafts.save(db, session.session_id, draft)
        context.succeed(db)


def _responses_to(handed: list[str], session: Session, proposal: AgentReply, author: str) -> list[Response]:
    """Answers to findings that it was not handed are left out."""
    given = [it.as_response() for it in proposal.responses if canonical_id(it.finding) in handed]
    with ledger.refused_as_a_bad_answer():
        ledger.record_responses(session.model_copy(deep=True), given, author)  # only to check them
    responses = [response.model_copy(update={"finding": canonical_id(response.finding)}) for response in given]
    answered = {response.finding for response in responses}
    _refuse_unanswered([id for id in handed if id not in answered])
    return responses


def _refuse_unanswered(ids: list[str]) -> None:
    if ids:
        raise Refusal("bad_answer", f"These open findings got no response: {', '.join(ids)}.")


def _revised_plan(before: _Before, proposal: AgentReply) -> str | None:
    return proposal.plan if before.plan and (proposal.plan or "").strip() else None


def _rewritable_plan_path(session: Session) -> str | None:
    """An agent's edits stay in the work tree. A plan from elsewhere goes on in the session alone."""
    if session.plan_path and Path(session.plan_path).is_relative_to(session.repo_root):
        return session.plan_path
    return None
