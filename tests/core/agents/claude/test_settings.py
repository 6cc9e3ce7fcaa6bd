"""The user's own Claude Code settings."""

import json

import pytest

from review_negotiator.core.agents.claude import kept_settings
from review_negotiator.core.agents.protocol import Request
from tests.support import manual
from tests.support.consensus import PLAN, reports
from tests.support.model_server import answers, calls, returns, says, together


def denying(*rules):
    return {"permissions": {"deny": list(rules)}}


def test_the_deny_rules_of_every_settings_file_bind_the_reviewer_in_a_linked_work_tree(world):
    main, world.repo = world.repo, world.folder / "linked (1) [x]"
    world.git("worktree", "add", "-qb", "other", world.repo, cwd=main)
    world.configure_claude(denying("Read(./user.txt)"))
    world.configure_claude(denying("Read(/project.txt)"), world.repo / ".claude/settings.json")
    world.configure_claude(denying("Read(local.txt)"), world.repo / ".claude/settings.local.json")
    world.configure_claude(denying("Read(/main.txt)"), main / ".claude/settings.local.json")
    names = ("user", "project", "local", "main", "free")
    reads = [calls("Read", {"file_path": world.write(f"{name}.txt", f"HELD BY {name}").name}) for name in names]
    world.claude.script(together(*reads), answers("approve"))

    assert world.run("review", "--reviewer", "claude").code == 0

    assert [name for name in names if f"HELD BY {name}" in world.claude.requests[-1].text] == ["free"]


def test_deny_and_ask_rules_bind_the_proposer(world):
    world.configure_claude(
        {"permissions": {"deny": ["Read(./.env)", "Edit(./.env)"], "ask": ["Edit(prod/**)", "Edit"]}}
    )
    secret = world.write(".env", "SECRET=1")
    manual.objected()
    writes = [calls("Write", {"file_path": str(world.repo / name), "content": "x"}) for name in (".env", "prod/a", "b")]
    reply = {"summary": "Done.", "responses": [{"finding": "F1", "disposition": "fixed", "note": ""}], "plan": None}
    world.claude.script(calls("Read", {"file_path": str(secret)}), *writes, returns(reply))
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))

    assert world.run("auto").code == 0

    assert secret.read_text() == "SECRET=1" and "SECRET=1" not in world.claude.requests[-1].text
    assert not (world.repo / "prod").exists() and (world.repo / "b").exists()


def test_deny_rules_bind_a_consensus_however_their_file_was_saved_and_whatever_else_it_holds(world):
    settings = json.dumps(denying("Read(./notes)", 5) | {"modelOverrides": 5, "apiKeyHelper": []}, indent=1)
    path = world.folder / "elsewhere" / "settings.json"
    path.parent.mkdir()
    path.write_text(settings, encoding="utf-8-sig", newline="\r\n")
    secret = world.write("notes", "SECRET=1")
    world.claude.script(calls("Grep", {"pattern": "SECRET", "output_mode": "content"}))
    world.claude.script(calls("Read", {"file_path": secret.name}), says(PLAN))

    result = world.run(
        "consensus", "--reviewer", "claude", *reports(world), env={"CLAUDE_CONFIG_DIR": str(path.parent)}
    )

    assert result.code == 0 and "SECRET=1" not in world.claude.requests[-1].text


def test_deny_rules_that_cannot_be_read_stop_the_review_and_are_named(world):
    path = world.write(".claude/settings.local.json", '{"permissions": {"deny": ["Read(./.env)",]}}')
    error = world.run("review", "--json", "--reviewer", "claude").json
    assert error["error"] == "bad_config" and str(path) in error["message"] and world.claude.requests == []


def test_the_users_model_overrides_and_effort_apply(world):
    world.configure_claude({"modelOverrides": {"claude-opus-4-6": "house-opus"}, "effortLevel": "low"})
    world.claude.script(answers("approve"))
    assert world.run("review", "--reviewer", "claude", "--model", "claude-opus-4-6").code == 0
    body = world.claude.requests[0].body
    assert (body["model"], body["output_config"]["effort"]) == ("house-opus", "low")


def test_with_no_effort_named_claude_reviews_at_high_and_the_scope_line_says_so(world):
    world.claude.script(answers("approve"))
    assert "with Claude at high effort" in world.run("review", "--reviewer", "claude").err
    assert world.claude.requests[0].body["output_config"]["effort"] == "high"


@pytest.mark.parametrize("helper", ["gcpAuthRefresh", "awsAuthRefresh", "proxyAuthHelper"])
def test_a_login_helper_is_passed_on_from_the_users_file_alone(world, helper):
    world.configure_claude({helper: "theirs"}, world.repo / ".claude/settings.local.json")
    assert kept_settings(Request("", world.repo)).flags == []
    world.configure_claude({helper: "mine"})
    assert kept_settings(Request("", world.repo)).flags == ["--settings", json.dumps({helper: "mine"})]
