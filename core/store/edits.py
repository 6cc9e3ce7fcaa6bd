"""What each round did to each file, so that the gate finds a file's reviews without reading every session."""

from collections.abc import Iterable
from typing import NamedTuple

from ..diff.changes import Edit
from .database import Connection

_COLUMNS = "path, old_path, old, new, line_sum, renamed_to"
_OF_A_ROUND = "(SELECT id FROM snapshots WHERE session_id = ? AND round = ?)"


class Reviewed(NamedTuple):
    """An edit in a round whose content has had a verdict."""

    edit: Edit
    session_id: str
    round: int
    order: int  # higher for a later verdict


class Citation(NamedTuple):
    """A file that has a finding of some session, with a verdict of that session."""

    file: str
    session_id: str
    digest: str  # of the content that the verdict was on
    order: int


def save(db: Connection, session_id: str, round: int, digest: str, edits: Iterable[Edit]) -> None:
    """Does nothing if the round has its edits already."""
    query = "SELECT id FROM snapshots WHERE session_id = ? AND round = ? AND digest IS NULL"
    if row := db.execute(query, (session_id, round)).fetchone():
        db.execute("UPDATE snapshots SET digest = ? WHERE id = ?", (digest, row[0]))
        db.executemany("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?)", ((row[0], *edit) for edit in edits))


def of_round(db: Connection, session_id: str, round: int) -> list[Edit]:
    rows = db.execute(f"SELECT {_COLUMNS} FROM edits WHERE snapshot_id = {_OF_A_ROUND}", (session_id, round))
    return [Edit._make(row) for row in rows]


def of_file(db: Connection, git_dir: str, path: str, limit: int) -> list[Reviewed]:
    """In any work tree of a repository, the latest verdict first. Advice is no verdict."""
    rows = db.execute(
        f"""SELECT {_COLUMNS}, snapshots.session_id, round, verdicts.seq
            FROM edits
            CROSS JOIN snapshots ON snapshots.id = snapshot_id
            CROSS JOIN verdicts ON verdicts.digest = snapshots.digest AND verdicts.session_id = snapshots.session_id
            CROSS JOIN sessions ON sessions.id = snapshots.session_id
            WHERE path = ? AND git_dir = ? AND NOT is_advice
            ORDER BY snapshot_id DESC LIMIT ?""",
        (path, git_dir, limit),
    )
    found = [Reviewed(Edit._make(edit), session_id, round, order) for *edit, session_id, round, order in rows]
    return sorted(found, key=lambda reviewed: reviewed.order, reverse=True)


def citations(db: Connection, git_dir: str, after: int) -> list[Citation]:
    """Those of the verdicts since one, in any work tree of a repository. The file need not be in the round's patch."""
    rows = db.execute(
        """SELECT DISTINCT json_extract(place.value, '$.file') AS file, sessions.id, verdicts.digest, verdicts.seq
           FROM verdicts
           CROSS JOIN sessions ON sessions.id = session_id
           CROSS JOIN json_each(document, '$.findings') AS finding
           CROSS JOIN json_each(finding.value, '$.places') AS place
           WHERE verdicts.seq > ? AND git_dir = ? AND NOT is_advice AND file IS NOT NULL
           ORDER BY verdicts.seq""",
        (after, git_dir),
    )
    return list(map(Citation._make, rows))


def rounds_without(db: Connection, git_dir: str, branch: str | None, sessions: int) -> list[tuple[str, int]]:
    """Release 0.1 listed no edits. These are its rounds, among a branch's latest sessions."""
    query = """SELECT session_id, round FROM snapshots WHERE digest IS NULL AND session_id IN
               (SELECT id FROM sessions WHERE git_dir = ? AND branch IS ? ORDER BY seq DESC LIMIT ?)"""
    return list(db.execute(query, (git_dir, branch, sessions)))
