"""Looking for one copy of a quote in one file."""

from __future__ import annotations

import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from .guesses import GAP, WORDS_OF_A_SENTENCE, Guess, QuoteLine
from .languages import Language, is_prose, language_of

LineSpan = tuple[int, int]  # a first and a last line

WORD = re.compile(r"[^\W_]+")
_COPYING_MARKS = set("+-`~>.@|:\"'*\\ ")
_ELLIPSIS = re.compile(r"\[\.\.\.\]|(?<!\w)\.{3}(?![\w.])|(?<=\w)\.{3}(?![).])")  # not `...rest` or `f(all...)`
_INSIDE_A_TOKEN = re.compile(r"(?<=\d)\.\d|(?<=\d\.)\d|(?<=[=!<>+*/%&|:-])=|(?<=n)'t|(?<=n')t")
_AFTER_AN_ESCAPE = re.compile(r"(?<=\\[nrt])")
_UNSPACED_SCRIPTS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")
_LINES_IN_AN_ELLIPSIS = 20  # one inside a line. One on a line of its own may stand for any number
_FALSE_STARTS = 1_000


class _Passage(NamedTuple):
    """Lines that follow each other in the quote."""

    pieces: tuple[tuple[str, ...], ...]  # their text, cut at each ellipsis. A piece at either end may be empty
    first: QuoteLine


class _Sought(NamedTuple):
    """A passage in one layout."""

    pieces: list[str]
    starts_line: bool
    first: QuoteLine
    is_cut_short: bool


class _Extent(NamedTuple):
    start: int
    end: int


def distance(span: LineSpan, line: int) -> int:
    first, last = span
    return max(first - line, line - last, 0)


def search(copy: Guess, mark: str, document: Document, near: int) -> LineSpan | None:
    """The match that is nearest to a line, for the rows that have this diff mark or none."""
    spans = []
    words = len(list(islice(WORD.finditer(copy.text), 10)))
    for passages in _ways_to_cut(copy, mark):
        for of_file, of_quote in document.layouts(words, copy.exact_breaks):
            sought = [it for passage in passages if (it := _laid_out(passage, of_quote)).pieces]
            if sought and (span := _nearest(document.text(of_file), sought, near)):
                if distance(span, near) == 0:
                    return span
                spans.append(span)
    return min(spans, key=lambda span: distance(span, near), default=None)


def is_whole_lines_at(line: int, copy: Guess, lines: list[str]) -> bool:
    """The only way in which a quote without a word, such as `});`, says where it is from."""
    quoted = [plain(row.text) for row in copy.rows]
    there = [plain(text) for text in lines[line - 1 : line - 1 + len(quoted)]]
    return quoted == there and not set("".join(quoted)) <= _COPYING_MARKS


@lru_cache(maxsize=64)
def _ways_to_cut(copy: Guess, mark: str) -> list[list[_Passage]]:
    """With an ellipsis inside a line taken as text, and then as text left out."""
    runs = list(_runs([row for row in copy.rows if row.mark in ("", mark)]))
    whole = [_Passage((tuple(row.text for row in run),), run[0]) for run in runs]
    cut = [_Passage(_cut_at_ellipses(run), run[0]) for run in runs]
    return [whole] if cut == whole else [whole, cut]


def _runs(rows: list[QuoteLine]) -> Iterator[list[QuoteLine]]:
    """The rows between gaps, but for blank ones. Line numbers that jump show a gap too."""
    run: list[QuoteLine] = []
    last_number = None
    for row in rows:
        jumps = row.number is not None and last_number is not None and row.number != last_number + 1
        if run and (jumps or row.text == GAP):
            yield run
            run = []
        if row.text != GAP and (text := plain(row.text)):
            run.append(row._replace(text=text))
        last_number = row.number
    if run:
        yield run


def _cut_at_ellipses(run: list[QuoteLine]) -> tuple[tuple[str, ...], ...]:
    pieces = _ELLIPSIS.split("\n".join(row.text for row in run))
    return tuple(tuple(filter(None, map(str.strip, piece.split("\n")))) for piece in pieces)


def _laid_out(passage: _Passage, layout: Joiner) -> _Sought:
    pieces = ["".join(layout(piece)).strip() for piece in passage.pieces]
    starts_line = passage.first.starts_line and bool(pieces[0])
    return _Sought(list(filter(None, pieces)), starts_line, passage.first, is_cut_short=not pieces[-1])


def _nearest(text: Text, sought: list[_Sought], near: int) -> LineSpan | None:
    """The passages in order. The first is tried from the top, and at its nearest place on either side of the line."""
    earliest = _in_order(text, sought, 0)
    if earliest is None:
        return None
    after_the_line = text.offsets[bisect_right(text.line_numbers, near)]
    before = _first_fit(text, sought[0], _starts_before(text, sought[0].pieces[0], after_the_line))
    extents = [before and _in_order(text, sought, before.start), _in_order(text, sought, after_the_line), earliest]
    spans = [(_line_at(text, it.start), _line_at(text, it.end - 1)) for it in extents if it]
    return min(spans, key=lambda span: (distance(span, near), span[1] - span[0], span[0] > near))


