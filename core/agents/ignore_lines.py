"""Turning a pattern that starts at any folder into the lines of a .gitignore at a repository's root."""

import glob
import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import product, takewhile
from pathlib import Path

EVERYTHING = "*"


def lines_under(roots: list[Path], start: Path, pattern: str) -> list[str]:
    """What a pattern that starts at some folder matches under the roots, as it is written and through any links.

    There are several, since a rule that names a file of the main work tree holds for its copy in a linked one.

    >>> lines_under([Path("/srv/shop")], Path("/srv"), "**/shop/keys")
    ['/keys', '/**/shop/keys']
    >>> lines_under([Path("/srv/shop")], Path("/etc"), "keys")
    []
    """
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    plain = list(takewhile(lambda part: part == glob.escape(part) and "\0" not in part, parts))
    written = start.joinpath(*plain)
    lines = []
    for root, folder in product(roots, (written, Path(os.path.realpath(written)))):
        whole = [*map(glob.escape, folder.parts[1:]), *parts[len(plain) :]]
        lines += ["/" + "/".join(rest) if rest else EVERYTHING for rest in _after(root.parts[1:], whole)]
    return list(dict.fromkeys(lines))


def _after(folders: Sequence[str], parts: Sequence[str]) -> Iterator[Sequence[str]]:
    """What is left of a pattern's parts, for each way in which they can match these folders."""
    if not folders or not parts:
        yield parts
    elif parts[0] == "**":
        yield from _after(folders, parts[1:])
        yield from _after(folders[1:], parts)
    elif fnmatchcase(folders[0], parts[0]):
        yield from _after(folders[1:], parts[1:])
