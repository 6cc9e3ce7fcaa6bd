"""What a tree holds. It may name content that is absent: an excluded file's, or what a partial clone lacks."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from io import BytesIO

from ..base import limits
from ..diff.changes import SUBMODULE_MODE
from ..errors import Refusal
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
