"""Reading what people and models wrote, for the screen and for exports.

They mix Markdown with bare code, which a CommonMark parser would eat: `__init__`, `a*b*c`, a backslash, the indentation
of a line. So this reads line by line, takes for a mark only what can hardly be code, and leaves the rest as written.
"""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from ..base.text import inert


class TextLine(NamedTuple):
    indent: int
    marker: str  # of a list item, a quotation or a heading, with the spaces after it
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
        """Anything else after the fence is a part of the text."""
        return self.info if _LANGUAGE.fullmatch(self.info) else None


class TableBlock(NamedTuple):
    rows: list[list[str]]  # the header first, and all of one length


class Fragment(NamedTuple):
    """A part of a line that has one style."""

    text: str
    code: bool = False
    strong: bool = False
    italic: bool = False
    mark: bool = False  # the backticks or asterisks themselves


ProseBlock = TextLine | CodeBlock | TableBlock
BLANK = TextLine(0, "", "")

# Groups are atomic and never possessive, which Python matched wrongly before 3.11.5.
# Not a plus, which is more often a line of a diff, nor the first star of a cron schedule.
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
_AFTER_CODE = re.compile(r"(?<=[A-Za-z=])|(?<== )|(?<=\w\()")  # where backticks are a shell's or JavaScript's own
_STRONG = r"""(?<![^\s(\["“—])\*\*(?=[\w"'“(\[<$-])(?>(?:[^*]|\*(?!\*))+)(?<![\s/])\*\*(?![\w*/])"""
# Two words or more, since one may be a glob.
_ITALIC = r"(?<!\S)\*[^\W\d_]++(?>(?:,? [\w'’-]++)+)[.!?:]?\*(?![\w*/]|\.\w)"
_EMPHASIS = re.compile(f"{_STRONG}|{_ITALIC}")
_CODE_INDENT = 4


def parse_blocks(text: str) -> list[ProseBlock]:
    lines = inert(text).rstrip().split("\n")
    found: list[ProseBlock] = []
    at = margin = 0  # the margin is where the text of the latest list item starts
    while at < len(lines):
        if opener := _opener(lines, at):
            at, new = _fenced(lines, at, opener)
        elif _starts_table(lines, at):
            at, new = _table(lines, at)
        elif not lines[at].strip():
            at, new = at + 1, [BLANK] if found else []
        else:
            margin = min(margin, _indent(lines[at]))
            at, new = _paragraph(lines, at, margin)
        for block in new:
            if isinstance(block, TextLine) and block.is_item:
                margin = block.indent + len(block.marker)
        found += new
    return found


def _indent(line: str) -> int:
    expanded = line.expandtabs(_CODE_INDENT)
    return len(expanded) - len(expanded.lstrip(" "))


def _line(source: str, stands_alone: bool = False) -> TextLine:
    text = source.strip(" \t")
    heading = _HEADING.match(source)
    if heading and (stands_alone or source.startswith("##")):  # or it may be a comment
        marker = heading[0]
    else:
        marker = found[0] if (found := _MARKER.match(text)) else ""
    return TextLine(_indent(source), marker, text[len(marker) :])


def _opener(lines: list[str], at: int) -> re.Match[str] | None:
    if at == len(lines) - 1:
        return None
    if opener := _FENCE.fullmatch(lines[at]):
        return opener
    opener = _FENCE_AFTER_WORDS.fullmatch(lines[at])
    return opener if opener and opener["fence"] not in opener["lead"] else None


def _fenced(lines: list[str], at: int, opener: re.Match[str]) -> tuple[int, list[ProseBlock]]:
    lead = opener["lead"]
    starts_its_line = opener.re is _FENCE
    quoted = lead[: lead.rfind(">") + 1] if starts_its_line else ""
    indent = len(lead.expandtabs(_CODE_INDENT)) if starts_its_line else _indent(lead)
    end, code = _fence_contents(lines, at + 1, opener["fence"], quoted, indent)
    before: list[ProseBlock] = [_line(lead.rstrip())] if lead.strip(" \t>") else []
    return end, [*before, CodeBlock(indent, opener["info"].strip(), _dedented(code, indent - len(quoted)))]


