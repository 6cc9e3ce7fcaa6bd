"""A round that more than one reviewer reads."""

import pytest

from review_negotiator.core.negotiation import machine
from review_negotiator.core.negotiation.events import Captured, Recapture
from review_negotiator.core.negotiation.session import Snapshot
from tests.support.rules import APPROVAL, OBJECTION, begun, review


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        (APPROVAL, APPROVAL, "agreed"),
        (APPROVAL, OBJECTION, "awaiting_proposer"),
        (OBJECTION, OBJECTION, "awaiting_proposer"),
    ],
)
def test_a_round_waits_for_both_of_its_readings(first, second, status):
    session = machine.apply(begun(readings_due=2), review(first, 1))
    assert (session.status, session.current_review, len(session.readings)) == ("awaiting_reviewer", None, 1)

    session = machine.apply(session, review(second, 1, "claude"))
    assert (session.status, len(session.messages), session.readings) == (status, 2, [])
    assert session.current_review.body == f"{first.summary}\n\n{second.summary}"


def test_an_approval_of_content_that_was_then_edited_does_not_count():
    session = machine.apply(begun(readings_due=2), review(APPROVAL, 1))
    session = machine.apply(session, Recapture(Captured(Snapshot(digest="b")), 1))
    assert machine.apply(session, review(APPROVAL, 1, "claude")).status == "awaiting_reviewer"
