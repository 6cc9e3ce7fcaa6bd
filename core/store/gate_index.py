"""The index that lets the gate find a file's reviews, and the runs on some content, without reading every session."""

from collections.abc import Iterable

from ..diff.changes import Edit
from ..model.finding import Run
from ..rules.verdicts import CitedFile, ReviewedEdit, RunResult
from .database import Connection

_COLUMNS = "path, old_path, old, new, line_sum, renamed_to"
SNAPSHOT_OF_A_ROUND = "(SELECT id FROM snapshots WHERE session_id = ? AND round = ?)"


def edits_of_round(db: Connection, session_id: str, round: int) -> list[Edit]:
    query = f"SELECT {_COLUMNS} FROM edits WHERE snapshot_id = {SNAPSHOT_OF_A_ROUND}"
    return [Edit._make(row) for row in db.execute(query, (session_id, round))]


def edits_of_file(db: Connection, git_dir: str, path: str, limit: int) -> list[ReviewedEdit]:
    """Return a file's most recent edits that got a verdict, in any work tree. Advice is no verdict."""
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
    return [ReviewedEdit(Edit._make(edit), session_id, round, order) for *edit, session_id, round, order in rows]


def had_findings_lately(db: Connection, git_dir: str, paths: Iterable[str], limit: int) -> bool:
    """Tell whether any session behind these files' last `limit` reviewed edits has had a finding."""
    ids = {reviewed.session_id for path in paths for reviewed in edits_of_file(db, git_dir, path, limit)}
    query = "SELECT 1 FROM sessions WHERE id = ? AND json_array_length(document, '$.findings')"
    return any(db.execute(query, (id,)).fetchone() for id in ids)


def cited_files(db: Connection, git_dir: str, after: int) -> list[CitedFile]:
    """Return the files that findings cite, for each verdict after `after`. They need not be in its patch."""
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
    return list(map(CitedFile._make, rows))


def is_indexed(db: Connection, session_id: str, round: int) -> bool:
    """Tell whether a round's edits are stored. Release 0.1 stored none."""
    query = "SELECT 1 FROM snapshots WHERE session_id = ? AND round = ? AND digest IS NOT NULL"
    return db.execute(query, (session_id, round)).fetchone() is not None


def unindexed_verdicts(db: Connection, git_dir: str, branch: str | None, limit: int) -> list[tuple[str, int, str, int]]:
    """Pair each unindexed round with each verdict of its session, for a branch's latest such sessions.

    A row has the session id, the round, and the verdict's digest and order.
    """
    rows = db.execute(
        """SELECT session_id, round, verdicts.digest, verdicts.seq
           FROM snapshots JOIN verdicts USING (session_id)
           WHERE snapshots.digest IS NULL AND NOT is_advice AND session_id IN (
               SELECT id FROM sessions
               WHERE git_dir = ? AND branch IS ?
                   AND EXISTS (SELECT 1 FROM snapshots WHERE session_id = sessions.id AND snapshots.digest IS NULL)
               ORDER BY seq DESC LIMIT ?)
           ORDER BY snapshots.id DESC""",
        (git_dir, branch, limit),
    )
    return list(rows)


def save_run(db: Connection, session_id: str, finding: str | None, run: Run) -> None:
    if run.result != "could_not_run":
        db.execute(
            """REPLACE INTO run_results (session_id, digest, finding, command, round, has_failed)
               VALUES (?, ?, ?, ?, ?, ?)""",
            (session_id, run.digest, finding or "", run.command, run.round, run.result == "failed"),
        )


def runs_on(db: Connection, git_dir: str, digest: str) -> list[RunResult]:
    """Return the results of every run on this content, the latest first."""
    rows = db.execute(
        """SELECT id, finding, command, round, has_failed FROM run_results CROSS JOIN sessions ON id = session_id
           WHERE run_results.digest = ? AND git_dir = ? ORDER BY run_results.seq DESC""",
        (digest, git_dir),
    )
    return [RunResult(id, finding, command, round, bool(failed)) for id, finding, command, round, failed in rows]
