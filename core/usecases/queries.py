"""Finding sessions and consensus runs, and reading them."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from .. import turn_control
from ..diff.changes import FileChange, PatchSet
from ..errors import Refusal
from ..git.location import locate
from ..model.job import ConsensusJob
from ..model.session import Session, Status
from ..model.source import Span
from ..model.turn import Turn
from ..store import pending_edits, sessions, snapshots, turns
from ..store.database import Connection, Store
from ..views import ConsensusRun, View

_MOST_CANDIDATES = 20
_LOOK_BACK = 500  # sessions that are searched for an open review
_WAIT_FOR_AN_EDIT_SECONDS = 5


def settle_interrupted_edit(store: Store) -> None:
    """Finish or take back an edit to the user's files whose process has died, if there is one."""
    with store.reading() as db:
        if not pending_edits.exists(db):
            return
    from . import file_edits  # slow to import

    # Reading must work even on a full disk. The next edit is refused until this succeeds.
    with suppress(Refusal), file_edits.locked(store, _WAIT_FOR_AN_EDIT_SECONDS):
        pass


def get(store: Store, session_id: str) -> View:
    """By its whole id. A turn whose worker has died is marked as lost here, at the first look."""
    settle_interrupted_edit(store)
    with store.reading() as db:
        view = _view(db, session_id)
    if any(turn_control.notice_if_lost(store, turn).state != turn.state for turn in (*view.turns, *view.side_jobs)):
        return get(store, session_id)
    return view


def _view(db: Connection, session_id: str) -> View:
    stored = turns.with_side_jobs(db, session_id)
    of_its_rounds = [turn for turn in stored if not turn.is_side_job]
    return View(sessions.load(db, session_id), of_its_rounds, [turn for turn in stored if turn.is_side_job])


def find(store: Store, prefix: str | None, folder: Path = Path(), to_answer: bool = False) -> View:
    """By a unique prefix of its id or, with none, the newest of the folder's work tree and branch."""
    if prefix is not None:
        with store.reading() as db:
            ids = sessions.with_prefix(db, prefix.strip().lower())
        if not ids:
            raise sessions.not_found(prefix)
        return _only(store, ids, f"More than one session starts with {prefix!r}")
    if to_answer and (ids := awaiting_answer(store, folder)):
        return _only(store, ids, "More than one session on this branch awaits a reply")
    location = locate(folder)
    with store.reading() as db:
        ids = sessions.on_branch(db, str(location.root), location.branch, status=None, limit=1)
    if not ids:
        where = f"{location.root} on {location.branch}" if location.branch else location.root
        raise Refusal(
            "session_not_found",
            f"There is no session for {where}. Start one with `negotiator review`, or name one from "
            "`negotiator list --all`.",
        )
    return get(store, ids[0])


def _only(store: Store, ids: list[str], problem: str) -> View:
    if len(ids) > 1:
        raise Refusal("ambiguous_session", f"{problem}: {', '.join(ids)}. Name the one that you mean.")
    return get(store, ids[0])


def passed_over(store: Store, chosen: Session) -> Session | None:
    """The open review that someone who named no session may have meant. One of code comes before one of a plan."""
    if _is_open_review(chosen) and chosen.kind == "code":
        return None
    of_a_plan = None
    with store.reading() as db:
        beside = partial(sessions.on_branch, db, chosen.repo_root, chosen.branch, limit=_LOOK_BACK)
        over = {*beside(Status.ADVISED), *beside(Status.CLOSED)}
        others = (sessions.load(db, id) for id in beside(None) if id not in over)
        for review in filter(_is_open_review, others):
            if review.kind == "code":
                return review
            of_a_plan = of_a_plan or review
    return None if _is_open_review(chosen) else of_a_plan


def _is_open_review(session: Session) -> bool:
    return session.mode == "negotiate" and session.status != Status.CLOSED


def find_any(store: Store, id: str | None, folder: Path = Path()) -> View | ConsensusRun:
    """As `find`, but the id may also be the whole id of a consensus run."""
    if id is not None and id.isalnum():
        with store.reading() as db:
            turn = turns.find(db, id.lower())
        if turn and turn.session_id is None:
            return _consensus_run(store, turn)
    return find(store, id, folder)


def find_to_cancel(store: Store, id: str | None, folder: Path = Path()) -> View | ConsensusRun:
    """As `find_any`. With no id, a consensus that is running comes before a session in which nothing is."""
    if id is not None:
        return find_any(store, id, folder)
    running = [run for run in consensus_runs(store, locate(folder).root, _MOST_CANDIDATES) if run.turn.running]
    if not running:
        return find(store, None, folder)
    with suppress(Refusal):
        if (view := find(store, None, folder)).running:
            return view
    return running[0]


def awaiting_answer(store: Store, folder: Path) -> list[str]:
    """The ids of the sessions on the folder's branch where it is the proposer's move, and that are not settled."""
    location = locate(folder)
    with store.reading() as db:
        return sessions.awaiting_answer(db, str(location.root), location.branch, _MOST_CANDIDATES)


def listing(store: Store, root: Path | None, limit: int | None = None) -> tuple[list[View], int]:
    """A work tree's sessions, or everyone's, with those that need a person first; and how many there are."""
    repo_root = str(root) if root else None
    settle_interrupted_edit(store)
    with store.reading() as db:
        views = [_view(db, id) for id in sessions.listed(db, repo_root, limit)]
        total = sessions.total(db, repo_root)
    return [get(store, view.id) if view.running else view for view in views], total


def get_consensus(store: Store, run_id: str) -> ConsensusRun:
    return _consensus_run(store, turn_control.get(store, run_id))


def consensus_runs(store: Store, root: Path, limit: int) -> list[ConsensusRun]:
    """A work tree's, newest first."""
    with store.reading() as db:
        stored = turns.without_session(db, str(root), limit)
    return [_consensus_run(store, turn) for turn in stored]


def _consensus_run(store: Store, turn: Turn) -> ConsensusRun:
    turn = turn_control.notice_if_lost(store, turn)
    assert isinstance(turn.job, ConsensusJob)
    return ConsensusRun(turn, turn.job)


def files(store: Store, session_id: str, round: int, span: Span) -> list[FileChange]:
    with store.reading() as db:
        return snapshots.files(db, session_id, round, span)


def patch(store: Store, file: FileChange, most: int = 0) -> bytes:
    with store.reading() as db:
        return snapshots.patch(db, file, most)


def patch_set(store: Store, session_id: str, round: int, span: Span) -> PatchSet:
    """The files with all their patches, so that a viewer need not come back to the store."""
    with store.reading() as db:
        return snapshots.patch_set(db, session_id, round, span)


def plan(store: Store, session: Session) -> str:
    """The text that a plan session's current round judges."""
    with store.reading() as db:
        return snapshots.content(db, session.session_id, session.round).decode()
