"""The gate's rule: the latest verdict on this very content must accept it, and must have seen all of its change."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ... import sources
from ...base.text import count
from ...errors import Refusal
from ...exports import public_json
from ...git.base import advance
from ...git.diffs import changed_paths
from ...git.location import locate
from ...git.repository import Repository, opened
from ...negotiation import wording
from ...negotiation.session import Flag, Session, Skipped, Status, files_in
from ...sources.worktree import newly_left_out
from ...store import db, sessions, snapshots
from . import content as contents
from . import covering, remedies
from .content import Content


@dataclass(frozen=True)
class Judgement:
    passed: bool
    message: str
    session_id: str | None = None
    changed: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)  # the shell commands that the message advises, in order

    def as_json(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "message": self.message,
            "session_id": self.session_id,
            "changed": self.changed,
            "skipped": public_json.skipped_list(self.skipped),
            "flags": public_json.flag_list(self.flags),
            "next_steps": self.next_steps,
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
        content = replace(contents.read(repo, staged, index, commit, base_ref), strict=strict)
        if strict and content.base.ahead_of:  # a push would take those commits along
            content = contents.read_against(content, content.base.ahead_of)
        judgement = _by_its_verdicts(content) or _never_reviewed(content)
        if judgement.passed:
            return _strictly(judgement) if strict else judgement
        return judgement if judgement.next_steps else _with_a_remedy(content, judgement)


def stale(session: Session) -> list[str]:
    """The files that have changed since an agreement. None, where the work is no longer at hand."""
    if session.outcome == Status.AGREED:
        with suppress(Refusal):
            return sources.of(session).changed_files()
    return []


def overtaken(session: Session) -> str | None:
    """Why an acceptance no longer stands, though the files are as it saw them."""
    if session.kind != "code":
        return None
    snapshot = session.snapshot
    with opened(locate(Path(session.repo_root))) as repo:
        for other, is_advice in _spoke_on(repo, snapshot.digest):
            if other.session_id == session.session_id:
                break
            if not is_advice and _objects(other, snapshot.digest):
                return f"Session {other.session_id} has since requested changes to the same content."
        if session.judges_commits or session.paths:  # it says nothing of the branch that is checked out, as a whole
            return None
        repo.unpack(sources.of_code(session).stored_content(session.round))
        fork = advance(repo, session.base_branch, snapshot, snapshot.digest)
        if covering.skipped_if_covered(repo, session, fork) is None:
            return f"A merge or rebase has since made it undo work on {wording.base(session.base_ref)}, unreviewed."
    return None


def _spoke_on(repo: Repository, tree: str) -> Iterator[tuple[Session, bool]]:
    """Latest first, and whether each only advised."""
    with db.reading() as store:
        verdicts = sessions.verdicts_on(store, str(repo.location.common_dir), tree)
        loaded = [(sessions.load(store, id), is_advice) for id, is_advice in verdicts]
    return ((session, is_advice) for session, is_advice in loaded if session.kind == "code")


def _by_its_verdicts(content: Content) -> Judgement | None:
    """An objection ends every pass before it. Of the passes since, the one with the least to warn of counts."""
    judgements, doubts = [], []
    for session, is_advice in _spoke_on(content.repo, content.tree):
        if is_advice:
            doubts += [session.session_id] if _objects(session, content.tree) else []
        elif session.accepted and session.snapshot.digest == content.tree:
            judgement = _accepted(content, session)
            if judgement.passed and doubts:
                judgement = replace(judgement, message=f"{judgement.message} Consult {doubts[0]} has since objected.")
            if judgement.passed and not (judgement.skipped or judgement.flags):
                return judgement
            judgements.append(judgement)
        elif _objects(session, content.tree):
            judgements.append(_objected(session, content.tree))
            break
    passes = [judgement for judgement in judgements if judgement.passed]
    return min(passes, key=lambda it: bool(it.skipped or it.flags), default=judgements[0] if judgements else None)


def _objects(session: Session, tree: str) -> bool:
    """Whether its reviewer's last word on this content was against it."""
    reviews = [it for it in session.messages if it.verdict and session.snapshots[it.round - 1].digest == tree]
    return bool(reviews) and reviews[-1].verdict == "request_changes"


def _objected(session: Session, tree: str) -> Judgement:
    id, is_current = session.session_id, session.snapshot.digest == tree
    standing = f"{wording.headline(session)}." if is_current else "It has gone on with other content."
    remedy = remedies.read(session)
    message = f"Session {id} saw this content, but did not accept it. {standing} {remedy.text}"
    return Judgement(False, message, id, [], session.snapshot.skipped, session.flags, remedy.commands)


