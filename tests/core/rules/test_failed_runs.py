"""A run on the round's content outranks the reviewer's opinion of it."""

import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.answer import Answer, Reply, Ruling
from review_negotiator.core.model.finding import Origin, Reproduction, Run
from review_negotiator.core.model.session import Status
from review_negotiator.core.model.source import Snapshot
from review_negotiator.core.rules import guards, machine, proof_state, run_output, stats, verdicts
from review_negotiator.core.rules.events import Close, Decide, Propose, RecordRun
from review_negotiator.core.rules.flags import raised_flags
from tests.support.proving import provable
from tests.support.rules import APPROVAL, AT, begun, review


def ran(session, result, finding=None, digest=None, command="pytest", **facts):
    if finding:
        command = session.finding(finding).reproduction.command
    digest = digest or session.snapshot.digest
    run = Run(round=session.round, result=result, command=command, digest=digest, **facts)
    return machine.apply(session, RecordRun(finding, run, session.round))


def revised(session, digest):
    captured = Snapshot(digest=digest)
    return machine.apply(session, Propose(Reply(disposition="revised"), captured, session.round, AT))


def approved(session, ruling=None, reason=""):
    rulings = [Ruling(finding="F1", ruling=ruling, reason=reason)] if ruling else []
    return machine.apply(session, review(APPROVAL.model_copy(update={"rulings": rulings}), session.round))


def waived(session, id="F1"):
    return machine.apply(session, Decide("proposer", [id], "Known.", AT))


def standing(session):
    return session.status, verdicts.standing_verdict(session, session.round)


def reproduced(max_rounds=4):
    objection = Answer(verdict="request_changes", summary="No.", findings=[provable() | {"file": None}])
    return ran(machine.apply(begun(max_rounds=max_rounds), review(objection, 1)), "failed", "F1")


def falsely_fixed(max_rounds=4):
    return ran(revised(reproduced(max_rounds), "b"), "failed", "F1")


def failing_tests(result="failed", **facts):
    return approved(ran(begun(max_rounds=4), result, **facts))


@pytest.mark.parametrize(("max_rounds", "status"), [(4, "awaiting_proposer"), (2, "deadlocked")])
def test_a_finding_that_is_ruled_resolved_stays_open_while_its_reproduction_fails(max_rounds, status):
    session = approved(falsely_fixed(max_rounds), "resolved")
    assert standing(session) == (status, "objected") and session.findings[0].state == "open"
    assert [(step.author, step.action) for step in session.findings[0].history[-2:]] == [
        ("codex", "resolved"),
        ("proof", "upheld"),
    ]


def test_a_reviewer_can_withdraw_a_failing_finding_only_with_a_reason():
    with pytest.raises(Refusal, match="give the reason"):
        approved(falsely_fixed(), "withdrawn")
    assert standing(approved(falsely_fixed(), "withdrawn", "The script is wrong.")) == ("agreed", "accepted")


def test_a_person_can_waive_a_finding_that_still_fails():
    assert standing(waived(approved(falsely_fixed(), "resolved"))) == ("awaiting_proposer", "accepted")


def test_a_fault_that_comes_back_reopens_its_finding_though_the_reviewer_says_nothing():
    agreed = approved(ran(revised(reproduced(), "b"), "passed", "F1"), "resolved")
    assert standing(agreed) == ("agreed", "accepted")
    assert standing(approved(ran(revised(agreed, "c"), "failed", "F1"))) == ("awaiting_proposer", "objected")


@pytest.mark.parametrize("finding", ["F1", None])
def test_a_run_that_fails_after_an_agreement_ends_it(finding):
    agreed = approved(revised(reproduced(), "b"), "resolved")
    assert standing(ran(agreed, "failed", finding)) == ("awaiting_proposer", "objected")


@pytest.mark.parametrize("finding", ["F1", None])
def test_a_run_that_fails_on_later_edits_leaves_an_agreement_alone(finding):
    agreed = approved(revised(reproduced(), "b"), "resolved")
    assert standing(ran(agreed, "failed", finding, digest="edited")) == ("agreed", "accepted")


