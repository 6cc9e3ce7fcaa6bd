"""Which words differ between a removed line and the added line that replaces it."""

import re
from difflib import SequenceMatcher
from itertools import accumulate

Ranges = list[tuple[int, int]]
_WORD = re.compile(r"^\s+|\w+|.")
_ALIKE = 0.5
_AHEAD = 4  # added lines that are tried for each removed one
_LONGEST = 500


def changed(removed: list[str], added: list[str]) -> dict[int, Ranges]:
    """The ranges to emphasise, by the line's place in `removed + added`."""
    found: dict[int, Ranges] = {}
    start = 0
    for old, text in enumerate(removed):
        for new in range(start, min(len(added), start + _AHEAD)):
            if pair := _compare(text, added[new]):
                found[old], found[len(removed) + new] = pair
                start = new + 1
                break
    return found


def _compare(old: str, new: str) -> tuple[Ranges, Ranges] | None:
    if max(len(old), len(new)) > _LONGEST:
        return None
    a, b = _WORD.findall(old), _WORD.findall(new)
    kept = set(a) & set(b)
    shared = sum(len(word) for word in a + b if word in kept and not word.isspace())
    if shared < _ALIKE * len("".join((old + new).split())):
        return None
    edits = [code for code in SequenceMatcher(None, a, b, autojunk=False).get_opcodes() if code[0] != "equal"]
    edits = [
        code for code in edits if "".join(a[code[1] : code[2]] + b[code[3] : code[4]]).strip() or code[1]
    ]  # not indents
    at_a, at_b = (list(accumulate(map(len, words), initial=0)) for words in (a, b))
    return [(at_a[i], at_a[j]) for _, i, j, _, _ in edits], [(at_b[i], at_b[j]) for _, _, _, i, j in edits]
