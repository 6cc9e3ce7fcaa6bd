"""The contract's rules, under arbitrary events. The expected moves are written out here, apart from the table."""

from contextlib import suppress
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.answer import Answer, NewFinding, Reply, Ruling
from review_negotiator.core.model.finding import SEVERITIES, FindingEdit, LineEdit
from review_negotiator.core.model.round import Response
from review_negotiator.core.model.session import AgentChoice, Session
from review_negotiator.core.model.source import Snapshot
from review_negotiator.core.quotes.evidence import Checked
from review_negotiator.core.rules import machine
from review_negotiator.core.rules.events import (
    Ask,
    ChooseAgents,
    Close,
    Comment,
    Decide,
    Extend,
    Hand,
    Propose,
    Recapture,
    Review,
)
from tests.support.rules import APPROVAL, AT, OBJECTION, begun, review

IDS = st.sampled_from(["F1", "F1", "f1", "F2", "F9"])
CAPTURED = st.sampled_from("ab").map(lambda digest: Snapshot(digest=digest))
NOTES = st.sampled_from(["because", "because", ""])
RULINGS = st.sampled_from(["resolved", "withdrawn", "upheld"])
WINNERS = st.sampled_from(["proposer", "proposer", "reviewer"])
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
OWN_FINDINGS = st.builds(NewFinding, severity=st.sampled_from(SEVERITIES), title=st.just("mine"), body=NOTES)
EDIT = LineEdit(file="a.py", line=1, before="a\n", after="b\n")
ANYONE = ("person", "person", "claude")
NOTES_ON_FINDINGS = (Ask, FindingEdit, Hand)
STATUSES = ("awaiting_reviewer", "awaiting_proposer", "advised", "agreed", "deadlocked")


def events_by_kind(session, authors=ANYONE):
    author = st.sampled_from(authors)
    round = st.sampled_from([session.round] * 9 + [session.round - 1])
    return {
        "review": st.builds(review, ANSWERS, round),
        "propose": st.builds(Propose, REPLIES, CAPTURED, round, st.just(AT)),
        "recapture": st.builds(Recapture, CAPTURED, round),
        "choose": st.builds(ChooseAgents, CHOICES, st.sampled_from([["codex"], ["claude"]])),
        "decide": st.builds(Decide, WINNERS, st.lists(IDS, max_size=2), NOTES, st.just(AT), st.booleans(), author),
        "comment": st.builds(Comment, OWN_FINDINGS, st.just(Checked(None, None, None, None)), round, author),
        "ask": st.builds(Ask, IDS, NOTES, st.just("An answer."), author, st.just("codex")),
        "apply": st.builds(FindingEdit, kind=st.just("apply"), finding=IDS, author=author, lines=st.just(EDIT)),
        "undo": st.builds(FindingEdit, kind=st.just("undo"), finding=IDS, author=author),
        "hand": st.builds(Hand, st.lists(IDS, max_size=2), NOTES, author),
        "extend": st.builds(Extend, st.integers(0, 2), author),
        "close": st.just(Close()),
    }


def events(session, authors=ANYONE):
    """Weighted towards those that move a session on."""
    kinds = events_by_kind(session, authors)
    likely = ["decide", "extend", "comment"] * 2 if session.status == "deadlocked" else ["review", "propose"] * 6
    return st.sampled_from([*kinds, *["decide"] * 4, *likely]).flatmap(kinds.get)


def waived(session):
    return {finding.id for finding in session.findings if session.waiver(finding)}


def blocked(session):
    return any(finding.blocking and finding.id not in waived(session) for finding in session.open_findings)


def with_a_replacement(answer):
    event = review(answer, 1)
    findings = [new.model_copy(update={"quote": "a", "replacement": "b"}) for new in answer.findings]
    checks = [Checked("a.py", 1, "verified", None)] * len(findings)
    return replace(event, answer=answer.model_copy(update={"findings": findings}), checks=checks)


def contract(before, event, is_blocked=False):
    """The status that the contract gives, or None where it has no such move. `is_blocked` is so after the event."""
    status = before.status
    if status == "closed":
        return None
    match event:
        case Close():
            return "closed"
        case Extend() | Decide() if event.author != "person":
            return None
        case Extend():
            return "awaiting_proposer" if status == "deadlocked" else status
        case Decide() if status == "deadlocked":
            return status
        case Decide() if not event.findings:
            return None
        case Decide() | Comment():
            return "awaiting_proposer" if status == "agreed" and is_blocked else status
        case Ask() | FindingEdit() | Hand():
            return status
        case Recapture() if status == "awaiting_reviewer":
            return status
        case ChooseAgents() if status in ("awaiting_reviewer", "awaiting_proposer", "advised"):
            return status
        case Review() if status == "awaiting_reviewer":
            if before.mode == "advise":
                return "advised"
            if event.answer.verdict == "approve" and not is_blocked:
                return "agreed"
            return "deadlocked" if before.round == before.max_rounds else "awaiting_proposer"
        case Propose() if status == "agreed":
            changed = event.snapshot.digest != before.snapshot.digest
            return "awaiting_reviewer" if changed else None
        case Propose() if status in ("awaiting_proposer", "advised"):
            return "awaiting_reviewer"
    return None


def new_steps(before, after):
    lengths = {finding.id: len(finding.history) for finding in before.findings}
    return [step for finding in after.findings for step in finding.history[lengths.get(finding.id, 0) :]]


