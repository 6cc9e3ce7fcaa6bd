"""The stores that releases wrote, and how to put one in a world."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from review_negotiator.core import turn_control
from review_negotiator.core.usecases import personal, queries
from tests.support.store import current_store

STORES = Path(__file__).with_name("stores")
FILE = "scratchpad.sqlite3"
NEUTRAL = "/tmp/example"  # stands for the world's folder in every checked-in store


def relocate(store, old, new):
    with closing(sqlite3.connect(store, isolation_level=None)) as db:
        columns = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        for table, column in db.execute(f"{columns} AND c.type = 'TEXT'").fetchall():
            db.execute(f'UPDATE "{table}" SET "{column}" = replace("{column}", ?, ?)', (str(old), str(new)))
        db.execute("VACUUM")  # or the old paths would linger in free pages


def dump(file):
    with closing(sqlite3.connect(file)) as db:
        return db.execute("PRAGMA user_version").fetchone(), list(db.iterdump())


def install(world, name):
    """Give the world a copy of a store. Returns what its release read from it."""
    world.state.mkdir()
    shutil.copy(STORES / f"{name}.sqlite3", world.state / FILE)
    relocate(world.state / FILE, NEUTRAL, world.folder)
    return json.loads((STORES / f"{name}.json").read_text().replace(NEUTRAL, str(world.folder)))


def contents():
    """All that the use cases can read from the store, in its public form."""
    found = {"theme": personal.preference(current_store(), "theme"), "sessions": {}}
    for view in queries.listing(current_store(), None)[0]:
        session, draft = view.session, personal.draft(current_store(), view.id)
        rounds = [(round, span) for round in range(1, session.round + 1) for span in ("whole", "since")]
        found["sessions"][view.id] = {
            "session": view.as_json(),
            "patches": [
                [queries.patch(current_store(), file).decode() for file in queries.files(current_store(), view.id, *at)]
                for at in rounds
            ],
            "progress": [
                [list(step) for step in turn_control.progress(current_store(), turn.id)] for turn in view.turns
            ],
            "draft": draft and draft.model_dump(),
            "plan": queries.plan(current_store(), session) if session.kind == "plan" else None,
        }
    return json.loads(json.dumps(found))


def known_part(now, then):
    """A later release may add fields."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: known_part(now[key], then[key]) for key in now if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [known_part(*pair) for pair in zip(now, then, strict=True)]
    return now


def restore_repository(world, name, files):
    """The repository that a store's sessions are about, with these files uncommitted on its branch."""
    world.git("init", "-qb", "unborn")
    world.git("fetch", "-q", STORES / f"{name}.bundle", "refs/heads/*:refs/heads/*")
    world.git("switch", "-q", "feature")
    for path, text in files.items():
        world.write(path, text)


def format_2_session(exclude, author, skipped):
    """The document of a session that release 0.2 agreed, with these values put in."""
    id = json.loads((STORES / "format-2.json").read_text())["cases"]["agreed"]["id"]
    with closing(sqlite3.connect(f"file:{STORES}/format-2.sqlite3?immutable=1", uri=True)) as db:
        document = json.loads(db.execute("SELECT document FROM sessions WHERE id = ?", (id,)).fetchone()[0])
    document["exclude"], document["messages"][0]["author"], document["snapshots"][0]["skipped"] = (
        exclude,
        author,
        skipped,
    )
    return document
