"""A reviewer that posts through the server."""

import subprocess

from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.usecases import queries
from tests.support import manual
from tests.support.mcp_client import connected
from tests.support.model_server import calls, finding, says
from tests.support.outcomes import flags
from tests.support.parts import write_parts


def test_the_real_codex_reviews_through_the_reviewers_server(world):
    id = manual.start()
    skill = world.home / ".agents/skills/negotiation-reviewer/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(world.run("setup", "--codex-skill").out)
    settings = f'required = true\nenv = {{ NEGOTIATOR_HOME = "{world.state}" }}\n'
    world.configure_codex(
        tables=f'[mcp_servers.negotiator]\ncommand = "negotiator"\nargs = ["mcp", "--role", "reviewer"]\n{settings}'
    )
    verdict = {"role": "reviewer", "body": "No.", "verdict": "request_changes", "findings": [finding()]}
    world.codex.script(
        calls("get_session", {"session_id": id}, "mcp__negotiator"),
        calls("post_message", {"session_id": id, **verdict}, "mcp__negotiator"),
        says("Posted."),
    )
    command = ["codex", "exec", "-s", "read-only", f"$negotiation-reviewer {id}"]
    subprocess.run(command, env=world.env, stdin=subprocess.DEVNULL, capture_output=True, check=True)

    session, seen = queries.get(world.store, id).session, world.codex.requests[-1].text
    assert session.status == "awaiting_proposer"
    assert (session.messages[1].author, session.findings[0].evidence) == ("codex", "verified")
    assert "Never yield just to finish" in seen and "2 +    return a / b" in seen


async def test_an_approval_by_hand_does_not_land_on_work_that_its_brief_did_not_hold(world):
    id = manual.start()
    approval = {"session_id": id, "role": "reviewer", "body": "Fine.", "verdict": "approve"}
    async with connected(world, "reviewer") as call:
        await call("get_session", session_id=id)
        world.write("late.py", "1\n")
        assert world.run("turn").code == 1
        assert await call.refused("post_message", **approval) == ("invalid_transition", "awaiting_reviewer")
        assert "late.py" in (await call("get_session", session_id=id))["brief"]
        assert (await call("post_message", **approval))["status"] == "agreed"


async def test_an_approval_by_hand_of_several_parts_names_what_its_brief_did_not_hold(world):
    write_parts(world, 2)
    id = manual.start()
    async with connected(world, "reviewer") as call:
        brief = (await call("get_session", session_id=id))["brief"]
        session = await call("post_message", session_id=id, role="reviewer", body="Fine.", verdict="approve")
    assert "+value_1_0" in brief and "+value_2_0" not in brief
    assert (flags(session), session["skipped"][0]["path"]) == ([("not_all_shown", 1, None)], "pkg/part2.py")
    assert world.run("check").code == 1


async def test_an_answer_by_hand_cannot_speak_for_a_panel(world):
    id = manual.start(choice=AgentChoice(reviewer="codex,claude"))
    async with connected(world, "reviewer") as call:
        refusal = await call.refused("post_message", session_id=id, role="reviewer", body="Fine.", verdict="approve")
    assert refusal == ("invalid_transition", "awaiting_reviewer")
