"""The contract's rules, under arbitrary events. The expected moves are written out here, apart from the table."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_negotiator.core.errors import Refusal
from review_negotiator.core.negotiation import machine
from review_negotiator.core.negotiation.answer import Answer, NewFinding, Reply, Ruling
from review_negotiator.core.negotiation.events import (
    Captured,
    ChooseAgents,
    Close,
    Decide,
    Extend,
    Propose,
    Recapture,
    Review,
)
from review_negotiator.core.negotiation.session import SEVERITIES, AgentChoice, Response, Session, Snapshot
from tests.support.rules import APPROVAL, AT, OBJECTION, begun, review

IDS = st.sampled_from(["F1", "F1", "f1", "F2", "F9"])
CAPTURED = st.sampled_from("ab").map(lambda digest: Captured(Snapshot(digest=digest)))
NOTES = st.sampled_from(["because", "because", ""])
RULINGS = st.sampled_from(["resolved", "withdrawn", "upheld"])
CHOICES = st.builds(AgentChoice, model=st.sampled_from([None, "large"]))
REPLIES = st.builds(
    Reply,
    body=NOTES,
    disposition=st.sampled_from(["revised", "pushback", "mixed", None]),
    responses=st.lists(
        st.builds(Response, finding=IDS, disposition=st.sampled_from(["fixed", "pushback"]), note=NOTES), max_size=2
    ),
)
ANSWERS = st.builds(
    Answer,
    verdict=st.sampled_from(["approve", "request_changes"]),
    summary=st.just(""),
    rulings=st.lists(st.builds(Ruling, finding=IDS, ruling=RULINGS, reason=NOTES), max_size=1),
    findings=st.lists(
        st.builds(NewFinding, severity=st.sampled_from(SEVERITIES), title=st.sampled_from("xyz"), body=NOTES),
        max_size=2,
    ),
)


def events(session):
    round = st.sampled_from([session.round] * 9 + [session.round - 1])
    kinds = {
        "review": st.builds(review, ANSWERS, round),
        "propose": st.builds(Propose, REPLIES, CAPTURED, round, st.just(AT)),
        "recapture": st.builds(Recapture, CAPTURED, round),
        "choose": st.builds(ChooseAgents, CHOICES, st.sampled_from(["codex", "claude"]), st.just(())),
        "decide": st.builds(Decide, st.sampled_from(["proposer", "reviewer"]), st.none() | IDS, NOTES, st.just(AT)),
        "extend": st.builds(Extend, st.integers(0, 2)),
        "close": st.just(Close()),
    }
    # Weighted towards the events that move a session on.
    likely = ["decide", "extend"] * 2 if session.status == "deadlocked" else ["review", "propose"] * 6
    return st.sampled_from([*kinds, "decide", *likely]).flatmap(kinds.get)


def contract(before, event):
    """The status that the contract gives, or None where it has no such move."""
    status = before.status
    if status == "closed":
        return None
    match event:
        case Close():
            return "closed"
        case Extend():
            return "awaiting_proposer" if status == "deadlocked" else status
        case Decide() if status == "deadlocked":
            return status
        case Recapture() if status == "awaiting_reviewer":
            return status
        case ChooseAgents() if status in ("awaiting_reviewer", "awaiting_proposer", "advised"):
            return status
        case Review() if status == "awaiting_reviewer":
            if before.mode == "advise":
                return "advised"
            if event.answer.verdict == "approve":
                return "agreed"
            return "deadlocked" if before.round == before.max_rounds else "awaiting_proposer"
        case Propose() if status == "agreed":
            changed = event.captured.snapshot.digest != before.snapshot.digest
            return "awaiting_reviewer" if changed and before.round < before.max_rounds else None
        case Propose() if status in ("awaiting_proposer", "advised"):
            return "awaiting_reviewer"
    return None


def holds(before, event, after):
    assert after.status == contract(before, event)
    assert after.round == before.round + isinstance(event, Propose) == len(after.snapshots) <= after.max_rounds
    assert after.messages[: len(before.messages)] == before.messages
    assert after.decisions[: len(before.decisions)] == before.decisions
    assert [m.role for m in after.messages] == [("proposer", "reviewer")[n % 2] for n in range(len(after.messages))]
    assert [f.id for f in after.findings] == [f"F{n + 1}" for n in range(len(after.findings))]
    assert [f.title for f in after.findings][: len(before.findings)] == [f.title for f in before.findings]
    if not isinstance(event, Review):
        assert [f.state for f in after.findings] == [f.state for f in before.findings]
    if isinstance(event, ChooseAgents):
        chosen = {"choice": event.choice, "reviewer": event.reviewer, "panel": [event.reviewer]}
        assert after == before.model_copy(update=chosen)
    else:
        assert after.choice == before.choice
    if after.status == "agreed":
        assert not any(f.blocking for f in after.open_findings)
    if after.status in ("awaiting_proposer", "deadlocked"):
        assert after.open_findings
    ended = after.status if after.status in ("agreed", "advised", "deadlocked") else None
    assert after.outcome == (before.outcome if after.status == "closed" else ended)
    assert Session.model_validate_json(after.model_dump_json()) == after


def test_no_event_breaks_a_rule():
    reached = set()

    @settings(max_examples=8)
    @given(data=st.data())
    def walk(session, data):
        for _ in range(14):
            event, stored = data.draw(events(session)), session.model_dump_json()
            try:
                after = machine.apply(session, event)
                holds(session, event, after)
                reached.add((session.status, type(event)))
            except Refusal as refusal:
                assert refusal.as_json()["currentStatus"] == session.status and refusal.message
                assert (
                    refusal.code != "invalid_transition" or not contract(session, event) or event.round != session.round
                )
                after = session
            assert session.model_dump_json() == stored  # refused or not, an event leaves its input alone
            session = after

    # Walks also start after a first review, so that reaching each status does not depend on the seed.
    for mode, cap in product(["negotiate", "advise"], [1, 2, 3]):
        walk(start := begun(mode, cap))
        for answer in (APPROVAL, OBJECTION):
            walk(machine.apply(start, review(answer, 1)))
    assert {(status, Propose) for status in ("agreed", "advised", "awaiting_proposer")} <= reached
    assert {("deadlocked", Decide), ("deadlocked", Extend)} <= reached
    assert {(status, ChooseAgents) for status in ("awaiting_reviewer", "awaiting_proposer", "advised")} <= reached


def test_a_ruling_lapses_when_another_round_is_argued():
    objection = Answer(
        verdict="request_changes", summary="", findings=[NewFinding(severity="major", title="x", body="")]
    )
    session = machine.apply(begun(max_rounds=1), review(objection, 1))
    session = machine.apply(session, Decide("proposer", None, "fine", AT))
    assert session.decision(session.findings[0]).winner == "proposer"
    session = machine.apply(session, Extend(1))
    session = machine.apply(session, Propose(Reply(disposition="revised"), Captured(Snapshot(digest="b")), 1, AT))
    session = machine.apply(session, review(objection, 2))
    assert (session.status, len(session.decisions), session.decision(session.findings[0])) == ("deadlocked", 1, None)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply(body="Hm."), "disposition_required"),
        (Reply(disposition="pushback"), "reason_required"),
        (Reply(responses=[Response(finding="F1", disposition="pushback")]), "reason_required"),
        (Reply(responses=[Response(finding="F7", disposition="fixed")]), "unknown_finding"),
        (Reply(disposition="revised", body="x" * 100_001), "too_large"),
    ],
)
def test_an_incomplete_reply_is_refused_by_name(reply, code):
    objection = Answer(verdict="request_changes", summary="", findings=[NewFinding(severity="nit", title="x", body="")])
    session = machine.apply(begun(), review(objection, 1))
    with pytest.raises(Refusal) as refused:
        machine.apply(session, Propose(reply, Captured(Snapshot(digest="b")), 1, AT))
    assert refused.value.code == code
