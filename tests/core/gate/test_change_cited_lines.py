"""An objection to a line that was accepted before holds, whatever the objecting review was of."""

import pytest

from tests.core.gate.days import LAST_COMMIT, STAGED, check, commit_reviewed, edit, main_gains, on_a_new_branch
from tests.support import manual
from tests.support.model_server import finding


@pytest.fixture
def world(empty_world):
    return on_a_new_branch(empty_world)


def is_stopped_by(world, id):
    judgement = check(world)
    return not judgement.passed and judgement.session_id == id


@pytest.mark.parametrize(
    ("accepted", "quote"),
    [
        ("a fault", "line 9\na fault"),
        ("a fault", "10: line 9\n11: a fault"),
        ("a fault", "".join(f"line {number}\n" for number in range(10)) + "a fault"),
        ("a fault", "".join(f"{number + 1}: line {number}\n" for number in range(10)) + "11: a fault"),
        ("x" * 500 + " a fault", "a fault"),
        ("a fault", "-line 10"),
    ],
    ids=["second line", "numbered", "far down", "far down and numbered", "long line", "deleted line"],
)
def test_any_line_of_the_quote_is_held_back(world, accepted, quote):
    edit(world, 10, accepted)
    commit_reviewed(world)
    edit(world, 30, "scratch")
    id = manual.objected(finding(file="a.py", line=None, quote=quote))
    assert is_stopped_by(world, id)


def test_a_line_just_below_a_long_quote_is_not(world):
    edit(world, 10, "mine")
    commit_reviewed(world)
    edit(world, 7, "a fault")
    quote = "".join(f"line {number}\n" for number in range(7)) + "a fault"
    manual.objected(finding(file="a.py", line=8, quote=quote))
    assert check(world).passed


def test_a_line_is_held_back_under_its_files_later_name(world):
    edit(world, 1, "a fault")
    commit_reviewed(world)
    world.git("mv", "a.py", "c.py")
    commit_reviewed(world)
    edit(world, 30, "scratch", "c.py")
    world.git("add", "-A")
    assert is_stopped_by(world, manual.objected(finding(file="c.py", quote="a fault"), scope=STAGED))


@pytest.fixture
def objected_from_outside(world):
    """A review of b.py alone objects to a line of a.py, which was accepted and committed."""
    edit(world, 1, "a fault")
    commit_reviewed(world)
    world.write("b.py", "a caller\n")
    world.git("add", "-A")
    return manual.objected(finding(file="a.py", quote="a fault"), scope=STAGED)


def fix_and_agree(world, id, name):
    edit(world, 0, "a guard", name)
    world.git("add", "-A")
    manual.reply(id, fixed=["F1"])
    manual.review(id, "approve", rulings={"F1": "resolved"})


def test_a_line_outside_the_objecting_patch_is_held_back(world, objected_from_outside):
    assert is_stopped_by(world, objected_from_outside)


def test_a_rebase_does_not_free_the_line(world, objected_from_outside):
    world.git("reset", "-q", "--hard")
    main_gains(world, 20)
    world.git("rebase", "-q", "main")
    assert is_stopped_by(world, objected_from_outside) and "negotiator review" in check(world).next_steps[0]


def test_only_a_review_that_is_shown_the_line_frees_it(world, objected_from_outside):
    world.commit({"b.py": "another caller\n"})
    manual.agreed(scope=LAST_COMMIT)
    assert not check(world).passed
    manual.agreed()
    assert check(world).passed


@pytest.mark.parametrize("fixed_in", ["a.py", "b.py"])
def test_a_fix_that_its_own_session_agreed_on_frees_the_line(world, objected_from_outside, fixed_in):
    fix_and_agree(world, objected_from_outside, fixed_in)
    world.commit()
    assert check(world, strict=True).passed


def test_a_fix_that_is_not_in_the_content_does_not(world, objected_from_outside):
    fix_and_agree(world, objected_from_outside, "b.py")
    assert is_stopped_by(world, objected_from_outside)


@pytest.mark.parametrize("fixed_in", ["a.py", "b.py"])
def test_an_amend_does_not_bring_an_answered_objection_back(world, objected_from_outside, fixed_in):
    fix_and_agree(world, objected_from_outside, fixed_in)
    edit(world, 30, "amended")
    world.commit({"b.py": f"{(world.repo / 'b.py').read_text()}amended\n"})
    manual.agreed(scope=LAST_COMMIT)
    assert check(world, strict=True).passed


def test_a_later_edit_of_its_file_does_not_stand_for_a_dropped_fix(world, objected_from_outside):
    fix_and_agree(world, objected_from_outside, "a.py")
    world.git("checkout", "HEAD", "a.py")
    world.commit()
    edit(world, 30, "unrelated")
    commit_reviewed(world)
    assert is_stopped_by(world, objected_from_outside)
