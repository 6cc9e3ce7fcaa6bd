"""The step that `negotiator review` takes in the branch's session. `usecases/continuing.py` gathers the facts."""

from enum import Enum, auto
from typing import NamedTuple

from ..base import limits
from ..model.session import Outcome, Session, Status


class ReviewStep(Enum):
    # These start a session.
    START = auto()  # the branch has none with these options
    START_AS_ASKED = auto()
    START_AFTER_MERGE = auto()
    START_AGAIN = auto()  # its session can't give the verdict that is wanted
    # These use the round that is open.
    JOIN = auto()
    RUN_TURN = auto()
    # These open the next round.
    SEND_CHANGES = auto()
    SEND_ANSWERS = auto()
    REVIEW_NEW_WORK = auto()  # after an acceptance
    SHOW_THE_REST = auto()
    RULE_ON_INHERITED = auto()
    ONE_MORE_ROUND = auto()  # past a deadlock
    # These call no model.
    REPORT = auto()
    REPORT_REBASED = auto()
    REPORT_DEADLOCK = auto()  # the work has changed, but only a person can allow another round

    @property
    def starts_a_session(self) -> bool:
        return self in (
            ReviewStep.START,
            ReviewStep.START_AS_ASKED,
            ReviewStep.START_AFTER_MERGE,
            ReviewStep.START_AGAIN,
        )

    @property
    def only_reports(self) -> bool:
        return self in (ReviewStep.REPORT, ReviewStep.REPORT_REBASED, ReviewStep.REPORT_DEADLOCK)

    @property
    def opens_a_round(self) -> bool:
        return not (self.starts_a_session or self.only_reports or self in (ReviewStep.JOIN, ReviewStep.RUN_TURN))

    @property
    def sends_the_work(self) -> bool:
        """Tell whether the step stores a new round, with a snapshot and a message."""
        return self.starts_a_session or self.opens_a_round

    @property
    def starts_a_turn(self) -> bool:
        return self.sends_the_work or self == ReviewStep.RUN_TURN


class Facts(NamedTuple):
    """The changes since the session's last round, and the kind of caller, by which the step is chosen."""

    is_running: bool = False
    is_edited: bool = False  # the author has changed the work
    is_rebased: bool = False  # the work is on a new base
    is_merged: bool = False  # the default branch has the work that the session reviewed
    has_answers: bool = False  # a draft, a new message or a reply in a pull request's thread has not been sent
    has_bequests: bool = False  # other sessions have findings that the next round would inherit
    lacks_posted_findings: bool = False  # another machine has posted some, which only a new session takes in
    is_overtaken: bool = False  # the session's acceptance no longer counts, although the work is the same
    lacks_proof: bool = False  # proof is asked for that the last round did not run
    has_untested_content: bool = False  # proof is on, and the content is not what it ran on
    is_by_a_person: bool = True


def next_step(session: Session, facts: Facts) -> ReviewStep:
    if facts.is_running:
        return ReviewStep.JOIN
    if facts.lacks_posted_findings:
        return ReviewStep.START_AGAIN
    if session.status == Status.AWAITING_REVIEWER:
        return ReviewStep.RUN_TURN
    if facts.is_merged and facts.is_edited:
        return ReviewStep.START_AFTER_MERGE
    step = _step_after_a_verdict(session, facts)
    if step.opens_a_round and session.round >= limits.ROUNDS:
        return ReviewStep.START_AGAIN
    return step


def _step_after_a_verdict(session: Session, facts: Facts) -> ReviewStep:
    outcome = session.outcome()
    # A rebase alone gives a reviewer nothing to read, but it can break the tests.
    has_changed = facts.is_edited or facts.has_untested_content
    if outcome == Outcome.DEADLOCKED:
        if has_changed:
            return ReviewStep.ONE_MORE_ROUND if facts.is_by_a_person else ReviewStep.REPORT_DEADLOCK
        return ReviewStep.REPORT

    step = _step_with_rounds_left(session, facts, has_changed)
    if session.status == Status.DEADLOCKED and step.opens_a_round:  # waivers have settled it, but it has no round left
        return ReviewStep.ONE_MORE_ROUND if facts.is_by_a_person else ReviewStep.START_AGAIN
    return step


def _step_with_rounds_left(session: Session, facts: Facts, has_changed: bool) -> ReviewStep:
    is_disputed = session.outcome() == Outcome.CHANGES_REQUESTED
    # Only a round on a pull request's very head can be posted, or pass its check.
    needs_its_head = session.pull_request is not None and not (is_disputed and session.is_posted)
    if has_changed or (facts.is_rebased and needs_its_head):
        return ReviewStep.SEND_CHANGES if is_disputed else ReviewStep.REVIEW_NEW_WORK
    if facts.has_answers and session.status != Status.AGREED:
        return ReviewStep.SEND_ANSWERS
    # Reading on must not use up the last round, in which the findings so far have yet to be answered.
    if session.snapshot.unshown and not (is_disputed and session.round + 1 >= session.max_rounds):
        return ReviewStep.SHOW_THE_REST
    if facts.has_bequests and not is_disputed:
        return ReviewStep.RULE_ON_INHERITED
    if facts.is_overtaken or facts.lacks_proof:
        return ReviewStep.START_AGAIN
    return ReviewStep.REPORT_REBASED if facts.is_rebased else ReviewStep.REPORT
