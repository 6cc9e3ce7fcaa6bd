"""What can be done in a session now, and why the rest can't. Every front end asks here, and only presents."""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from ..base import agent_table
from ..base.agent_table import AgentInfo
from ..model.finding import Finding
from ..model.session import Session, Status
from ..present import source_wording, wording
from . import transitions
from .proof import claims, states
from .transitions import Move


class NextAction(StrEnum):
    REVIEW = "review"  # run the reviewer's turn
    REVIEW_WITH_OTHER = "review_with_other"
    REVIEW_WITH_FEWER = "review_with_fewer"  # a panel goes on without those that failed
    WAIT = "wait"
    CANCEL = "cancel"
    REPLY = "reply"
    ANSWER = "answer"  # one finding, as fixed or with a pushback
    SHOW_THE_REST = "show_the_rest"  # a reply, after an approval of only part of the change
    AUTO = "auto"
    DECIDE = "decide"
    ASK = "ask"
    WAIVE = "waive"  # overrule or defer one finding
    TAKE_BACK = "take_back"  # a waiver
    COMMENT = "comment"
    APPLY = "apply"
    UNDO = "undo"  # what APPLY did
    HAND = "hand"  # findings to the proposer agent
    PROVE = "prove"  # run a finding's reproduction
    PROVE_ALL = "prove_all"
    SAVE = "save"  # a reproduction, as a regression test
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
    @property
    def proving(self) -> bool: ...
    @property
    def agents(self) -> list[str]: ...
    @property
    def failed_reviewers(self) -> list[str]: ...


class Situation(NamedTuple):
    session: Session
    running: TurnFacts | None = None
    failed_turn: TurnFacts | None = None  # the turn that failed or was cancelled, if nothing has been said since
    finding: Finding | None = None  # the one that an action on a finding would be about


class NextActions(NamedTuple):
    why_not: Mapping[NextAction, str | None]  # for every action: None if it can be done
    suggested: list[NextAction]  # those that move the session on, the likeliest first
    other_reviewer: AgentInfo | None  # the agent that REVIEW_WITH_OTHER would run
    fallback: AgentInfo | None  # the agent to suggest, after a reviewer's setback
    fewer: Sequence[str] = ()  # the reviewers that REVIEW_WITH_FEWER would go on with

    def allows(self, action: NextAction) -> bool:
        return self.why_not[action] is None


def next_actions(situation: Situation) -> NextActions:
    failed_turn = situation.failed_turn
    fallback = None
    if failed_turn and failed_turn.role == "reviewer" and not situation.session.is_panel:
        fallback = agent_table.fallback_for(failed_turn.agent)
    return NextActions(
        why_not={action: obstacle(situation) for action, obstacle in _OBSTACLES.items()},
        suggested=_suggested(situation, fallback),
        other_reviewer=agent_table.other_than(situation.session.reviewer),
        fallback=fallback,
        fewer=_fewer(situation),
    )


def _fewer(situation: Situation) -> list[str]:
    """A panel without those that failed. Empty if none did, or all."""
    panel, failed = situation.session.reviewers, situation.failed_turn.failed_reviewers if situation.failed_turn else []
    rest = [name for name in panel if name not in failed]
    return rest if rest != panel else []


def _suggested(situation: Situation, fallback: AgentInfo | None) -> list[NextAction]:
    if situation.running:
        return [NextAction.WAIT, NextAction.CANCEL]
    session = situation.session
    suggested = [] if session.settled or session.awaits_the_rest else list(_USUAL.get(session.status, ()))
    if _against_showing_the_rest(situation) is None:
        can_reply = session.has_rounds_left or session.status == Status.AWAITING_PROPOSER
        suggested.append(NextAction.SHOW_THE_REST if can_reply else NextAction.EXTEND)
    if failed_turn := situation.failed_turn:
        if failed_turn.role == "proposer":
            suggested.append(NextAction.AUTO if failed_turn.auto else NextAction.HAND)
        elif fallback and failed_turn.state == "failed":
            suggested.append(NextAction.REVIEW_WITH_OTHER)
        elif _fewer(situation):
            suggested.append(NextAction.REVIEW_WITH_FEWER)
    return suggested


def _against_move(session: Session, move: Move) -> str | None:
    return None if transitions.allows(session, move) else wording.state_sentence(session.status)


def _against_taking_the_move(situation: Situation, move: Move) -> str | None:
    if turn := situation.running:
        doing = wording.PROVING if turn.proving else wording.at_work(turn.agents, turn.role)
        return f"{doing}. Wait for it, or stop it."
    return _against_move(situation.session, move)


def _against_other_reviewer(situation: Situation) -> str | None:
    if agent_table.other_than(situation.session.reviewer) is None:
        return "There is no other agent here."
    if situation.session.is_panel:
        return "A panel is not replaced by one agent. After a failure it can go on with fewer."
    return _against_taking_the_move(situation, Move.RECAPTURE)


def _against_fewer_reviewers(situation: Situation) -> str | None:
    if not situation.running and not _fewer(situation):
        return "A panel goes on with fewer only when some of its reviewers have failed, and some have not."
    return _against_taking_the_move(situation, Move.RECAPTURE)


def _against_following_a_turn(situation: Situation) -> str | None:
    return None if situation.running else "No turn is running."


