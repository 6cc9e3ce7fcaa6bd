"""The transition table: every move, and the status that it leads to from each status."""

from enum import StrEnum

from ..model.session import Status


class Move(StrEnum):
    """A move of the state machine. Its value completes the sentence "Can't ..." in a refusal."""

    PROPOSE = "reply"
    START_REVIEW = "start a review turn"
    CHOOSE_AGENTS = "start a turn"
    READ = "post a reading"  # others are still to come

    # These close a round.
    ADVISE = "post advice"
    APPROVE = "approve"
    APPROVE_IN_PART = "approve what was shown"
    REQUEST_CHANGES = "request changes"
    DEADLOCK = "request changes in the last round"

    DECIDE = "decide"  # at a deadlock
    WAIVE = "rule on a finding"  # before a deadlock, or take a waiver back
    COMMENT = "comment"
    NOTE = "act on a finding"
    BLOCK_AGREEMENT = "object"  # a comment, a failed run or a waiver that was taken back now blocks an agreement
    TESTS_NOW_PASS = "clear"  # the tests now pass, and only they stood in the way of an approval
    HAND_ON = "hand a finding on"  # to a later session, or take it back from one
    EXTEND = "extend"
    CLOSE = "close"


def _in_any_round(status: Status) -> dict[Move, Status]:
    return dict.fromkeys((Move.WAIVE, Move.COMMENT, Move.NOTE, Move.HAND_ON), status)


TRANSITIONS: dict[Status, dict[Move, Status]] = {
    Status.AWAITING_REVIEWER: {
        **_in_any_round(Status.AWAITING_REVIEWER),
        Move.START_REVIEW: Status.AWAITING_REVIEWER,
        Move.CHOOSE_AGENTS: Status.AWAITING_REVIEWER,
        Move.READ: Status.AWAITING_REVIEWER,
        Move.ADVISE: Status.ADVISED,
        Move.APPROVE: Status.AGREED,
        Move.APPROVE_IN_PART: Status.AWAITING_PROPOSER,  # in the last round too, since nothing is in dispute
        Move.REQUEST_CHANGES: Status.AWAITING_PROPOSER,
        Move.DEADLOCK: Status.DEADLOCKED,
        Move.EXTEND: Status.AWAITING_REVIEWER,
        Move.CLOSE: Status.CLOSED,
    },
    Status.AWAITING_PROPOSER: {
        **_in_any_round(Status.AWAITING_PROPOSER),
        Move.PROPOSE: Status.AWAITING_REVIEWER,
        Move.CHOOSE_AGENTS: Status.AWAITING_PROPOSER,
        Move.TESTS_NOW_PASS: Status.AGREED,
        Move.EXTEND: Status.AWAITING_PROPOSER,
        Move.CLOSE: Status.CLOSED,
    },
    Status.ADVISED: {
        **_in_any_round(Status.ADVISED),
        Move.PROPOSE: Status.AWAITING_REVIEWER,  # promotes it to a negotiation
        Move.CHOOSE_AGENTS: Status.ADVISED,
        Move.EXTEND: Status.ADVISED,
        Move.CLOSE: Status.CLOSED,
    },
    Status.AGREED: {
        **_in_any_round(Status.AGREED),
        Move.PROPOSE: Status.AWAITING_REVIEWER,  # only if there is something new to review
        Move.BLOCK_AGREEMENT: Status.AWAITING_PROPOSER,
        Move.EXTEND: Status.AGREED,
        Move.CLOSE: Status.CLOSED,
    },
    Status.DEADLOCKED: {
        **_in_any_round(Status.DEADLOCKED),
        Move.DECIDE: Status.DEADLOCKED,
        Move.TESTS_NOW_PASS: Status.AGREED,
        Move.EXTEND: Status.AWAITING_PROPOSER,
        Move.CLOSE: Status.CLOSED,
    },
    Status.CLOSED: {Move.HAND_ON: Status.CLOSED},  # closing does not clear a finding
}
