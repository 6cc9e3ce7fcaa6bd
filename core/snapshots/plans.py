"""A plan as a snapshot: its text, with the same patches that code gets."""

import difflib
import hashlib

from .patches import FileChange, Patches, hunks

NAME = "plan.md"


def digest(plan: str) -> str:
    return hashlib.sha256(plan.encode()).hexdigest()


def _lines(plan: str) -> list[str]:
    return [line + "\n" for line in plan.removesuffix("\n").split("\n")] if plan else []


def diff(old: str, new: str) -> Patches:
    patch = "".join(difflib.unified_diff(_lines(old), _lines(new), f"a/{NAME}", f"b/{NAME}")).encode()
    if not patch:
        return []
    rows = hunks(patch)
    counts = rows.count(b"\n+"), rows.count(b"\n-")
    return [(FileChange(NAME, NAME, "modified" if old else "added", *counts, "", "", rows.count(b"\n")), patch)]
