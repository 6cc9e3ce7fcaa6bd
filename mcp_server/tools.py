"""The MCP tools.

The tools' docstrings and field descriptions are sent to the client. They are the only instructions that an agent has
if it has not loaded one of our skills.
"""

import asyncio
import json
import time
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.types import ElicitResult, InputRequiredResult
from pydantic import BaseModel, ConfigDict, Field, StrictInt

from ..core import turn_control
from ..core.agents import installed
from ..core.base.agent_table import CLAUDE, CODEX, NAMES
from ..core.base.text import as_read_from_a_file, clip
from ..core.errors import Refusal
from ..core.git import location
from ..core.model.answer import AgentResponse, Answer, NewFinding, Reply, ReportedRequirement, Ruling
from ..core.model.finding import PERSON, Role, canonical_id
from ..core.model.guide import Group
from ..core.model.round import Disposition, Verdict
from ..core.model.session import AgentChoice, Mode, Status
from ..core.model.source import Kind, Snapshot
from ..core.present.public_json import Json
from ..core.rules import guards, readings
from ..core.rules.seen import Seen
from ..core.store.database import Store
from ..core.usecases import (
    briefing,
    continuing,
    inheritance,
    moves,
    queries,
    questions,
    replies,
    scheduling,
    specs,
    start,
)
from ..core.usecases.scope import Scope
from ..core.views import View
from . import confirmation, results

_DEFAULT_WAIT_SECONDS = 50  # some clients give up on a call at 60 s
_MAX_WAIT_SECONDS = 100  # at 120 s Claude Code moves a call to the background, where a skill's permissions lapse
_HEARTBEAT_SECONDS = 10
_MAX_SESSIONS_LISTED = 20
_MAX_OPEN_REVIEWS_LISTED = 5
_OVERVIEW = ("session_id", "kind", "branch", "mode", "status", "round", "source", "reviewers", "settled", "superseded")

_Context = Context[None, Any]
_WaitSeconds = Annotated[float, Field(ge=0, description=f"At most {_MAX_WAIT_SECONDS}.")]
_Root = Annotated[str | None, Field(description="The repository's absolute path. Give it for a plan too.")]
_Base = Annotated[
    str | None, Field(description="Review what is new since the merge-base with this. Default: the default branch.")
]
_Staged = Annotated[bool, Field(description="Review only what is staged, against HEAD or base_ref.")]
_Commit = Annotated[str | None, Field(description="Review this one commit, such as HEAD, against its parent.")]
_Range = Annotated[str | None, Field(description="A..B reviews the commits of B since its merge-base with A.")]
_PullRequest = Annotated[
    StrictInt | str | None, Field(description="Review this GitHub pull request: its number or URL. Nothing is posted.")
]
_Paths = Annotated[list[str] | None, Field(description="Only these files and folders, relative to repo_root.")]
_Reviewer = Annotated[
    str | None,
    Field(description=f"Only if the user chose: {', '.join(NAMES)}, NAME:MODEL, or a panel such as codex,claude."),
]
_MaxParts = Annotated[
    int | None, Field(description="Only if the user asks: how many parts of a long change a round reads. Default: 12.")
]


