"""A failure is never a verdict, and each has its own code."""

import pytest

from tests.support.model_server import answers, fails, finding, says
from tests.support.outcomes import failed


@pytest.mark.parametrize(
    ("step", "requests", "code", "hint"),
    [
        (fails(429, type="usage_limit_reached", resets_at=4102444800), 1, "rate_limited", "Jan 1st, 2100"),
        (fails(401, message="Incorrect API key"), 3, "not_logged_in", "codex login"),
        (fails(400, code="model_not_found", message="That model is retired."), 1, "model_unavailable", "--model"),
        (says("Looks good to me!"), 2, "bad_answer", "schema"),
    ],
    ids=["usage limit", "401", "retired model", "prose"],
)
def test_a_failed_turn_costs_no_round(world, step, requests, code, hint):
    world.codex.otherwise = step
    error = failed(world.run("review", "--json"))
    assert (error["code"], len(world.codex.requests)) == (code, requests)
    assert hint in error["message"]

    plain = world.run("wait")
    assert plain.code == 1 and "no verdict" in plain.out and "--reviewer claude" in plain.out
    assert world.claude.requests == []

    world.codex.script(answers("request_changes", findings=[finding()]))
    again = world.run("turn", "--json")
    assert (again.code, again.json["status"], again.json["round"]) == (0, "awaiting_proposer", 1)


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
