"""Starting the turn that a session is waiting for."""

from .. import agents, rounds, settings, views
from ..model import AgentChoice
from ..negotiation import machine
from ..negotiation.events import Recapture
from ..negotiation.machine import Move
from ..negotiation.session import Session
from ..store import db, sessions, turns
from ..views import View
from . import control
from .record import Turn

SCRIPTED = "scripted"


def run_turn(session_id: str, choice: AgentChoice | None = None) -> View:
    """Start the reviewer's turn, or join the running one. It returns at once."""
    with rounds.about(session_id) as view:
        if view.running:
            return view
        seen = view.session
        machine.require(seen, Move.RECAPTURE)
        choice = settings.combine(seen.choice, choice or AgentChoice())
        turn = reviewer_turn(seen, choice)
        taken = rounds.snapshot(seen, seen.round)
        with db.writing() as store:
            session = sessions.load(store, session_id)
            # Of two callers at once, the second finds the first's turn, running or even finished.
            if len(turns.of_session(store, session_id)) == len(view.turns):
                machine.require(session, Move.RECAPTURE)
                if taken:
                    session = rounds.transition(store, session_id, Recapture(taken.captured, seen.round), taken)
                sessions.save(store, session.model_copy(update={"choice": choice, "reviewer": turn.agent}))
                control.launch(store, turn.model_copy(update={"round": session.round}))
    return views.get(session_id)


def reviewer_turn(session: Session, choice: AgentChoice) -> Turn:
    chosen = settings.load(choice)
    return Turn(
        role="reviewer",
        session_id=session.session_id,
        folder=session.repo_root,
        agent=SCRIPTED if session.reviewer == SCRIPTED else agents.choose(chosen.reviewer),
        model=chosen.model,
        effort=chosen.effort,
        timeout=chosen.timeout,
    )
