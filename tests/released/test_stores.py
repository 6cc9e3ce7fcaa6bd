"""A store that a release wrote can be read whole."""

import pytest

from review_negotiator.core import api
from tests.released.stored import STORES, contents, install, known_part

RELEASES = sorted(path.stem for path in STORES.glob("*.sqlite3"))


@pytest.mark.parametrize("release", RELEASES or [None])
def test_a_released_store_opens_whole(empty_world, release):
    then = install(empty_world, release)
    for session in then["sessions"].values():
        session.pop("consensus", None)  # `api` can't read runs, so they are checked through the command
    expected = {"theme": then["theme"], "sessions": then["sessions"]}
    assert known_part(contents(), expected) == expected


@pytest.mark.parametrize("release", RELEASES)
def test_every_session_of_a_released_store_can_be_closed(empty_world, release):
    ids = install(empty_world, release)["sessions"]
    assert {api.close(id).session.status for id in ids} == {"closed"}


def test_the_first_stores_consensus_run_still_names_its_plan(empty_world):
    ((name, plan),) = install(empty_world, "0.1.0")["sessions"]["r2xsnd"]["consensus"]
    run = empty_world.run("wait", "4c783d0e7344", "--json").json
    assert (run["feature_name"], str(empty_world.repo / run["path"])) == (name, plan)
