"""Which file and which side of the change a quote is from. Where two files could be meant, neither is."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from typing import Literal, NamedTuple, Protocol, runtime_checkable
from urllib.parse import unquote

from .guesses import GAP, Guess, copies
from .search import WORD, LineSpan, distance, documents, is_whole_lines_at, plain, search

Side = Literal["new", "old"]
Name = str | None  # None is the plan
Keywords = list[list[str]]  # a file can hold a quote only if it has every word of one of these lists

_MARKS = {"new": "+", "old": "-"}
_CLUE = re.compile(r"[A-Za-z0-9]+")
_CLUES_PER_COPY = 3


@runtime_checkable
class Files(Protocol):
    """The files of one snapshot, with what it takes to find a quote that was cited badly."""

    def lines(self, file: Name, side: Side) -> list[str] | None: ...

    def earlier_lines(self, file: Name) -> list[str] | None:
        """As of the round before, which is the old side of the patch since then."""

    def names(self) -> Collection[str]:
        """On either side."""

    def changed(self) -> list[Name]: ...

    def is_known(self, file: str) -> bool: ...

    def canonical_name(self, file: str) -> Name:
        """What a link leads to, or a renamed file's new name."""

    def leads_outside(self, file: str) -> bool:
        """Through a link."""

    def is_unreadable(self, file: Name) -> bool:
        """Whether it has content that `lines` does not give truly."""

    def filter_by_keywords(self, files: list[Name], clues: Keywords) -> list[Name]:
        """A quick way to rule most files out."""


class OnlyLines:
    """`Files` that can't be listed."""

    def __init__(self, lines: Callable[[Name, Side], list[str] | None]) -> None:
        self._lines = lines

    def lines(self, file: Name, side: Side) -> list[str] | None:
        return self._lines(file, side)

    def earlier_lines(self, file: Name) -> list[str] | None:
        return None

    def names(self) -> Collection[str]:
        return []

    def changed(self) -> list[Name]:
        return []

    def is_known(self, file: str) -> bool:
        return self.lines(file, "new") is not None or self.lines(file, "old") is not None

    def canonical_name(self, file: str) -> Name:
        return file

    def leads_outside(self, file: str) -> bool:
        return False

    def is_unreadable(self, file: Name) -> bool:
        return False

    def filter_by_keywords(self, files: list[Name], clues: Keywords) -> list[Name]:
        return files


class Match(NamedTuple):
    file: Name
    span: LineSpan
    side: Literal["new", "old", "earlier"]


class Cited(NamedTuple):
    """What a finding's `file` may mean."""

    written: str | None
    files: list[Name]
    citation: CitedPath | None = None

    @property
    def name(self) -> Name:
        return self.files[0] if len(self.files) == 1 else self.written


def cited(file: str | None, files: Files, root: str) -> Cited:
    if not file or not file.strip():
        return Cited(None, [None])
    if files.is_known(file):
        return Cited(file, [files.canonical_name(file)], CitedPath(file))
    meant = citation(file, root)
    spellings = meant.spellings(root)
    inside = [spelling for spelling in spellings if not CitedPath(spelling).leaves_the_repository]
    names = [spelling for spelling in inside if files.is_known(spelling)][:1] or fitting(inside, files.names())
    return Cited(file, list(dict.fromkeys(map(files.canonical_name, names))), meant)


def look_up(quote: str, where: Cited, line: int | None, files: Files) -> Match | None:
    """In the file that was cited or, if that surely lacks it, in the one changed file that has it."""
    guesses = copies(quote, where.name)
    if len(where.files) == 1:
        if match := _in_file(guesses, where.name, line, files):
            return match
        if files.is_unreadable(where.name):
            return None
    elif match := _in_one_of(where.files, guesses, line, files):
        return match
    return _in_one_of(_others_it_may_mean(where, files), guesses, line, files)


def _others_it_may_mean(where: Cited, files: Files) -> list[Name]:
    changed = files.changed()
    path = where.citation.path if where.citation else ""
    is_outside = (not where.files and CitedPath(path).leaves_the_repository) or files.leads_outside(path)
    if is_outside and not path.endswith(".patch"):  # the patch that it was given is outside too
        return [name for name in changed if name is None or folded(path).endswith(f"/{folded(name)}")]
    return changed


def _in_one_of(names: list[Name], guesses: list[Guess], line: int | None, files: Files) -> Match | None:
    guesses = [guess for guess in guesses if WORD.search(guess.text)]
    matches = []
    for name in files.filter_by_keywords(names, _clues(guesses)):
        if match := _in_file(guesses, name, line, files):
            matches.append(match)
            if len(matches) > 1:
                return None
    return matches[0] if matches else None


