"""Starting the turns in which an agent reviews or fixes findings.

Nothing here waits for an agent. Each function builds a `Turn` and gives it to `turn_control.launch`, which starts a
detached worker (core/worker.py). The worker runs the turn's job from core/jobs, and writes the result to the store.
"""

from collections.abc import Sequence
from dataclasses import replace

from .. import settings, sources, turn_control
from ..agents import installed
from ..base import agent_table
from ..base.agent_table import AgentInfo, Reviewer
from ..errors import Refusal
from ..model.finding import PERSON
from ..model.job import ProposeJob, QuestionJob, ReviewJob
from ..model.session import AgentChoice, Session, Status
from ..model.turn import ReadingProgress, Turn
from ..rules import authority, claims, guards, readings
from ..rules.budget import require_left
from ..rules.events import ChooseAgents, Hand, Recapture
from ..rules.guards import NextAction
from ..rules.seen import Seen
from ..rules.transitions import Move
from ..settings import Settings
from ..store import sessions, turns
from ..store.database import Connection, Store
from ..views import View
from . import budget, inheritance, proofs, queries
from .transactions import acting_on, apply_with_snapshot, between_turns

# The reviewer's turn


def start_review(
    store: Store,
    session_id: str,
    options: AgentChoice | None = None,
    *,
    just_captured: bool = False,
    author: str | None = None,
) -> View:
    """Start the reviewer's turn, unless a turn is already running.

    `just_captured` says that the round's snapshot was taken a moment ago, and need not be taken again.
    """
    options, author = options or AgentChoice(), author or installed.caller()
    with acting_on(store, session_id) as view:
        if view.running:
            return budget.record(store, view, options.token_budget, author)
        view.require(NextAction.REVIEW)
        _start_turn(store, view, options, author, just_captured)
    return queries.get(store, session_id)


def rehearse_review(
    copy: Store, session_id: str, options: AgentChoice, author: str, just_captured: bool
) -> Turn | None:
    """Do all that `start_review` does in a copy of the store, but return the turn instead of launching it."""
    return _start_turn(copy, queries.get(copy, session_id), options, author, just_captured, is_rehearsal=True)


def _start_turn(
    store: Store,
    view: View,
    options: AgentChoice,
    author: str,
    just_captured: bool,
    *,
    auto: bool = False,
    is_rehearsal: bool = False,
) -> Turn | None:
    """Launch the next turn, for the side whose move it is. Return None if another caller was first."""
    token_budget = budget.for_session(view.session, options.token_budget, author)
    options = options.model_copy(update={"token_budget": token_budget})
    is_review = view.session.status == Status.AWAITING_REVIEWER
    if is_review:
        view = _bring_up_to_date(store, view, options, author, just_captured)
    choice = settings.combine(view.session, options)
    # An agent may not run less proof than the last review did, whatever its own settings say.
    turn_choice = choice if author == PERSON else proofs.keep_last_proof(view, choice)
    effective = settings.load(choice)

    with store.writing() as db:
        if _has_a_new_turn(db, view):
            return None
        session = sessions.load(db, view.id)
        guards.require_move(session, Move.START_REVIEW if is_review else Move.PROPOSE)
        authority.check_choice(session, choice, effective.reviewers, proofs.last_proof(view), author)
        turn = _next_turn(db, session, turn_choice, effective, auto)
        if turn.calls:
            require_left(session, token_budget, view.usage)
        return turn if is_rehearsal else turn_control.launch(db, turn)


def _bring_up_to_date(store: Store, view: View, options: AgentChoice, author: str, just_captured: bool) -> View:
    """Take the open round's snapshot again, in case the work has changed, and inherit any findings on it."""
    session = view.session
    source = sources.reader_for(store, session)
    part_limits = settings.load(settings.combine(session, options)).part_limits(session.mode)
    if just_captured and source.is_divided_within(part_limits):
        return view
    check_choice(view, options, author)
    if capture := source.recapture(part_limits):
        with store.writing() as db:
            if _has_a_new_turn(db, view):
                return view
            apply_with_snapshot(db, view.id, Recapture(capture.snapshot, session.round, capture.places), capture)
    inheritance.catch_up(store, view.id, author, options)
    with store.reading() as db:
        return replace(view, session=sessions.load(db, view.id))


def _has_a_new_turn(db: Connection, view: View) -> bool:
    """Tell whether another caller has launched a turn since the view was loaded. It may even have finished."""
    return sum(not turn.is_side_job for turn in turns.in_session(db, view.id)) != len(view.turns)


def _next_turn(db: Connection, session: Session, choice: AgentChoice, effective: Settings, auto: bool) -> Turn:
    """Record the choice of agents in the session, and build a turn for the side whose move it is."""
    id = session.session_id
    if session.status == Status.AWAITING_REVIEWER:
        event = ChooseAgents(effective.pin_panel(choice), effective.reviewers)
        return _build_review_turn(sessions.apply(db, id, event), choice, effective, auto)
    sessions.apply(db, id, ChooseAgents(choice, session.reviewers))
    return _proposer_turn(ProposeJob(session_id=id, round=session.round + 1), session, effective, auto)


