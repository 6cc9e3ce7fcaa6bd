"""Waivers and comments, by the rules alone."""

import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.answer import Answer, NewFinding, Reply, Ruling
from review_negotiator.core.model.session import Outcome
from review_negotiator.core.model.source import Snapshot
from review_negotiator.core.present import wording
from review_negotiator.core.quotes.evidence import Checked
from review_negotiator.core.rules import machine, verdicts
from review_negotiator.core.rules.events import Ask, Comment, Decide, Extend, Propose, Review
from tests.support.rules import APPROVAL, AT, begun, review


def objection(*severities):
    findings = [NewFinding(severity=severity, title=f"fault {n}", body="") for n, severity in enumerate(severities)]
    return Answer(verdict="request_changes", summary="", findings=findings)


def waive(id, **options):
    return Decide("proposer", [id] if id else [], "Because.", AT, **options)


def take_back(id):
    return Decide("reviewer", [id] if id else [], "It matters after all.", AT)


def comment(severity="major", round=1):
    return Comment(NewFinding(severity=severity, title="mine", body="mine"), Checked(None, None, None, None), round)


def reply(round, digest="b"):
    return Propose(Reply(disposition="revised"), Snapshot(digest=digest), round, AT)


def ruled(verdict, round, **rulings):
    listed = [Ruling(finding=id, ruling=ruling, reason="So.") for id, ruling in rulings.items()]
    return review(Answer(verdict=verdict, summary="", rulings=listed), round)


def is_settled(session):
    return session.was_settled_in(session.round)


def after(*events, cap=4, **fields):
    session = begun(max_rounds=cap, **fields)
    for event in events:
        session = machine.apply(session, event)
    return session


def refusal(session, event):
    with pytest.raises(Refusal) as refused:
        machine.apply(session, event)
    return refused.value


def test_waiving_every_blocker_settles_it_and_changes_no_status_or_state():
    session = after(review(objection("major", "blocker", "nit"), 1), waive("F1"), waive("f2", defer=True))
    assert (session.status, session.round, is_settled(session)) == ("awaiting_proposer", 1, True)
    assert [(it.state, session.waiver(it)) for it in session.findings] == [
        ("open", "overruled"),
        ("open", "deferred"),
        ("open", None),
    ]
    assert wording.headline(session) == "Settled after 1 round; F1 overruled, F2 deferred"
    assert verdicts.standing_verdict(session, 1) == "accepted"


def test_one_blocker_left_keeps_it_unsettled():
    session = after(review(objection("major", "major"), 1), waive("F1"))
    assert (is_settled(session), verdicts.standing_verdict(session, 1)) == (False, "objected")
    assert wording.headline(session) == "Changes requested in round 1 of 4: 1 finding open; F1 overruled"


def test_a_round_that_is_not_answered_is_not_settled():
    assert not is_settled(after(review(objection("major"), 1), waive("F1"), reply(1)))


def test_advice_is_never_settled():
    assert not after(review(objection("major"), 1), waive("F1"), mode="advise").outcome().is_accepted


def test_the_reviewer_may_approve_over_a_waiver_from_an_earlier_round():
    session = after(review(objection("major"), 1), waive("F1", defer=True), reply(1), review(APPROVAL, 2))
    assert wording.headline(session) == "Agreed after 2 rounds; F1 deferred"


def test_a_waived_finding_that_was_fixed_after_all_is_not_named():
    session = after(review(objection("major"), 1), waive("F1"), reply(1), ruled("approve", 2, F1="resolved"))
    assert wording.headline(session) == "Agreed after 2 rounds"


def test_a_reviewer_that_holds_out_over_a_waiver_makes_no_dispute():
    session = after(review(objection("major"), 1), reply(1), waive("F1"), ruled("request_changes", 2), cap=2)
    assert (session.status, session.disputed, session.outcome() == Outcome.DEADLOCKED, session.urgency) == (
        "deadlocked",
        [],
        False,
        0,
    )


def test_taking_a_waiver_back_ends_the_agreement_that_rested_on_it():
    session = after(review(objection("major"), 1), waive("F1"), reply(1), review(APPROVAL, 2), take_back("F1"))
    assert (session.status, session.outcome().is_accepted, verdicts.standing_verdict(session, 2)) == (
        "awaiting_proposer",
        False,
        "objected",
    )
    assert [it.deed for it in wording.remarks(session, session.findings[0])] == [
        "overruled (no longer stands)",
        "upheld",
    ]


def test_a_ruling_for_the_reviewer_keeps_it_unsettled_even_on_a_nit():
    assert not is_settled(after(review(objection("major", "nit"), 1), take_back("F2"), waive("F1"), cap=1))


def test_a_waiver_from_a_deadlock_ends_when_another_round_is_allowed():
    deadlock = after(review(objection("major"), 1), waive("F1", defer=True), cap=1)
    assert (is_settled(deadlock), is_settled(machine.apply(deadlock, Extend(1)))) == (True, False)


@pytest.mark.parametrize(
    ("event", "words"),
    [
        (waive(None), "name the finding"),
        (waive("F1", author="claude"), "Only a person"),
        (take_back("F1"), "not overruled or deferred"),
        (waive("F7"), "no finding F7"),
        (Decide("reviewer", ["F1"], "Why.", AT, defer=True), "both deferred and upheld"),
    ],
)
def test_a_ruling_that_cannot_be_made_before_a_deadlock_says_why(event, words):
    assert words in refusal(after(review(objection("major"), 1)), event).message


@pytest.mark.parametrize(("named", "cap"), [(["F2", "F1"], 4), ([], 1)], ids=["named", "all in dispute"])
def test_a_decision_needs_a_reason_if_one_of_its_findings_blocks(named, cap):
    session = after(review(objection("major", "minor"), 1), cap=cap)
    refused = refusal(session, Decide("proposer", named, " ", AT))
    assert (refused.code, refused.message[:2]) == ("reason_required", "F1")


