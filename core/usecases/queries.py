"""Finding, reading and waiting for sessions and consensus runs.

Loading a session also repairs what a dead process left: it fails the turn of a lost worker, and recovers a
half-made edit. Every front end imports this module at start-up, so it must not import GitPython, the sources, the
agents or the settings.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from .. import turn_control
from ..diff.changes import FileChange, PatchSet
from ..errors import Refusal
from ..git.location import Lineage, locate
from ..model.finding import Finding
from ..model.job import ConsensusJob
from ..model.session import Session, Status
from ..model.source import Span
from ..model.turn import Progress, Turn
from ..store import pending_edits, sessions, snapshots, turns
from ..store.database import Connection, Store
from ..views import ConsensusRun, View

_MAX_CANDIDATES = 20
_MAX_SESSIONS_SEARCHED = 500
_WAIT_FOR_AN_EDIT_SECONDS = 5

# Sessions


def get(store: Store, session_id: str) -> View:
    """Load a session by its whole id. If a turn's worker has died, the turn is marked as failed first."""
    recover_interrupted_edit(store)
    with store.reading() as db:
        view = _view(db, session_id)
    for turn in (*view.turns, *view.side_jobs):
        if turn_control.fail_if_worker_died(store, turn).state != turn.state:
            return get(store, session_id)
    return view


def _view(db: Connection, session_id: str) -> View:
    stored = turns.in_session(db, session_id)
    side_jobs = [turn for turn in stored if turn.is_side_job]
    return View(sessions.load(db, session_id), [turn for turn in stored if not turn.is_side_job], side_jobs)


def recover_interrupted_edit(store: Store) -> None:
    """Finish or take back an edit to the user's files whose process has died, if there is one."""
    with store.reading() as db:
        if not pending_edits.exists(db):
            return
    from . import file_edits  # this imports the sources

    with suppress(Refusal):  # reading must work even if this fails, as it may on a full disk
        file_edits.recover(store, _WAIT_FOR_AN_EDIT_SECONDS)


def find(store: Store, prefix: str | None, folder: Path = Path(), to_answer: bool = False) -> View:
    """Find a session by a unique prefix of its id or, without one, the newest on the folder's branch.

    With `to_answer`, a session that awaits a reply is preferred to the newest.
    """
    if prefix is not None:
        ids = ids_with_prefix(store, prefix)
        if not ids:
            raise sessions.not_found(prefix)
        return _only(store, ids, f"More than one session starts with {prefix!r}")
    if to_answer and (ids := awaiting_answer(store, folder)):
        return _only(store, ids, "More than one session on this branch awaits a reply")
    location = locate(folder)
    with store.reading() as db:
        ids = sessions.on_branch(db, str(location.root), location.lineage, status=None, limit=1)
    if not ids:
        where = f"{location.root} on {location.branch}" if location.branch else location.root
        advice = "Start one with `negotiator review`, or name one from `negotiator list --all`."
        raise Refusal("session_not_found", f"There is no session for {where}. {advice}")
    return get(store, ids[0])


def ids_with_prefix(store: Store, prefix: str) -> list[str]:
    with store.reading() as db:
        return sessions.with_prefix(db, prefix.strip().lower())


def _only(store: Store, ids: list[str], problem: str) -> View:
    if len(ids) > 1:
        raise Refusal("ambiguous_session", f"{problem}: {', '.join(ids)}. Name the one that you mean.")
    return get(store, ids[0])


def awaiting_answer(store: Store, folder: Path) -> list[str]:
    """List the ids of the unsettled sessions on the folder's branch in which it is the proposer's move."""
    location = locate(folder)
    with store.reading() as db:
        return sessions.awaiting_answer(db, str(location.root), location.lineage, _MAX_CANDIDATES)


def passed_over(store: Store, chosen: Session) -> Session | None:
    """Return an open review that the user may have meant instead of the `chosen` session. Code comes before plans."""
    if chosen.is_open_review and chosen.kind == "code":
        return None
    plan_review = None
    with store.reading() as db:

        def ids_on_branch(status: Status | None) -> list[str]:
            return sessions.on_branch(
                db, chosen.repo_root, Lineage([chosen.branch], chosen.branch_creation), status, _MAX_SESSIONS_SEARCHED
            )

        ended = {*ids_on_branch(Status.ADVISED), *ids_on_branch(Status.CLOSED)}
        others = (sessions.load(db, id) for id in ids_on_branch(None) if id not in ended)
        for review in (other for other in others if other.is_open_review):
            if review.kind == "code":
                return review
            plan_review = plan_review or review
    return None if chosen.is_open_review else plan_review


