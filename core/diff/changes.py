"""A change as a list of files with their patches, and the summary of each file that the gate uses."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..model.finding import Place
from ..model.source import Size, Snapshot, Span
from .patch import without_header

PLAN_NAME = "plan.md"  # the file name that a plan has in its patches
FILE_MODE, EXECUTABLE_MODE, LINK_MODE, SUBMODULE_MODE = "100644", "100755", "120000", "160000"  # git's
REGULAR_FILE_MODES = (FILE_MODE, EXECUTABLE_MODE)
ABSENT = ""  # the version of a file that does not exist
_MAX_EDITS_PER_FOLDER = 1_000


class FileChange(NamedTuple):
    path: str
    old_path: str
    status: str  # added, deleted, modified or renamed
    additions: int | None  # None for a binary file
    deletions: int | None
    old_mode: str
    new_mode: str
    rows: int  # the length of its patch, so that the file can be laid out before it is parsed
    id: int = 0  # its key in the store

    @property
    def paths(self) -> set[str]:
        return {self.path, self.old_path}


Patches = list[tuple[FileChange, bytes]]


class Capture(NamedTuple):
    """A snapshot that has just been taken, together with the content and patches that the store keeps for it."""

    snapshot: Snapshot
    content: bytes  # the plan's text, or a git pack of the objects that the base lacks
    whole: Patches  # against the base
    since: Patches  # against the previous round
    edits: Sequence["Edit"] = ()  # a plan has none
    places: Mapping[str, Place] = {}  # where each earlier finding's code is in the snapshot, by the finding's id
    team_file_error: str | None = None  # why a later round's edited .negotiator.toml is unusable

    @property
    def files(self) -> list[FileChange]:
        return [file for file, _ in self.whole]

    def with_since(self, since: Patches, places: Mapping[str, Place]) -> "Capture":
        """Add the change since the previous round, and the places to which it moved the findings."""
        snapshot = self.snapshot.model_copy(update={"since": size(since)})
        return self._replace(snapshot=snapshot, since=since, places=places)


class PatchSet(NamedTuple):
    """The patches of one span of one round. Each stays compressed until it is needed."""

    round: int
    span: Span
    files: list[FileChange]
    compressed: Mapping[int, bytes]  # by the file's id

    def patch(self, file: FileChange, max_bytes: int = 0) -> bytes:
        return decompress(self.compressed[file.id], max_bytes)

    def digest(self, file: FileChange) -> str:
        """Return a hash that changes whenever the file's patch does."""
        return hashlib.sha256(self.compressed[file.id]).hexdigest()[:16]


class MyEdits(NamedTuple):
    """The user's edits since a round's snapshot, which a reply would send now."""

    patches: PatchSet
    touched: frozenset[str] = frozenset()  # the ids of the open findings whose code was edited


def as_patch_set(patches: Patches, round: int) -> PatchSet:
    """Wrap patches that are not in the store, giving their files made-up ids."""
    files = [file._replace(id=id) for id, (file, _) in enumerate(patches)]
    return PatchSet(round, "since", files, {id: compress(patch) for id, (_, patch) in enumerate(patches)})


def compress(patch: bytes) -> bytes:
    return zlib.compress(patch, 1)


def decompress(compressed: bytes, max_bytes: int = 0) -> bytes:
    """Return the first `max_bytes` bytes of a patch, or all of it if that is 0."""
    return zlib.decompressobj().decompress(compressed, max_bytes)


def size(patches: Patches) -> Size:
    return Size(
        files=len(patches),
        additions=sum(file.additions or 0 for file, _ in patches),
        deletions=sum(file.deletions or 0 for file, _ in patches),
    )


class Edit(NamedTuple):
    """One file's step from one version to another. The gate chains these to combine several reviews.

    A version is a mode, a space and a git object id, or else `ABSENT`. A rename makes two edits:
    one that adds the new path, and one that removes the old path.
    """

    path: str
    old_path: str
    old: str
    new: str
    line_sum: int | None  # None if no patch showed the file as text
    renamed_to: str | None = None

    @property
    def cited_as(self) -> str:
        """Return the path that findings and skipped files use for this file."""
        return self.renamed_to or self.path


def crowded_folders(edits: Iterable[Edit]) -> dict[Edit, list[Edit]]:
    """Find the top-level folders with very many edits, such as node_modules.

    Return the edits of each such folder, keyed by a single edit that stands for them all.
    """
    by_folder = defaultdict(list)
    for edit in edits:
        by_folder[edit.path.partition("/")[0] + "/"].append(edit)
    crowded = {}
    for folder, inside in by_folder.items():
        if len(inside) > _MAX_EDITS_PER_FOLDER:
            versions = "\0".join(sorted(f"{edit.new} {edit.path}" for edit in inside))
            digest = hashlib.sha256(versions.encode()).hexdigest()
            crowded[Edit(folder, folder, ABSENT, digest, None)] = inside
    return crowded


def line_sum(patch: bytes) -> int:
    """Add up the checksums of a patch's added lines, and subtract those of its removed lines.

    A rebase does not change the result, and the sums of successive patches add up.

    >>> a_to_b, b_to_c, a_to_c = (b"\\n@@ @@\\n" + rows for rows in (b"-a\\n+b", b"-b\\n+c", b" x\\n-a\\n+c"))
    >>> line_sum(a_to_b) + line_sum(b_to_c) == line_sum(a_to_c)
    True
    """
    return _sum_checksums(lines_with_mark(patch, b"+")) - _sum_checksums(lines_with_mark(patch, b"-"))


def content_line_sum(content: bytes) -> int:
    """Return the `line_sum` of a patch that adds a file with this content."""
    return _sum_checksums(content.removesuffix(b"\n").split(b"\n")) if content else 0


def lines_with_mark(patch: bytes, mark: bytes) -> list[bytes]:
    """Return the lines that a patch adds, for the mark `+`, or removes, for `-`."""
    return [row[1:] for row in without_header(patch).split(b"\n") if row.startswith(mark)]


def _sum_checksums(lines: list[bytes]) -> int:
    return sum(zlib.crc32(line, 1) for line in lines)  # starting from 1 makes an empty line count