def _in_order(text: Text, sought: list[_Sought], offset: int) -> _Extent | None:
    extents = []
    for passage in sought:
        extent = _first_fit(text, passage, _starts(text.text, passage.pieces[0], offset, len(text.text)))
        if extent is None:
            return None
        extents.append(extent)
        offset = extent.end
    return _Extent(extents[0].start, offset)


def _starts(text: str, piece: str, start: int, end: int) -> Iterator[int]:
    while (found := text.find(piece, start, end)) >= 0:
        yield found
        start = found + 1


def _starts_before(text: Text, piece: str, offset: int) -> Iterator[int]:
    """The nearest first."""
    last_start = len(text.text) - len(piece)
    for start in _starts(text.backwards, piece[::-1], max(0, last_start - offset + 1), len(text.text)):
        yield last_start - start


def _first_fit(text: Text, passage: _Sought, starts: Iterator[int]) -> _Extent | None:
    return next(filter(None, (_fit(text, passage, start) for start in islice(starts, _FALSE_STARTS))), None)


def _fit(text: Text, passage: _Sought, start: int) -> _Extent | None:
    """The passage, if it is all there from this place, where its first piece is."""
    first_row = _row_at(text, start)
    starts_line = text.offsets[first_row] == start
    if not _is_whole(text.text, start, passage.pieces[0]) or (passage.starts_line and not starts_line):
        return None
    end = start + len(passage.pieces[0])
    for piece in passage.pieces[1:]:
        reach = text.offsets[min(_row_at(text, end - 1) + 1 + _LINES_IN_AN_ELLIPSIS, len(text.line_numbers))]
        starts = islice(_starts(text.text, piece, end, reach + len(piece)), _FALSE_STARTS)
        found = next((it for it in starts if _is_whole(text.text, it, piece)), None)
        if found is None:
            return None
        end = found + len(piece)
    ends_line = passage.is_cut_short or not text.text[end : text.offsets[_row_at(text, end - 1) + 1]].strip()
    # A wrong number before a part of a line may be no line number at all: `404: "gone"` for `410: "gone"`.
    may_be_misnumbered = starts_line and ends_line and not passage.first.number_may_be_text
    if passage.first.number not in (None, text.line_numbers[first_row]) and not may_be_misnumbered:
        return None
    return _Extent(start, end)


def _row_at(text: Text, offset: int) -> int:
    return bisect_right(text.offsets, offset) - 1


def _line_at(text: Text, offset: int) -> int:
    return text.line_numbers[_row_at(text, offset)]


def _is_whole(text: str, start: int, piece: str) -> bool:
    return not (_is_inside_a_token(text, start) or _is_inside_a_token(text, start + len(piece)))


def _is_inside_a_token(text: str, offset: int) -> bool:
    """Whether a cut here would part a word, a number, an operator such as `!=`, or `can` from its `'t`."""
    if not 0 < offset < len(text) or _AFTER_AN_ESCAPE.match(text, offset):
        return False
    in_a_word = _is_of_a_word(text[offset - 1]) and _is_of_a_word(text[offset])
    return in_a_word or _INSIDE_A_TOKEN.match(text, offset) is not None


def _is_of_a_word(character: str) -> bool:
    if _UNSPACED_SCRIPTS.match(character):  # nothing shows where their words end
        return False
    return character == "_" or unicodedata.category(character)[0] in "LMN"


# A file's lines as one text to search, in each way that a model may join or wrap them.


Joiner = Callable[[Sequence[str]], list[str]]  # each line, with what parts it from the next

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


def _code_layouts(language: Language) -> list[tuple[Joiner, Joiner]]:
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
        self._own_layouts: list[tuple[Joiner, Joiner]] = []
        if language := language_of(file):
            self._own_layouts = _code_layouts(language)
        elif is_prose(file):
            self._own_layouts = [(_without_emphasis, _without_emphasis), (_without_links, _without_emphasis)]
        self._texts: dict[Joiner, Text] = {}

    def layouts(self, words: int, exact_breaks: bool) -> list[tuple[Joiner, Joiner]]:
        """Those in which to look for a quote of so many words: each as the file's layout, and the quote's.

        A file's layout may drop words. A quote's never does, since those could be invented.
        """
        if exact_breaks:
            return [(_as_lines, _as_lines)]
        layouts: list[tuple[Joiner, Joiner]] = [(_spaced, _spaced), (_as_one_statement, _as_one_statement)]
        if words >= WORDS_OF_A_SENTENCE:
            layouts.append((_comments_alone, _without_comment_marks))
        return layouts + self._own_layouts

    def text(self, layout: Joiner = _spaced) -> Text:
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
