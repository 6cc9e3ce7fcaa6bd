"""Starting the turn that a session is waiting for."""

from collections.abc import Sequence

from .. import settings, sources, turn_control
from ..agents import installed
from ..agents.installed import calling_agent
from ..base import agent_table
from ..base.agent_table import AgentInfo
from ..base.reviewers import Reviewer
from ..errors import Refusal
from ..model.finding import PERSON
from ..model.job import ProofSettings, ProposeJob, ReviewJob
from ..model.session import AgentChoice, Session, Status
from ..model.turn import ReadingRun, Turn
from ..rules import authority, claims, guards, readings
from ..rules.events import ChooseAgents, Hand, Recapture
from ..rules.guards import NextAction
from ..rules.seen import Seen
from ..rules.transitions import Move
from ..settings import Settings
from ..store import sessions, turns
from ..store.database import Connection, Store
from ..views import View
from . import proofs, queries, transactions


def run_turn(
    store: Store,
    session_id: str,
    choice: AgentChoice | None = None,
    auto: bool = False,
    *,
    just_captured: bool = False,
    author: str | None = None,
    seen: Seen | None = None,
) -> View:
    """Start the reviewer's turn, or join the running one. It returns at once.

    With `auto`, an agent takes the proposer's moves too, and each turn starts the next until the session ends.
    `just_captured` says that the round's snapshot was taken a moment ago, and need not be taken again.
    """
    with transactions.acting_on(store, session_id) as view:
        if seen:
            seen.require_unchanged(view.session)
        if auto:
            guards.require_editable_for_auto(view.session)
        if auto and view.running and view.running.handed:
            raise Refusal("turn_running", f"{view.running.at_work}. Wait for it, and then run this again.")
        if auto and guards.why_auto_stops(view.session):
            return view
        combined = _with_flags(view.session, choice or AgentChoice())
        if auto:
            require_proposer(combined)
        if not view.running:
            _launch(store, view, combined, auto, just_captured, author or calling_agent() or PERSON)
        elif not auto:
            return view
        elif not _make_automatic(store, view.running, combined.proposer):
            return run_turn(store, session_id, choice, auto=True, author=author)  # it ended meanwhile
    return queries.get(store, session_id)


def _with_flags(session: Session, flags: AgentChoice) -> AgentChoice:
    return settings.combine(session.choice, flags, ",".join(session.reviewers))


def check_choice(view: View, flags: AgentChoice, author: str) -> None:
    """Refuse now what a turn with these flags would refuse this author."""
    choice = _with_flags(view.session, flags)
    authority.check_choice(
        view.session, choice, list(settings.load(choice).models_by_reviewer()), _last_proof(view), author
    )


def _last_proof(view: View) -> ProofSettings | None:
    """Return what the latest review turn ran, or None if it had proof off."""
    return next((turn.job.proof for turn in reversed(view.turns) if isinstance(turn.job, ReviewJob)), None)


def _with_the_last_proof(view: View, choice: AgentChoice) -> AgentChoice:
    """Add the flags that make this review run what the last one did, whatever the caller's settings are."""
    session, last = view.session, _last_proof(view)
    if last is None:
        return choice
    coming = proofs.for_a_round(session, choice)
    if choice.prove is None and coming is None:
        choice = choice.model_copy(update={"prove": True})
    if choice.test is None and last.test and (coming is None or coming.test != last.test):
        choice = choice.model_copy(update={"test": last.test})
    return choice


def hand(
    store: Store,
    session_id: str,
    findings: Sequence[str],
    instruction: str = "",
    choice: AgentChoice | None = None,
    *,
    author: str = PERSON,
    seen: Seen | None = None,
) -> View:
    """Have the proposer agent work on these findings, and leave its answers in the draft. It returns at once."""
    with transactions.acting_on(store, session_id) as view:
        session = view.session
        ids = list(dict.fromkeys(view.require_on_finding(NextAction.HAND, id).id for id in findings))
        choices = (session.choice, choice or AgentChoice())
        require_proposer(*choices)
        job = ProposeJob(session_id=session_id, round=session.round + 1, only=ids, instruction=instruction)
        turn = _proposers_turn(job, session, settings.load(*choices), auto=False)
        with store.writing() as db:
            transactions.refuse_during_turn(db, session)
            if seen:
                seen.require_unchanged(sessions.load(db, session_id), ids)
            sessions.apply(db, session_id, Hand(ids, instruction, author))
            turn_control.launch(db, turn)
    return queries.get(store, session_id)


