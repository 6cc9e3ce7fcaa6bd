"""Draw the Markdown that people and models write, without hiding a word or making a live link."""

from functools import lru_cache
from itertools import zip_longest

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from ...core.present import prose
from . import lines
from .lines import Line, RenderTheme, wrapped

_ITALIC = Style(italic=True)
_CODE_INDENT = 2
_BORDER = " │ "
_NARROWEST_COLUMN = 12  # a table's column is never wrapped to less than this
_FIRST_PAINT_CHARS = 2000


def render(text: str, width: int, theme: RenderTheme, marks: bool = False) -> list[Line]:
    """Draw Markdown. With `marks`, the backticks and asterisks within a line stay visible."""
    return list(_render(text, width, theme, None, marks))


def render_labelled(
    label: str, style: Style, text: str, width: int, theme: RenderTheme, marks: bool = True
) -> list[Line]:
    """Draw Markdown after a label, which shares the first line unless that is a list, code or a table."""
    return list(_render(text, width, theme, (f"{label}: " if text else label, style), marks))


def render_ruling(label: str, reason: str, width: int, theme: RenderTheme) -> list[Line]:
    return render_labelled(f"§ {label}", theme.warning + theme.bold, reason, width, theme)


def render_source(text: str, width: int, theme: RenderTheme) -> list[Line]:
    """Draw Markdown with every character in place, and only highlight its code and emphasis."""
    shown = lines.prose(text)
    shown.highlight_regex(r"\*\*[^*\n]+\*\*|(?m:^F\d+ (fixed|pushback)\b)", theme.bold)
    shown.highlight_regex(r"`[^`\n]+`", theme.warning)
    shown.highlight_regex(r"\*\*|`", theme.faint)
    return wrapped(shown, width)


@lru_cache(maxsize=100)
def _render(text: str, width: int, theme: RenderTheme, label: tuple[str, Style] | None, marks: bool) -> list[Line]:
    if not theme.detailed:
        plain = lines.prose(text[:_FIRST_PAINT_CHARS])
        return wrapped(Text.assemble(lines.inline(label), plain) if label else plain, width)
    blocks, rows = prose.parse_blocks(text), []
    if label:
        heading, first = lines.inline(label), blocks[0] if blocks else None
        if isinstance(first, prose.TextLine) and not first.marker and not first.indent:
            heading = Text.assemble(heading, _styled(first.text, theme, marks))
            blocks = blocks[1:]
        rows += wrapped(heading, width)
    for block in blocks:
        if isinstance(block, prose.TextLine):
            rows += _line(block, width, theme, marks)
        elif isinstance(block, prose.CodeBlock):
            rows += _code(block, width, theme)
        else:
            rows += _table([[_styled(cell, theme, marks) for cell in row] for row in block.rows], width, theme)
    return rows


def _styled(line: str, theme: RenderTheme, marks: bool) -> Text:
    text = Text()
    for piece in prose.parse_inline(line.expandtabs(4)):
        if not piece.mark:
            styles = [(piece.code, theme.warning), (piece.strong, theme.bold), (piece.italic, _ITALIC)]
            text.append(piece.text, sum((style for applies, style in styles if applies), Style()))
        elif marks:
            text.append(piece.text, theme.faint)
    return text


def _margin(indent: int, width: int) -> str:
    """Return the spaces for an indent, limited so that there is still room for the text."""
    return " " * min(indent, width // 3)


def _line(line: prose.TextLine, width: int, theme: RenderTheme, marks: bool) -> list[Line]:
    text, margin = _styled(line.text, theme, marks), _margin(line.indent, width)
    if line.is_heading:
        text.stylize_before(theme.accent)
    prefix = margin + line.marker
    if len(prefix) > width * 2 // 3:
        return wrapped(Text.assemble((line.marker, theme.muted), text), width)
    return lines.hanging(text, width, prefix, theme.muted)


def _code(block: prose.CodeBlock, width: int, theme: RenderTheme) -> list[Line]:
    """Draw a code block. Wrapped rows are marked, because a line break in code has a meaning."""
    margin = _margin(block.indent, width)
    room = width - len(margin) - _CODE_INDENT
    rows = []
    if block.info and not block.language:
        rows += wrapped(lines.prose(block.info, theme.muted), width)
    for line in block.lines:
        first, *others = wrapped(lines.prose(line, theme.warning), room)
        rows += lines.indented([first], margin + " " * _CODE_INDENT)
        rows += lines.indented(others, margin + "↪ ", theme.faint)
    return rows


def _table(cells: list[list[Text]], width: int, theme: RenderTheme) -> list[Line]:
    head, *body = cells
    for title in head:
        title.stylize_before(theme.accent)
    widths = _column_widths(cells, width - len(_BORDER) * (len(head) - 1))
    if widths is None:
        return _records(head, body, width, theme)
    rule = [Segment("─┼─".join("─" * column for column in widths), theme.faint)]
    drawn = [_table_row(row, widths, theme) for row in body]
    between = [rule] if any(len(row) > 1 for row in drawn) else []
    rows = [*_table_row(head, widths, theme), rule]
    for number, row in enumerate(drawn):
        rows += between + row if number else row
    return rows


def _column_widths(cells: list[list[Text]], room: int) -> list[int] | None:
    """Share the room among the columns, or return None if their longest words don't fit."""
    unwrapped, widths = [], []
    for column in zip(*cells, strict=True):
        unwrapped.append(max(1, *(cell.cell_len for cell in column)))
        words = [cell_len(word) for cell in column for word in cell.plain.split(" ")]
        widths.append(min(unwrapped[-1], max(_NARROWEST_COLUMN, *words)))
    spare = room - sum(widths)
    if spare < 0:
        return None
    # Widen the columns that need least first, so that their unused share goes to the others.
    by_need = sorted(range(len(widths)), key=lambda column: unwrapped[column] - widths[column])
    for served, number in enumerate(by_need):
        share = min(unwrapped[number] - widths[number], spare // (len(widths) - served))
        widths[number] += share
        spare -= share
    return widths


def _table_row(cells: list[Text], widths: list[int], theme: RenderTheme) -> list[Line]:
    blank: Line = []
    rows = []
    for parts in zip_longest(*map(wrapped, cells, widths), fillvalue=blank):
        row: Line = []
        for part, width in zip(parts, widths, strict=True):
            row += [*Segment.adjust_line_length(part, width), Segment(_BORDER, theme.faint)]
        rows.append(row[:-1])
    return rows


def _records(head: list[Text], body: list[list[Text]], width: int, theme: RenderTheme) -> list[Line]:
    """Draw a table that is too wide as records: a line for each cell, after its column's title."""
    if not body:
        return [row for title in head for row in wrapped(title, width)]
    rule = [Segment("─" * width, theme.faint)]
    rows = [rule]
    for record in body:
        for title, cell in zip(head, record, strict=True):
            rows += wrapped(Text.assemble(title, ": ", cell) if title else cell, width)
        rows.append(rule)
    return rows