# What to review. This has no docstring, because a docstring would become part of the published schema.
class Artifact(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repo_root: _Root = None
    base_ref: _Base = None
    staged: _Staged = False
    commit: _Commit = None
    range: _Range = None
    pull_request: _PullRequest = None
    paths: _Paths = None
    plan_markdown: Annotated[str | None, Field(description="For kind plan: its whole text.")] = None


class Tools:
    """The tools of one server. `folder` is for files that the agent may read: briefs, and results that were cut."""

    def __init__(self, store: Store, role: Role, folder: Path) -> None:
        self._store = store
        self._role = role
        self._folder = folder
        self._unreported_turns: set[str] = set()  # turns that were still running when we last answered
        self._unreported_questions: dict[tuple[str, str, str], str] = {}  # turn ids, by (session, finding, question)
        self._briefed_snapshots: dict[str, Snapshot] = {}  # what the reviewer was last given, by session id
        self._dialogs = confirmation.Dialogs()

    def start_session(
        self,
        ctx: _Context,
        kind: Kind,
        opening_position: Annotated[
            str, Field(description="Your case: the goal, and why each contestable choice is right. Or the question.")
        ],
        mode: Annotated[Mode, Field(description="advise gets one opinion; negotiate argues to a close.")] = "negotiate",
        max_rounds: Annotated[int | None, Field(description="Rounds before a deadlock. Default: 4.")] = None,
        artifact: Artifact | None = None,
        repo_root: _Root = None,
        base_ref: _Base = None,
        reviewer: _Reviewer = None,
        max_parts: _MaxParts = None,
        staged: _Staged = False,
        commit: _Commit = None,
        range: _Range = None,
        pull_request: _PullRequest = None,
        paths: _Paths = None,
        fresh: Annotated[bool, Field(description="Only if the user asks: leave out their earlier rulings.")] = False,
        spec: Annotated[
            str | None,
            Field(description="What the work implements: a plan's session id, an issue as #12, or a repository file."),
        ] = None,
        spec_markdown: Annotated[str | None, Field(description="In place of spec: its whole text.")] = None,
    ) -> Json:
        """Open a new review of a change or a plan, only when the user asks. It starts no agent: call run_turn next.

        If list_sessions has an open review of this work, even an agreed one, continue that with post_message, which
        is cheaper. Starting again clears no finding: the new session inherits those that block.

        The reviewer is shown the change, so never paste a diff. It is the work tree's, uncommitted and untracked work
        included, unless you give one of staged, commit, range and pull_request. With none of those, no paths, no
        base_ref and no change, the whole tree is reviewed.
        """
        self._require_role("proposer")
        top_level = Artifact(
            repo_root=repo_root,
            base_ref=base_ref,
            staged=staged,
            commit=commit,
            range=range,
            pull_request=pull_request,
            paths=paths,
        )
        artifact = _merge_artifacts(artifact or Artifact(), top_level)
        plan = _normalise_plan(artifact.plan_markdown)
        if kind == "plan" and plan is None and mode == "advise":
            plan = opening_position
        if (kind == "plan") != bool(plan):
            raise Refusal("bad_usage", "Give artifact.plan_markdown with kind plan, and leave it out with kind code.")
        choice = AgentChoice(reviewer=reviewer or None, max_parts=max_parts)
        preview = start.preview_or_whole_tree(self._store, _scope(artifact, plan), choice, mode)
        if spec and spec_markdown:
            raise Refusal("bad_usage", "Give either spec or spec_markdown, not both.")
        if spec:
            preview = specs.attach(self._store, preview, spec, for_agent=_author(ctx))
        elif spec_markdown:
            preview = specs.attach_text(preview, spec_markdown)
        earlier = None
        if mode == "negotiate":
            earlier = continuing.branch_session(self._store, preview, choice, _author(ctx))
        view = start.start(
            self._store,
            preview,
            opening_position,
            mode=mode,
            max_rounds=max_rounds,
            choice=choice,
            author=_author(ctx),
            fresh=fresh,
        )
        return self._session_result(
            ctx,
            view,
            next=results.next_step_after_start(view, earlier, specs.suggested_source(self._store, preview)),
            already_open=earlier.id if earlier else None,
            inherited=[finding.id for finding in view.session.inherited_findings],
            calls=readings.calls_in_the_round(view.session),
            proof_notice=preview.proof_notice(view.session.choice),
        )

    async def run_turn(
        self,
        ctx: _Context,
        session_id: str,
        wait_seconds: _WaitSeconds = _DEFAULT_WAIT_SECONDS,
        reviewer: _Reviewer = None,
        max_parts: _MaxParts = None,
    ) -> Json:
        """Start the reviewer's turn, or join the running one, and wait for it. A turn often takes several minutes.

        If the result's turn.state is running, call again; the turn goes on whether or not you wait. Otherwise the
        result is the session. A failed turn is no review, and costs no round.
        """
        deadline = time.monotonic() + min(wait_seconds, _MAX_WAIT_SECONDS)
        view = await asyncio.to_thread(queries.find, self._store, session_id)
        # If the turn that the agent is waiting for ended between two calls, report it instead of starting another.
        turn = view.turn
        is_awaited = turn and turn.id in self._unreported_turns and turn.round == view.session.round
        if not is_awaited:
            choice = AgentChoice(reviewer=reviewer or None, max_parts=max_parts)
            view = await asyncio.to_thread(scheduling.start_review, self._store, view.id, choice, author=_author(ctx))
        await self._report_progress(ctx, view, deadline)

        view = await asyncio.to_thread(queries.get, self._store, view.id)
        result = self._session_result(ctx, view)
        if not view.running:
            return result
        self._unreported_turns.add(view.running.id)
        return {key: result[key] for key in ("session_id", "status", "turn", "next")}

    async def _report_progress(self, ctx: _Context, view: View, deadline: float) -> None:
        """Send the client each new step until the turn ends or time is up. Repeat the last step as a heartbeat."""
        updates = queries.watch(self._store, view)
        step, sent_step = view.state, None
        sent_count, sent_at = 0, 0.0
        while time.monotonic() < deadline:
            update = await asyncio.to_thread(next, updates, None)
            if update is None:
                return
            if update.steps:
                step = clip(update.steps[-1].summary, 200)
            if step != sent_step or time.monotonic() - sent_at > _HEARTBEAT_SECONDS:
                sent_count += 1
                sent_step, sent_at = step, time.monotonic()
                await ctx.report_progress(sent_count, None, step)

    async def get_session(self, ctx: _Context, session_id: str) -> Json:
        """Read a session: its status, messages, findings and flags. For a reviewer whose move it is, also its brief."""
        view = await asyncio.to_thread(queries.find, self._store, session_id)
        if self._role != "reviewer" or view.session.status != Status.AWAITING_REVIEWER:
            return self._session_result(ctx, view)
        await asyncio.to_thread(inheritance.catch_up, self._store, view.id, _author(ctx))
        view = await asyncio.to_thread(queries.get, self._store, view.id)
        fits = results.brief_fits if self._client_cuts_results(ctx) else None
        brief = await briefing.reviewer_brief(self._store, view.session, self._folder / view.id, fits)
        self._briefed_snapshots[view.id] = view.session.snapshot
        return self._session_result(ctx, view, brief=brief)

    def post_message(
        self,
        ctx: _Context,
        session_id: str,
        role: Role,
        body: Annotated[str, Field(description="Markdown. Your position in this round.")],
        disposition: Annotated[
            Disposition | None, Field(description="Proposer: your stance. It follows from responses, if given.")
        ] = None,
        responses: Annotated[
            list[AgentResponse] | None,
            Field(description="Proposer: one for each open finding. A pushback needs a note."),
        ] = None,
        plan_markdown: Annotated[str | None, Field(description="Proposer: the whole revised plan.")] = None,
        verdict: Annotated[Verdict | None, Field(description="Reviewer: required.")] = None,
        findings: Annotated[list[NewFinding] | None, Field(description="Reviewer: new findings only.")] = None,
        rulings: Annotated[list[Ruling] | None, Field(description="Reviewer: on earlier findings.")] = None,
        requirements: Annotated[
            list[ReportedRequirement] | None, Field(description="Reviewer: required if the brief has a spec.")
        ] = None,
        guide: Annotated[list[Group] | None, Field(description="Reviewer: the changed files in reading order.")] = None,
        head: Annotated[
            str | None,
            Field(description="Proposer, on a commit or a range: the commit with the fixes. Default: the same ref."),
        ] = None,
    ) -> Json:
        """Say your side's piece, in this server's own role.

        As proposer, make your fixes first: this reads the session's source again, and a claimed fix with no change
        is flagged. So a fix must be in the work tree, or staged, committed or pushed, as the source is. Never commit
        or push without the user's say. Then call run_turn. A post to an advised session turns it into a negotiation.
        After an agreement, a post with disposition revised has only your further edits reviewed.
        """
        self._require_role(role)
        view = queries.find(self._store, session_id)
        proposer_arguments = (disposition, responses, plan_markdown, head)
        reviewer_arguments = (verdict, findings, rulings, requirements, guide)
        if any(reviewer_arguments if role == "proposer" else proposer_arguments):
            raise Refusal("wrong_role", f"Some of these arguments are not the {role}'s to give. Leave them out.")

        if role == "reviewer":
            if verdict is None:
                raise Refusal("bad_usage", "A reviewer's message needs a verdict: approve or request_changes.")
            answer = Answer(
                verdict=verdict,
                summary=body,
                findings=findings or [],
                rulings=rulings or [],
                requirements=requirements or [],
                guide=guide or [],
            )
            view = moves.post_review(self._store, view.id, answer, _author(ctx), self._briefed_snapshots.get(view.id))
            self._briefed_snapshots.pop(view.id, None)
            return self._session_result(ctx, view)

        recorded = [response.as_response() for response in responses or []]
        reply = Reply(body=body, disposition=disposition, responses=recorded, author=_author(ctx))
        plan = _normalise_plan(plan_markdown) or None
        cautions: list[str] = []
        view = replies.reply(self._store, view.id, reply, plan=plan, head=head or None, warn=cautions.append)
        continuing.return_to(self._store, view.id)
        return self._session_result(ctx, view, cautions=cautions)

    async def ask(
        self,
        ctx: _Context,
        session_id: str,
        finding: Annotated[str, Field(description="Its id, such as F1. Or FILE:LINE, to ask about any code.")],
        question: str,
        wait_seconds: _WaitSeconds = _DEFAULT_WAIT_SECONDS,
    ) -> Json:
        """Ask a finding's reviewer what it means, when you can't tell from the code. It costs a paid call and no round.

        It changes nothing, so it is no way to argue: push back with post_message. If the result's state is running,
        call again with the same arguments.
        """
        self._require_role("proposer")
        deadline = time.monotonic() + min(wait_seconds, _MAX_WAIT_SECONDS)
        view = await asyncio.to_thread(queries.find, self._store, session_id)
        key = (view.id, finding, question)
        if key in self._unreported_questions:
            turn = await asyncio.to_thread(turn_control.get, self._store, self._unreported_questions[key])
        else:
            turn = await asyncio.to_thread(questions.ask, self._store, view.id, finding, question, author=_author(ctx))
            self._unreported_questions[key] = turn.id
        while turn.running and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
            turn = await asyncio.to_thread(turn_control.get, self._store, turn.id)
        if not turn.running:
            self._unreported_questions.pop(key, None)
        result = view.question_as_json(turn) | {"next": results.next_step_after_question(turn)}
        return self._fit(ctx, result, name=turn.id)

    async def overrule_or_defer(
        self,
        ctx: _Context,
        session_id: str,
        findings: Annotated[list[str], Field(min_length=1, description="Their ids, such as F1.")],
        action: Annotated[
            confirmation.Action, Field(description="overrule: it needs no fix. defer: it is real, but for later.")
        ],
        reason: Annotated[
            str, Field(description=f"At most {confirmation.REASON_CHARS} characters. It is shown as yours.")
        ],
    ) -> Json | InputRequiredResult:
        """Ask the user to overrule or defer open findings. They choose in a dialog, which you can't answer for them.

        Use it when the user wants that, or when a finding is real but belongs in a later change. If you think a
        finding wrong, push back with post_message instead. Only those in the result's `confirmed` stop blocking. If
        the call times out, see get_session, and tell the user that `negotiator decide` works in their own terminal.
        """
        self._require_role("proposer")
        if answered := self._dialogs.take_answer(ctx):
            return await asyncio.to_thread(self._record_answer, ctx, *answered)
        view = await asyncio.to_thread(queries.find, self._store, session_id)
        ids = dict.fromkeys(map(canonical_id, findings))
        chosen = [view.require_on_finding(guards.NextAction.WAIVE, id) for id in ids]
        request = confirmation.Request(view.session, chosen, action, reason.strip(), _author(ctx))
        answer = await self._dialogs.show(ctx, request)
        if isinstance(answer, InputRequiredResult):
            return answer
        return await asyncio.to_thread(self._record_answer, ctx, request, answer)

    def _record_answer(self, ctx: _Context, request: confirmation.Request, answer: ElicitResult) -> Json:
        """Record what the person confirmed as their decision, unless it has changed since they were shown it."""
        session_id = request.session.session_id
        if confirmed := request.confirmed(answer):
            moves.decide(
                self._store,
                session_id,
                "proposer",
                request.reason_to_record(answer),
                *confirmed,
                defer=request.action == "defer",
                author=PERSON,
                seen=Seen.of(request.session),
            )
        view = queries.get(self._store, session_id)
        unconfirmed = [finding.id for finding in request.findings if finding.id not in confirmed]
        next_step = results.next_step_after_dialog(view, request.action, unconfirmed)
        return self._session_result(ctx, view, confirmed=confirmed, next=next_step)

    def close_session(self, ctx: _Context, session_id: str) -> Json:
        """End a session for good, and cancel its running turn. Its record stays, and this clears no finding."""
        view = queries.find(self._store, session_id)
        return self._session_result(ctx, moves.close(self._store, view.id))

    def list_sessions(self, ctx: _Context, repo_root: _Root = None) -> Json:
        """List up to 20 of a repository's sessions, with those that await an answer first.

        `open_on_branch` has the reviews of the current branch that can be continued, the newest first, including any
        that the user started in a terminal. A `superseded` session has handed its findings on to a later one.
        """
        root = location.locate(Path(repo_root or ".")).root
        open_reviews = queries.open_reviews(self._store, root, _MAX_OPEN_REVIEWS_LISTED)
        views, total = queries.listing(self._store, root, _MAX_SESSIONS_LISTED)
        sessions = [view.as_json() for view in views]
        result = {
            "total": total,
            "open_on_branch": [_overview(view, view.as_json()) for view in open_reviews],
            "overview": list(map(_overview, views, sessions)),
            "sessions": sessions,
        }
        return self._fit(ctx, result, name="listing")

    def _require_role(self, role: Role) -> None:
        if role != self._role:
            message = f"This server speaks for the {self._role} alone, so it can't post as the {role}."
            raise Refusal("wrong_role", f"{message} Post with role {self._role!r}, or wait for the {role}.")

    def _session_result(self, ctx: _Context, view: View, **extra: object) -> Json:
        """Return the session as a tool's result, and note that its finished turns have now been reported."""
        self._unreported_turns -= {turn.id for turn in view.turns if not turn.running}
        # These fields come first, so that they survive if the client cuts the result.
        essentials = {"session_id": view.id, "status": view.session.status, "next": results.next_step(view, self._role)}
        return self._fit(ctx, essentials | extra | view.as_json(), name=view.id)

    def _fit(self, ctx: _Context, result: Json, name: str) -> Json:
        """Shorten a result that is too long for this client, and save all of it to a file that the agent can read."""
        if not self._client_cuts_results(ctx) or results.result_fits(result):
            return result
        file = self._folder / f"{name}.json"
        try:
            file.write_text(json.dumps(result, indent=1))
        except OSError:  # the tool has done its work, so a result that the client cuts is better than a refusal
            return result
        note = f"Texts that end in … are cut, and lists may lack entries. This result is whole in {file}"
        return results.shorten({"shortened": note} | result)

    def _client_cuts_results(self, ctx: _Context) -> bool:
        # Codex does, and Claude Code doesn't. A reviewer that doesn't say who it is will most often be Codex.
        client = _author(ctx)
        return client == CODEX.name or (self._role == "reviewer" and client != CLAUDE.name)


def _author(ctx: _Context) -> str:
    """Return the name of the agent that is calling, or "agent" if we don't recognise it."""
    client = ctx.session.client_params
    return installed.calling_agent(client.client_info.name if client else "") or "agent"


def _merge_artifacts(artifact: Artifact, top_level: Artifact) -> Artifact:
    """Combine start_session's `artifact` with the same fields given as top-level arguments."""
    given = {name: value for name, value in top_level if value not in (None, "", []) and value is not False}
    for name, value in given.items():
        if getattr(artifact, name) and str(getattr(artifact, name)) != str(value):
            raise Refusal("bad_usage", f"{name} is given twice, with different values. Give it once.")
    return artifact.model_copy(update=given)


def _normalise_plan(text: str | None) -> str | None:
    return None if text is None else as_read_from_a_file(text)


def _scope(artifact: Artifact, plan: str | None) -> Scope:
    # Some clients send an empty string for an argument that they mean to leave out.
    return Scope(
        Path(artifact.repo_root or "."),
        artifact.base_ref or None,
        plan=plan or None,
        staged=artifact.staged,
        commit=artifact.commit or None,
        range=artifact.range or None,
        pull_request=None if artifact.pull_request in (None, "") else str(artifact.pull_request),
        paths=artifact.paths or [],
    )


def _overview(view: View, record: Json) -> Json:
    """Return just enough to choose a session by, so that a whole list fits at the start of a result."""
    return {key: record[key] for key in _OVERVIEW} | {"open_findings": len(view.session.open_findings)}
