"""The proposer's job: an agent fixes or disputes findings.

Under `auto`, its reply opens the next round. If a person handed it some findings, its answers go
into that person's draft instead.
"""

import asyncio
import codecs
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import NamedTuple

from .. import sources
from ..agents import registry
from ..agents.protocol import Request
from ..base import clock, user_files
from ..base.user_files import FileEdit
from ..errors import Refusal
from ..model import names
from ..model.answer import AgentReply, Reply
from ..model.draft import merge_text
from ..model.finding import canonical_id
from ..model.job import ProposeJob
from ..model.round import Disposition
from ..model.session import Session
from ..model.source import PartLimits, PlanSource
from ..prompts import build, guidance
from ..prompts.schemas import strict_schema
from ..prompts.sections import Attachments
from ..rules import ledger, machine
from ..rules.events import Propose
from ..sources import plan, team
from ..sources.reader import SourceReader
from ..store import drafts
from ..store.database import Connection
from ..store.pending_edits import PendingEdit
from ..usecases import access, briefing, file_edits, personal, replies, scheduling, transactions
from .answers import Caller, parse
from .context import TurnContext

_BOM = codecs.BOM_UTF8.decode()


class _Before(NamedTuple):
    """The state of the session and the work before the agent began."""

    session: Session
    part_limits: PartLimits
    plan: str | None  # includes a person's edits since the review; None for code
    drafted_plan: str | None  # the plan in the person's draft, if findings were handed over


async def perform(job: ProposeJob, context: TurnContext) -> None:
    before = await _look_before_editing(job, context)
    session = before.session
    source = sources.reader_for(context.store, session)
    with source.being_edited() as take_edits:
        async with _attachments(source, context) as attachments:
            attachments.plan = before.drafted_plan or before.plan
            request = Request(
                build.proposer_prompt(session, attachments, job.only, job.instruction),
                attachments.folder,
                guidance("proposer"),
                schema=strict_schema(AgentReply),
                edits=source.editable,
                work_tree=source.root,
                access=attachments.access,
            )
            caller = Caller(context)
            while True:
                text = await caller.ask(request)
                try:
                    reply, remarks = parse(text, AgentReply)
                    if remarks:
                        caller.step("thought", remarks)
                    with ledger.refused_as_a_bad_answer():
                        await asyncio.to_thread(access.require_still_private, context.store, session)
                    await asyncio.to_thread(take_edits)
                    if job.only:
                        _add_to_draft(context, before, reply, job.only)
                    else:
                        await _open_next_round(context, before, reply)
                    return
                except Refusal as refusal:
                    request = caller.retry_or_raise(request, text, refusal)


async def _look_before_editing(job: ProposeJob, context: TurnContext) -> _Before:
    store = context.store
    session = context.load_session(job.session_id)
    part_limits = replies.next_part_limits(session)
    capture = await asyncio.to_thread(sources.reader_for(store, session).capture, part_limits)  # refuses a wrong branch
    # An earlier turn may have exposed a private file, and ended before this check.
    await asyncio.to_thread(access.require_still_private, store, session)
    plan_text = capture.content.decode() if session.kind == "plan" else None
    draft = personal.draft(store, job.session_id) if job.only else None
    return _Before(session, part_limits, plan_text, draft.plan if draft else None)


@asynccontextmanager
async def _attachments(source: SourceReader, context: TurnContext) -> AsyncIterator[Attachments]:
    """Put the proposer in the work tree if it must edit there. For a plan, give it a private checkout."""
    session, workspace = source.session, context.workspace
    denied = await asyncio.to_thread(registry.denied_files, [context.turn.agent], source.root)
    if source.editable:
        attachments = await asyncio.to_thread(briefing.attach, context.store, session, source.root, workspace, denied)
        attachments.access = await asyncio.to_thread(
            access.prepare_proposer, source.root, session.exclusions, denied, workspace
        )
        yield attachments
    else:
        with context.checkout_folder() as folder:
            yield await briefing.attach_with_checkout(context.store, session, folder, workspace, denied)


