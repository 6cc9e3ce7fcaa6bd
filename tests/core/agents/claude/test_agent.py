"""The real Claude Code as the reviewer."""

import json

import pytest

from tests.support.model_server import Step, answers, calls, fails
from tests.support.outcomes import beside_the_patch, failed, patch_named, tools
from tests.support.world import fingerprint


def test_without_codex_claude_reviews_even_from_inside_claude_code(world):
    (world.bin / "codex").unlink()
    world.claude.script(
        lambda request: calls("Read", {"file_path": patch_named(request, "change")}), answers("approve")
    )

    result = world.run("review", "--json", env={"CLAUDECODE": "1"})

    first, second = world.claude.requests
    assert (result.code, result.json["reviewer"], result.json["messages"][1]["author"]) == (0, "claude", "claude")
    assert [flag["code"] for flag in result.json["flags"]] == ["same_vendor"]
    assert "opus" in first.body["model"]
    assert "+    return a / b" in beside_the_patch(second)
    assert "read change.patch" in result.err


def test_nothing_that_the_user_or_the_repository_configures_lets_claude_write(world):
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
        lambda request: calls("Read", {"file_path": patch_named(request, "change")}),
        calls("Write", {"file_path": str(world.repo / "written"), "content": "x"}),
        answers("approve"),
    )

    result = world.run("review", "--json", "-m", "See @.env", env={"CLAUDECODE": "1"})

    first, second, _ = world.claude.requests
    assert result.code == 0 and "+    return a / b" in beside_the_patch(second)
    assert tools(first) == {"Read", "Grep", "Glob", "StructuredOutput"}
    assert "PLANTED" not in beside_the_patch(first)
    assert not planted.exists()
    assert fingerprint(world.repo) == before


def test_a_key_that_claude_is_refused_is_a_failed_turn(world):
    world.claude.otherwise = fails(401, type="authentication_error", message="invalid x-api-key")
    result = world.run("review", "--reviewer", "claude", "--json")
    assert (result.code, result.json["turn"]["error"]["code"]) == (1, "not_logged_in")
    assert len(world.claude.requests) <= 4


@pytest.mark.parametrize(("status", "kind"), [(429, "rate_limit_error"), (529, "overloaded_error")])
def test_claude_goes_on_after_four_busy_replies(world, status, kind):
    world.claude.script(*[fails(status, type=kind, message="Busy.")] * 4, answers("approve"))
    result = world.run("review", "--reviewer", "claude", env={"CLAUDE_CODE_OVERLOADED_RETRY_BASE_DELAY_MS": "500"})
    assert result.code == 0 and "Retry 4" in result.err


def test_a_long_wait_that_claude_is_told_is_reported_and_not_sat_out(world):
    world.claude.otherwise = Step(status=429, error={"type": "rate_limit_error"}, headers={"retry-after": "3600"})
    error = failed(world.run("review", "--reviewer", "claude", "--json"))
    assert (error["code"], len(world.claude.requests)) == ("rate_limited", 1)


def test_claude_without_credit_is_told_to_add_some(world):
    world.claude.otherwise = fails(400, type="invalid_request_error", message="Your credit balance is too low.")
    message = failed(world.run("review", "--reviewer", "claude", "--json"))["message"]
    assert "Add credits" in message and "reset" not in message
