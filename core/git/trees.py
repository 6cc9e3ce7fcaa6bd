"""Reading the files of a tree.

A tree may name content that is absent: that of an excluded file, or what a partial clone has not fetched.
"""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from io import BytesIO

from ..base import encodings, limits
from ..base.encodings import text_lines
from ..diff.changes import LINK_MODE, REGULAR_FILE_MODES, SUBMODULE_MODE, FileChange
from ..errors import Refusal
from ..model.finding import Side
from .repository import Repository, TreeEntry, display, one_per_line

_MAX_LINKS = 40  # followed in one path, as in Linux

LFS_HEADER = b"version https://git-lfs.github.com/spec/v1\n"  # the first line of a Git LFS pointer
_LFS_POINTER = re.compile(
    re.escape(LFS_HEADER) + rb"(?:ext-\d-\w+ sha256:[0-9a-f]{64}\n)*oid sha256:([0-9a-f]{64})\nsize \d+\n?"
)


class Blobs:
    """A cache of file contents by id, which reads in batches and never contacts a remote."""

    def __init__(self, repo: Repository, max_bytes: int = limits.FILE_BYTES) -> None:
        self._repo, self._max_bytes = repo, max_bytes
        self._contents: dict[str, bytes | None] = {}

    def get(self, id: str) -> bytes | None:
        """Return a blob's content, or None if it is absent or too large."""
        if id not in self._contents:
            self.load([id])
        return self._contents[id]

    def load(self, ids: Iterable[str]) -> None:
        wanted = [id for id in ids if id not in self._contents]
        # Drop absent ids first: `cat-file` would fetch them in a partial clone, or else fail on the whole batch.
        present = self._batch(wanted, "rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
        headers = self._batch(present.decode().split(), "cat-file", "--batch-check").decode().splitlines()
        sizes = {id: int(size) for id, _type, size in map(str.split, headers) if int(size) <= self._max_bytes}
        output = BytesIO(self._batch(sizes, "cat-file", "--batch"))
        self._contents |= dict.fromkeys(wanted)
        for id, size in sizes.items():  # git prints a header line, the content and a line break
            output.readline()
            self._contents[id] = output.read(size)
            output.readline()

    def _batch(self, ids: Collection[str], *command: str) -> bytes:
        return self._repo.run(*command, stdin=one_per_line(ids)) if ids else b""


class FetchedBlobs(Blobs):
    """A blob cache whose `get` makes one attempt to fetch a blob that a partial clone lacks."""

    def __init__(self, repo: Repository) -> None:
        super().__init__(repo)
        self._attempted: set[str] = set()

    def get(self, id: str) -> bytes | None:
        if super().get(id) is None and id not in self._attempted:
            self._attempted.add(id)
            with suppress(Refusal):
                self._repo.run("cat-file", "-e", id)
                del self._contents[id]
        return super().get(id)


class Tree:
    """The files of one tree, by name."""

    def __init__(self, entries: dict[str, TreeEntry], blobs: Blobs) -> None:
        self.entries, self._blobs = entries, blobs

    def content(self, name: str) -> bytes | None:
        """Return a file's content. As in a patch, the content of a link is its target."""
        entry = self.entries.get(name)
        return self._blobs.get(entry.id) if entry and entry.mode != SUBMODULE_MODE else None

    def load(self, names: Iterable[str]) -> None:
        """Read many files in one batch, which is faster than one by one."""
        entries = (self.entries.get(name) for name in names)
        self._blobs.load(entry.id for entry in entries if entry and entry.mode != SUBMODULE_MODE)

    def is_regular_file(self, name: str) -> bool:
        return name in self.entries and self.entries[name].mode in REGULAR_FILE_MODES

    def is_in_a_submodule(self, name: str) -> bool:
        parts = name.split("/")
        entries = (self.entries.get("/".join(parts[:depth])) for depth in range(1, len(parts) + 1))
        return any(entry and entry.mode == SUBMODULE_MODE for entry in entries)

    def resolve(self, name: str) -> str | None:
        """Follow the links in a path. Return None if the path leaves the tree or loops."""
        if name.startswith("/"):
            return None
        resolved: list[str] = []
        remaining, links = name.split("/"), 0
        while remaining:
            part = remaining.pop(0)
            path = "/".join([*resolved, part])
            if part == "..":
                if not resolved:
                    return None
                resolved.pop()
            elif path in self.entries and self.entries[path].mode == LINK_MODE:
                target = display(self.content(path) or b"")
                links += 1
                if not target or target.startswith("/") or links > _MAX_LINKS:
                    return None
                remaining = target.split("/") + remaining
            elif part not in ("", "."):
                resolved.append(part)
        return "/".join(resolved)


class TreeFiles:
    """A snapshot's files, for checking quotes. This implements `SnapshotFiles`, from `core/quotes`.

    `tree` is the new side, `base` is the old side, and `changes` lists the files that differ. `earlier`
    is the previous round's tree. Content is read on demand and only from these trees, so no file name
    can lead outside them.
    """

    def __init__(
        self,
        repo: Repository,
        tree: str,
        base: str | None,
        changes: Iterable[FileChange] = (),
        earlier: str | None = None,
    ) -> None:
        self._repo, self._tree, self._base, self._earlier_tree = repo, tree, base, earlier
        self._old_names = {file.path: file.old_path for file in changes}
        self._renames = {old: new for new, old in self._old_names.items() if old != new}
        self._blobs = Blobs(repo)
        self._lines_by_content: dict[bytes, list[str]] = {}

    def lines(self, file: str | None, side: Side) -> list[str] | None:
        if side == "new" or not file:
            return self._lines(self._new, file)
        if self._new.is_regular_file(file) and self._new.content(file) is None:
            return None  # without the new content, every old line would look deleted
        return self._lines(self._old, file)

    def earlier_lines(self, file: str | None) -> list[str] | None:
        return self._lines(self._earlier, file)

    def names(self) -> Collection[str]:
        return self._new.entries.keys() | self._old.entries.keys()

    def changed(self) -> list[str | None]:
        return list(self._old_names)

    def is_known(self, file: str) -> bool:
        if file in self._new.entries or file in self._old.entries:
            return True
        target = self._new.resolve(file)
        return target != file and target in self._new.entries and not file.startswith((".", "/"))

    def canonical_name(self, file: str) -> str | None:
        if file not in self._new.entries and file in self._renames:
            return self._renames[file]
        if self._base and self._new.entries.get(file) != self._old.entries.get(file):
            return file  # a changed link is in the patch, so a finding can be about the link itself
        target = self._new.resolve(file)
        return target if target and self._new.is_regular_file(target) else file

    def leads_outside(self, file: str) -> bool:
        return not file.startswith(("/", "../")) and self._new.resolve(file) is None

    def is_unreadable(self, file: str | None) -> bool:
        if not file:
            return False
        contents = [tree.content(file) for tree in (self._new, self._old) if file in tree.entries]
        if not contents:
            return self._new.is_in_a_submodule(file) or self._is_in_the_work_tree(file)
        return any(content is None or why_not_text(content) for content in contents)

    def filter_by_keywords(self, files: list[str | None], keywords: list[list[str]]) -> list[str | None]:
        """Keep the files that contain every word of at least one list, in any of the three trees."""
        trees = (self._new, self._old, self._earlier)
        for tree in trees:
            tree.load(file for file in files if file)
        encoded = [[word.encode() for word in words] for words in keywords]

        def has_keywords(file: str) -> bool:
            contents = [tree.content(file) for tree in trees]
            return any(all(_occurs_in(word, contents) for word in words) for words in encoded)

        return [file for file in files if file and has_keywords(file)]

    def _lines(self, tree: Tree, file: str | None) -> list[str] | None:
        content = tree.content(file) if file else None
        if content is None:
            return None
        if content not in self._lines_by_content:
            self._lines_by_content[content] = text_lines(content)
        return self._lines_by_content[content]

    def _is_in_the_work_tree(self, file: str) -> bool:
        """Tell whether an agent could have read a file that the snapshot lacks, such as a dependency's."""
        if not self._repo.reads_the_work_tree:
            return False
        path = self._repo.root / file
        with suppress(OSError, ValueError, RuntimeError):  # the name is too long, has a NUL, or loops
            return path.resolve() == path and path.is_relative_to(self._repo.root) and path.is_file()
        return False

    @cached_property
    def _new(self) -> Tree:
        return Tree(self._repo.entries(self._tree), self._blobs)

    @cached_property
    def _old(self) -> Tree:
        entries = self._repo.entries(self._base)
        # Reviewers cite a renamed file's deleted lines under its new name.
        under_new_names = {new: entries[old] for old, new in self._renames.items() if old in entries}
        return Tree(entries | under_new_names, self._blobs)

    @cached_property
    def _earlier(self) -> Tree:
        try:
            return Tree(self._repo.entries(self._earlier_tree), self._blobs)
        except Refusal:  # the tree shares folders with its round's base, which may be gone
            return Tree({}, self._blobs)


def _occurs_in(word: bytes, contents: list[bytes | None]) -> bool:
    return any(word in content for content in contents if content)


def is_lfs_pointer(content: bytes) -> bool:
    """Tell whether the content is a Git LFS pointer and nothing more."""
    return _LFS_POINTER.fullmatch(content) is not None


def why_not_text(content: bytes) -> str | None:
    """Explain why the content can't be used as text without conversion, or return None if it can."""
    if content.startswith(LFS_HEADER.rstrip()):  # a pointer that was committed with CRLF counts too
        return "it is stored in Git LFS"
    with suppress(UnicodeDecodeError):
        if "\0" not in content.decode():
            return None
    return "it is not UTF-8 text"


def decode_text(repo: Repository, path: bytes, content: bytes, rules_commit: str | None) -> bytes | None:
    """Return a file's text, with UTF-16 converted to UTF-8, or None if it is binary or stays in Git LFS.

    An LFS pointer is followed unless `rules_commit` already keeps the file in LFS. Otherwise a change
    could hide its code with one line of .gitattributes.
    """
    if pointer := _LFS_POINTER.fullmatch(content):
        stored = _read_lfs_object(repo, pointer[1].decode())
        if stored is None or repo.attribute(rules_commit, "filter", [path]) == [b"lfs"]:
            return None
        content = stored
    if not encodings.is_text(path.decode(errors="replace"), content):
        return None
    return encodings.as_utf8(content)


def _read_lfs_object(repo: Repository, id: str) -> bytes | None:
    """Read an object from local LFS storage, stopping one byte past the size limit."""
    for storage in (repo.scratch / "lfs", repo.common_dir / "lfs"):
        with suppress(OSError), (storage / "objects" / id[:2] / id[2:4] / id).open("rb") as file:
            return file.read(limits.FILE_BYTES + 1)
    return None
