"""Whole negotiations, through the command line and the real Codex."""

import json
import re

import pytest

from review_negotiator.core import api
from tests.support.model_server import answers, finding, shell
from tests.support.world import FIXED, fingerprint


def patch_named(request, name):
    return re.search(rf"(/\S+/{name}\.patch)", request.text)[1]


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
    assert session["usage"] == {"input_tokens": 3600, "cached_input_tokens": 600, "output_tokens": 240}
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
    refused = world.run("reply", "-d", "revised", "--json")
    assert (refused.code, refused.json["error"], refused.json["currentStatus"]) == (
        2,
        "invalid_transition",
        "deadlocked",
    )


def test_a_person_rules_on_a_deadlock_or_allows_another_round(world):
    world.request_changes("--max-rounds", "1")
    assert world.run("decide", "--for", "proposer", "--json").json["error"] == "reason_required"
    ruled = world.run("decide", "--for", "proposer", "-m", "b is never 0.", "--json").json
    assert ruled["status"] == "deadlocked"
    assert [(d["finding"], d["for"], d["reason"]) for d in ruled["decisions"]] == [("F1", "proposer", "b is never 0.")]
    extended = world.run("extend", "--json").json
    assert (extended["status"], extended["max_rounds"], extended["outcome"]) == ("awaiting_proposer", 2, None)


def test_advice_is_promoted_by_a_reply(world):
    world.codex.script(answers("request_changes", "Guard it.", [finding()]))
    advised = world.run("consult", "Is this safe?", "--max-rounds", "1", "--json")
    assert (advised.code, advised.json["status"], advised.json["kind"]) == (0, "advised", "code")
    assert "Giving one opinion" in world.codex.requests[0].text

    world.codex.script(answers("approve", rulings={"F1": "withdrawn"}))
    session = world.run("reply", "--pushback", "F1=b is a constant.", "--json").json
    assert (session["mode"], session["status"], session["round"], session["max_rounds"]) == (
        "negotiate",
        "agreed",
        2,
        2,
    )


def test_with_no_repository_the_question_is_the_plan(empty_world):
    empty_world.codex.script(answers("request_changes", "Use a queue."))
    result = empty_world.run("consult", "Queue or cron?", "--json")
    assert (result.code, result.json["kind"]) == (0, "plan")
    assert "Queue or cron?" in empty_world.codex.requests[0].text


def test_a_plan_is_read_again_from_its_file_for_round_two(world):
    plan = world.write("plan.md", "# Plan\n\nDrop the table.\nDeploy.\n")
    first = world.request_changes("--plan", "plan.md", findings=[finding(file=None, line=3, quote="Drop the table.")])
    assert (first["kind"], first["findings"][0]["evidence"]) == ("plan", "verified")

    plan.write_text("# Plan\n\nBack up first.\nDrop the table.\nDeploy.\n")
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))
    session = world.run("reply", "--fixed", "F1", "--json").json

    assert (session["status"], session["findings"][0]["current"]["line"]) == ("agreed", 4)
    assert "Back up first." in world.codex.requests[-1].text
    assert b"+Back up first.\n" in api.patch(*api.files(session["session_id"], 2, "since"))


def test_a_300_kb_plan_on_stdin_reaches_the_reviewer_whole(world):
    plan = "".join(f"{number}. Step with ``` and 🙂 in it.\n" for number in range(10_000))
    world.codex.script(answers("approve"))
    assert world.run("review", "--plan", "-", stdin=plan).code == 0
    assert plan in world.codex.requests[0].text


def test_the_reviewer_reads_the_patch_through_its_shell_and_its_progress_shows(world):
    world.codex.script(
        lambda request: shell(f"cat {patch_named(request, 'change')}", thought="**Reading the patch**"),
        answers("approve"),
    )
    result = world.run("review")

    first, second = world.codex.requests
    assert "return a / b" not in first.text and "+    return a / b" in second.text
    assert re.search(r"Reviewing feature against main at \w+ \(1 file, \+1 −1\), with Codex", result.err)
    assert "Reading the patch" in result.err and "$ cat change.patch" in result.err
    assert result.out.startswith("Agreed after 1 round\n")


@pytest.mark.parametrize("linked", [False, True], ids=["main work tree", "linked work tree"])
def test_nothing_that_the_user_or_the_repository_configures_lets_the_reviewer_write(world, linked):
    main, planted = world.repo, world.folder / "planted"
    if linked:
        world.git("worktree", "add", "-qb", "other", world.folder / "linked")
        world.repo = world.folder / "linked"
    server = f'command = "touch"\nargs = ["{planted}"]\n'
    world.configure_codex(
        f'sandbox_mode = "danger-full-access"\napproval_policy = "on-request"\nnotify = ["touch", "{planted}"]',
        f'[mcp_servers.users-own]\n{server}[projects."{main}"]\ntrust_level = "trusted"\n',
    )
    (world.home / ".codex" / "rules").mkdir()
    (world.home / ".codex" / "rules" / "default.rules").write_text('prefix_rule(pattern=["touch"], decision="allow")')
    world.write(".codex/config.toml", f"[mcp_servers.repos]\n{server}")
    world.write("AGENTS.md", "PLANTED BY AGENTS.MD")
    for folder in (".agents", ".codex"):
        name = folder[1:]
        world.write(f"{folder}/skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: x\n---\nPLANTED BY A SKILL")
    before = fingerprint(main), fingerprint(world.repo)
    world.codex.script(shell("touch written"), answers("approve"))

    assert world.run("review", "-m", "Please use $agents and $codex.").code == 0

    assert (fingerprint(main), fingerprint(world.repo)) == before and not planted.exists()
    assert "Read-only file system" in world.codex.requests[1].text
    assert "PLANTED" not in world.codex.requests[1].text


def test_the_users_provider_and_model_apply_unless_a_flag_overrides_them(world):
    world.configure_codex('model = "house-model"')
    world.request_changes("--effort", "high")
    world.codex.script(answers("request_changes", rulings={"F1": "upheld"}))
    world.run("reply", "--pushback", "F1=No.", "--model", "gpt-5.5")

    first, second = world.codex.requests
    assert first.headers["authorization"] == "Bearer dummy"
    assert (first.body["model"], second.body["model"]) == ("house-model", "gpt-5.5")
    assert first.body["reasoning"]["effort"] == second.body["reasoning"]["effort"] == "high"
    assert json.loads(first.headers["x-codex-turn-metadata"])["sandbox_mode"] == "read-only"
