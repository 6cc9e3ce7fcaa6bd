"""Saying what a session would judge, and starting it."""

import shlex
from dataclasses import dataclass
from typing import Any

from .. import settings
from ..agents import installed, registry
from ..base import clock, limits
from ..base.agent_table import AgentInfo
from ..base.reviewers import Reviewer
from ..base.text import clip, count, series
from ..diff.changes import Capture, FileChange
from ..errors import Refusal
from ..gate import excludes
from ..git.base import Base
from ..git.location import locate
from ..model.finding import PERSON
from ..model.round import Proposal, Round
from ..model.session import AgentChoice, Mode, Precedent, Session
from ..model.source import EMPTY_TREES, Snapshot, SourceKind, Subject
from ..present import public_json, source_wording
from ..present.phrases import review_command
from ..rules import machine, precedents
from ..store import sessions, snapshots
from ..store.database import Store
from ..views import View
from . import proofs, queries
from .scope import Scope, first_snapshot

_SESSIONS_REMEMBERED = 100
_WITH_NO_CHANGE: dict[SourceKind, str] = {
    "worktree": "Choose an earlier --base (HEAD~1 is the last commit), --whole-tree, or a --plan.",
    "staged": "Stage something with `git add`, or leave out --staged.",
    "commit": "Choose another --commit, or a --range.",
    "range": "The base comes first, as in main..feature.",
    "pull_request": "Push a change to it first.",
    "plan": "Write the plan first.",
}


@dataclass(frozen=True)
class Preview:
    """What a session would judge."""

    subject: Subject
    capture: Capture
    base: Base | None = None  # a plan has none
    mode: Mode = "negotiate"  # the one that its parts were cut for
    team: settings.Settings | None = None  # what the repository's own file sets
    merged_commit: str | None = None  # the work up to this commit is on the default branch already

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
            _describe_reviewer(installed.choose(Reviewer.named(name).agent), model, chosen.effort)
            for name, model in chosen.models_by_reviewer().items()
        ]
        work = f"{self._describe_work()}, with {series(panel)}{self._describe_calls(len(panel))}"
        return work + self._doubt_about_the_base()

    def proof_notice(self, choice: AgentChoice) -> str | None:
        return proofs.notice(self.subject, choice, self.team)

    def _describe_calls(self, reviewers: int) -> str:
        parts = len(self.snapshot.parts)
        calls = f": {count(parts * reviewers, 'call')}"
        return f"{calls}, on {parts} parts" if parts > 1 else calls

    @property
    def warnings(self) -> list[str]:
        """What a person should hear before anything is spent."""
        return [*self.subject.ignored_settings, *filter(None, [self.shortfall])]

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
        if self.base and self.merged_commit:
            rebase = shlex.join(["git", "rebase", "--onto", self.base.ref, self.merged_commit[:12]])
            return f". This includes work that is already merged into {self.base.ref}: `{rebase}` leaves that out"
        if self.base and self.base.nearer:
            nearer = self.base.nearer
            return f". This includes {nearer}, which it builds on: `{_review_from(nearer)}` leaves that out"
        if self.base and self.base.ahead_of:
            remote = self.base.ahead_of
            left_out = f"Commits of {self.base.ref} that are not on {remote} are left out"
            return f". {left_out}: `{_review_from(remote)}` has them, and `check` needs them reviewed"
        return ""

    def _describe_work(self) -> str:
        subject, size = self.subject, self.snapshot.whole
        if subject.kind == "plan":
            return f"{subject.plan_path or 'a plan'} ({count(size.additions, 'line')})"
        against, base_commit = source_wording.base(subject.base_ref), self.snapshot.base_commit or ""
        if subject.source.kind == "commit" and subject.base_ref not in EMPTY_TREES:
            against = "its parent"
        elif not base_commit.startswith(subject.base_ref or ""):  # an id, or the empty tree, needs no more
            against += f" at {base_commit[:8]}"
        work = source_wording.work(subject, self.snapshot)
        if self.snapshot.title and subject.source.kind != "range":
            work += f" “{clip(self.snapshot.title, 60)}”"
        return f"{work} against {against}{source_wording.limit(subject)} ({source_wording.size(size)})"

    def as_json(self) -> dict[str, Any]:
        return {
            **public_json.source(self.subject, self.snapshot),
            "notices": self.subject.ignored_settings,
            "base_ref": self.subject.base_ref,
            "base_commit": self.snapshot.base_commit,
            "files": public_json.file_list(self.files),
            "skipped": public_json.skipped_list(self.snapshot.skipped),
            "parts": public_json.part_list(self.snapshot.parts),
        }


