"""Looking for one guess at a quote in one side of one file.

A model may join, wrap or restyle lines. So the file and the quote are each flattened to one string
by a *joiner*, and we search for one string in the other, with each joiner that suits the file.
A quote may also leave text out. A gap of whole lines splits it into *passages*, and an ellipsis
inside a line splits a passage into *pieces*. All of them must be found, in order.
"""

import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from .guesses import GAP, MIN_SENTENCE_WORDS, Guess, QuoteLine
from .languages import Language, is_prose, language_of

LineSpan = tuple[int, int]  # a first and a last line number
_Extent = tuple[int, int]  # the offsets at which a match starts and ends in a `_JoinedText`
Joiner = Callable[[Sequence[str]], list[str]]  # returns each line with the separator that follows it

WORD = re.compile(r"[^\W_]+")
_LOOK_ALIKES = str.maketrans(
    dict.fromkeys("‘’‚‛′", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("‐‑‒–—−", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufe0f\ufeff", "")  # these are invisible
)
_MARKUP_CHARACTERS = set("+-`~>.@|:\"'*\\ ")
_COMMENT_MARK = re.compile(r"(?:#+|//+!?|--|/?\*+|;+|>)(?: |$)")
_EMPHASIS = re.compile(r"`|(?<!\w)\*+(?=[^\s*])|(?<=[^\s*])\*+(?!\w)")
_LINK = re.compile(r"\[([^\[\]]*+)\]\([^()\s]*+\)")
_JSON_STRING = re.compile(r'"(?>(?:[^"\\]|\\.)*)"')
# This matches neither `...rest` nor `f(all...)`.
_ELLIPSIS = re.compile(r"\[\.\.\.\]|(?<!\w)\.{3}(?![\w.])|(?<=\w)\.{3}(?![).])")
_INSIDE_A_TOKEN = re.compile(r"(?<=\d)\.\d|(?<=\d\.)\d|(?<=[=!<>+*/%&|:-])=|(?<=n)'t|(?<=n')t")
_AFTER_AN_ESCAPE = re.compile(r"(?<=\\[nrt])")
_UNSPACED_SCRIPTS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")
_MAX_ELLIPSIS_LINES = 20  # how far an ellipsis inside a line can reach. A gap has no limit
_MAX_FALSE_STARTS = 1_000


class FileSide:
    """The old or the new side of a file. `mark` is the diff mark of that side: `-` or `+`."""

    def __init__(self, file: str | None, lines: list[str] | None, mark: str) -> None:
        self.file, self.lines, self.mark = file, lines or [], mark
        self._documents = _documents(file, tuple(lines)) if lines else []

    def find(self, guess: Guess, line: int | None) -> LineSpan | None:
        """Return the match nearest to a line. Quoted lines with the other side's mark are ignored."""
        if not WORD.search(guess.text):
            return self._find_exactly_at(guess, line) if line else None
        near = line or next((quoted.number for quoted in guess.lines if quoted.number), 1)
        for document in self._documents:
            if span := _search(guess, self.mark, document, near):
                return span
        return None

    def _find_exactly_at(self, guess: Guess, line: int) -> LineSpan | None:
        """Match a quote without words, such as `});`. It could be anywhere, so its line must be right."""
        last = line + len(guess.lines) - 1
        quoted = [normalise(text) for text in guess.texts]
        actual = [normalise(text) for text in self.lines[line - 1 : last]]
        is_only_markup = set("".join(quoted)) <= _MARKUP_CHARACTERS
        if quoted == actual and guess.marks <= {self.mark} and not is_only_markup:
            return line, last
        return None

    def contains(self, text: str) -> bool:
        """Tell whether the text is here, even if it ends inside a word, as a hunk's title may."""
        return any(normalise(text) in document.joined(_with_spaces).text for document in self._documents)


def normalise(line: str) -> str:
    """Collapse whitespace, and use one spelling for characters that look the same.

    >>> normalise("\\tsay(“hi”,\\u00a0 1) ")
    'say("hi", 1)'
    """
    if not line.isascii():
        line = unicodedata.normalize("NFKC", line).translate(_LOOK_ALIKES)
    return " ".join(line.split())


def distance(span: LineSpan, line: int) -> int:
    first, last = span
    return max(first - line, line - last, 0)


# Flattening a file


class _JoinedText:
    """A file's lines as one string."""

    def __init__(self, parts: list[str], line_numbers: list[int]) -> None:
        self.text = "".join(parts)
        self.offsets = list(accumulate(map(len, parts), initial=0))  # each line's start, then the end
        self.line_numbers = line_numbers

    @cached_property
    def backwards(self) -> str:
        """Return the text reversed. `find` on this takes linear time, where `rfind` can be quadratic."""
        return self.text[::-1]

    def index_at(self, offset: int) -> int:
        """Return the index into `offsets` and `line_numbers` of the line at an offset."""
        return bisect_right(self.offsets, offset) - 1

    def line_at(self, offset: int) -> int:
        return self.line_numbers[self.index_at(offset)]


class _Document:
    """A file's non-blank lines, normalised."""

    def __init__(self, lines: Sequence[str], file: str | None) -> None:
        by_number = {number: line for number, line in enumerate(map(normalise, lines), 1) if line}
        self._lines, self._line_numbers = list(by_number.values()), list(by_number)
        self._language_joiners: list[tuple[Joiner, Joiner]] = []
        if language := language_of(file):
            self._language_joiners = _code_joiners(language)
        elif is_prose(file):
            self._language_joiners = [(_without_emphasis, _without_emphasis), (_without_links, _without_emphasis)]
        self._joined: dict[Joiner, _JoinedText] = {}

    def joiners(self, guess: Guess) -> list[tuple[Joiner, Joiner]]:
        """List the pairs of joiners to try: one for the file, and one for the quote.

        The file's joiner may drop words. The quote's never does, since those could be invented.
        """
        if guess.exact_breaks:
            return [(_with_line_breaks, _with_line_breaks)]
        joiners: list[tuple[Joiner, Joiner]] = [(_with_spaces, _with_spaces), (_as_one_statement, _as_one_statement)]
        first_words = list(islice(WORD.finditer(guess.text), MIN_SENTENCE_WORDS))
        if len(first_words) == MIN_SENTENCE_WORDS:
            joiners.append((_only_comments, _without_comment_marks))
        return joiners + self._language_joiners

    def joined(self, joiner: Joiner) -> _JoinedText:
        if joiner not in self._joined:
            self._joined[joiner] = _JoinedText(joiner(self._lines), self._line_numbers)
        return self._joined[joiner]


@lru_cache(maxsize=4)
def _documents(file: str | None, lines: tuple[str, ...]) -> list[_Document]:
    """Return the file as it is stored and, for a notebook, also as it is displayed."""
    documents = [_Document(lines, file)]
    if file and file.lower().endswith(".ipynb"):
        documents.append(_Document([_decode_json_strings(line) for line in lines], file))
    return documents


def _decode_json_strings(line: str) -> str:
    with suppress(ValueError):
        return " ".join(map(json.loads, _JSON_STRING.findall(line))) or line
    return line


# The joiners


def _with_line_breaks(lines: Sequence[str]) -> list[str]:
    return [f"{line}\n" for line in lines]


def _with_spaces(lines: Sequence[str]) -> list[str]:
    return [f"{line} " for line in lines]


def _as_one_statement(lines: Sequence[str]) -> list[str]:
    """Join lines as a code formatter would.

    >>> "".join(_as_one_statement(["f(", "a,", "b,", ")", ".g()"]))
    'f(a, b).g() '
    """
    parts = []
    for line, following in pairwise([*lines, ""]):
        if following.startswith((")", "]", "}")):
            parts.append(line.removesuffix(","))
        elif line.endswith(("(", "[", "{")) or following.startswith("."):
            parts.append(line)
        else:
            parts.append(line.removesuffix(" \\") + " ")
    return parts


def _without_emphasis(lines: Sequence[str]) -> list[str]:
    return _with_spaces([_EMPHASIS.sub("", line) for line in lines])


def _without_links(lines: Sequence[str]) -> list[str]:
    return _without_emphasis([_LINK.sub(r"\1", line) for line in lines])


def _without_comment_marks(lines: Sequence[str]) -> list[str]:
    parts = []
    for line in lines:
        mark = _COMMENT_MARK.match(line)
        text = line[mark.end() :] if mark else line
        parts.append(f"{text} " if text.strip() else "")
    return parts


def _only_comments(lines: Sequence[str]) -> list[str]:
    """Keep only the comments' text. Otherwise a quote could pass off live code as a comment."""
    parts = zip(lines, _without_comment_marks(lines), strict=True)
    return [part if _COMMENT_MARK.match(line) else "\n" for line, part in parts]


@cache  # so that `_passages` sees the same joiners for every file
def _code_joiners(language: Language) -> list[tuple[Joiner, Joiner]]:
    def restyled(lines: Sequence[str]) -> list[str]:
        return [f"{language.restyled(line)} " if line else "" for line in lines]

    def without_comments(lines: Sequence[str]) -> list[str]:
        return restyled([language.without_comment(line) for line in lines])

    return [(restyled, restyled), (without_comments, restyled)]


# Splitting a quote


class _Passage(NamedTuple):
    """Lines of a quote that must be adjacent in the file, flattened by a joiner."""

    pieces: list[str]
    first_line: QuoteLine
    must_start_line: bool
    ends_in_ellipsis: bool


@lru_cache(maxsize=512)  # a quote may be sought in many files
def _passages(guess: Guess, mark: str, joiner: Joiner, ellipses_omit: bool) -> list[_Passage]:
    """Split a guess into passages. An ellipsis inside a line is either an omission or literal text."""
    passages = []
    for run in _split_at_gaps([line for line in guess.lines if line.mark in ("", mark)]):
        text = "\n".join(line.text for line in run)
        pieces = []
        for piece in _ELLIPSIS.split(text) if ellipses_omit else [text]:
            lines = [line.strip() for line in piece.split("\n") if line.strip()]
            pieces.append("".join(joiner(lines)).strip())
        if with_text := [piece for piece in pieces if piece]:
            must_start_line = run[0].starts_line and bool(pieces[0])
            passages.append(_Passage(with_text, run[0], must_start_line, not pieces[-1]))
    return passages


def _split_at_gaps(lines: list[QuoteLine]) -> Iterator[list[QuoteLine]]:
    """Yield the runs of non-blank lines between gaps. A jump in the line numbers is a gap too."""
    run: list[QuoteLine] = []
    last_number = None
    for line in lines:
        jumps = line.number is not None and last_number is not None and line.number != last_number + 1
        if run and (jumps or line.text == GAP):
            yield run
            run = []
        text = normalise(line.text)
        if text and line.text != GAP:
            run.append(line._replace(text=text))
        last_number = line.number
    if run:
        yield run


# Matching


def _search(guess: Guess, mark: str, document: _Document, near: int) -> LineSpan | None:
    """Return the nearest match by any pair of joiners, taking an ellipsis first as text and then as an omission."""
    spans = []
    has_ellipsis = any(text != GAP and "..." in normalise(text) for text in guess.texts)
    for ellipses_omit in (False, True) if has_ellipsis else (False,):
        for file_joiner, quote_joiner in document.joiners(guess):
            passages = _passages(guess, mark, quote_joiner, ellipses_omit)
            span = _nearest_match(document.joined(file_joiner), passages, near) if passages else None
            if span and distance(span, near) == 0:
                return span
            if span:
                spans.append(span)
    return min(spans, key=lambda span: distance(span, near), default=None)


def _nearest_match(file: _JoinedText, passages: list[_Passage], near: int) -> LineSpan | None:
    """Return the best of three matches: the closest on each side of line `near`, and the earliest."""
    earliest = _match_in_order(file, passages, 0)
    if earliest is None:
        return None
    after_near = file.offsets[bisect_right(file.line_numbers, near)]
    first = passages[0]
    before = _first_match(file, first, _occurrences_before(file, first.pieces[0], after_near))
    from_before = _match_in_order(file, passages, before[0]) if before else None
    extents = [from_before, _match_in_order(file, passages, after_near), earliest]
    spans = [(file.line_at(start), file.line_at(end - 1)) for start, end in filter(None, extents)]
    return min(spans, key=lambda span: (distance(span, near), span[1] - span[0], span[0] > near))


def _match_in_order(file: _JoinedText, passages: list[_Passage], offset: int) -> _Extent | None:
    starts = []
    for passage in passages:
        extent = _first_match(file, passage, _occurrences(file.text, passage.pieces[0], offset, len(file.text)))
        if extent is None:
            return None
        start, offset = extent
        starts.append(start)
    return starts[0], offset


def _first_match(file: _JoinedText, passage: _Passage, starts: Iterator[int]) -> _Extent | None:
    for start in starts:
        if extent := _match_at(file, passage, start):
            return extent
    return None


def _match_at(file: _JoinedText, passage: _Passage, start: int) -> _Extent | None:
    """Match the rest of a passage whose first piece occurs at `start`."""
    starts_line = file.offsets[file.index_at(start)] == start
    if _splits_a_token(file.text, start, passage.pieces[0]) or (passage.must_start_line and not starts_line):
        return None
    end = start + len(passage.pieces[0])
    for piece in passage.pieces[1:]:
        furthest_line = min(file.index_at(end - 1) + 1 + _MAX_ELLIPSIS_LINES, len(file.line_numbers))
        offsets = _occurrences(file.text, piece, end, file.offsets[furthest_line] + len(piece))
        piece_start = next((offset for offset in offsets if not _splits_a_token(file.text, offset, piece)), None)
        if piece_start is None:
            return None
        end = piece_start + len(piece)
    if passage.first_line.number not in (None, file.line_at(start)):
        # A wrong line number is forgiven only before whole lines. Before a part of a line, the
        # number may be invented code: `404: "gone"` must not match `410: "gone"`.
        rest_of_line = file.text[end : file.offsets[file.index_at(end - 1) + 1]]
        ends_line = passage.ends_in_ellipsis or not rest_of_line.strip()
        if not (starts_line and ends_line) or passage.first_line.number_may_be_text:
            return None
    return start, end


def _occurrences(text: str, piece: str, start: int, end: int) -> Iterator[int]:
    for _ in range(_MAX_FALSE_STARTS):
        offset = text.find(piece, start, end)
        if offset < 0:
            return
        yield offset
        start = offset + 1


def _occurrences_before(file: _JoinedText, piece: str, offset: int) -> Iterator[int]:
    """Yield the places before `offset` where a piece starts, nearest first."""
    last_start = len(file.text) - len(piece)
    for start in _occurrences(file.backwards, piece[::-1], max(0, last_start - offset + 1), len(file.text)):
        yield last_start - start


def _splits_a_token(text: str, start: int, piece: str) -> bool:
    return _is_inside_a_token(text, start) or _is_inside_a_token(text, start + len(piece))


def _is_inside_a_token(text: str, offset: int) -> bool:
    """Tell whether an offset is inside a word, a number, an operator such as `!=`, or `can't`."""
    if not 0 < offset < len(text) or _AFTER_AN_ESCAPE.match(text, offset):
        return False
    is_inside_a_word = _is_word_character(text[offset - 1]) and _is_word_character(text[offset])
    return is_inside_a_word or _INSIDE_A_TOKEN.match(text, offset) is not None


def _is_word_character(character: str) -> bool:
    if _UNSPACED_SCRIPTS.match(character):  # Chinese, Thai and the like don't show where a word ends
        return False
    return character == "_" or unicodedata.category(character)[0] in "LMN"
