"""Whether the exact content at hand was agreed."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import limits
from .errors import Refusal
from .files import read_file
from .negotiation import wording
from .negotiation.session import Flag, Session, Skipped, Status
from .snapshots import base, capture, plans, worktree
from .snapshots.diffs import raw_entries
from .snapshots.location import locate
from .snapshots.repository import Repository, display, opened
from .store import changes, db, sessions
from .text import count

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
        skipped, flags = [entry.model_dump() for entry in self.skipped], [flag.model_dump() for flag in self.flags]
        return vars(self) | {"skipped": skipped, "flags": flags}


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
        found = [_judge(repo, session, fork, left_out, strict) for session in _code_sessions(repo, tree)]
        return next((it for it in found if it.passed), found[0]) if found else _unjudged(repo, tree)


def _code_sessions(repo: Repository, tree: str | None = None) -> list[Session]:
    with db.reading() as store:
        ids = sessions.of_repository(store, str(repo.location.common_dir), tree, -1 if tree else _LOOK_BACK)
        found = [sessions.load(store, id) for id in ids]
    return sorted((session for session in found if session.kind == "code"), key=lambda session: not _settled(session))


def _settled(session: Session) -> bool:
    rulings = [session.decision(finding) for finding in session.disputed]
    upheld = bool(rulings) and all(ruling and ruling.winner == "proposer" for ruling in rulings)
    return session.outcome == Status.AGREED or upheld


def _judge(repo: Repository, session: Session, fork: base.Base, left_out: list[Skipped], strict: bool) -> Judgement:
    id = session.session_id
    skipped = list({entry.path: entry for entry in session.snapshot.skipped + left_out}.values())
    fault, unlisted = None, _unlisted(session, left_out)
    if not _settled(session):
        fault = f"Session {id} saw this content, but did not accept it. {wording.headline(session)}."
    elif unlisted:
        fault = f"{count(len(unlisted), 'skipped file')} changed since session {id}. Run `negotiator review`."
    elif not _covers(repo, session, fork.commit):
        fault = (
            f"Session {id} accepted this content, but saw only part of the change against "
            f"{wording.base(fork.ref)}. Run `negotiator review` on the whole branch."
        )
    elif strict and (skipped or session.flags):
        counts = f"{count(len(skipped), 'skipped file')} and {count(len(session.flags), 'warning')}"
        fault = f"Session {id} accepted this content, but with {counts}, and --strict allows none."
    how = wording.headline(session) if session.outcome == Status.AGREED else "A person ruled for the proposer"
    return Judgement(
        not fault, fault or f"{how}, on this exact content (session {id}).", id, unlisted, skipped, session.flags
    )


def _unlisted(session: Session, left_out: list[Skipped]) -> list[str]:
    """What is in no snapshot, and was not there when the session named its skipped files."""
    return sorted({entry.path for entry in left_out} - {entry.path for entry in session.snapshot.skipped})


def _covers(repo: Repository, session: Session, fork: str) -> bool:
    """Whether the reviewer's patch held every file that the branch changes."""
    seen_from, tree = session.snapshot.base_commit or "", session.snapshot.digest
    if seen_from in (fork, repo.empty_tree):
        return True
    # An older base is not enough: the branch may since have undone what the base branch gained.
    return repo.is_ancestor(seen_from, fork) and set(_differing(repo, fork, tree)) <= set(
        _differing(repo, seen_from, tree)
    )


def _differing(repo: Repository, one: str, other: str) -> list[str]:
    return [display(entry.path) for entry in raw_entries(repo, one, other)]


def _changed_since(repo: Repository, session: Session, tree: str) -> list[str]:
    if tree == session.snapshot.digest:
        return []
    with db.reading() as store:
        content = changes.content(store, session.session_id, session.round)
    repo.unpack(content)
    return _differing(repo, session.snapshot.digest, tree)


def _unjudged(repo: Repository, tree: str) -> Judgement:
    settled = filter(_settled, _code_sessions(repo))
    if session := next((session for session in settled if session.branch == repo.location.branch), None):
        with suppress(Refusal):  # its base may be gone
            changed, id = _changed_since(repo, session, tree), session.session_id
            again = f"reply {id}" if session.status == Status.AGREED else "review"
            message = f"{count(len(changed), 'file')} changed since session {id}. Run `negotiator {again}`."
            return Judgement(False, message, id, changed)
    return Judgement(False, "No negotiation has agreed on this content. Run `negotiator review`.")


def stale(session: Session) -> list[str]:
    """The files that have changed since an agreement. None, where the work is no longer at hand."""
    if session.outcome != Status.AGREED:
        return []
    with suppress(Refusal):
        if session.kind == "code":
            with opened(capture.workplace(session)) as repo:
                tree, left_out = worktree.write_tree(repo)
                return _changed_since(repo, session, tree) + _unlisted(session, left_out)
        if session.plan_path:
            path = Path(session.plan_path)
            return [path.name] if plans.digest(read_file(path, limits.PLAN_CHARS)) != session.snapshot.digest else []
    return []
