"""One file's patch, drawn a row at a time. Nothing is numbered, lexed or compared before it is looked at."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.text import Text
from textual.strip import Strip

from ...core.snapshots.patches import HUNK, body
from ...core.text import inert
from . import lines, words
from .look import Look

if TYPE_CHECKING:
    from .syntax import Spans

_BLOCK = 500  # a longer hunk is lexed in parts, so that a jump into it stays quick
_RUN = 60  # a longer replacement is a rewrite, in which changed words say nothing
_LONGEST = 20_000


class Patch:
    def __init__(self, path: str, patch: bytes, document: bool = False) -> None:
        self.path = path
        self.rows = body(patch)
        self.document = document  # a whole plan: one number a line, and nothing marked as added
        self._old, self._new = array("l"), array("l")  # for each row, the numbers that the next line would get
        self._next = (0, 0)
        self._hunks: list[int] = []
        self._colours: dict[int, tuple[list[Spans], Iterator[Spans]]] = {}
        self._words: dict[int, dict[int, words.Ranges]] = {}
        self.draw = lru_cache(maxsize=100)(self._draw)
        last = HUNK.match(patch[patch.rfind(b"\n@@ ") + 1 :][:100].decode(errors="replace"))
        ends = [int(last[at]) + int(last[at + 1] or 1) for at in (1, 3)] if last else [0]
        self._digits = max(2, len(str(max(ends))))

    def numbers(self, row: int) -> tuple[int, int]:
        old, new = self._next
        for at in range(len(self._old), row + 1):
            sign = self.rows[at][:1]
            if sign == "@" and (hunk := HUNK.match(self.rows[at])):
                old, new = int(hunk[1]), int(hunk[3])
                self._hunks.append(at)
            self._old.append(old)
            self._new.append(new)
            old, new = old + (sign in " -"), new + (sign in " +")
        self._next = old, new
        return self._old[row], self._new[row]

    def find(self, line: int, side: str = "new") -> tuple[int, bool]:
        """The row that shows a line or, if none does, the row that it would follow."""
        signs, column = (" +", 1) if side == "new" else (" -", 0)
        for row, text in enumerate(self.rows):
            number = self.numbers(row)[column]
            if text[:1] == "@" and number > line:
                return row - 1, False
            if text[:1] in signs and number == line:
                return row, True
        return len(self.rows) - 1, False

    def _code(self, row: int) -> str:
        text = self.rows[row]
        # A changed line keeps its CR, which may be all that changed.
        code = text[1 : _LONGEST + 1].removesuffix("\r" if text[:1] == " " else "").removeprefix("\ufeff")
        more = f" … and {len(text) - _LONGEST - 1:,} more characters (e opens the file)"
        return inert(code).expandtabs(4) + (more if len(text) > _LONGEST + 1 else "")

    def _draw(self, row: int, width: int, look: Look, sought: re.Pattern[str] | None) -> list[Strip]:
        sign = self.rows[row][:1]
        if sign in "@\\":
            if self.document:
                return [lines.BLANK]
            style = look.muted + look.hunk if sign == "@" else look.muted
            return [lines.filled(lines.spread(lines.line(self.rows[row].rstrip()), Text(), width), width, style)]
        text = Text(self._code(row))
        if look.detailed:
            self._colour(text, row, look)
        for match in sought.finditer(text.plain) if sought else ():
            text.stylize(look.match, *match.span())
        old, new = self.numbers(row)
        digits, sign = self._digits, " " if self.document else sign
        gutter = f"{'' if sign == '-' else new:>{digits}} "
        gutter = gutter if self.document else f"{'' if sign == '+' else old:>{digits}} {gutter}"
        tint = look.plain + look.rows.get(sign)
        first = [Segment(gutter, look.faint), Segment(f"{sign} ", look.signs.get(sign))]
        later = [Segment(" " * len(gutter) + ("  " if self.document else "↪ "), look.faint)]
        parts = lines.wrapped(text, width - len(gutter) - 2)
        return [lines.filled(Strip([*(later if at else first), *part]), width, tint) for at, part in enumerate(parts)]

    def _colour(self, text: Text, row: int, look: Look) -> None:
        from . import syntax  # slow to import, and not needed for the first paint

        self.numbers(row)
        hunk = self._hunks[bisect_right(self._hunks, row) - 1]
        start = row - (row - hunk - 1) % _BLOCK
        if start not in self._colours:
            self._colours[start] = [], self._lex(start)
        known, more = self._colours[start]
        while len(known) <= row - start:
            known.append(next(more))
        styles = syntax.styles(look)
        for begin, end, kind in known[row - start]:
            text.stylize(styles[kind], begin, end)
        for begin, end in self._changed_words(row):
            text.stylize(look.words[self.rows[row][0]], begin, end)

    def _lex(self, start: int) -> Iterator["Spans"]:
        """Each side is lexed as the text that it is, so that a string can span lines."""
        from . import syntax

        stop = min(start + _BLOCK, len(self.rows))
        block = range(start, next((row for row in range(start, stop) if self.rows[row][:1] == "@"), stop))
        old, new = (
            syntax.spans(self.path, [self._code(row) for row in block if self.rows[row][:1] in signs])
            for signs in (" -", " +")
        )
        behind = 0  # the old side is lexed only as far as its last removed line
        for row in block:
            sign = self.rows[row][:1]
            behind += sign in " -"
            if sign == "-":
                yield [next(old) for _ in range(behind)][-1]
                behind = 0
            else:
                yield next(new) if sign in " +" else []

    def _changed_words(self, row: int) -> words.Ranges:
        rows = self.rows
        if rows[row][0] not in "+-":
            return []
        start = next((at + 1 for at in range(row, max(-1, row - _RUN), -1) if rows[at][:1] not in "+-\\"), None)
        if start is None:
            return []
        if start not in self._words:
            stop = min(len(rows), start + _RUN)
            run = range(start, next((at for at in range(start, stop) if rows[at][:1] not in "+-\\"), stop))
            removed, added = ([at for at in run if rows[at][:1] == sign] for sign in "-+")
            found = words.changed([*map(self._code, removed)], [*map(self._code, added)])
            self._words[start] = {(removed + added)[at]: ranges for at, ranges in found.items()}
        return self._words[start].get(row, [])
