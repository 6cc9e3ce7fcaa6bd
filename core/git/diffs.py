"""The difference between two trees. `diff-tree` ignores the user's diff settings, which `diff` obeys."""

import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..base import limits
from ..diff.changes import ABSENT, SUBMODULE_MODE, Edit, FileChange, Patches, crowded_folders, line_sum
from ..diff.patch import without_header
from ..errors import Refusal
from ..model.source import Exclusions, Skipped, SkipReason
from . import exclusions, trees
from .location import ask_git
from .repository import Repository, display, nul_split, one_per_line
from .trees import Blobs
from .worktree import TOO_LARGE, check_scale

_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
_STATUS = {"A": "added", "D": "deleted", "R": "renamed"}
_ABSENT, _TREE, _FILE = "000000", "040000", "100644"
_BINARY = b"\nBinary files "  # in the header of a patch
_LFS_ROW = re.compile(rb"(?m)^[ +-]version https://git-lfs\.github\.com/spec/v1$")
_PLACEHOLDER = "[binary content {}]\n"  # the binary side of a patch whose other side is text
_NOW_BINARY = re.compile(rb"\n\+\[binary content \w+\]\n\Z")
_POINTER_ROWS_BYTES = 2_000
_BLOBS_AT_ONCE = 100


class DiffEntry(NamedTuple):
    """One changed file, as `diff-tree --raw` gives it."""

    old_mode: str
    new_mode: str
    old_id: str
    new_id: str
    letter: str
    old_path: bytes
    path: bytes

    @property
    def status(self) -> str:
        return _STATUS.get(self.letter, "modified")

    @property
    def old_blob(self) -> str | None:
        return None if self.old_mode in (_ABSENT, SUBMODULE_MODE) else self.old_id

    @property
    def new_blob(self) -> str | None:
        return None if self.new_mode in (_ABSENT, SUBMODULE_MODE) else self.new_id

    def as_edit(self) -> Edit:
        """Without a rename, or its lines."""
        old = ABSENT if self.old_mode == _ABSENT else f"{self.old_mode} {self.old_id}"
        new = ABSENT if self.new_mode == _ABSENT else f"{self.new_mode} {self.new_id}"
        return Edit(display(self.path), display(self.path), old, new, line_sum=None)


def raw_entries(repo: Repository, old: str, new: str, *options: str) -> list[DiffEntry]:
    entries = []
    parts = iter(nul_split(repo.run(*_DIFF, "-z", "--raw", *options, old, new)))
    for meta in parts:
        old_mode, new_mode, old_id, new_id, status = meta.decode()[1:].split()
        old_path = next(parts)
        path = next(parts) if status[0] == "R" else old_path
        entries.append(DiffEntry(old_mode, new_mode, old_id, new_id, status[0], old_path, path))
    return entries


def changed_paths(repo: Repository, old: str, new: str) -> list[str]:
    return [display(entry.path) for entry in raw_entries(repo, old, new)]


