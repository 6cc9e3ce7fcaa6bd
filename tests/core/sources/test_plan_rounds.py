"""Later rounds of a plan."""

from review_negotiator.core.usecases import queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import answers, finding


def test_a_plan_is_read_again_from_its_file_for_round_two(world):
    plan = world.write("plan.md", "# Plan\n\nDrop the table.\nDeploy.\n")
    first = world.request_changes("--plan", "plan.md", findings=[finding(file=None, line=3, quote="Drop the table.")])
    assert (first["kind"], first["findings"][0]["evidence"]) == ("plan", "verified")

    plan.write_text("# Plan\n\nBack up first.\nDrop the table.\nDeploy.\n")
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))
    session = world.run("reply", "--fixed", "F1", "--json").json

    assert (session["status"], session["findings"][0]["current"]["line"]) == ("agreed", 4)
    assert "Back up first." in world.codex.requests[-1].text
    assert b"+Back up first.\n" in queries.patch(
        world.store, *queries.files(world.store, session["session_id"], 2, "since")
    )


def test_a_plan_saved_again_as_windows_text_is_unchanged(world):
    plan = world.write("plan.md", "One.\nTwo.\n")
    id = manual.objected(scope=Scope(plan_file=plan))
    world.write("plan.md", "\ufeffOne.\r\nTwo.\r\n")
    session = manual.reply(id, "No.", disposition="pushback")
    assert session.snapshot.digest == session.rounds[0].snapshot.digest


def test_a_long_plan_with_every_other_line_edited_gets_its_revision(world):
    lines = [f"Step {number}.\n" for number in range(40_000)]
    id = manual.objected(plan="".join(lines))
    lines[::2] = [line.upper() for line in lines[::2]]
    assert manual.reply(id, fixed=["F1"], plan="".join(lines)).snapshot.since.additions == 20_000
