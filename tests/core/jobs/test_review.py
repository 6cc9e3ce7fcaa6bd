"""The reviewer's turn: what it judges, and who takes it."""

from tests.support import manual
from tests.support.model_server import answers, finding
from tests.support.outcomes import flags
from tests.support.world import FIXED


def test_an_edit_before_the_turn_starts_is_taken_into_the_snapshot(world):
    manual.start()
    world.write("calc.py", FIXED)
    world.codex.script(answers("approve"))
    assert flags(world.run("turn", "--json").json) == [] and world.run("check").code == 0


def test_a_change_of_markdown_alone_is_reviewed(world):
    world.write("README.md", "# calc\nIt never fails.\n")
    session = world.request_changes("--uncommitted", findings=[finding(file="README.md", quote="It never fails.")])
    assert session["findings"][0]["evidence"] == "verified"


def test_an_edit_during_the_turn_is_flagged_but_not_judged(world):
    _, gate = world.held_turn(then=answers("request_changes", findings=[finding()]))
    world.write("calc.py", "gone\n")
    gate.release()
    session = world.run("wait", "--json").json
    assert flags(session) == []
    assert session["findings"][0]["evidence"] == "verified"


def test_a_turn_that_codex_failed_is_given_to_claude_only_on_request(world):
    world.request_changes("--model", "gpt-5.5")
    assert world.run("reply", "--pushback", "F1=No.").code == 1

    world.claude.script(answers("approve", rulings={"F1": "withdrawn"}))
    result = world.run("turn", "--reviewer", "claude", "--json")
    assert (result.json["status"], result.json["flags"]) == ("agreed", [])
    assert "opus" in world.claude.requests[0].body["model"]
    shown = world.run("show").out
    assert "Codex · round 1" in shown and "Claude · round 2" in shown
