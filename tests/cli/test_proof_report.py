from tests.support import by_hand
from tests.support.proving import provable, record_run


def test_the_excerpt_is_the_line_that_was_expected_however_it_is_spaced(world):
    id = by_hand.objected(provable(expect="actual: 'a.b=c'"))
    record_run(id, "F1", "failed", output="not ok 1\n  actual:   'a.b=c'\n" + "  at a frame\n" * 20)
    shown = world.run("wait", id).out
    assert "│   actual:   'a.b=c'" in shown and "at a frame" not in shown
