"""How a person has chosen to read a change."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..model.source import Subject
from ..present.source_wording import kind_of_commits
from .patch_views import Context


class DiffPreferences(NamedTuple):
    """What is remembered between runs: the first two for every session, the others for one."""

    side_by_side: bool = False
    ignore_whitespace: bool = False
    file_filter: str = ""
    viewed: frozenset[str] = frozenset()  # digests of patches, so that a mark lapses when its file changes
    folded_folders: frozenset[str] = frozenset()


class DiffOptions(NamedTuple):
    """What a layout is made with."""

    side_by_side: bool = False
    ignore_whitespace: bool = False
    file_filter: str = ""
    viewed: frozenset[str] = frozenset()  # paths
    folded: frozenset[str] = frozenset()  # paths of files that show only their heading and their findings
    context: Mapping[str, Context] = {}  # by path
    my_edits: bool = False  # the patches lead from the round's snapshot, not to it


def why_no_edits(subject: Subject) -> str | None:
    if not subject.judges_commits:
        return None
    what = kind_of_commits(subject)
    return f"This session reviews {what}, so it has no working copy in which to look for your edits."


def passes_filter(path: str, file_filter: str) -> bool:
    """Each word is a part of a path, or a glob. A path must match one, and none of those that start with `!`.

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
