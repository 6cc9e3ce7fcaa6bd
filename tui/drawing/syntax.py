"""Syntax colours, from the theme's own few."""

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


def spans(path: str, lines: list[str]) -> Iterator[Spans]:
    """The colours of each line in turn. It lexes no further than it is read."""
    name = path.rpartition("/")[2]
    stem, _, suffix = name.rpartition(".")
    # Finding a lexer is slow, so files share one by their suffix.
    lexer = _lexer(f"x.{suffix}" if stem and suffix != "txt" else name)
    source = "".join((text if len(text) <= _LONGEST else "") + "\n" for text in lines)
    row: Spans = []
    at = 0
    for _, token, value in lexer.get_tokens_unprocessed(source) if lexer else ():
        for number, piece in enumerate(value.split("\n")):
            if number:
                yield row
                row, at = [], 0
            if piece and (kind := _kind(token)):
                row.append((at, at + len(piece), kind))
            at += len(piece)
    while True:
        yield []
