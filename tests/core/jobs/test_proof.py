"""Proof in the argument, with the real Codex as the reviewer."""

import json
import re

import pytest

from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.usecases import moves, queries
from tests.support import manual
from tests.support.model_server import answers, finding, returns
from tests.support.proving import EXPECTED, commanding, provable, prove, record_run, with_python
from tests.support.world import FIXED, until

TEST = "python3 -c 'import calc; assert calc.divide(1, 0) is None'"


@pytest.fixture
def world(world):
    return with_python(world)


def _schema(request):
    return json.dumps(request.body["text"]["format"]["schema"])


def test_a_finding_fails_and_then_passes_and_the_reviewer_is_told(world):
    first = world.request_changes("--prove", "--test", TEST, findings=[provable()])
    assert first["findings"][0]["proof"]["state"] == "reproduced" and first["tests"]["state"] == "failed"
    assert "The project's tests fail" in world.codex.requests[0].text
    assert "why_no_reproduction" in _schema(world.codex.requests[0])
    assert re.search("the sandbox's PATH include: git, .*python3, .*node", world.codex.requests[0].text)
    world.write("calc.py", FIXED)
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))
    second = world.run("reply", "--fixed", "F1", "--json").json
    proof = second["findings"][0]["proof"]
    assert [(run["round"], run["exit_code"]) for run in proof["runs"]] == [(1, 1), (2, 0)]
    assert (proof["state"], second["tests"]["state"], second["flags"]) == ("fixed", "passed", [])
    assert "The reproduction of F1: failed, now passes" in world.codex.requests[-1].text


def test_a_reviewer_that_gives_in_to_a_false_fix_wins_no_agreement(world):
    id = manual.objected(provable())
    world.write("calc.py", "def divide(a, b):\n    return a / b  # guarded\n")
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))
    result = world.run("reply", id, "--fixed", "F1", "--prove", "--test", TEST)
    assert result.code == 10 and result.out.startswith("Changes requested in round 2 of 4: 2 findings open")
    assert "Its reproduction still fails" in result.out and "They pass on the base" in result.out
    assert [world.run("check", *flags).code for flags in ([], ["--change"])] == [1, 1]
    assert world.run("decide", "--finding", "F1,F2", "--for", "proposer", "--defer", "-m", "Later.").code == 0
    assert [world.run("check", *flags).code for flags in ([], ["--change"])] == [0, 0]
    assert [finding["blocks"] for finding in world.run("show", "--json").json["findings"]] == [False, False]


def test_a_persons_new_test_command_after_an_agreement_keeps_the_other_options(world):
    world.codex.script(answers("approve"), answers("approve"))
    options = ["--prove", "--test", "python3 calc.py", "--focus", "Rounding", "--max-rounds", "2"]
    assert world.run("review", *options).code == 0
    by_an_agent = world.run("review", "--test", "cat calc.py", env={"CLAUDECODE": "1"})
    assert by_an_agent.code == 2 and "Only a person can change the test command" in by_an_agent.err
    result = world.run("review", "--test", "exit 1", "--json")
    assert (result.code, result.json["tests"]["command"], result.json["max_rounds"]) == (10, "exit 1", 2)
    assert "Rounding" in world.codex.requests[-1].text


def test_an_inherited_finding_of_the_tests_gives_way_to_that_of_a_corrected_command(world):
    world.codex.script(answers("approve"), answers("approve"))
    assert world.run("review", "--prove", "--test", "exit 1").code == 10
    findings = world.run("review", "--test", "exit 2", "--json").json["findings"]
    assert [finding["title"] for finding in findings if finding["blocks"]] == [
        "The tests fail, on the base too: exit 2"
    ]


def test_a_new_session_that_inherits_failing_tests_says_only_that_proof_is_on(world):
    world.codex.script(answers("approve"), answers("approve"))
    assert world.run("review", "--prove", "--test", "exit 1").code == 10
    result = world.run("review", "--new", "--test", "python3 calc.py")
    assert (result.code, result.err.count("Proof is on"), "not run without" in result.err) == (0, 1, False)


def test_auto_stops_where_the_tests_fail_on_the_base_too(world):
    world.codex.script(answers("approve"))
    result = world.run("review", "--prove", "--test", "exit 1", "--auto", "--json")
    (finding,) = result.json["findings"]
    assert (result.code, finding["raised_by"], result.json["tests"]["on_base"]) == (10, "tests", "failed")
    assert (
        finding["blocks"]
        and "on the base too" in finding["title"]
        and "they are left to you" in result.json["notices"][0]
    )
    assert world.claude.requests == []


def test_nothing_is_run_or_asked_for_without_proof(world):
    session = world.request_changes("--test", "true", findings=[provable()])
    assert (session["findings"][0]["proof"], session["tests"]) == (None, None)
    request = world.codex.requests[0]
    assert "reproduction" not in _schema(request) and "## Reproductions" not in request.text


