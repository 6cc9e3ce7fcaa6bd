"""One file's patch, drawn a row at a time. Nothing is lexed or compared before it is looked at."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.text import Text

from ...core.base.text import inert
from ...core.diff import highlights
from ...core.diff.patch import NEW_SIDE, OLD_SIDE, FilePatch, Row, RowKind
from ...core.diff.patch_views import Pair
from ...core.quotes.evidence import Side
from . import lines
from .lines import Line
from .theme import RenderTheme

if TYPE_CHECKING:
    from .syntax import Spans

_ROWS_LEXED_TOGETHER = 500  # a longer hunk is lexed in parts, so that a jump into it stays quick
_ROWS_COMPARED_TOGETHER = 300  # likewise for whitespace, with as many rows again before and after
_LONGEST_LINE = 20_000


class PatchRenderer:
    def __init__(self, path: str, patch: FilePatch, as_document: bool, edit_key: str) -> None:
        self._path, self._patch, self._edit_key = path, patch, edit_key
        self._as_document = as_document  # a whole plan: one number a line, and nothing marked as added
        self._digits = max(2, len(str(patch.end)))
        self._lexed: dict[int, tuple[list[Spans], Iterator[Spans]]] = {}  # by a part's first row: done, and to come
        self._changed_words: dict[int, dict[int, highlights.Ranges]] = {}  # by a replacement's first row, then by row
        self._marked = lru_cache(maxsize=16)(self._mark_whitespace)
        self.draw = lru_cache(maxsize=100)(self._draw)
        self._wrapped = lru_cache(maxsize=2)(self._wrap)  # side by side, a line of context is drawn twice

    def kind(self, index: int) -> RowKind:
        return self._patch.kind(index)

    def is_code(self, index: int) -> bool:
        return self._patch.kind(index) not in (RowKind.HUNK, RowKind.NOTE)

    def _draw(
        self, index: int, width: int, theme: RenderTheme, search: re.Pattern[str] | None, side: Side | None = None
    ) -> list[Line]:
        """With a side, it is for that column, and has only that side's number."""
        row = self._patch.row(index)
        if not self.is_code(index):
            if self._as_document:
                return [[]]
            style = theme.muted + theme.hunk if row.kind == RowKind.HUNK else theme.muted
            return [lines.filled(lines.justified_line(lines.inline(row.text.rstrip()), Text(), width), width, style)]

        kind = RowKind.CONTEXT if self._as_document else row.kind
        gutter = self._gutter(row, "new" if self._as_document else side)
        gutter_style = theme.faint if kind == RowKind.CONTEXT else theme.changed_gutter
        before_first = [Segment(gutter, gutter_style), Segment(f"{kind} ", theme.sign.get(kind))]
        before_others = [Segment(" " * len(gutter) + ("  " if self._as_document else "↪ "), gutter_style)]
        first, *others = self._wrapped(index, width - len(gutter) - 2, theme, search)
        drawn = [before_first + first, *(before_others + other for other in others)]
        return [lines.filled(line, width, theme.plain + theme.changed_row.get(kind)) for line in drawn]

    def _wrap(self, index: int, width: int, theme: RenderTheme, search: re.Pattern[str] | None) -> list[Line]:
        code = Text(self._shown(index) if theme.detailed else self._code(index))
        if theme.detailed:
            self._colour(code, index, theme)
        if search:
            for match in search.finditer(code.plain):
                code.stylize(theme.match, *match.span())
        if code.cell_len <= width:
            return [lines.as_line(code)]
        indent = min(len(code.plain) - len(code.plain.lstrip(" ")), width // 4)  # so that the code keeps its shape
        return lines.indented(lines.wrapped(code[indent:], width - indent), " " * indent)

    def _gutter(self, row: Row, side: Side | None) -> str:
        if side:
            return f"{row.old if side == 'old' else row.new:>{self._digits}} "
        old = row.old if row.kind in OLD_SIDE else ""
        new = row.new if row.kind in NEW_SIDE else ""
        return f"{old:>{self._digits}} {new:>{self._digits}} "

    def _code(self, index: int) -> str:
        text = self._patch.text(index)
        code = text[:_LONGEST_LINE].removeprefix("\ufeff")
        if self._patch.kind(index) == RowKind.CONTEXT:  # a changed line keeps its CR, which may be all that changed
            code = code.removesuffix("\r")
        code = inert(code).expandtabs(4)
        if len(text) > _LONGEST_LINE:
            code += f" … and {len(text) - _LONGEST_LINE:,} more characters ({self._edit_key} opens the file)"
        return code

    def _shown(self, index: int) -> str:
        """Return a row's code, with its whitespace marked if a change in that would be hard to see."""
        if self._patch.kind(index) not in (RowKind.ADDED, RowKind.REMOVED):
            return self._code(index)
        removed, added = self._sides(self._patch.run_at(index))
        offset = index - (added if index in added else removed).start
        start = offset - offset % _ROWS_COMPARED_TOGETHER
        nearby = slice(max(0, start - _ROWS_COMPARED_TOGETHER), start + 2 * _ROWS_COMPARED_TOGETHER)
        return self._marked(removed[nearby], added[nearby]).get(index) or self._code(index)

    def _mark_whitespace(self, removed: range, added: range) -> dict[int, str]:
        if not (removed and added):
            return {}
        rows = [*removed, *added]
        texts = [inert(text) if len(text) <= _LONGEST_LINE else "…" for text in map(self._patch.text, rows)]
        marked = highlights.mark_whitespace(texts[: len(removed)], texts[len(removed) :])
        return {rows[place]: text for place, text in marked.items()}

    def _sides(self, replacement: range) -> tuple[range, range]:
        """Return its removed rows and its added rows."""
        marks, start, stop = self._patch.marks, replacement.start, replacement.stop
        removed = range(start, marks.rfind("-", start, stop) + 1)
        return removed, range(max(start, marks.find("+", start, stop)), marks.rfind("+", start, stop) + 1)

    def _colour(self, code: Text, index: int, theme: RenderTheme) -> None:
        from . import syntax  # slow to import

        first_of_hunk = self._patch.hunk_of(index) + 1
        start = index - (index - first_of_hunk) % _ROWS_LEXED_TOGETHER
        if start not in self._lexed:
            self._lexed[start] = [], self._lex(start)
        done, to_come = self._lexed[start]
        while len(done) <= index - start:
            done.append(next(to_come))
        if len(code) == len(self._code(index)):  # a mark such as <U+00A0> would shift the colours
            syntax.colour(code, done[index - start], theme)
        for begin, end in self._words_changed_in(index):
            code.stylize(theme.changed_word[self._patch.kind(index)], begin, end)

    def _lex(self, start: int) -> Iterator["Spans"]:
        """Each row's colours. Each side is lexed as the text that it is, so that a string can span lines."""
        from . import syntax

        kinds: dict[int, RowKind] = {}
        for index in range(start, min(start + _ROWS_LEXED_TOGETHER, len(self._patch))):
            if self._patch.kind(index) == RowKind.HUNK:
                break
            kinds[index] = self._patch.kind(index)
        old = syntax.spans(self._path, [self._code(index) for index in kinds if kinds[index] in OLD_SIDE])
        new = syntax.spans(self._path, [self._code(index) for index in kinds if kinds[index] in NEW_SIDE])

        old_lines_passed = 0  # the old side is lexed only when a removed line needs it
        for kind in kinds.values():
            if kind == RowKind.REMOVED:
                for _ in range(old_lines_passed):
                    next(old)
                old_lines_passed = 0
                yield next(old)
                continue
            if kind == RowKind.CONTEXT:
                old_lines_passed += 1
            yield next(new) if kind in NEW_SIDE else []

    def _words_changed_in(self, index: int) -> highlights.Ranges:
        patch = self._patch
        if patch.kind(index) not in (RowKind.ADDED, RowKind.REMOVED):
            return []
        replacement = patch.run_at(index)
        if len(replacement) > highlights.LONGEST_REPLACEMENT:
            return []
        if replacement.start not in self._changed_words:
            removed, added = self._sides(replacement)
            changed = highlights.changed_words(
                [self._shown(row) for row in removed], [self._shown(row) for row in added]
            )
            rows = [*removed, *added]
            self._changed_words[replacement.start] = {rows[place]: ranges for place, ranges in changed.items()}
        return self._changed_words[replacement.start].get(index, [])


# A pair of rows in two columns.


def left_width(width: int) -> int:
    """The divider comes after it."""
    return (width - 1) // 2


def draw_pair(
    renderer: PatchRenderer, pair: Pair, width: int, theme: RenderTheme, search: re.Pattern[str] | None
) -> list[Line]:
    if pair.old is not None and pair.old == pair.new and not renderer.is_code(pair.old):
        return renderer.draw(pair.old, width, theme, search)
    half = left_width(width)  # for both, so that a line of context wraps alike in each

    def column(row: int | None, side: Side) -> tuple[list[Line], Line]:
        """Its lines, and a blank one."""
        if row is None:
            return [], [Segment(" " * half, theme.card)]
        blank = [Segment(" " * half, theme.changed_row.get(renderer.kind(row)))]
        return renderer.draw(row, half, theme, search, side), blank

    (left, blank_left), (right, blank_right) = column(pair.old, "old"), column(pair.new, "new")
    divider, odd_column = Segment("│", theme.faint), Segment(" ", blank_right[0].style)
    return [[*(old or blank_left), divider, *(new or blank_right), odd_column] for old, new in zip_longest(left, right)]
