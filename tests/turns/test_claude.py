"""The real Claude Code, as the reviewer and as the proposer under `auto`."""

import json
import re

from review_negotiator.core import api
from tests.support import by_hand
from tests.support.model_server import Gate, answers, calls, fails, finding, returns
from tests.support.world import BUGGY, FIXED, fingerprint, until


def proposes(plan=None, **dispositions):
    responses = [{"finding": id, "disposition": how, "note": "Because."} for id, how in dispositions.items()]
    return returns({"summary": "My answer.", "responses": responses, "plan": plan})


def edits(world, name, old, new):
    path = str(world.repo / name)
    return calls("Read", {"file_path": path}), calls("Edit", {"file_path": path, "old_string": old, "new_string": new})


def tools(request):
    return {tool["name"] for tool in request.body["tools"]}


def test_without_codex_claude_reviews_from_inside_claude_code_and_nobodys_hooks_or_servers_run(world):
    (world.bin / "codex").unlink()
    planted = world.folder / "planted"
    hook = [{"hooks": [{"type": "command", "command": f"touch {planted}"}]}]
    hooks = {"hooks": {"SessionStart": hook, "PreToolUse": hook}, "enableAllProjectMcpServers": True}
    servers = json.dumps({"mcpServers": {"theirs": {"command": "touch", "args": [str(planted)]}}})
    world.write(".claude/settings.json", json.dumps(hooks | {"apiKeyHelper": f"touch {planted}"}))
    world.write(".mcp.json", servers)
    world.write("CLAUDE.md", "PLANTED")
    world.write(".env", "PLANTED=1")
    (world.home / ".claude").mkdir()
    (world.home / ".claude" / "settings.json").write_text(json.dumps(hooks))
    (world.home / ".claude.json").write_text(servers)
    before = fingerprint(world.repo)
    world.claude.script(
        lambda request: calls("Read", {"file_path": re.search(r"/\S+/change\.patch", request.text)[0]}),
        calls("Write", {"file_path": str(world.repo / "written"), "content": "x"}),
        answers("approve"),
    )

    result = world.run("review", "--json", "-m", "See @.env", env={"CLAUDECODE": "1"})

    first, second, _ = world.claude.requests
    assert (result.code, result.json["reviewer"], result.json["messages"][1]["author"]) == (0, "claude", "claude")
    assert [flag["code"] for flag in result.json["flags"]] == ["same_vendor"]
    assert "opus" in first.body["model"] and tools(first) == {"Read", "Grep", "Glob", "StructuredOutput"}
    assert "PLANTED" not in first.text and "+    return a / b" in second.text and "read change.patch" in result.err
    assert not planted.exists() and fingerprint(world.repo) == before


def test_a_turn_that_codex_failed_is_given_to_claude_only_on_request_and_each_round_names_its_reviewer(world):
    world.request_changes("--model", "gpt-5.5")
    assert world.run("reply", "--pushback", "F1=No.").code == 1
    world.claude.script(answers("approve", rulings={"F1": "withdrawn"}))
    result = world.run("turn", "--reviewer", "claude", "--json")
    assert (result.json["status"], result.json["flags"]) == ("agreed", [])
    assert "opus" in world.claude.requests[0].body["model"]
    shown = world.run("show").out
    assert "Codex · round 1" in shown and "Claude · round 2" in shown


def test_a_key_that_claude_is_refused_is_a_failed_turn(world):
    world.claude.otherwise = fails(401, type="authentication_error", message="invalid x-api-key")
    result = world.run("review", "--reviewer", "claude", "--json")
    assert (result.code, result.json["turn"]["error"]["code"]) == (1, "not_logged_in")