async def _open_next_round(context: TurnContext, before: _Before, agent_reply: AgentReply) -> None:
    """Store the reply with a new snapshot, end the turn and start the review, in one transaction."""
    session = before.session
    revised_plan = _revised_plan(before, agent_reply)
    capture = await asyncio.to_thread(
        sources.reader_for(context.store, session).capture, before.part_limits, revised_plan
    )

    responses = [response.as_response() for response in agent_reply.responses]
    _refuse_unanswered([finding.id for finding in ledger.unanswered(session, responses)])
    disposition: Disposition | None = None if responses else "revised"
    reply = Reply(body=agent_reply.summary, disposition=disposition, responses=responses, author=context.turn.agent)
    path = _rewritable_plan_path(session)
    new_source = PlanSource(path=path) if revised_plan else None
    event = Propose(reply, capture.snapshot, session.round, clock.now(), capture.places, new_source)
    with ledger.refused_as_a_bad_answer():
        team.require_valid_edits(capture)
        machine.apply(session, event)  # a dry run, which stores nothing

    with _plan_rewriter(context, before, path, revised_plan) as rewrite_plan, context.while_running() as (db, _):
        after = transactions.apply_with_snapshot(db, session.session_id, event, capture)
        rewrite_plan(db)
        context.succeed(db, scheduling.next_automatic_turn(db, after))


def _add_to_draft(context: TurnContext, before: _Before, reply: AgentReply, handed: list[str]) -> None:
    """Add the answers to the handed findings to the draft, and end the turn, in one transaction."""
    session = before.session
    responses = [response.as_response() for response in reply.responses if canonical_id(response.finding) in handed]
    with ledger.refused_as_a_bad_answer():
        ledger.record_responses(session.model_copy(deep=True), responses, context.turn.agent)  # a dry run
    answered = {canonical_id(response.finding) for response in responses}
    _refuse_unanswered([id for id in handed if id not in answered])
    context.step("note", reply.summary.strip() or "Answered.")

    revised_plan = _revised_plan(before, reply)
    path = None if before.drafted_plan else _rewritable_plan_path(session)
    with _plan_rewriter(context, before, path, revised_plan) as rewrite_plan, context.while_running() as (db, _):
        draft = drafts.load_to_add_to(db, session)
        for response in responses:
            draft = draft.with_answer(canonical_id(response.finding), response.disposition, response.note)
        rewrite_plan(db)
        if revised_plan and path is None:
            draft.plan = merge_text(before.drafted_plan or "", revised_plan, draft.plan or "")
        drafts.save(db, session.session_id, draft)
        context.succeed(db)


def _refuse_unanswered(ids: list[str]) -> None:
    if ids:
        raise Refusal("bad_answer", f"These open findings got no response: {', '.join(ids)}.")


def _revised_plan(before: _Before, reply: AgentReply) -> str | None:
    if before.plan and reply.plan and reply.plan.strip():
        return reply.plan
    return None


def _rewritable_plan_path(session: Session) -> str | None:
    """Return the plan's path if it is in the work tree. An agent may not edit a file elsewhere."""
    if session.plan_path and Path(session.plan_path).is_relative_to(session.repo_root):
        return session.plan_path
    return None


@contextmanager
def _plan_rewriter(
    context: TurnContext, before: _Before, file: str | None, revised: str | None
) -> Iterator[Callable[[Connection], None]]:
    """Yield a function that writes the revised plan to its file. Call it in a transaction inside this block.

    It does nothing without a file or a revision. If the transaction fails, the file gets its old text back.
    """
    if file is None or revised is None:
        yield lambda _: None
        return
    path = Path(file)
    with file_edits.locked(context.store) as editor:
        old_text = user_files.read_to_edit(path)
        if plan.read(path) != before.plan:
            raise Refusal(
                "write_failed",
                f"{path} was edited while {names.title(context.turn.agent)} revised it, and was left as you saved it. "
                "Reply yourself, or run `negotiator auto` again.",
            )
        edit = FileEdit(path=path, before=old_text, after=_match_format(old_text, revised))
        with editor.journaled(PendingEdit(session_id=before.session.session_id, files=[edit])) as write:
            yield write


def _match_format(old: str, new: str) -> str:
    """Give the new text the old text's byte order mark and line endings."""
    if "\r\n" in old:
        new = new.replace("\r\n", "\n").replace("\n", "\r\n")
    if old.startswith(_BOM):
        new = _BOM + new.removeprefix(_BOM)
    return new
