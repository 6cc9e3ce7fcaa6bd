"""Draw changed files: their rows in the file tree, and their headings and patches in the diff."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import zip_longest

from rich.cells import cell_len
from rich.segment import Segment
from rich.text import Text

from ...core.base.text import clip, count, inert, one_line
from ...core.diff import highlights
from ...core.diff.changes import FileChange
from ...core.diff.layout import Layout, Section
from ...core.diff.patch import NEW_SIDE, OLD_SIDE, FilePatch, Row, RowKind
from ...core.diff.patch_views import Pair
from ...core.model.finding import Side
from ...core.model.session import Session
from .. import actions
from . import lines, syntax
from .lines import Line, RenderTheme, inline

_MODES = {"100644": "file", "100755": "executable", "120000": "link", "160000": "submodule"}
_ROWS_LEXED_TOGETHER = 500  # a longer hunk is lexed in chunks, so that a jump into it stays quick
_ROWS_COMPARED_TOGETHER = 300  # the chunk size for finding changes of whitespace
_ROWS_CACHED = 200
_LONGEST_LINE = 20_000


def facts(file: FileChange, theme: RenderTheme) -> Text:
    """Describe how a file changed, and count its added and removed lines."""
    old_kind, new_kind = _MODES.get(file.old_mode), _MODES.get(file.new_mode)
    kind = new_kind or old_kind
    notes = [] if file.status == "modified" else [file.status]
    if old_kind and new_kind and old_kind != new_kind:
        notes.append(f"{old_kind} → {new_kind}")
    elif kind and kind != "file":
        notes.append(kind)
    if file.additions is None:
        return inline((", ".join([*notes, "binary"]), theme.muted))
    return inline((", ".join(notes), theme.muted)) + _counts([file], theme)


def heading(title: Text, detail: Text, width: int, theme: RenderTheme) -> list[Line]:
    if title.cell_len + detail.cell_len < width:
        rows = [lines.justified_line(title, detail, width)]
    else:
        rows = lines.wrapped(title + " " + detail, width)
    return [lines.filled(row, width, theme.band) for row in rows]


def file_row(
    indent: str, name: str, file: FileChange, viewed: bool, open_findings: int, width: int, theme: RenderTheme
) -> Line:
    """Draw a file's row in the tree. If room is short, the description is dropped before the name is cut."""
    lead = Text.assemble(indent, ("✓ ", theme.good) if viewed else "  ")
    name, tally = one_line(name), open_tally(open_findings, theme)
    detail = tally + facts(file, theme)
    if lead.cell_len + cell_len(name) + detail.cell_len >= width and file.additions is not None:
        detail = tally + _counts([file], theme)
    shown = lines.path_end(name, width - lead.cell_len - detail.cell_len - 1)
    return lines.justified_line(Text.assemble(lead, (shown, theme.muted if viewed else "")), detail, width)


def folder_row(
    indent: str,
    name: str,
    hidden: list[FileChange] | None,
    viewed: bool,
    open_findings: int,
    width: int,
    theme: RenderTheme,
) -> Line:
    """Draw a folder's row in the tree. A folded folder sums up its `hidden` files and their findings."""
    lead, detail = f"{indent}{'▸' if hidden else '▾'} ", Text()
    if hidden:
        summary = inline(("✓ " if viewed else "", theme.good), (count(len(hidden), "file"), theme.muted))
        detail = open_tally(open_findings, theme) + summary + _counts(hidden, theme)
    shown = lines.path_end(one_line(name), width - len(lead) - detail.cell_len - 1)
    return lines.justified_line(inline((lead + shown, theme.muted if viewed else theme.primary)), detail, width)


