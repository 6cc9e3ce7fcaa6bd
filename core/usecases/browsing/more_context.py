"""A whole file as a round judged it, for showing more context."""

import hashlib
from contextlib import suppress
from pathlib import Path

from ...base import limits
from ...base.encodings import text_lines
from ...errors import Refusal
from ...model.session import Session
from ...store import edits
from ...store.database import Store

_SHA1_DIGITS = 40


def file_lines(store: Store, session: Session, round: int, path: str | None) -> list[str]:
    """Whatever has happened to it since. Without a path, the plan."""
    if path and (content := _if_unchanged(store, session, round, path)) is not None:
        return text_lines(content)
    from . import judged_lines  # only now: to load git and unpack a snapshot takes several times as long

    stored = judged_lines.as_stored(store, session, round, path)
    if stored is None:
        raise Refusal("bad_input", f"The content of {path} is not in round {round}'s snapshot, nor in the repository.")
    return stored


def _if_unchanged(store: Store, session: Session, round: int, path: str) -> bytes | None:
    """The work tree's file, if git would give it the id that the round recorded."""
    with store.reading() as db:
        version = next((edit.new for edit in edits.of_round(db, session.session_id, round) if edit.path == path), "")
    recorded_id, file = version.rpartition(" ")[2], Path(session.repo_root, path)
    with suppress(OSError):
        if recorded_id and file.is_file() and file.stat().st_size <= limits.FILE_BYTES:
            content = file.read_bytes()
            algorithm = "sha1" if len(recorded_id) == _SHA1_DIGITS else "sha256"
            blob_id = hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
            return content if blob_id.hexdigest() == recorded_id else None
    return None
