"""A cautious Markdown parser for what people and models write, used on screen and in exports.

They mix Markdown with bare code, which a CommonMark parser would damage: `__init__` and `a*b*c`
become emphasis, and backslashes and indentation disappear. So we treat something as markup only
when it can hardly be code, and leave everything else as it was written.
"""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from ..base.text import inert


class TextLine(NamedTuple):
    indent: int
    marker: str  # what starts a list item, a quotation or a heading, with the spaces after it
    text: str

    @property
    def is_heading(self) -> bool:
        return self.marker.startswith("#")

    @property
    def is_item(self) -> bool:
        return bool(self.marker) and self.marker[0] not in "#>"


class CodeBlock(NamedTuple):
    indent: int
    info: str  # what follows the opening fence
    lines: list[str]

    @property
    def language(self) -> str | None:
        """Return `info` if it looks like a language's name. Otherwise it is text that must be shown."""
        return self.info if _LANGUAGE.fullmatch(self.info) else None


class TableBlock(NamedTuple):
    rows: list[list[str]]  # the header comes first, and all rows have the same length


class Fragment(NamedTuple):
    """A part of a line that has one style."""

    text: str
    code: bool = False
    strong: bool = False
    italic: bool = False
    mark: bool = False  # True for the backticks or asterisks themselves


ProseBlock = TextLine | CodeBlock | TableBlock
BLANK = TextLine(0, "", "")

# We use atomic groups, because Python before 3.11.5 matched possessive groups wrongly.

# A plus is not a bullet, since it more often starts a line of a diff. Nor is a cron schedule's first star.
_BULLET = r"(?:-|\*(?! \*[ /])|[0-9]{1,9}[.)]) +"
_MARKER = re.compile(rf"(?>(?:>+ +)*)(?:{_BULLET})?")
_HEADING = re.compile(r"#{1,6} +(?=\S)")
_FENCE = re.compile(rf"(?P<lead>(?>(?:[ \t>]|{_BULLET})*))(?P<fence>`{{3,}}+|~{{3,}}+(?!\^))(?P<info>[^`]*)")
_FENCE_AFTER_WORDS = re.compile(
    r"(?P<lead>.*?(?:: ?|:\*\* ?| (?=`{3,}+\w)))(?P<fence>`{3,}+|~{3,}+)(?P<info>[\w+#-]*+) *"
)
_LANGUAGE = re.compile(r"[A-Za-z][A-Za-z0-9+#-]{0,19}")
_TABLE_RULE = re.compile(r"\s*+\|?\s*+:?-++:?\s*+(?>(?:\|\s*+:?-++:?\s*+)*)\|?\s*+")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_CODE_SPAN = re.compile(r"(?<![`\\])(`++)(.+?)(?<!`)\1(?!`)")
# Backticks in these positions are probably shell or JavaScript syntax, so they stay visible.
_AFTER_CODE = re.compile(r"(?<=[A-Za-z=])|(?<== )|(?<=\w\()")
_STRONG = r"""(?<![^\s(\["“—])\*\*(?=[\w"'“(\[<$-])(?>(?:[^*]|\*(?!\*))+)(?<![\s/])\*\*(?![\w*/])"""
# Italics need at least two words, since a single word between stars may be a glob.
_ITALIC = r"(?<!\S)\*[^\W\d_]++(?>(?:,? [\w'’-]++)+)[.!?:]?\*(?![\w*/]|\.\w)"
_EMPHASIS = re.compile(f"{_STRONG}|{_ITALIC}")
_CODE_INDENT = 4


def parse_blocks(text: str) -> list[ProseBlock]:
    """Split text into lines of prose, code blocks and tables, all safe to print."""
    lines = inert(text).rstrip().split("\n")
    blocks: list[ProseBlock] = []
    index = 0
    margin = 0  # the column at which the text of the latest list item starts
    while index < len(lines):
        # Each parser returns the index of the next line to read, and the blocks that it made.
        if opener := _opening_fence(lines, index):
            index, new = _parse_fenced(lines, index, opener)
        elif _starts_table(lines, index):
            index, new = _parse_table(lines, index)
        elif not lines[index].strip():
            new = [BLANK] if blocks else []
            index += 1
        else:
            margin = min(margin, _indent(lines[index]))
            index, new = _parse_paragraph(lines, index, margin)
        for block in new:
            if isinstance(block, TextLine) and block.is_item:
                margin = block.indent + len(block.marker)
        blocks += new
    return blocks


def _indent(line: str) -> int:
    expanded = line.expandtabs(_CODE_INDENT)
    return len(expanded) - len(expanded.lstrip(" "))


def _parse_line(source: str, stands_alone: bool = False) -> TextLine:
    text = source.strip(" \t")
    heading = _HEADING.match(source)
    if heading and (stands_alone or source.startswith("##")):  # otherwise, a `#` may start a comment
        marker = heading[0]
    else:
        match = _MARKER.match(text)
        marker = match[0] if match else ""
    return TextLine(_indent(source), marker, text[len(marker) :])


def _opening_fence(lines: list[str], index: int) -> re.Match[str] | None:
    """Match a fence that starts a line or follows a few words, unless no line comes after it."""
    if index == len(lines) - 1:
        return None
    if opener := _FENCE.fullmatch(lines[index]):
        return opener
    opener = _FENCE_AFTER_WORDS.fullmatch(lines[index])
    return opener if opener and opener["fence"] not in opener["lead"] else None


