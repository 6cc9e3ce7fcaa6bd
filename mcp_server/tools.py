"""The tools. Their docstrings and field descriptions are what an agent with no skill loaded goes by."""

import asyncio
import json
import time
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from pydantic import BaseModel, ConfigDict, Field, StrictInt

from ..core.agents import callers
from ..core.base.agent_table import CLAUDE, CODEX, NAMES
from ..core.base.text import clip
from ..core.errors import Refusal
from ..core.git import location
from ..core.model.answer import Answer, NewFinding, Reply, Ruling
from ..core.model.finding import Role
from ..core.model.proposal import Response
from ..core.model.session import AgentChoice, Disposition, Mode, Status, Verdict
from ..core.model.source import Kind, Snapshot
from ..core.rules import readings
from ..core.store.database import default_store
from ..core.turns import control
from ..core.usecases import briefing, moves, queries, questions, scheduling, start, waiting
from ..core.usecases.scope import Scope
from ..core.views import View
from . import results
from .results import after_a_question, next_step

Result = dict[str, Any]
_USUAL_WAIT = 50  # some clients give up on a call at 60 s
_LONGEST_WAIT = 100  # at 120 s Claude Code moves a call to the background, where a skill's permissions lapse
_HEARTBEAT_SECONDS = 10
_POLL_SECONDS = 0.1
_LISTED = 20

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


def _author(ctx: Context[None, Any]) -> str:
    client = ctx.session.client_params
    return callers.calling_agent(client.client_info.name if client else "") or "agent"


def _plan(text: str | None) -> str | None:
    """As a file's text would be read."""
    return text and text.removeprefix("\ufeff").replace("\r\n", "\n")


def _joined(inner: Artifact, top: Artifact) -> Artifact:
    """What was given in `artifact`, with what was given beside it."""
    given = {name: value for name, value in top if value not in (None, "", []) and value is not False}
    for name, value in given.items():
        if getattr(inner, name) and str(getattr(inner, name)) != str(value):
            raise Refusal("bad_usage", f"{name} is given twice, with different values. Give it once.")
    return inner.model_copy(update=given)


def _scope(artifact: Artifact, plan: str | None) -> Scope:
    """Some clients send an empty text for an argument that they leave out."""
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


def _overview(view: View) -> Result:
    """Enough to choose a session by, so that all of a long list fits in its first few thousand bytes."""
    session = view.session
    standing = session.model_dump(mode="json", include={"session_id", "kind", "branch", "mode", "status", "round"})
    return standing | {
        "source": session.source,
        "open_findings": len(session.open_findings),
        "settled": session.settled,
    }


