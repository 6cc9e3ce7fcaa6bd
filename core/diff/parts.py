"""Cutting what a round must show into parts. Each changed line lands in one part, or its file is listed as left out."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ..base import limits
from ..base.encodings import is_source
from ..base.text import clip, count, one_line
from ..model.source import Division, Part, PartLimits, Piece, Skipped, Span, not_shown
from .changes import FileChange
from .patch import FilePatch, Row, RowKind

_BULKY_BYTES = 20_000  # of the patch of a file that is not known to be source
_LOCK_FILES = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum")
_DATA_ENDINGS = (
    *(".lock", ".lockfile", ".min.js", ".min.css", ".map", ".snap", ".svg", ".po"),
    *(".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".geojson", ".log"),
)


class ToShow(NamedTuple):
    span: Span
    file: FileChange
    patch: bytes
    start: int = 0  # the rows before it were shown in an earlier round


def is_data(path: str) -> bool:
    """
    >>> is_data("web/yarn.lock"), is_data("go.sum"), is_data("lock.py")
    (True, True, False)
    """
    name = posixpath.basename(path).lower()
    return name in _LOCK_FILES or name.endswith(_DATA_ENDINGS)


def divide(wanted: Iterable[ToShow], part_limits: PartLimits) -> tuple[Division, list[Skipped]]:
    """The parts, and the files that are not whole in them. Code comes first, and neighbours stay together."""
    parts: list[Part] = [[]]
    room = part_limits.part_size
    for entry in sorted(wanted, key=lambda entry: _order(entry, part_limits.part_size)):
        patch = FilePatch(entry.patch)
        indexes, sizes, _ = _measure_rows(patch)
        heading = heading_size(entry.file)
        for start, stop in _runs(patch, entry.start, max(0, part_limits.part_size - heading)):
            size = heading + sum(sizes[start:stop])
            if parts[-1] and (size > room or start > entry.start):
                parts.append([])
                room = part_limits.part_size
            line = patch.row(indexes[start]).new if start > entry.start else 1
            parts[-1].append(Piece(entry.span, entry.file.path, start, stop, line))
            room -= size
    shown, rest = parts[: part_limits.max_parts], parts[part_limits.max_parts :]
    skipped = not_shown(rest, f"past the limit of {count(part_limits.max_parts, 'part')}")
    return Division(limits=part_limits, parts=shown, needed=len(parts)), skipped


def _order(entry: ToShow, part_size: int) -> tuple[bool, bool, int, str, str]:
    """Sort data last, and before it the bulky files from the smallest up, so that none crowds out the code.

    A bulky file is usually generated, whatever its name. What has just changed comes before what an earlier round
    had no room for.
    """
    path, size = entry.file.path, len(entry.patch)
    is_bulky = size > (part_size if is_source(path) else _BULKY_BYTES)
    return is_data(path), entry.span != "since", size if is_bulky else 0, *posixpath.split(path)


def _runs(patch: FilePatch, start: int, room: int) -> Iterator[tuple[int, int]]:
    """Runs of rows that each fit, or are one row. A cut falls between hunks, if that leaves the run half full."""
    indexes, sizes, _ = _measure_rows(patch)
    if sum(sizes[start:]) > room:
        used, hunk, used_before_hunk = 0, start, 0
        for index in range(start, len(sizes)):
            if patch.kind(indexes[index]) == RowKind.HUNK:
                hunk, used_before_hunk = index, used
            if used + sizes[index] > room and used_before_hunk > room // 2:
                yield start, hunk
                start, used, used_before_hunk = hunk, used - used_before_hunk, 0
            if used + sizes[index] > room and index > start:
                yield start, index
                start, used, used_before_hunk = index, 0, 0
            used += sizes[index]
    yield start, len(sizes)


# A patch as a reviewer is shown it: each line with its number, so that a finding can cite it.
#
# A changed line that is too long for one prompt takes several rows here, so that a part can end inside it.


CONTEXT_CHARS = 2_000  # of an unchanged line. A changed one is shown whole
_CONTINUED = "…"  # starts each further row of a long line
_NOTE_CHARS = 80  # the most that a heading says of which patch and rows follow


def heading(file: FileChange) -> str:
    facts = [f"renamed from {file.old_path}" if file.status == "renamed" else file.status]
    if file.status == "added" and file.new_mode != "100644":
        facts.append(f"mode {file.new_mode}")
    elif file.status in ("modified", "renamed") and file.old_mode != file.new_mode:
        facts.append(f"mode {file.old_mode} → {file.new_mode}")
    return one_line(f"=== {file.path} ({', '.join(facts)})")


def heading_size(file: FileChange) -> int:
    return len(heading(file)) + _NOTE_CHARS


class _PromptRows(NamedTuple):
    """The rows that show a patch."""

    indexes: list[int]  # of each one's row in the patch
    sizes: list[int]  # the most characters that each takes
    columns: dict[int, int]  # where in its line a row starts, for those that continue one


@lru_cache(maxsize=1)  # a long file runs through many parts
def _measure_rows(patch: FilePatch) -> _PromptRows:
    """Measure the rows without numbering them."""
    shown = _PromptRows([], [], {})
    number_and_line_end = len(str(patch.end)) + 2
    for index, (length, is_change) in enumerate(patch.lengths()):
        characters = length - 1 if is_change else min(length - 1, CONTEXT_CHARS)  # without its mark
        shown.indexes.append(index)
        shown.sizes.append(number_and_line_end + 1 + min(characters, limits.LINE_CHARS))
        for column in range(limits.LINE_CHARS, characters, limits.LINE_CHARS):
            shown.columns[len(shown.indexes)] = column
            shown.indexes.append(index)
            shown.sizes.append(number_and_line_end + 1 + len(_CONTINUED) + min(characters - column, limits.LINE_CHARS))
    return shown


def numbered_patch(file: FileChange, patch: FilePatch, start: int, stop: int, span: Span = "whole") -> str:
    """
    >>> file = FileChange("a.py", "a.py", "modified", 1, 1, "100644", "100644", rows=4)
    >>> print(numbered_patch(file, FilePatch(b"+++ b/a.py\\n@@ -8,2 +9,2 @@\\n kept\\n-gone\\n+new\\n"), 0, 4))
    === a.py (modified)
    @@ -8,2 +9,2 @@
     9  kept
     9 -gone
    10 +new
    """
    title = heading(file) + (" since the last round" if span == "since" else "")
    indexes, _, columns = _measure_rows(patch)
    if (start, stop) != (0, len(indexes)):
        title += f", rows {start + 1} to {stop} of its patch's {len(indexes)}"
    width = len(str(patch.end))
    return "\n".join([title, *(_line(patch.row(indexes[at]), columns.get(at, 0), width) for at in range(start, stop))])


def _line(row: Row, column: int, width: int) -> str:
    match row.kind:
        case RowKind.HUNK | RowKind.NOTE:
            return clip(row.text, CONTEXT_CHARS)
        case RowKind.CONTEXT:
            return f"{row.new:>{width}}  {clip(row.text, CONTEXT_CHARS)}"
        case _:
            text = (_CONTINUED if column else "") + row.text[column : column + limits.LINE_CHARS]
            return f"{row.old if row.kind == RowKind.REMOVED else row.new:>{width}} {row.kind}{text}"
