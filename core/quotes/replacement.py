"""Putting a finding's `replacement` in place of its quote."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..errors import Refusal
from ..model.finding import Finding, LineEdit
from .alignment import Quoted, Unclear, aligned

Follow = Callable[[int], tuple[int, bool]]  # where a judged line is now, and whether it is unchanged


class Splice(NamedTuple):
    """Whole lines of a file, and what they become."""

    first: int
    last: int
    lines: list[str]  # without their line ends. There are none if the old ones are deleted


def splice(file: str | None, source: Sequence[str], quote: str, replacement: str) -> Splice | None:
    """Return None unless the quote is in the source's lines exactly and once, and the replacement is a clear change.

    >>> splice("half.py", ["def half(n):", "    return n / 2  # exact"], "n / 2", "n // 2")
    Splice(first=2, last=2, lines=['    return n // 2  # exact'])
    """
    text, (old, new) = _joined(source), _plain(quote, replacement)
    starts = _starts(text, old)
    try:
        return _splice_at(file, text, starts[0], old, new) if len(starts) == 1 else None
    except Unclear:
        return None


def narrowed(change: Splice, source: Sequence[str]) -> Splice:
    """Leave out the lines at either end that stay as they are. Where lines are only added, one old line remains."""
    first, last, lines = change.first, change.last, list(change.lines)
    while first < last and lines and lines[0] == source[first - 1].removesuffix("\r"):
        first, lines = first + 1, lines[1:]
    while first < last and lines and lines[-1] == source[last - 1].removesuffix("\r"):
        last, lines = last - 1, lines[:-1]
    return Splice(first, last, lines)


def _joined(lines: Sequence[str]) -> str:
    return "\n".join(line.removesuffix("\n").removesuffix("\r") for line in lines)


def _plain(quote: str, replacement: str) -> tuple[str, str]:
    """Drop the line breaks around a quote and its replacement, since a model often gives one on only one side."""
    old, new = (re.sub(r"(\n[ \t]*|\r)\Z", "", code.replace("\r\n", "\n")) for code in (quote, replacement))
    if old.startswith("\n"):
        return old[1:], new.removeprefix("\n")
    return old, new


def _starts(text: str, old: str) -> list[int]:
    """Of every copy, those that overlap too."""
    return [match.start() for match in re.finditer(f"(?={re.escape(old)})", text)] if old.strip() else []


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _splice_at(file: str | None, text: str, start: int, old: str, new: str) -> Splice:
    *above, before = text[:start].split("\n")
    after, *below = text[start + len(old) :].split("\n")
    lines = aligned(Quoted(file, above, before, old, after, below), new)
    return Splice(len(above) + 1, len(above) + 1 + old.count("\n"), lines)


def with_line_ends(text: str) -> list[str]:
    """Its lines as git counts them, which `splitlines` does not: that also breaks at a form feed."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def without_line_ends(text: str) -> list[str]:
    return [line.rstrip("\r\n") for line in with_line_ends(text)]


def edit_for_finding(finding: Finding, judged: Sequence[str], text: str, follow: Follow) -> LineEdit:
    """What the finding's replacement does to `text`, which is its file now. `judged` is that file in this round."""
    lines, (old, new) = with_line_ends(text), _plain(finding.quote or "", finding.replacement or "")
    if old == new:
        raise Refusal("bad_input", f"The replacement of {finding.id} changes nothing. Fix it by hand.")
    if finding.applied and _place_of(finding.applied, lines) is not None:
        raise _already_there(finding)
    then, now = _joined(judged), _joined(lines)
    judged_line = _judged_line(finding, then, old)
    line = _same_lines_now(finding, then.split("\n"), now.split("\n"), judged_line, old.count("\n") + 1, follow)
    start = next(start for start in _starts(now, old) if _line_at(now, start) == line)
    if any(now.startswith(new, start - offset) for offset in _starts(new, old) if offset <= start):
        raise _already_there(finding)
    file = finding.place.file if finding.place else None
    try:
        return _as_edit(file, lines, _splice_at(file, now, start, old, new))
    except Unclear as reason:
        next_step = "Fix it by hand, or hand it to the proposer agent."
        raise Refusal("bad_input", f"The replacement of {finding.id} {reason}. {next_step}") from None


