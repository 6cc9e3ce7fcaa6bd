"""Syntax highlighting with Pygments, in the theme's colours."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from pygments.token import Token
from rich.style import Style
from rich.text import Text

from .lines import RenderTheme

Spans = list[tuple[int, int, str]]  # start, end, and a key of `_styles`
_LONGEST_LINE = 1_000  # some lexers take minutes over a minified line
_KINDS = (
    (Token.Comment, "comment"),
    (Token.String.Doc, "comment"),
    (Token.String, "string"),
    (Token.Keyword.Constant, "constant"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Number, "constant"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Tag, "name"),
    (Token.Name.Decorator, "name"),
    (Token.Name.Builtin, "constant"),
    (Token.Generic.Heading, "heading"),
    (Token.Generic.Subheading, "heading"),
    (Token.Generic.Strong, "strong"),
)


def spans(path: str, lines: list[str]) -> Iterator[Spans]:
    """Yield the spans of each line, lexing only as far as the caller reads. The iterator never ends."""
    name = path.rpartition("/")[2]
    stem, _, suffix = name.rpartition(".")
    # Finding a lexer is slow, so files share one by their suffix.
    lexer = _lexer(f"x.{suffix}" if stem and suffix != "txt" else name)
    source = "".join((text if len(text) <= _LONGEST_LINE else "") + "\n" for text in lines)
    opening = '"""' if suffix == "py" and _starts_inside_a_docstring(lines) else ""
    row: Spans = []
    column = -len(opening)
    for _, token, value in lexer.get_tokens_unprocessed(opening + source) if lexer else ():
        for number, piece in enumerate(value.split("\n")):
            if number:
                yield row
                row, column = [], 0
            if piece and (kind := _kind(token)):
                row.append((max(0, column), column + len(piece), kind))
            column += len(piece)
    while True:
        yield []


def highlight(path: str, texts: list[Text], theme: RenderTheme) -> None:
    """Colour consecutive lines of a file, in place."""
    for text, line_spans in zip(texts, spans(path, [text.plain for text in texts]), strict=False):
        colour(text, line_spans, theme)


def colour(text: Text, spans: Spans, theme: RenderTheme) -> None:
    for begin, end, kind in spans:
        text.stylize(_styles(theme)[kind], begin, end)


@cache
def _styles(theme: RenderTheme) -> dict[str, Style]:
    return {
        "comment": theme.muted + Style(italic=True),
        "string": theme.warning,
        "keyword": theme.secondary,
        "constant": theme.primary,
        "name": theme.accent,
        "heading": theme.accent,
        "strong": theme.bold,
    }


@cache
def _kind(token: Any) -> str | None:
    return next((kind for parent, kind in _KINDS if token in parent), None)


@cache
def _lexer(name: str) -> Any:
    from pygments.lexers import find_lexer_class_for_filename  # the first paint has no syntax colours

    lexer_class = find_lexer_class_for_filename(name)
    return lexer_class(stripnl=False) if lexer_class else None


def _starts_inside_a_docstring(lines: list[str]) -> bool:
    """Guess whether the first triple quotes close a docstring, as they often do in a hunk.

    The lexer would take them for opening quotes, and colour all the code after them as a string.
    """
    first = next((number for number, text in enumerate(lines) if '"""' in text), None)
    if first is None or lines[first].count('"""') > 1 or not lines[first].rstrip().endswith('"""'):
        return False
    before_quotes = "".join(lines[max(0, first - 1) : first + 1]).rstrip().removesuffix('"""').rstrip()
    opens_a_string = re.search(r"[:=(,\[]\s*[rbf]{0,2}$", before_quotes)
    return bool(before_quotes) and not opens_a_string