def test_the_proposer_agent_is_told_what_a_new_reproduction_showed(world):
    world.codex.script(
        answers("request_changes", findings=[provable()]), answers("approve", rulings={"F1": "withdrawn"})
    )
    pushback = {"finding": "F1", "disposition": "pushback", "note": "Callers check."}
    world.claude.script(returns({"summary": "No.", "responses": [pushback], "plan": None}))
    assert world.run("review", "--prove", "--auto", "--json").code == 0
    told = world.claude.requests[0].text
    assert "The reproduction of F1: reproduced" in told and EXPECTED in told


def test_a_cancel_during_a_new_reproduction_keeps_the_verdict(world):
    world.codex.script(answers("request_changes", findings=[commanding("Slow", "sleep 999")]))
    id = world.run("review", "--prove", "--detach", "--json").json["session_id"]
    until(lambda: queries.get(world.store, id).state == "Proof is running")
    view = moves.cancel(world.store, id)
    assert (view.state, view.session.findings[0].runs) == ("your move", [])
    assert view.turn.ending.startswith("The verdict stands")


@pytest.mark.parametrize(
    ("command", "state"), [("python3 -c 'import pytest_absent'", "could_not_run"), ("python3 calc.py", "failed")]
)
def test_a_missing_module_fails_the_tests_only_if_the_change_brought_it(world, command, state):
    world.write("calc.py", "import absent\n")
    assert prove(manual.agreed(choice=AgentChoice(test=command)))["tests"]["state"] == state


def test_tests_that_never_reach_the_change_do_not_pass_or_blame_it(world):
    world.codex.script(answers("approve"))
    result = world.run("review", "--prove", "--test", "true", "--json")
    assert (result.code, result.json["tests"]["state"], result.json["tests"]["on_base"]) == (10, "could_not_run", None)
    assert "It passed without reading calc.py" in result.json["findings"][0]["body"]


def test_prove_exits_with_1_until_the_fix_and_is_no_turn(world):
    id = manual.objected(provable())
    failing = world.run("prove")
    assert failing.code == 1 and "Proof: reproduced." in failing.out
    world.write("calc.py", FIXED)
    passing = world.run("prove", "--finding", "f1", "--json")
    assert passing.code == 0 and passing.json["findings"][0]["proof"]["runs"][-1]["on_edits"]
    session = queries.get(world.store, id).as_json()
    assert (session["turn"], session["round"], world.codex.requests) == (None, 1, [])


def test_a_saved_reproduction_still_runs_after_it_is_tidied(world):
    id = manual.objected(provable())
    record_run(id, "F1", "failed")
    assert world.run("prove", "--finding", "F1", "--save").code == 0
    world.write("test_zero.py", "# emptied\n")
    assert prove(id)["findings"][0]["proof"]["state"] == "reproduced"


def test_a_script_that_was_never_run_is_first_run_on_what_was_objected_to(world):
    id = manual.objected(provable())
    world.write("calc.py", FIXED)
    manual.reply(id, fixed=["F1"])
    proof = prove(id)["findings"][0]["proof"]
    assert proof["state"] == "fixed" and [(run["round"], run["exit_code"]) for run in proof["runs"]] == [(1, 1), (2, 0)]


def break_tests_that_passed(world):
    world.codex.script(answers("request_changes", findings=[finding()]), answers("approve", rulings={"F1": "resolved"}))
    assert world.run("review", env={"NEGOTIATOR_PROVE": "1", "NEGOTIATOR_TEST": "grep divide calc.py"}).code == 10
    world.write("calc.py", "pass\n")


@pytest.mark.parametrize("flags", [["--test", "true"], ["--no-prove"]])
def test_an_agent_cannot_switch_off_tests_that_passed_in_the_last_round(world, flags):
    break_tests_that_passed(world)
    result = world.run("reply", "--fixed", "F1", *flags, env={"CLAUDECODE": "1"})
    assert result.code == 2 and "Only a person can" in result.err


@pytest.mark.parametrize("settings", [{}, {"NEGOTIATOR_PROVE": "1", "NEGOTIATOR_TEST": "true"}])
def test_an_agents_round_runs_the_last_rounds_tests_whatever_its_own_settings(world, settings):
    break_tests_that_passed(world)
    result = world.run("reply", "--fixed", "F1", "--json", env=settings | {"CLAUDECODE": "1"})
    assert (result.code, result.json["tests"]["command"]) == (10, "grep divide calc.py")


def test_tests_in_a_file_that_the_change_adds_do_not_count_as_failing_on_the_base(world):
    world.commit({"tests.sh": "test -e tests.sh && exit 3\n"})
    world.codex.script(answers("approve"))
    tests = world.run("review", "--prove", "--test", "sh tests.sh", "--json").json["tests"]
    assert (tests["state"], tests["on_base"]) == ("failed", "could_not_run"), tests["reason"]


def test_a_fix_that_hangs_does_not_close_a_finding_that_was_reproduced(world):
    script = commanding("Divides", "grep -q 'a / b' calc.py || sleep 600; echo as expected; false")
    record_run(id := manual.objected(script, choice=AgentChoice(prove=True)), "F1", "failed")
    world.write("calc.py", "while True: pass\n")
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))
    result = world.run("reply", id, "--fixed", "F1", env={"NEGOTIATOR_PROVE_TIMEOUT": "1"})
    assert result.code == 10 and "has to be stopped on this code" in result.out
