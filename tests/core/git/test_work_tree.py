"""The snapshot of a work tree."""

import pytest

from review_negotiator.core.usecases import start
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.scope import scope
from tests.support.world import fingerprint

COUNTS = {"README.md": (1, 0), "calc.py": (1, 1), "deep/new.py": (2, 0), "staged.py": (1, 0)}


@pytest.fixture
def unfinished(world):
    """Staged, unstaged and untracked work, on top of the committed calc.py."""
    world.write("staged.py", "1\n")
    world.git("add", "staged.py")
    world.write("README.md", "# calc\nmore\n")
    world.write("deep/new.py", "1\n2\n")


def test_all_work_on_the_branch_is_in_scope_from_any_folder(world, unfinished):
    assert scope() == scope(folder=world.repo / "deep") == ("main", COUNTS, {})


def test_the_uncommitted_extent_leaves_out_what_is_committed(unfinished):
    assert set(scope(extent="uncommitted").files) == set(COUNTS) - {"calc.py"}


def test_the_whole_tree_extent_takes_every_line_as_new(unfinished):
    assert scope(extent="whole_tree").files["calc.py"] == (2, 0)


def test_a_review_changes_no_byte_of_the_repository(world, unfinished):
    before = fingerprint(world.repo)
    scope()
    scope(folder=world.repo / "deep")
    scope(extent="uncommitted")
    scope(extent="whole_tree")
    manual.reply(manual.objected(), fixed=["F1"])
    assert fingerprint(world.repo) == before


def test_a_linked_work_tree_has_its_own_change(world):
    linked = world.folder / "linked"
    world.git("worktree", "add", "-qb", "other", linked, "main")
    (linked / "theirs.py").write_text("1\n")
    assert scope(folder=linked).files == {"theirs.py": (1, 0)}


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_a_conflict_in_progress_is_reviewed_undisturbed(world, operation):
    world.git("switch", "-q", "main")
    world.commit({"calc.py": "def divide(a, b):\n    return 0\n"})
    world.git("switch", "-q", "feature")
    world.git(operation, "main", check=False)
    before = fingerprint(world.repo)
    assert b"+<<<<<<<" in start.preview(world.store, Scope()).capture.whole[0][1]
    assert fingerprint(world.repo) == before and "UU calc.py" in world.git("status", "--short")


def test_a_review_does_not_need_the_index_lock_that_a_commit_holds(world):
    world.write("new.py", "1\n")
    world.write(".git/index.lock", "")
    assert set(scope().files) == {"calc.py", "new.py"}


def test_a_link_is_listed_but_not_followed(world):
    (world.folder / "outside").write_text("SECRET\n")
    (world.repo / "out").symlink_to(world.folder / "outside")
    (world.repo / "dangling").symlink_to("nowhere")
    assert scope().files == {"calc.py": (1, 1), "dangling": (1, 0), "out": (1, 0)}
    assert scope().skipped == {}
    assert not any(b"SECRET" in patch for _, patch in start.preview(world.store, Scope()).capture.whole)
