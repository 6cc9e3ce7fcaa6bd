"""The folders that an agent is given, and the paths that a proposer is denied."""

import asyncio
import os
from pathlib import Path
from tempfile import mkdtemp

import pytest

from review_negotiator.core import api
from review_negotiator.core.git.checkout import Checkout
from review_negotiator.core.negotiation.subject import Exclusions
from review_negotiator.core.service import access


@pytest.mark.parametrize(
    ("name", "advice"), [("sdk", "full path"), ("~/typo", "no such folder"), ("~", "your logins"), ("/", "your logins")]
)
def test_a_bad_folder_in_agent_read_is_named_with_what_to_do(empty_world, name, advice):
    with pytest.raises(api.Refusal, match=f"`agent_read` has '{name}'.*{advice}"):
        access.named_folders([name])


def test_a_dependency_that_links_to_the_project_or_the_home_folder_is_not_shown(world):
    world.commit({".gitignore": "node_modules\n", "a/index.js": "", "b/index.js": "", "c/index.js": ""})
    (world.repo / "a/node_modules").symlink_to(world.home)
    (world.repo / "b/node_modules").symlink_to(world.repo)
    world.write("c/node_modules/index.js", "")
    _, given = asyncio.run(access.for_a_reviewer(lambda: Checkout(world.folder / "none"), world.repo, {}))
    assert given.readable == (world.repo / "c/node_modules",)


def for_a_proposer(world, denied=None):
    return access.for_a_proposer(world.repo, Exclusions(), denied or {}, Path(mkdtemp(dir=world.folder), "turn"))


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
    with pytest.raises(api.Refusal, match="too many to hide"):
        for_a_proposer(world)


def test_a_proposer_is_denied_local_edits_that_git_is_told_to_pass_over(world):
    world.commit({"config.yml": "key: none\n", ".env": "KEY=\n", "slow.py": ""})
    world.git("update-index", "--skip-worktree", "config.yml")
    world.git("update-index", "--assume-unchanged", ".env", "slow.py")
    private = [world.write(name, "key: mine\n") for name in (".env", "config.yml", "slow.py")][:2]
    assert [path for path in for_a_proposer(world).hidden if path.name != ".git"] == private


def test_a_proposer_cannot_have_a_file_reviewed_that_was_ignored_until_its_turn(world):
    world.commit({".gitignore": "customers.csv\n.env\n"})
    for name in ("customers.csv", ".env"):
        world.write(name, "private\n")
    given = for_a_proposer(world)
    world.write("new.py", "")
    access.require_still_private(world.repo, given)
    world.write(".gitignore", "")
    with pytest.raises(api.Refusal, match=r"no longer ignores customers\.csv, which"):
        access.require_still_private(world.repo, given)