def _build_review_turn(session: Session, choice: AgentChoice, effective: Settings, auto: bool) -> Turn:
    """Build a turn with one reading for each reviewer and part. Readings that an earlier turn finished are kept."""
    models = effective.models_by_reviewer()
    finished = [pending.reading for pending in session.current.pending_readings]
    kept = [
        ReadingProgress(reviewer=done.reviewer, part=done.part, model=done.model, state="kept") for done in finished
    ]
    due = [
        ReadingProgress(reviewer=reading.reviewer, part=reading.part, model=models[reading.reviewer])
        for reading in readings.due(session)
    ]
    proof = proofs.settings_for_review(session, choice)
    job = ReviewJob(session_id=session.session_id, round=session.round, parallel=effective.parallel, proof=proof)
    turn = reviewer_turn(job, session, effective, due[0].reviewer if due else effective.reviewers[0])
    turn.readings = sorted(kept + due, key=lambda reading: readings.order(session, reading.reviewer, reading.part))
    turn.proving = proof is not None and not claims.claims_before_readings(session, proof.test).are_none
    turn.auto = auto
    return turn


def reviewer_turn(job: ReviewJob | QuestionJob, session: Session, effective: Settings, reviewer: str) -> Turn:
    agent, model = Reviewer.named(reviewer).agent, effective.models_by_reviewer()[reviewer]
    return Turn(
        job=job, agent=agent, model=model, effort=effective.effort, folder=session.repo_root, timeout=effective.timeout
    )


def check_choice(view: View, options: AgentChoice, author: str) -> None:
    """Refuse these options now if `start_review` would refuse them from this author."""
    choice = settings.combine(view.session, options)
    authority.check_choice(view.session, choice, settings.load(choice).reviewers, proofs.last_proof(view), author)


# The proposer agent's turns


def start_auto(
    store: Store,
    session_id: str,
    options: AgentChoice | None = None,
    *,
    just_captured: bool = False,
    seen: Seen | None = None,
) -> View:
    """Have agents make both sides' moves. Each turn starts the next, until the session ends or needs a person."""
    options, author = options or AgentChoice(), installed.caller()
    with acting_on(store, session_id) as view:
        session = view.session
        if seen:
            seen.require_unchanged(session)
        guards.require_editable_for_auto(session)
        if view.running and view.running.handed:
            raise Refusal("turn_running", f"{view.running.at_work}. Wait for it, and then run this again.")
        if guards.why_auto_stops(session):
            return view
        choice = settings.combine(session, options)
        require_proposer(choice)
        if not view.running:
            if session.status != Status.AWAITING_REVIEWER:
                view.require(NextAction.REPLY)
                bequests = inheritance.find(store, session, sources.reader_for(store, session).stored_capture())
                inheritance.require_allowed(session, bequests, choice, author)
            _start_turn(store, view, options, author, just_captured, auto=True)
        else:
            budget.record(store, view, choice.token_budget, author)
            if not _make_automatic(store, session_id, view.running.id, choice.proposer):
                return start_auto(store, session_id, options)
    return queries.get(store, session_id)


def _make_automatic(store: Store, session_id: str, turn_id: str, proposer: str | None) -> bool:
    """Have a running turn start the next one when it ends. Return False if it has ended already."""
    with store.writing() as db:
        turn = turns.load(db, turn_id)
        if turn.running:
            turns.save(db, turn.model_copy(update={"auto": True}))
            session = sessions.load(db, session_id)
            choice = session.choice.model_copy(update={"proposer": proposer})
            sessions.apply(db, session_id, ChooseAgents(choice, session.reviewers))
    return turn.running


def next_automatic_turn(db: Connection, session: Session) -> Turn | None:
    """Build the turn that follows under `auto`, or return None if the settings have been broken meanwhile.

    If the budget is spent, this turn stops before its first call, and so records why `auto` ended.
    """
    try:
        return _next_turn(db, session, session.choice, settings.load(session.choice), auto=True)
    except Refusal:  # this ends `auto`, but must not lose the answer that is being stored
        return None


def hand(
    store: Store,
    session_id: str,
    findings: Sequence[str],
    instruction: str = "",
    choice: AgentChoice | None = None,
    *,
    author: str = PERSON,
) -> View:
    """Have the proposer agent work on these findings, and leave its answers in the draft."""
    with acting_on(store, session_id) as view:
        session = view.session
        ids = list(dict.fromkeys(view.require_on_finding(NextAction.HAND, id).id for id in findings))
        choices = (session.choice, choice or AgentChoice())
        require_proposer(*choices)
        budget.allow_call(store, view, choice.token_budget if choice else None, author)
        job = ProposeJob(session_id=session_id, round=session.round + 1, only=ids, instruction=instruction)
        turn = _proposer_turn(job, session, settings.load(*choices), auto=False)
        with between_turns(store, session_id) as db:
            sessions.apply(db, session_id, Hand(ids, instruction, author))
            turn_control.launch(db, turn)
    return queries.get(store, session_id)


def require_proposer(*choices: AgentChoice) -> AgentInfo:
    """Return the proposer agent, or refuse if it is not installed. Call this before a review has been paid for."""
    agent = _proposer(settings.load(*choices))
    try:
        installed.executable(agent)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"{refusal.message} Or choose another --proposer.") from None
    return agent


def _proposer(effective: Settings) -> AgentInfo:
    agent = agent_table.find(effective.proposer) if effective.proposer else agent_table.proposer()
    if agent is None:
        raise Refusal("not_installed", "No agent here can answer findings. Reply yourself.")
    return agent


def _proposer_turn(job: ProposeJob, session: Session, effective: Settings, auto: bool) -> Turn:
    proposer = _proposer(effective)
    model = effective.model_for_proposer(proposer)
    return Turn(
        job=job, agent=proposer.name, model=model, folder=session.repo_root, timeout=effective.timeout, auto=auto
    )
