"""The changed files, grouped under their folders."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple


class Node(NamedTuple):
    """One row of the file tree."""

    depth: int
    name: str  # ends in a slash for a folder. A chain of single folders is one node, such as "a/b/"
    path: str
    files: list[int]  # the file itself or a folder's files, as indexes into the list of paths

    @property
    def is_folder(self) -> bool:
        return self.path.endswith("/")


def nodes(paths: Sequence[str], folded: Collection[str] = ()) -> list[Node]:
    """Return the tree's rows in the order of the paths, without the contents of folded folders.

    >>> [(node.depth, node.name) for node in nodes(["a/b/c.py", "a/b/d/e.py", "f.py", "g/h.py"], folded={"g/"})]
    [(0, 'a/b/'), (1, 'c.py'), (1, 'd/'), (2, 'e.py'), (0, 'f.py'), (0, 'g/')]
    """

    def children(folder: str, files: list[int]) -> dict[str, list[int]]:
        by_name: dict[str, list[int]] = {}
        for file in files:
            name, slash, _ = paths[file][len(folder) :].partition("/")
            by_name.setdefault(name + slash, []).append(file)
        return by_name

    def rows(folder: str, by_name: dict[str, list[int]], depth: int) -> Iterator[Node]:
        for name, files in by_name.items():
            inside = children(folder + name, files) if name.endswith("/") else {}
            while subfolder := _only_folder(inside):
                name += subfolder
                inside = children(folder + name, files)
            yield Node(depth, name, folder + name, files)
            if inside and folder + name not in folded:
                yield from rows(folder + name, inside, depth + 1)

    return list(rows("", children("", list(range(len(paths)))), 0))


def _only_folder(names: Collection[str]) -> str | None:
    first = next(iter(names), "")
    return first if len(names) == 1 and first.endswith("/") else None
