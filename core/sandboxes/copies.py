"""Throwaway copies of a git tree, and what a command did to one."""

import hashlib
import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..base import limits
from ..base.files import is_behind_a_link
from ..base.paths import is_within
from ..base.text import clip
from ..diff.changes import SUBMODULE_MODE
from ..errors import Refusal
from ..git import checkout, exclusions, fetch, worktree
from ..git.repository import Repository, display, nul_split
from ..model.finding import ReproductionFile
from ..model.source import DenyRules
from ..rules.run_output import FIX_THE_SCRIPT
from ..toolchains.project import IgnoredNeeds
from .sandbox import Workspace


@dataclass(frozen=True)
class CopyTemplate:
    """A git tree whose content is all at hand, so that copies can be made from it."""

    repo: Repository
    tree: str
    withheld: set[str]  # files that agents are denied; left out because agents see a run's output
    needs: IgnoredNeeds

    @classmethod
    def prepare(cls, repo: Repository, tree: str, denied: DenyRules, needs: IgnoredNeeds) -> "CopyTemplate":
        """Gather the tree's content, and refuse if some of it is gone.

        The store does not keep the content of excluded files. It is taken from the work tree,
        which works only while those files are unchanged.
        """
        withheld = exclusions.denied_paths(denied, [*repo.entries(tree), *map(str, needs.generated)])
        template = cls(repo, tree, withheld, needs)
        absent = template._absent_files()
        names = [os.fsencode(name) for name in absent if os.path.lexists(repo.root / name)]
        repo.update_index(names, "--add", "--remove", index=repo.scratch / "gathered")
        fetch.missing_content(repo, tree)
        if absent and (still_absent := template._absent_files()):
            raise Refusal(
                "bad_input",
                f"{still_absent[0]} was left out of the review, and has changed since. "
                "Run `negotiator prove` on the work as it is now.",
            )
        checkout.make_sandbox_git_dir(repo, template.folder, tree, withheld)
        return template

    @property
    def folder(self) -> Path:
        return self.repo.scratch / "templates" / self.tree

    def _absent_files(self) -> list[str]:
        absent_ids = fetch.absent_ids(self.repo, self.tree)
        entries = self.repo.entries(self.tree)
        return [name for name, entry in entries.items() if entry.id in absent_ids and name not in self.withheld]

    def leaves_out(self, name: str) -> bool:
        """Tell whether the user has this file but copies lack it."""
        path, root, entries = Path(name), self.repo.root, self.repo.entries(self.tree)
        is_in_the_project = path.name and not path.is_absolute() and ".." not in path.parts
        if not is_in_the_project or not os.path.lexists(root / path):
            return False
        parents = [entries[parent] for parent in map(str, path.parents) if parent in entries]
        if str(path) in self.withheld or any(parent.mode == SUBMODULE_MODE for parent in parents):
            return True
        if str(path) in entries or is_within(path, [*self.needs.dependencies, *self.needs.generated]):
            return False
        return worktree.is_secret_file(root / path, root) or worktree.is_ignored(self.repo, path)


class TreeCopy:
    """One checkout of a template, which can tell afterwards which files a command edited."""

    def __init__(self, template: CopyTemplate, workspace: Workspace) -> None:
        self._template, self._workspace, self._folder = template, workspace, workspace.copy
        self._added: set[Path | None] = set()
        self._stamps: dict[bytes, tuple[int, int] | None] = {}

    def write(self, files: Sequence[ReproductionFile], project_files: Collection[str], changed: Sequence[str]) -> None:
        """Check the tree out, and add the generated files and a reproduction's.

        A reproduction's must not replace any of `project_files`. They may replace a newer file, which is
        typically the script itself, saved into the project and then tidied.
        """
        template = self._template
        self._folder.mkdir(parents=True)
        checkout.write_for_sandbox(template.folder, self._folder)
        self._make_newest(changed)
        for name in filter(self._workspace.has_room_for, template.needs.generated):
            if str(name) not in template.withheld and not is_behind_a_link(template.repo.root / name):
                self._workspace.add_to_copy(name)
        self._added = {self._add(file, project_files) for file in files}

    def _make_newest(self, names: Sequence[str]) -> None:
        """Give files later times than the rest, in this order, since `make` goes by times."""
        entries, now = self._template.repo.entries(self._template.tree), time.time_ns()
        for number, name in enumerate(name for name in names if name in entries):
            with suppress(FileNotFoundError):  # it is withheld
                os.utime(self._folder / name, ns=(now, now + number * 1000), follow_symlinks=False)

    def remember_files(self) -> None:
        """Note the state of the tree's files, for `edited_files` to compare with."""
        repo, tree = self._template.repo, self._template.tree
        for name in nul_split(repo.run("ls-tree", "-z", "-r", "--name-only", tree)):
            path = self._folder / os.fsdecode(name)
            if path not in self._added and path.parent.name != "__pycache__":  # a project may forget to ignore that
                self._stamps[name] = _stamp(path)

    def _add(self, file: ReproductionFile, project_files: Collection[str]) -> Path | None:
        """Write a file and return its path, or return None if the tree already has that very file."""
        path, content, name = self._folder / file.path, file.content.encode(), clip(file.path, 100)
        if is_behind_a_link(path) or is_within(Path(file.path), self._template.needs.dependencies):
            raise Refusal("bad_input", f"{name} would lie behind a link, or in a dependency. {FIX_THE_SCRIPT}")
        if path.is_file() and path.read_bytes() == content:
            return None
        is_generated = is_within(Path(file.path), self._template.needs.generated)
        if str(Path(file.path)) in project_files or is_generated or _exists_in_another_case(path):
            raise Refusal("bad_input", f"It would replace {name}, and so not test your code. {FIX_THE_SCRIPT}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if content.startswith(b"#!"):
            path.chmod(0o755)
        return path

    def readable_files(self, names: Collection[str]) -> dict[Path, str]:
        """Pick the project's files that a command could read: not links, empty files or those that the copy lacks."""
        known = {*self._template.repo.entries(self._template.tree), *map(str, self._template.needs.generated)}
        files = {self._folder / name: name for name in names if name in known}
        return {path: name for path, name in files.items() if not is_behind_a_link(path) and _has_content(path)}

    def edited_files(self, may_rewrite: bool) -> list[str]:
        """List the tree's files that were written to. With `may_rewrite`, only new content counts."""
        entries = self._template.repo.entries(self._template.tree)
        edited = []
        for name, stamp in self._stamps.items():
            path = self._folder / os.fsdecode(name)
            if _stamp(path) == stamp:
                continue
            if not (may_rewrite and _matches_blob(path, entries[display(name)].id)):
                edited.append(display(name))
        return edited


def _exists_in_another_case(path: Path) -> bool:
    """Tell whether a disk that ignores letter case has this file under another spelling."""
    return path.exists() and path.name not in (entry.name for entry in path.parent.iterdir())


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _stamp(path: Path) -> tuple[int, int] | None:
    """Return a value that changes whenever the file is written or replaced."""
    try:
        status = path.lstat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


def _matches_blob(path: Path, blob_id: str) -> bool:
    """Hash a file as git would. Git itself is never run in a folder that a command has written to."""
    if is_behind_a_link(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113
        return False
    if path.stat().st_size > limits.FILE_BYTES:
        return False
    algorithm = "sha1" if len(blob_id) == 40 else "sha256"
    content = path.read_bytes()
    versions = {content, content.replace(b"\r\n", b"\n")}  # the checkout may have changed its line ends
    return any(hashlib.new(algorithm, b"blob %d\0%s" % (len(it), it)).hexdigest() == blob_id for it in versions)
