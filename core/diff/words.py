"""Which words differ between a removed line and the added line that replaces it."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate

Ranges = list[tuple[int, int]]
_WORD = re.compile(r"^\s+|\w+|.")  # the indentation, a word, or any one character
_SHARE_IN_COMMON = 0.5  # below this two lines are unrelated, and marking their words would be noise
_LOOK_AHEAD = 4  # added lines that are tried for each removed one
_LONGEST_LINE = 500
LONGEST_REPLACEMENT = 60  # rows. A longer one is a rewrite, in which changed words say nothing


def changed(removed: list[str], added: list[str]) -> dict[int, Ranges]:
    """The ranges to emphasise, by the line's place in `removed + added`.

    >>> changed(["total = price * 2"], ["import tax", "total = price * rate"])
    {0: [(16, 17)], 2: [(16, 20)]}
    """
    ranges: dict[int, Ranges] = {}
    for old_index, new_index in alike_lines(removed, added):
        ranges[old_index], ranges[len(removed) + new_index] = _compare(removed[old_index], added[new_index])
    return ranges


def alike_lines(removed: list[str], added: list[str]) -> Iterator[tuple[int, int]]:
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
