"""Whether the exact content at hand was agreed."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import sources
from ..base.text import count
from ..errors import Refusal
from ..exports import public_json
from ..git import base, worktree
from ..git.diffs import changed_paths
from ..git.location import locate
from ..git.repository import Repository, opened
from ..negotiation import wording
from ..negotiation.session import Flag, Session, Skipped, Status
from ..sources.worktree import WorkTree, newly_left_out
from ..store import db, sessions

_LOOK_BACK = 200  # sessions that are searched for an agreement to compare with


@dataclass(frozen=True)
class Judgement:
    passed: bool
    message: str
    session_id: str | None = None
    changed: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "message": self.message,
            "session_id": self.session_id,
            "changed": self.changed,
            "skipped": public_json.skipped_list(self.skipped),
            "flags": public_json.flag_list(self.flags),
        }


def check(
    folder: Path,
    *,
    staged: bool = False,
    index: Path | None = None,
    commit: str | None = None,
    base_ref: str | None = None,
    strict: bool = False,
) -> Judgement:
    """Judge the work tree, what is staged (in `index`, if git gave a hook another), or a commit."""
    with opened(locate(folder)) as repo:
        tip = "HEAD" if commit is None else repo.resolve(commit)
        if tip is None:
            raise Refusal("bad_input", f"{commit!r} is not a commit here. Check its name, or fetch it.")
        left_out: list[Skipped] = []
        if commit is not None:
            tree = repo.line("rev-parse", f"{tip}^{{tree}}")
        elif staged:
            repo.copy_index(index)
            tree = repo.line("write-tree")
        else:
            tree, left_out = worktree.write_tree(repo)
        fork = base.default(repo, tip) if base_ref is None else base.named(repo, base_ref, tip)
        judgements = [_judge(repo, session, fork, left_out, strict) for session in _code_sessions(repo, tree)]
        if not judgements:
            return _never_reviewed(repo, tree)
        return next((judgement for judgement in judgements if judgement.passed), judgements[0])


def stale(session: Session) -> list[str]:
    """The files that have changed since an agreement. None, where the work is no longer at hand."""
    if session.outcome == Status.AGREED:
        with suppress(Refusal):
            return sources.of(session).changed_files()
    return []


def _code_sessions(repo: Repository, tree: str | None = None) -> list[Session]:
    """Those that judged a tree, or else the latest. The accepted come first, then the newest."""
    with db.reading() as store:
        ids = sessions.of_repository(store, str(repo.location.common_dir), tree, limit=None if tree else _LOOK_BACK)
        loaded = [sessions.load(store, id) for id in ids]
    return sorted((session for session in loaded if session.kind == "code"), key=lambda session: not session.accepted)


def _judge(repo: Repository, session: Session, fork: base.Base, left_out: list[Skipped], strict: bool) -> Judgement:
    """A session that saw this very tree."""
    id = session.session_id
    skipped = list({entry.path: entry for entry in session.snapshot.skipped + left_out}.values())
    unnamed = newly_left_out(session.snapshot, left_out)
    passed = False
    if not session.accepted:
        message = f"Session {id} saw this content, but did not accept it. {wording.headline(session)}."
    elif unnamed:
        message = f"{count(len(unnamed), 'skipped file')} changed since session {id}. Run `negotiator review`."
    elif not _covers(repo, session, fork.commit):
        message = (
            f"Session {id} accepted this content, but saw only part of the change against "
            f"{wording.base(fork.ref)}. Run `negotiator review` on the whole branch."
        )
    elif strict and (skipped or session.flags):
        counts = f"{count(len(skipped), 'skipped file')} and {count(len(session.flags), 'warning')}"
        message = f"Session {id} accepted this content, but with {counts}, and --strict allows none."
    else:
        how = wording.headline(session) if session.outcome == Status.AGREED else "A person ruled for the proposer"
        passed, message = True, f"{how}, on this exact content (session {id})."
    return Judgement(passed, message, id, unnamed, skipped, session.flags)


def _covers(repo: Repository, session: Session, fork: str) -> bool:
    """Whether the reviewer's patch held every file that the branch changes."""
    reviewed_from, tree = session.snapshot.base_commit or "", session.snapshot.digest
    if reviewed_from in (fork, repo.empty_tree):
        return True
    if not repo.is_ancestor(reviewed_from, fork):
        return False
    # An older base is not enough: the branch may since have undone what the base branch gained.
    return set(changed_paths(repo, fork, tree)) <= set(changed_paths(repo, reviewed_from, tree))


def _never_reviewed(repo: Repository, tree: str) -> Judgement:
    """It fails, naming what has changed since this branch's last accepted session, if there is one."""
    accepted = [session for session in _code_sessions(repo) if session.accepted]
    if session := next((session for session in accepted if session.branch == repo.location.branch), None):
        with suppress(Refusal):  # its base may be gone
            changed, id = WorkTree(session).differences(repo, tree), session.session_id
            command = f"reply {id}" if session.status == Status.AGREED else "review"
            message = f"{count(len(changed), 'file')} changed since session {id}. Run `negotiator {command}`."
            return Judgement(False, message, id, changed)
    return Judgement(False, "No negotiation has agreed on this content. Run `negotiator review`.")
