"""A session that has used its token budget starts no further call."""

import os
import shlex
from unittest import mock

import pytest

from review_negotiator.core import settings, turn_control
from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.draft import Draft
from review_negotiator.core.model.job import ReviewJob
from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.usecases import budget, personal, queries, questions, scheduling
from tests.support import manual
from tests.support.model_server import answers, fails, returns, says, shell
from tests.support.parts import parts_asked, write_parts
from tests.support.screen import dashboard
from tests.support.spending import spend

BUDGET = AgentChoice(token_budget=1000)


def budget_of(world, id):
    return queries.get(world.store, id).session.choice.token_budget


def spent_session():
    id = manual.objected(choice=BUDGET)
    spend(id, 1000)
    return id


def test_no_reply_turn_hand_over_question_or_auto_starts(world):
    id, due = spent_session(), manual.start(plan="A plan.", choice=BUDGET)
    spend(due, 1000)
    before = [queries.get(world.store, session_id) for session_id in (id, due)]
    attempts = [
        lambda: manual.reply(id, pushback={"F1": "No."}),
        lambda: scheduling.hand(world.store, id, ["F1"]),
        lambda: questions.ask(world.store, id, "F1", "Why?"),
        lambda: scheduling.start_auto(world.store, id),
        lambda: scheduling.start_review(world.store, due, AgentChoice(token_budget=500)),
    ]
    for attempt in attempts:
        with pytest.raises(Refusal) as refused:
            attempt()
        assert refused.value.code == "over_budget"
    assert [queries.get(world.store, session_id) for session_id in (id, due)] == before


def test_a_refused_reply_keeps_its_draft_and_names_the_command_that_allows_it(world):
    id = spent_session()
    personal.save_draft(world.store, id, Draft(round=1).with_answer("F1", "pushback", "Never 0."))
    refused = world.run("reply", "--json")
    assert (refused.code, refused.json["error"]) == (2, "over_budget")
    assert personal.draft(world.store, id).responses["F1"].note == "Never 0."

    raised = world.run(*shlex.split(refused.json["message"].split("`")[1])[1:], "--json").json
    assert (raised["token_budget"], raised["max_rounds"]) == (10_000, 4)
    assert manual.reply(id, pushback={"F1": "Never 0."}).round == 2


def test_queued_readings_wait_for_a_higher_budget_and_finished_ones_are_kept(world):
    write_parts(world, 2)
    world.configure("parallel = 1")
    world.codex.otherwise = answers("approve")
    stopped = world.run("review", "--token-budget", "1000")
    assert (stopped.code, parts_asked(world.codex)) == (1, [1])
    assert "stopped at the token budget" in stopped.out and "--reviewer" not in stopped.out
    assert world.run("review", "--dry-run", "--json", "--token-budget", "0").json["calls"] == 1
    assert (world.run("review", "--token-budget", "0").code, parts_asked(world.codex)) == (0, [2])


def test_an_unusable_answer_is_not_asked_for_again(world):
    world.codex.script(says("Looks fine."))
    view = queries.wait(world.store, scheduling.start_review(world.store, manual.start(choice=BUDGET)))
    assert (view.turn.error.code, len(world.codex.requests)) == ("over_budget", 1)


def test_auto_stops_after_the_proposer_has_spent_it_and_says_why(world):
    id = manual.objected()
    responses = [{"finding": "F1", "disposition": "pushback", "note": "Never 0."}]
    world.claude.script(returns({"summary": "No.", "responses": responses, "plan": None}))
    result = world.run("auto", "--token-budget", "1000", "--json")
    assert (result.code, result.json["round"], result.json["turn"]["error"]["code"]) == (1, 2, "over_budget")
    assert world.codex.requests == []
    assert queries.get(world.store, id).usage.cost_usd == result.json["usage"]["cost_usd"] > 0


def test_a_call_that_fails_counts_what_it_had_used(world):
    world.codex.script(shell("true"), fails(400, type="invalid_request_error", message="No."))
    view = queries.wait(world.store, scheduling.start_review(world.store, manual.start()))
    assert (view.turn.state, view.usage.total) == ("failed", world.codex.requests[0].tokens + 80)


def test_a_session_keeps_its_budget_whatever_an_agents_variables_say(world):
    os.environ["NEGOTIATOR_TOKEN_BUDGET"] = "1000"
    id = manual.start()
    spend(id, 1000)
    os.environ["NEGOTIATOR_TOKEN_BUDGET"] = "0"
    with pytest.raises(Refusal, match="its budget is 1,000"):
        scheduling.start_review(world.store, id, author="claude")


def test_only_a_persons_variable_lifts_the_budget_of_the_settings_file(world):
    world.configure("token_budget = 1000")
    os.environ["NEGOTIATOR_TOKEN_BUDGET"] = "0"
    assert [budget_of(world, manual.start(author=author)) for author in ("person", "claude")] == [None, 1000]


def test_an_agent_cannot_raise_it_with_any_command(world):
    id, more = spent_session(), AgentChoice(token_budget=2000)
    os.environ["CLAUDECODE"] = "1"
    attempts = [
        lambda: budget.change(world.store, id, 2000),
        lambda: scheduling.start_auto(world.store, id, more),
        lambda: scheduling.hand(world.store, id, ["F1"], choice=more, author="claude"),
    ]
    for attempt in attempts:
        with pytest.raises(Refusal, match="Only a person can raise"):
            attempt()
    assert budget_of(world, id) == 1000


def test_an_agent_cannot_escape_it_in_a_new_session(world):
    manual.objected(choice=BUDGET)
    id = manual.start(author="claude")
    spend(id, 1000)
    with pytest.raises(Refusal, match=f"Session {id} has used"):
        manual.start(author="claude")


def test_joining_a_running_turn_changes_its_budget(world):
    id = manual.start(choice=BUDGET)
    spend(id, 0, job=ReviewJob(session_id=id, round=1), state="running")
    with mock.patch.object(turn_control, "alive", return_value=True):
        scheduling.start_review(world.store, id, AgentChoice(token_budget=2000))
        assert budget_of(world, id) == 2000
        scheduling.start_auto(world.store, id, AgentChoice(token_budget=3000))
        assert budget_of(world, id) == 3000


def test_a_session_without_a_budget_takes_one_that_is_set_later(world):
    id = manual.objected()
    spend(id, 1000)
    world.configure("token_budget = 1000")
    with pytest.raises(Refusal, match="its budget is 1,000"):
        questions.ask(world.store, id, "F1", "Why?")


def test_a_team_file_cannot_set_it():
    team, (notice,) = settings.parse_team_file("token_budget = 1", ".negotiator.toml")
    assert team.token_budget == 0 and "`token_budget`" in notice


def test_the_next_step_of_a_spent_session_is_to_raise_its_budget(world):
    id = spent_session()
    assert f"Next: negotiator extend {id} --token-budget 10000" in world.run("review").out
    assert "Next: negotiator review" in world.run("review", "--token-budget", "5000").out


async def test_the_dashboard_raises_a_spent_budget(world):
    async with dashboard(id := spent_session()) as screen:
        await screen.sees("E raise the budget")
        await screen.press("E")
        await screen.sees("10,000")
        await screen.press("enter")
        await screen.sees("1,000 tokens of 10k")
    assert queries.get(world.store, id).session.max_rounds == 4
