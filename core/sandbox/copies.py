"""Throwaway copies of one tree, with its dependencies and a reproduction's files."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base.text import clip
from ..errors import Refusal
from ..git import checkout, exclusions, fetch
from ..git.repository import Repository, display, nul_joined, nul_split
from ..negotiation.reproduction import ReproductionFile
from ..negotiation.subject import DenyRules
from . import dependencies

_Stamp = tuple[int, int] | None  # it changes whenever its file is written or replaced


@dataclass(frozen=True)
class Original:
    """What copies are made from."""

    repo: Repository
    tree: str
    withheld: set[str]  # what an agent is denied, since agents are told the output
    dependencies: list[Path]
    turn_id: str

    @classmethod
    def prepare(cls, repo: Repository, tree: str, denied: DenyRules, turn_id: str) -> "Original":
        folders = dependencies.find(repo)
        original = cls(repo, tree, exclusions.denied(denied, repo.entries(tree)), folders, turn_id)
        for venv in original.venvs:
            dependencies.require_no_installed_copy(repo.root, venv)
        original._gather_content()
        return original

    @property
    def venvs(self) -> list[Path]:
        return [self.repo.root / path for path in self.dependencies if dependencies.is_venv(self.repo.root / path)]

    def _gather_content(self) -> None:
        """The store keeps no excluded file's content, so that is taken from the work tree, if it is still the same."""
        if absent := self._absent_files():
            at_hand = [os.fsencode(name) for name in absent if os.path.lexists(self.repo.root / name)]
            index = self.repo.scratch / "gathered"
            self.repo.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_joined(at_hand), index=index)
        fetch.missing_content(self.repo, self.tree)
        if absent and (absent := self._absent_files()):
            raise Refusal(
                "bad_input",
                f"{absent[0]} was left out of the review, and has changed since. Run `negotiator prove` on the work "
                "as it is now.",
            )

    def _absent_files(self) -> list[str]:
        ids = fetch.absent_ids(self.repo, self.tree)
        entries = self.repo.entries(self.tree)
        return [name for name, entry in entries.items() if entry.id in ids and name not in self.withheld]


class Copy:
    def __init__(self, original: Original, folder: Path, files: Sequence[ReproductionFile], were_saved: bool) -> None:
        """Files that `were_saved` into the project are written over what a person has made of them since."""
        self._original, self._folder = original, folder
        folder.mkdir(parents=True)
        checkout.write_to_run(original.repo, folder, original.tree, original.withheld)
        written = [path for file in files if (path := self._add(file, were_saved))]
        for path in original.dependencies:
            dependencies.copy_into(folder, original.repo.root, path, original.turn_id)
        names = nul_split(original.repo.run("ls-tree", "-z", "-r", "--name-only", original.tree))
        self._stamps = {name: _stamp(self._path(name)) for name in names if self._path(name) not in written}

    @property
    def programs(self) -> list[Path]:
        return dependencies.programs(self._original.dependencies, self._folder)

    def touched_files(self) -> list[str]:
        """The tree's files that were written to, even if they were put back."""
        return [display(name) for name in self._touched()]

    def edited_files(self) -> list[str]:
        entries = self._original.repo.entries(self._original.tree)
        return [display(name) for name in self._touched() if not _holds(self._path(name), entries[display(name)].id)]

    def _touched(self) -> list[bytes]:
        return [name for name, stamp in self._stamps.items() if _stamp(self._path(name)) != stamp]

    def _path(self, name: bytes) -> Path:
        return self._folder / os.fsdecode(name)

    def _add(self, file: ReproductionFile, may_replace: bool) -> Path | None:
        """Where it was written. None if the tree has that very file."""
        path, content, name = self._folder / file.path, file.content.encode(), clip(file.path, 100)
        in_a_dependency = any(map(Path(file.path).is_relative_to, self._original.dependencies))
        if path.resolve() != path or in_a_dependency:
            raise Refusal("bad_input", f"Its file {name} would lie behind a link, or among the dependencies.")
        if path.is_file() and path.read_bytes() == content:
            return None
        is_the_projects = path.exists() or str(Path(file.path)) in self._original.withheld
        if is_the_projects and not may_replace:
            raise Refusal("bad_input", f"It would replace {name}, and so would not test your code as it is.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if content.startswith(b"#!"):
            path.chmod(0o755)
        return path


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.lstat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


def _holds(path: Path, blob_id: str) -> bool:
    """Worked out here, since git is never run in a folder that a command has written to."""
    if os.path.realpath(path) != str(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113
        return False
    header = b"blob %d\0" % path.stat().st_size
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new("sha1" if len(blob_id) == 40 else "sha256", header))
    return digest.hexdigest() == blob_id
