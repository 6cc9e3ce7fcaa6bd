import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.answer import Answer, Reply, Ruling
from review_negotiator.core.model.finding import Reproduction, Run, why_unusable
from review_negotiator.core.model.source import Snapshot
from review_negotiator.core.present import proof_wording, wording
from review_negotiator.core.rules import claims, ledger, machine, proof_state, run_output, stats
from review_negotiator.core.rules.events import Propose, Recapture, RecordRun
from review_negotiator.core.rules.flags import raised_flags
from tests.support.proving import provable, reproduction
from tests.support.rules import AT, begun, review

SCRIPT = 'def test_total():\n    assert total([]) == 0, "empty total is wrong"\n'


def _objection(**script):
    return Answer(verdict="request_changes", summary="No.", findings=[provable(**script) | {"file": None}])


def _ran(session, result, digest=None, finding="F1", command=None):
    command = command or (session.finding(finding).reproduction.command if finding else "pytest")
    run = Run(round=session.round, result=result, command=command, digest=digest or session.snapshot.digest)
    return machine.apply(session, RecordRun(finding, run, session.round))


def _revised(session, digest):
    reply = Reply(disposition="revised")
    return machine.apply(session, Propose(reply, Snapshot(digest=digest), session.round, AT))


def _ruled(session, ruling, verdict="approve"):
    answer = Answer(verdict=verdict, summary="", rulings=[Ruling(finding="F1", ruling=ruling, reason="")])
    return machine.apply(session, review(answer, session.round))


def _resolved(session):
    return _ruled(session, "resolved")


def _label(session):
    return proof_wording.label(session.findings[0], proof_state.latest_proof(session, session.findings[0]))


@pytest.fixture
def raised():
    return machine.apply(begun(max_rounds=4), review(_objection(), 1))


@pytest.mark.parametrize(
    ("expect", "exit_code", "output", "result"),
    [
        ("empty total is wrong", 1, "E  AssertionError: empty total is wrong", "failed"),
        ("empty total\nis wrong", 1, "empty   total is wrong", "failed"),
        ("empty total is wrong", 0, "empty total is wrong", "could_not_run"),
        ("empty total is wrong", 0, "1 passed", "passed"),
        (
            "empty total is wrong",
            1,
            "SKIPPED [1] ModuleNotFoundError: No module named 'x'\nempty total is wrong",
            "failed",
        ),
        ("Network is unreachable", 1, "OSError: Network is unreachable", "failed"),
        ("empty total is wrong", 1, "SyntaxError", "could_not_run"),
        ("empty total is wrong", 1, '>  assert total([]) == 0, "empty total is wrong"\nE  NameError', "could_not_run"),
        ("Error", 1, "ModuleNotFoundError: No module named 'pytest'", "could_not_run"),
        ("ModuleNotFoundError", 1, "ModuleNotFoundError: No module named 'pytest'", "could_not_run"),
        ("No module named 'shop.tax'", 1, "ModuleNotFoundError: No module named 'shop.tax'", "failed"),
        ("Error", 1, "Error: Cannot find module 'vitest'", "could_not_run"),
        ("Error", 1, 'Error: Failed to resolve entry for package "prices".', "could_not_run"),
        ("Error", 2, "make: cargo: No such file or directory\nmake: *** Error 127", "could_not_run"),
        ("Error", 1, "fatal: Not a valid object name HEAD\nCalledProcessError", "could_not_run"),
        ("not found", 127, "sh: 1: jest: not found", "could_not_run"),
        ("URLError", 1, "URLError: Temporary failure in name resolution", "could_not_run"),
    ],
)
def test_only_the_expected_failure_reproduces(expect, exit_code, output, result):
    script = Reproduction.model_validate(reproduction(expect=expect, files={"test_total.py": SCRIPT}))
    assert run_output.judge_reproduction(script, exit_code, output).result == result


@pytest.mark.parametrize(
    "command", ["node -e \"ok(nope(),  'not guarded')\"", "node - <<X\nok(nope(), 'not guarded')\nX"]
)
def test_a_traceback_of_a_script_in_the_command_does_not_reproduce(command):
    script = Reproduction(command=command, expect="not guarded")
    output = "[eval]:1\nok(nope(),  'not guarded')\nReferenceError: nope is not defined"
    assert run_output.judge_reproduction(script, 1, output).result == "could_not_run"


def test_a_script_that_has_failed_before_is_believed_when_it_exits_with_0():
    script = Reproduction(command="pytest -v", expect="test_total")
    assert run_output.judge_reproduction(script, 0, "test_total PASSED", has_failed=True).result == "passed"


@pytest.mark.parametrize(
    "fault",
    [
        {"expect": None},
        {"files": {"t/a": "", "t//a": ""}},
        {"command": ""},
        {"command": "a\0"},
        {"files": {"a/.GIT/b": ""}},
    ],
)
def test_an_unusable_reproduction_says_why_and_keeps_its_finding(fault):
    (finding,) = machine.apply(begun(), review(_objection(**fault), 1)).findings
    assert why_unusable(finding.reproduction)


