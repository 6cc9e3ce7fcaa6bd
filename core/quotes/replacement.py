"""Putting a finding's `replacement` in place of its quote, and taking it out again.

Unlike `lookup`, this forgives nothing: the quote must match the file exactly, since we edit the
user's code. The *judged* text is the file as the reviewer saw it, which may have changed since.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..base.text import with_line_ends
from ..errors import Refusal
from ..model.finding import Finding, LineEdit
from .alignment import QuoteInFile, UnclearReplacement, align

Follow = Callable[[int], tuple[int, bool]]  # gives a judged line's number now, and whether it is unchanged

_INEXACT = "The quote of {} is not exactly the text at its line, so nothing was replaced. Fix it manually."
_CHANGED = "The text that {} quotes has changed since the review. Fix it manually."
_AMBIGUOUS = "The text that {} quotes can't be told apart from another copy. Fix it manually."
_ALREADY_APPLIED = "The replacement of {} is there already. Answer it as fixed, or push back."


# Replacing a quote in the judged text


class Splice(NamedTuple):
    """A range of whole lines in a file, and the lines that replace them."""

    first: int
    last: int
    lines: list[str]  # without line ends. Empty if the old lines are deleted


def splice(file: str | None, source: Sequence[str], quote: str, replacement: str) -> Splice | None:
    """Return the splice for a replacement, if its quote occurs exactly once and its meaning is clear.

    >>> splice("half.py", ["def half(n):", "    return n / 2  # exact"], "n / 2", "n // 2")
    Splice(first=2, last=2, lines=['    return n // 2  # exact'])
    """
    text = _join(source)
    old, new = _trim_line_breaks(quote, replacement)
    starts = _occurrences(text, old)
    if len(starts) != 1:
        return None
    try:
        return _splice_at(file, text, starts[0], old, new)
    except UnclearReplacement:
        return None


def narrowed(change: Splice, source: Sequence[str]) -> Splice:
    """Drop the unchanged lines at both ends of a splice, but keep at least one old line."""
    first, last, lines = change
    while first < last and lines and lines[0] == source[first - 1].removesuffix("\r"):
        first, lines = first + 1, lines[1:]
    while first < last and lines and lines[-1] == source[last - 1].removesuffix("\r"):
        last, lines = last - 1, lines[:-1]
    return Splice(first, last, lines)


def _splice_at(file: str | None, text: str, start: int, old: str, new: str) -> Splice:
    *above, before = text[:start].split("\n")
    after, *below = text[start + len(old) :].split("\n")
    lines = align(QuoteInFile(file, above, before, old, after, below), new)
    first = len(above) + 1
    return Splice(first, first + old.count("\n"), lines)


def _trim_line_breaks(quote: str, replacement: str) -> tuple[str, str]:
    """Drop the line breaks around a quote and its replacement. A model often adds one to only one."""
    old, new = (re.sub(r"(\n[ \t]*|\r)\Z", "", code.replace("\r\n", "\n")) for code in (quote, replacement))
    if old.startswith("\n"):
        return old[1:], new.removeprefix("\n")
    return old, new


# Replacing a quote in the file as it is now


def edit_for_finding(finding: Finding, judged: Sequence[str], text: str, follow: Follow) -> LineEdit:
    """Return the edit that applies a finding's replacement to `text`, which is its file now.

    Find the quote in the judged lines, follow those lines into the current text, and align the
    replacement there. Refuse if any step is in doubt.
    """
    lines = with_line_ends(text)
    old, new = _trim_line_breaks(finding.quote or "", finding.replacement or "")
    if old == new:
        raise _refusal("The replacement of {} changes nothing. Fix it manually.", finding)
    if finding.applied and _find_applied(finding.applied, lines) is not None:
        raise _refusal(_ALREADY_APPLIED, finding)
    judged_text, current_text = _join(judged), _join(lines)
    judged_line = _judged_line(finding, judged_text, old)
    line = _current_line(finding, judged_text, current_text, judged_line, old.count("\n") + 1, follow)
    start = next(start for start in _occurrences(current_text, old) if _line_at(current_text, start) == line)
    # A replacement that contains its quote would still match after it was applied.
    if any(current_text.startswith(new, start - offset) for offset in _occurrences(new, old) if offset <= start):
        raise _refusal(_ALREADY_APPLIED, finding)
    file = finding.place.file if finding.place else None
    try:
        return _as_edit(file, lines, _splice_at(file, current_text, start, old, new))
    except UnclearReplacement as reason:
        next_step = "Fix it manually, or hand it to the proposer agent."
        raise Refusal("bad_input", f"The replacement of {finding.id} {reason}. {next_step}") from None


def _judged_line(finding: Finding, judged_text: str, quote: str) -> int:
    """Return the first line of the copy of the quote that the finding points to."""
    place = finding.place
    if place is None or place.line is None or place.outdated or place.side == "old":
        raise _refusal(_CHANGED, finding)
    copies = [_line_at(judged_text, start) for start in _occurrences(judged_text, quote)]
    at_cited_line = [first for first in copies if first <= place.line <= first + quote.count("\n")]
    if not at_cited_line:
        raise _refusal(_INEXACT, finding)
    if len(at_cited_line) > 1 or (len(copies) > 1 and finding.evidence != "verified"):
        raise _refusal(_AMBIGUOUS, finding)
    return at_cited_line[0]


def _current_line(
    finding: Finding, judged_text: str, current_text: str, first: int, length: int, follow: Follow
) -> int:
    """Return where the quote's lines are now. They must be unchanged, and not just another copy."""
    judged, current = judged_text.split("\n"), current_text.split("\n")
    quoted = judged[first - 1 : first - 1 + length]
    line, is_unchanged = follow(first)
    copies, judged_copies = _find_block(current, quoted), _find_block(judged, quoted)
    if len(copies) > len(judged_copies):
        raise _refusal(_AMBIGUOUS, finding)
    if not is_unchanged or line - 1 not in copies:
        raise _refusal(_CHANGED, finding)
    # A diff can only guess which of two identical lines was edited.
    has_same_neighbours = _neighbours(current, line - 1, length) == _neighbours(judged, first - 1, length)
    if len(copies) < len(judged_copies) and not has_same_neighbours:
        raise _refusal(_AMBIGUOUS, finding)
    return line