def skipped_row(lead: str, path: str, reason: str, open_findings: int, width: int, theme: RenderTheme) -> Line:
    """Draw a skipped file's row in the tree. If room is short, the reason is cut before the name."""
    detail = open_tally(open_findings, theme) + inline((f"skipped: {reason}", theme.warning))
    path = lead + lines.path_end(one_line(path), max(width // 2, width - detail.cell_len - 1) - len(lead))
    detail.truncate(max(1, width - cell_len(path) - 1), overflow="ellipsis")
    return lines.justified_line(Text(path), detail, width)


def _counts(changed: list[FileChange], theme: RenderTheme) -> Text:
    added = sum(file.additions or 0 for file in changed)
    removed = sum(file.deletions or 0 for file in changed)
    return inline((f" +{added:,}", theme.good), (f" −{removed:,}", theme.bad))


def open_tally(open_findings: int, theme: RenderTheme) -> Text:
    return inline((f"● {open_findings}  ", theme.warning)) if open_findings else Text()


def view_labels(session: Session, layout: Layout) -> list[str]:
    """List how the diff is being shown, for the pane's title, so that nothing is hidden silently."""
    options, labels = layout.options, []
    if options.my_edits:
        labels.append(f"my {_edits(session)} since round {layout.round}, not sent")
    elif session.round > 1:
        labels.append(f"since round {layout.round - 1}" if layout.span == "since" else "whole")
    if layout.round != session.round:
        labels.append(f"as of round {layout.round}")
    if options.ignore_whitespace:
        labels.append("whitespace ignored")
    if options.file_filter:
        labels.append(f"only {clip(options.file_filter, 24)}")
    return labels


def _edits(session: Session) -> str:
    return "staged edits" if session.source.kind == "staged" else "edits"


def empty_diff_message(session: Session, layout: Layout, key: Callable[[actions.Action], str]) -> str:
    if layout.files:
        return f"No file matches the filter. {key(actions.FILTER_FILES)} shows them all."
    if layout.options.my_edits:
        return f"No {_edits(session)} since round {layout.round}. {key(actions.MY_EDITS)} shows the change again."
    return f"Nothing changed. {key(actions.SWITCH_SPAN)} shows the whole."


def outside_diff_heading(session: Session, layout: Layout) -> str:
    """Return the heading for the findings that belong to no file of the diff."""
    if not layout.options.my_edits:
        return "Findings outside this diff"
    if layout.files:
        return "Findings in files that you have not edited"
    return f"No {_edits(session)} yet"


def heading_notes(section: Section, layout: Layout, theme: RenderTheme) -> Text:
    """Return the notes for a file's heading that depend on how the diff is being shown."""
    file, options, notes = section.file, layout.options, Text()
    assert file
    if not layout.passes_filter(section):
        notes += inline(("kept for its open findings  ", theme.warning))
    if options.ignore_whitespace and section.rows and not layout.patch_to_draw(file, 0):
        notes += inline(("only whitespace changed  ", theme.muted))
    if file.path in options.viewed:
        notes += inline(("✓ viewed  ", theme.good))
    return notes


class PatchRenderer:
    """Draws a file's patch a row at a time. A row is lexed and compared only when it is first drawn.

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
        self._marked = lru_cache(maxsize=16)(partial(_mark_whitespace, patch))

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

    @lru_cache(maxsize=_ROWS_CACHED)  # noqa: B019 - one limit for all files
    def draw(
        self, index: int, width: int, theme: RenderTheme, search: re.Pattern[str] | None, side: Side | None = None
    ) -> list[Line]:
        """Draw one row. With `side`, draw it for that column, with only that side's line number."""
        row = self._patch.row(index)
        if not self.is_code(index):
            if self._as_document:
                return [[]]
            style = theme.muted + theme.hunk if row.kind == RowKind.HUNK else theme.muted
            header = lines.clipped_line(lines.inline(row.text.rstrip()), width)
            return [lines.filled(header, width, style)]

        kind = RowKind.CONTEXT if self._as_document else row.kind
        gutter = self._gutter(row, "new" if self._as_document else side)
        gutter_style = theme.faint if kind == RowKind.CONTEXT else theme.changed_gutter
        before_first = [Segment(gutter, gutter_style), Segment(f"{kind} ", theme.sign.get(kind))]
        before_others = [Segment(" " * len(gutter) + ("  " if self._as_document else "↪ "), gutter_style)]
        first, *others = self._wrap(index, width - len(gutter) - 2, theme, search)
        drawn = [before_first + first, *(before_others + other for other in others)]
        return [lines.filled(line, width, theme.plain + theme.changed_row.get(kind)) for line in drawn]

    @lru_cache(maxsize=2)  # noqa: B019 - a side-by-side diff draws each line of context twice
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
        """Return the spans of each row in the chunk that begins at `start`.

        The old and the new side are lexed as two separate texts, so that a string can span lines.
        """
        kinds: dict[int, RowKind] = {}
        for index in range(start, min(start + _ROWS_LEXED_TOGETHER, len(self._patch))):
            if self._patch.kind(index) == RowKind.HUNK:
                break
            kinds[index] = self._patch.kind(index)
        old = syntax.spans(self._path, [self._plain_code(index) for index in kinds if kinds[index] in OLD_SIDE])
        new = syntax.spans(self._path, [self._plain_code(index) for index in kinds if kinds[index] in NEW_SIDE])
        return _interleaved(kinds.values(), old, new)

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


def _mark_whitespace(patch: FilePatch, removed: range, added: range) -> dict[int, str]:
    if not (removed and added):
        return {}
    rows = [*removed, *added]
    texts = [inert(text) if len(text) <= _LONGEST_LINE else "…" for text in map(patch.text, rows)]
    marked = highlights.mark_whitespace(texts[: len(removed)], texts[len(removed) :])
    return {rows[place]: text for place, text in marked.items()}


def _interleaved(
    kinds: Iterable[RowKind], old: Iterator[syntax.Spans], new: Iterator[syntax.Spans]
) -> Iterator[syntax.Spans]:
    """Yield the spans of each row of a patch, from those of its two sides."""
    old_lines_passed = 0  # the old side is lexed only when a removed line needs it
    for kind in kinds:
        if kind == RowKind.REMOVED:
            for _ in range(old_lines_passed):
                next(old)
            old_lines_passed = 0
            yield next(old)
            continue
        if kind == RowKind.CONTEXT:
            old_lines_passed += 1
        yield next(new) if kind in NEW_SIDE else []


def left_width(width: int) -> int:
    """Return the width of the left column of a side-by-side diff, without the divider."""
    return (width - 1) // 2
