"""Which sessions need the user. Home, the key for the next session, `list` and its status line all ask here."""

from collections.abc import Mapping, Sequence
from enum import Enum, StrEnum, auto

from ..model.session import Session, Status
from ..model.source import branch_under_review
from ..model.turn import Turn


class State(Enum):
    """A state says what a session or a consensus run is waiting for, or how it ended. Lists show one on each row."""

    RUNNING = auto()
    YOUR_MOVE = auto()
    AUTHORS_MOVE = auto()  # the user has posted their review of someone else's pull request
    DEADLOCKED = auto()
    UPHELD = auto()  # a deadlock in which the user has ruled on everything, and some of it stands
    FAILED = auto()
    CANCELLED = auto()
    AWAITING_REVIEW = auto()  # with no turn running, as when the reviewer posts through MCP
    ACCEPTED = auto()
    DELIVERED = auto()  # advice or a plan, which calls for no answer
    STALE = auto()
    ENDED = auto()  # closed, taken over or retired

    @property
    def needs_the_user(self) -> bool:
        return self in (State.YOUR_MOVE, State.DEADLOCKED, State.FAILED)


class Retirement(StrEnum):
    """Why an open session no longer matters. It is worked out each time, so putting a branch back undoes it."""

    WORKTREE_DELETED = "worktree gone"
    BRANCH_DELETED = "branch deleted"
    MERGED = "merged"
    REPLACED = "replaced"


def session_state(session: Session, unfinished: Turn | None) -> State:
    """Say where a session stands. `unfinished` is its latest turn, if that is running, failed or was cancelled."""
    if unfinished and unfinished.running:
        return State.RUNNING
    if session.has_ended:
        return State.ENDED
    if session.outcome().is_accepted:
        return State.ACCEPTED
    if unfinished and unfinished.state == "failed":
        return State.FAILED
    if session.status == Status.AWAITING_REVIEWER:
        return State.CANCELLED if unfinished else State.AWAITING_REVIEW
    if session.status == Status.AWAITING_PROPOSER:
        return State.AUTHORS_MOVE if session.awaits_its_author else State.YOUR_MOVE
    if session.status == Status.DEADLOCKED:
        return State.DEADLOCKED if session.urgency else State.UPHELD
    return State.DELIVERED


def consensus_state(turn: Turn) -> State:
    states = {"running": State.RUNNING, "succeeded": State.DELIVERED, "failed": State.FAILED}
    return states.get(turn.state, State.CANCELLED)


def retirement(session: Session, later: Sequence[Session], retirements: Mapping[str, Retirement]) -> Retirement | None:
    """Say why a session no longer matters, if it doesn't.

    `later` are the newer sessions of its branch. `retirements` has those that git shows to be merged or deleted.
    """
    if session.session_id in retirements:
        return retirements[session.session_id]
    if session.git_dir and branch_under_review(session, session.snapshot) is None:
        # One detached HEAD after another may be quite different work.
        later = [other for other in later if other.snapshot.head == session.snapshot.head]
    # Git can't tell that a plan or a single commit has been merged, but the review of the whole branch shows it.
    if session.kind == "plan" or session.judges_commits or not session.objections:
        merged = [other for other in later if retirements.get(other.session_id) == Retirement.MERGED]
        if any(map(_reviews_a_whole_topic_branch, merged)):
            return Retirement.MERGED
    if session.urgency and any(_replaces(other, session) for other in later):
        return Retirement.REPLACED
    return None


def _reviews_a_whole_topic_branch(session: Session) -> bool:
    """Tell whether a merge of this work ends its branch. Work on `main` that is pushed to `origin/main` does not."""
    if session.judges_commits or session.paths or session.source.kind == "staged":
        return False
    return not f"/{session.base_branch}".endswith(f"/{session.branch}")


def _replaces(later: Session, session: Session) -> bool:
    """Tell whether a later session has asked again all that this one asked."""
    if later.mode != session.mode or later.kind != session.kind or later.plan_path != session.plan_path:
        return False
    if session.kind == "plan" and session.plan_path is None:  # nothing shows that it is the same plan
        return False
    if later.paths and later.paths != session.paths:
        return False
    has_same_extent = _extent(later) == _extent(session)
    if not session.objections:
        is_of_the_whole_branch = later.source.kind == "worktree" and later.base_branch is not None
        return has_same_extent or is_of_the_whole_branch
    if session.source.kind == "staged":  # its files may only have been unstaged
        return False
    # Objections normally move to the later review. They stay behind if their files have left the change, or if an
    # earlier release stored both sessions. Then only a verdict on the same extent of the work speaks for them.
    return has_same_extent and later.last_message("reviewer") is not None


def _extent(session: Session) -> tuple[object, ...]:
    base = session.base_branch or session.snapshot.base_commit
    return session.source.kind, base, set(session.exclude), session.denied
