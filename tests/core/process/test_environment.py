from review_negotiator.core.process import GITHUB_TOKENS
from tests.support.outcomes import failed


def test_no_github_token_reaches_an_agent_or_its_worker(world):
    world.env |= dict.fromkeys(GITHUB_TOKENS, "a-github-token")
    world.held_turn()
    environments = {" ".join(process.cmdline()): process.environ() for process in world.processes()}
    assert any("codex" in command and " exec " in command for command in environments)
    assert any("core.worker" in command for command in environments)
    assert [command for command, env in environments.items() if "a-github-token" in env.values()] == []


def test_a_provider_whose_key_is_a_github_token_is_told_what_to_change(world):
    settings = world.home / ".codex" / "config.toml"
    settings.write_text(settings.read_text().replace("SCRIPTED_KEY", "GITHUB_TOKEN"))
    world.env["GITHUB_TOKEN"] = "a-github-token"
    error = failed(world.run("review", "--json"))
    assert error["code"] == "bad_config" and "GITHUB_TOKEN" in error["message"] and "env_key" in error["message"]
