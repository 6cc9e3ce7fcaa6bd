"""Throwaway copies of one tree, with its dependencies and a reproduction's files."""

import hashlib
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base.files import is_behind_a_link
from ..base.text import clip
from ..diff.changes import SUBMODULE_MODE
from ..errors import Refusal
from ..git import checkout, exclusions, fetch, worktree
from ..git.location import work_tree_roots
from ..git.repository import Repository, display, nul_join, nul_split
from ..model.finding import ReproductionFile
from ..model.source import DenyRules
from ..rules.proof.results import MEND_THE_SCRIPT
from . import dependencies, venvs

_Stamp = tuple[int, int] | None  # it changes whenever its file is written or replaced


@dataclass(frozen=True)
class Original:
    """What copies are made from."""

    repo: Repository
    tree: str
    withheld: set[str]  # what an agent is denied, since agents are told the output
    dependencies: list[Path]
    work_trees: tuple[Path, ...]  # its own and, if that is a linked one, the main one, whose venv it may share
    turn_id: str

    @classmethod
    def prepare(cls, repo: Repository, tree: str, denied: DenyRules, turn_id: str) -> "Original":
        folders, work_trees = dependencies.find(repo), tuple(reversed(work_tree_roots(repo.root)))
        original = cls(repo, tree, exclusions.denied_paths(denied, repo.entries(tree)), folders, work_trees, turn_id)
        for venv in original.venvs:
            venvs.require_no_installed_copy(venv, work_trees)
        original._gather_content()
        return original

    @property
    def venvs(self) -> list[Path]:
        return [self.repo.root / path for path in self.dependencies if venvs.is_venv(self.repo.root / path)]

    def leaves_out(self, name: str) -> bool:
        """Whether a copy lacks a file that the user has: one that is denied, ignored, a secret, or in a submodule."""
        path, entries = Path(name), self.repo.entries(self.tree)
        if path.is_absolute() or ".." in path.parts or not path.name or not os.path.lexists(self.repo.root / path):
            return False
        if any(entries[folder].mode == SUBMODULE_MODE for folder in map(str, path.parents) if folder in entries):
            return True
        is_copied = any(map(path.is_relative_to, self.dependencies))
        is_secret = worktree.reason_to_skip(self.repo.root / path, self.repo.root) == worktree.SECRET
        is_never_taken = is_secret or worktree.is_ignored(self.repo, path)
        return str(path) in self.withheld or (is_never_taken and not is_copied and str(path) not in entries)

    def _gather_content(self) -> None:
        """The store keeps no excluded file's content, so that is taken from the work tree, if it is still the same."""
        if absent := self._absent_files():
            at_hand = [os.fsencode(name) for name in absent if os.path.lexists(self.repo.root / name)]
            index = self.repo.scratch / "gathered"
            self.repo.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_join(at_hand), index=index)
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
    def __init__(
        self, original: Original, folder: Path, files: Sequence[ReproductionFile], project_files: Collection[str]
    ) -> None:
        """The script's `files` may replace any but `project_files`: such as a copy that a person saved and tidied."""
        self._original, self._folder = original, folder
        folder.mkdir(parents=True)
        checkout.write_for_sandbox(original.repo, folder, original.tree, original.withheld)
        written = [path for file in files if (path := self._add(file, project_files))]
        for path in original.dependencies:
            source, target = original.repo.root / path, folder / path
            if dependencies.copy(source, target, original.turn_id) and venvs.is_venv(source):
                venvs.rewrite_paths(target, dict.fromkeys(original.work_trees, folder) | {source.resolve(): target})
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

    def _add(self, file: ReproductionFile, project_files: Collection[str]) -> Path | None:
        """Where it was written. None if the tree has that very file."""
        path, content, name = self._folder / file.path, file.content.encode(), clip(file.path, 100)
        in_a_dependency = any(map(Path(file.path).is_relative_to, self._original.dependencies))
        if is_behind_a_link(path) or in_a_dependency:
            raise Refusal("bad_input", f"{name} would lie behind a link, or in a dependency. {MEND_THE_SCRIPT}")
        if path.is_file() and path.read_bytes() == content:
            return None
        if str(Path(file.path)) in project_files or _is_another_spelling(path):
            raise Refusal("bad_input", f"It would replace {name}, and so not test your code. {MEND_THE_SCRIPT}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if content.startswith(b"#!"):
            path.chmod(0o755)
        return path


def _is_another_spelling(path: Path) -> bool:
    """Of a file that is there, on a disk that ignores letter case."""
    return path.exists() and path.name not in (entry.name for entry in path.parent.iterdir())


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.lstat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


def _holds(path: Path, blob_id: str) -> bool:
    """Worked out here, since git is never run in a folder that a command has written to."""
    if is_behind_a_link(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113
        return False
    header = b"blob %d\0" % path.stat().st_size
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new("sha1" if len(blob_id) == 40 else "sha256", header))
    return digest.hexdigest() == blob_id