class Tools:
    def __init__(self, role: Role, folder: Path) -> None:
        self._role, self._folder = role, folder
        self._awaited: set[str] = set()  # turns that were still running when we last answered
        self._briefed: dict[str, Snapshot] = {}  # what a reviewer was last given, by session
        self._asked: dict[tuple[str, str, str], str] = {}  # the turn of each question that has not been reported

    def _result(self, ctx: Context[None, Any], view: View, **extra: object) -> Result:
        """What the caller must have comes first, where a client that cuts long results leaves it."""
        self._awaited -= {turn.id for turn in view.turns if not turn.running}
        first = {"session_id": view.id, "status": view.session.status, "next": next_step(view, self._role)}
        return self._fitted(ctx, first | extra | view.as_json(), name=view.id)

    def _has_little_room(self, ctx: Context[None, Any]) -> bool:
        """Claude Code takes long results. A reviewer that does not say who it is will most often be Codex."""
        caller = _author(ctx)
        return caller == CODEX.name or (self._role == "reviewer" and caller != CLAUDE.name)

    def _fitted(self, ctx: Context[None, Any], result: Result, name: str) -> Result:
        if not self._has_little_room(ctx) or results.size(result) <= results.RESULT_BYTES:
            return result
        file = self._folder / f"{name}.json"
        try:
            file.write_text(json.dumps(result, indent=1))
        except OSError:  # the move is made, so its result is better cut by the client than refused
            return result
        note = f"Texts that end in … are cut, and lists may lack entries. This result is whole in {file}"
        return results.shortened({"shortened": note} | result)

    def _require(self, role: Role) -> None:
        if role != self._role:
            message = f"This server speaks for the {self._role} alone, so it can't post as the {role}."
            raise Refusal("wrong_role", f"{message} Post with role {self._role!r}, or wait for the {role}.")

    def start_session(
        self,
        ctx: Context[None, Any],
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
    ) -> Result:
        """Open a review of a change or a plan, only when the user asks for one. It starts no agent: call run_turn next.

        The reviewer is shown the change, so never paste a diff. It is the work tree's, uncommitted and untracked work
        included, unless you give one of staged, commit, range and pull_request. With none of those, no paths, no
        base_ref and no change, the whole tree is reviewed.
        """
        self._require("proposer")
        beside = Artifact(
            repo_root=repo_root,
            base_ref=base_ref,
            staged=staged,
            commit=commit,
            range=range,
            pull_request=pull_request,
            paths=paths,
        )
        artifact = _joined(artifact or Artifact(), beside)
        plan = _plan(artifact.plan_markdown)
        if kind == "plan" and plan is None and mode == "advise":
            plan = opening_position
        if (kind == "plan") != bool(plan):
            raise Refusal("bad_usage", "Give artifact.plan_markdown with kind plan, and leave it out with kind code.")
        choice = AgentChoice(reviewer=reviewer or None, max_parts=max_parts)
        preview = start.preview_or_whole_tree(default_store(), _scope(artifact, plan), choice, mode)
        view = start.start(
            default_store(),
            preview,
            opening_position,
            mode=mode,
            max_rounds=max_rounds,
            choice=choice,
            author=_author(ctx),
            fresh=fresh,
        )
        calls = readings.calls_in_the_round(view.session)
        return self._result(ctx, view, calls=calls, proof_notice=preview.proof_notice(choice))

    async def run_turn(
        self,
        ctx: Context[None, Any],
        session_id: str,
        wait_seconds: Annotated[float, Field(ge=0, description="At most 100.")] = _USUAL_WAIT,
        reviewer: _Reviewer = None,
        max_parts: _MaxParts = None,
    ) -> Result:
        """Start the reviewer's turn, or join the running one, and wait for it. A turn often takes several minutes.

        If the result's turn.state is running, call again; the turn goes on whether or not you wait. Otherwise the
        result is the session. A failed turn is no review, and costs no round.
        """
        deadline = time.monotonic() + min(wait_seconds, _LONGEST_WAIT)
        view = await asyncio.to_thread(queries.find, default_store(), session_id)
        # A turn that ended between two calls is reported, not refused or quietly run again.
        if not (view.turn and view.turn.id in self._awaited and view.turn.round == view.session.round):
            choice = AgentChoice(reviewer=reviewer or None, max_parts=max_parts)
            view = await asyncio.to_thread(scheduling.run_turn, default_store(), view.id, choice, author=_author(ctx))
        view = await self._follow(ctx, view, deadline)
        result = self._result(ctx, view)
        return {key: result[key] for key in ("session_id", "status", "turn", "next")} if view.running else result

    async def _follow(self, ctx: Context[None, Any], view: View, deadline: float) -> View:
        """Send the client the latest step when it changes, and now and then to show that we are alive."""
        updates = waiting.watch(default_store(), view)
        latest, last_sent, sent_count, sent_at = view.state, None, 0, 0.0
        while time.monotonic() < deadline and (news := await asyncio.to_thread(next, updates, None)):
            if news.steps:
                latest = clip(news.steps[-1].summary, 200)
            if latest != last_sent or time.monotonic() - sent_at > _HEARTBEAT_SECONDS:
                last_sent, sent_count, sent_at = latest, sent_count + 1, time.monotonic()
                await ctx.report_progress(sent_count, None, latest)
        view = await asyncio.to_thread(queries.get, default_store(), view.id)
        if view.running:
            self._awaited.add(view.running.id)
        return view

    async def get_session(self, ctx: Context[None, Any], session_id: str) -> Result:
        """Read a session: its status, messages, findings and flags. For a reviewer whose move it is, also its brief."""
        view = await asyncio.to_thread(queries.find, default_store(), session_id)
        if self._role != "reviewer" or view.session.status != Status.AWAITING_REVIEWER:
            return self._result(ctx, view)
        fits = results.fits_as_a_brief if self._has_little_room(ctx) else None
        brief = await briefing.reviewer_brief(default_store(), view.session, self._folder / view.id, fits)
        self._briefed[view.id] = view.session.snapshot
        return self._result(ctx, view, brief=brief)

    def post_message(
        self,
        ctx: Context[None, Any],
        session_id: str,
        role: Role,
        body: Annotated[str, Field(description="Markdown. Your position in this round.")],
        disposition: Annotated[
            Disposition | None, Field(description="Proposer: your stance. It follows from responses, if given.")
        ] = None,
        responses: Annotated[
            list[Response] | None, Field(description="Proposer: one for each open finding. A pushback needs a note.")
        ] = None,
        plan_markdown: Annotated[str | None, Field(description="Proposer: the whole revised plan.")] = None,
        verdict: Annotated[Verdict | None, Field(description="Reviewer: required.")] = None,
        findings: Annotated[list[NewFinding] | None, Field(description="Reviewer: new findings only.")] = None,
        rulings: Annotated[list[Ruling] | None, Field(description="Reviewer: on earlier findings.")] = None,
        head: Annotated[
            str | None,
            Field(description="Proposer, on a commit or a range: the commit with the fixes. Default: the same ref."),
        ] = None,
    ) -> Result:
        """Say your side's piece, in this server's own role.

        As proposer, make your fixes first: this reads the session's source again, and a claimed fix with no change
        is flagged. So a fix must be in the work tree, or staged, committed or pushed, as the source is. Never commit
        or push without the user's say. Then call run_turn. A post to an advised session turns it into a negotiation.
        """
        self._require(role)
        view = queries.find(default_store(), session_id)
        proposers, reviewers = (disposition, responses, plan_markdown, head), (verdict, findings, rulings)
        if any(reviewers if role == "proposer" else proposers):
            raise Refusal("wrong_role", f"Some of these arguments are not the {role}'s to give. Leave them out.")
        if role == "reviewer":
            if verdict is None:
                raise Refusal("bad_usage", "A reviewer's message needs a verdict: approve or request_changes.")
            answer = Answer(verdict=verdict, summary=body, findings=findings or [], rulings=rulings or [])
            return self._result(ctx, self._post_answer(view.id, answer, _author(ctx)))
        recorded = [response.for_the_record() for response in responses or []]
        reply = Reply(body=body, disposition=disposition, responses=recorded, author=_author(ctx))
        cautions: list[str] = []
        view = moves.reply(
            default_store(), view.id, reply, plan=_plan(plan_markdown) or None, head=head or None, warn=cautions.append
        )
        return self._result(ctx, view, cautions=cautions)

    def _post_answer(self, session_id: str, answer: Answer, author: str) -> View:
        view = moves.post_answer(default_store(), session_id, answer, author, self._briefed.get(session_id))
        self._briefed.pop(session_id, None)
        return view

    async def ask(
        self,
        ctx: Context[None, Any],
        session_id: str,
        finding: Annotated[str, Field(description="Its id, such as F1.")],
        question: str,
        wait_seconds: Annotated[float, Field(ge=0, description="At most 100.")] = _USUAL_WAIT,
    ) -> Result:
        """Ask a finding's reviewer what it means, when you can't tell from the code. It costs a paid call and no round.

        It changes nothing, so it is no way to argue: push back with post_message. If the result's state is running,
        call again with the same arguments.
        """
        self._require("proposer")
        deadline = time.monotonic() + min(wait_seconds, _LONGEST_WAIT)
        view = await asyncio.to_thread(queries.find, default_store(), session_id)
        key = (view.id, finding, question)
        if key not in self._asked:
            self._asked[key] = (
                await asyncio.to_thread(questions.ask, default_store(), view.id, finding, question, author=_author(ctx))
            ).id
        turn_id = self._asked[key]
        while (
            turn := await asyncio.to_thread(control.get, default_store(), turn_id)
        ).running and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
        if not turn.running:
            self._asked.pop(key, None)
        return self._fitted(ctx, view.question_as_json(turn) | {"next": after_a_question(turn)}, name=turn.id)

    def close_session(self, ctx: Context[None, Any], session_id: str) -> Result:
        """End a session for good, and cancel its running turn. Its record and outcome stay."""
        return self._result(ctx, moves.close(default_store(), queries.find(default_store(), session_id).id))

    def list_sessions(self, ctx: Context[None, Any], repo_root: _Root = None) -> Result:
        """List up to 20 of a repository's sessions, with those that await an answer first."""
        views, total = queries.listing(default_store(), location.locate(Path(repo_root or ".")).root, _LISTED)
        listed = {"total": total, "overview": list(map(_overview, views)), "sessions": [it.as_json() for it in views]}
        return self._fitted(ctx, listed, name="listing")