def _launch(store: Store, view: View, choice: AgentChoice, auto: bool, just_captured: bool, author: str) -> None:
    session = view.session
    reviewing = not auto or session.status == Status.AWAITING_REVIEWER
    move = Move.RECAPTURE if reviewing else Move.PROPOSE
    guards.require_move(session, move)
    with_proof = choice if author == PERSON else _with_the_last_proof(view, choice)
    chosen = settings.load(choice)
    source, part_limits = sources.of(store, session), chosen.part_limits(session.mode)
    is_current = just_captured and source.is_divided_within(part_limits)
    bundle = source.recapture(part_limits) if reviewing and not is_current else None
    with store.writing() as db:
        current = sessions.load(db, view.id)
        # Of two callers at once, the second finds the first's turn, running or even finished, and starts none.
        if len(turns.of_session(db, view.id)) != len(view.turns):
            return
        guards.require_move(current, move)
        authority.check_choice(current, choice, list(chosen.models_by_reviewer()), _last_proof(view), author)
        if bundle:
            transactions.apply_with_snapshot(
                db, view.id, Recapture(bundle.snapshot, session.round, bundle.places), bundle
            )
        turn_control.launch(db, _next_turn(db, current, with_proof, chosen, auto))


def _make_automatic(store: Store, running: Turn, proposer: str | None) -> bool:
    """Have a turn start the next when it ends. False if it has ended already."""
    with store.writing() as db:
        turn = turns.load(db, running.id)
        if turn.running:
            turns.save(db, turn.model_copy(update={"auto": True}))
            session = sessions.load(db, running.session_id or "")
            choice = session.choice.model_copy(update={"proposer": proposer})
            sessions.apply(db, session.session_id, ChooseAgents(choice, session.reviewers))
    return turn.running


def require_proposer(*choices: AgentChoice) -> AgentInfo:
    """Refuse `auto` now, not after a review has been paid for. A later choice comes before an earlier one."""
    agent = _proposer(settings.load(*choices))
    try:
        installed.executable(agent)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"{refusal.message} Or choose another --proposer.") from None
    return agent


def _proposer(chosen: Settings) -> AgentInfo:
    if agent := agent_table.find(chosen.proposer) if chosen.proposer else agent_table.proposer():
        return agent
    raise Refusal("not_installed", "No agent here can answer findings. Reply yourself.")


def next_automatic_turn(db: Connection, session: Session) -> Turn | None:
    """None if the settings have been broken meanwhile. That ends `auto`, but must not cost the answer in hand."""
    try:
        return _next_turn(db, session, session.choice, settings.load(session.choice), auto=True)
    except Refusal:
        return None


def _proposers_turn(job: ProposeJob, session: Session, chosen: Settings, auto: bool) -> Turn:
    proposer = _proposer(chosen)
    model = chosen.model_for_proposer(proposer)
    return Turn(job=job, agent=proposer.name, model=model, folder=session.repo_root, timeout=chosen.timeout, auto=auto)


def _next_turn(db: Connection, session: Session, choice: AgentChoice, chosen: Settings, auto: bool) -> Turn:
    """A turn for the side whose move it is. The session takes note of who was chosen."""
    if session.status != Status.AWAITING_REVIEWER:
        sessions.apply(db, session.session_id, ChooseAgents(choice, session.reviewers))
        job = ProposeJob(session_id=session.session_id, round=session.round + 1)
        return _proposers_turn(job, session, chosen, auto)
    models = chosen.models_by_reviewer()
    panel = list(models)
    session = sessions.apply(db, session.session_id, ChooseAgents(chosen.pin_panel(choice), panel))
    kept = [entry.reading for entry in session.current.pending_readings]
    due = [ReadingRun(reviewer=it.reviewer, part=it.part, model=models[it.reviewer]) for it in readings.due(session)]
    runs = [ReadingRun(reviewer=it.reviewer, part=it.part, model=it.model, state="kept") for it in kept] + due
    called_first = due[0].reviewer if due else panel[0]
    proof = proofs.for_a_round(session, choice)
    return Turn(
        job=ReviewJob(session_id=session.session_id, round=session.round, parallel=chosen.parallel, proof=proof),
        agent=Reviewer.named(called_first).agent,
        model=models[called_first],
        effort=chosen.effort,
        readings=sorted(runs, key=lambda run: readings.order(session, run.reviewer, run.part)),
        folder=session.repo_root,
        timeout=chosen.timeout,
        auto=auto,
        proving=proof is not None and not claims.claims_before_readings(session, proof.test).are_none,
    )
