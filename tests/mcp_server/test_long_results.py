"""What the caller must have survives a client that cuts long results, and other clients still get all."""

import json
import re
import subprocess
from pathlib import Path

from review_negotiator.core.usecases import queries
from tests.support import manual
from tests.support.mcp_client import connected
from tests.support.model_server import calls, finding, says


def wordy_session(findings=8, rounds=5):
    """One that awaits its reviewer."""
    ids = [f"F{number}" for number in range(1, findings + 1)]
    id = manual.objected(*(finding(f"Point {it}", body="Größe " * 300) for it in ids), max_rounds=9)
    for round in range(2, rounds + 1):
        manual.reply(id, f"Reply {round}. " + "word " * 400, pushback=dict.fromkeys(ids, f"Note {round}. " * 150))
        if round < rounds:
            manual.review(id, rulings=dict.fromkeys(ids, "upheld"))
    return id


def test_a_wordy_brief_and_a_long_list_reach_codexs_model_uncut(world):
    listed = [manual.objected(*(finding(f"Point {n}", body="word " * 400) for n in range(3))) for _ in range(19)]
    id = wordy_session()
    settings = f'required = true\nenv = {{ NEGOTIATOR_HOME = "{world.state}" }}\n'
    world.configure_codex(
        tables=f'[mcp_servers.negotiator]\ncommand = "negotiator"\nargs = ["mcp", "--role", "reviewer"]\n{settings}'
    )
    world.codex.script(
        calls("get_session", {"session_id": id}, "mcp__negotiator"),
        calls("list_sessions", {"repo_root": str(world.repo)}, "mcp__negotiator"),
        says("Read."),
    )
    subprocess.run(["codex", "exec", "Read it."], env=world.env, stdin=subprocess.DEVNULL, capture_output=True)

    outputs = [request.body["input"][-1]["output"] for request in world.codex.requests[1:]]
    assert not any("tokens truncated" in output for output in outputs)
    session, listing = (json.loads(output.partition("Output:\n")[2]) for output in outputs)
    assert "post_message" in session["next"] and "The whole patch, as a file: " in session["brief"]
    assert session["brief"].count("Proposer, round 5, pushback: Note 5.") == 8 and "Reply 5." in session["brief"]
    assert {it["session_id"] for it in listing["sessions"]} == {id, *listed}
    stored = {it: len(queries.get(world.store, it).session.open_findings) for it in (id, *listed)}
    assert {it["session_id"]: it["open_findings"] for it in listing["overview"]} == stored


async def test_what_a_result_leaves_out_is_in_the_files_that_it_names(world):
    plan = "".join(f"{number}. Ein größerer Schritt.\n" for number in range(9_000))
    id = manual.start("My case. " * 9_000, plan=plan)
    async with connected(world, "reviewer") as call:
        result = await call("get_session", session_id=id)
        brief = Path(re.search(r"All of it is in (\S+)\.", result["brief"])[1]).read_text()
        whole = json.loads(Path(result["shortened"].split()[-1]).read_text())
    assert len(json.dumps(result, ensure_ascii=False).encode()) < 40_000
    assert plan in brief and whole["messages"] == queries.get(world.store, id).as_json()["messages"]


async def test_a_proposers_client_gets_a_long_result_whole_with_what_it_needs_first(world):
    id = wordy_session(rounds=3)
    async with connected(world) as call:
        result = await call("get_session", session_id=id)
        listing = await call("list_sessions", repo_root=str(world.repo))
    assert result == queries.get(world.store, id).as_json() | {"next": result["next"]} and "next" in list(result)[:3]
    assert listing["sessions"] == [queries.get(world.store, id).as_json()] and list(listing)[-1] == "sessions"
