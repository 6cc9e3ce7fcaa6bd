"""A panel of the real agents."""

from tests.support.model_server import answers, fails, finding
from tests.support.outcomes import failed, flags
from tests.support.world import FIXED


def test_each_reviewer_raises_alone_and_then_rules_on_its_own(world):
    world.codex.script(answers("request_changes", "Codex's view.", [finding("Divides by zero")]))
    world.claude.script(answers("request_changes", "Claude's view.", [finding("No guard")]))
    session = world.run("review", "--reviewer", "Codex:gpt-5.5, claude", "--json").json
    assert (session["reviewer"], session["reviewers"]) == ("codex", ["codex:gpt-5.5", "claude"])
    linked = [(it["raised_by"], it["same_place"]) for it in session["findings"]]
    assert linked == [("codex:gpt-5.5", ["F2"]), ("claude", ["F1"])]
    assert world.codex.requests[0].body["model"] == "gpt-5.5"

    world.write("calc.py", FIXED)
    world.codex.script(answers("approve", rulings={"F1": "resolved", "F2": "resolved"}))
    world.claude.script(answers("request_changes", rulings={"F2": "upheld"}))
    result = world.run("reply", "--fixed", "F1", "--fixed", "F2")
    assert result.code == 10 and "raised by Claude · same place as F1" in result.out
    told = world.claude.requests[-1].text
    assert "Divides by zero" in told and "no others: F2." in told and "2 +    if b == 0:" in told


def test_a_rerun_does_not_show_a_reviewer_what_the_other_has_answered(world):
    world.codex.script(answers("request_changes", "Codex's view.", [finding("Divides by zero")]))
    world.gemini.script(fails(400, message="No."))
    failed(world.run("review", "--reviewer", "codex,gemini", "--json"))
    world.gemini.otherwise = answers("approve")
    assert world.run("turn", "--json").json["status"] == "awaiting_proposer"
    told = world.gemini.requests[-1].text
    assert len(world.codex.requests) == 1 and "Divides by zero" not in told and "Codex's view" not in told


def test_a_panel_goes_on_without_a_reviewer_that_failed_and_is_flagged(world):
    (world.bin / "claude").unlink()
    world.codex.script(answers("approve"))
    result = world.run("review", env={"NEGOTIATOR_REVIEWER": "claude,codex"})
    assert result.code == 1 and "--reviewer codex " in result.out
    assert world.run("turn", "--json").json["reviewers"] == ["claude", "codex"]  # though the variable is gone

    session = world.run("turn", "--reviewer", "codex", "--json").json
    assert (session["status"], session["reviewer"], len(world.codex.requests)) == ("agreed", "codex", 1)
    assert flags(session) == [("reviewer_dropped", 1, None)]
    assert (world.run("check").code, world.run("check", "--strict").code) == (0, 1)


def test_a_file_that_one_reviewer_is_denied_is_shown_to_none(world):
    world.configure_claude({"permissions": {"deny": ["Read(./keys/**)"]}})
    world.write("keys/prod.txt", "HIDDEN\n")
    listed = world.run("review", "--reviewer", "codex,claude", "--dry-run", "--json").json
    assert (listed["parts"][0]["files"], listed["skipped"][0]["path"]) == (["calc.py"], "keys/prod.txt")
