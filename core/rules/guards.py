"""What can be done in a session now, and why the rest can't.

`require` lists the guards of each action. The use cases and the state machine call those guards to refuse a move, and
front ends call them through `next_actions` to grey out a key or to suggest a command. What a user then types, such as
a reply's text, is checked by the machine alone.
"""

from collections.abc import Mapping, Sequence
from enum import Enum, StrEnum
from typing import NamedTuple

from ..base import agent_table, limits
from ..base.agent_table import AgentInfo
from ..base.text import clip, one_line
from ..errors import Refusal
from ..model.finding import Finding
from ..model.session import Outcome, Session, Status
from ..model.source import Subject, how_to_fix, name_of_commits
from ..model.turn import Turn
from . import proof_state
from .transitions import TRANSITIONS, Move

TESTS_STOP_AUTO = (
    "The tests can't run, or fail on the base too, so they are left to you. "
    "Fix them, give another command with --test, or overrule or defer their finding."
)


class NextAction(StrEnum):
    """Something that a user can do in a session."""

    REVIEW = "review"  # run the reviewer's turn
    REVIEW_WITH_OTHER = "review_with_other"
    REVIEW_WITH_FEWER = "review_with_fewer"  # a panel goes on without the reviewers that failed
    WAIT = "wait"
    CANCEL = "cancel"
    REPLY = "reply"
    SHOW_THE_REST = "show_the_rest"  # reply, after an approval of only part of the change
    AUTO = "auto"
    DECIDE = "decide"  # at a deadlock
    COMMENT = "comment"
    PROVE_ALL = "prove_all"
    EXTEND = "extend"
    CLOSE = "close"

    # These are about one finding.
    ANSWER = "answer"  # mark it as fixed, or push back
    ASK = "ask"
    WAIVE = "waive"  # overrule or defer it
    TAKE_BACK = "take_back"  # its waiver
    APPLY = "apply"  # its replacement
    UNDO = "undo"
    HAND = "hand"  # to the proposer agent
    PROVE = "prove"  # run its reproduction
    SAVE = "save"  # its reproduction, as a regression test


class Hint(Enum):
    """The next step after an obstacle, with its wording for the command line. The dashboard has keys instead."""

    RUN_TURN = "Run or join its turn with `negotiator turn {id}`."
    CANCEL_TURN = "`negotiator cancel {id}` stops it."
    REPLY = "Answer with `negotiator reply {id} -d revised`, or with its --fixed and --pushback."
    NEGOTIATE = "`negotiator reply {id} -d revised` turns it into a negotiation."
    REPLY_AFTER_EDITS = "Send further edits for review with `negotiator reply {id}`."
    SHOW_THE_REST = "Send the rest with `negotiator reply {id}`."
    DECIDE = (
        "A person settles it with `negotiator decide {id} --overrule -m WHY` (or --defer), or allows another round "
        "with `negotiator extend {id}`."
    )
    EXTEND = "Allow one with `negotiator extend {id}`."
    START_AGAIN = "Start a new one with `negotiator review`."
    CATCH_UP = "Read what was said with `negotiator show {id}`."
    COPY_THE_SCRIPT = "Copy it from `negotiator show {id}`."

    def for_session(self, session: Session) -> str:
        if session.review_command and self in _WHAT_REVIEW_DOES:
            return f"On its branch, `{session.review_command}` {_WHAT_REVIEW_DOES[self]}."
        return self.value.format(id=session.session_id)


_WHAT_REVIEW_DOES = {
    Hint.RUN_TURN: "runs or joins its turn",
    Hint.REPLY: "sends your fixes",
    Hint.REPLY_AFTER_EDITS: "sends further edits",
    Hint.SHOW_THE_REST: "sends the rest",
}


class Obstacle(Refusal):
    """A guard's refusal. Its `reason` is short enough to show beside a key, and its message adds the hint."""

    def __init__(self, code: str, reason: str, session: Session, hint: Hint | None = None) -> None:
        message = f"{reason} {hint.for_session(session)}" if hint else reason
        super().__init__(code, message, session.status)
        self.reason = reason


class Situation(NamedTuple):
    """The facts about a session that the guards need. The guards also read the table of agents."""

    session: Session
    running: Turn | None = None
    failed_turn: Turn | None = None  # a turn that failed or was cancelled, if nothing has been said since
    finding_id: str | None = None  # the finding that an action would be about