def _fence_contents(lines: list[str], start: int, fence: str, quoted: str, indent: int) -> tuple[int, list[str]]:
    """Where the block ends, and its lines. Models often close a fence on the last line of code, or not at all."""
    code: list[str] = []
    closed_in_code: tuple[int, list[str]] | None = None
    for at in range(start, len(lines)):
        if not lines[at].startswith(quoted):
            break
        line = lines[at].removeprefix(quoted)
        bare = line.strip()
        if bare.startswith(fence) and not bare.strip(fence[0]) and _indent(line) < indent + _CODE_INDENT:
            return at + 1, code
        if closed_in_code and _opener(lines, at):
            break
        if not closed_in_code and bare.endswith(fence) and bare.strip(fence[0]):
            closed_in_code = at + 1, [*code, line.rstrip().rstrip(fence[0])]
        code.append(line)
    return closed_in_code or (start + len(code), code)


def _dedented(code: list[str], most: int) -> list[str]:
    """Without the indentation that all the lines share with their fence."""
    written = [line for line in code if line.strip()]
    shared = "".join(takewhile(str.isspace, written[0][:most])) if written else ""
    while len(shared.expandtabs(_CODE_INDENT)) > most or not all(line.startswith(shared) for line in written):
        shared = shared[:-1]
    return [line.removeprefix(shared) for line in code]


def _starts_table(lines: list[str], at: int) -> bool:
    rule = lines[at + 1] if at + 1 < len(lines) else ""
    return "|" in lines[at] and "|" in rule and _TABLE_RULE.fullmatch(rule) is not None


def _table(lines: list[str], at: int) -> tuple[int, list[ProseBlock]]:
    body = list(takewhile(lambda row: "|" in lines[row], range(at + 2, len(lines))))
    rows = [_cells(lines[row].strip()) for row in (at, *body)]
    columns = max(map(len, rows))
    return at + 2 + len(body), [TableBlock([row + [""] * (columns - len(row)) for row in rows])]


def _cells(row: str) -> list[str]:
    borders = {-1, len(row), *(border.start() for border in _CELL_BORDER.finditer(_without_code(row)))}
    outside = {(-1, 0), (len(row) - 1, len(row))} if len(borders) > 2 else set()
    cells = [(start, end) for start, end in pairwise(sorted(borders)) if (start, end) not in outside]
    return [row[start + 1 : end].strip().replace("\\|", "|") for start, end in cells]


def _paragraph(lines: list[str], at: int, margin: int) -> tuple[int, list[ProseBlock]]:
    end = at + 1
    while end < len(lines) and lines[end].strip() and not _opener(lines, end) and not _starts_table(lines, end):
        end += 1
    source = lines[at:end]
    read = [_line(line, stands_alone=len(source) == 1) for line in source]
    if _is_bare_code(read, margin):
        indent = min(margin, *(line.indent for line in read))
        return end, [CodeBlock(indent, "", _dedented(source, indent))]
    return end, list(read)


def _is_bare_code(paragraph: list[TextLine], margin: int) -> bool:
    """Whether it is an indented block, a diff, or lines whose indentation no list accounts for."""
    first, *rest = paragraph
    if all(line.indent >= margin + _CODE_INDENT for line in paragraph):
        return True
    starts = {(line.marker or line.text)[0] for line in paragraph if line.indent == first.indent}
    if {"+", "-"} <= starts:
        return True
    if any(line.marker or _CODE_SPAN.search(line.text) or _EMPHASIS.search(line.text) for line in paragraph):
        return False
    return any(line.indent >= first.indent + 2 for line in rest)


def _without_code(text: str) -> str:
    """With a letter in place of each character of a code span."""
    return _CODE_SPAN.sub(lambda span: "x" * len(span[0]), text)


def parse_inline(text: str) -> Iterator[Fragment]:
    """Of one line. Joined, they are the line again."""
    at = 0
    for match in _EMPHASIS.finditer(_without_code(text)):
        strong = match[0].startswith("**")
        mark = Fragment("**" if strong else "*", strong=strong, italic=not strong, mark=True)
        inside = text[match.start() + len(mark.text) : match.end() - len(mark.text)]
        yield from _code_pieces(text[at : match.start()])
        yield mark
        yield from (piece._replace(strong=mark.strong, italic=mark.italic) for piece in _code_pieces(inside))
        yield mark
        at = match.end()
    yield from _code_pieces(text[at:])


def _code_pieces(text: str) -> Iterator[Fragment]:
    at = 0
    for span in _CODE_SPAN.finditer(text):
        yield Fragment(text[at : span.start()])
        backticks = Fragment(span[1], code=True, mark=not _AFTER_CODE.match(text, span.start()))
        yield from (backticks, Fragment(span[2], code=True), backticks)
        at = span.end()
    yield Fragment(text[at:])
