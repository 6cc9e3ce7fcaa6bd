"""What the commands print as JSON, how they exit, and what they ask of agents."""

from collections import Counter

import pytest

from tests.released.pinning import broken, living_in, pinned
from tests.released.shapes import misfits
from tests.released.tour import Tour

OUTPUTS, SCHEMAS = pinned("outputs"), pinned("agent-schemas")
EXIT_CODES = {
    0: [
        "auto, agreed",
        "consult, advised",
        "turn, changes requested",
        "wait, closed after agreement",
        "review, detached",
        "review, dry run",
        "check, accepted",
        "setup, ready",
        "cancel, a consensus",
        *("post", "post, dry run", "post, again"),
        *("consensus", "publish", "decide", "extend", "export", "list", "show", "cancel", "close", "delete"),
    ],
    1: [
        "reply, failed",
        "turn, failed",
        "wait, cancelled",
        "wait, closed without a verdict",
        "wait, a cancelled consensus",
        "check, never reviewed",
        "check, edited since",
        "setup, not ready",
        "consensus, failed",
    ],
    2: ["review, bad usage", "reply, out of turn", "show, no such session", "post, not approved"],
    10: ["review, changes requested"],
    11: ["reply, deadlocked", "wait, deadlocked"],
    130: ["wait, interrupted", "consensus, interrupted"],
}


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    with living_in(tmp_path_factory.mktemp("tour")) as world:
        return Tour(world)


@pytest.mark.parametrize("kind", OUTPUTS)
def test_an_output_keeps_every_field_with_its_type(tour, kind):
    assert broken(OUTPUTS[kind], tour.shapes()[kind], kind) == []


def test_every_command_prints_a_session_with_exactly_the_pinned_fields(tour):
    """A field that is only stored must not leak. To publish one, add it to pins/outputs.json."""
    steps = [step for step, kind in tour.kinds.items() if kind == "session"]
    faults = {step: misfits(tour.results[step].json, OUTPUTS["session"]) for step in steps}
    assert {step: found for step, found in faults.items() if found} == {}


def test_notify_hears_once_of_each_turn_that_is_news(tour):
    """Left out are the proposer's turn of `auto`, and the cancelled turns."""
    heard = Counter((it["role"], it["error"] or it["status"]) for it in tour.notifications)
    assert heard == {
        ("test", None): 2,
        ("reviewer", "awaiting_proposer"): 3,
        ("question", "awaiting_proposer"): 1,
        ("reviewer", "deadlocked"): 1,
        ("reviewer", "agreed"): 1,
        ("reviewer", "advised"): 1,
        ("reviewer", "bad_answer"): 1,
        ("reviewer", "model_unavailable"): 1,
        ("consensus", None): 1,
        ("consensus", "not_installed"): 1,
    }


def test_list_prints_an_array_of_sessions(tour):
    assert [misfits(session, OUTPUTS["session"]) for session in tour.results["list"].json] == [[], [], []]


@pytest.mark.parametrize("code", EXIT_CODES)
def test_an_exit_code_keeps_its_meaning(tour, code):
    assert {step: tour.results[step].code for step in EXIT_CODES[code]} == dict.fromkeys(EXIT_CODES[code], code)


@pytest.mark.parametrize("agent", SCHEMAS)
def test_an_agent_is_asked_for_exactly_the_pinned_fields(tour, agent):
    assert tour.schemas()[agent] == SCHEMAS[agent]
