"""A round is posted only on the very content that it judged."""

from ... import sources
from ...errors import Refusal
from ...forges import gh, reviews
from ...forges.pull_requests import PullRequestState
from ...git.repository import open_repository
from ...model.session import Session, Status
from ...present.phrases import review_command
from ...store.database import Store


def has_reviewed(store: Store, session: Session, state: PullRequestState, api: gh.Api) -> bool:
    """By tree, so that a commit made after the review, or a reworded one, is the same content."""
    snapshot = session.snapshot
    if session.judges_commits and snapshot.head == state.head:
        return True
    with open_repository(sources.of(store, session).locate()) as repo:
        tree = repo.resolve(state.head, "tree")
    return snapshot.digest == (tree or reviews.tree_of(api, state.pull_request, state.head))


def moved(session: Session, state: PullRequestState) -> Refusal:
    pull, id = state.pull_request, session.session_id
    afresh = f"`{review_command('--pr', pull.url)}`"
    if pull != session.pull_request:
        next_step = f"Push exactly what was reviewed and post again, or review its head with {afresh}."
    elif _takes_another_round(session):
        next_step = f"Have the new head reviewed with `negotiator reply {id}`, then post that round."
    else:
        next_step = f"Have the new head reviewed with {afresh}, then post that."
    return Refusal(
        "head_moved",
        f"The head of #{pull.number} is {state.head[:12]}, and that is not the content that round {session.round} "
        f"of {id} judged. {next_step}",
    )


def _takes_another_round(session: Session) -> bool:
    if session.status == Status.AGREED:  # it reopens only for a change within its paths
        return session.has_rounds_left and not session.paths
    return session.status in (Status.AWAITING_PROPOSER, Status.ADVISED)
