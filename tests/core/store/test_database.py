"""The store as a file on a disk."""

import gc
import hashlib
import os
import resource
import sqlite3
import threading
from contextlib import closing

import psutil
import pytest

from review_negotiator.core.store import database
from review_negotiator.core.usecases import moves, queries
from tests.support import manual
from tests.support.scope import refusal
from tests.support.world import finish


def test_a_store_from_a_newer_release_is_refused_untouched(world):
    world.run("list")
    path = world.state / database.FILE
    with closing(sqlite3.connect(path)) as store:
        store.execute("PRAGMA user_version = 999")
    before = hashlib.sha256(path.read_bytes()).digest()
    for command in ("list", "review"):
        assert world.run(command, "--json").json["error"] == "store_too_new"
    assert hashlib.sha256(path.read_bytes()).digest() == before


def test_a_file_that_is_no_store_is_refused_untouched(world):
    world.state.mkdir()
    (world.state / database.FILE).write_text("not a database, but long enough to look like one " * 9)
    assert "is damaged" in world.run("list").err
    assert (world.state / database.FILE).read_text().startswith("not a")


def test_a_record_that_cannot_be_read_is_refused_by_name(world):
    manual.objected()
    with world.store.writing() as db:
        db.execute("UPDATE sessions SET document = json_remove(document, '$.rounds')")
    refusal = world.run("show", "--json").json
    assert (refusal["error"], str(world.store.file) in refusal["message"]) == ("store_unavailable", True)


def test_the_state_folder_is_private(world):
    world.run("list")
    assert world.state.stat().st_mode & 0o777 == 0o700


def test_many_first_users_at_once_all_get_in(world):
    first_users = [world.spawn("list") for _ in range(6)]
    assert [finish(process).code for process in first_users] == [0] * 6


def test_deleting_a_session_frees_its_disk_space(world):
    def used():
        return sum(path.stat().st_size for path in world.state.rglob("*") if path.is_file())

    kept = manual.agreed()
    world.write("noise.bin", os.urandom(5 * 2**20))
    id = manual.start()
    assert used() > 5 * 2**20
    world.run("delete", id)
    assert used() < 2**19 and [view.id for view in queries.listing(world.store, None)[0]] == [kept]


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_write_that_the_disk_refuses_loses_nothing(world, fault):
    id = manual.objected(plan="A plan.")
    before = queries.get(world.store, id).as_json()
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
    assert (
        queries.get(world.store, id).as_json() == before
        and manual.reply(id, "Again.", disposition="pushback").round == 2
    )


def test_a_program_that_is_already_running_writes_nothing_once_a_newer_release_has_migrated(world):
    id = manual.objected()
    with closing(sqlite3.connect(world.state / database.FILE)) as store:
        store.execute("PRAGMA user_version = 999")
        assert refusal(moves.close, world.store, id).code == "store_too_new"
        assert store.execute("SELECT status FROM sessions").fetchall() == [("awaiting_proposer",)]


@pytest.mark.parametrize(
    "statement",
    [
        """INSERT INTO sessions (id, repo_root, git_dir, branch, status, urgency, digest, document)
           VALUES (:id, '', '', '', '', 0, '', '{}') ON CONFLICT (id) DO UPDATE SET document = excluded.document""",
        """INSERT INTO turns (id, session_id, folder, state, document) VALUES ('t', :id, '', '', '{}')
           ON CONFLICT (id) DO UPDATE SET document = excluded.document""",
    ],
    ids=["session", "turn"],
)
def test_the_first_release_cannot_write_although_it_checks_the_format_only_when_it_connects(world, statement):
    id = manual.objected()
    with closing(sqlite3.connect(world.store.file)) as db, pytest.raises(sqlite3.IntegrityError):
        db.execute(statement, {"id": id})


def test_a_thread_that_ends_leaves_no_file_open(world):
    def open_files_after_a_thread():
        thread = threading.Thread(target=queries.listing, args=[world.store, None])
        thread.start()
        thread.join()
        return psutil.Process().num_fds()

    gc.disable()
    try:
        counts = [open_files_after_a_thread() for _ in range(10)]
    finally:
        gc.enable()
    assert counts[-1] <= counts[0]
