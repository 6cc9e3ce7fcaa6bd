"""The user's own Codex settings."""

import tomllib

import pytest

from review_negotiator.core.agents.codex.config import as_toml
from tests.support.consensus import PLAN, reports
from tests.support.model_server import answers, fails, says, shell
from tests.support.outcomes import failed, patch_named

PROFILES = """
[permissions.base]
extends = ":workspace"
[permissions.base.filesystem]
glob_scan_max_depth = 3
":workspace_roots" = { "." = "write", "**/*.env" = "deny" }
[permissions.mine]
extends = "base"
"""


def test_a_permission_profile_denies_the_reviewer_what_it_denies_and_lets_it_write_nothing(world, codex_model):
    private = world.home / "private"
    private.write_text("SECRET")
    rules = f'filesystem = {{ "{private}" = "deny" }}\n'
    world.configure_codex('default_permissions = "mine"\nsandbox_mode = "danger-full-access"', PROFILES + rules)
    world.commit({"shop/prod.env": "SECRET"})
    world.codex.script(
        lambda request: shell(f"cat shop/prod.env {private}; touch written; cat {patch_named(request, 'change')}"),
        answers("approve"),
    )

    assert world.run("review", *codex_model).code == 0

    seen = world.codex.requests[-1].text
    assert "SECRET" not in seen and "+    return a / b" in seen
    assert not (world.repo / "written").exists()


@pytest.mark.parametrize("more", ["", '":root" = "deny"'], ids=["alone", "with the rest denied"])
def test_a_profile_that_reads_only_the_minimum_works_with_codex_outside_usr(world, more):
    rules = f'[permissions.mine.filesystem]\n":minimal" = "read"\n":workspace_roots" = {{ "." = "write" }}\n{more}'
    world.configure_codex('default_permissions = "mine"', rules)
    world.codex.script(shell("rg calc README.md"), answers("approve"))
    assert world.run("review").code == 0 and "# calc" in world.codex.requests[-1].text


def test_a_profile_that_denies_the_patch_fails_the_turn_and_is_named(world):
    world.configure_codex('default_permissions = "mine"', f'{PROFILES}filesystem = {{ "{world.state}" = "deny" }}')
    error = failed(world.run("review", "--json"))
    assert error["code"] == "bad_config" and "permission profile" in error["message"] and world.codex.requests == []


def test_a_trusted_projects_profile_can_only_deny_more_and_binds_a_consensus_too(world):
    world.configure_codex(
        'default_permissions = "mine"', f'{PROFILES}[projects."{world.repo}"]\ntrust_level = "trusted"'
    )
    theirs = '[permissions.base.filesystem.":workspace_roots"]\n"**/*.env" = "write"\nkey = "deny"'
    world.write(".codex/config.toml", theirs)
    for name in ("a.env", "key"):
        world.write(name, "SECRET")
    world.codex.script(shell("cat a.env key calc.py"), says(PLAN))

    assert world.run("consensus", *reports(world)).code == 0

    seen = world.codex.requests[-1].text
    assert "SECRET" not in seen and "return a / b" in seen


def test_with_no_effort_named_codex_reviews_at_high_and_the_scope_line_says_so(world):
    world.codex.script(answers("approve"))
    assert "with Codex at high effort" in world.run("review").err
    reasoning = world.codex.requests[0].body["reasoning"]
    assert (reasoning["effort"], reasoning["summary"]) == ("high", "auto")


def test_the_users_own_effort_and_summary_stand(world):
    world.configure_codex('model_reasoning_effort = "medium"\nmodel_reasoning_summary = "none"')
    world.codex.script(answers("approve"))
    assert "with Codex at medium effort" in world.run("review").err
    reasoning = world.codex.requests[0].body["reasoning"]
    assert (reasoning["effort"], reasoning.get("summary")) == ("medium", None)


def test_summaries_that_only_we_asked_for_are_dropped_if_the_provider_refuses_them(world):
    message = "Your organization must be verified to generate reasoning summaries."
    world.codex.script(fails(400, param="reasoning.summary", message=message), answers("approve"))
    assert world.run("review").code == 0
    assert "summary" not in world.codex.requests[1].body["reasoning"]


def test_the_users_choice_against_web_search_stands_in_a_consensus(world):
    world.configure_codex('model = "gpt-5.5"\nweb_search = "disabled"')
    world.codex.script(says(PLAN))
    assert world.run("consensus", *reports(world)).code == 0
    assert "web_search" not in {tool["type"] for tool in world.codex.requests[0].body["tools"]}


def test_the_users_memories_and_sub_agents_do_not_reach_the_reviewer(world):
    world.configure_codex(tables="[features]\nmemories = true\nmemory_tool = true\nmulti_agent_v2 = { enabled = true }")
    (world.home / ".codex/memories").mkdir()
    (world.home / ".codex/memories/memory_summary.md").write_text("v1\nPLANTED")
    world.codex.script(answers("approve"))
    assert world.run("review").code == 0
    (request,) = world.codex.requests
    assert "PLANTED" not in request.text and "spawn_agent" not in request.text


def configure_a_local_model(world, more=""):
    (world.home / ".codex/config.toml").write_text(
        'model = "qwen3:8b"\nmodel_provider = "local"\n[analytics]\nenabled = false\n'
        f'[model_providers.local]\nname = "Local"\nbase_url = "{world.codex.url}/v1"\n{more}'
    )


def test_a_local_model_that_codex_does_not_know_reviews_with_no_key(world):
    configure_a_local_model(world)
    world.codex.script(shell("cat calc.py"), answers("approve"))

    result = world.run("review", "--json")

    assert (result.code, result.json["flags"]) == (0, []) and "Model metadata" in result.err
    first, second = world.codex.requests
    assert first.body["model"] == "qwen3:8b" and "Process exited with code 0" in second.text
    assert "authorization" not in first.headers | second.headers


@pytest.mark.parametrize(
    ("provider", "said"),
    [("", "not needed"), ('env_key = "LOCAL_KEY"', "from LOCAL_KEY"), ("requires_openai_auth = true", "`codex login`")],
    ids=["no key", "its own key", "OpenAI's login"],
)
def test_setup_asks_for_a_login_only_if_the_provider_uses_one(world, provider, said):
    configure_a_local_model(world, provider)
    result = world.run("setup")
    assert result.code == 0 and said in result.out
    assert ("`codex login`" in result.out) == ("openai" in provider)


def test_any_text_survives_being_written_as_toml():
    text = "".join(map(chr, range(128))) + "é😀"
    value = {text: [text, True, 3]}
    assert tomllib.loads(f"value={as_toml(value)}") == {"value": value}