def _describe_reviewer(agent: AgentInfo, model: str | None, effort: str | None) -> str:
    if not effort and (implementation := registry.find(agent.name)):
        effort = implementation.default_effort()
    name = f"{agent.title} ({model})" if model else agent.title
    return f"{name} at {effort} effort" if effort and agent.takes_effort else name


def _review_from(base_ref: str) -> str:
    return review_command("--base", base_ref)


def preview(store: Store, scope: Scope, choice: AgentChoice | None = None, mode: Mode = "negotiate") -> Preview:
    """Choose the source, and take its first snapshot, without what a reviewer is denied. Nothing is stored."""
    queries.settle_interrupted_edit(store)
    first = first_snapshot(scope, choice or AgentChoice(), mode)
    return Preview(first.subject, first.bundle, first.base, mode, first.team, first.merged_commit)


def preview_or_whole_tree(
    store: Store, scope: Scope, choice: AgentChoice | None = None, mode: Mode = "negotiate"
) -> Preview:
    """As `preview`, but where nothing is named and nothing has changed, all of the tree is reviewed."""
    work = preview(store, scope, choice, mode)
    if scope.base_ref is not None or scope.names_code or work.files or work.snapshot.skipped:
        return work
    return preview(store, Scope(scope.folder, extent="whole_tree", exclude=scope.exclude), choice, mode)


def preview_consult(store: Store, scope: Scope, question: str, choice: AgentChoice | None = None) -> Preview:
    """As `preview`, but with no change and no plan, the question is the plan."""
    if not question.strip():
        raise Refusal("bad_input", "The question is empty. Say what you want an opinion on.")
    if scope.plan is not None or scope.plan_file or scope.names_code or locate(scope.folder).git_dir:
        work = preview(store, scope, choice, "advise")
        if work.files or scope.names_code:
            return work
    return preview(store, Scope(scope.folder, plan=question), choice)


def require_content(found: Preview) -> None:
    if found.files:
        return
    subject = found.subject
    where = f" to {clip(series(subject.paths), 200)}" if subject.paths else ""
    where += f" in {source_wording.work(subject, found.snapshot)}" if subject.judges_commits else ""
    staged = "staged " if subject.source.kind == "staged" else ""
    problem = f"There is no {staged}change{where} against {source_wording.base(subject.base_ref)}"
    if skipped := [f"{entry.path} ({entry.reason})" for entry in found.snapshot.skipped[:5]]:
        problem += f", other than skipped files such as {', '.join(skipped)}"
    raise Refusal("nothing_to_review", f"{problem}. {_WITH_NO_CHANGE[subject.source.kind]}")


def is_new(store: Store, found: Preview) -> bool:
    """Whether no session of this work tree is about this very content."""
    with store.reading() as db:
        return not sessions.has_judged(db, found.subject.repo_root, found.snapshot.digest)


def start(
    store: Store,
    found: Preview,
    opening: str = "",
    *,
    mode: Mode = "negotiate",
    max_rounds: int | None = None,
    focus: str | None = None,
    choice: AgentChoice | None = None,
    author: str = PERSON,
    fresh: bool = False,
) -> View:
    """Store a session in round 1, with `opening` as the proposer's first message. It starts no agent.

    Its reviewer is told of earlier rulings on the same files, unless it is to be `fresh`.
    """
    limits.check_text("The message", opening, limits.MESSAGE_CHARS)
    limits.check_text("The focus", focus or "", limits.MESSAGE_CHARS)
    require_content(found)
    choice = choice or AgentChoice()
    chosen = settings.load(choice, team=found.team)
    proofs.require_code_if_asked(found.subject, choice)
    message = Proposal(body=opening, author=author, at=clock.now())
    remembered = [] if fresh or mode == "advise" else _precedents(store, found)
    subject = excludes.attribute_globs(store, found.subject, author)
    with store.writing() as db:
        session = Session(
            **subject.model_dump(),
            session_id=sessions.unused_id(db),
            mode=mode,
            max_rounds=chosen.max_rounds if max_rounds is None else max_rounds,
            rounds=[Round(number=1, snapshot=found.snapshot, proposal=message)],
            reviewers=installed.panel(chosen.reviewer),
            choice=chosen.pin_panel(choice),
            focus=focus,
            precedents=remembered,
            team_test=found.team.test if found.team else None,
        )
        machine.require_round_limit(session.max_rounds)
        sessions.create(db, session)
        snapshots.save(db, session.session_id, 1, found.capture)
    return queries.get(store, session.session_id)


def _precedents(store: Store, found: Preview) -> list[Precedent]:
    subject, changed = found.subject, {path for file in found.files for path in file.paths}
    with store.reading() as db:
        ids = sessions.with_rulings(db, subject.git_dir or "", subject.branch, _SESSIONS_REMEMBERED)
        return precedents.choose(subject, changed, (sessions.load(db, id) for id in ids))
