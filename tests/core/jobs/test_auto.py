"""The real agents as the proposer."""

from review_negotiator.core.usecases import queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import Gate, answers, calls, finding, returns, shell
from tests.support.outcomes import tools
from tests.support.world import BUGGY, FIXED, until


def proposes(plan=None, **dispositions):
    responses = [{"finding": id, "disposition": how, "note": "Because."} for id, how in dispositions.items()]
    return returns({"summary": "My answer.", "responses": responses, "plan": plan})


def edits(world, name, old, new):
    path = str(world.repo / name)
    return calls("Read", {"file_path": path}), calls("Edit", {"file_path": path, "old_string": old, "new_string": new})


def test_auto_fixes_a_real_file_to_agreement_without_a_commit(world):
    head = world.git("rev-parse", "HEAD")
    world.codex.script(
        answers("request_changes", findings=[finding(), finding("Bad name", "nit")]),
        answers("approve", rulings={"F1": "resolved", "F2": "withdrawn"}),
    )
    forgets_f2, complete = proposes(F1="fixed"), proposes(F1="fixed", F2="pushback")
    world.claude.script(*edits(world, "calc.py", BUGGY, FIXED), forgets_f2, complete)

    result = world.run("review", "--auto", "--json")

    assert (result.code, result.json["round"], result.json["flags"]) == (0, 2, [])
    assert result.err.index("will edit files") < result.err.index("is reviewing") < result.err.index("is answering")
    assert [message["author"] for message in result.json["messages"]] == ["person", "codex", "claude", "codex"]
    assert ((world.repo / "calc.py").read_text(), world.git("rev-parse", "HEAD")) == (FIXED, head)
    assert "got no response: F2" in world.claude.requests[-1].text


def test_auto_can_write_to_the_work_tree_alone(world):
    manual.objected()
    outside = calls("Write", {"file_path": str(world.home / "written"), "content": "x"})
    in_git = calls("Write", {"file_path": str(world.repo / ".git/hooks/pre-commit"), "content": "x"})
    world.claude.script(outside, in_git, *edits(world, "calc.py", BUGGY, FIXED), proposes(F1="fixed"))
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))

    assert world.run("auto").code == 0

    assert (world.repo / "calc.py").read_text() == FIXED
    assert "Bash" not in tools(world.claude.requests[0])
    assert not (world.home / "written").exists()
    assert not (world.repo / ".git/hooks/pre-commit").exists()


def test_auto_stops_at_a_deadlock(world):
    manual.objected(max_rounds=2)
    world.claude.script(proposes(F1="pushback"))
    world.codex.script(answers("request_changes", rulings={"F1": "upheld"}))
    assert world.run("auto").code == 11 == world.run("auto").code
    assert len(world.claude.requests) == 1


def test_auto_stops_at_the_first_failure(world):
    manual.objected()
    result = world.run("auto", "--json")
    assert (result.code, result.json["status"], result.json["turn"]["role"]) == (1, "awaiting_proposer", "proposer")
    assert world.codex.requests == []


def test_auto_revises_a_plan_in_its_file_with_no_tool_to_edit(world):
    plan = world.write("plan.md", "Drop the table.\n")
    manual.objected(finding(file=None, line=1, quote="Drop"), scope=Scope(plan_file=plan))
    world.claude.script(proposes("Back up.\nDrop the table.\n", F1="fixed"))
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))
    assert world.run("auto").code == 0
    assert plan.read_text() == "Back up.\nDrop the table.\n" and "Edit" not in tools(world.claude.requests[0])


def test_a_person_takes_over_from_an_auto_that_joined_a_running_review(world):
    session, reviewing = world.held_turn(then=answers("request_changes", findings=[finding()]))
    world.claude.script(answering := Gate(proposes(F1="fixed")))
    world.run("auto", "--detach")
    reviewing.release()
    answering.wait()
    assert world.run("reply", "--pushback", "F1=No.", "--json").json["error"] == "turn_running"
    world.run("cancel")
    until(lambda: not world.processes())
    world.codex.script(answers("request_changes", rulings={"F1": "upheld"}))
    assert world.run("reply", "--pushback", "F1=No.").code == 10
    assert (queries.get(world.store, session["session_id"]).running, len(world.claude.requests)) == (None, 1)


def test_auto_without_claude_is_refused_before_a_review_is_paid_for(world):
    (world.bin / "claude").unlink()
    assert world.run("review", "--auto", "--json").json["error"] == "not_installed"
    assert world.run("list", "--json").json == []


def test_auto_on_advice_that_fails_does_not_exit_as_advised(world):
    manual.objected(mode="advise")
    assert world.run("auto").code == 1


def test_auto_leaves_a_plan_that_a_person_saved_meanwhile(world):
    plan = world.write("plan.md", "Drop it.\n")
    manual.objected(scope=Scope(plan_file=plan))
    world.claude.script(gate := Gate(proposes("Claude's.\n", F1="fixed")))
    world.run("auto", "--detach")
    gate.wait()
    plan.write_text("Mine.\n")
    gate.release()
    assert (world.run("wait", "--json").json["turn"]["error"]["code"], plan.read_text()) == ("write_failed", "Mine.\n")


def test_settings_that_break_during_auto_stop_it_after_the_answer(world):
    settings = world.home / "mine.toml"
    settings.write_text("")
    world.env["NEGOTIATOR_CONFIG"] = "../home/mine.toml"
    _, gate = world.held_turn("--auto", then=answers("request_changes", findings=[finding()]))
    settings.write_text("typo = 1\n")
    gate.release()
    assert (world.run("wait").code, world.claude.requests) == (10, [])


def test_claude_reviews_what_codex_fixes(world):
    world.claude.script(
        answers("request_changes", findings=[finding()]), answers("approve", rulings={"F1": "resolved"})
    )
    world.codex.script(shell("sed -i 's|a / b|a / b if b else None|' calc.py"), proposes(F1="fixed"))

    result = world.run("review", "--auto", "--proposer", "codex", "--reviewer", "claude", "--json")

    assert (result.code, result.json["flags"]) == (0, []) and "Codex will answer the findings" in result.err
    assert [message["author"] for message in result.json["messages"]] == ["person", "claude", "codex", "claude"]
    assert "2 +    return a / b if b else None" in world.claude.requests[-1].text
