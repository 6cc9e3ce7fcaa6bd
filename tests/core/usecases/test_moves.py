"""Whole negotiations, through the command line and the real Codex."""

from datetime import UTC, datetime

from review_negotiator.core.base import clock
from review_negotiator.core.usecases import moves, queries
from tests.support import manual
from tests.support.model_server import answers, fails, finding, shell
from tests.support.outcomes import patch_named
from tests.support.world import FIXED


def test_changes_requested_then_a_fix_then_agreement(world):
    session = world.request_changes("-m", "Adds division.")
    assert (session["status"], session["round"], session["outcome"]) == ("awaiting_proposer", 1, None)
    assert session["findings"][0] | {"id": "F1", "state": "open", "evidence": "verified"} == session["findings"][0]

    world.write("calc.py", FIXED)
    world.codex.script(
        lambda request: shell(f"cat {patch_named(request, 'since-last-round')}"),
        answers("approve", rulings={"F1": "resolved"}),
    )
    result = world.run("reply", "--fixed", "f1=Guarded it.", "--json")

    session = result.json
    assert (result.code, session["status"], session["round"], session["flags"]) == (0, "agreed", 2, [])
    assert [step["action"] for step in session["findings"][0]["history"]] == ["raised", "fixed", "resolved"]
    assert session["messages"][2]["disposition"] == "revised"
    assert session["usage"] == {
        "input_tokens": world.codex.input_tokens,
        "cached_input_tokens": 600,
        "output_tokens": 240,
        "cost_usd": None,
    }
    last = world.codex.requests[-1].text
    assert "+    if b == 0:" in last and "Guarded it." in last and "Never yield just to finish" in last
    assert world.processes() == []


def test_deadlock_at_the_cap_prints_both_final_positions_word_for_word(world):
    world.request_changes("--max-rounds", "2")
    mine = "Callers check b.\n\n  - [b]always[/b], " + "and in every case " * 20
    theirs = "They don't:\n\n```\ndivide(1, 0)\n```"
    world.codex.script(answers("request_changes", theirs, rulings={"F1": "upheld"}))

    result = world.run("reply", "-d", "pushback", "-m", mine)

    assert result.code == 11
    assert result.out.startswith("Deadlocked after 2 rounds") and mine in result.out and theirs in result.out


def test_a_deadlock_takes_no_reply(world):
    manual.objected(max_rounds=1)
    refused = world.run("reply", "-d", "revised", "--json")
    assert refused.code == 2
    assert (refused.json["error"], refused.json["currentStatus"]) == ("invalid_transition", "deadlocked")


def test_a_person_rules_on_a_deadlock_with_a_reason(world):
    world.request_changes("--max-rounds", "1")
    assert world.run("decide", "--for", "proposer", "--json").json["error"] == "reason_required"
    ruled = world.run("decide", "--for", "proposer", "-m", "b is never 0.", "--json").json
    assert ruled["status"] == "deadlocked"
    rulings = [(ruling["finding"], ruling["for"], ruling["reason"]) for ruling in ruled["decisions"]]
    assert rulings == [("F1", "proposer", "b is never 0.")]


def test_a_person_allows_another_round_even_after_a_ruling(world):
    moves.decide(world.store, manual.objected(max_rounds=1), "proposer", "b is never 0.", "F1")
    extended = world.run("extend", "--json").json
    assert (extended["status"], extended["max_rounds"], extended["outcome"]) == ("awaiting_proposer", 2, None)


def test_advice_is_promoted_by_a_reply(world):
    world.codex.script(answers("request_changes", "Guard it.", [finding()]))
    advised = world.run("consult", "Is this safe?", "--max-rounds", "1", "--json")
    assert (advised.code, advised.json["status"], advised.json["kind"]) == (0, "advised", "code")
    assert "Giving one opinion" in world.codex.requests[0].text

    world.codex.script(answers("approve", rulings={"F1": "withdrawn"}))
    session = world.run("reply", "--pushback", "F1=b is a constant.", "--json").json
    assert (session["mode"], session["status"]) == ("negotiate", "agreed")
    assert (session["round"], session["max_rounds"]) == (2, 2)


def test_a_turn_that_failed_after_the_clock_was_set_back_is_not_hidden(world, monkeypatch):
    with monkeypatch.context() as before:
        before.setattr(clock, "now", lambda: datetime(2100, 1, 1, tzinfo=UTC))
        id = manual.start()
    world.codex.script(fails(429, type="usage_limit_reached"))
    world.run("turn")
    assert queries.get(world.store, id).state == "turn failed" and "limit" in world.run("show").out
