"""Sending the proposer's reply, which opens the next round with a new snapshot of the work."""

from collections.abc import Callable
from pathlib import Path

from .. import settings, sources
from ..base import clock
from ..base.text import series
from ..diff.changes import Capture
from ..errors import Refusal
from ..git.location import locate
from ..model.answer import Reply
from ..model.draft import Draft
from ..model.finding import THREAD
from ..model.session import AgentChoice, Session
from ..model.source import PartLimits, PlanSource, PullRequest, Snapshot, how_to_fix
from ..rules import flags, guards, ledger, machine
from ..rules.discussion import new_responses
from ..rules.events import Extend, Propose
from ..rules.seen import Seen
from ..rules.transitions import Move
from ..sources import plan as plan_source
from ..sources import team
from ..store import sessions
from ..store.database import Store
from ..views import PreparedReply, View
from . import budget, discussion, inheritance, queries, scheduling
from .transactions import acting_on, apply_with_snapshot, require_between_turns

Warn = Callable[[str], None]


def reply(
    store: Store,
    session_id: str,
    message: Reply,
    *,
    plan: str | None = None,
    plan_file: Path | None = None,
    head: str | None = None,
    answering: int | None = None,
    warn: Warn | None = None,
    choice: AgentChoice | None = None,
    seen: Seen | None = None,
    shown: Snapshot | None = None,
    allow_a_round: bool = False,
) -> View:
    """Post the proposer's message, with a new snapshot.

    `head` names another commit, for a review of a commit or a range. `answering` is the round that the writer last
    read, and `shown` is the work that they agreed to send. `choice` holds the options for the turn that will follow, so
    that nothing is posted if they would be refused. With `allow_a_round`, a person also allows one more round, and
    keeps their waivers.
    """
    with acting_on(store, session_id) as view:
        session = view.session
        if choice:
            scheduling.check_choice(view, choice, message.author)
        author = message.author  # the message itself may come to be that of a pull request's threads
        extension = Extend(1, author, keeps_waivers=True)
        if allow_a_round:
            session = machine.apply(session, extension)
        revised_plan = plan_source.read(plan_file) if plan_file else plan
        message, capture, cautions, bequests = preview_reply(store, session, message, revised_plan, head)
        inheritance.require_allowed(session, bequests, settings.combine(session, choice or AgentChoice()), author)
        budget.require_left(view, choice.token_budget if choice else None, author)  # no review could follow
        if warn:
            for caution in cautions:
                warn(caution)
        event = Propose(
            message,
            capture.snapshot,
            answering or session.round,
            clock.now(),
            capture.places,
            new_source=None if revised_plan is None else PlanSource(path=plan_source.path_to_read_again(plan_file)),
            branch=locate(Path(session.repo_root)).branch if session.judges_uncommitted_work else None,
            inherits=bool(bequests),
        )
        with store.writing() as db:
            before = sessions.load(db, session_id)
            if allow_a_round:
                sessions.apply(db, session_id, extension)
            apply_with_snapshot(db, session_id, event, capture)
            inheritance.bring_waivers_back(db, before)
            # These checks come second, because the rules' "someone else answered first" is the more useful refusal.
            if seen:
                seen.require_unchanged(before)
            require_between_turns(db, before)
            if shown and shown.digest != capture.snapshot.digest:
                changed = "Your work has changed since you looked, so nothing was sent. Look it over again."
                raise Refusal("invalid_transition", changed)
        if bequests:
            inheritance.catch_up(store, session_id, author, choice)
    return queries.get(store, session_id)


def preview_reply(
    store: Store, session: Session, message: Reply, plan: str | None = None, head: str | None = None
) -> PreparedReply:
    """Capture the work for the next round, and refuse a reply that the rules would not accept.

    Nothing is stored, except what has been said on the session's pull request.
    """
    guards.require_move(session, Move.PROPOSE)
    if head is not None and (reason := guards.why_no_other_head(session)):
        raise Refusal("bad_usage", f"{reason} Leave it out.")
    capture = sources.reader_for(store, session).capture(next_part_limits(session), plan, head)
    team.require_valid_edits(capture)
    cautions: list[str] = []
    session = discussion.refresh(store, session)
    if session.pull_request and not message.responses:
        message, cautions = _answer_from_threads(session, session.pull_request, message, capture)
    bequests = inheritance.find(store, session, capture)
    event = Propose(message, capture.snapshot, session.round, clock.now(), capture.places, inherits=bool(bequests))
    machine.apply(session, event)
    if not bequests or message.responses:  # a round that only inherits claims no fix
        cautions += _cautions(session, message, capture.snapshot)
    return PreparedReply(message, capture, cautions, bequests)


def preview_draft(store: Store, session: Session, draft: Draft, head: str | None = None) -> PreparedReply:
    """Preview the reply that a draft makes. If the draft takes no stance, changed work is sent as a revision."""
    message = draft.as_reply(session)
    if message.stance is None and not session.pull_request:  # there, the replies in its threads give the stance
        revision = preview_reply(store, session, message.model_copy(update={"disposition": "revised"}), head=head)
        if revision.capture.snapshot.is_new_after(session.snapshot):
            return revision
    return preview_reply(store, session, message, draft.plan, head)


def next_part_limits(session: Session) -> PartLimits:
    """Return the limits for cutting the next round's patch into parts."""
    try:
        return settings.load(session.choice).part_limits("negotiate")
    except Refusal:
        # Broken settings must not lose a reply. The turn reports them, and cuts the parts again once they are fixed.
        return PartLimits()


def _cautions(session: Session, message: Reply, snapshot: Snapshot) -> list[str]:
    cautions = []
    if not snapshot.is_new_after(session.snapshot) and flags.claims_a_change(session, message):
        caution = f"This claims a fix, but nothing has changed since round {session.round}. It will be flagged."
        advice = how_to_fix(session)
        cautions.append(f"{caution} {advice}" if advice else caution)
    due = [finding for finding in ledger.unanswered(session, message.responses) if not finding.is_from_tests]
    unanswered = [finding.id for finding in due if finding.blocking]
    is_a_plain_revision = message.stance == "revised" and not message.responses  # the work answers every finding
    if unanswered and not (is_a_plain_revision or session.other_author):
        verb = "blocks" if len(unanswered) == 1 else "block"
        cautions.append(f"You haven't answered {series(unanswered)}, which {verb} the review.")
    return cautions


# Answers from a pull request's threads


def _answer_from_threads(
    session: Session, pull: PullRequest, message: Reply, capture: Capture
) -> tuple[Reply, list[str]]:
    """Return the reply with a response for each of our threads that has new comments, and cautions about that.

    Refuse if the content is unchanged and nobody has said anything.
    """
    responses = new_responses(session)
    message = message.model_copy(update={"responses": responses})
    cautions = list(session.discussion.ignored) if session.discussion else []
    if responses:
        message.author = THREAD
        ids = ", ".join(response.finding for response in responses)
        cautions.insert(0, f"Answered from the threads of #{pull.number}: {ids}.")
    if message.stance is None and capture.snapshot.is_new_after(session.snapshot):
        message.disposition = "revised"
    elif message.stance is None and responses:
        message.disposition = "pushback"  # the work stays as it is
    if message.stance is None and not message.body.strip():
        problem = f"#{pull.number} has no new content, and no new reply in our threads, since round {session.round}."
        advice = "Try again when it has."
        if not session.other_author:
            advice = "Reply again when it has, or answer here with --fixed or --pushback."
        raise Refusal("nothing_to_review", " ".join([problem, *cautions, advice]))
    return message, cautions
