"""`check --change` follows a file through its renames, which show none of its lines."""

import pytest

from tests.core.gate.days import LINES, STAGED, check, commit_reviewed, edit, main_gains, on_a_new_branch
from tests.support import manual


@pytest.fixture
def world(empty_world):
    return on_a_new_branch(empty_world)


def test_a_reviewed_rename_does_not_cover_content_that_nobody_saw(world):
    world.commit({"evil.py": "".join(LINES).upper()})
    world.git("mv", "evil.py", "good.py")
    commit_reviewed(world)
    assert check(world).changed == ["good.py"]


def test_a_chain_goes_through_a_rename(world):
    edit(world, 1, "mine")
    commit_reviewed(world)
    world.git("mv", "a.py", "c.py")
    commit_reviewed(world)
    assert check(world, strict=True).passed


def test_half_of_a_rename_is_a_deletion_that_nobody_saw(world):
    world.git("mv", "a.py", "c.py")
    manual.agreed(scope=STAGED)
    world.git("rm", "-qf", "c.py")
    assert check(world, commit=None, staged=True).changed == ["a.py"]


def test_a_rename_keeps_its_pass_when_main_edits_the_file(world):
    world.git("mv", "a.py", "c.py")
    commit_reviewed(world)
    main_gains(world, 30)
    world.git("rebase", "-q", "main")
    assert check(world).passed


def renamed(world, old, new):
    world.git("mv", old, new)
    commit_reviewed(world)


@pytest.mark.parametrize("last_name", ["d.py", "a.py"])
def test_reviewed_renames_do_not_cover_the_files_deletion(world, last_name):
    renamed(world, "a.py", "c.py")
    renamed(world, "c.py", last_name)
    assert check(world, base_ref="main").passed
    world.git("rm", "-q", last_name)
    world.commit()
    assert check(world).changed == ["a.py"]


def test_an_abandoned_rename_does_not_cover_a_deletion_once_another_file_has_that_name(world):
    renamed(world, "a.py", "c.py")
    world.git("reset", "-q", "--hard", "main")
    world.write("c.py", "unrelated\n")
    commit_reviewed(world)
    world.git("rm", "-q", "a.py")
    world.commit()
    assert check(world).changed == ["a.py"]


@pytest.mark.parametrize("is_reviewed", [True, False])
def test_a_rename_onto_a_deleted_file_needs_that_deletion_accepted(world, is_reviewed):
    world.git("rm", "-q", "b.py")
    commit_reviewed(world) if is_reviewed else world.commit()
    renamed(world, "a.py", "b.py")
    assert check(world).passed == is_reviewed


def test_an_edit_under_another_name_counts_after_the_rename_is_undone(world):
    renamed(world, "a.py", "c.py")
    edit(world, 1, "mine", "c.py")
    commit_reviewed(world)
    renamed(world, "c.py", "a.py")
    assert check(world).passed


def test_two_renames_keep_their_pass_through_a_rebase(world):
    renamed(world, "a.py", "c.py")
    renamed(world, "c.py", "d.py")
    main_gains(world, 30)
    world.git("rebase", "-q", "main")
    assert check(world).passed
