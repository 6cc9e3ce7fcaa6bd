"""A change, as a list of files with their patches."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..model.source import Size, Snapshot, Span
from .patch import without_header

if TYPE_CHECKING:
    from ..model.answer import CompletedReply, Reply
    from ..rules.events import Captured


PLAN_NAME = "plan.md"  # what a plan is called in its patches
SUBMODULE_MODE = "160000"


class FileChange(NamedTuple):
    path: str
    old_path: str
    status: str  # added, deleted, modified or renamed
    additions: int | None  # None for a binary file
    deletions: int | None
    old_mode: str
    new_mode: str
    rows: int  # in its patch, so that a viewer can lay out files that it has not parsed
    id: int = 0  # its key in the store

    @property
    def paths(self) -> set[str]:
        """Two, if it was renamed."""
        return {self.path, self.old_path}


Patches = list[tuple[FileChange, bytes]]


class Capture(NamedTuple):
    """A snapshot that has just been taken, with all that the store keeps of it."""

    captured: "Captured"  # the part that the rules see
    content: bytes  # the plan's text, or a git pack of what the base lacks
    whole: Patches
    since: Patches
    edits: Sequence["Edit"] = ()  # a plan has none
    completed: "CompletedReply | None" = None  # on a pull request's session

    def reply_as_sent(self, reply: "Reply") -> "Reply":
        """`reply` is the one that this was taken for."""
        return self.completed.reply if self.completed else reply

    @property
    def snapshot(self) -> Snapshot:
        return self.captured.snapshot


class PatchSet(NamedTuple):
    """One span of one round. Its patches stay compressed until they are looked at."""

    round: int
    span: Span
    files: list[FileChange]
    compressed: Mapping[int, bytes]  # by the file's id

    def patch(self, file: FileChange, most: int = 0) -> bytes:
        return decompress(self.compressed[file.id], most)

    def digest(self, file: FileChange) -> str:
        """It changes when the file does, on either side."""
        return hashlib.sha256(self.compressed[file.id]).hexdigest()[:16]


class MyEdits(NamedTuple):
    """From a round's snapshot to what a reply would send now."""

    patches: PatchSet
    touched: frozenset[str] = frozenset()  # the ids of the open findings whose code they change


def as_patch_set(patches: Patches, round: int) -> PatchSet:
    """For patches that are not stored."""
    files = [file._replace(id=id) for id, (file, _) in enumerate(patches)]
    return PatchSet(round, "since", files, {id: compress(patch) for id, (_, patch) in enumerate(patches)})


def compress(patch: bytes) -> bytes:
    return zlib.compress(patch, 1)


def decompress(compressed: bytes, most: int = 0) -> bytes:
    """All of a patch, or its first `most` bytes."""
    return zlib.decompressobj().decompress(compressed, most)


def size(patches: Patches) -> Size:
    return Size(
        files=len(patches),
        additions=sum(file.additions or 0 for file, _ in patches),
        deletions=sum(file.deletions or 0 for file, _ in patches),
    )


# Each file's way from one version to another, by which reviews of different content add up.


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
    return sum(map(_checksum, lines_with_mark(patch, b"+"))) - sum(map(_checksum, lines_with_mark(patch, b"-")))


def sum_of_lines(content: bytes) -> int:
    """The `line_sum` of a patch that adds this file."""
    return sum(map(_checksum, content.removesuffix(b"\n").split(b"\n"))) if content else 0


def lines_with_mark(patch: bytes, mark: bytes) -> list[bytes]:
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
