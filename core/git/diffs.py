"""The difference between two trees, or between two texts.

Trees are compared with `git diff-tree`, which ignores the user's diff settings, unlike `git diff`.
"""

import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..base import limits
from ..diff.changes import ABSENT, FILE_MODE, SUBMODULE_MODE, Edit, FileChange, Patches, crowded_folders, line_sum
from ..diff.patch import without_header
from ..errors import Refusal
from ..model.source import Exclusions, Skipped, SkipReason
from . import exclusions
from .location import ask_git
from .repository import Repository, TreeEntry, display, git_error, nul_split, one_per_line
from .trees import LFS_HEADER, Blobs, decode_text, is_lfs_pointer
from .worktree import TOO_LARGE, check_scale

_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
_STATUS = {"A": "added", "D": "deleted", "R": "renamed"}
_NO_MODE, _FOLDER_MODE = "000000", "040000"
_BINARY = b"\nBinary files "  # in the header of a patch
_PLACEHOLDER = "[binary content {}]\n"  # the binary side of a patch whose other side is text
_ENDS_IN_PLACEHOLDER = re.compile(rb"\n\+\[binary content \w+\]\n\Z")
_LFS_HEADER_ROW = re.compile(rb"(?m)^[ +-]" + re.escape(LFS_HEADER))
_MAX_POINTER_PATCH_BYTES = 2_000
_FILES_PER_BATCH = 100


class DiffEntry(NamedTuple):
    """One changed file, as `diff-tree --raw` lists it."""

    old_mode: str
    new_mode: str
    old_id: str
    new_id: str
    letter: str  # git's status: A, D, M, R or T
    old_path: bytes
    path: bytes

    @property
    def old_blob(self) -> str | None:
        return None if self.old_mode in (_NO_MODE, SUBMODULE_MODE) else self.old_id

    @property
    def new_blob(self) -> str | None:
        return None if self.new_mode in (_NO_MODE, SUBMODULE_MODE) else self.new_id

    def as_edit(self) -> Edit:
        """Convert the entry to an Edit that records no rename and no line sum."""
        old = ABSENT if self.old_mode == _NO_MODE else f"{self.old_mode} {self.old_id}"
        new = ABSENT if self.new_mode == _NO_MODE else f"{self.new_mode} {self.new_id}"
        return Edit(display(self.path), display(self.path), old, new, line_sum=None)


def raw_entries(repo: Repository, old: str, new: str, *options: str) -> list[DiffEntry]:
    """List every file that differs between two trees, with no exclusions."""
    entries = []
    fields = iter(nul_split(repo.run(*_DIFF, "-z", "--raw", *options, old, new)))
    for description in fields:
        old_mode, new_mode, old_id, new_id, status = description.decode()[1:].split()
        old_path = next(fields)
        path = next(fields) if status[0] == "R" else old_path
        entries.append(DiffEntry(old_mode, new_mode, old_id, new_id, status[0], old_path, path))
    return entries


def changed_paths(repo: Repository, old: str, new: str) -> list[str]:
    return [display(entry.path) for entry in raw_entries(repo, old, new)]


def applicable_patch(repo: Repository, old: str, new: str, *options: str) -> bytes:
    """Return the difference between two trees in a form that `git apply` accepts."""
    return repo.run_without_attributes(*_DIFF, "--patch", "--binary", *options, old, new)


