def test_the_demo_plays_through_without_an_agent(empty_world):
    for name in ("codex", "claude", "gemini"):
        (empty_world.bin / name).unlink()
    result = empty_world.run("demo", "--no-tui")
    assert result.code == 0
    assert all(text in result.out for text in ("scripted", "QUOTE NOT FOUND", "Agreed after 3 rounds", "## Dissent"))
    assert not empty_world.state.exists()  # it keeps a store of its own
