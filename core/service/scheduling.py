"""Starting the turn that a session is waiting for."""

from .. import settings, sources
from ..agents import installed
from ..base import agent_table
from ..base.agent_table import Agent
from ..errors import Refusal
from ..negotiation import machine
from ..negotiation.events import ChooseAgents, Recapture
from ..negotiation.machine import Move
from ..negotiation.session import AgentChoice, Session, Status
from ..records.job import ProposeJob, ReviewJob
from ..records.turn import Turn
from ..store import db, sessions, turns
from ..turns import control
from ..views import View
from . import moves, queries


def run_turn(session_id: str, choice: AgentChoice | None = None, auto: bool = False) -> View:
    """Start the reviewer's turn, or join the running one. It returns at once.

    With `auto`, an agent takes the proposer's moves too, and each turn starts the next until the session ends.
    """
    with moves.acting_on(session_id) as view:
        if auto and view.session.status in (Status.AGREED, Status.DEADLOCKED):
            return view
        if auto:
            require_proposer()
        if not view.running:
            _launch(view, choice or AgentChoice(), auto)
        elif not auto:
            return view
        elif not _make_automatic(view.running):
            return run_turn(session_id, choice, auto=True)  # it ended meanwhile
    return queries.get(session_id)


def _launch(view: View, later_choice: AgentChoice, auto: bool) -> None:
    session = view.session
    reviewing = not auto or session.status == Status.AWAITING_REVIEWER
    move = Move.RECAPTURE if reviewing else Move.PROPOSE
    machine.require(session, move)
    choice = settings.combine(session.choice, later_choice, session.reviewer)
    turn = _next_turn(session, choice, auto)
    bundle = sources.of(session).recapture() if reviewing else None
    with db.writing() as store:
        current = sessions.load(store, view.id)
        # Of two callers at once, the second finds the first's turn, running or even finished, and starts none.
        if len(turns.of_session(store, view.id)) != len(view.turns):
            return
        machine.require(current, move)
        if bundle:
            moves.apply_with_snapshot(store, view.id, Recapture(bundle.captured, session.round), bundle)
        sessions.apply(store, view.id, ChooseAgents(choice, turn.agent if reviewing else current.reviewer))
        control.launch(store, turn)


def _make_automatic(running: Turn) -> bool:
    """Have a turn start the next when it ends. False if it has ended already."""
    with db.writing() as store:
        turn = turns.load(store, running.id)
        if turn.running:
            turns.save(store, turn.model_copy(update={"auto": True}))
    return turn.running


def require_proposer() -> None:
    """Refuse `auto` now, not after a review has been paid for."""
    installed.executable(_proposer())


def _proposer() -> Agent:
    if agent := agent_table.proposer():
        return agent
    raise Refusal("not_installed", "No agent here can answer findings. Reply yourself.")


def next_automatic_turn(session: Session) -> Turn | None:
    """None if the settings have been broken meanwhile. That ends `auto`, but must not cost the answer in hand."""
    try:
        return _next_turn(session, session.choice, auto=True)
    except Refusal:
        return None


def _next_turn(session: Session, choice: AgentChoice, auto: bool) -> Turn:
    """A turn for the side whose move it is."""
    chosen = settings.load(choice)
    if session.status == Status.AWAITING_REVIEWER:
        return Turn(
            job=ReviewJob(session_id=session.session_id, round=session.round),
            agent=installed.choose(chosen.reviewer).name,
            model=chosen.model,
            effort=chosen.effort,
            folder=session.repo_root,
            timeout=chosen.timeout,
            auto=auto,
        )
    return Turn(
        job=ProposeJob(session_id=session.session_id, round=session.round + 1),
        agent=_proposer().name,
        model=chosen.proposer_model,
        folder=session.repo_root,
        timeout=chosen.timeout,
        auto=auto,
    )