@pytest.mark.parametrize("result", ["failed", "could_not_run"])
def test_tests_that_did_not_pass_raise_a_blocking_finding_over_an_approval(result):
    session = failing_tests(result)
    assert standing(session) == ("awaiting_proposer", "objected")
    assert [(finding.raised_by, finding.blocking) for finding in session.open_findings] == [("tests", True)]


@pytest.mark.parametrize(
    ("result", "on_base", "words", "auto_stops"),
    [
        ("failed", "passed", "They pass on the base", False),
        ("failed", "failed", "They fail on the base too", True),
        ("failed", None, "not run on the base", False),
        ("failed", "could_not_run", "could not run on the base", False),
        ("could_not_run", "passed", "They pass on the base", False),
        ("could_not_run", "could_not_run", "could not run on the base", True),
        ("could_not_run", None, "not run on the base", True),
    ],
)
def test_the_base_decides_whether_auto_goes_on(result, on_base, words, auto_stops):
    session = failing_tests(result, on_base=on_base)
    assert words in session.tests_finding.body and bool(guards.why_auto_stops(session)) == auto_stops


@pytest.mark.parametrize("ruling", ["resolved", "withdrawn"])
@pytest.mark.parametrize("result", ["failed", "could_not_run", None])
def test_no_reviewer_can_close_the_finding_of_the_tests(ruling, result):
    session = revised(failing_tests(), "b")
    session = approved(ran(session, result) if result else session, ruling, "Looks fine.")
    assert standing(session) == ("awaiting_proposer", "objected") and len(session.blockers) == 1


def test_the_finding_of_the_tests_keeps_its_id_and_closes_when_they_pass():
    session = approved(ran(revised(failing_tests(), "b"), "failed"))
    session = approved(ran(revised(session, "c"), "passed"))
    assert standing(session) == ("agreed", "accepted") and raised_flags(session) == []
    assert [[step.action for step in it.history] for it in session.findings] == [["raised", "upheld", "resolved"]]
    assert verdicts.standing_verdict(session, 2) == "objected"


def test_tests_that_pass_on_a_second_try_complete_the_approval():
    assert standing(ran(failing_tests("could_not_run"), "passed")) == ("agreed", "accepted")


def test_a_run_with_no_result_does_not_take_back_a_failure():
    assert ran(failing_tests(), "could_not_run").tests_finding.title == "The tests fail: pytest"


def test_tests_that_failed_on_edits_count_once_those_edits_are_sent():
    session = revised(ran(approved(begun()), "failed", digest="edited"), "edited")
    assert approved(session).tests_finding.state == "open"


def test_a_waiver_of_the_tests_lasts_while_they_fail_in_the_same_way():
    session = revised(waived(failing_tests(on_base="failed")), "b")
    assert standing(approved(ran(session, "failed", on_base="failed"))) == ("agreed", "accepted")


def test_a_waiver_of_tests_that_could_not_run_does_not_cover_a_failure():
    session = revised(waived(failing_tests("could_not_run")), "b")
    assert [finding.id for finding in approved(ran(session, "failed")).blockers] == ["F2"]


@pytest.mark.parametrize("facts", [{"command": "make test"}, {"on_base": "failed"}])
def test_a_waiver_of_the_tests_does_not_cover_another_failure_in_the_same_round(facts):
    assert [finding.id for finding in ran(waived(failing_tests()), "failed", **facts).blockers] == ["F2"]


def test_a_waiver_of_the_tests_does_not_cover_a_failure_after_they_have_passed():
    session = approved(ran(revised(waived(failing_tests()), "b"), "passed"))
    assert [finding.id for finding in approved(ran(revised(session, "c"), "failed")).blockers] == ["F2"]


def test_a_reviewer_may_request_changes_for_the_failing_tests_alone():
    objection = Answer(verdict="request_changes", summary="The tests fail.")
    assert machine.apply(ran(begun(), "failed"), review(objection, 1)).status == "awaiting_proposer"
    with pytest.raises(Refusal, match="no finding is open"):
        machine.apply(ran(begun(), "passed"), review(objection, 1))


