"""A reproduction's runs on the base and with the replacement, and the passes that a fix takes."""

import pytest

from review_negotiator.core.model.answer import Answer, NewFinding, Reply, Ruling
from review_negotiator.core.model.finding import Run
from review_negotiator.core.model.session import Status
from review_negotiator.core.model.source import EMPTY_TREES, Snapshot
from review_negotiator.core.present import proof_wording, wording
from review_negotiator.core.rules import claims, comparisons, inheritance, machine, proof_state
from review_negotiator.core.rules.events import Propose, Recapture, RecordComparison, RecordRun
from review_negotiator.core.rules.flags import raised_flags
from tests.support.model_server import finding
from tests.support.proving import provable, reproduction
from tests.support.rules import AT, begun, review

BOTH = ["on_base", "with_replacement"]
TIMEOUT = 60


def _snapshot(digest="a", base="base"):
    return Snapshot(digest=digest, base_commit=base)


def _begun(base_ref="main", **snapshot):
    return begun(max_rounds=4, snapshot=_snapshot(**snapshot), source={"kind": "worktree", "base_ref": base_ref})


def _reported(session, *findings, verdict="request_changes"):
    answer = Answer(verdict=verdict, summary="", findings=[it | {"file": None} for it in findings])
    return machine.apply(session, review(answer, session.round))


def _run(result, digest="a", **facts):
    usual = {"round": 1, "command": "python3 test_zero.py", "exit_code": int(result != "passed")}
    return Run(result=result, digest=digest, **usual | facts)


def _ran(session, result, **facts):
    run = _run(result, session.snapshot.digest, round=session.round, **facts)
    return machine.apply(session, RecordRun("F1", run, session.round))


def _reproduced(replacement="fix", **options):
    return _ran(_reported(_begun(**options), provable(replacement=replacement)), "failed")


def _compared(session, kind, result="passed", as_run=None, **facts):
    run = _run(result, comparisons.content_for(session, kind, session.round), round=session.round, **facts)
    return machine.apply(session, RecordComparison(as_run or session.findings[0], kind, run))


def _revised(session, digest="b", base="base"):
    return machine.apply(session, Propose(Reply(disposition="revised"), _snapshot(digest, base), session.round, AT))


def _resolved(session):
    rulings = [Ruling(finding="F1", ruling="resolved", reason="")]
    return machine.apply(session, review(Answer(verdict="approve", summary="", rulings=rulings), session.round))


def _due(session, timeout=TIMEOUT):
    return comparisons.due(session, session.findings[0], timeout)


def _line(session):
    return proof_wording.comparison_line(
        session, session.findings[0], proof_state.latest_proof(session, session.findings[0])
    )


@pytest.fixture
def compared():
    return _compared(_compared(_reproduced(), "with_replacement"), "on_base")


def test_both_are_due_once_and_only_after_a_failure_on_a_rounds_content(compared):
    raised = _reported(_begun(), provable(replacement="fix"))
    on_edits = machine.apply(raised, RecordRun("F1", _run("failed", "edited"), 1))
    assert [_due(it) for it in (raised, on_edits, _reproduced(), compared)] == [[], [], BOTH, []]


def test_none_is_due_without_a_base_and_a_replacement():
    assert _due(_reproduced(replacement=None, base=EMPTY_TREES[0])) == []


@pytest.mark.parametrize(
    ("facts", "timeout", "is_due"),
    [
        ({"exit_code": 1}, 60, False),
        ({"exit_code": None}, 60, True),
        ({"exit_code": 137}, 60, True),
        ({"exit_code": None, "was_stopped": True, "seconds": 60.1}, 60, False),
        ({"exit_code": None, "was_stopped": True, "seconds": 60.1}, 120, True),
    ],
)
def test_one_that_was_cut_short_is_tried_again_if_it_may_now_finish(facts, timeout, is_due):
    assert ("on_base" in _due(_compared(_reproduced(), "on_base", "could_not_run", **facts), timeout)) == is_due