def _same_lines_now(finding: Finding, then: list[str], now: list[str], first: int, length: int, follow: Follow) -> int:
    """Where the whole lines of the quote are now. They must be as they were judged, and be no twin of those."""
    quoted = then[first - 1 : first - 1 + length]
    line, is_unchanged = follow(first)
    copies, judged_copies = _places(now, quoted), _places(then, quoted)
    if len(copies) > len(judged_copies):
        raise _ambiguous(finding)
    if not is_unchanged or line - 1 not in copies:
        raise _changed(finding)
    # A diff can only guess which of two like lines was edited.
    if len(copies) < len(judged_copies) and _neighbours(now, line - 1, length) != _neighbours(then, first - 1, length):
        raise _ambiguous(finding)
    return line


def _places(lines: list[str], block: list[str]) -> list[int]:
    """The index of each copy of a block of lines."""
    return [start for start in range(len(lines) + 1) if lines[start : start + len(block)] == block]


def _judged_line(finding: Finding, judged: str, old: str) -> int:
    """Where the copy starts that the finding is about."""
    place, firsts = finding.place, [_line_at(judged, start) for start in _starts(judged, old)]
    if place is None or place.line is None or place.outdated or place.side == "old":
        raise _changed(finding)
    at_its_line = [first for first in firsts if first <= place.line <= first + old.count("\n")]
    if not at_its_line:
        message = f"The quote of {finding.id} is not exactly the text at its line, so nothing was put in its place."
        raise Refusal("bad_input", f"{message} Fix it by hand.")
    if len(at_its_line) > 1 or (len(firsts) > 1 and finding.evidence != "verified"):
        raise _ambiguous(finding)
    return at_its_line[0]


def _changed(finding: Finding) -> Refusal:
    return Refusal("bad_input", f"The text that {finding.id} quotes has changed since the review. Fix it by hand.")


def _already_there(finding: Finding) -> Refusal:
    return Refusal("bad_input", f"The replacement of {finding.id} is there already. Answer it as fixed, or push back.")


def _ambiguous(finding: Finding) -> Refusal:
    return Refusal("bad_input", f"The text that {finding.id} quotes can't be told from another copy. Fix it by hand.")


def _line_end(line: str) -> str:
    return "\r\n" if line.endswith("\r\n") else "\n" * line.endswith("\n")


def _as_edit(file: str | None, lines: list[str], change: Splice) -> LineEdit:
    old_lines = lines[change.first - 1 : change.last]
    above, below = _neighbours(lines, change.first - 1, len(old_lines))
    line_end = _line_end(old_lines[0]) or _line_end(above) or "\n"
    after = line_end.join(change.lines) + _line_end(old_lines[-1]) if change.lines else ""
    edit = LineEdit(file=file, line=change.first, before="".join(old_lines), after=after, above=above, below=below)
    lookalikes = _lookalikes(edit, with_line_ends(apply_edit("".join(lines), edit)))
    earlier = sum(start < edit.line - 1 for start in lookalikes)
    return edit.model_copy(update={"twins_above": earlier, "twins_below": len(lookalikes) - earlier - 1})


def _neighbours(lines: list[str], start: int, length: int) -> tuple[str, str]:
    return "".join(lines[max(0, start - 1) : start]), "".join(lines[start + length : start + length + 1])


def _lookalikes(edit: LineEdit, lines: list[str]) -> list[int]:
    """The index of each place that has what the edit put there, between the same two lines."""
    own = with_line_ends(edit.after)
    return [start for start in _places(lines, own) if _neighbours(lines, start, len(own)) == (edit.above, edit.below)]


def _place_of(applied: LineEdit, lines: list[str]) -> int | None:
    """Its index, wherever other edits have moved it. None if it or its neighbours may have been edited."""
    lookalikes = _lookalikes(applied, lines)
    return lookalikes[applied.twins_above] if len(lookalikes) == applied.twins_above + 1 + applied.twins_below else None


def is_applied(applied: LineEdit, text: str) -> bool:
    return _place_of(applied, with_line_ends(text)) is not None


def undo_edit(finding_id: str, applied: LineEdit, text: str) -> LineEdit:
    """The edit that takes an applied one out of `text` again."""
    start = _place_of(applied, with_line_ends(text))
    if start is None:
        message = f"The lines that {finding_id} replaced, or those next to them, have been edited since."
        raise Refusal("bad_input", f"{message} Undo it by hand, and push back if {finding_id} is not fixed.")
    return applied.model_copy(update={"line": start + 1, "before": applied.after, "after": applied.before})


def apply_edit(text: str, edit: LineEdit) -> str:
    lines, start = with_line_ends(text), edit.line - 1
    return "".join([*lines[:start], edit.after, *lines[start + len(with_line_ends(edit.before)) :]])
