"""Reading beyond the stored patches: whole files as a round judged them, and the user's edits since.

The dashboard imports this module before its first paint, so git is imported only by the functions that need it.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..base import limits
from ..base.encodings import text_lines
from ..diff.changes import PLAN_NAME, MyEdits, as_patch_set
from ..diff.patch import FilePatch
from ..errors import Refusal
from ..model.finding import Finding, Place
from ..model.session import Session
from ..store import gate_index
from ..store.database import Store
from . import queries

_SHA1_DIGITS = 40


def file_lines(store: Store, session: Session, round: int, path: str | None) -> list[str]:
    """Return a file's lines as a round judged them. Without a path, return the plan's."""
    content = _read_if_unchanged(store, session, round, path) if path else None
    if content is not None:  # this is several times as fast as loading git and unpacking the snapshot
        return text_lines(content)
    lines = _stored_lines(store, session, round, path)
    if lines is None:
        raise Refusal("bad_input", f"The content of {path} is not in round {round}'s snapshot, nor in the repository.")
    return lines


def reviewed_lines(store: Store, session: Session, round: int, path: str | None) -> list[str]:
    """Return a file's lines in a round without carriage returns, or no lines if the round lacks the file."""
    return [line.removesuffix("\r") for line in _stored_lines(store, session, round, path) or []]


def _stored_lines(store: Store, session: Session, round: int, path: str | None) -> list[str] | None:
    from .. import sources

    with sources.reader_for(store, session).files(cites_files=path is not None, round=round) as files:
        return files.lines(path, "new")


def _read_if_unchanged(store: Store, session: Session, round: int, path: str) -> bytes | None:
    """Return the work tree's copy of a file, if git would give it the id that the round recorded."""
    with store.reading() as db:
        version = next(
            (edit.new for edit in gate_index.edits_of_round(db, session.session_id, round) if edit.path == path), ""
        )
    recorded_id, file = version.rpartition(" ")[2], Path(session.repo_root, path)
    with suppress(OSError):
        if recorded_id and file.is_file() and file.stat().st_size <= limits.FILE_BYTES:
            content = file.read_bytes()
            algorithm = "sha1" if len(recorded_id) == _SHA1_DIGITS else "sha256"
            blob_id = hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
            return content if blob_id.hexdigest() == recorded_id else None
    return None


# Following a reviewed line through later edits


def current_line(store: Store, session: Session, round: int, place: Place, text: str) -> int:
    """Find a place's line in `text`, a later state of its file. If the line is gone, return where it was."""
    line = _line_on_new_side(store, session, round, place)
    old_lines = reviewed_lines(store, session, round, place.file)
    if not old_lines:
        return line
    new_lines, patch = _split_lines(text), patch_between(old_lines, text)
    moved_to, survived = patch.follow(line)
    if not survived and line <= len(old_lines):
        code = old_lines[line - 1].strip()
        same_code = [number for number in patch.added_lines if new_lines[number - 1].strip() == code]
        if len(same_code) == 1:  # the line was moved or indented
            return same_code[0]
    return max(1, min(moved_to, len(new_lines)))


def patch_between(old_lines: list[str], text: str) -> FilePatch:
    """Return the patch from a file's reviewed lines to its later text, ignoring line ends."""
    from ..git import diffs

    patches = diffs.diff_texts("file", "\n".join(old_lines), "\n".join(_split_lines(text)))
    return FilePatch(patches[0][1] if patches else b"")


def _split_lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def _line_on_new_side(store: Store, session: Session, round: int, place: Place) -> int:
    line = place.line or 1
    if place.side == "old":
        for file in queries.files(store, session.session_id, round, "whole"):
            if file.path == place.file:
                line, _ = FilePatch(queries.patch(store, file)).follow(line)
    return line


# The user's edits since the current round


def my_edits(store: Store, session: Session, revised_plan: str | None = None) -> MyEdits:
    from .. import sources

    patches = sources.reader_for(store, session).edits(revised_plan)
    by_old_path = {file.old_path: patch for file, patch in patches}
    touched = set()
    for finding in session.open_findings:
        place = finding.places.get(session.round)
        patch = by_old_path.get(place.file or PLAN_NAME) if place else None
        if place is None or patch is None:
            continue
        is_about_whole_file = place.line is None
        if is_about_whole_file or FilePatch(patch).changes(_quoted_lines(store, session, finding, place)):
            touched.add(finding.id)
    return MyEdits(as_patch_set(patches, session.round), frozenset(touched))


def _quoted_lines(store: Store, session: Session, finding: Finding, place: Place) -> range:
    """Return the numbers of the lines that a finding quotes or, if they are gone, of the line where they were."""
    first = _line_on_new_side(store, session, session.round, place)
    if place.side == "old" or place.outdated or not finding.quote_was_found:
        return range(first, first + 1)
    length = len(place.quoted) or finding.quoted_line_count
    return range(first, first + length)


def last_edited(session: Session, paths: Iterable[str]) -> float:
    """Return the time of the latest change to these files or folders. This is a cheap hint, which runs no git."""
    if session.source.kind == "worktree":
        watched = [Path(session.repo_root, path) for path in paths]
    elif session.source.kind == "staged" and session.git_dir:
        watched = [Path(session.git_dir, "index"), *Path(session.git_dir).glob("worktrees/*/index")]
    else:
        watched = [Path(session.plan_path)] if session.plan_path else []
    return max(map(_changed_at, watched), default=0.0)


def _changed_at(path: Path) -> float:
    for file_or_folder in (path, path.parent):  # a deletion shows only in the folder's time
        with suppress(OSError, ValueError):
            return file_or_folder.lstat().st_ctime
    return 0.0
