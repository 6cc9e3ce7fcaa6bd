import json

import pytest

from review_negotiator.core.usecases import export, post, queries
from tests.support import manual, posting
from tests.support.model_server import finding
from tests.support.proving import EXPECTED, provable, record_comparison, record_run
from tests.support.scope import refusal
from tests.support.store import current_store
from tests.support.world import FIXED


@pytest.fixture
def proved_fixed(world):
    id = manual.objected(provable())
    record_run(id, "F1", "failed")
    world.write("calc.py", FIXED)
    manual.reply(id, fixed=["F1"])
    record_run(id, "F1", "passed")
    record_run(id, None, "passed")
    manual.review(id, "approve", rulings={"F1": "resolved"})
    return queries.get(world.store, id)


def test_markdown_has_the_script_and_both_runs(proved_fixed):
    text = export.export(current_store(), proved_fixed, "markdown")
    wanted = ("tests pass (pytest)", "quote found; failed, now passes", "> from calc import", "Round 1: failed")
    assert [part for part in (*wanted, "Round 2: passed") if part not in text] == []


def test_sarif_has_the_states(proved_fixed):
    properties = json.loads(export.export(current_store(), proved_fixed, "sarif"))["runs"][0]["properties"]
    assert (properties["tests"], properties["settled"][0]["properties"]["proof"]) == ("passed", "fixed")


def test_a_pass_on_edits_is_not_exported_as_a_fix(world):
    id = manual.objected(provable())
    record_run(id, "F1", "failed")
    record_run(id, "F1", "passed", digest="edited")
    assert "now passes" not in export.export(world.store, queries.get(world.store, id), "markdown")


def test_output_stays_text_in_the_terminal_and_in_markdown(world):
    id = manual.objected(provable())
    record_run(id, "F1", "failed", output="\x1b]0;title\x07\n```\n</details>@everyone")
    assert "\x1b" not in world.run("show").out
    assert "> ````text\n> ␛]0;title␇\n> ```\n> </details>@everyone\n> ````" in export.export(
        world.store, queries.get(world.store, id), "markdown"
    )


def test_a_posted_finding_has_its_proof(world, github):
    id = posting.objected(provable())
    record_run(id, "F1", "failed")
    (comment,) = post.prepare_post(world.store, id).as_json()["review"]["comments"]
    assert "reproduced" in comment["body"] and f"> {EXPECTED}" in comment["body"]


def test_a_secret_in_a_runs_output_is_not_posted(world, github, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-Decoy-3f9a1c77")
    id = posting.objected(provable())
    record_run(id, "F1", "failed", output="key=sk-Decoy-3f9a1c77")
    assert refusal(post.prepare_post, world.store, id).code == "holds_secret"


@pytest.fixture
def compared(world):
    id = manual.objected(provable(replacement="return a // b"), finding("Slow", why_no_reproduction="No <b>clock."))
    record_run(id, "F1", "failed")
    record_comparison(id, "on_base", "passed")
    record_comparison(id, "with_replacement", "failed", output="Still wrong")
    return queries.get(world.store, id)


@pytest.mark.parametrize("command", [["show"], ["export", "--format", "markdown"], ["export", "--format", "sarif"]])
def test_every_format_has_the_comparison_and_the_reason_for_no_script(world, compared, command):
    text = world.run(*command).out
    assert "passes on main, fails here, still fails with the suggested fix" in text and "No reproduction: No " in text


def test_markdown_has_the_output_with_the_replacement_and_escapes_the_reason(compared):
    text = export.export(current_store(), compared, "markdown")
    assert "> Still wrong" in text and "<b>" not in text


def test_apply_warns_of_a_replacement_with_which_the_script_failed(world, compared):
    assert "This may not fix F1" in world.run("apply", "F1", "--dry-run").err
