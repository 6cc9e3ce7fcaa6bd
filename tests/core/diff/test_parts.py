"""Cutting a patch into parts, and the text that a reviewer is shown of each."""

import difflib
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_negotiator.core.base import limits
from review_negotiator.core.diff import parts
from review_negotiator.core.diff.changes import FileChange
from review_negotiator.core.diff.parts import PatchToShow
from review_negotiator.core.diff.patch import FilePatch
from review_negotiator.core.model.source import PartLimits

LINES = st.lists(
    st.sampled_from(["", "x = 1", "@@ -1 +1 @@", "+ plus", "-- minus", "=== a.py", "é🙂\x0c\r", "w" * 90, "L" * 2_500]),
    max_size=40,
)
NAMES = st.sampled_from(["a.py", "b.py", "src/c.py", "src/d.py", "src/e/f.py", "yarn.lock", "data/g.csv"])


def to_show(path, old, new):
    rows = list(difflib.unified_diff(old, new, lineterm="", n=1))
    file = FileChange(path, path, "modified", 0, 0, "100644", "100644", max(0, len(rows) - 2))
    return PatchToShow("whole", file, "".join(f"{row}\n" for row in rows).encode())


def added(path, characters):
    return to_show(path, [], ["x" * 44] * (characters // 50))


def texts(entries, part):
    by_path = {entry.file.path: entry for entry in entries}
    return [
        (path, parts.numbered_patch(by_path[path].file, FilePatch(by_path[path].patch), start, stop))
        for _, path, start, stop, _ in part
    ]


def changed_lines(text):
    """As a reader would make them out: each with its mark and number."""
    rows = (line.lstrip(" ").partition(" ") for line in text.split("\n")[1:])
    return [(rest[0], int(number), rest[1:]) for number, _, rest in rows if number.isdigit() and rest[0] in "+-"]


def expected_lines(old, new):
    edits = [edit for edit in difflib.SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
    removed = [("-", n + 1, old[n]) for _, start, stop, _, _ in edits for n in range(start, stop)]
    return removed + [("+", n + 1, new[n]) for _, _, _, start, stop in edits for n in range(start, stop)]


@settings(max_examples=300)
@given(st.dictionaries(NAMES, st.tuples(LINES, LINES)), st.integers(1, 6_000), st.integers(1, 30))
def test_each_changed_line_is_in_exactly_one_part_or_its_file_is_skipped(files, part_size, max_parts):
    entries = [to_show(path, *sides) for path, sides in files.items()]
    division, skipped = parts.divide(entries, PartLimits(part_size, max_parts))

    shown = {path: Counter() for path in files}
    for part in division.parts:
        for path, text in texts(entries, part):
            shown[path].update(changed_lines(text))
        size = len("\n".join(text for _, text in texts(entries, part)))
        assert size <= part_size or sum(piece.stop - piece.start for piece in part) <= 1
    assert 1 <= len(division.parts) <= max_parts and bool(skipped) == (division.needed > max_parts)
    for path, sides in files.items():
        expected = Counter(expected_lines(*sides))
        assert shown[path] <= expected if path in {entry.path for entry in skipped} else shown[path] == expected


@settings(max_examples=100)
@given(LINES, LINES, st.integers(1, 3_000))
def test_going_on_from_where_a_file_stopped_shows_each_of_its_lines_once(old, new, part_size):
    entry, shown = to_show("a.py", old, new), Counter()
    while True:
        division, skipped = parts.divide([entry], PartLimits(part_size, 1))
        shown.update(line for _, text in texts([entry], division.parts[0]) for line in changed_lines(text))
        if not skipped:
            break
        assert skipped[0].unshown_from > entry.start
        entry = entry._replace(start=skipped[0].unshown_from)
    assert shown == Counter(expected_lines(old, new))


def paths(entries, part_size=1_000):
    return [[piece.path for piece in part] for part in parts.divide(entries, PartLimits(part_size, 12))[0].parts]


def test_code_comes_before_lock_files_and_data():
    entries = [added(path, 700) for path in ("Cargo.lock", "a/rows.csv", "z/main.rs")]
    assert paths(entries) == [["z/main.rs"], ["Cargo.lock"], ["a/rows.csv"]]


def test_the_files_of_a_folder_stay_together():
    entries = [added(path, 300) for path in ("a/a.py", "a/m/x.py", "a/m/y.py", "a/z.py")]
    assert paths(entries) == [["a/a.py", "a/z.py"], ["a/m/x.py", "a/m/y.py"]]


def test_a_long_file_is_cut_between_its_hunks():
    old = [f"line {number}" for number in range(400)]
    entry = to_show("a.py", old, [line + "!" * (number % 10 == 0) for number, line in enumerate(old)])
    division, _ = parts.divide([entry], PartLimits(1_000, 12))
    assert len(division.parts) > 2
    assert all(text.split("\n")[1].startswith("@@ ") for part in division.parts for _, text in texts([entry], part))


def test_a_line_that_is_longer_than_all_parts_of_a_round_is_shown_whole_over_several():
    line = "".join(f"{number:09}," for number in range(limits.LINE_CHARS * 7 // 20))
    entry, shown = to_show("app.js", [], [line]), ""
    for _ in range(4):
        division, skipped = parts.divide([entry], PartLimits(max_parts=2))
        rows = [row for part in division.parts for _, text in texts([entry], part) for row in changed_lines(text)]
        shown += "".join(text.removeprefix("…") for _, _, text in rows)
        if not skipped:
            break
        entry = entry._replace(start=skipped[0].unshown_from)
    assert shown == line


@pytest.mark.parametrize("generated", [[".mypy-baseline"], ["api.gen.ts"], [f"a/{n}.golden" for n in range(16)]])
def test_code_comes_before_bulky_files_whatever_their_names(generated):
    entries = [added(path, 1_600_000 // len(generated)) for path in generated]
    assert paths([*entries, added("src/cart.py", 200)], limits.DEFAULT_PART_CHARS)[0][0] == "src/cart.py"
