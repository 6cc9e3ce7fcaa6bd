from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.proving import commanding, provable, record_run


def test_the_excerpt_is_the_line_that_was_expected_however_it_is_spaced(world):
    id = manual.objected(provable(expect="actual: 'a.b=c'"))
    record_run(id, "F1", "failed", output="not ok 1\n  actual:   'a.b=c'\n" + "  at a frame\n" * 20)
    shown = world.run("wait", id).out
    assert "│   actual:   'a.b=c'" in shown and "at a frame" not in shown


def test_a_failure_in_a_review_of_a_commit_says_that_a_fix_must_be_committed(world):
    manual.objected(commanding("Fails", "echo as expected; false"), scope=Scope(commit="HEAD"))
    assert world.run("prove").out.endswith("A fix must be committed.\n")
