"""Starting the turn that a session is waiting for."""

from contextlib import suppress

from .. import agents, rounds, settings, views
from ..errors import Refusal
from ..model import AgentChoice
from ..negotiation import machine
from ..negotiation.events import Recapture
from ..negotiation.machine import Move
from ..negotiation.session import SCRIPTED, Session, Status
from ..store import db, sessions, turns
from ..views import View
from . import control
from .record import Turn

PROPOSER = "claude"


def run_turn(session_id: str, choice: AgentChoice | None = None, auto: bool = False) -> View:
    """Start the reviewer's turn, or join the running one. It returns at once.

    With `auto`, an agent takes the proposer's moves too, and each turn starts the next until the session ends.
    """
    with rounds.about(session_id) as view:
        seen = view.session
        if auto and seen.status in (Status.AGREED, Status.DEADLOCKED):
            return view
        if auto:
            require_proposer()
        if view.running:
            return _join(view.running, choice) if auto else view
        move = Move.PROPOSE if auto and seen.status != Status.AWAITING_REVIEWER else Move.RECAPTURE
        machine.require(seen, move)
        seen.choice = settings.combine(seen.choice, choice or AgentChoice(), seen.reviewer)
        turn = _next_turn(seen, auto)
        taken = rounds.snapshot(seen, seen.round) if move == Move.RECAPTURE else None
        with db.writing() as store:
            session = sessions.load(store, session_id)
            # Of two callers at once, the second finds the first's turn, running or even finished.
            if len(turns.of_session(store, session_id)) == len(view.turns):
                machine.require(session, move)
                if taken:
                    session = rounds.transition(store, session_id, Recapture(taken.captured, seen.round), taken)
                reviewer = turn.agent if turn.role == "reviewer" else session.reviewer
                sessions.save(store, session.model_copy(update={"choice": seen.choice, "reviewer": reviewer}))
                control.launch(store, turn)
    return views.get(session_id)


def require_proposer() -> None:
    """Refuse `auto` now, not after a review has been paid for."""
    from ..agents.claude import PROGRAM

    PROGRAM.find()


def _join(seen: Turn, choice: AgentChoice | None) -> View:
    with db.writing() as store:
        turn = turns.load(store, seen.id)
        if turn.running:
            turns.save(store, turn.model_copy(update={"auto": True}))
    session_id = turn.session_id or ""
    return views.get(session_id) if turn.running else run_turn(session_id, choice, auto=True)


def successor(session: Session) -> Turn | None:
    """The next turn of `auto`. Settings that have since been broken end the run, but must not cost this answer."""
    with suppress(Refusal):
        return _next_turn(session, auto=True)
    return None


def _next_turn(session: Session, auto: bool) -> Turn:
    """A turn for the side whose move it is."""
    chosen = settings.load(session.choice)
    turn = Turn(
        role="reviewer",
        session_id=session.session_id,
        round=session.round,
        folder=session.repo_root,
        agent=SCRIPTED if session.reviewer == SCRIPTED else agents.choose(chosen.reviewer),
        model=chosen.model,
        effort=chosen.effort,
        timeout=chosen.timeout,
        auto=auto,
    )
    if session.status == Status.AWAITING_REVIEWER:
        return turn
    proposer = {"agent": PROPOSER, "model": chosen.proposer_model, "effort": None, "round": session.round + 1}
    return turn.model_copy(update={"role": "proposer", **proposer})
