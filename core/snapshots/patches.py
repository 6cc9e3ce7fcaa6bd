"""A change, as a list of files with their patches."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..negotiation.session import Size

if TYPE_CHECKING:
    from ..negotiation.events import Captured

Span = Literal["whole", "since"]
HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)")


class FileChange(NamedTuple):
    path: str
    old_path: str
    status: str  # added, deleted, modified or renamed
    additions: int | None  # None for a binary file
    deletions: int | None
    old_mode: str
    new_mode: str
    rows: int  # the length of `body(patch)`, so that a viewer can lay out files that it has not read
    id: int = 0  # its key in the store


Patches = list[tuple[FileChange, bytes]]


@dataclass(frozen=True)
class Capture:
    """A snapshot, with all that is stored for it."""

    captured: "Captured"
    content: bytes  # the plan's text, or a git pack of what the base lacks
    whole: Patches
    since: Patches


def hunks(patch: bytes) -> bytes:
    """A patch without its header."""
    start = patch.find(b"\n@@ ")
    return patch[start + 1 :] if start >= 0 else b""


def body(patch: bytes) -> list[str]:
    # Not splitlines(), which also breaks at the form feeds that source files contain.
    return hunks(patch).decode(errors="replace").split("\n")[:-1]


def text_lines(content: bytes) -> list[str]:
    return content.decode("utf-8-sig", errors="replace").removesuffix("\n").split("\n")


def size(patches: Patches) -> Size:
    return Size(
        files=len(patches),
        additions=sum(file.additions or 0 for file, _ in patches),
        deletions=sum(file.deletions or 0 for file, _ in patches),
    )


def move_line(patch: bytes, line: int) -> tuple[int, bool]:
    """Where a line of the old side is on the new side, and whether it survived unchanged."""
    old = new = 1
    for row in body(patch):
        if hunk := HUNK.match(row):
            start = int(hunk[1]) + (hunk[2] == "0")
            if start > line:
                break
            old, new = start, int(hunk[3]) + (hunk[4] == "0")
        elif row.startswith("+"):
            new += 1
        elif not row.startswith("\\"):
            if old == line:
                return new, not row.startswith("-")
            old, new = old + 1, new + (not row.startswith("-"))
    return line + new - old, True