def test_auto_fixes_a_real_file_and_reaches_agreement_without_a_commit(world):
    head = world.git("rev-parse", "HEAD")
    world.codex.script(
        answers("request_changes", findings=[finding(), finding("Bad name", "nit")]),
        answers("approve", rulings={"F1": "resolved", "F2": "withdrawn"}),
    )
    outside = calls("Write", {"file_path": str(world.home / "written"), "content": "x"})
    in_git = calls("Write", {"file_path": str(world.repo / ".git/hooks/pre-commit"), "content": "x"})
    world.claude.script(outside, in_git, *edits(world, "calc.py", BUGGY, FIXED), proposes(F1="fixed"))
    world.claude.script(proposes(F1="fixed", F2="pushback"))

    result = world.run("review", "--auto", "--json")

    assert (result.code, result.json["round"], result.json["flags"]) == (0, 2, [])
    assert result.err.index("will edit files") < result.err.index("is reviewing") < result.err.index("is answering")
    assert [message["author"] for message in result.json["messages"]] == ["person", "codex", "claude", "codex"]
    assert ((world.repo / "calc.py").read_text(), world.git("rev-parse", "HEAD")) == (FIXED, head)
    assert "got no response: F2" in world.claude.requests[-1].text and "Bash" not in tools(world.claude.requests[0])
    assert not (world.home / "written").exists() and not (world.repo / ".git/hooks/pre-commit").exists()


def test_auto_stops_at_a_deadlock(world):
    by_hand.objected(max_rounds=2)
    world.claude.script(proposes(F1="pushback"))
    world.codex.script(answers("request_changes", rulings={"F1": "upheld"}))
    assert world.run("auto").code == 11 == world.run("auto").code
    assert len(world.claude.requests) == 1


def test_auto_stops_at_the_first_failure(world):
    by_hand.objected()
    result = world.run("auto", "--json")
    assert (result.code, result.json["status"], result.json["turn"]["role"]) == (1, "awaiting_proposer", "proposer")
    assert world.codex.requests == []


def test_auto_revises_a_plan_in_its_file_with_no_tool_to_edit(world):
    plan = world.write("plan.md", "Drop the table.\n")
    by_hand.objected(finding(file=None, line=1, quote="Drop"), scope=api.Scope(plan_file=plan))
    world.claude.script(proposes("Back up.\nDrop the table.\n", F1="fixed"))
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))
    assert world.run("auto").code == 0
    assert plan.read_text() == "Back up.\nDrop the table.\n" and "Edit" not in tools(world.claude.requests[0])


def test_auto_joins_a_running_review_and_a_person_can_stop_it_and_take_over(world):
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
    assert (api.get(session["session_id"]).running, len(world.claude.requests)) == (None, 1)


def test_auto_without_claude_is_refused_before_a_review_is_paid_for(world):
    (world.bin / "claude").unlink()
    assert world.run("review", "--auto", "--json").json["error"] == "not_installed"
    assert world.run("list", "--json").json == []


def test_auto_on_advice_that_fails_does_not_exit_as_advised(world):
    by_hand.objected(mode="advise")
    assert world.run("auto").code == 1


def test_auto_leaves_a_plan_that_a_person_saved_meanwhile(world):
    plan = world.write("plan.md", "Drop it.\n")
    by_hand.objected(scope=api.Scope(plan_file=plan))
    world.claude.script(gate := Gate(proposes("Claude's.\n", F1="fixed")))
    world.run("auto", "--detach")
    gate.wait()
    plan.write_text("Mine.\n")
    gate.release()
    assert (world.run("wait", "--json").json["turn"]["error"]["code"], plan.read_text()) == ("write_failed", "Mine.\n")


def test_settings_that_break_during_auto_stop_it_and_keep_the_answer(world):
    settings = world.home / "mine.toml"
    settings.write_text("")
    world.env["NEGOTIATOR_CONFIG"] = "../home/mine.toml"
    _, gate = world.held_turn("--auto", then=answers("request_changes", findings=[finding()]))
    settings.write_text("typo = 1\n")
    gate.release()
    assert (world.run("wait").code, world.claude.requests) == (10, [])
