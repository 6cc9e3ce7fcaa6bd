"""What can be done in a session now, and why the rest can't. Every front end asks here, and only presents."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import NamedTuple, Protocol

from ..base import agent_table
from ..base.agent_table import Agent
from . import transitions, wording
from .session import Finding, Session, Status
from .transitions import Move


class NextAction(StrEnum):
    REVIEW = "review"  # run the reviewer's turn
    REVIEW_WITH_OTHER = "review_with_other"
    WAIT = "wait"
    CANCEL = "cancel"
    REPLY = "reply"
    ANSWER = "answer"  # one finding, as fixed or with a pushback
    AUTO = "auto"
    DECIDE = "decide"
    EXTEND = "extend"
    CLOSE = "close"


class TurnFacts(Protocol):
    """What the rules need to know of a turn."""

    @property
    def role(self) -> str: ...
    @property
    def agent(self) -> str: ...
    @property
    def state(self) -> str: ...
    @property
    def auto(self) -> bool: ...


class Situation(NamedTuple):
    session: Session
    running: TurnFacts | None = None
    setback: TurnFacts | None = None  # the turn that failed or was cancelled, if nothing has been said since
    finding: Finding | None = None  # the one that an action on a finding would be about


class NextActions(NamedTuple):
    why_not: Mapping[NextAction, str | None]  # for every action: None if it can be done
    suggested: list[NextAction]  # those that move the session on, the likeliest first
    other_reviewer: Agent | None  # the agent that REVIEW_WITH_OTHER would run
    fallback: Agent | None  # the agent to suggest, after a reviewer's setback

    def allows(self, action: NextAction) -> bool:
        return self.why_not[action] is None


def next_actions(situation: Situation) -> NextActions:
    setback = situation.setback
    fallback = agent_table.fallback_for(setback.agent) if setback and setback.role == "reviewer" else None
    return NextActions(
        why_not={action: obstacle(situation) for action, obstacle in _OBSTACLES.items()},
        suggested=_suggested(situation, fallback),
        other_reviewer=agent_table.other_than(situation.session.reviewer),
        fallback=fallback,
    )


def _suggested(situation: Situation, fallback: Agent | None) -> list[NextAction]:
    if situation.running:
        return [NextAction.WAIT, NextAction.CANCEL]
    suggested = list(_USUAL.get(situation.session.status, ()))
    if setback := situation.setback:
        if setback.role == "proposer":
            suggested.append(NextAction.AUTO)
        elif fallback and setback.state == "failed":
            suggested.append(NextAction.REVIEW_WITH_OTHER)
    return suggested


def _against_move(session: Session, move: Move) -> str | None:
    return None if transitions.allows(session, move) else wording.state_sentence(session.status)


def _against_taking_the_move(situation: Situation, move: Move) -> str | None:
    if turn := situation.running:
        return f"{wording.name(turn.agent)} is {wording.activity(turn.role)}. Wait for it, or stop it."
    return _against_move(situation.session, move)


def _against_other_reviewer(situation: Situation) -> str | None:
    if agent_table.other_than(situation.session.reviewer) is None:
        return "There is no other agent here."
    return _against_taking_the_move(situation, Move.RECAPTURE)


def _against_following_a_turn(situation: Situation) -> str | None:
    return None if situation.running else "No turn is running."


def _against_answering(situation: Situation) -> str | None:
    finding = situation.finding
    if obstacle := _against_taking_the_move(situation, Move.PROPOSE):
        return obstacle
    if finding is None:
        return "There is no finding to answer."
    return None if finding.state == "open" else f"{finding.id} is already {finding.state}."


def _against_auto(situation: Situation) -> str | None:
    status = situation.session.status
    if agent_table.proposer() is None:
        return "No agent here can answer findings."
    if situation.running and situation.running.auto:
        return "Auto is already running."
    if status in (Status.AGREED, Status.DEADLOCKED, Status.CLOSED):
        return wording.state_sentence(status)
    return None


def _against_deciding(situation: Situation) -> str | None:
    if transitions.allows(situation.session, Move.DECIDE):
        return None
    return f"Only a deadlock is ruled on. {wording.state_sentence(situation.session.status)}"


_OBSTACLES: dict[NextAction, Callable[[Situation], str | None]] = {
    NextAction.REVIEW: lambda situation: _against_taking_the_move(situation, Move.RECAPTURE),
    NextAction.REVIEW_WITH_OTHER: _against_other_reviewer,
    NextAction.WAIT: _against_following_a_turn,
    NextAction.CANCEL: _against_following_a_turn,
    NextAction.REPLY: lambda situation: _against_taking_the_move(situation, Move.PROPOSE),
    NextAction.ANSWER: _against_answering,
    NextAction.AUTO: _against_auto,
    NextAction.DECIDE: _against_deciding,
    NextAction.EXTEND: lambda situation: _against_move(situation.session, Move.EXTEND),
    NextAction.CLOSE: lambda situation: _against_move(situation.session, Move.CLOSE),
}

_USUAL = {
    Status.AWAITING_REVIEWER: (NextAction.REVIEW,),
    Status.AWAITING_PROPOSER: (NextAction.ANSWER,),
    Status.ADVISED: (NextAction.REPLY,),
    Status.DEADLOCKED: (NextAction.DECIDE, NextAction.EXTEND),
}
