"""Each round's content, patches and edits. They are kept here so that they outlive the branch."""

from sqlite3 import Blob

from ..diff.changes import Capture, FileChange, PatchSet, compress, decompress
from ..model.source import Span
from . import gate_index, sessions
from .database import Connection

_FILES_OF_A_SPAN = f"snapshot_id = {gate_index.SNAPSHOT_OF_A_ROUND} AND span = ?"


def save(db: Connection, session_id: str, round: int, capture: Capture) -> None:
    db.execute("DELETE FROM snapshots WHERE session_id = ? AND round = ?", (session_id, round))
    snapshot_id = db.execute(
        "INSERT INTO snapshots (session_id, round, content, digest) VALUES (?, ?, ?, ?)",
        (session_id, round, capture.content, capture.snapshot.digest),
    ).lastrowid
    db.executemany("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?)", ((snapshot_id, *edit) for edit in capture.edits))
    for span, patches in (("whole", capture.whole), ("since", capture.since)):
        for file, patch in patches:
            file_id = db.execute(
                """INSERT INTO files VALUES (NULL, :snapshot_id, :span, :path, :old_path, :status,
                       :additions, :deletions, :old_mode, :new_mode, :rows)""",
                {"snapshot_id": snapshot_id, "span": span, **file._asdict()},
            ).lastrowid
            db.execute("INSERT INTO patches VALUES (?, ?)", (file_id, compress(patch)))


def content(db: Connection, session_id: str, round: int) -> bytes:
    with open_content(db, session_id, round) as stream:
        return stream.read()


def open_content(db: Connection, session_id: str, round: int) -> Blob:
    """Open a round's content as a stream, which works until the transaction ends."""
    row = db.execute("SELECT id FROM snapshots WHERE session_id = ? AND round = ?", (session_id, round)).fetchone()
    if row is None:
        raise sessions.not_found(session_id)
    return db.blobopen("snapshots", "content", row[0], readonly=True)


def files(db: Connection, session_id: str, round: int, span: Span) -> list[FileChange]:
    rows = db.execute(
        f"""SELECT path, old_path, status, additions, deletions, old_mode, new_mode, rows, id
            FROM files WHERE {_FILES_OF_A_SPAN} ORDER BY id""",
        (session_id, round, span),
    )
    return [FileChange._make(row) for row in rows]


def patch_set(db: Connection, session_id: str, round: int, span: Span) -> PatchSet:
    rows = db.execute(
        f"SELECT file_id, patch FROM files JOIN patches ON file_id = id WHERE {_FILES_OF_A_SPAN}",
        (session_id, round, span),
    )
    return PatchSet(round, span, files(db, session_id, round, span), dict(rows))


def patch(db: Connection, file: FileChange) -> bytes:
    """Return a file's patch. It is empty if the snapshot was replaced or deleted."""
    row = db.execute("SELECT patch FROM patches WHERE file_id = ?", (file.id,)).fetchone()
    return decompress(row[0]) if row else b""