@pytest.mark.parametrize(
    ("runs", "state"),
    [
        ([("passed", "a")], "not_reproduced"),
        ([("failed", "a"), ("passed", "b")], "fixed"),
        ([("failed", "a"), ("could_not_run", "b"), ("passed", "c")], "fixed"),
        ([("failed", "a"), ("passed", "a")], "could_not_run"),
        ([("could_not_run", "a"), ("passed", "b")], "not_reproduced"),
        ([("passed", "a"), ("failed", "b"), ("passed", "c")], "not_reproduced"),
        ([("failed", "a"), ("passed", "b"), ("failed", "c")], "reproduced"),
    ],
)
def test_fixed_takes_a_failure_on_what_was_judged_and_a_pass_on_something_else(raised, runs, state):
    for result, digest in runs:
        raised = _ran(raised, result, digest)
    assert proof_state.latest_proof(raised, raised.findings[0]).state == state


def test_a_pass_on_edits_says_nothing_of_what_was_judged(raised):
    session = _ran(_ran(raised, "failed"), "passed", "edited")
    assert proof_state.judged_proof(session, session.findings[0]).state == "reproduced"


def test_a_pass_on_edits_counts_once_those_edits_are_sent(raised):
    session = _resolved(_revised(_ran(_ran(raised, "failed"), "passed", "edited"), "edited"))
    assert (_label(session), wording.notices(session)) == ("failed, now passes", [])
    assert proof_state.judged_proof(session, session.findings[0], round=1).state == "reproduced"


def test_a_pass_on_edits_lapses_when_other_edits_are_sent(raised):
    for finding in ("F1", None):
        raised = _ran(_ran(raised, "failed", finding=finding), "passed", "edited", finding=finding)
    session = _revised(raised, "other")
    assert (_label(session), proof_state.latest_tests(session).result) == ("reproduced in round 1", "failed")


def test_a_pass_on_content_that_has_been_replaced_names_its_round(raised):
    session = _resolved(_ran(_revised(_ran(raised, "failed"), "b"), "passed"))
    assert _label(_revised(session, "c")) == "failed, then passed in round 2"


def test_a_revert_brings_back_the_result_on_that_content(raised):
    first = raised.snapshot.digest
    session = _resolved(_ran(_revised(_ran(raised, "failed"), "b"), "passed"))
    assert _label(_revised(session, first)) == "reproduced"


def test_a_pass_on_content_that_a_recapture_replaced_is_not_shown_as_later_edits(raised):
    session = _ran(_revised(_ran(raised, "failed"), "b"), "passed")
    assert _label(machine.apply(session, Recapture(Snapshot(digest="c"), 2))) == "reproduced in round 1"


def test_a_withdrawn_finding_that_comes_back_is_run_again(raised):
    session = _revised(_ruled(_revised(_ran(raised, "failed"), "b"), "withdrawn"), "c")
    assert claims.claims_before_readings(session, None).are_none
    session = _ruled(session, "upheld", "request_changes")
    assert claims.claims_after_readings(session).findings == session.findings


def test_a_script_that_could_not_run_is_not_tried_twice_in_a_round(raised):
    assert claims.claims_after_readings(_ran(raised, "could_not_run")).are_none


@pytest.mark.parametrize("commands", [("", "pytest"), ("pytest", "")])
def test_of_one_finding_from_two_parts_the_script_that_can_be_run_is_kept(commands):
    session = begun()
    for command in commands:
        (finding,) = machine.apply(begun(), review(_objection(command=command), 1)).findings
        ledger.merge(session, [], [finding])
    assert [finding.reproduction.command for finding in session.findings] == ["pytest"]


def test_a_run_from_before_a_recapture_is_due_again(raised):
    session = _ran(_revised(_ran(raised, "failed"), "b"), "passed")
    assert claims.claims_before_readings(session, None).are_none
    session = machine.apply(session, Recapture(Snapshot(digest="c"), 2))
    assert claims.claims_before_readings(session, None).findings == session.findings


def test_a_fix_that_could_not_be_run_is_named_but_not_flagged(raised):
    session = _resolved(_ran(_revised(_ran(raised, "failed"), "b"), "could_not_run"))
    assert raised_flags(session) == [] and "not seen to pass: F1" in wording.notices(session)[0]


def test_another_test_command_cannot_stand_in_for_one_that_failed(raised):
    assert claims.claims_on_request(_ran(raised, "failed", finding=None), [], "true").test == "pytest"


@pytest.mark.parametrize(("result", "command"), [("could_not_run", "mended"), ("failed", "python3 test_zero.py")])
def test_a_reviewer_can_replace_only_a_script_that_never_showed_the_fault(raised, result, command):
    session = machine.apply(_revised(_ran(raised, result), "b"), review(_objection(command="mended"), 2))
    assert [finding.reproduction.command for finding in session.findings] == [command]


def test_stats_count_a_fixed_finding_as_reproduced_too(raised):
    tally = stats.Tally()
    tally.add(_ran(_revised(_ran(raised, "failed"), "b"), "passed"), turns=[])
    assert [record.proofs for record in tally.reviewers()] == [{"reproduced": 1, "proved_fixed": 1}]


@pytest.mark.parametrize("printed", ["actual:   'a.b=c'", "actual:\n    'a.b=c'"])
def test_a_long_output_keeps_what_was_expected_however_it_is_spaced(printed):
    noise = "ok\n" * 10_000
    assert printed in run_output.kept_output(f"{noise}{printed}\n{noise}", "actual: 'a.b=c'")


def test_a_run_that_a_reply_overtook_is_refused_and_blames_nobody(raised):
    run = Run(round=1, result="passed", command="true", digest="edited")
    with pytest.raises(Refusal, match="Round 1 was answered while this ran, and it is now round 2"):
        machine.apply(_revised(raised, "next"), RecordRun("F1", run, 1))
