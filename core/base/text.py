"""Showing untrusted text safely, and formatting lists and numbers for people."""

import re
import zlib
from collections.abc import Iterable, Sequence

# Control characters other than tab and newline, bidi controls, line separators and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def as_read_from_a_file(text: str) -> str:
    """Drop a BOM and Windows line ends from text that did not come through our reading of files."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def inert(text: str) -> str:
    """Make text safe to print, by making escape codes and bidi controls visible. Newlines and tabs stay."""
    return _UNSAFE.sub(_visible, text.replace("\r\n", "\n"))


def _visible(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(ord("␀") + code) if code < 0x20 else f"<U+{code:04X}>"  # an escape becomes ␛, and so on


def one_line(text: str) -> str:
    """Make text safe to print on a single line, as a path or a title needs."""
    return inert(text).replace("\n", "␊").replace("\t", "␉")


def flattened(text: str) -> str:
    """Make prose safe to print on a single line, with one space for each run of whitespace.

    >>> flattened(" Refuse\\n  a negative count. ")
    'Refuse a negative count.'
    """
    return one_line(" ".join(text.split()))


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def series(items: Iterable[str]) -> str:
    """Join items as an English list.

    >>> series(["a"]), series(["a", "b"]), series(["a", "b", "c"])
    ('a', 'a and b', 'a, b and c')
    """
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def short_series(items: Sequence[str], most: int = 3) -> str:
    """Join the first few items as an English list, and count the rest.

    >>> short_series(["a", "b"]), short_series(["a", "b", "c", "d", "e"])
    ('a and b', 'a, b, c and 2 more')
    """
    rest = [f"{len(items) - most:,} more"] if len(items) > most else []
    return series([*items[:most], *rest])


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(0, round(seconds)), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def short_number(number: int) -> str:
    return f"{number / 1000:,.0f}k" if number >= 10_000 else f"{number:,}"


def tokens(number: int) -> str:
    return f"{short_number(number)} {'token' if number == 1 else 'tokens'}"


def fenced(text: str, language: str = "text") -> str:
    """Wrap untrusted text in a Markdown fence that nothing inside it can close."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def with_line_ends(text: str) -> list[str]:
    """Split text into lines as git does. `splitlines` would also break at a form feed."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def without_line_ends(text: str) -> list[str]:
    return [line.rstrip("\r\n") for line in with_line_ends(text)]


def checksum(*facts: object) -> str:
    """Return a short value that tells whether any of these has changed. It is no defence against forgery."""
    return f"{zlib.crc32(', '.join(map(str, facts)).encode(errors='replace')):08x}"
