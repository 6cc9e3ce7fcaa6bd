"""A store that a release wrote can be read whole."""

import json
import sqlite3
from contextlib import closing

import pytest

from review_negotiator.core.model.draft import Draft
from review_negotiator.core.model.finding import TESTS
from review_negotiator.core.model.session import Session
from review_negotiator.core.model.turn import Turn
from review_negotiator.core.store.schema import FORMAT
from review_negotiator.core.usecases import moves, queries
from tests.released.stored import STORES, contents, install, known_part

RELEASES = sorted(path.stem for path in STORES.glob("*.sqlite3"))


@pytest.mark.parametrize("release", RELEASES or [None])
def test_a_released_store_opens_whole(empty_world, release):
    then = install(empty_world, release)
    for session in then["sessions"].values():
        session.pop("consensus", None)  # runs belong to no session, and have their own tests
    expected = {"theme": then["theme"], "sessions": then["sessions"]}
    assert known_part(contents(), expected) == expected


@pytest.mark.parametrize("release", RELEASES)
def test_every_session_of_a_released_store_can_be_closed(empty_world, release):
    ids = install(empty_world, release)["sessions"]
    assert {moves.close(empty_world.store, id).session.status for id in ids} == {"closed"}


def test_the_first_stores_consensus_run_still_names_its_plan(empty_world):
    ((name, plan),) = install(empty_world, "0.1.0")["sessions"]["r2xsnd"]["consensus"]
    run = empty_world.run("wait", "4c783d0e7344", "--json").json
    assert (run["feature_name"], str(empty_world.repo / run["path"])) == (name, plan)


def test_the_first_stores_consensus_run_is_listed_by_its_folder(empty_world):
    then = install(empty_world, "0.1.0")["sessions"]["r2xsnd"]["consensus"]
    assert [
        [run.job.name, str(run.job.plan_file)]
        for run in queries.consensus_runs(empty_world.store, empty_world.repo, 10)
    ] == then
    assert queries.consensus_runs(empty_world.store, empty_world.home, 10) == []


@pytest.mark.parametrize("release", RELEASES)
def test_each_step_of_a_released_store_has_the_author_of_its_message(empty_world, release):
    sessions = [queries.get(empty_world.store, id).session for id in install(empty_world, release)["sessions"]]
    findings = [(session, finding) for session in sessions for finding in session.findings if not finding.is_comment]
    steps = [(session, step) for session, finding in findings for step in finding.argument if step.author != TESTS]
    assert {step.role for _, step in steps} == {"proposer", "reviewer"}
    for session, step in steps:
        (message,) = (it for it in session.messages if (it.round, it.role) == (step.round, step.role))
        assert step.author and step.author in ({it.reviewer for it in message.readings} or {message.author})


@pytest.mark.parametrize("release", RELEASES)
def test_a_sessions_json_keeps_the_order_of_its_fields(empty_world, release):
    for id, then in install(empty_world, release)["sessions"].items():
        assert json.dumps(known_part(queries.get(empty_world.store, id).as_json(), then["session"])) == json.dumps(
            then["session"]
        )


SAVED_AGAIN = {
    "sessions": lambda document: Session.model_validate_json(document).model_dump_json(),
    "drafts": lambda document: Draft.model_validate_json(document).model_dump_json(),
    "turns": lambda document: Turn.model_validate_json(document).model_dump_json(),
}


def fields(document):
    """Every key in a JSON document, by its path."""
    if isinstance(document, list):
        return {path for entry in document for path in fields(entry)}
    if isinstance(document, dict):
        return {f"{key}/{path}" for key, value in document.items() for path in fields(value) | {""}}
    return set()


def test_the_newest_store_has_todays_format_and_every_field_of_todays_documents():
    """If it fails, a stored model has changed. CONTRIBUTING.md says what else that takes."""
    with closing(sqlite3.connect(f"file:{STORES / RELEASES[-1]}.sqlite3?immutable=1", uri=True)) as store:
        assert store.execute("PRAGMA user_version").fetchone() == (FORMAT,)
        for table, saved_again in SAVED_AGAIN.items():
            then = [document for (document,) in store.execute(f"SELECT document FROM {table}")]
            today = [json.loads(saved_again(document)) for document in then]
            assert then and fields(today) - fields(list(map(json.loads, then))) == set()
