def test_setup_checks_codex_without_calling_a_model(world):
    result = world.run("setup")
    assert result.code == 0
    assert (
        "0.177.3 (tested with 0.177.3)" in result.out
        and "✓ codex sandbox" in result.out
        and "✓ codex tools" in result.out
    )
    assert world.codex.requests == world.claude.requests == []


def test_setup_checks_claude_without_calling_a_model(world):
    assert "✓ claude login" in world.run("setup", "--reviewer", "claude").out
    assert world.codex.requests == world.claude.requests == []


def test_setup_says_how_to_register_both_servers(world):
    result = world.run("setup")
    assert "claude mcp add" in result.out
    assert "negotiator mcp --role reviewer" in result.out
