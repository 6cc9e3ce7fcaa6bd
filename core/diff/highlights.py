"""Which words differ between a removed line and the added line that replaces it."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from ..base.text import inert

Ranges = list[tuple[int, int]]
_WORD = re.compile(r"^\s+|\w+|.")  # the indentation, a word, or any one character
_SHARE_IN_COMMON = 0.5  # below this two lines are unrelated, and marking their words would be noise
_LOOK_AHEAD = 4  # added lines that are tried for each removed one
_LONGEST_LINE = 500
LONGEST_REPLACEMENT = 60  # rows. A longer one is a rewrite, in which changed words say nothing


def changed_words(removed: list[str], added: list[str]) -> dict[int, Ranges]:
    """The ranges to emphasise, by the line's place in `removed + added`.

    >>> changed_words(["total = price * 2"], ["import tax", "total = price * rate"])
    {0: [(16, 17)], 2: [(16, 20)]}
    """
    ranges: dict[int, Ranges] = {}
    for old_index, new_index in pair_similar_lines(removed, added):
        ranges[old_index], ranges[len(removed) + new_index] = _compare(removed[old_index], added[new_index])
    return ranges


def pair_similar_lines(removed: list[str], added: list[str]) -> Iterator[tuple[int, int]]:
    """The place of each removed line that has a replacement, and of that."""
    first_unpaired = 0
    for old_index, old_line in enumerate(removed):
        for new_index in range(first_unpaired, min(len(added), first_unpaired + _LOOK_AHEAD)):
            if _alike(old_line, added[new_index]):
                yield old_index, new_index
                first_unpaired = new_index + 1
                break


def _compare(old: str, new: str) -> tuple[Ranges, Ranges]:
    old_words, new_words = _WORD.findall(old), _WORD.findall(new)
    old_offsets, new_offsets = _offsets(old_words), _offsets(new_words)
    old_ranges, new_ranges = [], []
    matcher = SequenceMatcher(None, old_words, new_words, autojunk=False)
    for edit, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        edited = "".join(old_words[old_start:old_stop] + new_words[new_start:new_stop])
        only_indentation = old_start == 0 and not edited.strip()
        if edit != "equal" and not only_indentation:
            old_ranges.append((old_offsets[old_start], old_offsets[old_stop]))
            new_ranges.append((new_offsets[new_start], new_offsets[new_stop]))
    return old_ranges, new_ranges


def _alike(old: str, new: str) -> bool:
    if max(len(old), len(new)) > _LONGEST_LINE:
        return False
    old_words, new_words = _WORD.findall(old), _WORD.findall(new)
    in_both = set(old_words) & set(new_words)
    visible = [word for word in old_words + new_words if not word.isspace()]
    return sum(len(word) for word in visible if word in in_both) >= _SHARE_IN_COMMON * sum(map(len, visible))


def _offsets(words: list[str]) -> list[int]:
    return list(accumulate(map(len, words), initial=0))


# Showing whitespace where a removed line and its replacement would otherwise look the same.


# Whitespace, characters of no width, and the picture that a carriage return has in inert text.
_GAP = re.compile(r"[\s\u00ad\u200b-\u200d\u2060\ufeff␍]+")
_TAB_SIZE = 4
_START, _END = 0, -1  # keys of the gaps before and after a line's text


def mark_whitespace(removed: Sequence[str], added: Sequence[str]) -> dict[int, str]:
    """Return the lines that need their whitespace marked, by their place in `removed + added`.

    The lines must be inert text. More or less of the same indentation is plain to see, so it gets no marks.

    >>> mark_whitespace(["\\tcc main.c", "\\treturn", "end"], ["    cc main.c", "\\t\\treturn", "end "])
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


def mark_edit(before: str, after: str) -> tuple[list[str], list[str]]:
    """Return the lines of an edit's old and new text, inert and marked.

    >>> mark_edit("x = 1\\r\\n", "x =\\xa01\\r\\n"), mark_edit("x\\r\\n", "x\\n")
    ((['x =·1␍'], ['x =<U+00A0>1␍']), (['x␍'], ['x']))
    """
    old, new = (
        [inert(line) for line in text.removesuffix("\n").split("\n")] if text else [] for text in (before, after)
    )
    marks = mark_whitespace(old, new)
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
    if len(removed) + len(added) <= LONGEST_REPLACEMENT:
        other_new = sorted(index for indexes in unpaired.values() for index in indexes)
        for old, new in pair_similar_lines([removed[i] for i in other_old], [added[i] for i in other_new]):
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
