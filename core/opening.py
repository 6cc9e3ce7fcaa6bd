"""Deciding what is under review, and starting a session on it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from . import agents, limits, settings, views
from .errors import Refusal
from .files import read_file
from .model import AgentChoice
from .negotiation import machine, wording
from .negotiation.session import PERSON, Message, Mode, Session, Snapshot, Subject
from .snapshots import base, capture
from .snapshots.location import Location, locate
from .snapshots.patches import Capture
from .snapshots.repository import opened
from .store import changes, db, sessions
from .text import count
from .turns.record import now


@dataclass(frozen=True)
class Scope:
    """What to review. With a plan or a plan file it is that; otherwise the work tree's change."""

    folder: Path = Path()
    base_ref: str | None = None
    extent: Literal["branch", "uncommitted", "whole_tree"] = "branch"
    plan: str | None = None
    plan_file: Path | None = None
    exclude: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Preview:
    subject: Subject
    capture: Capture

    @property
    def snapshot(self) -> Snapshot:
        return self.capture.captured.snapshot

    def describe(self, choice: AgentChoice | None = None) -> str:
        """Which base, how much, and which reviewer."""
        subject, size, chosen = self.subject, self.snapshot.whole, settings.load(choice or AgentChoice())
        reviewer = wording.name(agents.choose(chosen.reviewer)) + (f" ({chosen.model})" if chosen.model else "")
        if subject.kind == "plan":
            return f"{subject.plan_path or 'a plan'} ({count(size.additions, 'line')}), with {reviewer}"
        commit = "" if subject.base_ref in wording.EMPTY_TREES else f" at {(self.snapshot.base_commit or '')[:8]}"
        against = wording.base(subject.base_ref) + commit
        return f"{subject.branch or 'detached HEAD'} against {against} ({wording.size(size)}), with {reviewer}"

    def as_json(self) -> dict[str, Any]:
        names = ("path", "old_path", "status", "additions", "deletions")
        return {
            "base_ref": self.subject.base_ref,
            "base_commit": self.snapshot.base_commit,
            "files": [{name: getattr(file, name) for name in names} for file, _ in self.capture.whole],
            "skipped": [entry.model_dump() for entry in self.snapshot.skipped],
        }


def preview(scope: Scope) -> Preview:
    """What a session would judge. Nothing is stored."""
    location = locate(scope.folder)
    git_dir = str(location.common_dir) if location.common_dir else None
    subject = Subject(kind="code", repo_root=str(location.root), git_dir=git_dir, branch=location.branch)
    plan = read_file(scope.plan_file, limits.PLAN_CHARS) if scope.plan_file else scope.plan
    if plan is not None:
        subject.kind, subject.plan_path = "plan", rereadable(scope.plan_file)
        return Preview(subject, capture.first_of_plan(plan, _head(location)))
    subject.exclude = [glob.strip() for glob in settings.load().exclude + scope.exclude if glob.strip()]
    limits.check_text("An --exclude", "".join(subject.exclude), limits.MESSAGE_CHARS)
    with opened(location) as repo:
        choose = {"branch": base.default, "uncommitted": base.uncommitted, "whole_tree": base.whole_tree}
        chosen = choose[scope.extent](repo) if scope.base_ref is None else base.named(repo, scope.base_ref)
        subject.base_ref, subject.base_branch = chosen.ref, chosen.branch
        return Preview(subject, capture.first_of_code(repo, chosen.commit, subject.exclude))


def rereadable(plan_file: Path | None) -> str | None:
    """The path to read the plan from in later rounds. A pipe, as from `<(…)`, can be read only once."""
    if plan_file is None or not plan_file.is_file() or plan_file.is_relative_to("/dev"):
        return None
    limits.check_text("The plan's path", str(plan_file.resolve()), limits.MESSAGE_CHARS)
    return str(plan_file.resolve())


def preview_consult(scope: Scope, question: str) -> Preview:
    """As `preview`, but with no change and no plan, the question is the plan."""
    if not question.strip():
        raise Refusal("bad_input", "The question is empty. Say what you want an opinion on.")
    if scope.plan is not None or scope.plan_file or locate(scope.folder).git_dir:
        found = preview(scope)
        if found.capture.whole:
            return found
    return preview(Scope(scope.folder, plan=question))


def _head(location: Location) -> str | None:
    if location.git_dir is None:
        return None
    with opened(location) as repo:
        return repo.head


def require_content(found: Preview) -> None:
    if found.capture.whole:
        return
    skipped = [f"{entry.path} ({entry.reason})" for entry in found.snapshot.skipped[:5]]
    raise Refusal(
        "nothing_to_review",
        f"There is no change against {wording.base(found.subject.base_ref)}"
        + (f", other than skipped files such as {', '.join(skipped)}" if skipped else "")
        + ". Choose an earlier --base (HEAD~1 is the last commit), --whole-tree, or a --plan.",
    )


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
) -> views.View:
    """Store a session in round 1. It starts no agent."""
    limits.check_text("The message", opening, limits.MESSAGE_CHARS)
    limits.check_text("The focus", focus or "", limits.MESSAGE_CHARS)
    require_content(found)
    choice = choice or AgentChoice()
    chosen = settings.load(choice)
    message = Message(role="proposer", round=1, body=opening, author=author, at=now())
    with db.writing() as store:
        while sessions.exists(store, session_id := sessions.new_id()):
            pass
        blank = Session(
            **found.subject.model_dump(),
            session_id=session_id,
            mode=mode,
            max_rounds=chosen.max_rounds if max_rounds is None else max_rounds,
            reviewer=agents.choose(chosen.reviewer),
            choice=choice,
            focus=focus,
        )
        sessions.save(store, machine.begin(blank, message, found.capture.captured))
        changes.save(store, session_id, 1, found.capture)
    return views.get(session_id)
