"""A plan as a snapshot: its text, with the same patches that code gets."""

import hashlib
import tempfile
from pathlib import Path

from ..errors import Refusal
from .location import ask_git
from .patches import FileChange, Patches, hunks

NAME = "plan.md"


def digest(plan: str) -> str:
    return hashlib.sha256(plan.encode()).hexdigest()


def _hunks(old: str, new: str) -> bytes:
    """By git, since difflib takes minutes over a long plan with many edits."""
    options = ("--no-index", "--text", "--no-ext-diff", "--no-textconv", "--no-color", "--unified=3")
    with tempfile.TemporaryDirectory() as folder:
        for name, plan in (("old", old), ("new", new)):
            Path(folder, name).write_bytes((plan and plan.removesuffix("\n") + "\n").encode())
        done = ask_git(Path(folder), "-c", "diff.suppressBlankEmpty=false", "diff", *options, "old", "new")
    if done.returncode > 1:
        raise Refusal("git_failed", f"git failed. Mend what it reports: {done.stderr.decode(errors='replace')}")
    return hunks(done.stdout)


def diff(old: str, new: str) -> Patches:
    if not (rows := _hunks(old, new)):
        return []
    counts = rows.count(b"\n+"), rows.count(b"\n-")
    file = FileChange(NAME, NAME, "modified" if old else "added", *counts, "", "", rows.count(b"\n"))
    return [(file, f"--- a/{NAME}\n+++ b/{NAME}\n".encode() + rows)]
