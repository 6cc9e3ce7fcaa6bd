"""The patch between two texts that are in no repository."""

import tempfile
from pathlib import Path

from ..diff.changes import FileChange, Patches
from ..diff.patch import without_header
from ..errors import Refusal
from .location import ask_git

_OPTIONS = ("--no-index", "--text", "--no-ext-diff", "--no-textconv", "--no-color")


def diff(name: str, old: str, new: str, context: int = 3) -> Patches:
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
