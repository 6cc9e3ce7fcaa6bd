"""A branch that is stacked on work which the default branch has since taken in."""

import shlex

import pytest

from review_negotiator.core.usecases import start
from review_negotiator.core.usecases.scope import Scope
from tests.support.scope import main_has, scope

LONG = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def stacked(world):
    """The branch `child`, on top of the two commits of `feature`."""
    main_has(world, {"long.py": LONG})
    world.commit({"long.py": f"{LONG}parent\n"})
    world.git("switch", "-qc", "child")
    world.commit({"child.py": "1\n"})
    world.git("switch", "-q", "main")


def description(world):
    world.git("branch", "-D", "feature")
    world.git("switch", "-q", "child")
    return start.preview(world.store, Scope()).describe()


@pytest.mark.parametrize("main_edited_the_same_file", [False, True])
def test_a_squash_merged_parent_gets_a_hint_that_works(world, stacked, main_edited_the_same_file):
    if main_edited_the_same_file:
        world.commit({"long.py": f"theirs\n{LONG}"})
    world.git("merge", "--squash", "feature")
    world.commit()
    world.commit({"calc.py": "later\n"})
    hint = description(world).split("`")[1]
    world.git(*shlex.split(hint)[1:])
    assert list(scope().files) == ["child.py"]


def test_other_work_on_the_same_files_gets_no_hint(world, stacked):
    world.commit({"long.py": f"{LONG}other\n", "calc.py": "other\n"})
    assert "rebase" not in description(world)
