"""Which sessions a command means."""

import pytest

from review_negotiator.core.usecases import moves, queries
from tests.support import manual
from tests.support.model_server import Gate, finding
from tests.support.worktrees import add_worktree


def with_a_minor_finding():
    """No later session takes such a session over."""
    return manual.objected(finding(severity="minor"))


def test_reply_without_an_id_refuses_to_guess_between_two(world):
    first, second = with_a_minor_finding(), with_a_minor_finding()
    refused = world.run("reply", "--fixed", "F1", "--json").json
    assert refused["error"] == "ambiguous_session"
    assert first in refused["message"] and second in refused["message"]


def test_reply_without_an_id_takes_the_one_that_awaits_it(world):
    first, second = with_a_minor_finding(), with_a_minor_finding()
    manual.start()  # the newest, but it awaits the reviewer
    world.run("close", second[:5].upper())  # the start of an id will do, in any case
    world.codex.otherwise = Gate()
    assert world.run("reply", "--fixed", "F1", "--detach", "--json").json["session_id"] == first


def test_list_covers_this_work_tree_or_all(world):
    agreed, unfinished = manual.agreed(), manual.objected()
    assert [listed["session_id"] for listed in world.run("list", "--json").json] == [unfinished, agreed]
    assert len(world.run("list", "--json", cwd=world.home).json) == 0
    assert len(world.run("list", "--json", "--all", cwd=world.home).json) == 2


def test_list_deferred_gives_the_deferred_findings_that_are_not_fixed(world):
    id = manual.objected(finding("Later"), finding("Fixed after all"), finding("Wrong"), finding("Style", "nit"))
    moves.decide(world.store, id, "proposer", "See\nPAY-212.", "F1", "F2", defer=True)
    moves.decide(world.store, id, "proposer", "No.", "F3")
    moves.decide(world.store, id, "proposer", "", "F4", defer=True)
    manual.reply(id, disposition="revised")
    manual.review(id, "approve", rulings={"F2": "resolved"})
    moves.close(world.store, id)
    assert world.run("list", "--deferred").out.splitlines() == [
        f"{id}  F1 major  calc.py:2  Later",
        "        See PAY-212.",
        f"{id}  F4 nit  calc.py:2  Style",
    ]
    assert "and 1 more" in world.run("list", "--deferred", "--limit", "1").out
    assert "Nothing is deferred here" in world.run("list", "--deferred", cwd=world.home).out
    listed = world.run("list", "--deferred", "--all", "--json", cwd=world.home).json
    assert [(it["session_id"], it["id"], it["reason"]) for it in listed] == [
        (id, "F1", "See\nPAY-212."),
        (id, "F4", ""),
    ]


@pytest.mark.parametrize("command", ["export", "show", "wait", "cancel", "turn", "extend", "close", "delete"])
def test_a_command_that_takes_a_side_question_names_the_open_review(world, command):
    review, question = manual.objected(), manual.start(mode="advise")
    manual.review(question, "approve")
    result = world.run(command)
    assert f"this is {question}. The review {review} is still open" in result.err
    assert review not in result.out


def test_no_review_is_named_if_an_id_was_given_or_none_is_open(world):
    review, question = manual.objected(), manual.start(mode="advise")
    manual.review(question, "approve")
    assert world.run("export", question).err == ""
    moves.close(world.store, review)
    assert world.run("export").err == ""


def test_a_review_of_a_plan_does_not_hide_one_of_code(world):
    code, plan = manual.agreed(), manual.agreed(plan="# A plan")
    assert queries.passed_over(world.store, queries.get(world.store, plan).session).session_id == code
    assert queries.passed_over(world.store, queries.get(world.store, code).session) is None


def test_the_list_gives_as_much_of_the_topic_as_there_is_room_for(world):
    manual.agreed(opening="Divide two numbers, and say so when the second is zero.")
    wide, middling, narrow = (world.run("list", env={"COLUMNS": width}).out for width in ("160", "90", "60"))
    assert wide.endswith("second is zero.\n") and "Divide" not in narrow
    assert middling.endswith("…\n") and len(middling.rstrip()) == 90


def test_the_list_puts_a_retired_session_last_and_says_why(world):
    agreed = manual.agreed(plan="# A plan")
    world.git("switch", "-qc", "gone")
    retired = manual.objected()
    world.git("switch", "-q", "feature")
    world.git("branch", "-D", "gone")
    first, second = world.run("list").out.splitlines()
    assert first.startswith(agreed) and "✓ Agreed" in first
    assert second.startswith(retired) and "· Changes requested" in second and "(branch deleted)" in second


def test_the_status_line_covers_every_worktree(world):
    manual.objected(scope=add_worktree(world, "other"))
    manual.agreed()
    assert world.run("list", "--status-line").out == "● other\n"
    assert world.run("list", "--status-line", cwd=world.home).out == ""
    assert world.run("list", "--status-line", "--all", cwd=world.home).out == "● other\n"


def test_the_status_line_creates_no_store(empty_world):
    result = empty_world.run("list", "--status-line")
    assert (result.code, result.out, result.err, empty_world.store.file.exists()) == (0, "", "", False)
