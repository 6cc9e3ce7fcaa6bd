"""The real Claude Code as the reviewer."""

import json

from tests.support.model_server import answers, calls, fails
from tests.support.outcomes import patch_named, tools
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
    assert "+    return a / b" in second.text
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
    assert result.code == 0 and "+    return a / b" in second.text
    assert tools(first) == {"Read", "Grep", "Glob", "StructuredOutput"}
    assert "PLANTED" not in first.text
    assert not planted.exists()
    assert fingerprint(world.repo) == before


def test_a_key_that_claude_is_refused_is_a_failed_turn(world):
    world.claude.otherwise = fails(401, type="authentication_error", message="invalid x-api-key")
    result = world.run("review", "--reviewer", "claude", "--json")
    assert (result.code, result.json["turn"]["error"]["code"]) == (1, "not_logged_in")