def _as_edit(file: str | None, lines: list[str], change: Splice) -> LineEdit:
    """Give a splice the file's line ends, and record enough to find it again after other edits."""
    old_lines = lines[change.first - 1 : change.last]
    above, below = _neighbours(lines, change.first - 1, len(old_lines))
    line_end = _line_end(old_lines[0]) or _line_end(above) or "\n"
    after = line_end.join(change.lines) + _line_end(old_lines[-1]) if change.lines else ""
    edit = LineEdit(file=file, line=change.first, before="".join(old_lines), after=after, above=above, below=below)
    copies = _copies_of_edit(edit, with_line_ends(apply_edit("".join(lines), edit)))
    copies_above = sum(start < edit.line - 1 for start in copies)
    return edit.model_copy(update={"twins_above": copies_above, "twins_below": len(copies) - copies_above - 1})


def _refusal(message: str, finding: Finding) -> Refusal:
    return Refusal("bad_input", message.format(finding.id))


# Applying and undoing an edit


def apply_edit(text: str, edit: LineEdit) -> str:
    lines, start = with_line_ends(text), edit.line - 1
    stop = start + len(with_line_ends(edit.before))
    return "".join([*lines[:start], edit.after, *lines[stop:]])


def is_applied(edit: LineEdit, text: str) -> bool:
    return _find_applied(edit, with_line_ends(text)) is not None


def undo_edit(finding_id: str, applied: LineEdit, text: str) -> LineEdit:
    """Return the edit that takes an applied edit out of `text` again."""
    start = _find_applied(applied, with_line_ends(text))
    if start is None:
        message = f"The lines that {finding_id} replaced, or those next to them, have been edited since."
        raise Refusal("bad_input", f"{message} Undo it manually, and push back if {finding_id} is not fixed.")
    return applied.model_copy(update={"line": start + 1, "before": applied.after, "after": applied.before})


def _find_applied(edit: LineEdit, lines: list[str]) -> int | None:
    """Return the index of an applied edit, or None if its lines or their neighbours may have changed."""
    copies = _copies_of_edit(edit, lines)
    if len(copies) != edit.twins_above + 1 + edit.twins_below:
        return None
    return copies[edit.twins_above]


def _copies_of_edit(edit: LineEdit, lines: list[str]) -> list[int]:
    """List the indexes at which the edit's new lines stand between the same two neighbours."""
    block, neighbours = with_line_ends(edit.after), (edit.above, edit.below)
    return [start for start in _find_block(lines, block) if _neighbours(lines, start, len(block)) == neighbours]


# Helpers for lines


def _line_end(line: str) -> str:
    return next(end for end in ("\r\n", "\n", "") if line.endswith(end))


def _join(lines: Sequence[str]) -> str:
    return "\n".join(line.removesuffix("\n").removesuffix("\r") for line in lines)


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _occurrences(text: str, part: str) -> list[int]:
    """List the offset of every copy of `part`, including copies that overlap."""
    if not part.strip():
        return []
    return [match.start() for match in re.finditer(f"(?={re.escape(part)})", text)]


def _find_block(lines: list[str], block: list[str]) -> list[int]:
    """List the index of every copy of a block of lines."""
    return [start for start in range(len(lines) + 1) if lines[start : start + len(block)] == block]


def _neighbours(lines: list[str], start: int, length: int) -> tuple[str, str]:
    """Return the lines just above and just below a block. Either is empty at the file's edge."""
    stop = start + length
    return "".join(lines[max(0, start - 1) : start]), "".join(lines[stop : stop + 1])
