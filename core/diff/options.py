"""The ways in which the user can choose to view a diff, and the filter and the tree of its files."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..model.guide import Group
from ..model.source import Subject, name_of_commits
from .patch_views import Context


class DiffPreferences(NamedTuple):
    """The choices that are stored between runs. The first three apply to all sessions, the rest to one."""

    side_by_side: bool = False
    ignore_whitespace: bool = False
    path_order: bool = False  # even if the change has a guide
    file_filter: str = ""
    viewed: frozenset[str] = frozenset()  # patch digests, so a changed file is no longer viewed
    folded_folders: frozenset[str] = frozenset()  # it also has the groups whose fold the user has flipped


class DiffOptions(NamedTuple):
    """The options of one `Layout`: the preferences, applied to the files and the screen at hand."""

    side_by_side: bool = False
    ignore_whitespace: bool = False
    file_filter: str = ""
    viewed: frozenset[str] = frozenset()  # paths
    folded: frozenset[str] = frozenset()  # paths of files that show only their heading and their findings
    context: Mapping[str, Context] = {}  # by path
    my_edits: bool = False  # the patches show the user's edits, so the snapshot is their old side
    groups: Sequence[Group] = ()  # with every file, in the guide's order. Without them, files are in path order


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


class TreeNode(NamedTuple):
    """One row of the file tree."""

    depth: int
    name: str  # ends in a slash for a folder. A chain of single folders is one node, such as "a/b/"
    path: str
    files: list[int]  # the file itself or a folder's files, as indexes into the list of paths
    is_folded: bool = False
    group: Group | None = None  # if this is the row of a group, which folds like a folder

    @property
    def is_folder(self) -> bool:
        return self.path.endswith("/")


def file_tree(paths: Sequence[str], folded: Collection[str] = ()) -> list[TreeNode]:
    """Return the tree's rows in the order of the paths, without the contents of folded folders.

    >>> [(node.depth, node.name) for node in file_tree(["a/b/c.py", "a/b/d/e.py", "f.py", "g/h.py"], folded={"g/"})]
    [(0, 'a/b/'), (1, 'c.py'), (1, 'd/'), (2, 'e.py'), (0, 'f.py'), (0, 'g/')]
    """
    return list(_tree_rows(list(enumerate(paths)), "", 0, folded))


def _tree_rows(files: list[tuple[int, str]], folder: str, depth: int, folded: Collection[str]) -> Iterator[TreeNode]:
    by_name = defaultdict(list)
    for index, path in files:
        name, slash, _ = path.removeprefix(folder).partition("/")
        by_name[name + slash].append((index, path))
    for name, inside in by_name.items():
        if name.endswith("/"):  # go down to the deepest folder that holds all of these files
            shared = posixpath.commonprefix([path for _, path in inside])
            name = shared[len(folder) : shared.rindex("/") + 1]
        node = TreeNode(depth, name, folder + name, [index for index, _ in inside], folder + name in folded)
        yield node
        if node.is_folder and not node.is_folded:
            yield from _tree_rows(inside, node.path, depth + 1, folded)


def guide_tree(
    paths: Sequence[str], groups: Sequence[Group], flipped: Collection[str], always_shown: Collection[str]
) -> list[TreeNode]:
    """Return a row for each group, and below it the rows of its files. A mechanical group starts folded."""
    index_by_path = {path: index for index, path in enumerate(paths)}
    nodes = []
    for group in groups:
        files = [index_by_path[path] for path in group.files if path in index_by_path]
        key = f"/{group.risk} {group.title}/"  # no real folder starts with a slash
        is_folded = (group.risk == "mechanical") != (key in flipped)
        if files:
            nodes.append(TreeNode(0, group.title, key, files, is_folded, group))
        shown = [index for index in files if not is_folded or paths[index] in always_shown]
        nodes += [TreeNode(0, paths[index], paths[index], [index]) for index in shown]
    return nodes