def require(action: NextAction, situation: Situation) -> None:
    """Raise an `Obstacle` unless the action can be done now."""
    session = situation.session
    match action:
        case NextAction.REVIEW:
            _require_free_to(situation, Move.START_REVIEW)
        case NextAction.REVIEW_WITH_OTHER:
            _require_another_reviewer(session)
            _require_free_to(situation, Move.START_REVIEW)
        case NextAction.REVIEW_WITH_FEWER:
            if not situation.running and not _reviewers_that_did_not_fail(situation):
                reason = "A panel goes on with fewer only when some of its reviewers have failed, and some have not."
                raise Obstacle("bad_usage", reason, session)
            _require_free_to(situation, Move.START_REVIEW)
        case NextAction.WAIT | NextAction.CANCEL:
            if not situation.running:
                raise Obstacle("invalid_transition", "No turn is running.", session)
        case NextAction.REPLY:
            _require_free_to(situation, Move.PROPOSE)
            require_round_limit(session.round + 1)
        case NextAction.SHOW_THE_REST:
            if not _has_more_to_show(session):
                raise Obstacle("invalid_transition", "No approval has left part of the change unread.", session)
        case NextAction.AUTO:
            _require_auto(situation)
        case NextAction.DECIDE:
            if session.status != Status.DEADLOCKED:
                reason = f"Only a deadlock is ruled on. {_status_sentence(session)}"
                raise Obstacle("invalid_transition", reason, session)
        case NextAction.COMMENT:
            require_move(session, Move.COMMENT)
        case NextAction.PROVE_ALL:
            require_code(session)
            _require_free_to(situation, Move.NOTE)
        case NextAction.EXTEND:
            require_move(session, Move.EXTEND)
            require_round_limit(session.max_rounds + 1)
        case NextAction.CLOSE:
            require_move(session, Move.CLOSE)
        case _:
            require_on_finding(action, situation)


def require_on_finding(action: NextAction, situation: Situation) -> Finding:
    """Return the finding that an action is about, or raise an `Obstacle` if the action can't be done to it now.

    A running turn blocks only running or saving a reproduction. Applying and handing over can be asked for at any
    time, so that a front end can queue them. Their use cases refuse at the last moment if an agent is at work.
    """
    session = situation.session
    if action in (NextAction.PROVE, NextAction.SAVE):
        require_no_turn(session, situation.running)
    require_move(session, Move.NOTE)
    if situation.finding_id is None:
        reason = "There is no finding to answer." if action == NextAction.ANSWER else "No finding is chosen."
        raise Obstacle("bad_usage", reason, session)
    finding = require_finding(session, situation.finding_id)
    match action:
        case NextAction.ANSWER:
            _require_open(session, finding)
            if waiver := session.waiver(finding):
                raise Obstacle("bad_input", f"{finding.id} is {waiver}, and needs no answer.", session)
        case NextAction.ASK:
            pass  # a closed finding can be asked about too
        case NextAction.WAIVE:
            _require_open(session, finding)
            require_not_taken_over(session, finding)
        case NextAction.TAKE_BACK:
            if not session.waiver(finding):
                raise Obstacle(
                    "bad_input", f"{finding.id} is not overruled or deferred, so it stands already.", session
                )
        case NextAction.APPLY:
            require_editable(session)
            _require_open(session, finding)
            _require_replacement(session, finding)
        case NextAction.UNDO:
            require_editable(session)
            if finding.applied is None:
                reason = f"The replacement of {finding.id} is not applied, so there is nothing to undo."
                raise Obstacle("bad_input", reason, session)
        case NextAction.HAND:
            _require_editable_by_an_agent(session)
            _require_open(session, finding)
        case NextAction.PROVE:
            require_code(session)
            require_reproduction(session, finding)
        case NextAction.SAVE:
            require_code(session)
            _require_savable(session, finding)
        case _:
            raise ValueError(f"{action} has no guard.")
    return finding


def why_not(action: NextAction, situation: Situation) -> str | None:
    """Say in a sentence why the action can't be done now, or return None if it can."""
    try:
        require(action, situation)
    except Obstacle as obstacle:
        return obstacle.reason
    except Refusal as refusal:
        return refusal.message
    return None


