"""Checking a finding's quote against a snapshot, and following the finding into later snapshots.

A check has three steps: work out which files the cited path may mean, guess what the quote was
copied from (`guesses`), and look for each guess on both sides of those files (`search`).
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterable
from itertools import islice
from typing import Literal, NamedTuple, get_args
from urllib.parse import unquote

from ..diff.patch import FilePatch
from ..model.answer import NewFinding
from ..model.finding import Evidence, Finding, Place, Side
from .evidence import NOT_FOUND, Checked, Keywords, SnapshotFiles, outdated_place, place_at, quoted_place
from .guesses import GAP, Guess, guesses_for
from .search import WORD, FileSide, LineSpan, distance, normalise

_MARKDOWN_LINK = re.compile(r"\[[^\]]*\]\((?P<target>.+)\)")
_LINE_SUFFIX = re.compile(r"(?::L?|#L|,? \(?lines? |\()(?P<line>\d{1,9})(?:[-–:,C] ?L?\d{1,9}){0,3}\)?:?$")
_AROUND_A_PATH = " \t\n`\"'<>"


def check(finding: NewFinding, files: SnapshotFiles, root: str = "") -> Checked:
    """Look for a new finding's quote. `root` is the folder in which the reviewer read the files."""
    cited = _resolve_path(finding.file, files, root)
    line = finding.line if finding.line and finding.line > 0 else cited.line
    if not finding.quote or not finding.quote.strip():
        return _not_located(cited.name, line, None, files)
    match = _find_quote(finding.quote, cited, line, files)
    if match is None:
        is_unreadable = files.is_unreadable(cited.name)
        return _not_located(cited.name, line, "unchecked" if is_unreadable else "unverified", files)

    first, last = match.span
    evidence: Evidence = "verified"
    if line is None or not first <= line <= last or match.file not in cited.candidates:
        evidence, line = "relocated", first
    if match.side == "earlier":
        place = outdated_place(match.file, line, files.lines(match.file, "new") or [])
    else:
        lines = files.lines(match.file, match.side) or []
        place = quoted_place(match.file, line, lines, match.side, lines[first - 1 : last])
    return Checked(match.file, line, evidence, place)


def _not_located(file: str | None, line: int | None, evidence: Evidence | None, files: SnapshotFiles) -> Checked:
    """Leave a finding where the reviewer said it is."""
    lines = files.lines(file, "new")
    place = place_at(file, line, lines or []) if file or lines else None
    return Checked(file, line, evidence, place)


def line_of(quote: str, lines: list[str]) -> int | None:
    """Return the line at which a quote starts in a Markdown document, or None if it is not there."""
    span = _find_on_side(quote, FileSide(None, lines, "+"), near=1) if WORD.search(quote) else None
    return span[0] if span else None


def file_meant(written: str, files: SnapshotFiles, root: str = "") -> str:
    """Return the one file that a path may mean, or else the path as it was written."""
    return _resolve_path(written, files, root).name or written


def cited_place(file: str | None, line: int | None, files: SnapshotFiles, root: str = "") -> Place | None:
    """Return the place that a path and a line name, or None if there is no such file. A wrong line is left out."""
    cited = _resolve_path(file, files, root)
    for side in get_args(Side):  # the old side is for a file that the change deleted
        if (lines := files.lines(cited.name, side)) is not None:
            return place_at(cited.name, line or cited.line, lines, side)
    return None


def follow(finding: Finding, previous: Place, file: str | None, patch: FilePatch, files: SnapshotFiles) -> Place:
    """Return a finding's place in the snapshot that a patch leads to.

    If the patch changes the finding's line, search for the quote. Code can only have moved to lines
    that the patch added: a match anywhere else is another copy, which was there before.
    """
    if previous.line is None:
        return Place(file=file)
    quote = finding.quote if finding.evidence not in NOT_FOUND else None
    if previous.side == "old":
        old_lines = files.lines(file, "old") or []
        if span := _find_on_side(quote or "", FileSide(file, old_lines, "-"), previous.line):
            return place_at(file, span[0], old_lines, "old")
        return previous.model_copy(update={"outdated": True})

    lines = files.lines(file, "new") or []
    line, is_unchanged = patch.follow(previous.line or 1)
    if is_unchanged and not previous.outdated:
        return place_at(file, line, lines)
    if not quote:
        return outdated_place(file, line, lines)
    span = _find_on_side(quote, FileSide(file, lines, "+"), line)
    added = patch.added_lines
    if span and not any(span[0] <= number <= span[1] for number in added):
        only_added = [text if number in added else "" for number, text in enumerate(lines, 1)]
        span = _find_on_side(quote, FileSide(file, only_added, "+"), line)
    return place_at(file, span[0], lines) if span else outdated_place(file, line, lines)


