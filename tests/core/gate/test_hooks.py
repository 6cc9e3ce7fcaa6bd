"""A day's work, with both hooks installed by the real pre-commit tool."""

import shutil
import subprocess
import sys

import pytest

from tests.support import manual
from tests.support.model_server import answers
from tests.support.world import PROJECT

LINES = [f"line {number}\n" for number in range(20)]
CONFIG = """default_install_hook_types: [pre-commit, pre-merge-commit, pre-push]
repos:
  - repo: {repo}
    rev: {rev}
    hooks: [{{id: negotiator-check}}, {{id: negotiator-check-push}}]
"""


@pytest.fixture
def world(empty_world):
    world, ours = empty_world, empty_world.folder / "hooks"
    world.git("init", "-q", ours)
    shutil.copy(PROJECT / ".pre-commit-hooks.yaml", ours)
    world.git("add", "-A", cwd=ours)
    world.git("commit", "-qm", "Hooks", cwd=ours)
    config = CONFIG.format(repo=ours, rev=world.git("rev-parse", "HEAD", cwd=ours))
    world.git("init", "-qb", "main")
    world.commit({"calc.py": "".join(LINES), ".pre-commit-config.yaml": config})
    world.git("clone", "-q", "--bare", world.repo, origin := world.folder / "origin.git")
    world.git("remote", "add", "origin", origin)
    world.git("fetch", "-q", "origin")
    world.git("switch", "-qc", "feature")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=world.repo, env=world.env, check=True)
    return world


def a_colleague_pushes(world):
    world.git("clone", "-q", world.folder / "origin.git", theirs := world.folder / "theirs")
    (theirs / "calc.py").write_text("".join([*LINES, "theirs\n"]))
    world.git("commit", "-qam", "Their work", cwd=theirs)
    world.git("push", "-q", cwd=theirs)


def output_of(world, *args, code):
    done = subprocess.run(["git", *args], cwd=world.repo, env=world.env, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def stopped(world, *args):
    return "No review has accepted the change to 1 of" in output_of(world, *args, code=1)


def test_a_day_needs_no_extra_round(world):
    world.codex.otherwise = answers("approve")
    world.write("calc.py", "".join(["first\n", *LINES]))
    world.git("add", "calc.py")
    world.write("calc.py", "".join(["first\n", "second\n", *LINES]))
    assert world.run("review", "--staged").code == 0
    world.git("commit", "-qm", "What was staged")
    world.write("notes.txt", "Scratch.\n")
    assert world.run("review").code == 0
    world.git("commit", "-qam", "The rest, without the notes")
    a_colleague_pushes(world)
    world.git("pull", "-q", "--rebase", "origin", "main")
    world.git("tag", "-am", "Ours", "v2-rc")
    world.git("push", "-q", "origin", "v2-rc")
    world.git("push", "-q", "origin", "feature")
    world.git("tag", "v1", "origin/main")
    world.git("push", "-q", "origin", "v1")
    assert len(world.codex.requests) == 2


def test_an_unreviewed_line_is_stopped_at_the_commit_and_at_the_push(world):
    world.write("calc.py", "".join(["first\n", *LINES]))
    manual.agreed()
    world.write("calc.py", "".join(["first\n", *LINES, "unreviewed\n"]))
    assert stopped(world, "commit", "-am", "Too much")
    world.git("commit", "-qam", "Past the first hook", "--no-verify")
    assert stopped(world, "push", "origin", "feature")


def test_a_merge_needs_a_review_of_a_branch_but_not_of_main_and_a_pass_names_what_it_skips(world):
    world.git("switch", "-qc", "side")
    world.write("side.py", "unreviewed\n")
    world.git("add", "-A")
    world.git("commit", "-qm", "Side", "--no-verify")
    world.git("switch", "-q", "feature")
    world.write("logo.png", b"\x89PNG\0\1")
    manual.agreed()
    world.commit()
    a_colleague_pushes(world)
    assert "Skipped logo.png" in output_of(world, "pull", "--no-rebase", "--no-edit", "origin", "main", code=0)
    assert stopped(world, "merge", "--no-edit", "side")


def test_a_push_to_a_bare_url_needs_a_review_of_what_lies_under_the_branch(world):
    url = world.git("remote", "get-url", "origin")
    world.git("remote", "remove", "origin")
    world.write("calc.py", "".join(["first\n", *LINES]))
    manual.agreed()
    world.commit()
    assert "the change to 2 of 2 changed files" in output_of(world, "push", url, "feature", code=1)
