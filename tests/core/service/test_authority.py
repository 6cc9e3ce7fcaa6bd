"""What an agent may not do to a review of its own work."""

import os

import pytest

from review_negotiator.core import api
from review_negotiator.core.negotiation import verdicts
from review_negotiator.core.negotiation.events import ChooseAgents
from review_negotiator.core.store import db, sessions
from review_negotiator.core.turns import control
from tests.support import by_hand
from tests.support.model_server import finding
from tests.support.proving import provable, record_run
from tests.support.world import FIXED


@pytest.fixture(autouse=True)
def no_worker(world, monkeypatch):
    monkeypatch.setattr(control, "launch", lambda store, turn: turn)


def refused_to_an_agent(id, move):
    before = api.get(id).session
    os.environ["CLAUDECODE"] = "1"
    with pytest.raises(api.Refusal, match="Only a person can"):
        move()
    del os.environ["CLAUDECODE"]
    assert api.get(id).session == before


def reply_with(id, **flags):
    reply = api.Reply(disposition="revised", author=api.calling_agent() or "person")
    return api.reply(id, reply, choice=api.AgentChoice(**flags))


@pytest.mark.parametrize("command", [("decide", "--for", "proposer", "-m", "Fine."), ("extend",), ("delete",)])
def test_an_agent_cannot_get_out_of_a_deadlock_of_its_own_making(world, command):
    by_hand.objected(max_rounds=1)
    result = world.run(*command, "--json", env={"CLAUDECODE": "1"})
    assert (result.code, result.json["currentStatus"]) == (2, "deadlocked")
    assert "Only a person" in result.json["message"] and not api.check(world.repo).passed
    assert world.run(*command).code == 0


def test_a_ruling_that_an_agent_made_in_an_earlier_release_does_not_count():
    session = api.decide(by_hand.objected(max_rounds=1), "proposer", "Fine.").session
    assert verdicts.standing_verdict(session, 1) == "accepted"
    session.decisions[0].author = "claude"
    assert (verdicts.standing_verdict(session, 1), session.urgency) == ("objected", 2)


def test_closing_a_session_does_not_let_an_agent_delete_its_objection():
    api.close(id := by_hand.objected())
    refused_to_an_agent(id, lambda: api.delete(id))


def test_an_agent_cannot_delete_a_failed_run_that_has_no_finding_yet():
    record_run(id := by_hand.start(), None, "failed")
    refused_to_an_agent(id, lambda: api.delete(id))


def test_an_agent_cannot_erase_a_failed_run_after_the_fix_and_then_undo_the_fix(world):
    record_run(id := by_hand.objected(provable()), "F1", "failed")
    world.write("calc.py", FIXED)
    by_hand.reply(id, fixed=["F1"])
    by_hand.review(id, "approve", rulings={"F1": "resolved"})
    refused_to_an_agent(id, lambda: api.delete(id))


def test_an_agent_can_delete_a_session_in_which_nothing_blocks(world):
    id = by_hand.objected(finding(severity="minor"))
    os.environ["CLAUDECODE"] = "1"
    api.delete(id)
    assert api.listing(world.repo)[1] == 0


def test_an_agent_cannot_replace_the_reviewer_that_objects_to_it():
    id = by_hand.objected()
    with db.writing() as store:  # as a turn of Codex leaves it
        sessions.apply(store, id, ChooseAgents(api.AgentChoice(), "codex"))
    refused_to_an_agent(id, lambda: reply_with(id, reviewer="claude"))
    by_hand.reply(id, pushback={"F1": "No."})
    refused_to_an_agent(id, lambda: api.run_turn(id, api.AgentChoice(reviewer="claude")))
    os.environ["NEGOTIATOR_REVIEWER"] = "gemini"
    refused_to_an_agent(id, lambda: api.run_turn(id))
    assert api.run_turn(id, api.AgentChoice(reviewer="claude")).session.reviewers == ["claude"]


def test_an_agent_can_drop_only_the_reviewer_of_a_panel_that_has_no_objection():
    by_hand.reply(id := by_hand.objected(), pushback={"F1": "No."})
    api.run_turn(id, api.AgentChoice(reviewer="codex,claude"))
    refused_to_an_agent(id, lambda: api.run_turn(id, api.AgentChoice(reviewer="claude")))
    assert api.run_turn(id, api.AgentChoice(reviewer="codex"), author="claude").session.reviewers == ["codex"]


@pytest.mark.parametrize("flags", [{"test": "true"}, {"test": ""}, {"prove": False}])
def test_an_agent_cannot_swap_or_switch_off_tests_that_fail(flags):
    record_run(id := by_hand.agreed(choice=api.AgentChoice(prove=True, test="pytest")), None, "failed")
    refused_to_an_agent(id, lambda: reply_with(id, **flags))
    assert reply_with(id, **flags).session.round == 2


def test_an_agent_cannot_switch_off_a_reproduction_that_fails(world):
    record_run(id := by_hand.objected(provable(), choice=api.AgentChoice(prove=True)), "F1", "failed")
    world.write("calc.py", FIXED)
    refused_to_an_agent(id, lambda: reply_with(id, prove=False))


def test_a_variable_cannot_swap_tests_that_fail(monkeypatch):
    record_run(id := by_hand.agreed(choice=api.AgentChoice(prove=True)), None, "failed")
    by_hand.reply(id, disposition="revised")
    os.environ["NEGOTIATOR_TEST"] = "true"
    monkeypatch.setattr(control, "launch", lambda store, turn: launched.append(turn))
    launched = []
    api.run_turn(id)
    assert [turn.job.proof.test for turn in launched] == ["pytest"]