def test_a_pass_with_the_replacement_is_no_fix(compared):
    assert proof_state.latest_proof(compared, compared.findings[0]).state == "reproduced"
    assert _line(compared) == "passes on main, fails here, passes with the suggested fix"


def test_they_outlast_a_run_that_replaces_the_first_failure(compared):
    assert _line(_ran(compared, "failed")) == _line(compared)


def test_on_later_content_each_result_names_its_round(compared):
    line = "passes on main, failed in round 1, passes with the suggested fix in round 1"
    assert _line(_ran(_revised(compared), "passed")) == line


def test_a_rebase_outdates_the_base_until_the_script_fails_on_top_of_it(compared):
    rebased = _revised(compared, base="newer")
    assert "main" not in _line(rebased)
    assert (_due(rebased), _due(_ran(rebased, "failed"))) == ([], ["on_base"])


def test_a_recapture_outdates_the_run_with_the_replacement():
    session = _compared(_ran(_revised(_reproduced()), "failed"), "with_replacement")
    assert _due(machine.apply(session, Recapture(_snapshot("c"), 2))) == BOTH


@pytest.mark.parametrize(("replacement", "due"), [("better", ["with_replacement"]), ("fix", []), (None, [])])
def test_only_a_changed_replacement_loses_its_result(compared, replacement, due):
    assert _due(_reported(_revised(compared), provable(replacement=replacement))) == due


@pytest.mark.parametrize(("replacement", "is_run"), [("better", True), ("fix", False)])
def test_a_new_replacement_is_tried_in_the_round_that_brings_it(compared, replacement, is_run):
    session = _reported(_ran(_revised(compared), "failed"), provable(replacement=replacement))
    assert bool(claims.claims_after_readings(session).findings) == is_run


def test_a_run_that_a_new_replacement_overtook_is_dropped():
    before = _reproduced()
    session = _reported(_revised(before), provable(replacement="better"))
    assert _due(_compared(session, "with_replacement", as_run=before.findings[0])) == BOTH


@pytest.mark.parametrize(
    ("digest", "base", "due"), [("a", "base", []), ("b", "base", ["with_replacement"]), ("b", "newer", BOTH)]
)
def test_an_heir_keeps_only_what_holds_for_its_own_content(compared, digest, base, due):
    heir = _begun(digest=digest, base=base)
    heir.findings.append(
        inheritance.copy_for(heir, inheritance.Bequest(compared, compared.findings[0], False), None, [])
    )
    assert _due(_ran(heir, "failed")) == due


@pytest.mark.parametrize(
    ("output", "on_the_change", "new_file", "result"),
    [
        ("wrong total", "wrong total", None, "failed"),
        ("wrong total: module 'calc' has no attribute 'total'", "wrong total: 3", None, "could_not_run"),
        ("wrong total: calc.total is not a function", "wrong total: 3", None, "could_not_run"),
        ("'NoneType' object has no attribute 'x'", "'NoneType' object has no attribute 'x'", None, "failed"),
        ("wrong total", "wrong total", "totals.py", "could_not_run"),
    ],
)
def test_the_base_does_not_fail_if_it_may_only_lack_the_new_code(output, on_the_change, new_file, result):
    run = comparisons.judge_on_base(_run("failed", output=output), _run("failed", output=on_the_change), new_file)
    assert run.result == result


@pytest.mark.parametrize(
    ("result", "facts", "words"),
    [
        ("failed", {}, "still fails with the suggested fix"),
        ("failed", {"reason": "Gone."}, "fails in another way with the suggested fix"),
        ("could_not_run", {}, "could not run with the suggested fix"),
        ("could_not_run", {"exit_code": None}, "the suggested fix could not be tried"),
        ("could_not_run", {"exit_code": None, "was_stopped": True}, "has to be stopped with the suggested fix"),
    ],
)
def test_a_replacement_that_does_not_pass_is_told_apart_and_warned_of(result, facts, words):
    session = _compared(_reproduced(), "with_replacement", result, **facts)
    assert _line(session) == f"fails here, {words}"
    assert words in proof_wording.replacement_warning(session, session.findings[0])


