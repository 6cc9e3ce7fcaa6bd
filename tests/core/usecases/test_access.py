"""The folders that an agent is given, and the paths that a proposer is denied."""

import asyncio
import os
from pathlib import Path
from tempfile import mkdtemp

import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.core.git.checkout import Checkout
from review_negotiator.core.model.source import Exclusions
from review_negotiator.core.usecases import access
from tests.support import manual
from tests.support.decoys import noise
from tests.support.model_server import calls, returns


@pytest.mark.parametrize(
    ("name", "advice"), [("sdk", "full path"), ("~/typo", "no such folder"), ("~", "your logins"), ("/", "your logins")]
)
def test_a_bad_folder_in_agent_read_is_named_with_what_to_do(empty_world, name, advice):
    with pytest.raises(Refusal, match=f"`agent_read` has '{name}'.*{advice}"):
        access.agent_read_folders([name])


def test_a_dependency_that_links_to_the_project_or_the_home_folder_is_not_shown(world):
    world.commit({".gitignore": "node_modules\n", "a/index.js": "", "b/index.js": "", "c/index.js": ""})
    (world.repo / "a/node_modules").symlink_to(world.home)
    (world.repo / "b/node_modules").symlink_to(world.repo)
    world.write("c/node_modules/index.js", "")
    _, given = asyncio.run(access.prepare_reviewer(lambda: Checkout(world.folder / "none"), world.repo, {}))
    assert given.readable == (world.repo / "c/node_modules",)


def for_a_proposer(world, denied=None):
    return access.prepare_proposer(world.repo, Exclusions(), denied or {}, Path(mkdtemp(dir=world.folder), "turn"))


def test_a_proposer_that_is_denied_a_tracked_file_gets_no_history(world):
    given = for_a_proposer(world, {"codex": ["README.md"]})
    assert (given.git_dir, given.hidden) == (None, (world.repo / ".git",))


def test_agent_read_opens_one_ignored_folder_to_a_proposer(world):
    world.commit({".gitignore": "build\n"})
    secret, generated = world.write("build/key", "x"), world.write("build/generated/a.py", "x")
    os.environ["NEGOTIATOR_AGENT_READ"] = str(generated.parent)
    assert [path for path in for_a_proposer(world).hidden if ".git" not in path.parts] == [secret]


def test_too_many_ignored_files_to_hide_stop_a_proposer_unless_they_are_compiler_output(world):
    world.commit({".gitignore": "*.o\n*.log\n", "src/main.c": ""})
    for number in range(300):
        world.write(f"src/{number:0200}.o", "")
    assert not any(path.suffix == ".o" for path in for_a_proposer(world).hidden)
    for number in range(300):
        world.write(f"{number:0200}.log", "")
    with pytest.raises(Refusal, match="too many to hide"):
        for_a_proposer(world)


def test_a_proposer_is_denied_local_secrets_in_files_that_git_is_told_to_pass_over(world):
    world.commit({"config.yml": "token: none\n", ".env": "KEY=\n", "port.py": ""})
    world.git("update-index", "--skip-worktree", "config.yml", "port.py")
    world.git("update-index", "--assume-unchanged", ".env")
    world.write("port.py", "PORT = 8080\n")
    private = [world.write(name, f"token: {noise(20)}\n") for name in (".env", "config.yml")]
    assert [path for path in for_a_proposer(world).hidden if path.name != ".git"] == private


def test_a_proposer_does_not_work_on_while_a_file_is_exposed_that_the_last_round_ignored(world):
    world.commit({".gitignore": "data/\n.env\n"})
    for name in ("data/people.csv", ".env"):
        world.write(name, "PRIVATE\n")
    manual.objected()
    overwrite = calls("Write", {"file_path": str(world.repo / ".gitignore"), "content": "*.log\n"})
    world.claude.script(calls("Read", {"file_path": ".gitignore"}), overwrite)
    fixed = [{"finding": "F1", "disposition": "fixed", "note": ""}]
    world.claude.otherwise = returns({"summary": "Done.", "responses": fixed, "plan": None})

    errors = [world.run("auto", "--json").json["turn"]["error"] for _ in range(2)]

    assert [error["code"] for error in errors] == ["bad_answer", "bad_input"] and world.codex.requests == []
    assert all("no longer ignores data/people.csv, which" in error["message"] for error in errors)