def open_reviews(store: Store, folder: Path, limit: int) -> list[View]:
    """List the reviews on the folder's branch that can be continued, the newest first."""
    from . import retired  # the other commands do not need it

    location = locate(folder)
    with store.reading() as db:
        ids = sessions.on_branch(db, str(location.root), location.lineage, None, _MAX_SESSIONS_SEARCHED)
        open_ids = list(islice((id for id in ids if sessions.load(db, id).is_open_review), limit))
    views = [get(store, id) for id in open_ids]
    retirements = retired.find(store, [view.session for view in views])
    return [view for view in views if view.running or view.id not in retirements]


def review_command(session: Session) -> str | None:
    """Return the `negotiator review` that continues a session from the current folder, if one does."""
    if session.review_command is None:
        return None
    location = locate(Path())
    names_files = session.paths or session.exclude  # those are relative to the root
    if str(location.root) != session.repo_root or (names_files and Path.cwd() != location.root):
        return None
    if session.pull_request or location.lineage.includes(session.branch, session.branch_creation):
        return session.review_command
    return None


def listing(store: Store, root: Path | None, limit: int | None = None) -> tuple[list[View], int]:
    """Return the sessions of one work tree or of all, the most urgent first, and their number without the limit."""
    repo_root = str(root) if root else None
    with store.reading() as db:
        ids, total = sessions.listed(db, repo_root, limit), sessions.total(db, repo_root)
    return get_all(store, ids), total


def get_all(store: Store, ids: list[str]) -> list[View]:
    """Load some sessions, leaving out any that has just been deleted."""
    recover_interrupted_edit(store)
    with store.reading() as db:
        views = [_view(db, id) for id in ids if sessions.exists(db, id)]
    return [get(store, view.id) if view.running else view for view in views]


def deferred(store: Store, root: Path | None) -> list[tuple[Session, Finding]]:
    """List the deferred findings that no round has resolved, of one work tree or of all, newest session first."""
    found = []
    with store.reading() as db:
        for id in sessions.with_decisions(db, str(root) if root else None):
            session = sessions.load(db, id)
            found += [
                (session, finding) for finding in session.waived_findings if session.waiver(finding) == "deferred"
            ]
    return found


# Waiting for turns


class TurnUpdate(NamedTuple):
    turn: Turn
    steps: list[Progress]  # only the steps since the last update


def watch(store: Store, view: View) -> Iterator[TurnUpdate]:
    """Follow the session's turns until none is running. Empty updates are yielded too, so that a caller can stop."""
    while turn := view.running:
        for steps in turn_control.poll(store, turn.id):
            yield TurnUpdate(turn, steps)
        view = get(store, view.id)


def wait(store: Store, view: View) -> View:
    """Return the session once no turn is running."""
    for _ in watch(store, view):
        pass
    return get(store, view.id)


# Consensus runs


def find_any(store: Store, id: str | None) -> View | ConsensusRun:
    """Find a consensus run by its whole id, or else a session as `find` does."""
    if id is not None and id.isalnum():
        with store.reading() as db:
            turn = turns.find(db, id.lower())
        if turn and turn.session_id is None:
            return consensus_run(store, turn)
    return find(store, id)


def find_to_cancel(store: Store, id: str | None) -> View | ConsensusRun:
    """Find what to cancel. Without an id, a running consensus is preferred to a session that has no running turn."""
    if id is not None:
        return find_any(store, id)
    running = [run for run in consensus_runs(store, locate(Path()).root, _MAX_CANDIDATES) if run.turn.running]
    if not running:
        return find(store, None)
    with suppress(Refusal):
        view = find(store, None)
        if view.running:
            return view
    return running[0]


def get_consensus(store: Store, run_id: str) -> ConsensusRun:
    return consensus_run(store, turn_control.get(store, run_id))


def consensus_runs(store: Store, root: Path, limit: int) -> list[ConsensusRun]:
    """List a work tree's consensus runs, the newest first."""
    with store.reading() as db:
        stored = turns.without_session(db, [str(root)], limit)
    return [consensus_run(store, turn) for turn in stored]


def consensus_run(store: Store, turn: Turn) -> ConsensusRun:
    turn = turn_control.fail_if_worker_died(store, turn)
    assert isinstance(turn.job, ConsensusJob)
    return ConsensusRun(turn, turn.job)


# A round's content


def files(store: Store, session_id: str, round: int, span: Span) -> list[FileChange]:
    with store.reading() as db:
        return snapshots.files(db, session_id, round, span)


def patch(store: Store, file: FileChange) -> bytes:
    with store.reading() as db:
        return snapshots.patch(db, file)


def patch_set(store: Store, session_id: str, round: int, span: Span) -> PatchSet:
    """Load the files with all their patches, so that a viewer need not come back to the store."""
    with store.reading() as db:
        return snapshots.patch_set(db, session_id, round, span)


def plan(store: Store, session: Session) -> str:
    """Return the text of the plan that the current round reviews."""
    with store.reading() as db:
        return snapshots.content(db, session.session_id, session.round).decode()
