"""Finding sessions and consensus runs, and reading them."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from ..diff.changes import FileChange, PatchSet, Span
from ..errors import Refusal
from ..git.location import locate
from ..negotiation.session import Session, Status
from ..records.job import ConsensusJob
from ..records.turn import Turn
from ..store import db, pending_edits, sessions, snapshots, turns
from ..turns import control
from ..views import ConsensusRun, View

_MOST_CANDIDATES = 20
_LOOK_BACK = 500  # sessions that are searched for an open review
_WAIT_FOR_AN_EDIT_SECONDS = 5


def settle_interrupted_edit() -> None:
    """Finish or take back an edit to the user's files whose process has died, if there is one."""
    with db.reading() as store:
        if not pending_edits.exists(store):
            return
    from . import file_edits  # slow to import

    # Reading must work even on a full disk. The next edit is refused until this succeeds.
    with suppress(Refusal), file_edits.locked(_WAIT_FOR_AN_EDIT_SECONDS):
        pass


def get(session_id: str) -> View:
    """By its whole id. A turn whose worker has died is marked as lost here, at the first look."""
    settle_interrupted_edit()
    with db.reading() as store:
        view = _view(store, session_id)
    if any(control.notice_if_lost(turn).state != turn.state for turn in (*view.turns, *view.asides)):
        return get(session_id)
    return view


def _view(store: db.Db, session_id: str) -> View:
    stored = turns.with_asides(store, session_id)
    of_its_rounds = [turn for turn in stored if not turn.is_aside]
    return View(sessions.load(store, session_id), of_its_rounds, [turn for turn in stored if turn.is_aside])


def find(prefix: str | None, folder: Path = Path(), to_answer: bool = False) -> View:
    """By a unique prefix of its id or, with none, the newest of the folder's work tree and branch."""
    if prefix is not None:
        with db.reading() as store:
            ids = sessions.with_prefix(store, prefix.strip().lower())
        if not ids:
            raise sessions.not_found(prefix)
        return _only(ids, f"More than one session starts with {prefix!r}")
    if to_answer and (ids := awaiting_answer(folder)):
        return _only(ids, "More than one session on this branch awaits a reply")
    location = locate(folder)
    with db.reading() as store:
        ids = sessions.on_branch(store, str(location.root), location.branch, status=None, limit=1)
    if not ids:
        where = f"{location.root} on {location.branch}" if location.branch else location.root
        raise Refusal(
            "session_not_found",
            f"There is no session for {where}. Start one with `negotiator review`, or name one from "
            "`negotiator list --all`.",
        )
    return get(ids[0])


def _only(ids: list[str], problem: str) -> View:
    if len(ids) > 1:
        raise Refusal("ambiguous_session", f"{problem}: {', '.join(ids)}. Name the one that you mean.")
    return get(ids[0])


def passed_over(chosen: Session) -> Session | None:
    """The open review that someone who named no session may have meant. One of code comes before one of a plan."""
    if _is_open_review(chosen) and chosen.kind == "code":
        return None
    of_a_plan = None
    with db.reading() as store:
        beside = partial(sessions.on_branch, store, chosen.repo_root, chosen.branch, limit=_LOOK_BACK)
        over = {*beside(Status.ADVISED), *beside(Status.CLOSED)}
        others = (sessions.load(store, id) for id in beside(None) if id not in over)
        for review in filter(_is_open_review, others):
            if review.kind == "code":
                return review
            of_a_plan = of_a_plan or review
    return None if _is_open_review(chosen) else of_a_plan


def _is_open_review(session: Session) -> bool:
    return session.mode == "negotiate" and session.status != Status.CLOSED


def find_any(id: str | None, folder: Path = Path()) -> View | ConsensusRun:
    """As `find`, but the id may also be the whole id of a consensus run."""
    if id is not None and id.isalnum():
        with db.reading() as store:
            turn = turns.find(store, id.lower())
        if turn and turn.session_id is None:
            return _consensus_run(turn)
    return find(id, folder)


def find_to_cancel(id: str | None, folder: Path = Path()) -> View | ConsensusRun:
    """As `find_any`. With no id, a consensus that is running comes before a session in which nothing is."""
    if id is not None:
        return find_any(id, folder)
    running = [run for run in consensus_runs(locate(folder).root, _MOST_CANDIDATES) if run.turn.running]
    if not running:
        return find(None, folder)
    with suppress(Refusal):
        if (view := find(None, folder)).running:
            return view
    return running[0]


def awaiting_answer(folder: Path) -> list[str]:
    """The ids of the sessions on the folder's branch where it is the proposer's move, and that are not settled."""
    location = locate(folder)
    with db.reading() as store:
        return sessions.awaiting_answer(store, str(location.root), location.branch, _MOST_CANDIDATES)


def listing(root: Path | None, limit: int | None = None) -> tuple[list[View], int]:
    """A work tree's sessions, or everyone's, with those that need a person first; and how many there are."""
    repo_root = str(root) if root else None
    settle_interrupted_edit()
    with db.reading() as store:
        views = [_view(store, id) for id in sessions.listed(store, repo_root, limit)]
        total = sessions.total(store, repo_root)
    return [get(view.id) if view.running else view for view in views], total


def get_consensus(run_id: str) -> ConsensusRun:
    return _consensus_run(control.get(run_id))


def consensus_runs(root: Path, limit: int) -> list[ConsensusRun]:
    """A work tree's, newest first."""
    with db.reading() as store:
        stored = turns.without_session(store, str(root), limit)
    return [_consensus_run(turn) for turn in stored]


def _consensus_run(turn: Turn) -> ConsensusRun:
    turn = control.notice_if_lost(turn)
    assert isinstance(turn.job, ConsensusJob)
    return ConsensusRun(turn, turn.job)


def files(session_id: str, round: int, span: Span) -> list[FileChange]:
    with db.reading() as store:
        return snapshots.files(store, session_id, round, span)


def patch(file: FileChange, most: int = 0) -> bytes:
    with db.reading() as store:
        return snapshots.patch(store, file, most)


def patch_set(session_id: str, round: int, span: Span) -> PatchSet:
    """The files with all their patches, so that a viewer need not come back to the store."""
    with db.reading() as store:
        return snapshots.patch_set(store, session_id, round, span)


def plan(session: Session) -> str:
    """The text that a plan session's current round judges."""
    with db.reading() as store:
        return snapshots.content(store, session.session_id, session.round).decode()
