"""A failure is never a verdict."""

import json

import pytest

from tests.support.model_server import Gate, Step, answers, fails, finding, says
from tests.support.world import until

APPROVAL = json.dumps(answers("approve").structured)


def failed(result):
    session = result.json
    assert (result.code, session["status"], session["round"]) == (1, "awaiting_reviewer", 1)
    assert (session["turn"]["state"], len(session["messages"])) == ("failed", 1)
    return session["turn"]["error"]


@pytest.mark.parametrize(
    ("step", "requests", "code", "said"),
    [
        (fails(429, type="usage_limit_reached", resets_at=4102444800), 1, "rate_limited", "Jan 1st, 2100"),
        (fails(401, message="Incorrect API key"), 3, "not_logged_in", "codex login"),
        (fails(400, code="model_not_found", message="That model is retired."), 1, "model_unavailable", "--model"),
        (says("Looks good to me!"), 2, "bad_answer", "schema"),
    ],
    ids=["usage limit", "401", "retired model", "prose"],
)
def test_a_failed_turn_costs_no_round_and_can_be_run_again(world, step, requests, code, said):
    world.codex.otherwise = step
    error = failed(world.run("review", "--json"))
    assert (error["code"], len(world.codex.requests)) == (code, requests) and said in error["message"]
    plain = world.run("wait")
    assert plain.code == 1 and "no verdict" in plain.out and "--reviewer claude" in plain.out
    assert world.claude.requests == []

    world.codex.script(answers("request_changes", findings=[finding()]))
    again = world.run("turn", "--json")
    assert (again.code, again.json["status"], again.json["round"]) == (0, "awaiting_proposer", 1)


@pytest.mark.parametrize(
    ("step", "told", "kept"),
    [
        (says(None), "There was no answer", ""),
        (says(APPROVAL[:30]), "does not fit the schema", APPROVAL[:30]),
        (answers("approve", findings=[finding()]), "blocking findings stay open", "Division by zero"),
        (answers("request_changes"), "no finding is open", "request_changes"),
        (answers("approve", rulings={"F7": "resolved"}), "There is no finding F7", "F7"),
        (answers("approve", findings=[finding(str(n), "nit") for n in range(201)]), "more than 200 findings", "nit"),
    ],
    ids=["no message", "cut off", "approves a blocker", "objects to nothing", "unknown id", "too many findings"],
)
def test_an_unusable_answer_gets_one_retry_that_says_why_and_is_kept(world, step, told, kept):
    world.codex.otherwise = step
    error = failed(world.run("review", "--json"))
    _, retry = world.codex.requests
    assert error["code"] == "bad_answer" and told in retry.text and kept in error["raw_answer"]


def test_a_good_second_answer_or_one_in_a_fence_is_accepted(world):
    world.codex.script(says("Sure."), says(f"Here it is:\n```json\n{APPROVAL}\n```"))
    assert world.run("review").code == 0


def test_reconnecting_and_then_a_good_answer_is_a_success(world):
    world.codex.script(Step(cut=True), Step(cut=True), answers("approve"))
    result = world.run("review")
    assert result.code == 0 and "↻ Reconnecting" in result.err


def test_a_change_of_markdown_alone_is_reviewed(world):
    world.write("README.md", "# calc\nIt never fails.\n")
    session = world.request_changes("--uncommitted", findings=[finding(file="README.md", quote="It never fails.")])
    assert session["findings"][0]["evidence"] == "verified"


def test_a_sandbox_that_cannot_start_fails_before_any_model_call(world):
    real = (world.bin / "codex").resolve()
    fault = "if 'sandbox' in sys.argv: sys.exit('bwrap: No permissions to create a new namespace')"
    world.stand_in("codex", f"import os, sys\n{fault}\nos.execv({str(real)!r}, sys.argv)")
    error = failed(world.run("review", "--json"))
    assert error["code"] == "sandbox_unavailable" and "user namespaces" in error["message"]
    assert world.codex.requests == []
    setup = world.run("setup")
    assert setup.code == 1 and "✗ codex sandbox" in setup.out


def test_an_agent_that_rejects_one_of_our_flags_gets_a_message_about_versions(world):
    real = (world.bin / "codex").resolve()
    renamed = "[word.replace('--ignore-rules', '--no-such-flag') for word in sys.argv]"
    world.stand_in("codex", f"import os, sys\nos.execv({str(real)!r}, {renamed})")
    error = failed(world.run("review", "--json"))
    assert error["code"] == "unsupported_version" and "@openai/codex@0.177.3" in error["message"]


def test_with_no_agent_installed_the_error_gives_the_install_line(world):
    for name in ("codex", "claude"):
        (world.bin / name).unlink()
    error = failed(world.run("review", "--json"))
    assert error["code"] == "not_installed" and "npm install -g @openai/codex" in error["message"]


def test_a_model_that_never_answers_times_out_and_leaves_no_process(world):
    world.codex.script(Gate())
    assert failed(world.run("review", "--json", "--timeout", "3"))["code"] == "timeout"
    until(lambda: not world.processes())


def test_a_timeout_shows_the_agents_last_error(world):
    world.faulty_codex("print('no route to host', file=sys.stderr, flush=True); time.sleep(999)")
    error = failed(world.run("review", "--json", "--timeout", "8"))
    assert error["code"] == "timeout" and "no route to host" in error["message"]


def test_setup_names_the_versions_and_how_to_register_both_servers(world):
    result = world.run("setup")
    assert result.code == 0 and "0.177.3 (tested with 0.177.3)" in result.out and "✓ codex sandbox" in result.out
    assert "claude mcp add" in result.out and "negotiator mcp --role reviewer" in result.out
    assert "✓ claude login" in world.run("setup", "--reviewer", "claude").out
    assert world.codex.requests == world.claude.requests == []
