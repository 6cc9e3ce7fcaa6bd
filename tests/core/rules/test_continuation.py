"""The step that `negotiator review` takes, for each state of the branch's session."""

import pytest

from review_negotiator.core.base import limits
from review_negotiator.core.model.source import Skipped, Snapshot
from review_negotiator.core.rules import machine
from review_negotiator.core.rules.continuation import Facts, ReviewStep, next_step
from review_negotiator.core.rules.events import Decide, Extend
from tests.support.rules import APPROVAL, AT, OBJECTION, begun, review

WITH_UNSHOWN = Snapshot(digest="a", skipped=[Skipped(path="b.py", reason="not shown", unshown_from=0)])
OVERRULE = Decide("proposer", ["F1"], "It is fine.", AT)


def answered(answer, **options):
    return machine.apply(begun(**{"max_rounds": 4} | options), review(answer, 1))


SESSIONS = {
    "awaiting": begun(),
    "objected": answered(OBJECTION),
    "agreed": answered(APPROVAL),
    "partly approved": answered(APPROVAL, snapshot=WITH_UNSHOWN),
    "objected in part": answered(OBJECTION, snapshot=WITH_UNSHOWN),
    "objected in part, with one round left": answered(OBJECTION, snapshot=WITH_UNSHOWN, max_rounds=2),
    "settled": machine.apply(answered(OBJECTION), OVERRULE),
    "deadlocked": answered(OBJECTION, max_rounds=1),
    "settled at a deadlock": machine.apply(answered(OBJECTION, max_rounds=1), OVERRULE),
}


@pytest.mark.parametrize(
    ("state", "facts", "step"),
    [
        ("awaiting", Facts(is_running=True, is_edited=True), ReviewStep.JOIN),
        ("awaiting", Facts(), ReviewStep.RUN_TURN),
        ("awaiting", Facts(lacks_posted_findings=True), ReviewStep.START_AGAIN),
        ("objected", Facts(), ReviewStep.REPORT),
        ("objected", Facts(is_edited=True), ReviewStep.SEND_CHANGES),
        ("objected", Facts(has_answers=True), ReviewStep.SEND_ANSWERS),
        ("objected", Facts(is_rebased=True), ReviewStep.REPORT_REBASED),
        ("objected", Facts(has_bequests=True), ReviewStep.REPORT),
        ("agreed", Facts(), ReviewStep.REPORT),
        ("agreed", Facts(has_answers=True), ReviewStep.REPORT),
        ("agreed", Facts(is_edited=True), ReviewStep.REVIEW_NEW_WORK),
        ("agreed", Facts(is_merged=True), ReviewStep.REPORT),
        ("agreed", Facts(is_merged=True, is_edited=True), ReviewStep.START_AFTER_MERGE),
        ("agreed", Facts(is_rebased=True), ReviewStep.REPORT_REBASED),
        ("agreed", Facts(is_rebased=True, has_untested_content=True), ReviewStep.REVIEW_NEW_WORK),
        ("agreed", Facts(has_bequests=True), ReviewStep.RULE_ON_INHERITED),
        ("agreed", Facts(is_overtaken=True), ReviewStep.START_AGAIN),
        ("agreed", Facts(lacks_proof=True), ReviewStep.START_AGAIN),
        ("partly approved", Facts(), ReviewStep.SHOW_THE_REST),
        ("objected in part", Facts(), ReviewStep.SHOW_THE_REST),
        ("objected in part, with one round left", Facts(), ReviewStep.REPORT),
        ("settled", Facts(), ReviewStep.REPORT),
        ("settled", Facts(is_edited=True), ReviewStep.REVIEW_NEW_WORK),
        ("deadlocked", Facts(has_answers=True), ReviewStep.REPORT),
        ("deadlocked", Facts(is_edited=True), ReviewStep.ONE_MORE_ROUND),
        ("deadlocked", Facts(is_edited=True, is_by_a_person=False), ReviewStep.REPORT_DEADLOCK),
        ("settled at a deadlock", Facts(), ReviewStep.REPORT),
        ("settled at a deadlock", Facts(is_edited=True), ReviewStep.ONE_MORE_ROUND),
        ("settled at a deadlock", Facts(is_edited=True, is_by_a_person=False), ReviewStep.START_AGAIN),
    ],
)
def test_the_step_follows_from_the_state_and_what_has_changed(state, facts, step):
    assert next_step(SESSIONS[state], facts) == step


def test_a_session_at_the_limit_of_rounds_gives_way_to_a_new_one(monkeypatch):
    monkeypatch.setattr(limits, "ROUNDS", 1)
    assert next_step(SESSIONS["agreed"], Facts(is_edited=True)) == ReviewStep.START_AGAIN


def test_the_round_that_review_allows_keeps_the_waivers_of_a_deadlock():
    session = machine.apply(SESSIONS["settled at a deadlock"], Extend(1, keeps_waivers=True))
    assert not session.blockers