def _find_on_side(quote: str, side: FileSide, near: int) -> LineSpan | None:
    """Find a quote on one side. If the quote is a diff, ignore its lines from the other side."""
    guesses = [guess for guess in guesses_for(quote, side.file) if not guess.marks or side.mark in guess.marks]
    spans = filter(None, (side.find(guess, near) for guess in guesses))
    return min(spans, key=lambda span: distance(span, near or 1), default=None)


# Which files a cited path may mean


class _CitedPath(NamedTuple):
    written: str | None
    candidates: list[str | None]  # the files of the snapshot that it may mean
    cleaned: str = ""  # relative to the repository's root, unless it is outside the repository
    line: int | None = None  # a line number that was written as part of the path

    @property
    def name(self) -> str | None:
        return self.candidates[0] if len(self.candidates) == 1 else self.written


def _resolve_path(written: str | None, files: SnapshotFiles, root: str) -> _CitedPath:
    if not written or not written.strip():
        return _CitedPath(None, [None])
    if files.is_known(written):
        return _CitedPath(written, [files.canonical_name(written)], written)
    path, line = _clean_path(written, root)
    spellings = _spellings(path, root)
    known = [spelling for spelling in spellings if files.is_known(spelling)]
    names = known[:1] or _similar_names(spellings, files.names())
    return _CitedPath(written, list(dict.fromkeys(map(files.canonical_name, names))), path, line)


def _clean_path(written: str, root: str) -> tuple[str, int | None]:
    """Strip what a model puts around a path, and return the path with any line number that it had.

    >>> _clean_path("`/home/me/shop/src\\\\basket.py:6-9`", root="/home/me/shop")
    ('src/basket.py', 6)
    """
    path, line = written.strip(_AROUND_A_PATH), None
    if link := _MARKDOWN_LINK.fullmatch(path):
        path = unquote(link["target"].strip(_AROUND_A_PATH))
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
    if suffix := _LINE_SUFFIX.search(path):
        path, line = path[: suffix.start()].strip(_AROUND_A_PATH), int(suffix["line"])
    path = posixpath.normpath(path.replace("\\", "/"))
    return path.removeprefix(f"{root}/" if root else ""), line or None


def _spellings(path: str, root: str) -> list[str]:
    """List the path as it is, without a patch's `a/` or `b/`, and from the repository's folder down."""
    spellings = [path, re.sub(r"^[ab]?/", "", path)]
    if folder := posixpath.basename(root):
        spellings.append(f"/{path}".partition(f"/{folder}/")[2])
    return [spelling for spelling in dict.fromkeys(spellings) if spelling and not _is_outside(spelling)]


def _similar_names(spellings: list[str], names: Iterable[str]) -> list[str]:
    """List the names that equal a spelling apart from case, or else those that end with one.

    >>> _similar_names(["src/Basket.py"], ["shop/src/basket.py", "shop/xsrc/basket.py"])
    ['shop/src/basket.py']
    """
    endings = tuple(f"/{_fold_case(spelling)}" for spelling in spellings)
    with_ending = [name for name in names if f"/{_fold_case(name)}".endswith(endings)]
    equal = [name for name in with_ending if f"/{_fold_case(name)}" in endings]
    return equal or with_ending


def _is_outside(path: str) -> bool:
    return path.startswith(("/", "../", "~/"))


