"""Escape untrusted text for GitHub Markdown.

The result reads as it was written, can't break out of its table cell or `<details>` block, and
mentions nobody. Only text written by a person (`by_person`) may link to an issue or a web page.
"""

import re
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from ..base.text import fenced, inert
from . import prose

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "|": "&#124;", "#": "&#35;"}
_SPECIAL = re.compile(r"[&<>|\\`*_\[\]~$]|#(?!\d)")
_STARTS_A_BLOCK = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[-+=:]))")
# A zero-width space after one of these keeps GitHub from mentioning a person or linking an issue.
_MENTION = re.compile(r"@(?=\w)")
_MENTION_ALONE = re.compile(r"(?<![A-Za-z0-9])@(?=\w)")  # not in `me@host` or `owner/repo@commit`
_ISSUE = re.compile(r"(?<!&)#(?=\d)|\bGH-(?=\d)", re.IGNORECASE)
_URL = re.compile(r"((?:https?://|www\.)[^\s<>`]*[\w/=]|https?://)")
_EMOJI = re.compile(r":[a-z+-][\w+-]*:")  # as in `std::thread::spawn`
_PLAIN_URL = re.compile(r"https?://[\w:/.?=&%#+-]+[,;)]*(?: |$)")
# GitHub renders a fence in one of these languages, and does not show it as code.
_RENDERED_BY_GITHUB = ("suggestion", "mermaid", "math", "geojson", "topojson", "stl")
_ZERO_WIDTH_SPACE = "&#8203;"  # escaping puts one after a # or an @, so that the forge links nothing
# An escaped character, code between two equal runs of backticks, or the entity. In code, it is only text.
_ENTITY_OR_CODE = re.compile(rf"\\.|(`+)(?!`).*?(?<!`)\1(?!`)|{_ZERO_WIDTH_SPACE}", re.DOTALL)
_DEEPEST_LIST = 8  # parsers drop what is nested much deeper


def inline(text: str, by_person: bool = False) -> str:
    """Escape text, and put it on one line."""
    parts = []
    pieces = _pieces(inert(text).replace("\n", " ").strip(), by_person)
    for is_code, run in groupby((piece for piece in pieces if piece.text), lambda piece: piece.code):
        if is_code:
            parts.append(_code_span("".join(piece.text for piece in run)))
        else:
            parts += [piece.text for piece in run]
    return _STARTS_A_BLOCK.sub(r"\g<0>\\", "".join(parts))


def _pieces(text: str, by_person: bool) -> Iterator[prose.Fragment]:
    """Split a line into code, which needs no escaping, and escaped text."""
    for piece in prose.parse_inline(text):
        if piece.code and piece.mark:
            continue
        if piece.code or piece.mark:
            yield piece
            continue
        parts = _URL.split(piece.text)
        for number, part in enumerate(parts):
            is_url = number % 2 == 1
            if is_url and by_person and _PLAIN_URL.match(part + parts[number + 1]):
                yield prose.Fragment(part)
            elif is_url:  # GitHub would link the URL, and read our backslashes as part of it
                yield prose.Fragment(part, code=True)
            elif by_person or not _EMOJI.search(part):
                yield prose.Fragment(_escaped(part, by_person))
            else:
                for word in re.findall(r"\s+|\S+", part):
                    is_emoji = bool(_EMOJI.search(word))
                    yield prose.Fragment(word if is_emoji else _escaped(word, False), code=is_emoji)


def _escaped(text: str, by_person: bool) -> str:
    text = _SPECIAL.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), text)
    if by_person:
        return _MENTION_ALONE.sub("@&#8203;", text)
    return _MENTION.sub("@&#8203;", _ISSUE.sub(r"\g<0>&#8203;", text))


def without_zero_width_spaces(markdown: str) -> str:
    """Drop the entities that no reader of the post will see.

    >>> without_zero_width_spaces("PR #&#8203;7 adds `&#8203;`")
    'PR #7 adds `&#8203;`'
    """
    return _ENTITY_OR_CODE.sub(lambda match: "" if match[0] == _ZERO_WIDTH_SPACE else match[0], markdown)


def _code_span(code: str) -> str:
    marks = "`" * (max(map(len, re.findall("`+", code)), default=0) + 1)
    space = " " if "`" in code else ""
    return f"{marks}{space}{code}{space}{marks}"


def table_row(cells: list[str], by_person: bool = False) -> str:
    return "| " + " | ".join(inline(cell, by_person).replace("|", "\\|") for cell in cells) + " |"


def table_head(cells: list[str], by_person: bool = False) -> str:
    return f"{table_row(cells, by_person)}\n|{' --- |' * len(cells)}"