class Comparison:
    """Two trees' changed files, sorted into those to review and those to skip. What is excluded is never read."""

    def __init__(
        self, repo: Repository, old: str, new: str, exclude: Exclusions, only: Collection[str] | None = None
    ) -> None:
        self._repo, self._old, self._new = repo, old, new
        self._rules_commit = exclude.rules_commit
        with_folders = raw_entries(repo, old, new, "-t")
        self._new_trees = [entry.new_id for entry in with_folders if entry.new_mode == _TREE]
        self._all = [entry for entry in with_folders if _TREE not in (entry.old_mode, entry.new_mode)]
        asked = [entry for entry in self._all if only is None or display(entry.path) in only]
        if exclude.paths:
            asked = [entry for entry in asked if exclude.is_within_paths(display(entry.path))]
        self._asked = asked
        excluded = exclusions.reasons(repo, (entry.path for entry in asked), exclude)
        included = [entry for entry in asked if entry.path not in excluded]
        check_scale(files=len(included))
        sizes = self._sizes(included)
        too_large = {entry.path for entry in included if _larger_side(entry, sizes) > limits.FILE_BYTES}
        self.wanted = [entry for entry in included if entry.path not in too_large]
        check_scale(size=sum(sizes.get(entry.new_id, 0) for entry in self.wanted))
        self.skipped = exclusions.as_skipped(excluded) + [TOO_LARGE.for_file(display(it)) for it in too_large]

    def patches(self) -> Patches:
        """Each wanted file's. A rename to or from an excluded path is an addition or a deletion."""
        if not self.wanted:
            return []
        old, new = (self._old, self._new) if len(self.wanted) == len(self._all) else self._trees_of(self.wanted)
        entries = raw_entries(self._repo, old, new, "-M")
        by_entry = dict(zip(entries, self._patches_of(entries, "-M", old, new), strict=True))
        opaque = [entry for entry, patch in by_entry.items() if _BINARY in patch or _LFS_ROW.search(patch)]
        for start in range(0, len(opaque), _BLOBS_AT_ONCE):
            for entry, rows in self._rows_as_text(opaque[start : start + _BLOBS_AT_ONCE]).items():
                header = re.split(rb"\n(?:Binary files |--- |diff --git )", by_entry[entry], maxsplit=1)[0]
                by_entry[entry] = header + b"\n" + rows
        return [(_describe(entry, patch), patch) for entry, patch in by_entry.items()]

    def _patches_of(self, entries: list[DiffEntry], *args: str) -> Iterator[bytes]:
        # Content alone says what is binary, or a change could hide its own code with `-diff`.
        whole = self._repo.run_without_attributes(*_DIFF, "--patch", *args)
        pieces = iter(re.split(rb"(?<=\n)(?=diff --git )", whole))
        for entry in entries:
            patch = next(pieces)
            if entry.letter == "T":  # a file that became a link is printed as a deletion and an addition
                addition = next(pieces)
                patch += addition if _BINARY in addition else without_header(addition)
            yield patch

    def _rows_as_text(self, entries: list[DiffEntry]) -> dict[DiffEntry, bytes]:
        """Compare again the files that have text on either side, though git saw only binary content or a pointer."""
        blobs, converted = Blobs(self._repo), {}
        blobs.load(id for entry in entries for id in (entry.old_blob, entry.new_blob) if id)
        for entry in entries:
            old, new = (blobs.get(id) if id else b"" for id in (entry.old_blob, entry.new_blob))
            if old is None or new is None:
                continue
            old_text = trees.decode_text(self._repo, entry.old_path, old, self._rules_commit)
            new_text = trees.decode_text(self._repo, entry.path, new, self._rules_commit)
            if 0 < max(len(old_text or b""), len(new_text or b"")) <= limits.FILE_BYTES:
                old_id, new_id = self._store(old_text, old, entry.old_id), self._store(new_text, new, entry.new_id)
                converted[entry] = DiffEntry(_FILE, _FILE, old_id, new_id, "M", entry.path, entry.path)
        changed = sorted((it for it in converted.values() if it.old_id != it.new_id), key=lambda it: it.path)
        patches = self._patches_of(changed, "--text", *self._trees_of(changed)) if changed else ()
        rows = dict(zip(changed, map(without_header, patches), strict=True))
        return {entry: rows.get(as_text, b"") for entry, as_text in converted.items()}

    def _store(self, text: bytes | None, content: bytes, id: str) -> str:
        """Write what a patch shows of one side, and return its id."""
        if text is None:
            text = content if trees.is_lfs_pointer(content) else _PLACEHOLDER.format(id[:12]).encode()
        shown = text.replace(b"\0", rb"\x00")
        return self._repo.run("hash-object", "-w", "--no-filters", "--stdin", stdin=shown).decode().strip()

    def edits(self, patches: Patches) -> list[Edit]:
        """Every changed file's, skipped ones too. `patches` are this comparison's."""
        unshown = {edit.path: edit for edit in map(DiffEntry.as_edit, self._asked)}
        shown = []
        for file, patch in patches:
            if _shows_text(file, patch) and file.paths <= unshown.keys():
                edit = unshown.pop(file.path)._replace(line_sum=line_sum(patch))
                if file.old_path != file.path:
                    shown.append(removal := unshown.pop(file.old_path)._replace(line_sum=0, renamed_to=file.path))
                    edit = edit._replace(old_path=file.old_path, old=removal.old)
                shown.append(edit)
        folders = crowded_folders(unshown.values())
        in_folders = {edit.path for inside in folders.values() for edit in inside}
        return [*shown, *folders, *(edit for path, edit in unshown.items() if path not in in_folders)]

    def as_applicable_patch(self) -> bytes:
        """The wanted files' changes, for `git apply`."""
        return self._repo.run_without_attributes(*_DIFF, "--patch", "--binary", *self._trees_of(self.wanted))

    def pack(self, more_ids: Iterable[str] = ()) -> bytes:
        """What it takes, beside the old tree, to list the new one and read its wanted files."""
        ids = [*more_ids, self._new, *self._new_trees, *(entry.new_blob for entry in self.wanted)]
        if self._repo.is_partial_clone:  # they may have been fetched, and must not have to be again
            ids += [entry.old_blob for entry in self.wanted]
        pack = self._repo.run("pack-objects", "--stdout", "--quiet", "--window=0", stdin=one_per_line(ids))
        if len(pack) > limits.SNAPSHOT_BYTES:
            raise Refusal("too_large", "This clone lacks too much of that history. Run `git fetch`, and try again.")
        return pack

    def _sizes(self, entries: list[DiffEntry]) -> dict[str, int]:
        """Return the size of each side's content, by its id."""
        if entries and self._repo.is_partial_clone:  # this fetches what is absent in one go, where cat-file would not
            self._repo.run(*_DIFF, "--shortstat", *self._trees_of(entries))
        ids = [id for entry in entries for id in (entry.old_blob, entry.new_blob) if id]
        if not ids:
            return {}
        answers = self._repo.run("cat-file", "--batch-check=%(objectsize)", stdin=one_per_line(ids)).splitlines()
        return {id: int(size) for id, size in zip(ids, answers, strict=True) if size.isdigit()}

    def _trees_of(self, entries: list[DiffEntry]) -> tuple[str, str]:
        """An old and a new tree that hold only these files."""
        old = [(entry.old_mode, entry.old_id, entry.path) for entry in entries if entry.old_mode != _ABSENT]
        new = [(entry.new_mode, entry.new_id, entry.path) for entry in entries if entry.new_mode != _ABSENT]
        return self._repo.make_tree(old), self._repo.make_tree(new)


