"""Draw one file's patch a row at a time. A row is lexed and compared only when it is first drawn."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import zip_longest

from rich.segment import Segment
from rich.text import Text

from ...core.base.text import inert
from ...core.diff import highlights
from ...core.diff.patch import NEW_SIDE, OLD_SIDE, FilePatch, Row, RowKind
from ...core.diff.patch_views import Pair
from ...core.model.finding import Side
from . import lines, syntax
from .lines import Line
from .theme import RenderTheme

_ROWS_LEXED_TOGETHER = 500  # a longer hunk is lexed in chunks, so that a jump into it stays quick
_ROWS_COMPARED_TOGETHER = 300  # the chunk size for finding changes of whitespace
_LONGEST_LINE = 20_000


class PatchRenderer:
    """A file's patch, with caches of the rows that have been drawn and lexed.

    `as_document` draws a whole plan: one line number per row, and nothing marked as added.
    """

    def __init__(self, path: str, patch: FilePatch, as_document: bool, edit_key: str) -> None:
        self._path, self._patch, self._edit_key = path, patch, edit_key
        self._as_document = as_document
        self._digits = max(2, len(str(patch.end)))
        # For each chunk's first row: the spans of the rows lexed so far, and the paused lexer.
        self._lexed: dict[int, tuple[list[syntax.Spans], Iterator[syntax.Spans]]] = {}
        # For the first row of each run of changed rows: the changed words in each of its rows.
        self._changed_words: dict[int, dict[int, highlights.Ranges]] = {}
        self._marked = lru_cache(maxsize=16)(self._mark_whitespace)
        self.draw = lru_cache(maxsize=100)(self._draw)
        # A side-by-side diff draws each line of context twice.
        self._wrapped = lru_cache(maxsize=2)(self._wrap)

    def is_code(self, index: int) -> bool:
        return self._patch.kind(index) not in (RowKind.HUNK, RowKind.NOTE)

    def draw_pair(self, pair: Pair, width: int, theme: RenderTheme, search: re.Pattern[str] | None) -> list[Line]:
        """Draw an old row and a new row side by side."""
        if pair.old is not None and pair.old == pair.new and not self.is_code(pair.old):
            return self.draw(pair.old, width, theme, search)
        half = left_width(width)  # both columns get this width, so that context wraps alike in each

        def column(row: int | None, side: Side) -> tuple[list[Line], Line]:
            """Return the lines of one column, and a blank line to pad it with."""
            if row is None:
                return [], [Segment(" " * half, theme.card)]
            blank = [Segment(" " * half, theme.changed_row.get(self._patch.kind(row)))]
            return self.draw(row, half, theme, search, side), blank

        left, blank_left = column(pair.old, "old")
        right, blank_right = column(pair.new, "new")
        divider, padding = Segment("│", theme.faint), Segment(" ", blank_right[0].style)
        return [
            [*(old or blank_left), divider, *(new or blank_right), padding] for old, new in zip_longest(left, right)
        ]

    def _draw(
        self, index: int, width: int, theme: RenderTheme, search: re.Pattern[str] | None, side: Side | None = None
    ) -> list[Line]:
        """Draw one row. With `side`, draw it for that column, with only that side's line number."""
        row = self._patch.row(index)
        if not self.is_code(index):
            if self._as_document:
                return [[]]
            style = theme.muted + theme.hunk if row.kind == RowKind.HUNK else theme.muted
            header = lines.justified_line(lines.inline(row.text.rstrip()), Text(), width)
            return [lines.filled(header, width, style)]

        kind = RowKind.CONTEXT if self._as_document else row.kind
        gutter = self._gutter(row, "new" if self._as_document else side)
        gutter_style = theme.faint if kind == RowKind.CONTEXT else theme.changed_gutter
        before_first = [Segment(gutter, gutter_style), Segment(f"{kind} ", theme.sign.get(kind))]
        before_others = [Segment(" " * len(gutter) + ("  " if self._as_document else "↪ "), gutter_style)]
        first, *others = self._wrapped(index, width - len(gutter) - 2, theme, search)
        drawn = [before_first + first, *(before_others + other for other in others)]
        return [lines.filled(line, width, theme.plain + theme.changed_row.get(kind)) for line in drawn]

    def _wrap(self, index: int, width: int, theme: RenderTheme, search: re.Pattern[str] | None) -> list[Line]:
        code = Text(self._marked_code(index) if theme.detailed else self._plain_code(index))
        if theme.detailed:
            self._colour(code, index, theme)
        if search:
            for match in search.finditer(code.plain):
                code.stylize(theme.match, *match.span())
        if code.cell_len <= width:
            return [lines.as_line(code)]
        # Repeat the indent on wrapped rows, so that the code keeps its shape.
        indent = min(len(code.plain) - len(code.plain.lstrip(" ")), width // 4)
        return lines.indented(lines.wrapped(code[indent:], width - indent), " " * indent)

    def _gutter(self, row: Row, side: Side | None) -> str:
        if side:
            return f"{row.old if side == 'old' else row.new:>{self._digits}} "
        old = row.old if row.kind in OLD_SIDE else ""
        new = row.new if row.kind in NEW_SIDE else ""
        return f"{old:>{self._digits}} {new:>{self._digits}} "

    def _plain_code(self, index: int) -> str:
        """Return a row's code with control characters made visible, cut if it is very long."""
        text = self._patch.text(index)
        code = text[:_LONGEST_LINE].removeprefix("\ufeff")
        # A changed line keeps its carriage return, which may be all that changed.
        if self._patch.kind(index) == RowKind.CONTEXT:
            code = code.removesuffix("\r")
        code = inert(code).expandtabs(4)
        if len(text) > _LONGEST_LINE:
            code += f" … and {len(text) - _LONGEST_LINE:,} more characters ({self._edit_key} opens the file)"
        return code

    def _marked_code(self, index: int) -> str:
        """Return a row's code, with its whitespace marked if the change would otherwise be hard to see."""
        if self._patch.kind(index) not in (RowKind.ADDED, RowKind.REMOVED):
            return self._plain_code(index)
        removed, added = self._sides(self._patch.run_at(index))
        offset = index - (added if index in added else removed).start
        start = offset - offset % _ROWS_COMPARED_TOGETHER
        nearby = slice(max(0, start - _ROWS_COMPARED_TOGETHER), start + 2 * _ROWS_COMPARED_TOGETHER)
        return self._marked(removed[nearby], added[nearby]).get(index) or self._plain_code(index)

    def _mark_whitespace(self, removed: range, added: range) -> dict[int, str]:
        if not (removed and added):
            return {}
        rows = [*removed, *added]
        texts = [inert(text) if len(text) <= _LONGEST_LINE else "…" for text in map(self._patch.text, rows)]
        marked = highlights.mark_whitespace(texts[: len(removed)], texts[len(removed) :])
        return {rows[place]: text for place, text in marked.items()}

    def _sides(self, run: range) -> tuple[range, range]:
        """Split a run of changed rows into the removed rows and the added rows."""
        marks, start, stop = self._patch.marks, run.start, run.stop
        removed = range(start, marks.rfind("-", start, stop) + 1)
        added = range(max(start, marks.find("+", start, stop)), marks.rfind("+", start, stop) + 1)
        return removed, added

    def _colour(self, code: Text, index: int, theme: RenderTheme) -> None:
        """Add syntax colours to a row's code, and highlight the words that changed."""
        first_of_hunk = self._patch.hunk_of(index) + 1
        start = index - (index - first_of_hunk) % _ROWS_LEXED_TOGETHER
        if start not in self._lexed:
            self._lexed[start] = [], self._lex(start)
        done, pending = self._lexed[start]
        while len(done) <= index - start:
            done.append(next(pending))
        if len(code) == len(self._plain_code(index)):  # a mark such as <U+00A0> would shift the colours
            syntax.colour(code, done[index - start], theme)
        for begin, end in self._words_changed_in(index):
            code.stylize(theme.changed_word[self._patch.kind(index)], begin, end)

    def _lex(self, start: int) -> Iterator[syntax.Spans]:
        """Yield the spans of each row in the chunk that begins at `start`.

        The old and the new side are lexed as two separate texts, so that a string can span lines.
        """
        kinds: dict[int, RowKind] = {}
        for index in range(start, min(start + _ROWS_LEXED_TOGETHER, len(self._patch))):
            if self._patch.kind(index) == RowKind.HUNK:
                break
            kinds[index] = self._patch.kind(index)
        old = syntax.spans(self._path, [self._plain_code(index) for index in kinds if kinds[index] in OLD_SIDE])
        new = syntax.spans(self._path, [self._plain_code(index) for index in kinds if kinds[index] in NEW_SIDE])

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
        run = patch.run_at(index)
        if len(run) > highlights.LONGEST_REPLACEMENT:
            return []
        if run.start not in self._changed_words:
            removed, added = self._sides(run)
            changed = highlights.changed_words(
                [self._marked_code(row) for row in removed], [self._marked_code(row) for row in added]
            )
            rows = [*removed, *added]
            self._changed_words[run.start] = {rows[place]: ranges for place, ranges in changed.items()}
        return self._changed_words[run.start].get(index, [])


def left_width(width: int) -> int:
    """Return the width of the left column of a side-by-side diff, without the divider."""
    return (width - 1) // 2
