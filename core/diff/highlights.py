"""What to point out when added lines replace removed ones: changed words and hidden whitespace."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from ..base.text import inert

Ranges = list[tuple[int, int]]  # the start and stop columns of parts of a line

LONGEST_REPLACEMENT = 60  # a run of more rows is a rewrite, in which changed words mean nothing
_WORD = re.compile(r"^\s+|\w+|.")  # the indentation, a word, or any one character
_MIN_SIMILARITY = 0.5  # below this, two lines are unrelated and highlights would be noise
_LOOK_AHEAD = 4  # how many added lines are tried for each removed line
_LONGEST_LINE = 500

# A gap is a run of whitespace, zero-width characters, or the ␍ that `inert` makes of a carriage return.
_GAP = re.compile(r"[\s\u00ad\u200b-\u200d\u2060\ufeff␍]+")
_LEADING, _TRAILING = 0, -1  # the positions of the gaps before and after a line's text
_TAB_SIZE = 4


# Changed words


def changed_words(removed: list[str], added: list[str]) -> dict[int, Ranges]:
    """Return the columns to highlight, by each line's index in `removed + added`.

    >>> changed_words(["total = price * 2"], ["import tax", "total = price * rate"])
    {0: [(16, 17)], 2: [(16, 20)]}
    """
    ranges: dict[int, Ranges] = {}
    for old, new in pair_similar_lines(removed, added):
        ranges[old], ranges[len(removed) + new] = _compare_words(removed[old], added[new])
    return ranges


def pair_similar_lines(removed: list[str], added: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the index of each removed line that has a similar added line, with that line's index."""
    first_unpaired = 0
    for old_index, old_line in enumerate(removed):
        for new_index in range(first_unpaired, min(len(added), first_unpaired + _LOOK_AHEAD)):
            if _are_similar(old_line, added[new_index]):
                yield old_index, new_index
                first_unpaired = new_index + 1
                break


def _are_similar(old: str, new: str) -> bool:
    if max(len(old), len(new)) > _LONGEST_LINE:
        return False
    old_words, new_words = _WORD.findall(old), _WORD.findall(new)
    shared = set(old_words) & set(new_words)
    visible = [word for word in old_words + new_words if not word.isspace()]
    return sum(len(word) for word in visible if word in shared) >= _MIN_SIMILARITY * sum(map(len, visible))


def _compare_words(old: str, new: str) -> tuple[Ranges, Ranges]:
    old_words, new_words = _WORD.findall(old), _WORD.findall(new)
    old_columns = list(accumulate(map(len, old_words), initial=0))
    new_columns = list(accumulate(map(len, new_words), initial=0))
    old_ranges, new_ranges = [], []
    matcher = SequenceMatcher(None, old_words, new_words, autojunk=False)
    for operation, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        edited = "".join(old_words[old_start:old_stop] + new_words[new_start:new_stop])
        is_only_indentation = old_start == 0 and not edited.strip()
        if operation != "equal" and not is_only_indentation:
            old_ranges.append((old_columns[old_start], old_columns[old_stop]))
            new_ranges.append((new_columns[new_start], new_columns[new_stop]))
    return old_ranges, new_ranges


# Hidden whitespace


def mark_edit(before: str, after: str) -> tuple[list[str], list[str]]:
    """Return the lines of an edit's old and new text, safe to print and with whitespace marked.

    >>> mark_edit("x = 1\\r\\n", "x =\\xa01\\r\\n"), mark_edit("x\\r\\n", "x\\n")
    ((['x =·1␍'], ['x =<U+00A0>1␍']), (['x␍'], ['x']))
    """
    old, new = _inert_lines(before), _inert_lines(after)
    marked = mark_whitespace(old, new)
    lines = [marked.get(index, line.removesuffix("␍")) for index, line in enumerate(old + new)]
    return lines[: len(old)], lines[len(old) :]


def _inert_lines(text: str) -> list[str]:
    return [inert(line) for line in text.removesuffix("\n").split("\n")] if text else []


def mark_whitespace(removed: Sequence[str], added: Sequence[str]) -> dict[int, str]:
    """Make whitespace visible where a removed line and its replacement would look the same.

    Return only the lines that got marks, by their index in `removed + added`. The lines must have
    been through `inert`. More or less of the same indentation is easy to see, so it gets no marks.

    >>> mark_whitespace(["\\tcc main.c", "\\treturn", "end"], ["    cc main.c", "\\t\\treturn", "end "])
    {0: '→   cc main.c', 3: '····cc main.c', 5: 'end·'}
    """
    marked: dict[int, str] = {}
    for old_index, new_index in _pair_lines(removed, added):
        old, new = removed[old_index], added[new_index]
        hidden = _hidden_differences(old, new)
        for index, line in ((old_index, old), (len(removed) + new_index, new)):
            if gaps := [gap for position, gap in _gaps(line).items() if position in hidden]:
                marked[index] = _mark_gaps(line, gaps)
    return marked


def _pair_lines(removed: Sequence[str], added: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Pair lines that have the same visible text and then, unless this is a rewrite, similar lines."""
    added_by_text: dict[str, deque[int]] = defaultdict(deque)
    for index, line in enumerate(added):
        added_by_text[_GAP.sub("", line)].append(index)
    other_old = []
    for index, line in enumerate(removed):
        if same := added_by_text.get(_GAP.sub("", line)):
            yield index, same.popleft()
        else:
            other_old.append(index)
    if len(removed) + len(added) <= LONGEST_REPLACEMENT:
        other_new = sorted(index for indexes in added_by_text.values() for index in indexes)
        old_lines = [removed[index] for index in other_old]
        new_lines = [added[index] for index in other_new]
        for old, new in pair_similar_lines(old_lines, new_lines):
            yield other_old[old], other_new[new]


def _gaps(line: str) -> dict[int, re.Match[str]]:
    """Return each gap by its position, which is the number of visible characters before it."""
    gaps, invisible_before = {}, 0
    for gap in _GAP.finditer(line):
        position = _TRAILING if gap.end() == len(line) else gap.start() - invisible_before
        gaps[position] = gap
        invisible_before += len(gap[0])
    return gaps


def _hidden_differences(old: str, new: str) -> set[int]:
    """Return the positions of the gaps that differ in a way that is hard to see."""
    old_gaps = {position: gap[0] for position, gap in _gaps(old).items()}
    new_gaps = {position: gap[0] for position, gap in _gaps(new).items()}
    comparable = {_LEADING, _TRAILING}
    if _GAP.sub("", old) == _GAP.sub("", new):
        comparable = old_gaps.keys() | new_gaps.keys()
    hidden = set()
    for position in comparable:
        shorter, longer = sorted((old_gaps.get(position, ""), new_gaps.get(position, "")), key=len)
        is_only_wider = longer.startswith(shorter) and not longer.removeprefix(shorter).strip(" \t")
        if shorter != longer and (position == _TRAILING or not is_only_wider):
            hidden.add(position)
    return hidden


def _mark_gaps(line: str, gaps: list[re.Match[str]]) -> str:
    columns = {column for gap in gaps for column in range(*gap.span())}
    marked = ""
    for column, char in enumerate(line):
        if char == "\t":
            tab = "→" if column in columns else " "
            marked += tab.ljust(_TAB_SIZE - len(marked) % _TAB_SIZE)
        elif column in columns and char != "␍":
            marked += "·" if char == " " else f"<U+{ord(char):04X}>"
        else:
            marked += char
    return marked
