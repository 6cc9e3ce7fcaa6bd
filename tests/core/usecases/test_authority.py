"""What an agent may not do to a review of its own work."""

import os

import pytest

from review_negotiator.core import turn_control
from review_negotiator.core.agents import installed
from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.answer import Reply
from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.rules import verdicts
from review_negotiator.core.rules.events import ChooseAgents
from review_negotiator.core.store import sessions
from review_negotiator.core.usecases import checking, moves, queries, replies, scheduling
from tests.support import manual
from tests.support.model_server import finding
from tests.support.proving import provable, record_run
from tests.support.store import current_store
from tests.support.world import FIXED


@pytest.fixture(autouse=True)
def no_worker(world, monkeypatch):
    monkeypatch.setattr(turn_control, "launch", lambda db, turn: turn)


def refused_to_an_agent(id, move):
    before = queries.get(current_store(), id).session
    os.environ["CLAUDECODE"] = "1"
    with pytest.raises(Refusal, match="Only a person can"):
        move()
    del os.environ["CLAUDECODE"]
    assert queries.get(current_store(), id).session == before


def reply_with(id, **flags):
    reply = Reply(disposition="revised", author=installed.calling_agent() or "person")
    return replies.reply(current_store(), id, reply, choice=AgentChoice(**flags))


@pytest.mark.parametrize("command", [("decide", "--for", "proposer", "-m", "Fine."), ("extend",), ("delete",)])
def test_an_agent_cannot_get_out_of_a_deadlock_of_its_own_making(world, command):
    manual.objected(max_rounds=1)
    result = world.run(*command, "--json", env={"CLAUDECODE": "1"})
    assert (result.code, result.json["currentStatus"]) == (2, "deadlocked")
    assert "Only a person" in result.json["message"] and not checking.check(world.store, world.repo).passed
    assert world.run(*command).code == 0


def test_a_ruling_that_an_agent_made_in_an_earlier_release_does_not_count():
    session = moves.decide(current_store(), manual.objected(max_rounds=1), "proposer", "Fine.").session
    assert verdicts.standing_verdict(session, 1) == "accepted"
    session.findings[0].decisions[0].author = "claude"
    assert (verdicts.standing_verdict(session, 1), session.urgency) == ("objected", 2)


def test_closing_a_session_does_not_let_an_agent_delete_its_objection():
    moves.close(current_store(), id := manual.objected())
    refused_to_an_agent(id, lambda: moves.delete(current_store(), id))


def test_an_agent_cannot_delete_a_failed_run_that_has_no_finding_yet():
    record_run(id := manual.start(), None, "failed")
    refused_to_an_agent(id, lambda: moves.delete(current_store(), id))


def test_an_agent_cannot_erase_a_failed_run_after_the_fix_and_then_undo_the_fix(world):
    record_run(id := manual.objected(provable()), "F1", "failed")
    world.write("calc.py", FIXED)
    manual.reply(id, fixed=["F1"])
    manual.review(id, "approve", rulings={"F1": "resolved"})
    refused_to_an_agent(id, lambda: moves.delete(world.store, id))


def test_an_agent_can_delete_a_session_in_which_nothing_blocks(world):
    id = manual.objected(finding(severity="minor"))
    os.environ["CLAUDECODE"] = "1"
    moves.delete(world.store, id)
    assert queries.listing(world.store, world.repo)[1] == 0


def test_an_agent_cannot_replace_the_reviewer_that_objects_to_it():
    id = manual.objected()
    with current_store().writing() as db:  # as a turn of Codex leaves it
        sessions.apply(db, id, ChooseAgents(AgentChoice(), "codex"))
    refused_to_an_agent(id, lambda: reply_with(id, reviewer="claude"))
    manual.reply(id, pushback={"F1": "No."})
    refused_to_an_agent(id, lambda: scheduling.start_review(current_store(), id, AgentChoice(reviewer="claude")))
    os.environ["NEGOTIATOR_REVIEWER"] = "gemini"
    refused_to_an_agent(id, lambda: scheduling.start_review(current_store(), id))
    assert scheduling.start_review(current_store(), id, AgentChoice(reviewer="claude")).session.reviewers == ["claude"]


def test_an_agent_can_drop_only_the_reviewer_of_a_panel_that_has_no_objection():
    manual.reply(id := manual.objected(), pushback={"F1": "No."})
    scheduling.start_review(current_store(), id, AgentChoice(reviewer="codex,claude"))
    refused_to_an_agent(id, lambda: scheduling.start_review(current_store(), id, AgentChoice(reviewer="claude")))
    assert scheduling.start_review(
        current_store(), id, AgentChoice(reviewer="codex"), author="claude"
    ).session.reviewers == ["codex"]


@pytest.mark.parametrize("flags", [{"test": "true"}, {"test": ""}, {"prove": False}])
def test_an_agent_cannot_swap_or_switch_off_tests_that_fail(flags):
    record_run(id := manual.agreed(choice=AgentChoice(prove=True, test="pytest")), None, "failed")
    refused_to_an_agent(id, lambda: reply_with(id, **flags))
    assert reply_with(id, **flags).session.round == 2


def test_an_agent_cannot_switch_off_a_reproduction_that_fails(world):
    record_run(id := manual.objected(provable(), choice=AgentChoice(prove=True)), "F1", "failed")
    world.write("calc.py", FIXED)
    refused_to_an_agent(id, lambda: reply_with(id, prove=False))


def test_a_variable_cannot_swap_tests_that_fail(monkeypatch):
    record_run(id := manual.agreed(choice=AgentChoice(prove=True)), None, "failed")
    manual.reply(id, disposition="revised")
    os.environ["NEGOTIATOR_TEST"] = "true"
    monkeypatch.setattr(turn_control, "launch", lambda db, turn: launched.append(turn))
    launched = []
    scheduling.start_review(current_store(), id)
    assert [turn.job.proof.test for turn in launched] == ["pytest"]
