"""A command that a message advises works when it is pasted into a shell."""

import re
import subprocess

import pytest

from review_negotiator.core.rules import guards
from review_negotiator.core.usecases import checking, moves, queries
from tests.support import manual
from tests.support.model_server import answers
from tests.support.store import current_store
from tests.support.world import FIXED


def paste(world, command, cwd=None):
    done = subprocess.run(command, shell=True, cwd=cwd or world.repo, env=world.env, capture_output=True, text=True)
    assert done.returncode == 0, done
    return done


def commands_in(message):
    return re.findall(r"`([^`]+)`", message)


@pytest.mark.parametrize("folder", [".", "src"])
def test_a_reviewed_file_that_was_left_out_of_the_commit_is_named_and_can_be_added(world, folder):
    world.write("src/it's new.py", "1\n")
    world.write("calc.py", FIXED)
    world.write(".env", "SECRET=1\n")
    manual.agreed()
    world.git("commit", "-qam", "Tracked files only")
    result = world.run("check", "--commit", "HEAD", cwd=world.repo / folder)
    assert result.code == 1 and "\n  src/it's new.py" in result.out
    for command in commands_in(result.out):
        paste(world, command, world.repo / folder)
    assert world.run("check", "--commit", "HEAD").code == 0 and ".env" not in world.git("ls-files")


def test_a_push_without_the_agreed_fix_is_told_to_commit_it(world):
    id = manual.objected()
    world.write("calc.py", FIXED)
    manual.reply(id, fixed=["F1"])
    manual.review(id, "approve", rulings={"F1": "resolved"})
    result = world.run("check", "--change", "--commit", "HEAD")
    assert result.code == 1 and "accepted the work tree, but the commit differs" in result.out
    for command in commands_in(result.out):
        paste(world, command)
    assert world.run("check", "--change", "--commit", "HEAD").code == 0


def test_a_commit_that_is_not_checked_out_can_be_reviewed_as_advised(world):
    world.git("switch", "-q", "main")
    world.codex.script(answers("approve"))
    for command in commands_in(world.run("check", "--commit", "feature").out):
        paste(world, command)
    assert world.run("check", "--commit", "feature").code == 0


STATES = {
    "awaiting_reviewer": manual.start,
    "awaiting_proposer": manual.objected,
    "advised": lambda: manual.objected(mode="advise"),
    "agreed": manual.agreed,
    "deadlocked": lambda: manual.objected(max_rounds=1),
    "closed": lambda: moves.close(current_store(), manual.agreed()).id,
}


@pytest.mark.parametrize("state", STATES)
def test_what_a_refusal_advises_in_each_state_works(world, state):
    session = queries.get(world.store, STATES[state]()).session
    assert session.status == state
    world.write("calc.py", FIXED)
    world.codex.script(answers("approve", rulings={it.id: "resolved" for it in session.findings if state != "closed"}))
    commands = commands_in(guards.status_with_hint(session))
    assert commands
    for command in commands:
        paste(world, command)


def edit_a_file_that_git_assumes_unchanged(world):
    world.git("update-index", "--assume-unchanged", "README.md")
    world.write("README.md", "local\n")


def write_outside_a_sparse_checkout(world):
    world.commit({"in/a": "1\n", "out/a": "1\n"})
    world.git("sparse-checkout", "set", "in")
    world.write("out/new.py", "1\n")


def turn_a_folder_into_a_link(world):
    world.commit({"lib/a": "1\n"})
    (world.repo / "lib").rename(world.repo / "src")
    (world.repo / "lib").symlink_to("src")


@pytest.mark.parametrize(
    "change", [edit_a_file_that_git_assumes_unchanged, write_outside_a_sparse_checkout, turn_a_folder_into_a_link]
)
def test_what_a_plain_git_add_would_not_stage_can_be_staged_as_advised(world, change):
    change(world)
    manual.agreed()
    steps = checking.check(world.store, world.repo, staged=True).next_steps
    assert steps
    for command in steps:
        paste(world, command)
    assert checking.check(world.store, world.repo, staged=True).passed