def quoted(text: str, by_person: bool = False) -> str:
    """Escape text into a block quote. The end of the quote closes any list or fence left open in it."""
    return _in_a_quote(_blocks(text, by_person))


def own_words(text: str) -> str:
    """Escape what a person wrote to be posted under their own name, and so not as a quote."""
    return _blocks(text, by_person=True)


def _blocks(text: str, by_person: bool) -> str:
    lines: list[str] = []  # a whole code block counts as one line
    for are_lines, run in groupby(prose.parse_blocks(text), lambda block: isinstance(block, prose.TextLine)):
        blocks = list(run)
        if are_lines:
            lines += _lines([block for block in blocks if isinstance(block, prose.TextLine)], by_person)
        for block in blocks:
            if isinstance(block, prose.CodeBlock):
                lines += _code(block, by_person)
            elif isinstance(block, prose.TableBlock):
                head, *rows = block.rows
                lines += ["", table_head(head, by_person), *(table_row(row, by_person) for row in rows), ""]
    without_double_blanks = [line for previous, line in pairwise(["", *lines]) if previous or line]
    return "\n".join(without_double_blanks).rstrip("\n")


def quoted_code(code: str) -> str:
    return _in_a_quote(fenced(inert(code)))


def _in_a_quote(markdown: str) -> str:
    if not markdown:
        return ""
    return "\n".join(f"> {line}" if line else ">" for line in markdown.split("\n"))


def _code(block: prose.CodeBlock, by_person: bool) -> list[str]:
    """Fence a code block without any indent. In a list, one space too many would make it live Markdown."""
    code = "\n".join(block.lines)
    if block.language and block.language.lower() not in _RENDERED_BY_GITHUB:
        return [fenced(code, block.info)]
    if block.info:
        return [inline(block.info, by_person), fenced(code)]
    return [fenced(code)]


class _ListItem(NamedTuple):
    indent: int  # as written
    marker: str  # as exported


def _lines(lines: list[prose.TextLine], by_person: bool) -> Iterator[str]:
    """Escape lines of prose, and rebuild their lists so that GitHub nests them as they were written."""
    items: list[_ListItem] = []  # the list items that enclose the current line, outermost first
    for line in lines:
        if line == prose.BLANK:
            yield ""
            continue
        ended = [item for depth, item in enumerate(items, 1) if item.indent >= line.indent or depth == _DEEPEST_LIST]
        items = items[: len(items) - len(ended)]
        margin = " " * sum(len(item.marker) for item in items)
        if line.is_item:
            marker = _marker(line.marker.strip(), ended[0].marker if ended else None)
            if not ended and marker not in ("- ", "1. "):  # only these markers can interrupt a paragraph
                yield ""
            items.append(_ListItem(line.indent, marker))
            yield margin + marker + inline(line.text, by_person)
            continue
        if ended or line.is_heading:
            yield ""
        if line.is_heading:  # a real heading could be mistaken for our verdict, so make it bold
            may_be_a_comment = line.marker.strip() == "#"
            text = line.marker + line.text if may_be_a_comment else line.text
            yield f"<b>{inline(text, by_person)}</b>"
            yield ""
        else:
            indent = line.indent - (items[-1].indent + len(items[-1].marker) if items else 0)
            yield margin + "&nbsp;" * indent + inline(line.marker + line.text, by_person)


def _marker(written: str, previous: str | None) -> str:
    """Return the marker for a list item, given the marker of the item before it.

    GitHub renumbers lists. To keep a number that is out of sequence, start a new list by switching
    between `1.` and `1)`.
    """
    if not written[0].isdigit():
        return "- "
    number = int(written[:-1])
    if previous is None or previous == "- ":
        return f"{number}. "
    follows, has_dot = number == int(previous[:-2]) + 1, previous.endswith(". ")
    return f"{number}. " if follows == has_dot else f"{number}) "


# Rewriting every string in a record. Text is masked or shortened in this way before it is escaped.

_Record = TypeVar("_Record", bound=BaseModel)


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, BaseModel):
        yield from texts_in(value.model_dump())
    elif isinstance(value, dict):
        yield from texts_in(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item)
    elif isinstance(value, str):
        yield value


def rewrite_record(record: _Record, rewrite: Callable[[str], str]) -> _Record:
    """Return a copy with each string rewritten. `rewrite` must not alter a state or a severity."""
    return record.model_validate(rewrite_texts(record.model_dump(), rewrite))


def rewrite_texts(value: Any, rewrite: Callable[[str], str]) -> Any:
    """Return a copy of plain data, such as JSON, in which each string is rewritten. Keys are kept."""
    if isinstance(value, dict):
        return {key: rewrite_texts(item, rewrite) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rewrite_texts(item, rewrite) for item in value]
    return rewrite(value) if isinstance(value, str) else value
