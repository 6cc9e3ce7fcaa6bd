"""Choosing what the change is compared with."""

import os

import pytest

from tests.support import manual
from tests.support.scope import refusal, scope
from tests.support.world import fingerprint


def work_in_a_clone(world, *options):
    target = world.folder / "clone"
    world.git("clone", "-q", *options, f"file://{world.repo}", target)
    world.repo = target
    os.chdir(target)


def test_a_local_main_that_is_behind_origin_adds_nothing_to_the_scope(world):
    world.git("switch", "-q", "main")
    for number in range(3):
        world.commit({f"theirs{number}.py": "1\n"})
    work_in_a_clone(world)
    world.git("switch", "-qc", "ours")
    world.git("branch", "-f", "main", "HEAD~3")
    world.commit({"ours.py": "1\n"})
    assert scope()[:2] == ("origin/main", {"ours.py": (1, 0)})


@pytest.mark.parametrize("name", ["master", "trunk", "develop"])
def test_the_default_branch_is_found_by_its_name_also_from_a_detached_head(world, name):
    world.git("branch", "-m", "main", name)
    world.git("switch", "-q", "--detach")
    assert scope()[:2] == (name, {"calc.py": (1, 1)})


def test_with_no_commit_yet_everything_is_in_scope(empty_world):
    empty_world.git("init", "-q")
    empty_world.write("a.md", "words\n")
    assert "against the empty tree (1 file, +1 −0)" in empty_world.run("review", "--dry-run").out


@pytest.mark.parametrize("base", ["nope", "--output=x", "HEAD:calc.py", "main..HEAD", ""])
def test_a_bad_base_is_refused_without_writing_a_file(world, base):
    before = fingerprint(world.repo)
    assert refusal(scope, base_ref=base).code == "bad_base"
    assert fingerprint(world.repo) == before


def test_a_shallow_clone_without_a_merge_base_says_how_to_deepen_it(world):
    world.git("switch", "-q", "main")
    world.commit({"later.py": "1\n"})
    work_in_a_clone(world, "--depth=1", "--no-single-branch", "--branch=feature")
    assert "git fetch --unshallow" in refusal(scope).message


def test_in_a_fork_whose_origin_lags_only_the_branchs_own_work_is_in_scope(world):
    world.git("switch", "-q", "main")
    upstream = world.repo
    world.git("clone", "-q", "--bare", upstream, world.folder / "fork.git")
    world.commit({"theirs.py": "1\n"})
    world.repo = world.folder / "fork.git"
    work_in_a_clone(world)
    world.git("remote", "add", "-f", "upstream", upstream)
    world.git("switch", "-qc", "ours", "upstream/main")
    world.commit({"ours.py": "1\n"})
    assert scope()[:2] == ("upstream/main", {"ours.py": (1, 0)})
    manual.agreed()
    assert world.run("check", "--strict", "--commit", "HEAD").code == 0


def test_a_stacked_branchs_scope_line_names_the_branch_below_and_how_to_leave_it_out(world):
    world.git("switch", "-qc", "upper", "--track", "feature")
    world.commit({"upper.py": "1\n"})
    assert "`negotiator review --base feature` leaves that out" in world.run("review", "--dry-run").out
    assert scope(base_ref="feature").files == {"upper.py": (1, 0)}


def test_a_branchs_own_copy_on_a_remote_is_not_its_base(world):
    world.git("init", "-q", "--bare", bare := world.folder / "remote.git")
    world.git("remote", "add", "origin", bare)
    world.git("push", "-qu", "origin", "feature")
    assert scope()[:2] == ("main", {"calc.py": (1, 1)})


def test_among_branches_of_unusual_names_the_base_is_asked_for(world):
    world.git("branch", "-m", "main", "stable")
    refused = refusal(scope)
    assert refused.code == "bad_base" and "--base" in refused.message


def test_a_clone_of_one_feature_branch_does_not_take_it_for_the_default(world):
    world.git("switch", "-q", "main")
    work_in_a_clone(world, "--single-branch", "-b", "feature")
    world.write("more.py", "1\n")
    assert world.run("review", "--dry-run", "--json").json["error"] == "bad_base"