def _accepted(content: Content, session: Session) -> Judgement:
    id = session.session_id
    also_skipped = covering.skipped_if_covered(content.repo, session, content.base.commit, content.strict)
    entries = _binary_files(session) + (also_skipped or []) + session.snapshot.skipped + content.left_out
    skipped = list({entry.path: entry for entry in entries}.values())
    if unnamed := newly_left_out(session.snapshot, content.left_out):
        message = f"{count(len(unnamed), 'skipped file')} changed since session {id}."
        return Judgement(False, message, id, unnamed, skipped, session.flags)
    if unshown := session.snapshot.unshown:
        remedy = remedies.show_the_rest(session)
        message = f"Session {id} accepted this content, but no reviewer was shown {count(len(unshown), 'file')} of it."
        return Judgement(False, f"{message} {remedy.text}".strip(), id, [], skipped, session.flags, remedy.commands)
    if also_skipped is None:
        gap = f"saw only part of the change against {wording.base(content.base.ref)}"
        if session.paths:
            gap = f"saw{wording.limit(session).removeprefix(',')}"
        elif not content.base_is_known:
            gap = "no default branch is known, so nothing shows that it saw the whole change"
        return Judgement(False, f"Session {id} accepted this content, but {gap}.", id, [], skipped, session.flags)
    how = wording.headline(session) if session.outcome == Status.AGREED else "A person ruled for the proposer"
    message = f"{how}, on this exact content (session {id}).{_beneath(content)}"
    return Judgement(True, message, id, [], skipped, session.flags)


def _binary_files(session: Session) -> list[Skipped]:
    """Release 0.1 did not list them as skipped."""
    with db.reading() as store:
        files = snapshots.files(store, session.session_id, session.round, "whole")
    return [Skipped(path=file.path, reason="binary or UTF-16") for file in files if file.additions is None]


def _beneath(content: Content) -> str:
    """What a pass does not speak for."""
    base = content.base
    if not content.base_is_known:
        return " No default branch is known, so nothing shows what it removes from one."
    if base.ahead_of:
        return f" Commits of {base.ref} that are not on {base.ahead_of} were not checked."
    if content.base_ref is None and base.branch is None and base.commit != content.repo.empty_tree:
        return " With no remote to compare with, earlier commits were not checked."
    return ""


def _strictly(passed: Judgement) -> Judgement:
    if not (passed.skipped or passed.flags):
        return passed
    counts = f"{count(files_in(passed.skipped), 'skipped file')} and {count(len(passed.flags), 'warning')}"
    message = f"Session {passed.session_id} accepted this content, but with {counts}, and --strict allows none."
    return replace(passed, passed=False, message=message)


def _never_reviewed(content: Content) -> Judgement:
    """It fails, naming what has changed since this branch's last accepted session, if there is one."""
    if session := next((it for it in remedies.branch_sessions(content.repo) if it.accepted and not it.paths), None):
        with suppress(Refusal):  # its base may be gone
            if changed := sources.of_code(session).differences(content.repo, content.tree):
                message = f"{count(len(changed), 'file')} changed since session {session.session_id}."
                return Judgement(False, message, session.session_id, changed)
    return Judgement(False, "No negotiation has agreed on this content.")


def _with_a_remedy(content: Content, failed: Judgement) -> Judgement:
    at_hand = content if content.source == "worktree" else content.in_the_work_tree()
    is_checked_out = content.commit is None or content.repo.parents == [content.commit]  # and no merge is under way
    if at_hand.tree == content.tree and is_checked_out:
        remedy = remedies.review_here(content, at_hand.base)
    else:
        verdict = _by_its_verdicts(at_hand)
        if verdict and verdict.passed and is_checked_out and not content.is_on_another_branch:
            remedy = remedies.add_the_rest(content, at_hand)
            failed = _lacks_a_part(content, at_hand, verdict.session_id)
        elif content.source == "staged":
            remedy = remedies.stage_and_review(content, at_hand, objected=bool(verdict and verdict.next_steps))
        else:
            remedy = remedies.review_elsewhere(content)
    return replace(failed, message=f"{failed.message} {remedy.text}", next_steps=remedy.commands)


def _lacks_a_part(content: Content, at_hand: Content, session_id: str | None) -> Judgement:
    changed = changed_paths(content.repo, content.tree, at_hand.tree)
    what = "the commit" if content.commit else "what is staged"
    message = f"Session {session_id} accepted the work tree, but {what} differs in {count(len(changed), 'file')}."
    return Judgement(False, message, session_id, changed)