def _clues(guesses: list[Guess]) -> Keywords:
    """The longest words of each guess."""
    words = (sorted(set(_CLUE.findall(plain(guess.text))), key=lambda word: (-len(word), word)) for guess in guesses)
    return [list(longest) for longest in dict.fromkeys(tuple(it[:_CLUES_PER_COPY]) for it in words)]


def on_side(quote: str, file: Name, lines: list[str], near: int | None, side: Side) -> LineSpan | None:
    """Where a quote's lines of one side are, whatever became of those of the other."""
    text = _Side(file, lines, _MARKS[side])
    guesses = [guess for guess in copies(quote, file) if not guess.marks or text.mark in guess.marks]
    spans = filter(None, (text.find(guess, near) for guess in guesses))
    return min(spans, key=lambda span: distance(span, near or 1), default=None)


class _Side:
    """One side of one file."""

    def __init__(self, file: Name, lines: list[str] | None, mark: str) -> None:
        self.lines, self.mark = lines or [], mark
        self._documents = documents(file, lines) if lines else []

    def find(self, copy: Guess, line: int | None) -> LineSpan | None:
        if not WORD.search(copy.text):
            is_there = line and copy.marks <= {self.mark} and is_whole_lines_at(line, copy, self.lines)
            return (line, line + len(copy.rows) - 1) if line and is_there else None
        near = line or next((row.number for row in copy.rows if row.number), 1)
        return next(filter(None, (search(copy, self.mark, document, near) for document in self._documents)), None)

    def has(self, heading: str) -> bool:
        """Git cuts a hunk's heading short anywhere, in a word too."""
        return any(plain(heading) in document.text().text for document in self._documents)


def _in_file(guesses: Iterable[Guess], file: Name, line: int | None, files: Files) -> Match | None:
    """The first guess that is at the cited line, or else the first that is anywhere."""
    new, old = _Side(file, files.lines(file, "new"), "+"), _Side(file, files.lines(file, "old"), "-")
    elsewhere = None
    for guess in guesses:
        match = _match(guess, file, line, new, old)
        if match is None and ("-" in guess.marks or guess.headings):
            earlier = _Side(file, files.earlier_lines(file), "-")
            match = _match(guess, file, line, new, earlier)
            match = match._replace(side="earlier") if match and match.side == "old" else match
        if match and (line is None or distance(match.span, line) == 0):
            return match
        elsewhere = elsewhere or match
    return elsewhere


def _match(copy: Guess, file: Name, line: int | None, new: _Side, old: _Side) -> Match | None:
    """Every line must be on its own side: an added one on the new, a deleted one on the old, and context on both."""
    if not all(old.has(heading) or new.has(heading) for heading in copy.headings):
        return None
    marks = {row.mark for row in copy.rows if plain(row.text) not in ("", GAP)}
    if "+" in marks:
        now = new.find(copy, line)
        return Match(file, now, "new") if now and ("-" not in marks or old.find(copy, line)) else None
    before = old.find(copy, line)
    now = None if "-" in marks else new.find(copy, line)
    if before and (now is None or _cites_a_deleted_copy(old, before, new, now, line)):
        return Match(file, before, "old")
    return Match(file, now, "new") if now else None


def _cites_a_deleted_copy(old: _Side, before: LineSpan, new: _Side, now: LineSpan, line: int | None) -> bool:
    """Unmarked text that is on both sides counts as the new side's, unless it was cited at a copy that was deleted."""
    if line is None or distance(before, line) or not distance(now, line):
        return False
    text = old.lines[before[0] - 1].split()
    copies_before = sum(other.split() == text for other in old.lines)
    return copies_before > sum(other.split() == text for other in new.lines) > 0


# The ways in which a model miswrites a file's path, undone.


_LINK = re.compile(r"\[[^\]]*\]\((?P<target>.+)\)")
_LINE = re.compile(r"(?::L?|#L|,? \(?lines? |\()(?P<line>\d{1,9})(?:[-–:,C] ?L?\d{1,9}){0,3}\)?:?$")
_QUOTE_MARKS = " \t\n`\"'<>"


class CitedPath(NamedTuple):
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


def citation(file: str, root: str) -> CitedPath:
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
    return CitedPath(path.removeprefix(f"{root}/" if root else ""), line or None)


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
