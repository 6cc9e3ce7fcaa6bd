import pytest

from review_negotiator.core import api
from tests.support import by_hand
from tests.support.proving import provable, record_run
from tests.support.world import FIXED


def agreed_with_tests(result, **options):
    id = by_hand.agreed(**options)
    record_run(id, None, result)
    return id


def passes_strictly(world):
    """By the exact rule, and by change."""
    return [api.check(world.repo, strict=True, change=change).passed for change in (False, True)]


@pytest.mark.parametrize("is_first", [True, False])
def test_a_review_that_ran_nothing_does_not_hide_failed_tests(world, is_first):
    ids = [by_hand.agreed(), by_hand.agreed()]
    record_run(failed_in := ids[0 if is_first else 1], None, "failed")
    judgement = api.check(world.repo)
    assert judgement.passed and [failed_in in flag.message for flag in judgement.flags] == [True]
    assert passes_strictly(world) == [False, False]


@pytest.mark.parametrize(("earlier", "later", "passes"), [("failed", "passed", True), ("passed", "failed", False)])
def test_the_latest_run_of_the_tests_decides_in_whichever_session(world, earlier, later, passes):
    older = agreed_with_tests(earlier)
    agreed_with_tests(earlier)
    record_run(older, None, later)
    assert passes_strictly(world) == [passes, passes]


def test_tests_that_failed_in_a_round_with_no_verdict_count(world):
    record_run(by_hand.start(), None, "failed")
    by_hand.agreed()
    assert passes_strictly(world) == [False, False]


def test_a_failure_on_edits_counts_when_another_review_agrees_to_them(world):
    id = by_hand.objected(provable())
    world.write("calc.py", "# guarded\n")
    record_run(id, "F1", "failed", digest=api.get(by_hand.agreed()).session.snapshot.digest)
    assert passes_strictly(world) == [False, False]


@pytest.mark.parametrize("then", ["could_not_run", "passed"])
def test_no_later_run_on_the_same_content_takes_a_reproduction_back(world, then):
    id = by_hand.objected(provable())
    by_hand.agreed()
    record_run(id, "F1", "failed")
    record_run(id, "F1", then)
    assert passes_strictly(world) == [False, False]


def test_with_no_change_there_is_nothing_to_fail(world):
    agreed_with_tests("failed")
    assert api.check(world.repo, strict=True, change=True, base_ref="HEAD").passed


def test_tests_that_failed_on_an_earlier_commit_do_not_count_once_they_pass(world):
    agreed_with_tests("failed", scope=api.Scope(commit="HEAD"))
    world.commit({"calc.py": FIXED})
    agreed_with_tests("passed", scope=api.Scope(commit="HEAD"))
    assert api.check(world.repo, strict=True, change=True).passed


def test_a_new_review_does_not_hide_a_fix_that_still_fails(world):
    id = by_hand.objected(provable())
    world.write("calc.py", "# guarded\n")
    by_hand.reply(id, fixed=["F1"])
    record_run(id, "F1", "failed")
    by_hand.review(id, "approve", rulings={"F1": "resolved"})
    by_hand.agreed()
    assert f"is wrong, run `negotiator delete {id}`" in api.check(world.repo).unconfirmed[0]
    assert passes_strictly(world) == [False, False]
    api.delete(id)
    assert passes_strictly(world) == [True, True]


def test_a_reproduced_finding_of_another_review_is_named_until_it_is_waived(world):
    id = by_hand.objected(provable())
    record_run(id, "F1", "failed")
    by_hand.agreed()
    assert api.check(world.repo).unconfirmed[0].startswith(f"Session {id} reproduced F1 on this content.")
    api.decide(id, "proposer", "The script is wrong.", "F1")
    assert passes_strictly(world) == [True, True]


def test_a_waiver_is_offered_only_while_the_session_takes_one(world):
    id = by_hand.objected(provable())
    record_run(id, "F1", "failed")
    by_hand.agreed()
    assert "waive it" in api.check(world.repo).unconfirmed[0]
    api.close(id)
    assert api.check(world.repo).unconfirmed[0].endswith(f"is wrong, run `negotiator delete {id}`.")