def eligible(action: NextAction, session: Session, findings: Sequence[Finding]) -> tuple[list[Finding], str | None]:
    """Return the findings that a move can be made on and, unless that is all of them, the first reason why not."""
    if not findings:
        return [], why_not(action, Situation(session))
    allowed, reason = [], None
    for finding in findings:
        if obstacle := why_not(action, Situation(session, finding_id=finding.id)):
            reason = reason or obstacle
        else:
            allowed.append(finding)
    return allowed, reason


def allows_a_reply(session: Session) -> bool:
    """Tell whether a reply can be sent, once no turn is running."""
    return why_not(NextAction.REPLY, Situation(session)) is None


# What front ends show


class NextActions(NamedTuple):
    why_not: Mapping[NextAction, str | None]  # for every action: None if it can be done
    suggested: list[NextAction]  # the actions that move the session on, the likeliest first
    other_reviewer: AgentInfo | None  # the agent that REVIEW_WITH_OTHER would run
    fallback: AgentInfo | None  # the agent to suggest after the reviewer's turn has failed
    fewer: Sequence[str]  # the reviewers that REVIEW_WITH_FEWER would go on with

    def allows(self, action: NextAction) -> bool:
        return self.why_not[action] is None


def next_actions(situation: Situation) -> NextActions:
    """Try every action's guard, and choose the actions to suggest."""
    session, failed_turn = situation.session, situation.failed_turn
    fallback = None
    if failed_turn and failed_turn.role == "reviewer" and not session.is_panel and not failed_turn.is_over_budget:
        fallback = agent_table.fallback_for(failed_turn.agent)
    return NextActions(
        why_not={action: why_not(action, situation) for action in NextAction},
        suggested=_suggested(situation, fallback),
        other_reviewer=agent_table.other_than(session.reviewer),
        fallback=fallback,
        fewer=_reviewers_that_did_not_fail(situation),
    )


_USUAL_ACTIONS = {
    Outcome.AWAITING_REVIEW: [NextAction.REVIEW],
    Outcome.CHANGES_REQUESTED: [NextAction.ANSWER],
    Outcome.ADVISED: [NextAction.REPLY],
    Outcome.DEADLOCKED: [NextAction.DECIDE, NextAction.EXTEND],
}


def _suggested(situation: Situation, fallback: AgentInfo | None) -> list[NextAction]:
    session, failed_turn = situation.session, situation.failed_turn
    if situation.running:
        return [NextAction.WAIT, NextAction.CANCEL]
    if session.has_ended:
        return []
    suggested = list(_USUAL_ACTIONS.get(session.outcome(), []))
    if _has_more_to_show(session):
        suggested.append(NextAction.SHOW_THE_REST if allows_a_reply(session) else NextAction.EXTEND)
    if failed_turn is None:
        return suggested
    if failed_turn.role == "proposer":
        suggested.append(NextAction.AUTO if failed_turn.auto else NextAction.HAND)
    elif fallback and failed_turn.state == "failed":
        suggested.append(NextAction.REVIEW_WITH_OTHER)
    elif _reviewers_that_did_not_fail(situation):
        suggested.append(NextAction.REVIEW_WITH_FEWER)
    return suggested


def _reviewers_that_did_not_fail(situation: Situation) -> list[str]:
    """List the rest of a panel after some of its reviewers failed. The list is empty if none failed, or all did."""
    failed = situation.failed_turn.failed_reviewers if situation.failed_turn else []
    rest = [name for name in situation.session.reviewers if name not in failed]
    return [] if rest == situation.session.reviewers else rest


def _has_more_to_show(session: Session) -> bool:
    """Tell whether nothing blocks, but the prompts had no room for some files."""
    outcome = session.outcome()
    is_unopposed = outcome.is_accepted or outcome == Outcome.PARTLY_APPROVED
    return is_unopposed and bool(session.snapshot.unshown) and not session.is_closed


# Guards on the session

_STATUSES = {
    Status.AWAITING_REVIEWER: ("it is the reviewer's move", Hint.RUN_TURN),
    Status.AWAITING_PROPOSER: ("it is the proposer's move", Hint.REPLY),
    Status.ADVISED: ("its advice is in", Hint.NEGOTIATE),
    Status.AGREED: ("it is agreed", Hint.REPLY_AFTER_EDITS),
    Status.DEADLOCKED: ("it is deadlocked", Hint.DECIDE),
    Status.CLOSED: ("it is closed", Hint.START_AGAIN),
}