def _fold_case(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


# Which file contains the quote


class _Match(NamedTuple):
    file: str | None
    span: LineSpan
    side: Literal["new", "old", "earlier"]  # "earlier" is the previous round's snapshot


def _find_quote(quote: str, cited: _CitedPath, line: int | None, files: SnapshotFiles) -> _Match | None:
    """Search the cited file and, if that certainly lacks the quote, the changed files."""
    guesses = guesses_for(quote, cited.name)
    if len(cited.candidates) == 1:
        match = _find_in_file(guesses, cited.name, line, files)
        if match or files.is_unreadable(cited.name):
            return match
    elif match := _find_in_exactly_one(guesses, cited.candidates, line, files):
        return match
    return _find_in_exactly_one(guesses, _fallback_files(cited, files), line, files)


def _fallback_files(cited: _CitedPath, files: SnapshotFiles) -> list[str | None]:
    """List the changed files. A path outside the repository can only mean one that it ends with."""
    path, changed = cited.cleaned, files.changed()
    is_outside = (not cited.candidates and _is_outside(path)) or files.leads_outside(path)
    if not is_outside or path.endswith(".patch"):  # the patch that we give a reviewer is outside too
        return changed
    return [name for name in changed if name is None or _fold_case(path).endswith(f"/{_fold_case(name)}")]


def _find_in_exactly_one(
    guesses: list[Guess], names: list[str | None], line: int | None, files: SnapshotFiles
) -> _Match | None:
    guesses = [guess for guess in guesses if WORD.search(guess.text)]
    names = files.filter_by_keywords(names, _keywords(guesses))
    matches = filter(None, (_find_in_file(guesses, name, line, files) for name in names))
    first_two = list(islice(matches, 2))
    return first_two[0] if len(first_two) == 1 else None


def _keywords(guesses: list[Guess]) -> Keywords:
    """List the three longest words of each guess."""
    keywords = []
    for guess in guesses:
        words = set(re.findall(r"[A-Za-z0-9]+", normalise(guess.text)))
        longest = sorted(words, key=lambda word: (-len(word), word))[:3]
        if longest not in keywords:
            keywords.append(longest)
    return keywords


# Which side of that file contains the quote


def _find_in_file(guesses: list[Guess], file: str | None, line: int | None, files: SnapshotFiles) -> _Match | None:
    """Return the first match at the cited line, or else the first match anywhere in the file."""
    new = FileSide(file, files.lines(file, "new"), "+")
    old = FileSide(file, files.lines(file, "old"), "-")
    elsewhere = None
    for guess in guesses:
        match = _match_sides(guess, line, new, old)
        if match is None and ("-" in guess.marks or guess.hunk_titles):
            # The quote may be from the patch since the last round, whose old side is that round.
            match = _match_sides(guess, line, new, FileSide(file, files.earlier_lines(file), "-"))
            if match and match.side == "old":
                match = match._replace(side="earlier")
        if match and (line is None or distance(match.span, line) == 0):
            return match
        elsewhere = elsewhere or match
    return elsewhere


def _match_sides(guess: Guess, line: int | None, new: FileSide, old: FileSide) -> _Match | None:
    """Match a guess if its `+` lines are on the new side and its `-` lines are on the old side."""
    if not all(old.contains(title) or new.contains(title) for title in guess.hunk_titles):
        return None
    marks = {quoted.mark for quoted in guess.lines if normalise(quoted.text) not in ("", GAP)}
    if "+" in marks:
        new_span = new.find(guess, line)
        if new_span and ("-" not in marks or old.find(guess, line)):
            return _Match(new.file, new_span, "new")
        return None
    old_span = old.find(guess, line)
    new_span = None if "-" in marks else new.find(guess, line)
    if old_span and (new_span is None or _cites_deleted_copy(old, old_span, new, new_span, line)):
        return _Match(old.file, old_span, "old")
    return _Match(new.file, new_span, "new") if new_span else None


def _cites_deleted_copy(old: FileSide, old_span: LineSpan, new: FileSide, new_span: LineSpan, line: int | None) -> bool:
    """Tell whether text that is on both sides was cited at a copy that the change deleted."""
    if line is None or distance(old_span, line) > 0 or distance(new_span, line) == 0:
        return False
    words = old.lines[old_span[0] - 1].split()
    old_copies = sum(text.split() == words for text in old.lines)
    new_copies = sum(text.split() == words for text in new.lines)
    return old_copies > new_copies > 0
