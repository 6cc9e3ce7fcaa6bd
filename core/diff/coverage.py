"""Deciding whether a reviewer who was shown one patch has also seen everything in another."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from .changes import FileChange, Patches
from .patch import FilePatch, RowKind

_CHANGED = (RowKind.ADDED, RowKind.REMOVED)


def unseen_files(needed: Patches, shown: Patches) -> list[str]:
    """List the files in which `needed` changes something that `shown` does not.

    The two may start from different bases, but must end at the same content.
    """
    shown_by_path = {file.path: (file, patch) for file, patch in shown}
    unseen = []
    for file, patch in needed:
        shown_file, shown_patch = shown_by_path.get(file.path, (None, b""))
        if not (shown_file and _is_same_kind_of_change(file, shown_file) and edits_within(patch, shown_patch)):
            unseen.append(file.path)
    return unseen


def _is_same_kind_of_change(needed: FileChange, shown: FileChange) -> bool:
    if needed.status == "modified":
        return needed.old_mode in (needed.new_mode, shown.old_mode) or shown.status == "added"
    return (needed.status, needed.old_path) == (shown.status, shown.old_path)


def edits_within(needed: bytes, shown: bytes) -> bool:
    """Tell whether each run of changed lines in `needed` lies inside a run in `shown`.

    The shown run must cover the same new lines, and must remove at least the same old lines.
    """
    if needed == shown:
        return True
    shown_runs = _changed_runs(shown)
    outer = next(shown_runs, None)
    for run in _changed_runs(needed):
        while outer and outer.stop < run.stop:
            outer = next(shown_runs, None)
        if outer is None or outer.start > run.start or not run.removed <= outer.removed:
            return False
        outer.removed.subtract(run.removed)
    return True


class _ChangedRun(NamedTuple):
    """Adjacent removed lines, and the new lines from `start` up to `stop` that replace them."""

    start: int
    stop: int
    removed: Counter[str]


def _changed_runs(patch: bytes) -> Iterator[_ChangedRun]:
    parsed = FilePatch(patch)
    all_rows = (row for row in map(parsed.row, range(len(parsed))) if row.kind != RowKind.NOTE)
    for is_changed, run in groupby(all_rows, key=lambda row: row.kind in _CHANGED):
        if is_changed:
            rows = list(run)
            removed = Counter(row.text for row in rows if row.kind == RowKind.REMOVED)
            start = rows[0].new
            yield _ChangedRun(start, start + len(rows) - removed.total(), removed)
