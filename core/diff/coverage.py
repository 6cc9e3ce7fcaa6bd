"""Whether a reviewer who was shown one patch has thereby seen another."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from .changes import FileChange, Patches
from .patch import FilePatch, Row, RowKind


class _ChangedRun(NamedTuple):
    """Lines were removed at one place, and lines `start` up to `stop` of the new side stand there."""

    start: int
    stop: int
    removed: Counter[str]


def _rows(patch: bytes) -> Iterator[Row]:
    parsed = FilePatch(patch)
    return (row for row in map(parsed.row, range(len(parsed))) if row.kind != RowKind.NOTE)


def _edits(patch: bytes) -> Iterator[_ChangedRun]:
    for is_edit, run in groupby(_rows(patch), key=lambda row: row.kind in (RowKind.ADDED, RowKind.REMOVED)):
        if is_edit:
            rows = list(run)
            removed = Counter(row.text for row in rows if row.kind == RowKind.REMOVED)
            yield _ChangedRun(rows[0].new, rows[0].new + len(rows) - removed.total(), removed)


def unseen_files(needed: Patches, shown: Patches) -> list[str]:
    """The files in which `needed` does something that `shown` does not. Both lead to the same content."""
    by_path = {file.path: (file, patch) for file, patch in shown}
    paths = []
    for file, patch in needed:
        seen, seen_patch = by_path.get(file.path, (None, b""))
        if not (seen and _same_kind_of_change(file, seen) and edits_within(patch, seen_patch)):
            paths.append(file.path)
    return paths


def _same_kind_of_change(needed: FileChange, seen: FileChange) -> bool:
    if needed.status == "modified":
        return needed.old_mode in (needed.new_mode, seen.old_mode) or seen.status == "added"
    return (needed.status, needed.old_path) == (seen.status, seen.old_path)


def edits_within(needed: bytes, shown: bytes) -> bool:
    if needed == shown:
        return True
    shown_edits = _edits(shown)
    around = next(shown_edits, None)
    for edit in _edits(needed):
        while around and around.stop < edit.stop:
            around = next(shown_edits, None)
        if around is None or around.start > edit.start or not edit.removed <= around.removed:
            return False
        around.removed.subtract(edit.removed)
    return True


def follows_from(patch: bytes, *steps: bytes) -> bool:
    """Whether every line that a patch adds or removes is added or removed in one of these steps."""
    return _changed_lines(patch) <= sum(map(_changed_lines, steps), Counter[tuple[RowKind, str]]())


def _changed_lines(patch: bytes) -> Counter[tuple[RowKind, str]]:
    return Counter((row.kind, row.text) for row in _rows(patch) if row.kind in (RowKind.ADDED, RowKind.REMOVED))
