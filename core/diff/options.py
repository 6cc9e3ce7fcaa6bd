"""The ways in which the user can choose to view a diff."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..model.source import Subject, name_of_commits
from .patch_views import Context


class DiffPreferences(NamedTuple):
    """The choices that are stored between runs. The first two apply to all sessions, the rest to one."""

    side_by_side: bool = False
    ignore_whitespace: bool = False
    file_filter: str = ""
    viewed: frozenset[str] = frozenset()  # patch digests, so a changed file is no longer viewed
    folded_folders: frozenset[str] = frozenset()


class DiffOptions(NamedTuple):
    """The options of one `Layout`: the preferences, applied to the files and the screen at hand."""

    side_by_side: bool = False
    ignore_whitespace: bool = False
    file_filter: str = ""
    viewed: frozenset[str] = frozenset()  # paths
    folded: frozenset[str] = frozenset()  # paths of files that show only their heading and their findings
    context: Mapping[str, Context] = {}  # by path
    my_edits: bool = False  # the patches show the user's edits, so the snapshot is their old side


def why_no_edits(subject: Subject) -> str | None:
    """Explain why a session can't show the user's edits, or return None if it can."""
    if not subject.judges_commits:
        return None
    what = name_of_commits(subject)
    return f"This session reviews {what}, so it has no working copy in which to look for your edits."


def passes_filter(path: str, file_filter: str) -> bool:
    """Tell whether a path matches a word of the filter, and none of the words that start with `!`.

    Each word is a substring or a glob. It ignores case unless it has a capital letter.

    >>> [passes_filter(path, "*.py docs !test") for path in ("a/B.py", "docs/a.md", "a.md", "tests/a.py")]
    [True, True, False, False]
    """
    words = file_filter.split()
    wanted = [word for word in words if not word.startswith("!")]
    unwanted = [word[1:] for word in words if word.startswith("!") and word != "!"]
    if any(_matches(path, word) for word in unwanted):
        return False
    return not wanted or any(_matches(path, word) for word in wanted)


def _matches(path: str, word: str) -> bool:
    if word == word.lower():
        path = path.lower()
    return word in path or fnmatchcase(path, word) or fnmatchcase(path.rpartition("/")[2], word)
