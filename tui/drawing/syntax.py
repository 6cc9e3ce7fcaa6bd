"""Syntax colours, from the theme's own few."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token
from rich.style import Style

from .look import Look

Spans = list[tuple[int, int, str]]  # from, to, and a key of `styles`
_LONGEST = 1_000  # some lexers take minutes over a minified line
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


@cache
def styles(look: Look) -> dict[str, Style]:
    return {
        "comment": look.muted + Style(italic=True),
        "string": look.warning,
        "keyword": look.secondary,
        "constant": look.primary,
        "name": look.primary + look.bold,
        "heading": look.primary + look.bold,
        "strong": look.bold,
    }


@cache
def _kind(token: Any) -> str | None:
    return next((kind for parent, kind in _KINDS if token in parent), None)


@cache
def _lexer(name: str) -> Any:
    found = find_lexer_class_for_filename(name)
    return found(stripnl=False) if found else None


def _starts_inside_a_docstring(lines: list[str]) -> bool:
    """A hunk often does. Lexed as it stands, all the code after the closing quotes would pass for a string."""
    at = next((at for at, text in enumerate(lines) if '"""' in text), None)
    if at is None or lines[at].count('"""') > 1 or not lines[at].rstrip().endswith('"""'):
        return False
    before = "".join(lines[max(0, at - 1) : at + 1]).rstrip().removesuffix('"""').rstrip()
    return bool(before) and not re.search(r"[:=(,\[]\s*[rbf]{0,2}$", before)


def spans(path: str, lines: list[str]) -> Iterator[Spans]:
    """The colours of each line in turn. It lexes no further than it is read."""
    name = path.rpartition("/")[2]
    stem, _, suffix = name.rpartition(".")
    # Finding a lexer is slow, so files share one by their suffix.
    lexer = _lexer(f"x.{suffix}" if stem and suffix != "txt" else name)
    source = "".join((text if len(text) <= _LONGEST else "") + "\n" for text in lines)
    opening = '"""' if suffix == "py" and _starts_inside_a_docstring(lines) else ""
    row: Spans = []
    at = -len(opening)
    for _, token, value in lexer.get_tokens_unprocessed(opening + source) if lexer else ():
        for number, piece in enumerate(value.split("\n")):
            if number:
                yield row
                row, at = [], 0
            if piece and (kind := _kind(token)):
                row.append((max(0, at), at + len(piece), kind))
            at += len(piece)
    while True:
        yield []
