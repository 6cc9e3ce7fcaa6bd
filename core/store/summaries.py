"""What the store's columns say of a repository's sessions, with no document read.

A shell's prompt may run this for every command, so it must not import pydantic.
"""

import json
from typing import NamedTuple

from ..git.location import Location, work_trees
from .database import Connection


class Summary(NamedTuple):
    id: str
    repo_root: str
    git_dir: str | None
    branch: str | None
    urgency: int


def newest_first(db: Connection, location: Location | None, limit: int | None) -> list[Summary]:
    """List the sessions of all the work trees of a repository, or of a folder outside git, or else every session."""
    where, values = _covered_by(location)
    query = f"SELECT id, repo_root, git_dir, branch, urgency FROM sessions WHERE {where} ORDER BY seq DESC LIMIT ?"
    return [Summary._make(row) for row in db.execute(query, (*values, limit or -1))]


def is_all_finished(db: Connection, location: Location) -> bool:
    """Rule out quickly that anything here needs the user or is running. If this is false, `attention` decides."""
    where, values = _covered_by(location)
    is_the_latest = "seq = (SELECT max(seq) FROM turns AS other WHERE other.session_id = turns.session_id)"
    query = f"""SELECT 1 FROM sessions WHERE {where} AND urgency > 0
                UNION ALL
                SELECT 1 FROM turns WHERE folder IN (SELECT value FROM json_each(?))
                    AND (state = 'running' OR (state = 'failed' AND (session_id IS NULL OR {is_the_latest})))"""
    return db.execute(query, (*values, json.dumps(work_trees(location)))).fetchone() is None


def _covered_by(location: Location | None) -> tuple[str, list[str]]:
    if location is None:
        return "TRUE", []
    # Each half reads an index alone, so only the rows within a limit are touched.
    where = "seq IN (SELECT seq FROM sessions WHERE git_dir = ? UNION ALL SELECT seq FROM sessions WHERE repo_root = ?)"
    return where, [str(location.common_dir or ""), str(location.root)]
