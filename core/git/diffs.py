"""The difference between two trees. `diff-tree` ignores the user's diff settings, which `diff` obeys."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..base import limits
from ..diff.changes import FileChange, Patches
from ..diff.patch import without_header
from ..negotiation.session import Skipped
from .repository import Repository, display, nul_joined, nul_split
from .worktree import TOO_LARGE, check_scale

_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
_STATUS = {"A": "added", "D": "deleted", "R": "renamed"}
_SUBMODULE = "160000"


class Entry(NamedTuple):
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


def raw_entries(repo: Repository, old: str, new: str, *options: str) -> list[Entry]:
    entries = []
    parts = iter(nul_split(repo.run(*_DIFF, "-z", "--raw", *options, old, new)))
    for meta in parts:
        old_mode, new_mode, old_id, new_id, status = meta.decode()[1:].split()
        old_path = next(parts)
        path = next(parts) if status[0] == "R" else old_path
        entries.append(Entry(old_mode, new_mode, old_id, new_id, status[0], old_path, path))
    return entries


def changed_paths(repo: Repository, old: str, new: str) -> list[str]:
    return [display(entry.path) for entry in raw_entries(repo, old, new)]


def diff(repo: Repository, old: str, new: str, exclude: list[str]) -> tuple[Patches, list[Skipped]]:
    """Each file's patch, and the changed files that are kept out of the patch."""
    entries = raw_entries(repo, old, new, "-M")
    if not entries:
        return [], []
    reasons = _reasons_to_skip(repo, entries, exclude)
    # Content alone says what is binary, or a change could hide its own code with `-diff`.
    whole = repo.run_without_attributes(*_DIFF, "-M", "--patch", old, new)
    pieces = iter(re.split(rb"(?<=\n)(?=diff --git )", whole))
    patches: Patches = []
    for entry in entries:
        patch = next(pieces)
        if entry.letter == "T":  # a file that became a link is printed as a deletion and an addition
            patch += without_header(next(pieces))
        if entry.path not in reasons:
            patches.append((_describe(entry, patch), patch))
    return patches, [Skipped(path=display(path), reason=reason) for path, reason in reasons.items()]


def _describe(entry: Entry, patch: bytes) -> FileChange:
    rows = without_header(patch)
    binary = not rows and b"\nBinary files " in patch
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


def _reasons_to_skip(repo: Repository, entries: list[Entry], exclude: list[str]) -> dict[bytes, str]:
    check_scale(files=len(entries))
    sizes = dict(_sizes(repo, entries))
    check_scale(size=sum(sizes.values()))
    names = list({name for entry in entries for name in (entry.path, entry.old_path)})
    answers = nul_split(repo.run("check-attr", "-z", "--stdin", "linguist-generated", stdin=nul_joined(names)))
    marks = answers[2::3]  # each answer is a path, an attribute and its value
    unwanted = {}
    for name, mark in zip(names, marks, strict=True):
        if glob := next((glob for glob in exclude if excludes(glob, display(name))), None):
            unwanted[name] = f"excluded by {glob}"
        elif mark in (b"set", b"true") and not name.endswith(b".gitattributes"):  # the marking itself is reviewed
            unwanted[name] = "marked linguist-generated"
    reasons = {}
    for entry in entries:
        if entry.path in unwanted and entry.old_path in unwanted:  # a rename from a wanted path removes that path
            reasons[entry.path] = unwanted[entry.path]
        elif sizes.get(entry.path, 0) > limits.FILE_BYTES:
            reasons[entry.path] = TOO_LARGE
    return reasons


def _sizes(repo: Repository, entries: list[Entry]) -> Iterator[tuple[bytes, int]]:
    present = [entry for entry in entries if entry.letter != "D" and entry.new_mode != _SUBMODULE]
    asked = "".join(f"{entry.new_id}\n" for entry in present).encode()
    answers = repo.run("cat-file", "--batch-check=%(objectsize)", stdin=asked).splitlines()
    for entry, answer in zip(present, answers, strict=True):
        yield entry.path, int(answer) if answer.isdigit() else 0


def excludes(glob: str, path: str) -> bool:
    """A glob names files or folders. One with no slash inside it does so at any depth.

    Unlike in .gitignore, a star also matches a slash, so a gitignore library would review other files.

    >>> excludes("dist", "web/dist/app.js"), excludes("web/*.js", "web/dist/app.js"), excludes("/dist", "web/dist/x")
    (True, True, False)
    """
    anywhere = "/" not in glob.rstrip("/") or glob.startswith("**/")
    pattern = glob.removeprefix("**/").removeprefix("./").strip("/")
    parts = path.split("/")
    starts = range(len(parts)) if anywhere else [0]
    subpaths = ("/".join(parts[start:end]) for start in starts for end in range(start + 1, len(parts) + 1))
    spellings = {pattern, pattern.replace("/**/", "/")}  # `**` may stand for no folder at all
    return any(fnmatchcase(subpath, spelling) for subpath in subpaths for spelling in spellings)
