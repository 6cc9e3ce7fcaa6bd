"""Showing whitespace where a removed line and its replacement would otherwise look the same."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from ..base.text import inert
from . import words

# Whitespace, characters of no width, and the picture that a carriage return has in inert text.
_GAP = re.compile(r"[\s\u00ad\u200b-\u200d\u2060\ufeff␍]+")
_TAB_SIZE = 4
_START, _END = 0, -1  # keys of the gaps before and after a line's text


def marked(removed: Sequence[str], added: Sequence[str]) -> dict[int, str]:
    """Return the lines that need their whitespace marked, by their place in `removed + added`.

    The lines must be inert text. More or less of the same indentation is plain to see, so it gets no marks.

    >>> marked(["\\tcc main.c", "\\treturn", "end"], ["    cc main.c", "\\t\\treturn", "end "])
    {0: '→   cc main.c', 3: '····cc main.c', 5: 'end·'}
    """
    shown: dict[int, str] = {}
    for old_index, new_index in _pairs(removed, added):
        old, new = removed[old_index], added[new_index]
        hidden = _hidden_differences(old, new)
        for place, line in ((old_index, old), (len(removed) + new_index, new)):
            if hidden & _gaps(line).keys():
                shown[place] = _with_marks(line, hidden)
    return shown


def of_edit(before: str, after: str) -> tuple[list[str], list[str]]:
    """Return the lines of an edit's old and new text, inert and marked.

    >>> of_edit("x = 1\\r\\n", "x =\\xa01\\r\\n"), of_edit("x\\r\\n", "x\\n")
    ((['x =·1␍'], ['x =<U+00A0>1␍']), (['x␍'], ['x']))
    """
    old, new = (
        [inert(line) for line in text.removesuffix("\n").split("\n")] if text else [] for text in (before, after)
    )
    marks = marked(old, new)
    shown = [marks.get(place, line.removesuffix("␍")) for place, line in enumerate(old + new)]
    return shown[: len(old)], shown[len(old) :]


def _pairs(removed: Sequence[str], added: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Pair the lines that have the same text and then, unless it is a rewrite, those that are alike."""
    unpaired: dict[str, deque[int]] = defaultdict(deque)
    for index, line in enumerate(added):
        unpaired[_GAP.sub("", line)].append(index)
    other_old = []
    for index, line in enumerate(removed):
        if same := unpaired.get(_GAP.sub("", line)):
            yield index, same.popleft()
        else:
            other_old.append(index)
    if len(removed) + len(added) <= words.LONGEST_REPLACEMENT:
        other_new = sorted(index for indexes in unpaired.values() for index in indexes)
        for old, new in words.alike_lines([removed[i] for i in other_old], [added[i] for i in other_new]):
            yield other_old[old], other_new[new]


def _gaps(line: str) -> dict[int, re.Match[str]]:
    """Return each run of whitespace, by the number of visible characters before it."""
    gaps, blanks_before = {}, 0
    for gap in _GAP.finditer(line):
        gaps[_END if gap.end() == len(line) else gap.start() - blanks_before] = gap
        blanks_before += len(gap[0])
    return gaps


def _hidden_differences(old: str, new: str) -> set[int]:
    """Return the keys of the gaps that differ in a way that is hard to see."""
    old_gaps, new_gaps = ({key: gap[0] for key, gap in _gaps(line).items()} for line in (old, new))
    has_same_text = _GAP.sub("", old) == _GAP.sub("", new)
    hidden = set()
    for key in old_gaps.keys() | new_gaps.keys() if has_same_text else (_START, _END):
        shorter, longer = sorted((old_gaps.get(key, ""), new_gaps.get(key, "")), key=len)
        only_longer = longer.startswith(shorter) and not longer.removeprefix(shorter).strip(" \t")
        if shorter != longer and (key == _END or not only_longer):
            hidden.add(key)
    return hidden


def _with_marks(line: str, keys: set[int]) -> str:
    to_mark = {column for key, gap in _gaps(line).items() if key in keys for column in range(*gap.span())}
    shown = ""
    for column, char in enumerate(line):
        if char == "\t":
            shown += ("→" if column in to_mark else " ").ljust(_TAB_SIZE - len(shown) % _TAB_SIZE)
        elif column in to_mark and char != "␍":
            shown += "·" if char == " " else f"<U+{ord(char):04X}>"
        else:
            shown += char
    return shown