def status_clause(session: Session) -> str:
    """Say where the session stands, as in "it is agreed"."""
    clause, _ = _STATUSES[session.status]
    return clause


def _status_sentence(session: Session) -> str:
    return f"{status_clause(session).capitalize()}."


def status_with_hint(session: Session) -> str:
    """Say where the session stands, and which command goes on from there."""
    clause, hint = _STATUSES[session.status]
    if session.status == Status.DEADLOCKED and session.outcome() == Outcome.SETTLED:
        clause, hint = "it is settled, and has no round left", Hint.EXTEND
    elif session.outcome() == Outcome.PARTLY_APPROVED:
        clause, hint = "some files have not been shown yet", Hint.SHOW_THE_REST
    return f"{clause}. {hint.for_session(session)}"


def allows_move(session: Session, move: Move) -> bool:
    return move in TRANSITIONS[session.status]


def require_move(session: Session, move: Move) -> None:
    """Refuse a move that the transition table does not have for the session's status."""
    if not allows_move(session, move):
        raise _wrong_status(session, move)


def _wrong_status(session: Session, move: Move) -> Obstacle:
    # Raising it from a variable would make a cycle, which keeps every calling frame until a garbage collection.
    obstacle = Obstacle("invalid_transition", _status_sentence(session), session)
    obstacle.message = f"Can't {move} in {session.session_id}: {status_with_hint(session)}"
    return obstacle


def require_no_turn(session: Session, running: Turn | None) -> None:
    if running:
        raise Obstacle("turn_running", f"{running.at_work}. Wait for it, or stop it.", session, Hint.CANCEL_TURN)


def _require_free_to(situation: Situation, move: Move) -> None:
    require_no_turn(situation.session, situation.running)
    require_move(situation.session, move)


def require_round_limit(rounds: int) -> None:
    if not 1 <= rounds <= limits.ROUNDS:
        raise Refusal("bad_input", f"A session has 1 to {limits.ROUNDS} rounds, not {rounds}.")


def require_code(subject: Subject) -> None:
    if subject.kind == "plan":
        raise Refusal("bad_usage", "A plan has no code to run. Proof is for a review of code.")


def why_not_editable(subject: Subject) -> str | None:
    """Say why editing the work tree can't fix a finding, if the rounds read commits."""
    if not subject.judges_commits:
        return None
    what = name_of_commits(subject)
    return f"This session reviews {what}, not your work tree, so it edits no file. {how_to_fix(subject)}"


def require_editable(subject: Subject, next_step: str = "") -> None:
    if reason := why_not_editable(subject):
        raise Refusal("bad_usage", f"{reason} {next_step}".strip())


def require_editable_for_auto(subject: Subject) -> None:
    require_editable(subject, "For `auto`, check it out and review the work tree.")


def _require_editable_by_an_agent(session: Session) -> None:
    require_editable_for_auto(session)
    if agent_table.proposer() is None:
        raise Obstacle("not_installed", "No agent here can answer findings.", session)


def _require_another_reviewer(session: Session) -> None:
    if agent_table.other_than(session.reviewer) is None:
        raise Obstacle("not_installed", "There is no other agent here.", session)
    if session.is_panel:
        reason = "A panel is not replaced by one agent. After a failure it can go on with fewer."
        raise Obstacle("bad_usage", reason, session)


def _require_auto(situation: Situation) -> None:
    session = situation.session
    _require_editable_by_an_agent(session)
    if situation.running and situation.running.auto:
        raise Obstacle("turn_running", "Auto is already running.", session)
    if session.is_closed:
        require_move(session, Move.PROPOSE)
    if reason := why_auto_stops(session):
        raise Obstacle("invalid_transition", reason, session)


def why_auto_stops(session: Session) -> str | None:
    """Say why the next move is not one for an agent to make, if it is not."""
    if session.is_closed:
        return None  # `require_move` refuses that, whereas the reasons below only end `auto`
    match session.outcome():
        case Outcome.SETTLED:
            return "It is settled."
        case Outcome.AGREED | Outcome.DEADLOCKED:
            return _status_sentence(session)
        case Outcome.PARTLY_APPROVED:
            return "No finding blocks. Reply to send the rest of the change."
        case Outcome.CHANGES_REQUESTED if proof_state.tests_fail_without_the_change(session):
            return TESTS_STOP_AUTO
    return None


