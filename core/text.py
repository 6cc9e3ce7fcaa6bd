"""Text from people, repositories and models: showing it safely and briefly."""

import re

_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FENCE = re.compile(r"(`{3,}+|~{3,}+)[\w+-]*+")


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>"


def inert(text: str) -> str:
    """Make escape codes and bidi controls visible. Newlines and tabs stay."""
    return _ACTIVE.sub(_picture, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """Inert text for a place that has one row, such as a path or a title."""
    return inert(text).replace("\n", "␊").replace("\t", "␉")


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(0, round(seconds)), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def tokens(number: int) -> str:
    return f"{number / 1000:,.0f}k tokens" if number >= 10_000 else count(number, "token")


def fenced(text: str) -> str:
    """Someone else's text, in a fence that nothing inside it can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


def code_blocks(text: str) -> list[str]:
    """Prose and the contents of fenced blocks, by turns, with prose first and last."""
    lines = text.replace("\r\n", "\n").split("\n")
    parts, start, opened, fence = [], 0, 0, ""
    for at, line in enumerate(lines):
        if not fence and (match := _FENCE.fullmatch(line.rstrip())):
            opened, fence = at, match[1]
        elif fence and line.rstrip().endswith(fence):
            inside = [*lines[opened + 1 : at], line.rstrip().rstrip(fence[0])]
            parts += ["\n".join(lines[start:opened]), "\n".join(inside).removesuffix("\n")]
            start, fence = at + 1, ""
    return [*parts, "\n".join(lines[start:])]
