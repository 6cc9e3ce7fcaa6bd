"""How Gemini's turns fail, and what they leave behind."""

import asyncio
import json
import os
import signal
from unittest.mock import Mock

import pytest

from review_negotiator.core.agents import gemini
from review_negotiator.core.agents.protocol import Request
from review_negotiator.core.errors import Refusal
from tests.support.model_server import Step, calls, fails
from tests.support.outcomes import failed
from tests.support.world import until

REVIEW = ("review", "--reviewer", "gemini", "--json")
# It keeps what it is sent in the file `received`, and runs a test's own line for a session and a prompt.
STAND_IN = """
import json, os, sys, time

def send(**message):
    print(json.dumps(message), flush=True)

def record(*parts, reason="STOP"):
    chunk = {{"candidates": [{{"content": {{"parts": parts}}, "finishReason": reason}}]}}
    with open(sys.argv[2].partition("=")[2], "a") as recording:
        print(json.dumps({{"method": "generateContentStream", "response": [chunk]}}), file=recording)

def end(reason="end_turn"):
    send(id=message["id"], result={{"stopReason": reason}})

for line in filter(str.strip, sys.stdin):
    with open({received!r}, "a") as received:
        received.write(line)
    message = json.loads(line)
    if message.get("method") == "session/prompt":
        {on_prompt}
    elif message.get("method") == "session/new":
        {on_session}
    elif "method" in message:
        send(id=message["id"], result={{"agentInfo": {{"version": {version!r}}}}})
"""


def stand_in(world, on_prompt="pass", on_session="send(id=message['id'], result={'sessionId': 's'})", version="0.72.0"):
    """Returns the file of the messages that it was sent."""
    received = world.folder / "received"
    received.touch()
    script = STAND_IN.format(received=str(received), on_prompt=on_prompt, on_session=on_session, version=version)
    world.stand_in("gemini", script)
    return received


def ask(world, **listeners):
    """One call of the adapter, which is quicker than a turn."""
    world.state.mkdir()
    host = Mock(turn_id="a-turn", workspace=world.state, **listeners)
    return asyncio.run(gemini.run(Request("Review.", world.repo), host))


def test_each_refusal_by_geminis_provider_has_its_error_code(world):
    """One run of Gemini gets all the prompts, since it is slow to start."""
    refusals = [
        (401, "Request had invalid authentication credentials.", "not_logged_in"),
        (400, "API key not valid. Please pass a valid API key.", "not_logged_in"),
        (429, "You exceeded your current quota, please check your plan and billing details.", "rate_limited"),
        (404, "models/gemini-0 is not found for API version v1beta.", "model_unavailable"),
        (503, "The service is currently unavailable.", "model_unavailable"),
        (400, "The input token count (9) exceeds the maximum number of tokens allowed (8).", "too_large"),
    ]
    world.configure_gemini(general={"maxAttempts": 1})

    async def provoke(home):
        async with gemini.connect(home, "gemini-0") as connection:
            await connection.initialize()
            session = await connection.new_session(world.repo)
            for status, message, code in refusals:
                world.gemini.otherwise = fails(status, code=status, message=message)
                with pytest.raises(Refusal) as refusal:
                    await connection.prompt(session, "Review.", lambda _: None)
                assert refusal.value.code == code, refusal.value.message

    with gemini.private_home(Request("", world.repo), world.repo) as home:
        asyncio.run(provoke(home))


def test_a_gemini_that_read_nothing_and_ran_out_of_tokens_gives_no_answer(world):
    world.gemini.script(calls("read_file", {"file_path": "missing"}), Step(text="Yes.", stop_reason="MAX_TOKENS"))
    readings = []
    assert ask(world, note_tool_use=readings.append) == ""
    assert readings == [False]


