"""Whether a session's acceptance still speaks for the work."""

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
from . import covering, exact


def stale(store: Store, session: Session) -> list[str]:
    """The files that have changed since it agreed or was settled. None, where the work is no longer at hand."""
    if session.accepted:
        with suppress(Refusal):
            return sources.of(store, session).changed_files()
    return []


def overtaken(store: Store, session: Session) -> str | None:
    """Why an acceptance no longer stands, though the files are as it saw them."""
    if verdicts.standing_verdict(session, session.round) is None:
        return "An earlier release accepted this over a failed run, or from a reviewer that could read nothing."
    if session.kind != "code":
        return None
    snapshot = session.snapshot
    with open_repository(locate(Path(session.repo_root))) as repo:
        for other, is_advice in exact.spoke_on(store, repo, snapshot.digest):
            if other.session_id == session.session_id:
                break
            if not is_advice and exact.objects(other, snapshot.digest):
                return f"Session {other.session_id} has since requested changes to the same content."
        if session.judges_commits or session.paths:  # it says nothing of the branch that is checked out, as a whole
            return None
        repo.unpack(sources.of_code(store, session).stored_content(session.round))
        fork = advance(repo, session.base_branch, snapshot, snapshot.digest)
        if covering.skipped_if_covered(store, repo, session, fork) is None:
            return (
                f"A merge or rebase has since made it undo work on {source_wording.base(session.base_ref)}, unreviewed."
            )
    return None
