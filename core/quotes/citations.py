"""The ways in which a model miswrites a file's path, undone."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

_LINK = re.compile(r"\[[^\]]*\]\((?P<target>.+)\)")
_LINE = re.compile(r"(?::L?|#L|,? \(?lines? |\()(?P<line>\d{1,9})(?:[-–:,C] ?L?\d{1,9}){0,3}\)?:?$")
_QUOTE_MARKS = " \t\n`\"'<>"


class Citation(NamedTuple):
    path: str  # from the repository's root, unless it leaves the repository
    line: int | None = None

    @property
    def leaves_the_repository(self) -> bool:
        return self.path.startswith(("/", "../", "~/"))

    def spellings(self, root: str) -> list[str]:
        """The path, and what it is without a patch's `a/` or `b/`, or the folders down to the repository's own."""
        spellings = [self.path, re.sub(r"^[ab]?/", "", self.path)]
        if folder := posixpath.basename(root):
            spellings.append(f"/{self.path}".partition(f"/{folder}/")[2])
        return list(dict.fromkeys(filter(None, spellings)))


def citation(file: str, root: str) -> Citation:
    """
    >>> citation("`/home/me/shop/src\\\\basket.py:6-9`", root="/home/me/shop")
    Citation(path='src/basket.py', line=6)
    """
    path, line = file.strip(_QUOTE_MARKS), None
    if link := _LINK.fullmatch(path):
        path = unquote(link["target"].strip(_QUOTE_MARKS))
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
    if ending := _LINE.search(path):
        path, line = path[: ending.start()].strip(_QUOTE_MARKS), int(ending["line"])
    path = posixpath.normpath(path.replace("\\", "/"))
    return Citation(path.removeprefix(f"{root}/" if root else ""), line or None)


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def fitting(spellings: list[str], names: Iterable[str]) -> list[str]:
    """The names that a path gives in another letter case or, failing those, that it is the end of.

    >>> fitting(["src/Basket.py"], ["shop/src/basket.py", "shop/xsrc/basket.py"])
    ['shop/src/basket.py']
    """
    endings = tuple(f"/{folded(spelling)}" for spelling in spellings)
    fits = [name for name in names if f"/{folded(name)}".endswith(endings)]
    return [name for name in fits if f"/{folded(name)}" in endings] or fits