def test_a_finding_that_does_not_block_is_waived_and_upheld_with_no_reason():
    deferral, upholding = Decide("proposer", ["F2"], " ", AT, defer=True), Decide("reviewer", ["F2"], "", AT)
    session = after(review(objection("major", "minor"), 1), deferral, upholding)
    assert [it.in_words(session) for it in wording.remarks(session, session.findings[1])] == [
        "Round 1, a person, deferred (no longer stands)",
        "Round 1, a person, upheld",
    ]


def test_an_agent_at_a_deadlock_can_neither_defer_nor_undo_a_persons_ruling():
    session = after(review(objection("major", "major"), 1), take_back("F1"), cap=1)
    for event in (waive("F2", defer=True, author="claude"), waive("F1", author="claude"), waive(None, author="claude")):
        assert "Only a person" in refusal(session, event).message


@pytest.mark.parametrize(("severity", "status"), [("major", "awaiting_proposer"), ("minor", "agreed")])
def test_only_a_blocking_comment_ends_an_agreement(severity, status):
    session = after(review(APPROVAL, 1), comment(severity))
    assert (session.status, verdicts.standing_verdict(session, 1) == "accepted") == (status, status == "agreed")


@pytest.mark.parametrize(("cap", "status"), [(1, "deadlocked"), (2, "awaiting_proposer")])
def test_an_approval_that_comes_in_over_a_new_blocker_is_posted_but_does_not_agree(cap, status):
    session = after(comment(), review(APPROVAL, 1), cap=cap)
    assert (session.status, session.messages[-1].verdict, session.outcome().is_accepted) == (status, "approve", False)


def test_only_a_blocking_comment_joins_a_dispute():
    session = after(review(objection("major"), 1), comment("nit"), comment("blocker"), cap=1)
    assert [finding.id for finding in session.disputed] == ["F1", "F3"]


def test_a_comment_is_resolved_or_upheld_but_never_withdrawn_or_passed_over():
    session = after(review(APPROVAL, 1), comment(), reply(1))
    assert refusal(session, ruled("approve", 2, F1="withdrawn")).code == "bad_answer"
    assert refusal(session, review(APPROVAL, 2)).code == "bad_answer"
    assert machine.apply(session, ruled("approve", 2, F1="resolved")).status == "agreed"


def test_a_reviewer_cannot_rule_on_a_comment_before_the_proposer_has_answered_it():
    assert after(comment(), ruled("approve", 1, F1="resolved")).findings[0].state == "open"


def test_what_a_person_adds_between_two_readings_survives_the_join():
    def reading(answer, author):
        return Review(answer, [], 2, author, AT, part=1)

    first = Review(objection("major"), [Checked(None, None, None, None)], 1, "codex", AT, part=1)
    resolves = Answer(verdict="approve", summary="", rulings=[Ruling(finding="F1", ruling="resolved", reason="Yes.")])
    session = after(
        *(first, Review(APPROVAL, [], 1, "claude", AT, part=1), reply(1)),
        *(reading(resolves, "codex"), Ask("F1", "Why?", "So.", "person", "codex"), reading(APPROVAL, "claude")),
        reviewers=["codex", "claude"],
    )
    assert [step.action for step in session.findings[0].history] == ["raised", "asked", "answered", "resolved"]


def test_a_waiver_of_a_finding_that_has_been_fixed_settles_nothing():
    answer = objection("minor").model_copy(update={"rulings": [Ruling(finding="F1", ruling="resolved", reason="So.")]})
    answer.findings[0].title = "another"
    assert not after(review(objection("nit"), 1), waive("F1"), reply(1), review(answer, 2)).outcome().is_accepted


def test_a_waiver_lapses_when_the_reviewer_makes_its_finding_graver():
    session = after(review(objection("nit"), 1), waive("F1"), reply(1), review(objection("blocker"), 2))
    assert ([it.id for it in session.blockers], session.outcome().is_accepted) == (["F1"], False)


def test_a_settled_round_stays_accepted_after_the_next_has_begun():
    assert verdicts.standing_verdict(after(review(objection("major"), 1), waive("F1"), reply(1)), 1) == "accepted"


def test_a_later_waiver_does_not_accept_an_earlier_round():
    session = after(review(objection("major"), 1), reply(1), ruled("request_changes", 2), waive("F1"))
    assert [verdicts.standing_verdict(session, round) for round in (1, 2)] == ["objected", "accepted"]


@pytest.mark.parametrize("by_the_person", [comment("blocker"), waive("F1")], ids=["commented", "settled"])
def test_an_agent_at_a_deadlock_cannot_rule_over_the_person(by_the_person):
    session = after(review(objection("major", "nit"), 1), by_the_person, cap=1)
    for event in (waive(None, author="claude"), waive(session.findings[-1].id, author="claude")):
        assert "Only a person" in refusal(session, event).message


def test_an_approval_over_a_waiver_that_was_taken_back_as_it_read_is_kept_and_does_not_agree():
    session = after(review(objection("major"), 1), waive("F1"), reply(1), take_back("F1"), ruled("approve", 2))
    assert (session.current.verdict, session.outcome()) == ("approve", Outcome.CHANGES_REQUESTED)


@pytest.mark.parametrize(("is_undo", "settles"), [(True, True), (False, False)])
def test_a_nit_whose_waiver_was_only_undone_does_not_keep_a_round_from_being_settled(is_undo, settles):
    back = Decide("reviewer", ["F2"], "", AT, is_undo=is_undo)
    assert is_settled(after(review(objection("major", "nit"), 1), waive("F2"), back, waive("F1"))) == settles
