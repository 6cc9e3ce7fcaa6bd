"""Dividing a change into parts that each fit in one prompt, and writing a part as a reviewer sees it.

Every changed line lands in exactly one part, or its file is reported as skipped. Each line is shown
with its number, so that a finding can cite it. A very long changed line takes several prompt rows,
so that a part can end inside it. In this module, `start` and `stop` count prompt rows.
"""

import posixpath
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ..base import limits
from ..base.encodings import is_source
from ..base.text import clip, count, one_line
from ..model.finding import Side
from ..model.source import Division, Part, PartLimits, Piece, Skipped, Span, not_shown
from .changes import FILE_MODE, FileChange
from .patch import FilePatch, Row, RowKind

_CONTEXT_CHARS = 2_000  # an unchanged line is clipped to this length. A changed line is shown whole
_CONTINUED = "…"  # starts each further row of a long line
_BULKY_BYTES = 20_000  # a larger patch is bulky, unless its file is known to be source code
_LOCK_FILES = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum")
_DATA_SUFFIXES = (
    *(".lock", ".lockfile", ".min.js", ".min.css", ".map", ".snap", ".svg", ".po"),
    *(".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".geojson", ".log"),
)
_ROWS_AROUND_A_LINE = 150  # in the prompt for a question


class PatchToShow(NamedTuple):
    span: Span
    file: FileChange
    patch: bytes
    start: int = 0  # an earlier round showed the rows before this one


def divide(entries: Iterable[PatchToShow], part_limits: PartLimits) -> tuple[Division, list[Skipped]]:
    """Pack the patches into parts. Also return the files that did not fit in the allowed parts."""
    part_size, max_parts = part_limits.part_size, part_limits.max_parts
    parts: list[Part] = [[]]
    room = part_size
    for entry in sorted(entries, key=lambda entry: _priority(entry, part_size)):
        patch = FilePatch(entry.patch)
        rows = _measure_rows(patch)
        heading_size = len(_heading(entry.file)) + 80  # with room to say which span and rows follow
        for start, stop in _split(patch, entry.start, max(0, part_size - heading_size)):
            size = heading_size + sum(rows.sizes[start:stop])
            is_continuation = start > entry.start
            if parts[-1] and (size > room or is_continuation):
                parts.append([])
                room = part_size
            line = patch.row(rows.indexes[start]).new if is_continuation else 1
            parts[-1].append(Piece(entry.span, entry.file.path, start, stop, line))
            room -= size
    skipped = not_shown(parts[max_parts:], f"past the limit of {count(max_parts, 'part')}")
    return Division(limits=part_limits, parts=parts[:max_parts], needed=len(parts)), skipped


def _priority(entry: PatchToShow, part_size: int) -> tuple[bool, bool, int, str, str]:
    """Return a sort key that keeps generated files from crowding out the code.

    Data files go last. What has just changed comes before what an earlier round had no room for.
    A bulky file is usually generated, whatever its name, so bulky files follow the others from the
    smallest up. Apart from that, the files of a folder stay together.
    """
    path, size = entry.file.path, len(entry.patch)
    is_bulky = size > (part_size if is_source(path) else _BULKY_BYTES)
    return _is_data(path), entry.span != "since", size if is_bulky else 0, *posixpath.split(path)


def _is_data(path: str) -> bool:
    """Tell whether a file's name marks it as data or as a lock file.

    >>> _is_data("web/yarn.lock"), _is_data("go.sum"), _is_data("lock.py")
    (True, True, False)
    """
    name = posixpath.basename(path).lower()
    return name in _LOCK_FILES or name.endswith(_DATA_SUFFIXES)


def _split(patch: FilePatch, start: int, room: int) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of slices that each fit in `room` characters, or are a single row.

    A slice ends between two hunks if that leaves it more than half full.
    """
    indexes, sizes, _ = _measure_rows(patch)
    if sum(sizes[start:]) > room:
        used, hunk_start, used_before_hunk = 0, start, 0
        for row in range(start, len(sizes)):
            if patch.kind(indexes[row]) == RowKind.HUNK:
                hunk_start, used_before_hunk = row, used
            if used + sizes[row] > room and used_before_hunk > room // 2:
                yield start, hunk_start
                start, used, used_before_hunk = hunk_start, used - used_before_hunk, 0
            if used + sizes[row] > room and row > start:
                yield start, row
                start, used, used_before_hunk = row, 0, 0
            used += sizes[row]
    yield start, len(sizes)


class _PromptRows(NamedTuple):
    """The measurements of the prompt rows that show a patch."""

    indexes: list[int]  # the row of the patch that each prompt row comes from
    sizes: list[int]  # the most characters that each prompt row can take
    columns: dict[int, int]  # for a prompt row that continues a line, the column where it starts


@lru_cache(maxsize=1)  # a long file is measured for each of its many parts
def _measure_rows(patch: FilePatch) -> _PromptRows:
    rows = _PromptRows([], [], {})
    overhead = len(str(patch.end)) + 3  # a line number, a space, a mark and a line break
    for index, raw_row in enumerate(patch.raw_rows):
        length = len(raw_row) - 1
        if not raw_row.startswith(("+", "-")):
            length = min(length, _CONTEXT_CHARS)
        rows.indexes.append(index)
        rows.sizes.append(overhead + min(length, limits.LINE_CHARS))
        for column in range(limits.LINE_CHARS, length, limits.LINE_CHARS):
            rows.columns[len(rows.indexes)] = column
            rows.indexes.append(index)
            rows.sizes.append(overhead + len(_CONTINUED) + min(length - column, limits.LINE_CHARS))
    return rows


def numbered_patch(file: FileChange, patch: FilePatch, start: int, stop: int, span: Span = "whole") -> str:
    """Write a slice of a patch for a prompt, with a heading and line numbers.

    >>> file = FileChange("a.py", "a.py", "modified", 1, 1, "100644", "100644", rows=4)
    >>> print(numbered_patch(file, FilePatch(b"+++ b/a.py\\n@@ -8,2 +9,2 @@\\n kept\\n-gone\\n+new\\n"), 0, 4))
    === a.py (modified)
    @@ -8,2 +9,2 @@
     9  kept
     9 -gone
    10 +new
    """
    indexes, _, columns = _measure_rows(patch)
    heading = _heading(file)
    if span == "since":
        heading += " since the last round"
    if (start, stop) != (0, len(indexes)):
        heading += f", rows {start + 1} to {stop} of its patch's {len(indexes)}"
    width = len(str(patch.end))
    rows = (_format_row(patch.row(indexes[row]), columns.get(row, 0), width) for row in range(start, stop))
    return "\n".join([heading, *rows])


def numbered_hunk(file: FileChange, patch: FilePatch, line: int, side: Side) -> str:
    """Write the hunk that has a line, or of a long hunk the rows near that line. Return "" if no hunk has it."""
    row, is_shown = patch.find(line, side)
    if not is_shown:
        return ""
    end = next((start for start in patch.hunk_rows() if start > row), len(patch))
    rows = range(max(patch.hunk_of(row), row - _ROWS_AROUND_A_LINE), min(end, row + _ROWS_AROUND_A_LINE))
    width = len(str(patch.end))
    return "\n".join([_heading(file), *(_format_row(patch.row(index), 0, width) for index in rows)])


def _heading(file: FileChange) -> str:
    facts = [f"renamed from {file.old_path}" if file.status == "renamed" else file.status]
    if file.status == "added" and file.new_mode != FILE_MODE:
        facts.append(f"mode {file.new_mode}")
    elif file.status in ("modified", "renamed") and file.old_mode != file.new_mode:
        facts.append(f"mode {file.old_mode} → {file.new_mode}")
    return one_line(f"=== {file.path} ({', '.join(facts)})")


def _format_row(row: Row, column: int, number_width: int) -> str:
    if row.kind in (RowKind.HUNK, RowKind.NOTE):
        return clip(row.text, _CONTEXT_CHARS)
    if row.kind == RowKind.CONTEXT:
        return f"{row.new:>{number_width}}  {clip(row.text, _CONTEXT_CHARS)}"
    number = row.old if row.kind == RowKind.REMOVED else row.new
    prefix = _CONTINUED if column else ""
    return f"{number:>{number_width}} {row.kind}{prefix}{row.text[column : column + limits.LINE_CHARS]}"