@pytest.mark.parametrize(("base_ref", "name"), [("f" * 40, "f" * 8), ("a\x1b" + "b" * 99, f"a␛{'b' * 27}…")])
def test_the_bases_name_is_short_and_inert(base_ref, name):
    assert _line(_compared(_reproduced(base_ref=base_ref, base="f" * 40), "on_base")) == f"passes on {name}, fails here"


# Three passes


def _runs_made(session, *results, **facts):
    """How many of these results a batch uses, and the run that it then records."""
    finding, runs = session.findings[0], [_run(it, session.snapshot.digest, **facts) for it in results]
    run = claims.with_earlier_passes(finding, runs.pop(0))
    while claims.needs_another_pass(session, finding, run):
        run = claims.after_a_repeat(run, runs.pop(0))
    return len(results) - len(runs), run.result


@pytest.mark.parametrize(
    ("results", "made"),
    [
        (["passed"] * 4, (3, "passed")),
        (["passed", "passed", "failed", "passed"], (3, "failed")),
        (["passed", "could_not_run", "passed"], (2, "could_not_run")),
        (["failed", "passed"], (1, "failed")),
    ],
)
def test_a_fix_takes_three_passes_in_a_row(results, made):
    assert _runs_made(_revised(_reproduced()), *results) == made


def test_a_slow_script_passes_once():
    assert _runs_made(_revised(_reproduced()), "passed", seconds=claims.QUICK_SECONDS + 1) == (1, "passed")


def test_a_pass_that_would_make_no_new_fix_is_not_repeated():
    never_failed = _reported(_begun(), provable())
    fixed_already = _ran(_revised(_reproduced()), "passed", passes=3)
    for session in (never_failed, _revised(_ran(never_failed, "passed")), _reproduced(), fixed_already):
        assert _runs_made(session, "passed") == (1, "passed")


def test_a_pass_is_repeated_if_a_later_run_on_the_older_content_could_make_it_a_fix():
    session = _revised(_ran(_reported(_begun(), provable()), "could_not_run"))
    assert _runs_made(session, *["passed"] * 3) == (3, "passed")


# Findings that do not block, and findings with no script


@pytest.mark.parametrize(("result", "state"), [("failed", "open"), ("could_not_run", "resolved")])
def test_a_minor_finding_that_does_not_pass_leaves_a_clean_agreement(result, state):
    session = _ran(_reported(_begun(), provable(severity="minor")), "failed")
    session = _resolved(_ran(_revised(session), result))
    assert (session.status, session.findings[0].state, session.objections) == (Status.AGREED, state, [])
    assert (raised_flags(session), wording.notices(session)) == ([], [])


def test_blocking_findings_are_run_first_so_that_the_limit_spares_them():
    session = _reported(_begun(), provable("Small", "nit"), provable("Large"))
    assert [it.title for it in claims.claims_after_readings(session).findings] == ["Large", "Small"]


@pytest.mark.parametrize(
    ("script", "said", "kept"),
    [
        (None, " It needs a network. ", "It needs a network."),
        *((None, nothing, None) for nothing in ("", "N/A", "null", "None.", "-", False, {"why": "x"})),
        (reproduction(), "It has one.", None),
        ({"files": None, "command": "", "expect": None}, "It needs a network.", "It needs a network."),
    ],
)
def test_an_untidy_answer_keeps_a_script_or_a_reason_and_never_both(script, said, kept):
    new = NewFinding.model_validate(finding(reproduction=script, why_no_reproduction=said))
    assert (new.why_no_reproduction, bool(new.reproduction)) == (kept, bool(script and not kept))


def test_a_later_script_takes_the_place_of_the_reason():
    session = _reported(_begun(), finding(why_no_reproduction="Too hard."))
    assert session.findings[0].why_no_reproduction == "Too hard."
    assert _reported(_revised(session), provable()).findings[0].why_no_reproduction is None
