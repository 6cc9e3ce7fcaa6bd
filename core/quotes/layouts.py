"""A file's lines as one text to search, in each way that a model may join or wrap them."""

import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

from .languages import Language, is_prose, language_of

Layout = Callable[[Sequence[str]], list[str]]  # each line, with what parts it from the next

_LOOK_ALIKES = str.maketrans(
    dict.fromkeys("‘’‚‛′", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("‐‑‒–—−", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufe0f\ufeff", "")  # these don't show
)
_COMMENT_MARK = re.compile(r"(?:#+|//+!?|--|/?\*+|;+|>)(?: |$)")
_EMPHASIS = re.compile(r"`|(?<!\w)\*+(?=[^\s*])|(?<=[^\s*])\*+(?!\w)")
_LINK = re.compile(r"\[([^\[\]]*+)\]\([^()\s]*+\)")
_JSON_STRING = re.compile(r'"(?>(?:[^"\\]|\\.)*)"')
WORDS_OF_A_SENTENCE = 4


def plain(line: str) -> str:
    """With single spaces, and one spelling for characters that look the same.

    >>> plain("\\tsay(“hi”,\\u00a0 1) ")
    'say("hi", 1)'
    """
    if not line.isascii():
        line = unicodedata.normalize("NFKC", line).translate(_LOOK_ALIKES)
    return " ".join(line.split())


def _as_lines(lines: Sequence[str]) -> list[str]:
    return [f"{line}\n" for line in lines]


def _spaced(lines: Sequence[str]) -> list[str]:
    return [f"{line} " for line in lines]


def _as_one_statement(lines: Sequence[str]) -> list[str]:
    """As a formatter would join them.

    >>> "".join(_as_one_statement(["f(", "a,", "b,", ")", ".g()"]))
    'f(a, b).g() '
    """
    return [_before(following, line) for line, following in pairwise([*lines, ""])]


def _before(following: str, line: str) -> str:
    if following.startswith((")", "]", "}")):
        return line.removesuffix(",")
    if line.endswith(("(", "[", "{")) or following.startswith("."):
        return line
    return line.removesuffix(" \\") + " "


def _without_emphasis(lines: Sequence[str]) -> list[str]:
    return _spaced([_EMPHASIS.sub("", line) for line in lines])


def _without_links(lines: Sequence[str]) -> list[str]:
    return _without_emphasis([_LINK.sub(r"\1", line) for line in lines])


def _code_layouts(language: Language) -> list[tuple[Layout, Layout]]:
    def restyled(lines: Sequence[str]) -> list[str]:
        return [f"{language.restyled(line)} " if line else "" for line in lines]

    def without_comments(lines: Sequence[str]) -> list[str]:
        return restyled([language.without_comment(line) for line in lines])

    return [(restyled, restyled), (without_comments, restyled)]


def _without_comment_marks(lines: Sequence[str]) -> list[str]:
    return [part if part.strip() else "" for part in _spaced([_uncommented(line) for line in lines])]


def _comments_alone(lines: Sequence[str]) -> list[str]:
    """Code is left out, or a quote could show as a comment a line that runs."""
    parts = zip(lines, _without_comment_marks(lines), strict=True)
    return [part if _COMMENT_MARK.match(line) else "\n" for line, part in parts]


def _uncommented(line: str) -> str:
    return line[mark.end() :] if (mark := _COMMENT_MARK.match(line)) else line


class Text:
    """Lines in one layout."""

    def __init__(self, parts: list[str], line_numbers: list[int]) -> None:
        self.text = "".join(parts)
        self.offsets = list(accumulate(map(len, parts), initial=0))  # where each line starts, and then the end
        self.line_numbers = line_numbers

    @cached_property
    def backwards(self) -> str:
        """`rfind` can take the text's length times the quote's, where `find` on this takes their sum."""
        return self.text[::-1]


class Document:
    """A file's lines that are not blank."""

    def __init__(self, lines: Sequence[str], file: str | None) -> None:
        by_number = {number: line for number, line in enumerate(map(plain, lines), 1) if line}
        self._lines, self._line_numbers = list(by_number.values()), list(by_number)
        self._own_layouts: list[tuple[Layout, Layout]] = []
        if language := language_of(file):
            self._own_layouts = _code_layouts(language)
        elif is_prose(file):
            self._own_layouts = [(_without_emphasis, _without_emphasis), (_without_links, _without_emphasis)]
        self._texts: dict[Layout, Text] = {}

    def layouts(self, words: int, exact_breaks: bool) -> list[tuple[Layout, Layout]]:
        """Those in which to look for a quote of so many words: each as the file's layout, and the quote's.

        A file's layout may drop words. A quote's never does, since those could be invented.
        """
        if exact_breaks:
            return [(_as_lines, _as_lines)]
        layouts: list[tuple[Layout, Layout]] = [(_spaced, _spaced), (_as_one_statement, _as_one_statement)]
        if words >= WORDS_OF_A_SENTENCE:
            layouts.append((_comments_alone, _without_comment_marks))
        return layouts + self._own_layouts

    def text(self, layout: Layout = _spaced) -> Text:
        if layout not in self._texts:
            self._texts[layout] = Text(layout(self._lines), self._line_numbers)
        return self._texts[layout]


def documents(file: str | None, lines: list[str]) -> list[Document]:
    """A file as it is stored and, for a notebook, as it is shown. The name None is the plan."""
    return _documents(file, tuple(lines))


@lru_cache(maxsize=4)
def _documents(file: str | None, lines: tuple[str, ...]) -> list[Document]:
    stored = Document(lines, file)
    is_notebook = file and file.lower().endswith(".ipynb")
    return [stored, Document([_strings_in(line) for line in lines], file)] if is_notebook else [stored]


def _strings_in(line: str) -> str:
    with suppress(ValueError):
        return " ".join(map(json.loads, _JSON_STRING.findall(line))) or line
    return line