def _against_answering(situation: Situation) -> str | None:
    finding = situation.finding
    if obstacle := _against_taking_the_move(situation, Move.PROPOSE):
        return obstacle
    if finding is None:
        return "There is no finding to answer."
    if finding.state == "open" and (waiver := situation.session.waiver(finding)):
        return f"{finding.id} is {waiver}, and needs no answer."
    return _not_open(situation.session, finding)


def _against_showing_the_rest(situation: Situation) -> str | None:
    session = situation.session
    if session.awaits_the_rest or (session.needs_no_move and session.snapshot.unshown):
        return None
    return "No approval has left part of the change unread."


def _against_auto(situation: Situation) -> str | None:
    if agent_table.proposer() is None:
        return "No agent here can answer findings."
    if obstacle := source_wording.why_not_editable(situation.session):
        return obstacle
    if situation.running and situation.running.auto:
        return "Auto is already running."
    if situation.session.status == Status.CLOSED:
        return wording.state_sentence(Status.CLOSED)
    return why_auto_stops(situation.session)


def why_auto_stops(session: Session) -> str | None:
    """Say why the next move is not one for the proposer agent, if it is not."""
    if session.needs_no_move and session.status != Status.AGREED:
        return "It is settled."
    if session.status in (Status.AGREED, Status.DEADLOCKED):
        return wording.state_sentence(session.status)
    if session.awaits_the_rest:
        return "No finding blocks. Reply to have the rest of the change read."
    if session.status == Status.AWAITING_PROPOSER and states.tests_fail_without_the_change(session):
        return wording.TESTS_STOP_AUTO
    return None


def _against_deciding(situation: Situation) -> str | None:
    if transitions.allows(situation.session, Move.DECIDE):  # the turn that brought it may still run reproductions
        return _against_taking_the_move(situation, Move.DECIDE)
    return f"Only a deadlock is ruled on. {wording.state_sentence(situation.session.status)}"


def _against_proving(situation: Situation) -> str | None:
    return source_wording.why_not_provable(situation.session) or _against_taking_the_move(situation, Move.NOTE)


def _on_a_finding(*obstacles: Callable[[Session, Finding], str | None]) -> Callable[[Situation], str | None]:
    """For a move that needs a finding, and no turn running."""

    def first_obstacle(situation: Situation) -> str | None:
        if obstacle := _against_taking_the_move(situation, Move.NOTE):
            return obstacle
        if situation.finding is None:
            return "No finding is chosen."
        return next(filter(None, (against(situation.session, situation.finding) for against in obstacles)), None)

    return first_obstacle


def _not_open(session: Session, finding: Finding) -> str | None:
    return None if finding.state == "open" else f"{finding.id} is already {finding.state}."


def _not_waived(session: Session, finding: Finding) -> str | None:
    return None if session.waiver(finding) else f"{finding.id} is not waived."


def _not_editable(session: Session, finding: Finding) -> str | None:
    return source_wording.why_not_editable(session)


def _not_provable(session: Session, finding: Finding) -> str | None:
    return source_wording.why_not_provable(session)


def _not_savable(session: Session, finding: Finding) -> str | None:
    return source_wording.why_not_savable(session)


def _no_replacement(session: Session, finding: Finding) -> str | None:
    return wording.why_not_apply(finding)


def _not_applied(session: Session, finding: Finding) -> str | None:
    return None if finding.applied else f"The replacement of {finding.id} is not applied."


def _no_proposer(session: Session, finding: Finding) -> str | None:
    return None if agent_table.proposer() else "No agent here can answer findings."


_OBSTACLES: dict[NextAction, Callable[[Situation], str | None]] = {
    NextAction.REVIEW: lambda situation: _against_taking_the_move(situation, Move.RECAPTURE),
    NextAction.REVIEW_WITH_OTHER: _against_other_reviewer,
    NextAction.REVIEW_WITH_FEWER: _against_fewer_reviewers,
    NextAction.WAIT: _against_following_a_turn,
    NextAction.CANCEL: _against_following_a_turn,
    NextAction.REPLY: lambda situation: _against_taking_the_move(situation, Move.PROPOSE),
    NextAction.ANSWER: _against_answering,
    NextAction.SHOW_THE_REST: _against_showing_the_rest,
    NextAction.AUTO: _against_auto,
    NextAction.DECIDE: _against_deciding,
    NextAction.ASK: _on_a_finding(),
    NextAction.WAIVE: _on_a_finding(_not_open),
    NextAction.TAKE_BACK: _on_a_finding(_not_waived, _not_open),
    NextAction.COMMENT: lambda situation: _against_move(situation.session, Move.COMMENT),
    NextAction.APPLY: _on_a_finding(_not_editable, _no_replacement),
    NextAction.UNDO: _on_a_finding(_not_applied),
    NextAction.HAND: _on_a_finding(_not_editable, _no_proposer, _not_open),
    NextAction.PROVE: _on_a_finding(_not_provable, claims.why_not_run),
    NextAction.PROVE_ALL: _against_proving,
    NextAction.SAVE: _on_a_finding(_not_provable, _not_savable, claims.why_not_save),
    NextAction.EXTEND: lambda situation: _against_move(situation.session, Move.EXTEND),
    NextAction.CLOSE: lambda situation: _against_move(situation.session, Move.CLOSE),
}

_USUAL = {
    Status.AWAITING_REVIEWER: (NextAction.REVIEW,),
    Status.AWAITING_PROPOSER: (NextAction.ANSWER,),
    Status.ADVISED: (NextAction.REPLY,),
    Status.DEADLOCKED: (NextAction.DECIDE, NextAction.EXTEND),
}
