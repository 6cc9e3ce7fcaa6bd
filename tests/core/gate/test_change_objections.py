"""`check --change` passes over no objection, and no fix."""

import pytest

from review_negotiator.core.usecases import checking, moves
from review_negotiator.core.usecases.scope import Scope
from tests.core.gate.days import STAGED, check, commit_reviewed, edit, main_gains, on_a_new_branch
from tests.support import manual
from tests.support.model_server import finding


@pytest.fixture
def world(empty_world):
    return on_a_new_branch(empty_world)


@pytest.mark.parametrize("edited_since", [False, True])
def test_the_fix_that_won_the_agreement_cannot_be_left_out(world, edited_since):
    edit(world, 1, "mine")
    world.write("notes.txt", "scratch\n")
    id = manual.objected(finding(file="a.py", quote="mine"))
    world.write("b.py", "the guard\n")
    manual.reply(id, fixed=["F1"])
    manual.review(id, "approve", rulings={"F1": "resolved"})
    world.git("commit", "-qm", "Without the guard", "a.py")
    if edited_since:
        world.write("b.py", "unrelated\n")
        commit_reviewed(world)
    assert (check(world).passed, check(world).changed) == (False, ["b.py"])


def agreed_then_objected_to(world, cited):
    edit(world, 1, "mine")
    commit_reviewed(world)
    world.write("scratch.py", "one\n")
    id = manual.objected(finding(file=cited, quote=None))
    (world.repo / "scratch.py").unlink()
    return id


@pytest.mark.parametrize("cited", ["a.py", "b.py", None])
def test_a_later_objection_to_the_same_file_ends_the_pass(world, cited):
    id = agreed_then_objected_to(world, cited)
    assert not check(world).passed and f"`negotiator show {id}`" in check(world).message


def test_an_objection_to_another_file_alone_does_not(world):
    agreed_then_objected_to(world, "scratch.py")
    assert check(world).passed


def test_a_rebase_is_no_answer_to_an_objection(world):
    edit(world, 1, "mine")
    commit_reviewed(world)
    main_gains(world, 20)
    world.git("rebase", "-q", "main")
    id = manual.objected(finding(file="a.py", quote="mine"))
    main_gains(world, 30)
    world.git("rebase", "-q", "main")
    assert (check(world).passed, check(world).session_id) == (False, id)


def test_a_fix_that_a_new_session_saw_alone_is_no_answer_to_an_objection(world):
    agreed_then_objected_to(world, "a.py")
    edit(world, 2, "a fix")
    commit_reviewed(world)
    assert not check(world).passed


def test_an_argument_is_read_until_there_is_a_fix_to_review(world):
    edit(world, 1, "mine")
    id = manual.objected(finding(file="a.py", quote="mine"))
    assert check(world, commit=None).next_steps == [f"negotiator show {id}"]
    edit(world, 1, "fixed")
    assert check(world, commit=None).next_steps == ["negotiator review"]


def objected_to_an_accepted_line_beside_a_new_one(world, **cited):
    edit(world, 1, "a fault")
    commit_reviewed(world)
    edit(world, 30, "more")
    return manual.objected(finding(**{"file": "a.py", "quote": "a fault"} | cited), max_rounds=1)


@pytest.mark.parametrize("cited", [{}, {"file": None, "quote": None}])
def test_a_narrower_review_does_not_undo_an_objection(world, cited):
    id = objected_to_an_accepted_line_beside_a_new_one(world, **cited)
    commit_reviewed(world)
    assert not check(world).passed and f"session {id} has objected" in check(world).message
    manual.agreed()
    assert check(world).passed


@pytest.mark.parametrize(("quote", "passes"), [("a fault", False), ("more", True)])
def test_an_objection_stays_with_its_line_when_a_later_edit_is_dropped(world, quote, passes):
    objected_to_an_accepted_line_beside_a_new_one(world, quote=quote)
    world.git("checkout", "a.py")
    assert check(world).passed == passes


def test_an_objection_that_a_person_overruled_holds_no_line_back(world):
    moves.decide(world.store, objected_to_an_accepted_line_beside_a_new_one(world), "proposer", "It is meant.")
    world.git("checkout", "a.py")
    assert check(world).passed


def test_an_objection_under_a_new_name_holds_for_the_old(world):
    edit(world, 1, "a fault")
    commit_reviewed(world)
    world.git("mv", "a.py", "c.py")
    manual.objected(finding(file="c.py", quote="a fault"))
    world.git("reset", "-q", "--hard")
    assert not check(world).passed


@pytest.mark.parametrize(("fixed_in", "passes"), [("a.py", True), ("b.py", False)])
def test_a_new_file_may_be_left_out_only_if_the_fix_is_in_the_findings_own_file(world, fixed_in, passes):
    edit(world, 1, "mine")
    id = manual.objected(finding(file="a.py", quote="mine"))
    edit(world, 0, "edited since", fixed_in)
    world.write("new.py", "a guard, or scratch\n")
    manual.reply(id, fixed=["F1"])
    manual.review(id, "approve", rulings={"F1": "resolved"})
    world.git("commit", "-qam", "Without the new file")
    assert check(world).passed == passes


@pytest.mark.parametrize("change", [False, True])
def test_excluding_its_file_does_not_clear_an_objection(world, change):
    world.commit({"a.py": "a fault\n", "b.py": "two\n"})
    id = manual.objected(finding(file="a.py", quote="a fault"))
    manual.agreed(scope=Scope(exclude=["a.py"]))
    judgement = checking.check(world.store, world.repo, change=change)
    assert not judgement.passed and f"Session {id} has a blocking finding open" in judgement.message


def test_a_rejected_revert_does_not_stop_a_tag_on_main(world):
    world.git("update-ref", "refs/remotes/origin/main", "main")
    world.commit({"b.py": "two\n"})
    world.git("revert", "--no-commit", "HEAD")
    manual.objected(scope=STAGED)
    assert check(world, commit="main").passed


def test_an_objection_to_a_pushed_commit_stops_a_tag_on_it(world):
    world.git("update-ref", "refs/remotes/origin/main", world.commit({"b.py": "two\n"}))
    id = manual.objected(scope=Scope(commit="HEAD"))
    assert (check(world).passed, check(world).session_id) == (False, id)


def test_under_strict_a_flagged_session_is_not_gone_on_with(world):
    edit(world, 1, "mine")
    id = manual.objected()
    manual.reply(id, fixed=["F1"])
    manual.review(id, rulings={"F1": "upheld"})
    edit(world, 1, "fixed")
    advice = [check(world, commit=None, strict=strict).next_steps[0] for strict in (False, True)]
    assert advice == ["negotiator review", "negotiator review --new"]


def test_a_file_that_had_a_finding_may_be_left_out_whole(world):
    edit(world, 1, "mine")
    world.write("scratch.py", "a fault\n")
    id = manual.objected(finding(file="scratch.py", quote="a fault"))
    world.write("scratch.py", "mended\n")
    manual.reply(id, fixed=["F1"])
    manual.review(id, "approve", rulings={"F1": "resolved"})
    world.git("commit", "-qam", "Without the scratch file")
    assert (check(world).passed, check(world).left_out) == (True, ["scratch.py"])
