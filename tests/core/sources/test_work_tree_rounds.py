"""Later rounds of a work tree, which has moved on since the first."""

import os
import shutil

import pytest

from review_negotiator.core.usecases import queries
from tests.support import manual
from tests.support.scope import refusal
from tests.support.world import FIXED


def test_every_round_still_shows_after_git_has_collected_the_branch(world):
    id = manual.objected()
    world.write("calc.py", FIXED)
    manual.reply(id, fixed=["F1"])
    world.git("switch", "-qf", "main")
    world.git("branch", "-D", "feature")
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "-q", "--prune=now")
    assert b"+    return a / b\n" in queries.patch(world.store, *queries.files(world.store, id, 1, "whole"))
    assert b"+    if b == 0:\n" in queries.patch(world.store, *queries.files(world.store, id, 2, "since"))


def test_committing_a_fix_keeps_the_base(world):
    id = manual.objected()
    world.commit({"calc.py": FIXED})
    first, second = (round.snapshot for round in manual.reply(id, fixed=["F1"]).rounds)
    assert first.base_commit == second.base_commit


def test_a_rebase_moves_the_base(world):
    id = manual.objected()
    world.commit({"calc.py": FIXED})
    manual.reply(id, fixed=["F1"])
    manual.review(id, rulings={"F1": "upheld"})
    world.git("switch", "-q", "main")
    moved = world.commit({"theirs.py": "1\n"})
    world.git("rebase", "-q", "main", "feature")
    third = manual.reply(id, pushback={"F1": "No."}).snapshot
    assert (third.base_commit, third.whole.files, third.since.files) == (moved, 1, 0)


def test_a_new_round_on_another_branch_is_refused(world):
    id = manual.objected()
    world.git("switch", "-q", "main")
    assert refusal(manual.reply, id, fixed=["F1"]).code == "wrong_branch"


@pytest.fixture
def orphan(world):
    """The id of a session whose repository has been deleted."""
    id = manual.objected()
    os.chdir(world.home)
    shutil.rmtree(world.repo)
    return id


def test_a_deleted_repositorys_session_still_opens(world, orphan):
    assert "Division by zero" in world.run("show", orphan, cwd=world.home).out


def test_a_new_round_in_a_deleted_repository_says_what_is_missing(world, orphan):
    refused = world.run("reply", orphan, "--fixed", "F1", "--json", cwd=world.home).json
    assert refused["error"] == "repository_missing"
    assert str(world.repo) in refused["message"]
