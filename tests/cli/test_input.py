"""What people type and save, and what comes back."""

import subprocess
import sys

import pytest

from review_negotiator.core import api
from tests.support import by_hand
from tests.support.model_server import Gate, finding
from tests.support.world import finish


def configure(world, content):
    path = world.home / ".config/review-negotiator/config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())
    return path


def test_a_flag_beats_a_variable_which_beats_the_file_however_it_was_saved(world, monkeypatch):
    configure(world, '\ufeff# Mine\r\n\r\nModel = "file"\r\neffort = "LOW"\r\nmax-rounds = 2\r\ntimeout = 5\r\n')
    monkeypatch.setenv("NEGOTIATOR_MODEL", "variable")
    monkeypatch.setenv("NEGOTIATOR_TIMEOUT", "6")
    chosen = api.settings(api.AgentChoice(timeout=7))
    assert (chosen.effort, chosen.max_rounds, chosen.model, chosen.timeout) == ("low", 2, "variable", 7)


@pytest.mark.parametrize(
    ("content", "said"),
    [("reveiwer = 'codex'", "Did you mean `reviewer`"), ("timeout = 'long'", "`timeout`"), ("model =", "line 1")],
)
def test_a_bad_setting_is_named_with_its_file(world, content, said):
    path = configure(world, content + "\n")
    result = world.run("review")
    assert result.code == 2 and str(path) in result.err and said in result.err


@pytest.mark.parametrize(
    "arguments",
    [
        ["--efort", "high"],
        ["high"],
        ["--base", "main", "--whole-tree"],
        ["--max-rounds", "0"],
        ["--model=-c"],
        ["-F", "nope"],
    ],
)
def test_bad_usage_is_refused_and_starts_nothing(world, arguments):
    result = world.run("review", *arguments, "--json")
    assert (result.code, set(result.json)) == (2, {"error", "message", "currentStatus"})
    assert api.listing(None)[1] == 0


def test_a_plan_and_a_reply_with_a_bom_and_crlf_are_the_same_as_clean_ones(world):
    plan = world.write("plan.md", "One.\nTwo.\n")
    id = by_hand.objected(scope=api.Scope(plan_file=plan))
    world.write("plan.md", "\ufeffOne.\r\nTwo.\r\n")
    world.write("reply.md", "\ufeffNo.\r\nReally.\r\n")
    world.codex.script(Gate())
    world.run("reply", "-d", "pushback", "-F", "reply.md", "--detach")
    session = api.get(id).session
    assert (session.messages[-1].body, session.snapshot.digest) == ("No.\nReally.\n", session.snapshots[0].digest)


def test_endless_input_is_refused_at_the_limit(world):
    with subprocess.Popen([sys.executable, "-c", "while True: print('x' * 999)"], stdout=subprocess.PIPE) as source:
        result = finish(world.spawn("review", "--plan", "-", stdin=source.stdout), None)
        source.kill()
    assert result.code == 2 and "600,000" in result.err


def test_reply_without_an_id_takes_the_one_that_awaits_it_and_refuses_to_guess_between_two(world):
    first, second = by_hand.objected(), by_hand.objected()
    world.codex.otherwise = Gate()
    assert first in world.run("review", "--detach").err
    refused = world.run("reply", "--fixed", "F1", "--json").json
    assert refused["error"] == "ambiguous_session" and first in refused["message"] and second in refused["message"]
    world.run("close", second[:5].upper())
    assert world.run("reply", "--fixed", "F1", "--detach", "--json").json["session_id"] == first


def test_list_covers_this_work_tree_or_all_and_wait_reports_a_closed_session_by_its_outcome(world):
    agreed, open = by_hand.agreed(), by_hand.objected()
    assert [it["session_id"] for it in world.run("list", "--json").json] == [open, agreed]
    assert [len(world.run("list", "--json", *all, cwd=world.home).json) for all in ([], ["--all"])] == [0, 2]
    for id in (agreed, open):
        api.close(id)
    assert [world.run("wait", id).code for id in (agreed, open)] == [0, 1]


def test_escape_codes_are_inert_in_plain_output(world):
    nasty = "[/x]\x1b]0;title\x07\x9b\u202e\r"
    world.write("\x1b[2J.py", "1\n")
    by_hand.objected(finding(nasty, body=nasty, file=nasty, quote=nasty), opening=nasty)
    results = [
        world.run(*command) for command in (["show"], ["list"], ["review", "--dry-run"], ["show", nasty], [nasty])
    ]
    printed = "".join(result.out + result.err for result in results)
    assert "[/x]␛]0;title␇<U+009B><U+202E>" in printed and not set(printed) & set("\x1b\x07\x9b\u202e\r")


def test_a_reader_that_leaves_early_causes_no_traceback(world):
    by_hand.start("line\n" * 19_000)
    piped = subprocess.run("negotiator show | head -1", shell=True, env=world.env, capture_output=True, text=True)
    assert (piped.stdout, piped.stderr) == ("Awaiting review in round 1 of 4\n", "")


def test_the_shell_completes_commands_and_ids(world):
    def completions(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_NEGOTIATOR_COMPLETE": "bash_complete"}
        return world.run(env=words).out.split()

    id = by_hand.start()
    assert completions("negotiator rev") == ["plain,review"] and completions(f"negotiator show {id[0]}") == [
        f"plain,{id}"
    ]


def test_showing_a_session_loads_no_dashboard_git_library_or_mcp(world):
    by_hand.start()
    imported = {
        line.rpartition(" ")[2] for line in world.run("show", env={"PYTHONPROFILEIMPORTTIME": "1"}).err.split("\n")
    }
    assert "pydantic" in imported and not imported & {"textual", "git", "mcp"}


def test_the_demo_plays_through_without_an_agent_and_leaves_the_users_state_alone(empty_world):
    for name in ("codex", "claude"):
        (empty_world.bin / name).unlink()
    result = empty_world.run("demo", "--no-tui")
    assert result.code == 0 and not empty_world.state.exists()
    assert all(text in result.out for text in ("scripted", "QUOTE NOT FOUND", "Agreed after 3 rounds", "## Dissent"))