class Comparison:
    """The files that differ between two trees, divided into `wanted` (to review) and `skipped`.

    Excluded files are never read. If `only` is given, all other paths are ignored.
    """

    def __init__(
        self, repo: Repository, old: str, new: str, exclude: Exclusions, only: Collection[str] | None = None
    ) -> None:
        self._repo, self._old, self._new = repo, old, new
        self._rules_commit = exclude.rules_commit
        with_folders = raw_entries(repo, old, new, "-t")
        self._new_folders = [entry.new_id for entry in with_folders if entry.new_mode == _FOLDER_MODE]
        self._all = [entry for entry in with_folders if _FOLDER_MODE not in (entry.old_mode, entry.new_mode)]
        self._in_scope = [entry for entry in self._all if only is None or display(entry.path) in only]
        if exclude.paths:
            self._in_scope = [entry for entry in self._in_scope if exclude.is_within_paths(display(entry.path))]

        excluded = exclusions.reasons(repo, (entry.path for entry in self._in_scope), exclude)
        included = [entry for entry in self._in_scope if entry.path not in excluded]
        check_scale(files=len(included))
        sizes = self._blob_sizes(included)
        self.wanted: list[DiffEntry] = []
        self.skipped = exclusions.as_skipped(excluded)
        for entry in included:
            if max(sizes.get(entry.old_id, 0), sizes.get(entry.new_id, 0)) > limits.FILE_BYTES:
                self.skipped.append(TOO_LARGE.for_file(display(entry.path)))
            else:
                self.wanted.append(entry)
        check_scale(size=sum(sizes.get(entry.new_id, 0) for entry in self.wanted))

    def patches(self) -> Patches:
        """Return each wanted file's patch. A rename to or from an excluded path shows as a deletion or addition."""
        if not self.wanted:
            return []
        old, new = self._old, self._new
        if len(self.wanted) < len(self._all):
            old, new = self._trees_with_only(self.wanted)
        entries = raw_entries(self._repo, old, new, "-M")
        patches = dict(zip(entries, self._run_diff(entries, "-M", old, new), strict=True))
        opaque = [entry for entry, patch in patches.items() if _BINARY in patch or _LFS_HEADER_ROW.search(patch)]
        for start in range(0, len(opaque), _FILES_PER_BATCH):
            for entry, hunks in self._diff_as_text(opaque[start : start + _FILES_PER_BATCH]).items():
                header = re.split(rb"\n(?:Binary files |--- |diff --git )", patches[entry], maxsplit=1)[0]
                patches[entry] = header + b"\n" + hunks
        return [(_file_change(entry, patch), patch) for entry, patch in patches.items()]

    def edits(self, patches: Patches) -> list[Edit]:
        """Return an Edit for every changed file, skipped or not. `patches` is the result of `patches()`.

        Only a file that is shown as text gets a line sum. A folder with very many other files gets one Edit.
        """
        unshown = {edit.path: edit for edit in map(DiffEntry.as_edit, self._in_scope)}
        shown = []
        for file, patch in patches:
            if _shows_text(file, patch) and file.paths <= unshown.keys():
                edit = unshown.pop(file.path)._replace(line_sum=line_sum(patch))
                if file.old_path != file.path:
                    removal = unshown.pop(file.old_path)._replace(line_sum=0, renamed_to=file.path)
                    shown.append(removal)
                    edit = edit._replace(old_path=file.old_path, old=removal.old)
                shown.append(edit)
        folders = crowded_folders(unshown.values())
        in_folders = {edit.path for inside in folders.values() for edit in inside}
        return [*shown, *folders, *(edit for path, edit in unshown.items() if path not in in_folders)]

    def as_applicable_patch(self) -> bytes:
        return applicable_patch(self._repo, *self._trees_with_only(self.wanted))

    def pack(self, more_ids: Iterable[str]) -> bytes:
        """Pack the objects needed, beyond the old tree's, to list the new tree and read its wanted files."""
        ids = [*more_ids, self._new, *self._new_folders, *(entry.new_blob for entry in self.wanted)]
        if self._repo.is_partial_clone:  # keep the old versions too, to avoid fetching them again
            ids += [entry.old_blob for entry in self.wanted]
        pack = self._repo.run("pack-objects", "--stdout", "--quiet", "--window=0", stdin=one_per_line(ids))
        if len(pack) > limits.SNAPSHOT_BYTES:
            raise Refusal("too_large", "This clone lacks too much of that history. Run `git fetch`, and try again.")
        return pack

    def _run_diff(self, entries: list[DiffEntry], *args: str) -> Iterator[bytes]:
        """Run git once, and split its output into one patch for each entry."""
        # Only content decides what is binary, or a change could hide its code with the `-diff` attribute.
        output = self._repo.run_without_attributes(*_DIFF, "--patch", *args)
        pieces = iter(re.split(rb"(?<=\n)(?=diff --git )", output))
        for entry in entries:
            patch = next(pieces)
            if entry.letter == "T":  # git prints a file that became a link as a deletion and an addition
                addition = next(pieces)
                patch += addition if _BINARY in addition else without_header(addition)
            yield patch

    def _diff_as_text(self, entries: list[DiffEntry]) -> dict[DiffEntry, bytes]:
        """Return new hunks for the files that git saw as binary or as LFS pointers, but that hold text.

        Both sides of such a file are decoded and written as temporary blobs, which git then compares.
        """
        blobs = Blobs(self._repo)
        blobs.load(_blob_ids(entries))
        decoded = {}
        for entry in entries:
            old, new = (blobs.get(id) if id else b"" for id in (entry.old_blob, entry.new_blob))
            if old is None or new is None:
                continue
            old_text = decode_text(self._repo, entry.old_path, old, self._rules_commit)
            new_text = decode_text(self._repo, entry.path, new, self._rules_commit)
            if 0 < max(len(old_text or b""), len(new_text or b"")) <= limits.FILE_BYTES:
                old_id = self._repo.write_blob(_text_to_show(old_text, old, entry.old_id))
                new_id = self._repo.write_blob(_text_to_show(new_text, new, entry.new_id))
                decoded[entry] = DiffEntry(FILE_MODE, FILE_MODE, old_id, new_id, "M", entry.path, entry.path)
        changed = [entry for entry in decoded.values() if entry.old_id != entry.new_id]
        changed.sort(key=lambda entry: entry.path)  # the order in which git prints them
        patches = self._run_diff(changed, "--text", *self._trees_with_only(changed)) if changed else ()
        hunks = dict(zip(changed, map(without_header, patches), strict=True))
        return {entry: hunks.get(as_text, b"") for entry, as_text in decoded.items()}

    def _blob_sizes(self, entries: list[DiffEntry]) -> dict[str, int]:
        if entries and self._repo.is_partial_clone:  # a diff fetches absent blobs in one request, unlike cat-file
            self._repo.run(*_DIFF, "--shortstat", *self._trees_with_only(entries))
        ids = _blob_ids(entries)
        if not ids:
            return {}
        sizes = self._repo.run("cat-file", "--batch-check=%(objectsize)", stdin=one_per_line(ids)).splitlines()
        return {id: int(size) for id, size in zip(ids, sizes, strict=True) if size.isdigit()}

    def _trees_with_only(self, entries: list[DiffEntry]) -> tuple[str, str]:
        """Write an old and a new tree that hold only these files."""
        old = {entry.path: TreeEntry(entry.old_mode, entry.old_id) for entry in entries if entry.old_mode != _NO_MODE}
        new = {entry.path: TreeEntry(entry.new_mode, entry.new_id) for entry in entries if entry.new_mode != _NO_MODE}
        return self._repo.make_tree(old), self._repo.make_tree(new)


