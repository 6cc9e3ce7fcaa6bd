"""The rule of plain `check`: the latest verdict on these very bytes must accept them, having seen all their change."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from .. import sources
from ..base.text import count, short_series
from ..diff.changes import FileChange
from ..errors import Refusal
from ..git import exclusions
from ..git.diffs import changed_paths
from ..git.repository import Repository
from ..model.session import Session
from ..model.source import Skipped
from ..present import proof_wording, source_wording, wording
from ..rules import verdicts
from ..sources.worktree import newly_left_out
from ..store import sessions, snapshots
from ..store.database import Store
from . import covering, excludes, remedies
from .content import Content
from .judgement import Judgement


def judge(store: Store, content: Content) -> Judgement:
    judgement = by_its_verdicts(store, content) or _never_reviewed(store, content)
    return judgement if judgement.passed or judgement.next_steps else _with_a_remedy(store, content, judgement)


def spoke_on(store: Store, repo: Repository, tree: str) -> Iterator[tuple[Session, bool]]:
    """Latest first, and whether each only advised."""
    with store.reading() as db:
        spoken = sessions.verdicts_on(db, str(repo.common_dir), tree)
    for id, is_advice in spoken:
        with store.reading() as db:
            session = sessions.load(db, id)
        if session.kind == "code":
            yield session, is_advice


def standing_objection(store: Store, content: Content) -> Judgement | None:
    """If the latest verdict on this very content was against it."""
    session = next(
        (session for session, is_advice in spoke_on(store, content.repo, content.tree) if not is_advice), None
    )
    return _objected(session, content.tree) if session and objects(session, content.tree) else None


def caveat_about_consults(store: Store, content: Content) -> str:
    """Names a consult that has objected to this content since its latest verdict."""
    for session, is_advice in spoke_on(store, content.repo, content.tree):
        if not is_advice:
            break
        if objects(session, content.tree):
            return f" Consult {session.session_id} has since objected."
    return ""


def by_its_verdicts(store: Store, content: Content) -> Judgement | None:
    """An objection ends every pass before it. Of the passes since, the one with the least to warn of counts."""
    judgements, consults = [], []
    for session, is_advice in spoke_on(store, content.repo, content.tree):
        if is_advice:
            consults += [session.session_id] if objects(session, content.tree) else []
        elif is_accepted(session) and session.snapshot.digest == content.tree:
            judgement = _accepted(store, content, session)
            if judgement.passed and consults:
                judgement = replace(judgement, reason=f"{judgement.reason} Consult {consults[0]} has since objected.")
            if judgement.is_clean:
                return judgement
            judgements.append(judgement)
        elif objects(session, content.tree):
            judgements.append(_objected(session, content.tree))
            break
    passes = [judgement for judgement in judgements if judgement.passed]
    return min(passes, key=lambda it: not it.is_clean, default=judgements[0] if judgements else None)


def is_accepted(session: Session) -> bool:
    """Return whether the session's latest round counts as an acceptance."""
    return verdicts.standing_verdict(session, session.round) == "accepted"


def objects(session: Session, tree: str) -> bool:
    """Whether its last word on this content was against it."""
    round = verdicts.last_word(session, tree)
    return round is not None and verdicts.standing_verdict(session, round) == "objected"


def _objected(session: Session, tree: str) -> Judgement:
    id, is_current = session.session_id, session.snapshot.digest == tree
    standing = f"{wording.headline(session)}." if is_current else "It has gone on with other content."
    message = f"Session {id} saw this content, but did not accept it. {standing}"
    return remedies.read(session).added_to(Judgement(False, message, id, [], session.snapshot.skipped, session.flags))


