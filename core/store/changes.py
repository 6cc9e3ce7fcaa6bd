"""Each round's content and patches. They are kept here so that they outlive the branch."""

import zlib

from ..snapshots.patches import Capture, FileChange, Span
from .db import Db

_SNAPSHOT = "SELECT id FROM snapshots WHERE session_id = ? AND round = ?"


def save(db: Db, session_id: str, round: int, capture: Capture) -> None:
    db.execute("DELETE FROM snapshots WHERE session_id = ? AND round = ?", (session_id, round))
    snapshot_id = db.execute(
        "INSERT INTO snapshots (session_id, round, content) VALUES (?, ?, ?)",
        (session_id, round, capture.content),
    ).lastrowid
    for span, patches in (("whole", capture.whole), ("since", capture.since)):
        for file, patch in patches:
            file_id = db.execute(
                "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (snapshot_id, span, *file[:-1]),
            ).lastrowid
            db.execute("INSERT INTO patches VALUES (?, ?)", (file_id, zlib.compress(patch, 1)))


def content(db: Db, session_id: str, round: int) -> bytes:
    query = "SELECT content FROM snapshots WHERE session_id = ? AND round = ?"
    return bytes(db.execute(query, (session_id, round)).fetchone()[0])


def files(db: Db, session_id: str, round: int, span: Span) -> list[FileChange]:
    rows = db.execute(
        f"""SELECT path, old_path, status, additions, deletions, old_mode, new_mode, rows, id
            FROM files WHERE snapshot_id = ({_SNAPSHOT}) AND span = ? ORDER BY id""",
        (session_id, round, span),
    )
    return [FileChange._make(row) for row in rows]


def patch(db: Db, file: FileChange, most: int = 0) -> bytes:
    """All of it, or its first `most` bytes. Empty if its snapshot has since been replaced or deleted."""
    row = db.execute("SELECT patch FROM patches WHERE file_id = ?", (file.id,)).fetchone()
    return zlib.decompressobj().decompress(row[0], most) if row else b""
