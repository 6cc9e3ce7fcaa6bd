"""A failure is never a verdict, and each has its own code."""

import os
import shutil

import pytest

from review_negotiator.core.agents import failures
from review_negotiator.core.base.agent_table import CLAUDE, CODEX
from tests.support.model_server import answers, fails, finding, says
from tests.support.outcomes import failed
from tests.support.world import AGENTS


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
    for name in ("codex", "claude", "gemini"):
        (world.bin / name).unlink()
    error = failed(world.run("review", "--json"))
    assert error["code"] == "not_installed" and "npm install -g @openai/codex" in error["message"]


@pytest.mark.parametrize(
    ("said", "code", "remedy"),
    [
        ("Your workspace is out of credits. Add credits to continue.", "rate_limited", "Add credits"),
        ("Quota exceeded. Check your plan and billing details.", "rate_limited", "Add credits"),
        ("You hit your spend cap set in your workspace.", "rate_limited", "Raise it"),
        ("To use Codex with your ChatGPT plan, upgrade to Plus: …", "rate_limited", "Upgrade it"),
        ("You’ve hit your usage limit. Upgrade to Plus to continue using Codex", "rate_limited", "after it resets"),
        ("Selected model is at capacity. Please try a different model.", "model_unavailable", "another --model"),
        ("This request has been flagged for possible cybersecurity risk.", "agent_failed", "safety filter"),
        ("The 'x' model requires a newer version of Codex.", "unsupported_version", "Update it"),
        ("exceeded retry limit, last status: 429 Too Many Requests", "rate_limited", "part_size"),
        ("Rate limit reached on tokens per min (TPM): Limit 9, Used 8, Requested 2.", "rate_limited", "it resets"),
    ],
)
def test_each_cause_gets_its_own_remedy(said, code, remedy):
    refusal = failures.diagnose(CODEX, said)
    advice, _, quoted = refusal.message.partition(" It said: ")
    assert (refusal.code, quoted) == (code, said)
    assert remedy in advice and "network" not in advice


@pytest.mark.parametrize(
    "said",
    [
        "rate limit exceeded: Request too large for gpt-5 in organization o on tokens per min (TPM): Limit 30000",
        "Codex ran out of room in the model's context window.",
        "prompt too long; exceeded max context length by 9 tokens",
        "the input length exceeds the context length",
        "The engine prompt length 9000 exceeds the max_model_len 8192. Please reduce prompt.",
        "The decoder prompt (length 21535) is longer than the maximum model length of 16384",
        "This model's maximum context length is 4096 tokens. However, you requested 9000 tokens",
        "The number of tokens to keep from the initial prompt is greater than the context length",
        "Prompt is too long",
        '413 {"type":"error","error":{"type":"request_too_large"}}',
        "The input token count (9) exceeds the maximum number of tokens allowed (8).",
    ],
)
def test_each_providers_wording_for_a_full_context_names_part_size(said):
    refusal = failures.diagnose(CODEX, said, failures.USAGE_LIMIT if "TPM" in said else None)
    assert refusal.code == "too_large" and "`part_size`" in refusal.message


def test_a_caller_can_reword_the_advice_on_models_only_where_another_model_would_help():
    busy, limited = failures.diagnose(CODEX, "Overloaded. Use --model."), failures.diagnose(CODEX, "usage limit")
    for failure in (busy, limited):
        failure.reword_model_advice("Pick another.")
    assert busy.message.endswith("in a while. Pick another. It said: Overloaded. Use --model.")
    assert "Pick another." not in limited.message


def test_a_local_server_whose_context_is_too_small_fails_the_turn_as_too_large(world):
    message = "request (6076 tokens) exceeds the available context size (2048 tokens), try increasing it"
    world.codex.script(fails(400, type="exceed_context_size_error", message=message))
    error = failed(world.run("review", "--json"))
    assert error["code"] == "too_large" and "`part_size`" in error["message"]


def test_a_server_that_can_not_be_reached_may_be_a_local_one_that_has_stopped():
    assert "its server is running" in failures.diagnose(CODEX, "Connection failed: error sending request").message


def test_a_local_server_that_is_still_loading_says_to_wait():
    failure = failures.diagnose(CODEX, "unexpected status 503 Service Unavailable: Loading model")
    assert (failure.code, "Wait until it is ready" in failure.message) == ("model_unavailable", True)


def test_codex_settings_that_do_not_load_are_named_as_the_cause(world):
    world.configure_codex("model =")
    error = failed(world.run("review", "--json"))
    assert error["code"] == "bad_config" and "config.toml" in error["message"]


@pytest.mark.parametrize(("agent", "version"), [(CODEX, "0.142.2"), (CLAUDE, "2.1.193")], ids=["codex", "claude"])
def test_an_old_agent_fails_the_turn_and_setup_with_the_oldest_version_that_works(world, agent, version):
    world.stand_in(agent.name, f"import sys\nprint({version!r}) if '--version' in sys.argv else sys.exit('No.')")
    error = failed(world.run("review", "--json", "--reviewer", agent.name))
    assert error["code"] == "unsupported_version" and agent.oldest_version in error["message"]
    setup = world.run("setup", "--reviewer", agent.name)
    assert setup.code == 1 and agent.oldest_version in setup.out and "login" not in setup.out


def test_a_codex_without_its_code_mode_host_fails_setup_and_the_turn_unless_the_model_needs_none(world):
    def link_or_copy(source, target):
        try:
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)

    build = next(AGENTS.parent.glob("@openai/codex-*/vendor/*"))
    left_out = shutil.ignore_patterns("codex-code-mode-host", "voice")
    shutil.copytree(build, world.folder / "build", ignore=left_out, copy_function=link_or_copy)
    (world.bin / "codex").unlink()
    (world.bin / "codex").symlink_to(world.folder / "build" / "bin" / "codex")
    world.codex.otherwise = answers("approve")

    setup = world.run("setup")
    assert setup.code == 1 and "codex-code-mode-host" in setup.out and world.codex.requests == []
    error = failed(world.run("review", "--json"))
    assert error["code"] == "not_installed" and "codex-code-mode-host" in error["message"]
    assert world.run("setup", env={"NEGOTIATOR_MODEL": "gpt-5.5"}).code == 0
