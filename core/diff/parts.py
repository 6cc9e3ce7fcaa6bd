"""Cutting what a round must show into parts. Each changed line lands in one part, or its file is listed as left out."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..base.encodings import is_source
from ..base.text import count
from ..model.source import Division, Part, PartLimits, Piece, Skipped, Span, not_shown
from . import numbered
from .changes import FileChange
from .patch import FilePatch, RowKind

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
        indexes, sizes, _ = numbered.rows(patch)
        heading = numbered.heading_size(entry.file)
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
    indexes, sizes, _ = numbered.rows(patch)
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
