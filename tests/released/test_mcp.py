import pytest

from tests.released.mcp_tour import McpTour
from tests.released.pinning import broken, living_in, pinned
from tests.released.shapes import misfits

TOOLS, EXTRAS, SESSION = pinned("mcp-tools"), pinned("mcp-results"), pinned("outputs")["session"]
ROLES = ("proposer", "reviewer")


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    with living_in(tmp_path_factory.mktemp("mcp")) as world:
        return McpTour(world)


@pytest.mark.parametrize("role", ROLES)
def test_each_tool_takes_what_it_took(tour, role):
    assert broken(TOOLS[role], tour.tools[role]) == []


def test_each_result_keeps_the_fields_that_it_adds_to_the_session(tour):
    assert broken(EXTRAS, tour.extras(SESSION)) == []


@pytest.mark.parametrize("step", [step for step in EXTRAS if not step.endswith(("running", "list_sessions"))])
def test_a_result_is_a_session_with_exactly_the_pinned_fields(tour, step):
    assert misfits(tour.results[step], SESSION | EXTRAS[step]) == []


@pytest.mark.parametrize("role", ROLES)
def test_a_turn_that_is_still_running_is_reported_in_short(tour, role):
    step = f"{role}: run_turn, still running"
    short = {path: types for path, types in SESSION.items() if path.startswith(("$.session_id", "$.status", "$.turn"))}
    assert misfits(tour.results[step], short | EXTRAS[step]) == []


@pytest.mark.parametrize("role", ROLES)
def test_a_listed_session_has_exactly_the_pinned_fields(tour, role):
    (session,) = tour.results[f"{role}: list_sessions"]["sessions"]
    assert misfits(session, SESSION) == []
