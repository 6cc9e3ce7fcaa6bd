"""Converting a store of an earlier format happens whole or not at all."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.store.database import Store
from review_negotiator.core.usecases import queries, scheduling
from tests.released.stored import contents, dump, install, known_part

pytestmark = pytest.mark.parametrize("release", ["0.1.0-unfinished", "format-2"])

# Kills the process as it begins its Nth statement, or prints how many there were.
KILLED_AT_A_STATEMENT = """
import os, signal, sqlite3, sys
from review_negotiator.core.store.database import Store

statements, connect = [], sqlite3.connect

def count(statement):
    statements.append(statement)
    if len(statements) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)

def traced(*args, **options):
    db = connect(*args, **options)
    db.execute("PRAGMA cache_size = 1")  # so that unfinished work reaches the disk
    db.set_trace_callback(count)
    return db

sqlite3.connect = traced
Store().connect()
print(statements.index("COMMIT") + 1)
"""


def layout(file):
    """Every table's columns, and every index and trigger."""
    with closing(sqlite3.connect(file)) as db:
        columns = """SELECT t.name, c.name, c.type, c."notnull", c.cid FROM sqlite_master t, pragma_table_info(t.name) c
                     WHERE t.type = 'table'"""
        others = "SELECT type, name, tbl_name FROM sqlite_master"
        return sorted(db.execute(columns)), sorted(db.execute(others))


def migrate(world, killed_at=0, **env):
    command = [sys.executable, "-Ic", KILLED_AT_A_STATEMENT, str(killed_at)]
    return subprocess.run(command, env=world.env | env, capture_output=True, text=True)


def test_a_migrated_store_has_the_tables_of_a_new_one(empty_world, release):
    install(empty_world, release)
    new = Store(empty_world.folder / "new")
    for store in (new, empty_world.store):
        with store.reading() as db:
            assert db.execute("PRAGMA foreign_key_check").fetchall() == []
    assert layout(empty_world.store.file) == layout(new.file)


def test_a_migration_that_is_killed_at_any_point_loses_nothing(empty_world, release):
    then = install(empty_world, release)
    before, spare = dump(empty_world.store.file), empty_world.folder / "spare"
    spare.mkdir()
    Store(spare).file.write_bytes(empty_world.store.file.read_bytes())
    commit = int(migrate(empty_world, NEGOTIATOR_HOME=str(spare)).stdout)
    for statement in [*range(5, commit, commit // 8), commit]:
        assert migrate(empty_world, statement).returncode == -signal.SIGKILL
        assert dump(empty_world.store.file) == before
    assert known_part(contents()["sessions"], then["sessions"]) == then["sessions"]


def test_a_store_with_a_damaged_session_is_refused_untouched(empty_world, release):
    id = install(empty_world, release)["cases"]["agreed"]["id"]
    with closing(sqlite3.connect(empty_world.store.file, isolation_level=None)) as db:
        db.execute("UPDATE sessions SET document = json_remove(document, '$.messages') WHERE id = ?", (id,))
    before = dump(empty_world.store.file)
    refusal = empty_world.run("list", "--json").json
    assert (refusal["error"], id in refusal["message"]) == ("store_unavailable", True)
    assert dump(empty_world.store.file) == before


def test_an_agent_cannot_replace_the_reviewer_that_objected_in_an_earlier_release(empty_world, release):
    id = install(empty_world, release)["cases"]["drafted"]["id"]
    with pytest.raises(Refusal, match="Only a person"):
        scheduling.check_choice(queries.get(empty_world.store, id), AgentChoice(reviewer="claude"), "claude")