def test_the_tests_are_no_reviewer_in_the_stats():
    tally = stats.Tally()
    tally.add(failing_tests(), turns=[])
    assert [(record.reviewer, record.raised) for record in tally.reviewers()] == [("codex", 0)]


def as_release_2_agreed(session):
    """It let an approval stand over any run."""
    agreed = session.model_copy(deep=True, update={"last_status": Status.AGREED})
    agreed.findings = [finding for finding in agreed.findings if not finding.is_from_tests]
    for finding in agreed.findings:
        finding.history = finding.history[:-1]
    return agreed


def test_an_old_agreement_over_a_failed_run_keeps_its_flag_but_is_not_accepted():
    for session, code in ((failing_tests(), "tests_fail"), (approved(falsely_fixed(), "resolved"), "still_fails")):
        closed = machine.apply(as_release_2_agreed(session), Close())
        assert (closed.final_status, [flag.code for flag in raised_flags(closed)]) == ("agreed", [code])
        assert verdicts.standing_verdict(closed, closed.round) is None


def test_an_old_approval_by_a_reviewer_that_could_read_nothing_is_not_accepted():
    session = approved(begun())
    session.current_review.readings[0].could_not_read = True
    assert standing(session) == ("agreed", None)


KNOWN = "/copy/1/test_a.py:7: AssertionError\nFAILED test_a.py::test_old\n== 1 failed, 20 passed in 0.74s =="


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("/copy/2/test_a.py:9: AssertionError\nFAILED test_a.py::test_old\n= 1 failed, 23 passed in 11.2s =", "agreed"),
        ("test_errors.py ..\ntest_old FAILED [ 66%]\nFAILED test_a.py::test_old - <Mock id='14'>", "agreed"),
        ("", "awaiting_proposer"),
        (KNOWN.replace("test_old", "test_new"), "awaiting_proposer"),
        (f"FAILED test_a.py::test_new\n{KNOWN}", "awaiting_proposer"),
        ("SyntaxError: invalid syntax", "awaiting_proposer"),
    ],
)
def test_a_waiver_of_failing_tests_lasts_only_while_they_fail_in_the_same_way(output, status):
    session = revised(waived(failing_tests(on_base="failed", output=KNOWN)), "b")
    assert approved(ran(session, "failed", on_base="failed", output=output)).status == status


@pytest.mark.parametrize(
    ("output", "result"),
    [
        ("ModuleNotFoundError: No module named 'numpy'\nwrong total", "failed"),
        ("SyntaxError: invalid syntax", "failed"),
        ("ModuleNotFoundError: No module named 'numpy'", "could_not_run"),
    ],
)
def test_a_script_that_has_shown_the_fault_still_fails_unless_it_lacks_something(output, result):
    script = Reproduction(command="python3 total.py", expect="wrong total")
    assert run_output.judge_reproduction(script, 1, output, has_failed=True).result == result


def test_a_fix_that_makes_its_reproduction_hang_is_not_agreed_until_the_script_passes():
    hanging = approved(ran(revised(reproduced(), "b"), "could_not_run", "F1", was_stopped=True), "resolved")
    assert standing(hanging) == ("awaiting_proposer", "objected")
    given_more_time = ran(revised(hanging, "b"), "passed", "F1")
    assert standing(approved(given_more_time, "resolved")) == ("agreed", "accepted")


def _inherited_and_resolved(result, **facts):
    session = revised(reproduced(), "b")
    session.findings[0].runs = []
    session.findings[0].inherited_from = Origin(session_id="older", finding="F1", work_digest="a", was_reproduced=True)
    return approved(ran(session, result, "F1", **facts), "resolved")


def test_an_inherited_script_that_has_to_be_stopped_keeps_its_finding_open():
    assert _inherited_and_resolved("could_not_run", was_stopped=True).findings[0].state == "open"


def test_an_inherited_script_that_could_not_run_is_unconfirmed():
    (check,) = proof_state.unconfirmed_checks(_inherited_and_resolved("could_not_run"), round=2)
    assert check.findings == ["F1"]


def test_an_inherited_script_that_passes_shows_a_fix():
    session = _inherited_and_resolved("passed")
    assert proof_state.latest_proof(session, session.findings[0]).state == "fixed"