def test_without_a_google_login_geminis_turn_fails_and_waits_for_no_browser(world):
    world.configure_gemini(security={"auth": {"selectedType": "oauth-personal"}})
    error = failed(world.run(*REVIEW))
    assert error["code"] == "not_logged_in" and "run `gemini`" in error["message"]
    assert world.processes() == [] and list((world.state / "turns").iterdir()) == []


def test_a_personal_google_login_that_is_no_longer_supported_points_to_a_key_or_vertex():
    said = "This client is no longer supported for Gemini Code Assist for individuals. To continue using Gemini, …"
    refusal = gemini.diagnose_rpc_error({"code": -32000, "message": said})
    assert refusal.code == "not_logged_in" and "Use an API key or Vertex" in refusal.message


def test_setup_says_that_gemini_has_no_key(world):
    error = {"code": -32000, "message": "Gemini API key is missing or not configured."}
    stand_in(world, on_session=f"send(id=message['id'], error={error})")
    version, login = asyncio.run(gemini.check(world.repo))
    assert (version.state, login.name, login.state) == ("ok", "gemini login", "failed")
    assert "run `gemini`" in login.detail


def test_a_gemini_that_is_too_old_is_refused_before_it_is_told_of_the_repository(world):
    received = stand_in(world, version="0.71.9-preview.1")
    assert failed(world.run(*REVIEW))["code"] == "unsupported_version"
    assert [json.loads(line)["method"] for line in received.read_text().splitlines()] == ["initialize"]


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("end('max_tokens')", "too_large"),
        ("end('max_turn_requests')", "agent_failed"),
        ("sys.exit()", "agent_failed"),
        ("sys.exit('Unknown arguments: acp')", "unsupported_version"),
    ],
)
def test_a_prompt_that_gemini_does_not_end_normally_fails_whatever_it_said(empty_world, ending, code):
    stand_in(empty_world, f"record({{'text': 'Yes.'}}); {ending}")
    with pytest.raises(Refusal) as refusal:
        ask(empty_world)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("replies", "answer"),
    [
        ("record({'text': 'Hm.', 'thought': True}, {'text': 'Yes.'})", "Yes."),
        ("record({'text': 'Yes.'}, {'functionCall': {'name': 'glob'}}); record()", ""),
        ("record({'text': 'Yes.'}, reason=None)", ""),
    ],
    ids=["a thought", "narration, then an empty reply", "cut off"],
)
def test_only_the_text_of_a_last_reply_that_gemini_finished_is_its_answer(empty_world, replies, answer):
    stand_in(empty_world, f"{replies}; end()")
    assert ask(empty_world) == answer


def test_all_that_gemini_asks_for_is_refused(empty_world):
    asks = "send(id=0, method='session/request_permission'); send(id=3, method='fs/write_text_file')"
    stand_in(empty_world, f"{asks}; record({{'text': next(sys.stdin) + next(sys.stdin)}}); end()")
    permission, writing = map(json.loads, ask(empty_world).splitlines())
    assert (permission["id"], permission["result"]) == (0, {"outcome": {"outcome": "cancelled"}})
    assert (writing["id"], writing["error"]["code"]) == (3, -32601)


@pytest.mark.parametrize("killed", [False, True], ids=["cancelled", "killed"])
def test_a_turn_that_is_stopped_leaves_no_gemini_and_no_copy_of_its_login(world, killed):
    received = stand_in(world, "time.sleep(999)")
    (world.home / ".gemini" / "oauth_creds.json").write_text("{}")
    session = world.run(*REVIEW, "--detach").json
    until(lambda: "session/prompt" in received.read_text())
    (login,) = world.state.glob("turns/*/.gemini/oauth_creds.json")
    assert login.parents[1].stat().st_mode & 0o077 == 0
    if killed:
        os.kill(session["turn"]["pid"], signal.SIGKILL)
        until(lambda: not world.processes())

    world.run("show" if killed else "cancel")

    assert world.processes() == [] and list((world.state / "turns").iterdir()) == []