def _accepted(store: Store, content: Content, session: Session) -> Judgement:
    id = session.session_id
    rules_commit = content.standing_excludes.rules_commit
    also_skipped = covering.skipped_if_covered(store, content.repo, session, content.base.commit, rules_commit)
    with store.reading() as db:
        files = snapshots.files(db, id, session.round, "whole")
    # Release 0.1 did not list binary files as skipped.
    binary = [Skipped(path=file.path, reason="binary") for file in files if file.additions is None]
    entries = binary + (also_skipped or []) + session.snapshot.skipped + content.left_out
    skipped = list({entry.path: entry for entry in entries}.values())
    if unnamed := newly_left_out(session.snapshot, content.left_out):
        message = f"{count(len(unnamed), 'skipped file')} changed since session {id}."
        return Judgement(False, message, id, unnamed, skipped, session.flags)
    if unshown := session.snapshot.unshown:
        message = f"Session {id} accepted this content, but no reviewer was shown {count(len(unshown), 'file')} of it."
        return remedies.show_the_rest(session).added_to(Judgement(False, message, id, [], skipped, session.flags))
    if also_skipped is None:
        gap = f"saw only part of the change against {source_wording.base(content.base.ref)}"
        if session.paths:
            gap = f"saw only {short_series(session.paths)}"
        elif not content.base_is_known:
            gap = "no default branch is known, so nothing shows that it saw the whole change"
        return Judgement(False, f"Session {id} accepted this content, but {gap}.", id, [], skipped, session.flags)
    if hidden := content.excuses.lacking(session, _not_shown(content, session, files, also_skipped)):
        return Judgement(False, unread_files(session, hidden), id, hidden, skipped, session.flags)
    message = f"{wording.headline(session)}, on this exact content (session {id})."
    if told := wording.earlier_waivers(session):
        message += f" Its reviewer was {told}."
    message += caveat_about_the_base(content)
    unconfirmed = proof_wording.unconfirmed(session, session.round)
    return Judgement(True, message, id, [], skipped, session.flags, sessions=[id], unconfirmed=unconfirmed)


def _not_shown(content: Content, session: Session, files: list[FileChange], also_skipped: list[Skipped]) -> list[str]:
    """List the changed files of which the session's last round showed no text."""
    withheld = {entry.path for entry in session.snapshot.skipped if entry.withholds_its_patch}
    withheld |= {entry.path for entry in also_skipped if entry.kind == "too_large"}
    as_text = (file for file in files if file.additions is not None and file.path not in withheld)
    shown = {path for file in as_text for path in file.paths}
    return [path for path in content.excuses.changed if path not in shown]


def unread_files(session: Session, paths: list[str]) -> str:
    """Say that an acceptance skipped text which no person excluded."""
    reason = f"Session {session.session_id} skipped {count(len(paths), 'file')} whose text no reviewer was shown."
    if any(exclusions.glob_matches(glob, path) for glob in excludes.by_an_agent(session) for path in paths):
        reason += " An agent's exclude does not count: only a person can give one."
    return reason


def caveat_about_the_base(content: Content) -> str:
    """What a pass does not speak for."""
    base = content.base
    if not content.base_is_known:
        return " No default branch is known, so nothing shows what it removes from one."
    if content.base_ref is None and base.branch is None and base.commit != content.repo.empty_tree:
        return " With no remote to compare with, earlier commits were not checked."
    return ""


def _never_reviewed(store: Store, content: Content) -> Judgement:
    """It fails, naming what has changed since this branch's last accepted session, if there is one."""
    if session := next(
        (it for it in remedies.branch_sessions(store, content.repo) if is_accepted(it) and not it.paths), None
    ):
        with suppress(Refusal):  # its base may be gone
            if changed := sources.of_code(store, session).differences(content.repo, content.tree):
                message = f"{count(len(changed), 'file')} changed since session {session.session_id}."
                return Judgement(False, message, session.session_id, changed)
    return Judgement(False, "No negotiation has agreed on this content.")


def _with_a_remedy(store: Store, content: Content, failed: Judgement) -> Judgement:
    work_tree = content if content.source == "worktree" else content.in_the_work_tree()
    is_checked_out = content.commit is None or content.repo.parents == [content.commit]  # and no merge is under way
    if work_tree.tree == content.tree and is_checked_out:
        remedy = remedies.review_here(store, content, work_tree)
    else:
        verdict = by_its_verdicts(store, work_tree)
        if verdict and verdict.passed and is_checked_out and not content.is_on_another_branch:
            remedy = remedies.add_the_rest(content, work_tree)
            failed = _lacks_a_part(content, work_tree, verdict.session_id)
        else:
            remedy = remedies.review(content, remedies.review_all(content))
    return remedy.added_to(failed)


def _lacks_a_part(content: Content, work_tree: Content, session_id: str | None) -> Judgement:
    changed = changed_paths(content.repo, content.tree, work_tree.tree)
    what = "the commit" if content.commit else "what is staged"
    message = f"Session {session_id} accepted the work tree, but {what} differs in {count(len(changed), 'file')}."
    return Judgement(False, message, session_id, changed)
