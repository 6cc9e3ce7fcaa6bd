"""Whether a session's acceptance still holds for the work as it is now."""

from contextlib import suppress
from pathlib import Path

from .. import sources
from ..errors import Refusal
from ..git.base import advance
from ..git.location import locate
from ..git.repository import open_repository
from ..model.session import Session
from ..present import source_wording
from ..rules import verdicts
from ..store.database import Store
from .decision import objects_to
from .load import StoredRecords, compare_patch


def stale(store: Store, session: Session) -> list[str]:
    """List the files that have changed since the session accepted, or none if the work is gone."""
    if session.outcome().is_accepted:
        with suppress(Refusal):
            return sources.reader_for(store, session).changed_files()
    return []


def overtaken(store: Store, session: Session) -> str | None:
    """Say why an acceptance no longer holds though its files are unchanged, or return None if it does."""
    if verdicts.standing_verdict(session, session.round) is None:
        return "An earlier release accepted this over a failed run, or from a reviewer that could read nothing."
    if session.kind != "code":
        return None
    snapshot = session.snapshot
    with open_repository(locate(Path(session.repo_root))) as repo:
        records = StoredRecords(store, repo)
        for other, is_consult in records.sessions_on(snapshot.digest):
            if other.session_id == session.session_id:
                break
            if not is_consult and objects_to(other, snapshot.digest):
                return f"Session {other.session_id} has since requested changes to the same content."
        if session.judges_commits or session.paths:  # such a review never vouched for the whole branch
            return None
        records.unpack(session.session_id, session.round)
        current_base = advance(repo, session.base_branch, snapshot, snapshot.digest)
        if not compare_patch(records, session, current_base).has_whole_change:
            base_name = source_wording.base_name(session.base_ref)
            return f"A merge or rebase has since made it undo work on {base_name}, unreviewed."
    return None