def _blob_ids(entries: list[DiffEntry]) -> list[str]:
    return [id for entry in entries for id in (entry.old_blob, entry.new_blob) if id]


def _text_to_show(text: bytes | None, content: bytes, id: str) -> bytes:
    """Return what a patch shows for one side of a file: its text, its LFS pointer or a placeholder."""
    if text is not None:
        return text.replace(b"\0", rb"\x00")
    return content if is_lfs_pointer(content) else _PLACEHOLDER.format(id[:12]).encode()


def _file_change(entry: DiffEntry, patch: bytes) -> FileChange:
    hunks = without_header(patch)
    is_binary = _BINARY in patch and not hunks
    return FileChange(
        path=display(entry.path),
        old_path=display(entry.old_path),
        status=_STATUS.get(entry.letter, "modified"),
        additions=None if is_binary else hunks.count(b"\n+"),
        deletions=None if is_binary else hunks.count(b"\n-"),
        old_mode=entry.old_mode,
        new_mode=entry.new_mode,
        rows=hunks.count(b"\n"),
    )


def files_not_shown_as_text(patches: Patches) -> list[Skipped]:
    """List the files whose patch does not show their new content."""
    reasons = ((file, _why_not_shown(file, patch)) for file, patch in patches)
    return [reason.for_file(file.path) for file, reason in reasons if reason]


def _why_not_shown(file: FileChange, patch: bytes) -> SkipReason | None:
    if _BINARY in patch or _ENDS_IN_PLACEHOLDER.search(patch[-100:]):
        return SkipReason("binary")
    if file.new_mode == SUBMODULE_MODE:
        return SkipReason("a submodule, of which only the commit id shows")
    if _has_only_lfs_pointers(patch):
        return SkipReason("stored in Git LFS", "only_a_pointer")
    if _may_end_in_lfs_pointer(patch) and is_lfs_pointer(_side(patch, b"+")):
        return SkipReason("moved to Git LFS")
    return None


def _shows_text(file: FileChange, patch: bytes) -> bool:
    """Tell whether the patch changes text, even if it only removes text that something else replaced."""
    is_only_a_submodule = file.new_mode == SUBMODULE_MODE and file.old_mode in (_NO_MODE, SUBMODULE_MODE)
    return not (_BINARY in patch or is_only_a_submodule or _has_only_lfs_pointers(patch))


def _has_only_lfs_pointers(patch: bytes) -> bool:
    if not _may_end_in_lfs_pointer(patch) or patch.count(b"\n@@ ") != 1:
        return False
    return all(not side or is_lfs_pointer(side) for side in (_side(patch, b"-"), _side(patch, b"+")))


def _may_end_in_lfs_pointer(patch: bytes) -> bool:
    """Rule out most patches without reading all of them."""
    return _LFS_HEADER_ROW.search(patch[-_MAX_POINTER_PATCH_BYTES:]) is not None


def _side(patch: bytes, sign: bytes) -> bytes:
    """Return the old (-) or new (+) text that a patch shows."""
    rows = without_header(patch).split(b"\n")
    return b"\n".join(row[1:] for row in rows if row.startswith((b" ", sign)))


def diff_texts(name: str, old: str, new: str, context: int = 3) -> Patches:
    """Compare two texts outside any repository. Git does it, since difflib can take minutes on long texts."""
    options = ("--no-index", "--text", "--no-ext-diff", "--no-textconv", "--no-color", f"--unified={context}")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old").write_bytes(_with_final_newline(old))
        Path(folder, "new").write_bytes(_with_final_newline(new))
        result = ask_git(Path(folder), "-c", "diff.suppressBlankEmpty=false", "diff", *options, "old", "new")
    if result.returncode > 1:  # 1 means that the texts differ
        raise git_error("git failed.", result.stderr)
    hunks = without_header(result.stdout)
    if not hunks:
        return []
    entry = DiffEntry("", "", "", "", "M" if old else "A", name.encode(), name.encode())  # no modes or ids
    return [(_file_change(entry, result.stdout), f"--- a/{name}\n+++ b/{name}\n".encode() + hunks)]


def _with_final_newline(text: str) -> bytes:
    return (text.removesuffix("\n") + "\n").encode() if text else b""