def decisions(session):
    return [(finding.id, decision) for finding, decision in session.decisions]


def holds(before, event, after):
    assert after.status == contract(before, event, blocked(after))
    assert after.round == before.round + isinstance(event, Propose) == len(after.rounds) <= after.max_rounds
    assert after.messages[: len(before.messages)] == before.messages
    assert decisions(after)[: len(before.decisions)] == decisions(before)
    assert [m.role for m in after.messages] == [("proposer", "reviewer")[n % 2] for n in range(len(after.messages))]
    assert [f.id for f in after.findings] == [f"F{n + 1}" for n in range(len(after.findings))]
    assert [f.title for f in after.findings][: len(before.findings)] == [f.title for f in before.findings]
    if not isinstance(event, Review):
        raised = ["open"] if isinstance(event, Comment) else []
        assert [f.state for f in after.findings] == [f.state for f in before.findings] + raised
    if isinstance(event, ChooseAgents):
        chosen = {"choice": event.choice, "reviewers": event.reviewers, "reviewed_manually": False}
        assert after == before.model_copy(update=chosen)
    else:
        assert after.choice == before.choice
    if after.status == "agreed":
        assert not blocked(after)
    if after.outcome().is_accepted:
        assert not any(f.is_comment and f.raised_by == "person" for f in after.blockers)
    if after.was_settled_in(after.round):
        assert waived(after) and not blocked(after) and after.messages[-1].role == "reviewer"
    if not (isinstance(event, Decide) and event.author == "person"):
        assert waived(after) <= waived(before)
    if isinstance(event, NOTES_ON_FINDINGS):
        unrecorded = {"findings": {"__all__": {"history", "applied"}}}
        assert after.model_dump(exclude=unrecorded) == before.model_dump(exclude=unrecorded)
    if isinstance(event, (*NOTES_ON_FINDINGS, Decide, Comment)):
        assert event.author in {step.author for step in new_steps(before, after)}
    assert not any(f.is_comment and f.state == "withdrawn" for f in after.findings)
    if after.status in ("awaiting_proposer", "deadlocked"):
        assert after.open_findings
    ended = after.status if after.status in ("agreed", "advised", "deadlocked") else None
    assert after.final_status == (before.final_status if after.status == "closed" else ended)
    assert Session.model_validate_json(after.model_dump_json()) == after


def test_no_event_breaks_a_rule():
    reached = set()

    def step(session, event):
        stored = session.model_dump_json()
        try:
            after = machine.apply(session, event)
            holds(session, event, after)
            reached.add((session.status, type(event)))
        except Refusal as refusal:
            assert refusal.as_json()["currentStatus"] == session.status and refusal.message
            if refusal.code == "invalid_transition" and contract(session, event):
                assert event.round != session.round
            after = session
        assert session.model_dump_json() == stored  # refused or not, an event leaves its input alone
        return after

    @settings(max_examples=6)
    @given(data=st.data())
    def walk(session, data):
        for of_one_kind in events_by_kind(session).values():
            step(session, data.draw(of_one_kind))
        for _ in range(14):
            session = step(session, data.draw(events(session)))

    # Walks also start after a first review, and try each kind of event there, so that what they reach
    # does not depend on the seed.
    for mode, cap in product(["negotiate", "advise"], [1, 2, 3]):
        walk(start := begun(mode, cap))
        for answer in (APPROVAL, OBJECTION):
            walk(answered := machine.apply(start, with_a_replacement(answer)))
            step(answered, Propose(Reply(disposition="revised"), Snapshot(digest="b"), 1, AT))
        walk(step(answered, Decide("proposer", ["F1"], "because", AT)))
    assert {(status, Propose) for status in ("agreed", "advised", "awaiting_proposer")} <= reached
    assert {("deadlocked", Decide), ("deadlocked", Extend)} <= reached
    assert {(status, ChooseAgents) for status in ("awaiting_reviewer", "awaiting_proposer", "advised")} <= reached
    assert {(status, Comment) for status in STATUSES} <= reached
    assert {Ask, FindingEdit, Hand} <= {kind for _, kind in reached}
    assert ("awaiting_proposer", Decide) in reached


@pytest.mark.parametrize("cap", [1, 3])
@settings(max_examples=25)
@given(data=st.data())
def test_no_sequence_of_an_agents_calls_waives_a_finding(cap, data):
    session = machine.apply(begun(max_rounds=cap), with_a_replacement(OBJECTION))
    for _ in range(12):
        with suppress(Refusal):
            session = machine.apply(session, data.draw(events(session, authors=("claude", "codex", "agent"))))
        assert not waived(session) and not session.was_settled_in(session.round)
        assert not (session.status == "agreed" and any(finding.blocking for finding in session.open_findings))


def test_a_ruling_lapses_when_another_round_is_argued():
    objection = Answer(
        verdict="request_changes", summary="", findings=[NewFinding(severity="major", title="x", body="")]
    )
    session = machine.apply(begun(max_rounds=1), review(objection, 1))
    session = machine.apply(session, Decide("proposer", [], "fine", AT))
    assert session.decision(session.findings[0]).role == "proposer"
    session = machine.apply(session, Extend(1))
    session = machine.apply(session, Propose(Reply(disposition="revised"), Snapshot(digest="b"), 1, AT))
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
        machine.apply(session, Propose(reply, Snapshot(digest="b"), 1, AT))
    assert refused.value.code == code
