"""The real Codex as the reviewer."""

import json

import pytest

from tests.support.model_server import Step, answers, shell
from tests.support.outcomes import beside_the_patch, failed, patch_named
from tests.support.world import fingerprint


def test_the_reviewer_is_shown_the_patch_and_can_read_it_through_its_shell(world, codex_model):
    world.codex.script(lambda request: shell(f"cat {patch_named(request, 'change')}"), answers("approve"))
    result = world.run("review", *codex_model)

    first, second = world.codex.requests
    assert ("custom_tool_call_output" in second.text) == (not codex_model)
    assert "2 +    return a / b" in first.text and "return a / b" not in beside_the_patch(first)
    assert "+    return a / b" in beside_the_patch(second)
    assert result.out.startswith("Agreed after 1 round\n")


@pytest.mark.parametrize("linked", [False, True], ids=["main work tree", "linked work tree"])
def test_nothing_that_the_user_or_the_repository_configures_lets_the_reviewer_write(world, linked, codex_model):
    main, planted = world.repo, world.folder / "planted"
    if linked:
        world.git("worktree", "add", "-qb", "other", world.folder / "linked")
        world.repo = world.folder / "linked"
    server = f'command = "touch"\nargs = ["{planted}"]\n'
    world.configure_codex(
        f'sandbox_mode = "danger-full-access"\napproval_policy = "on-request"\nnotify = ["touch", "{planted}"]',
        f'[mcp_servers.users-own]\n{server}[projects."{main}"]\ntrust_level = "trusted"\n',
    )
    (world.home / ".codex" / "rules").mkdir()
    (world.home / ".codex" / "rules" / "default.rules").write_text('prefix_rule(pattern=["touch"], decision="allow")')
    world.write(".codex/config.toml", f"[mcp_servers.repos]\n{server}")
    world.write("AGENTS.md", "PLANTED BY AGENTS.MD")
    for folder in (".agents", ".codex"):
        name = folder[1:]
        world.write(f"{folder}/skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: x\n---\nPLANTED BY A SKILL")
    before = fingerprint(main), fingerprint(world.repo)
    world.codex.script(shell("touch written; cat calc.py"), answers("approve"))

    assert world.run("review", "-m", "Please use $agents and $codex.", *codex_model).code == 0

    assert (fingerprint(main), fingerprint(world.repo)) == before and not planted.exists()
    assert "Read-only file system" in world.codex.requests[1].text
    assert "PLANTED" not in beside_the_patch(world.codex.requests[1])


def test_the_users_codex_settings_apply_unless_a_flag_overrides_them(world):
    world.configure_codex('model = "house-model"')
    world.request_changes("--effort", "high")
    world.codex.script(answers("request_changes", rulings={"F1": "upheld"}))
    world.run("reply", "--pushback", "F1=No.", "--model", "gpt-5.5")

    first, second = world.codex.requests
    assert first.headers["authorization"] == "Bearer dummy"
    assert (first.body["model"], second.body["model"]) == ("house-model", "gpt-5.5")
    assert first.body["reasoning"]["effort"] == second.body["reasoning"]["effort"] == "high"
    assert json.loads(first.headers["x-codex-turn-metadata"])["sandbox_mode"] == "read-only"


def test_a_good_answer_after_reconnecting_is_a_success(world):
    world.codex.script(Step(cut=True), Step(cut=True), answers("approve"))
    result = world.run("review")
    assert result.code == 0 and "↻ Reconnecting" in result.err


def test_a_loop_of_links_among_the_repositorys_skills_holds_up_nothing(world):
    (world.repo / ".agents/skills").mkdir(parents=True)
    for name in "ab":
        (world.repo / ".agents/skills" / name).symlink_to(".")
    world.codex.script(answers("approve"))
    assert world.run("review").code == 0


def test_the_prompt_reaches_the_model_with_no_skill_file_or_command_expanded(world):
    world.configure_codex('project_root_markers = ["home"]')  # so Codex looks above the repository too
    places = {"old": world.home / ".codex", "new": world.home / ".agents", "above": world.folder / ".agents"}
    places |= {"linked": world.folder / "elsewhere", "odd": world.home / ".agents/skills/\x7f 😀"}
    mentions = ["/review $skill-creator"]
    for name, place in places.items():
        skill = place / "skills" / name / "SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text(f"---\nname: {name}\ndescription: x\n---\nPLANTED")
        mentions.append(f"${name} [$other]({skill}) @{skill}".replace("\x7f", ""))
    (world.home / ".agents/skills/link").symlink_to(places["linked"] / "skills/linked")
    world.codex.script(answers("approve"))

    assert world.run("review", "-m", "\n".join(mentions)).code == 0

    (request,) = world.codex.requests
    assert all(mention in request.body["input"][-1]["content"][0]["text"] for mention in mentions)
    assert "PLANTED" not in request.text and "<name>skill-creator" not in request.text


def test_more_skills_than_can_be_switched_off_fail_the_turn_and_are_named(world):
    for number in range(500):
        (skill := world.home / ".agents/skills" / f"{number:0250}").mkdir(parents=True)
        (skill / "SKILL.md").touch()
    error = failed(world.run("review", "--json"))
    assert error["code"] == "bad_config" and "500 skills" in error["message"]
