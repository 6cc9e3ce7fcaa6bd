"""What a tree holds. It may name content that is absent: an excluded file's, or what a partial clone lacks."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from io import BytesIO

from ..base import encodings, limits
from ..base.text import text_lines
from ..diff.changes import SUBMODULE_MODE, FileChange
from ..errors import Refusal
from ..quotes.evidence import Side
from .repository import Repository, TreeEntry, display

_REGULAR_FILE_MODES = ("100644", "100755")
_LINK_MODE = "120000"
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_MOST_LINKS = 40  # as in Linux


def why_not_text(content: bytes) -> str | None:
    if content.startswith(_LFS_POINTER):
        return "it is stored in Git LFS"
    with suppress(UnicodeDecodeError):
        if "\0" not in content.decode():
            return None
    return "it is not UTF-8 text"


class Blobs:
    """Contents by id, read in batches and kept. One that is absent or too large has none, and no remote is asked."""

    def __init__(self, repo: Repository, most_bytes: int = limits.FILE_BYTES) -> None:
        self._repo, self._most_bytes = repo, most_bytes
        self._contents: dict[str, bytes | None] = {}

    def get(self, id: str) -> bytes | None:
        self.load([id])
        return self._contents[id]

    def load(self, ids: Iterable[str]) -> None:
        if not (wanted := [id for id in ids if id not in self._contents]):
            return
        # `cat-file` would fetch what a partial clone lacks, or else fail on the whole batch.
        present = self._ask(wanted, "rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
        described = self._ask(present.decode().split(), "cat-file", "--batch-check").decode().splitlines()
        sizes = {id: int(size) for id, _type, size in map(str.split, described) if int(size) <= self._most_bytes}
        output = BytesIO(self._ask(sizes, "cat-file", "--batch"))
        self._contents |= dict.fromkeys(wanted)
        for id, size in sizes.items():  # each is a heading, its content, and a line break
            output.readline()
            self._contents[id] = output.read(size)
            output.readline()

    def _ask(self, ids: Collection[str], *command: str) -> bytes:
        return self._repo.run(*command, stdin="".join(f"{id}\n" for id in ids).encode()) if ids else b""


class FetchedBlobs(Blobs):
    """A partial clone asks its remote, once, for each absent one that `get` is called for."""

    def __init__(self, repo: Repository) -> None:
        super().__init__(repo)
        self._asked_for: set[str] = set()

    def get(self, id: str) -> bytes | None:
        if super().get(id) is None and id not in self._asked_for:
            self._asked_for.add(id)
            with suppress(Refusal):
                self._repo.run("cat-file", "-e", id)
                del self._contents[id]
        return super().get(id)


class Tree:
    def __init__(self, entries: dict[str, TreeEntry], blobs: Blobs) -> None:
        self.entries, self._blobs = entries, blobs

    def content(self, name: str) -> bytes | None:
        """A link's is its target, as a patch shows it."""
        entry = self.entries.get(name)
        return self._blobs.get(entry.id) if entry and entry.mode != SUBMODULE_MODE else None

    def load(self, names: Iterable[str]) -> None:
        """Read many at once, which is quicker than one by one."""
        entries = (self.entries.get(name) for name in names)
        self._blobs.load(entry.id for entry in entries if entry and entry.mode != SUBMODULE_MODE)

    def is_regular_file(self, name: str) -> bool:
        return name in self.entries and self.entries[name].mode in _REGULAR_FILE_MODES

    def is_in_a_submodule(self, name: str) -> bool:
        parts = name.split("/")
        entries = (self.entries.get("/".join(parts[:depth])) for depth in range(1, len(parts) + 1))
        return any(entry and entry.mode == SUBMODULE_MODE for entry in entries)

    def resolve(self, name: str) -> str | None:
        """A path with its links followed. None if it leaves the tree or never ends."""
        resolved: list[str] = []
        ahead, links = name.split("/"), 0
        while ahead:
            part = ahead.pop(0)
            path = "/".join([*resolved, part])
            if part == "..":
                if not resolved:
                    return None
                resolved.pop()
            elif path in self.entries and self.entries[path].mode == _LINK_MODE:
                target, links = display(self.content(path) or b""), links + 1
                if not target or target.startswith("/") or links > _MOST_LINKS:
                    return None
                ahead[:0] = target.split("/")
            elif part not in ("", "."):
                resolved.append(part)
        return None if name.startswith("/") else "/".join(resolved)


# The text behind a file's stored content, where git itself would show none.


