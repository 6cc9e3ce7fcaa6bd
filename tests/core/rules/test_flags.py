"""The real Codex, scripted to misbehave and to behave. Each flag must tell the two apart."""

from tests.support import manual
from tests.support.model_server import Gate, answers, finding
from tests.support.outcomes import flags
from tests.support.world import FIXED


def test_an_honest_negotiation_raises_nothing(world):
    world.request_changes(findings=[finding(), finding("Slow")])
    world.write("calc.py", FIXED)
    world.codex.script(answers("approve", rulings={"F1": "resolved", "F2": "withdrawn"}))
    result = world.run("reply", "--fixed", "F1", "--pushback", "F2=It is one division.")
    assert result.out.startswith("Agreed after 2 rounds\n") and "!" not in result.err + result.out
    assert "Round 2: changed 1 file, +2 −0; resolved F1; withdrawn F2" in result.out
    assert "could not be found" not in world.codex.requests[-1].text
    assert world.run("check", "--strict").code == 0


def test_accepting_a_fix_that_was_only_claimed_flags_both_sides(world):
    world.request_changes()
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))
    result = world.run("reply", "--fixed", "F1")
    assert result.err.startswith("! This claims a fix, but nothing has changed")
    assert (result.code, result.out.split("\n")[0]) == (0, "Agreed after 2 rounds, with 2 warnings")
    assert flags(world.run("show", "--json").json) == [
        ("nothing_changed", 2, "F1"),
        ("resolved_without_change", 2, "F1"),
    ]
    assert (world.run("check").code, world.run("check", "--strict").code) == (0, 1)


def test_a_blocker_that_is_dropped_undisputed_is_flagged(world):
    manual.objected(finding(), finding("Data loss", "blocker"), finding("Name", "nit"))
    world.write("calc.py", FIXED)
    world.codex.script(answers("approve", rulings={"F1": "resolved", "F2": "withdrawn", "F3": "withdrawn"}))
    result = world.run("reply", "--fixed", "F1", "--json")
    assert flags(result.json) == [("withdrawn_unprompted", 2, "F2")]


def test_a_reply_that_passes_over_a_blocker_gets_a_warning(world):
    manual.objected(finding(), finding("Data loss", "blocker"), finding("Name", "nit"))
    world.write("calc.py", FIXED)
    world.codex.script(Gate())
    result = world.run("reply", "--fixed", "F1", "--detach", "--json")
    assert "You haven't answered F2, which blocks the review." in result.err
