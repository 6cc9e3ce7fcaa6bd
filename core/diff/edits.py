"""Each file's way from one version to another, by which reviews of different content add up."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from .patch import without_header

ABSENT = ""  # the version of a file that is not there. Any other is its mode, a space and its content's id
_MOST_IN_A_FOLDER = 1_000


class Edit(NamedTuple):
    """A rename is two: one for the new path, and one that removes the old."""

    path: str
    old_path: str
    old: str
    new: str
    line_sum: int | None  # None if no patch showed it as text
    renamed_to: str | None = None

    @property
    def cited_as(self) -> str:
        """The name by which its round's findings and skipped files know it."""
        return self.renamed_to or self.path


def line_sum(patch: bytes) -> int:
    """A checksum of the added lines less the removed ones. A rebase keeps it, and those of successive patches add up.

    >>> a_to_b, b_to_c, a_to_c = (b"\\n@@ @@\\n" + rows for rows in (b"-a\\n+b", b"-b\\n+c", b" x\\n-a\\n+c"))
    >>> line_sum(a_to_b) + line_sum(b_to_c) == line_sum(a_to_c)
    True
    """
    return sum(map(_checksum, marked_lines(patch, b"+"))) - sum(map(_checksum, marked_lines(patch, b"-")))


def sum_of_lines(content: bytes) -> int:
    """The `line_sum` of a patch that adds this file."""
    return sum(map(_checksum, content.removesuffix(b"\n").split(b"\n"))) if content else 0


def marked_lines(patch: bytes, mark: bytes) -> list[bytes]:
    """Those that a patch adds, or removes."""
    return [row[1:] for row in without_header(patch).split(b"\n") if row.startswith(mark)]


def _checksum(line: bytes) -> int:
    return zlib.crc32(line, 1)  # from 1, so that an empty line counts


def crowded_folders(edits: Iterable[Edit]) -> dict[Edit, list[Edit]]:
    """For each top folder with very many of these, such as node_modules, one edit that stands for them all."""
    by_folder = defaultdict(list)
    for edit in edits:
        by_folder[edit.path.partition("/")[0] + "/"].append(edit)
    return {_for_all(name, inside): inside for name, inside in by_folder.items() if len(inside) > _MOST_IN_A_FOLDER}


def _for_all(folder: str, edits: list[Edit]) -> Edit:
    versions = "\0".join(sorted(f"{edit.new} {edit.path}" for edit in edits))
    return Edit(folder, folder, ABSENT, hashlib.sha256(versions.encode()).hexdigest(), None)