def _larger_side(entry: DiffEntry, sizes: dict[str, int]) -> int:
    return max(sizes.get(entry.old_id, 0), sizes.get(entry.new_id, 0))


def _describe(entry: DiffEntry, patch: bytes) -> FileChange:
    rows = without_header(patch)
    binary = _BINARY in patch and not rows
    return FileChange(
        path=display(entry.path),
        old_path=display(entry.old_path),
        status=entry.status,
        additions=None if binary else rows.count(b"\n+"),
        deletions=None if binary else rows.count(b"\n-"),
        old_mode=entry.old_mode,
        new_mode=entry.new_mode,
        rows=rows.count(b"\n"),
    )


def files_not_shown_as_text(patches: Patches) -> list[Skipped]:
    """List the files whose patch does not show what they now hold."""
    reasons = ((file, _why_not_shown(file, patch)) for file, patch in patches)
    return [reason.for_file(file.path) for file, reason in reasons if reason]


def _why_not_shown(file: FileChange, patch: bytes) -> SkipReason | None:
    if _BINARY in patch or _NOW_BINARY.search(patch[-100:]):
        return SkipReason("binary")
    if file.new_mode == SUBMODULE_MODE:
        return SkipReason("a submodule, of which only the commit id shows")
    if _has_only_pointers(patch):
        return SkipReason("stored in Git LFS", "only_a_pointer")
    if _LFS_ROW.search(patch[-_POINTER_ROWS_BYTES:]) and _is_pointer(patch, b"+"):
        return SkipReason("moved to Git LFS")
    return None


def _shows_text(file: FileChange, patch: bytes) -> bool:
    """Return whether the patch is a change of text, if only the removal of text that something else replaced."""
    is_only_a_submodule = file.new_mode == SUBMODULE_MODE and file.old_mode in (_ABSENT, SUBMODULE_MODE)
    return not (_BINARY in patch or is_only_a_submodule or _has_only_pointers(patch))


def _has_only_pointers(patch: bytes) -> bool:
    if not _LFS_ROW.search(patch[-_POINTER_ROWS_BYTES:]) or patch.count(b"\n@@ ") != 1:
        return False
    return all(_is_pointer(patch, mark) or not _side(patch, mark) for mark in (b"-", b"+"))


def _is_pointer(patch: bytes, mark: bytes) -> bool:
    return trees.is_lfs_pointer(_side(patch, mark))


def _side(patch: bytes, mark: bytes) -> bytes:
    return b"\n".join(row[1:] for row in without_header(patch).split(b"\n") if row.startswith((b" ", mark)))


# The patch between two texts that are in no repository.


_OPTIONS = ("--no-index", "--text", "--no-ext-diff", "--no-textconv", "--no-color")


def diff_texts(name: str, old: str, new: str, context: int = 3) -> Patches:
    """By git, since difflib takes minutes over a long text with many edits."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old").write_bytes(_with_final_newline(old))
        Path(folder, "new").write_bytes(_with_final_newline(new))
        options = (*_OPTIONS, f"--unified={context}")
        done = ask_git(Path(folder), "-c", "diff.suppressBlankEmpty=false", "diff", *options, "old", "new")
    if done.returncode > 1:  # 1 means that they differ
        raise Refusal("git_failed", f"git failed. Mend what it reports: {done.stderr.decode(errors='replace')}")
    rows = without_header(done.stdout)
    if not rows:
        return []
    file = FileChange(
        path=name,
        old_path=name,
        status="modified" if old else "added",
        additions=rows.count(b"\n+"),
        deletions=rows.count(b"\n-"),
        old_mode="",
        new_mode="",
        rows=rows.count(b"\n"),
    )
    return [(file, f"--- a/{name}\n+++ b/{name}\n".encode() + rows)]


def _with_final_newline(text: str) -> bytes:
    return (text.removesuffix("\n") + "\n").encode() if text else b""
