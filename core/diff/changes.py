"""A change, as a list of files with their patches."""

import hashlib
import zlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..model.source import Size, Snapshot, Span

if TYPE_CHECKING:
    from ..model.answer import CompletedReply, Reply
    from ..rules.events import Captured
    from .edits import Edit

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