_WHOLE_LFS_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\n(?:ext-\d-\w+ sha256:[0-9a-f]{64}\n)*"
    rb"oid sha256:([0-9a-f]{64})\nsize \d+\n?"
)


def is_lfs_pointer(content: bytes) -> bool:
    """Return whether the content is a Git LFS pointer and nothing more."""
    return _WHOLE_LFS_POINTER.fullmatch(content) is not None


def decode_text(repo: Repository, path: bytes, content: bytes, rules_commit: str | None) -> bytes | None:
    """Return a file's text with UTF-16 converted, or None if it is binary or a pointer into Git LFS.

    A pointer is followed unless `rules_commit` already keeps the file in LFS, since a change could otherwise hide
    its code with one line of .gitattributes.
    """
    if pointer := _WHOLE_LFS_POINTER.fullmatch(content):
        stored = _lfs_object(repo, pointer[1].decode())
        if stored is None or repo.attribute(rules_commit, "filter", [path]) == [b"lfs"]:
            return None
        content = stored
    return encodings.as_utf8(content) if encodings.is_text(path.decode(errors="replace"), content) else None


def _lfs_object(repo: Repository, id: str) -> bytes | None:
    """Read an object from the local LFS storage. One past the size limit is cut to one byte more than that."""
    for storage in (repo.scratch / "lfs", repo.common_dir / "lfs"):
        with suppress(OSError), (storage / "objects" / id[:2] / id[2:4] / id).open("rb") as file:
            return file.read(limits.FILE_BYTES + 1)
    return None


# The text of a snapshot's files. Names are looked up in its trees, so none can lead out of them.


class TreeFiles:
    """A tree as the new side, and its base, if it has one, as the old. Only files that are asked about are read.

    `changes` are the files of the patch between the two, and `earlier` is the round before's tree.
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
            return None  # or each of its lines would pass for a deleted one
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
        target = self._new.resolve(file)
        is_new_link = self._base and self._new.entries.get(file) != self._old.entries.get(file)  # the patch shows it
        return target if target and self._new.is_regular_file(target) and not is_new_link else file

    def leads_outside(self, file: str) -> bool:
        return not file.startswith(("/", "../")) and self._new.resolve(file) is None

    def is_unreadable(self, file: str | None) -> bool:
        if not file:
            return False
        contents = [tree.content(file) for tree in (self._new, self._old) if file in tree.entries]
        if not contents:
            return self._new.is_in_a_submodule(file) or self._is_in_the_work_tree(file)
        return any(content is None or why_not_text(content) for content in contents)

    def filter_by_keywords(self, files: list[str | None], clues: list[list[str]]) -> list[str | None]:
        trees = (self._new, self._old, self._earlier)
        for tree in trees:
            tree.load(filter(None, files))
        wanted = [[word.encode() for word in words] for words in clues]

        def has_clues(file: str) -> bool:
            contents = [content for tree in trees if (content := tree.content(file))]
            return any(all(any(word in content for content in contents) for word in words) for words in wanted)

        return [file for file in files if file and has_clues(file)]

    def _lines(self, tree: Tree, file: str | None) -> list[str] | None:
        content = tree.content(file) if file else None
        if content is None:
            return None
        if content not in self._lines_by_content:
            self._lines_by_content[content] = text_lines(content)
        return self._lines_by_content[content]

    def _is_in_the_work_tree(self, file: str) -> bool:
        """An agent can read some files that the snapshot lacks, such as a dependency's. We never do."""
        if not self._repo.reads_the_work_tree:
            return False
        path = self._repo.root / file
        with suppress(OSError, ValueError, RuntimeError):  # a name that is too long, has a NUL, or loops
            return path.resolve() == path and path.is_relative_to(self._repo.root) and path.is_file()
        return False

    @cached_property
    def _new(self) -> Tree:
        return Tree(self._repo.entries(self._tree), self._blobs)

    @cached_property
    def _old(self) -> Tree:
        """A renamed file's deleted lines are cited under its new name."""
        entries = self._repo.entries(self._base) if self._base else {}
        under_new_names = {new: entries[old] for old, new in self._renames.items() if old in entries}
        return Tree(entries | under_new_names, self._blobs)

    @cached_property
    def _earlier(self) -> Tree:
        entries = {}
        if self._earlier_tree:
            with suppress(Refusal):  # it shares folders with that round's base, which may be gone
                entries = self._repo.entries(self._earlier_tree)
        return Tree(entries, self._blobs)
