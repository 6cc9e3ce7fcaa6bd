"""An agent is steered to the branch's open review, and starting again clears no finding."""

from review_negotiator.core.usecases import moves, queries
from tests.support import manual
from tests.support.mcp_client import in_process
from tests.support.model_server import finding
from tests.support.world import FIXED

START = {"kind": "code", "opening_position": "Again."}


def ids(overview):
    return [entry["session_id"] for entry in overview]


async def test_a_new_session_names_the_open_one_and_what_it_inherited(world):
    first = manual.objected()
    async with in_process(world) as call:
        second = await call("start_session", **START)
        left_behind = await call("get_session", session_id=first)
    assert (second["already_open"], second["inherited"]) == (first, ["F1"])
    assert f"Inherited from {first}" in second["next"] and "close this session" not in second["next"]
    assert f"taken over by {second['session_id']}" in left_behind["next"]


async def test_a_consult_is_told_of_no_open_session(world):
    manual.objected()
    async with in_process(world) as call:
        consult = await call("start_session", **START, mode="advise")
    assert (consult["already_open"], consult["inherited"]) == (None, [])


async def test_an_agent_that_starts_again_after_an_agreement_is_sent_back_to_it(world):
    first = manual.agreed(max_rounds=1)
    world.write("calc.py", FIXED)
    async with in_process(world) as call:
        second = await call("start_session", **START)
        assert f"close this session, and call get_session on {first}" in second["next"]
        await call("close_session", session_id=second["session_id"])
        assert "post_message with disposition revised" in (await call("get_session", session_id=first))["next"]
        continued = await call("post_message", session_id=first, role="proposer", body="More.", disposition="revised")
    assert (continued["status"], continued["round"]) == ("awaiting_reviewer", 2)
    assert queries.find(world.store, None).id == first


async def test_an_agent_cannot_start_over_from_a_deadlock(world):
    manual.objected(max_rounds=1)
    async with in_process(world) as call:
        assert (await call.refused("start_session", **START))[0] == "invalid_transition"


async def test_closing_says_that_the_findings_stand(world):
    async with in_process(world) as call:
        assert "clears no finding" in (await call("close_session", session_id=manual.objected()))["next"]


async def test_the_list_tells_the_branchs_open_review_from_the_rest(world):
    moves.close(world.store, manual.agreed())
    superseded = manual.objected()
    current = manual.start()
    manual.agreed(mode="advise")
    world.git("switch", "-qc", "other", "main")
    world.write("other.py", "x = 1\n")
    manual.agreed()
    world.git("switch", "-q", "feature")
    async with in_process(world) as call:
        listing = await call("list_sessions")
    assert ids(listing["open_on_branch"]) == [current]
    assert ids(entry for entry in listing["overview"] if entry["superseded"]) == [superseded]


async def test_a_manual_reviewers_brief_has_the_findings_raised_since_its_session_began(world):
    waiting = manual.start()
    manual.objected(finding("Raised elsewhere"))
    async with in_process(world, "reviewer") as call:
        session = await call("get_session", session_id=waiting)
    assert "Raised elsewhere" in session["brief"] and session["findings"][0]["inherited_from"]
