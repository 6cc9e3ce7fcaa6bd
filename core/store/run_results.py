"""What came of each claim on each content, in the order in which they were run, whichever session ran them."""

from ..model.finding import Run
from ..model.records import RunResult
from .database import Connection


def save(db: Connection, session_id: str, finding: str | None, run: Run) -> None:
    if run.result != "could_not_run":
        db.execute(
            """REPLACE INTO run_results (session_id, digest, finding, command, round, has_failed)
               VALUES (?, ?, ?, ?, ?, ?)""",
            (session_id, run.digest, finding or "", run.command, run.round, run.result == "failed"),
        )


def on_content(db: Connection, git_dir: str, digest: str) -> list[RunResult]:
    """Return the results of every run on this content, the latest first."""
    rows = db.execute(
        """SELECT id, finding, command, round, has_failed FROM run_results CROSS JOIN sessions ON id = session_id
           WHERE run_results.digest = ? AND git_dir = ? ORDER BY run_results.seq DESC""",
        (digest, git_dir),
    )
    return [RunResult(id, finding, command, round, bool(failed)) for id, finding, command, round, failed in rows]
