"""A failed run counts against its content in every session, until a person or the reviewer sets it aside."""

import shlex

import pytest

from review_negotiator.core.usecases import checking, moves, queries
from tests.support import manual
from tests.support.proving import provable, record_run
from tests.support.world import FIXED


def agreed_with_tests(result, command="pytest"):
    id = manual.agreed()
    record_run(id, None, result, command=command)
    return id


def passes(world):
    """By the exact rule, and by change."""
    return [checking.check(world.store, world.repo, change=change).passed for change in (False, True)]


@pytest.mark.parametrize("start", [manual.agreed, manual.start], ids=["answered", "no verdict"])
def test_a_review_that_ran_nothing_does_not_clear_failed_tests(world, start):
    record_run(id := start(), None, "failed")
    manual.agreed()
    assert passes(world) == [False, False]
    if start is manual.start:  # otherwise the later session has inherited the failure's finding
        message = checking.check(world.store, world.repo).message
        assert message.startswith(f"Session {id} ran `pytest` on this content, and it failed.")


@pytest.mark.parametrize(("command", "clears"), [("pytest", True), ("true", False)])
def test_only_a_pass_of_the_same_command_clears_failed_tests(world, command, clears):
    record_run(manual.start(), None, "failed")
    agreed_with_tests("passed", command)
    assert passes(world) == [clears, clears]


def test_a_command_that_a_person_corrects_in_the_session_clears_failed_tests(world):
    id = agreed_with_tests("failed", "pytets")
    manual.reply(id, disposition="revised")
    record_run(id, None, "passed")
    manual.review(id, "approve")
    assert passes(world) == [True, True]


def test_a_finding_of_the_tests_that_closed_earlier_does_not_let_another_command_clear_a_failure(world):
    id = agreed_with_tests("failed")
    world.write("calc.py", FIXED)
    manual.reply(id, disposition="revised")
    record_run(id, None, "passed")
    manual.review(id, "approve")

    world.write("calc.py", "# broken again\n")
    edits = queries.get(world.store, manual.agreed()).session.snapshot.digest
    record_run(id, None, "failed", digest=edits)
    record_run(id, None, "passed", digest=edits, command="true")
    assert passes(world) == [False, False]
    record_run(id, None, "passed", digest=edits)
    assert passes(world) == [True, True]


def test_a_waiver_of_the_same_failure_in_a_later_session_counts(world):
    moves.close(world.store, agreed_with_tests("failed"))
    moves.decide(world.store, manual.agreed(), "proposer", "They fail on main too.", "F1")
    assert passes(world) == [True, True]


def test_leaving_out_a_scratch_file_does_not_clear_failed_tests(world):
    world.write("notes.txt", "Scratch.\n")
    record_run(manual.start(), None, "failed")
    manual.agreed()
    assert not checking.check(world.store, world.repo, change=True, commit="HEAD").passed


def test_tests_that_failed_on_other_content_count_until_they_pass_on_the_fix(world):
    agreed_with_tests("failed")
    world.commit({"calc.py": FIXED})
    heir = manual.agreed()
    assert passes(world) == [False, False]
    record_run(heir, None, "passed")
    assert passes(world) == [True, True]


def test_a_failure_on_edits_counts_when_another_review_agrees_to_them(world):
    id = manual.objected(provable())
    world.write("calc.py", "# guarded\n")
    record_run(id, "F1", "failed", digest=queries.get(world.store, manual.agreed()).session.snapshot.digest)
    assert passes(world) == [False, False]


@pytest.fixture
def reproduced(world):
    """A session with a finding that was reproduced only after another session had ruled it resolved."""
    id = manual.objected(provable())
    manual.agreed()
    record_run(id, "F1", "failed")
    return id


def test_no_later_run_on_the_same_content_takes_a_reproduction_back(world, reproduced):
    record_run(reproduced, "F1", "passed")
    assert passes(world) == [False, False]


def test_a_reproduced_finding_stops_counting_once_the_reviewer_withdraws_it(world, reproduced):
    manual.reply(reproduced, pushback={"F1": "The script is wrong."})
    manual.review(reproduced, "approve", rulings={"F1": "withdrawn"})
    assert passes(world) == [True, True]


@pytest.mark.parametrize(("is_closed", "way_out"), [(False, "decide"), (True, "delete")])
def test_the_way_out_that_a_person_is_offered_works(world, is_closed, way_out):
    agreed = queries.get(world.store, manual.agreed()).session.snapshot.digest
    other = world.write("other.py", "x = 1\n")
    record_run(reproduced := manual.objected(provable()), "F1", "failed", digest=agreed)
    other.unlink()
    if is_closed:
        moves.close(world.store, reproduced)
    _, *command = shlex.split(checking.check(world.store, world.repo).message.split("`")[-2])
    assert command[0] == way_out and world.run(*command).code == 0
    assert passes(world) == [True, True]


def test_deleting_the_session_is_the_way_out_of_a_run_on_a_finding_that_was_taken_over(world, reproduced):
    assert checking.check(world.store, world.repo).message.endswith(f"`negotiator delete {reproduced}`.")
    moves.delete(world.store, reproduced)
    assert passes(world) == [True, True]