def why_not_postable(session: Session) -> str | None:
    """Say why the current round can't be posted on the session's own pull request, if it can't."""
    if session.kind == "plan":
        return "This session reviews no pull request."
    if session.pull_request is None:
        return f"This session reviews no pull request. `negotiator post {session.session_id} --pr N` names one."
    try:
        require_a_review_to_post(session)
    except Obstacle as obstacle:
        return obstacle.reason
    return None


def require_a_review_to_post(session: Session) -> None:
    if session.current.verdict is None:
        clause, hint = _STATUSES[session.status]
        raise Obstacle("invalid_transition", f"Round {session.round} has no review to post: {clause}.", session, hint)


def why_no_other_head(subject: Subject) -> str | None:
    """Say why a reply can't name the commit that the next round reads, if it can't."""
    if not subject.takes_another_head:
        return "Only a review of a commit or a range can be given another head."
    return None


def why_not_rerun(consensus: Turn) -> str | None:
    """Say why a consensus run can't be run again, if it can't."""
    return None if consensus.ended_badly else "Only a run that failed or was cancelled can be run again."


# Guards on a finding


def require_finding(session: Session, finding_id: str, code: str = "unknown_finding") -> Finding:
    if finding := session.finding(finding_id):
        return finding
    ids = ", ".join(finding.id for finding in session.findings)
    choices = f"Use one of: {ids}." if ids else "This session has no earlier findings."
    raise Refusal(code, f"There is no finding {finding_id}. {choices}")


def why_a_reason_is_needed(findings: Sequence[Finding]) -> str | None:
    """Say why a person must give a reason for a decision on these findings, if they must."""
    blocking = next((finding for finding in findings if finding.blocking), None)
    return f"{blocking.id} is a blocking finding, so this needs a reason." if blocking else None


def _require_open(session: Session, finding: Finding) -> None:
    if finding.state != "open":
        raise Obstacle("bad_input", f"{finding.id} is already {finding.state}.", session)


def require_not_taken_over(session: Session, finding: Finding) -> None:
    heir = finding.taken_over_by
    if heir and heir.session_id != session.session_id:
        reason = (
            f"Session {heir.session_id} has taken {finding.id} over, as {heir.finding}. Overrule or defer it there."
        )
        raise Obstacle("invalid_transition", reason, session)


def _require_replacement(session: Session, finding: Finding) -> None:
    if not finding.has_a_replacement:
        reason = f"{finding.id} comes with no replacement. Fix it yourself, or hand it to the proposer agent."
        raise Obstacle("bad_input", reason, session)
    if not finding.quote_was_found:
        reason = f"The text that {finding.id} quotes was not found in the work. Fix it yourself, or push back."
        raise Obstacle("bad_input", reason, session)


def require_reproduction(session: Session, finding: Finding) -> None:
    if finding.reproduction is None:
        why = "A reviewer is asked for them with `negotiator review --prove`."
        if finding.why_no_reproduction:
            why = f"Check it manually. The reviewer says: {clip(one_line(finding.why_no_reproduction), 300)}"
        raise Obstacle("bad_input", f"{finding.id} has no reproduction. {why}", session)


def why_no_proof_to_show(session: Session, finding: Finding | None) -> str | None:
    """Say why there is no reproduction to look at, for a session in which no tests have run."""
    try:
        require_code(session)
        if finding is None:
            return "No finding is chosen, and no tests have run."
        require_reproduction(session, finding)
    except Refusal as refusal:
        return refusal.message
    return None


def _require_savable(session: Session, finding: Finding) -> None:
    if session.judges_commits:
        reason = f"This session reviews {name_of_commits(session)}, not your work tree, so it saves no test."
        raise Obstacle("bad_usage", reason, session, Hint.COPY_THE_SCRIPT)
    require_reproduction(session, finding)
    if finding.reproduction and not finding.reproduction.files:
        reason = f"The reproduction of {finding.id} is a command alone, with no file to save."
        raise Obstacle("bad_input", reason, session)
