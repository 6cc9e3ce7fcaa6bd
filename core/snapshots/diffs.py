"""The difference between two trees. `diff-tree` ignores the user's diff settings, which `diff` obeys."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from .. import limits
from ..negotiation.session import Skipped
from .patches import FileChange, Patches, hunks
from .repository import Repository, display, fields, joined
from .worktree import TOO_LARGE, check_scale

_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
_STATUS = {"A": "added", "D": "deleted", "R": "renamed"}
_SUBMODULE = "160000"


class Entry(NamedTuple):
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
    parts = iter(fields(repo.run(*_DIFF, "-z", "--raw", *options, old, new)))
    for meta in parts:
        old_mode, new_mode, old_id, new_id, status = meta.decode()[1:].split()
        old_path = next(parts)
        path = next(parts) if status[0] == "R" else old_path
        entries.append(Entry(old_mode, new_mode, old_id, new_id, status[0], old_path, path))
    return entries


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
            patch += hunks(next(pieces))
        if entry.path not in reasons:
            patches.append((_describe(entry, patch), patch))
    return patches, [Skipped(path=display(path), reason=reason) for path, reason in reasons.items()]


def _describe(entry: Entry, patch: bytes) -> FileChange:
    rows = hunks(patch)
    binary = not rows and b"\nBinary files " in patch
    added, removed = (None, None) if binary else (rows.count(b"\n+"), rows.count(b"\n-"))
    names = display(entry.path), display(entry.old_path)
    return FileChange(*names, entry.status, added, removed, entry.old_mode, entry.new_mode, rows.count(b"\n"))


def _reasons_to_skip(repo: Repository, entries: list[Entry], exclude: list[str]) -> dict[bytes, str]:
    check_scale(len(entries), 0)
    sizes = dict(_sizes(repo, entries))
    check_scale(0, sum(sizes.values()))
    names = list({name for entry in entries for name in (entry.path, entry.old_path)})
    marks = fields(repo.run("check-attr", "-z", "--stdin", "linguist-generated", stdin=joined(names)))[2::3]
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
    """A glob names files or folders. One with no slash inside it does so at any depth."""
    anywhere = "/" not in glob.rstrip("/") or glob.startswith("**/")
    pattern = glob.removeprefix("**/").removeprefix("./").strip("/")
    parts = path.split("/")
    return any(
        fnmatchcase("/".join(parts[start:end]), form)
        for form in {pattern, pattern.replace("/**/", "/")}
        for start in (range(len(parts)) if anywhere else [0])
        for end in range(start + 1, len(parts) + 1)
    )