def _parse_fenced(lines: list[str], index: int, opener: re.Match[str]) -> tuple[int, list[ProseBlock]]:
    lead = opener["lead"]
    starts_its_line = opener.re is _FENCE
    quote_prefix = lead[: lead.rfind(">") + 1] if starts_its_line else ""
    indent = len(lead.expandtabs(_CODE_INDENT)) if starts_its_line else _indent(lead)
    end, code = _fence_contents(lines, index + 1, opener["fence"], quote_prefix, indent)
    before: list[ProseBlock] = [_parse_line(lead.rstrip())] if lead.strip(" \t>") else []
    return end, [*before, CodeBlock(indent, opener["info"].strip(), _dedented(code, indent - len(quote_prefix)))]


def _fence_contents(lines: list[str], start: int, fence: str, quote_prefix: str, indent: int) -> tuple[int, list[str]]:
    """Return the index after a fenced block, and the block's lines.

    Models often close a fence on the last line of code, or not at all. We accept the former only
    if no proper closing fence follows.
    """
    code: list[str] = []
    closed_in_code: tuple[int, list[str]] | None = None
    for index in range(start, len(lines)):
        if not lines[index].startswith(quote_prefix):
            break
        line = lines[index].removeprefix(quote_prefix)
        bare = line.strip()
        if bare.startswith(fence) and not bare.strip(fence[0]) and _indent(line) < indent + _CODE_INDENT:
            return index + 1, code
        if closed_in_code and _opening_fence(lines, index):
            break
        if not closed_in_code and bare.endswith(fence) and bare.strip(fence[0]):
            closed_in_code = index + 1, [*code, line.rstrip().rstrip(fence[0])]
        code.append(line)
    return closed_in_code or (start + len(code), code)


def _dedented(code: list[str], max_columns: int) -> list[str]:
    """Remove the indentation that all the lines share, up to `max_columns`."""
    non_blank = [line for line in code if line.strip()]
    shared = "".join(takewhile(str.isspace, non_blank[0][:max_columns])) if non_blank else ""
    while len(shared.expandtabs(_CODE_INDENT)) > max_columns or not all(line.startswith(shared) for line in non_blank):
        shared = shared[:-1]
    return [line.removeprefix(shared) for line in code]


def _starts_table(lines: list[str], index: int) -> bool:
    rule = lines[index + 1] if index + 1 < len(lines) else ""
    return "|" in lines[index] and "|" in rule and _TABLE_RULE.fullmatch(rule) is not None


def _parse_table(lines: list[str], index: int) -> tuple[int, list[ProseBlock]]:
    body = list(takewhile(lambda row: "|" in lines[row], range(index + 2, len(lines))))
    rows = [_cells(lines[row].strip()) for row in (index, *body)]
    columns = max(map(len, rows))
    return index + 2 + len(body), [TableBlock([row + [""] * (columns - len(row)) for row in rows])]


def _cells(row: str) -> list[str]:
    """Split a table row at each pipe that is neither escaped nor in code. Outer pipes are optional."""
    borders = {-1, len(row), *(border.start() for border in _CELL_BORDER.finditer(_mask_code(row)))}
    outside = {(-1, 0), (len(row) - 1, len(row))} if len(borders) > 2 else set()
    cells = [(start, end) for start, end in pairwise(sorted(borders)) if (start, end) not in outside]
    return [row[start + 1 : end].strip().replace("\\|", "|") for start, end in cells]


def _parse_paragraph(lines: list[str], index: int, margin: int) -> tuple[int, list[ProseBlock]]:
    end = index + 1
    while end < len(lines) and lines[end].strip() and not _opening_fence(lines, end) and not _starts_table(lines, end):
        end += 1
    source = lines[index:end]
    parsed = [_parse_line(line, stands_alone=len(source) == 1) for line in source]
    if _is_bare_code(parsed, margin):
        indent = min(margin, *(line.indent for line in parsed))
        return end, [CodeBlock(indent, "", _dedented(source, indent))]
    return end, list(parsed)


def _is_bare_code(paragraph: list[TextLine], margin: int) -> bool:
    """Tell whether a paragraph is an indented block, a diff, or has indentation that no list explains."""
    first, *rest = paragraph
    if all(line.indent >= margin + _CODE_INDENT for line in paragraph):
        return True
    starts = {(line.marker or line.text)[0] for line in paragraph if line.indent == first.indent}
    if {"+", "-"} <= starts:
        return True
    if any(line.marker or _CODE_SPAN.search(line.text) or _EMPHASIS.search(line.text) for line in paragraph):
        return False
    return any(line.indent >= first.indent + 2 for line in rest)


def _mask_code(text: str) -> str:
    """Replace each code span with as many letters, so that no markup is found inside it."""
    return _CODE_SPAN.sub(lambda span: "x" * len(span[0]), text)


def parse_inline(text: str) -> Iterator[Fragment]:
    """Split one line into fragments by style. Joining their texts gives the line again."""
    offset = 0
    for match in _EMPHASIS.finditer(_mask_code(text)):
        strong = match[0].startswith("**")
        mark = Fragment("**" if strong else "*", strong=strong, italic=not strong, mark=True)
        inside = text[match.start() + len(mark.text) : match.end() - len(mark.text)]
        yield from _code_fragments(text[offset : match.start()])
        yield mark
        yield from (fragment._replace(strong=mark.strong, italic=mark.italic) for fragment in _code_fragments(inside))
        yield mark
        offset = match.end()
    yield from _code_fragments(text[offset:])


def _code_fragments(text: str) -> Iterator[Fragment]:
    offset = 0
    for span in _CODE_SPAN.finditer(text):
        yield Fragment(text[offset : span.start()])
        backticks = Fragment(span[1], code=True, mark=not _AFTER_CODE.match(text, span.start()))
        yield from (backticks, Fragment(span[2], code=True), backticks)
        offset = span.end()
    yield Fragment(text[offset:])
