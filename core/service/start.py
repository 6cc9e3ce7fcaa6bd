"""Deciding what is under review, and starting a session on it."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import settings
from ..agents import denials, installed
from ..base import clock, limits
from ..base.reviewers import Reviewer
from ..base.text import count, series
from ..diff.changes import FileChange, SnapshotBundle
from ..errors import Refusal
from ..exports import public_json
from ..git.base import Base
from ..git.location import locate
from ..negotiation import machine, wording
from ..negotiation.session import PERSON, AgentChoice, Exclusions, Message, Mode, Session, Snapshot, Subject
from ..sources import plan, worktree
from ..store import db, sessions, snapshots
from ..views import View
from . import queries


@dataclass(frozen=True)
class Scope:
    """What to review. With a plan or a plan file it is that; otherwise the work tree's change."""

    folder: Path = Path()
    base_ref: str | None = None
    extent: worktree.Extent = "branch"
    plan: str | None = None
    plan_file: Path | None = None
    exclude: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Preview:
    """What a session would judge."""

    subject: Subject
    capture: SnapshotBundle
    base: Base | None = None  # a plan has none
    mode: Mode = "negotiate"  # the one that its parts were cut for

    @property
    def snapshot(self) -> Snapshot:
        return self.capture.snapshot

    @property
    def files(self) -> list[FileChange]:
        return [file for file, _ in self.capture.whole]

    def describe(self, choice: AgentChoice | None = None) -> str:
        """Which base, how much, and which reviewers."""
        chosen = settings.load(choice or AgentChoice())
        panel = [
            installed.describe(installed.choose(Reviewer.named(name).agent), model, chosen.effort)
            for name, model in chosen.models_by_reviewer().items()
        ]
        work = f"{self._describe_work()}, with {series(panel)}{self._describe_calls(len(panel))}"
        return work + self._doubt_about_the_base()

    def _describe_calls(self, reviewers: int) -> str:
        parts = len(self.snapshot.parts)
        calls = f": {count(parts * reviewers, 'call')}"
        return f"{calls}, on {parts} parts" if parts > 1 else calls

    @property
    def shortfall(self) -> str | None:
        """What a person should hear if the prompts have no room for all of the change."""
        division, files = self.snapshot.division, count(len(self.snapshot.unshown), "file")
        if division is None or division.needed <= len(division.parts):
            return None
        if self.mode == "advise":
            return f"A consult is one call, with no room for {files}. The reviewer has them only as a file."
        return (
            f"The change has {division.needed} parts, and a round reads only {len(division.parts)}, which leaves "
            f"{files} for later rounds. `--max-parts {division.max_parts_to_suggest}` reads them now."
        )

    def _doubt_about_the_base(self) -> str:
        if self.base and self.base.nearer:
            nearer = self.base.nearer
            return f". This includes {nearer}, which it builds on: `{_review_from(nearer)}` leaves that out"
        if self.base and self.base.ahead_of:
            remote = self.base.ahead_of
            return (
                f". Commits of {self.base.ref} that are not on {remote} are left out: `{_review_from(remote)}` has them"
            )
        return ""

    def _describe_work(self) -> str:
        subject, size = self.subject, self.snapshot.whole
        if subject.kind == "plan":
            return f"{subject.plan_path or 'a plan'} ({count(size.additions, 'line')})"
        against = wording.base(subject.base_ref)
        if subject.base_ref not in wording.EMPTY_TREES:
            against += f" at {(self.snapshot.base_commit or '')[:8]}"
        return f"{subject.branch or 'detached HEAD'} against {against} ({wording.size(size)})"

    def as_json(self) -> dict[str, Any]:
        return {
            "base_ref": self.subject.base_ref,
            "base_commit": self.snapshot.base_commit,
            "files": public_json.file_list(self.files),
            "skipped": public_json.skipped_list(self.snapshot.skipped),
            "parts": public_json.part_list(self.snapshot.parts),
        }


def _review_from(base_ref: str) -> str:
    return shlex.join(["negotiator", "review", "--base", base_ref])


def preview(scope: Scope, choice: AgentChoice | None = None, mode: Mode = "negotiate") -> Preview:
    """Choose the source, and take its first snapshot, without what a reviewer is denied. Nothing is stored."""
    location = locate(scope.folder)
    text = plan.read(scope.plan_file) if scope.plan_file else scope.plan
    chosen = settings.load(choice or AgentChoice())
    exclude = [glob.strip() for glob in chosen.exclude + scope.exclude if glob.strip()]
    limits.check_text("An --exclude", "".join(exclude), limits.MESSAGE_CHARS)
    if text is not None:
        subject, bundle = plan.begin(location, text, scope.plan_file)
        return Preview(subject.model_copy(update={"exclude": exclude}), bundle)  # its findings may cite files
    exclusions = Exclusions(exclude, denials.of_agents(chosen.agents, location.root))
    return Preview(*worktree.begin(location, scope.base_ref, scope.extent, exclusions, chosen.part_limits(mode)), mode)


def preview_consult(scope: Scope, question: str, choice: AgentChoice | None = None) -> Preview:
    """As `preview`, but with no change and no plan, the question is the plan."""
    if not question.strip():
        raise Refusal("bad_input", "The question is empty. Say what you want an opinion on.")
    if scope.plan is not None or scope.plan_file or locate(scope.folder).git_dir:
        work = preview(scope, choice, "advise")
        if work.files:
            return work
    return preview(Scope(scope.folder, plan=question), choice)


def require_content(found: Preview) -> None:
    if found.files:
        return
    problem = f"There is no change against {wording.base(found.subject.base_ref)}"
    if skipped := [f"{entry.path} ({entry.reason})" for entry in found.snapshot.skipped[:5]]:
        problem += f", other than skipped files such as {', '.join(skipped)}"
    next_step = "Choose an earlier --base (HEAD~1 is the last commit), --whole-tree, or a --plan."
    raise Refusal("nothing_to_review", f"{problem}. {next_step}")


def is_new(found: Preview) -> bool:
    """Whether no session of this work tree is about this very content."""
    with db.reading() as store:
        return not sessions.has_judged(store, found.subject.repo_root, found.snapshot.digest)


def start(
    found: Preview,
    opening: str = "",
    *,
    mode: Mode = "negotiate",
    max_rounds: int | None = None,
    focus: str | None = None,
    choice: AgentChoice | None = None,
    author: str = PERSON,
) -> View:
    """Store a session in round 1, with `opening` as the proposer's first message. It starts no agent."""
    limits.check_text("The message", opening, limits.MESSAGE_CHARS)
    limits.check_text("The focus", focus or "", limits.MESSAGE_CHARS)
    require_content(found)
    choice = choice or AgentChoice()
    chosen = settings.load(choice)
    message = Message(role="proposer", round=1, body=opening, author=author, at=clock.now())
    with db.writing() as store:
        blank = Session(
            **found.subject.model_dump(),
            session_id=sessions.unused_id(store),
            mode=mode,
            max_rounds=chosen.max_rounds if max_rounds is None else max_rounds,
            reviewer=chosen.agents[0],
            panel=installed.panel(chosen.reviewer),
            choice=chosen.keeping_a_panel(choice),
            focus=focus,
        )
        sessions.create(store, machine.begin(blank, message, found.capture.captured))
        snapshots.save(store, blank.session_id, 1, found.capture)
    return queries.get(blank.session_id)
