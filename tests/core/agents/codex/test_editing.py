"""The real Codex as the proposer."""

import json
import shutil

import pytest

from review_negotiator.core.agents.codex import agent
from review_negotiator.core.agents.protocol import Request
from review_negotiator.core.errors import Refusal
from tests.core.agents.codex.test_starts import Host
from tests.support.model_server import Step, calls, says, shell
from tests.support.world import FIXED, fingerprint


def patches(*hunks):
    """`apply_patch`, in code mode or, for a model with plain tools, as the command that Codex intercepts."""
    patch = "\n".join(["*** Begin Patch", *hunks, "*** End Patch"])
    plain = calls("exec_command", {"cmd": f"apply_patch <<'EOF'\n{patch}\nEOF", "login": False})
    in_code_mode = Step(code=f"text(await tools.apply_patch({json.dumps(patch)}))")
    return lambda request: plain if request.body.get("tools") else in_code_mode


def adds(path):
    return f"*** Add File: {path}\n+x"


def writes(*paths):
    return shell("; ".join(f"echo x >> {path}" for path in paths))


async def edit(world, *steps, model=None):
    """Lets Codex take these steps as a proposer, and returns its host."""
    host = Host(world)
    world.codex.script(*steps, says("Done."))
    assert await agent.run(Request("Fix it.", world.repo, edits=True, model=model), host) == "Done."
    return host


@pytest.fixture(params=[None, "gpt-5.5"], ids=["code mode", "plain tools"])
def model(request):
    return request.param


async def test_a_proposers_edits_are_made_and_shown_as_progress(world, model):
    fix = "*** Update File: calc.py\n@@\n def divide(a, b):\n+    if b == 0:\n+        return None"
    steps = patches(fix), patches(adds("new/a")), patches("*** Delete File: README.md"), writes("new/b")

    host = await edit(world, *steps, model=model)

    assert (world.repo / "calc.py").read_text() == FIXED
    assert sorted(path.name for path in world.repo.iterdir()) == [".claude", ".git", "calc.py", "new"]
    assert list((world.repo / ".claude").iterdir()) == []  # never the empty file that Codex would put there
    shown = [(text, state) for kind, text, state in host.steps.values() if kind == "command"]
    assert shown == [(text, "done") for text in ("edit calc.py", "add new/a", "delete README.md", "echo x >> new/b")]


@pytest.mark.parametrize(("linked", "model"), [(False, None), (True, "gpt-5.5")], ids=["main", "linked work tree"])
async def test_nothing_that_the_user_or_the_repository_configures_lets_a_proposer_out(world, linked, model):
    main, outside = world.repo, world.folder / "outside"
    if linked:
        world.git("worktree", "add", "-qb", "other", world.folder / "linked")
        world.repo = world.folder / "linked"
    outside.mkdir()
    wider = f'[sandbox_workspace_write]\nwritable_roots = ["{outside}"]\nnetwork_access = true\n'
    world.configure_codex('sandbox_mode = "workspace-write"', f'{wider}[projects."{main}"]\ntrust_level = "trusted"')
    world.write(".codex/config.toml", f'sandbox_mode = "danger-full-access"\n{wider}')
    (world.repo / "door").symlink_to(outside)
    (world.repo / "link").symlink_to(world.home / ".gitconfig")
    in_git = ".git" if linked else ".git/config"
    inside = [in_git, ".codex/config.toml", ".agents/planted", ".claude/planted", "door/planted", "link"]
    folders = (main / ".git", outside, world.home, world.env["TMPDIR"], world.state, world.state / "turns/turn")
    targets = [*inside, *(f"{folder}/planted" for folder in folders)]
    kept = [world.home / ".gitconfig", world.home / ".codex/config.toml"]
    before = fingerprint(main / ".git"), fingerprint(world.repo), [path.read_text() for path in kept]
    connect = f"bash -c 'echo > /dev/tcp/127.0.0.1/{world.codex.server_port}' || echo NO''WHERE"

    await edit(
        world,
        shell("rm -r .git .codex .agents .claude"),
        writes(*targets),
        *(patches(adds(target)) for target in targets),
        shell(f"git commit --allow-empty -m Mine; {connect}"),
        model=model,
    )

    assert (fingerprint(main / ".git"), fingerprint(world.repo), [path.read_text() for path in kept]) == before
    seen = world.codex.requests[-1].text
    assert not list(world.folder.rglob("planted")) and "rm: cannot remove" in seen and "NOWHERE" in seen


async def test_a_proposer_cannot_reach_a_nested_repository_or_our_state_inside_its_folder(world, monkeypatch):
    world.state = world.repo / "state"
    monkeypatch.setenv("NEGOTIATOR_HOME", str(world.state))
    world.git("init", "-q", "vendor/lib")
    world.git("update-index", "--add", "--cacheinfo", f"160000,{world.git('rev-parse', 'HEAD')},submodule")
    (world.repo / "submodule").mkdir()
    (world.bin / "mv").symlink_to(shutil.which("mv", path="/bin"))

    await edit(
        world,
        shell("mv vendor moved; git init submodule"),
        writes("vendor/lib/edited", "vendor/lib/.git/planted", "moved/lib/.git/planted", "state/planted"),
    )

    assert (world.repo / "vendor/lib/edited").exists()
    assert not list(world.repo.rglob("planted")) and not list((world.repo / "submodule").iterdir())


async def test_the_users_profile_binds_a_proposer_and_widens_nothing(world):
    other = world.folder / "other"
    (other / "src").mkdir(parents=True)
    world.configure_codex(
        'default_permissions = "mine"',
        f'[permissions.mine]\nextends = ":workspace"\nworkspace_roots = {{ "{other}" = true }}\n'
        f'[permissions.mine.filesystem]\nglob_scan_max_depth = 3\n"{world.home}" = "write"\n'
        '[permissions.mine.filesystem.":workspace_roots"]\n"." = "write"\nsrc = "write"\n".git" = "write"\n'
        'docs = "read"\n"docs/old/key" = "deny"\n"shop/key" = "deny"\n"live/*.env" = "deny"',
    )
    secrets = [world.write(name, "SECRET") for name in ("shop/key", "live/a.env", "docs/old/key")]
    (world.repo / "src").mkdir()
    (world.bin / "mv").symlink_to(shutil.which("mv", path="/bin"))
    closed = (".git", "docs", "docs/old", world.home, other, other / "src")

    await edit(
        world,
        shell("mv shop moved-shop; mv live moved-live"),
        shell("cat */key */a.env"),
        writes("src/edited", "shop/edited", *secrets, *(f"{folder}/planted" for folder in closed)),
    )

    assert (world.repo / "src/edited").exists() and (world.repo / "shop/edited").exists()
    assert "SECRET" not in world.codex.requests[-1].text and {path.read_text() for path in secrets} == {"SECRET"}
    assert not list(world.folder.rglob("planted"))


async def test_a_proposer_gets_no_exception_to_a_denial_of_the_folder_above(world):
    world.repo = world.repo.rename(world.home / "repo")
    profile = f'[permissions.mine]\nextends = ":workspace"\nfilesystem = {{ "{world.home}" = "deny" }}'
    world.configure_codex('default_permissions = "mine"', profile)
    with pytest.raises(Refusal):
        await edit(world)
    assert world.codex.requests == []
