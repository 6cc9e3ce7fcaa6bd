import hashlib
import json
import os
import resource
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from review_negotiator.core import api
from review_negotiator.core.consensus import runs
from review_negotiator.core.store import db
from tests.support import by_hand
from tests.support.world import finish

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.sqlite3"))


def contents():
    """All that can be read from the store, in its public form."""
    found = {"theme": api.preference("theme"), "sessions": {}}
    for view in api.listing(None)[0]:
        session, draft = view.session, api.draft(view.id)
        rounds = [(round, span) for round in range(1, session.round + 1) for span in ("whole", "since")]
        found["sessions"][view.id] = {
            "session": view.as_json(),
            "patches": [[api.patch(file).decode() for file in api.files(view.id, *at)] for at in rounds],
            "progress": [[list(step) for step in api.progress(turn.id)] for turn in view.turns],
            "draft": draft and draft.model_dump(),
            "plan": api.plan(session) if session.kind == "plan" else None,
            "consensus": [[run.task.name, str(run.task.plan)] for run in runs.recent(Path(session.repo_root), 9)],
        }
    return json.loads(json.dumps(found))


def known_part(now, then):
    """A later release may add fields."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: known_part(now.get(key), then[key]) for key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [known_part(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("release", RELEASES or [None], ids=lambda path: path and path.stem)
def test_a_store_written_by_a_release_opens_whole_and_takes_new_moves(empty_world, release):
    empty_world.state.mkdir()
    shutil.copy(release, empty_world.state / db.FILE)
    expected = json.loads(release.with_suffix(".json").read_text())
    assert known_part(contents(), expected) == expected
    assert {api.close(id).session.status for id in expected["sessions"]} == {"closed"}


def test_a_store_from_a_newer_release_is_refused_untouched(world):
    world.run("list")
    path = world.state / db.FILE
    with closing(sqlite3.connect(path)) as store:
        store.execute("PRAGMA user_version = 999")
    before = hashlib.sha256(path.read_bytes()).digest()
    for command in ("list", "review"):
        assert world.run(command, "--json").json["error"] == "store_too_new"
    assert hashlib.sha256(path.read_bytes()).digest() == before


def test_a_file_that_is_no_store_is_named_and_kept(world):
    world.state.mkdir()
    (world.state / db.FILE).write_text("not a database, but long enough to look like one " * 9)
    assert "is damaged" in world.run("list").err and (world.state / db.FILE).read_text().startswith("not a")


def test_the_state_is_private_and_many_first_users_at_once_all_get_in(world):
    first_users = [world.spawn("list") for _ in range(6)]
    assert [finish(process).code for process in first_users] == [0] * 6
    assert world.state.stat().st_mode & 0o777 == 0o700


def test_deleting_a_session_frees_its_disk_space(world):
    def used():
        return sum(path.stat().st_size for path in world.state.rglob("*") if path.is_file())

    kept = by_hand.agreed()
    world.write("noise.bin", os.urandom(5 * 2**20))
    id = by_hand.start()
    assert used() > 5 * 2**20
    world.run("delete", id)
    assert used() < 2**19 and [view.id for view in api.listing(None)[0]] == [kept]


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_full_disk_or_a_read_only_state_folder_gets_a_clear_error_and_loses_nothing(world, fault):
    id = by_hand.objected(plan="A plan.")
    before = api.get(id).as_json()
    if fault == "full":  # no file may grow past this size
        options = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))}
    else:
        options = {"unprivileged": True}
        for path in (*world.state.iterdir(), world.state):
            path.chmod(0o500)
    result = world.run("reply", "-d", "pushback", "-m", "x" * 90_000, **options)
    for path in (world.state, *world.state.iterdir()):
        path.chmod(0o700)
    assert result.code == 2 and str(world.state) in result.err and "Nothing was changed" in result.err
    assert api.get(id).as_json() == before and by_hand.reply(id, "Again.", disposition="pushback").round == 2
