"""A change and its findings as one numbered list."""

import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review_negotiator.core.diff.changes import FileChange, PatchSet, compress
from review_negotiator.core.diff.layout import HEADING, Layout, next_hunk, next_match, search_pattern
from review_negotiator.core.model.finding import Place
from tests.support.rules import raised

PATCHES = {
    "a.py": "@@ -1,2 +1,2 @@\n kept\n-old\n+Needle\n@@ -20 +20,2 @@\n tail\n+more\n",
    "logo.png": "",
    "b.py": "@@ -0,0 +1 @@\n+needle\n",
}
PLACES = st.builds(
    Place,
    file=st.sampled_from([*PATCHES, "unchanged.py", None]),
    line=st.none() | st.integers(1, 25),
    side=st.sampled_from(["new", "old"]),
)


def laid_out(*places):
    files = [
        FileChange(path, path, "modified", 0, 0, "", "", rows=rows.count("\n"), id=id)
        for id, (path, rows) in enumerate(PATCHES.items())
    ]
    compressed = {file.id: compress(f"+++ b/{file.path}\n{PATCHES[file.path]}".encode()) for file in files}
    findings = [
        raised(id=f"F{number}", severity="major", title="t", body="b", places={1: place})
        for number, place in enumerate(places, 1)
    ]
    return Layout(PatchSet(1, "whole", files, compressed), findings)


def shown(layout, index):
    section, row, card = layout.item(index)
    if card:
        return card.finding.id
    if row == HEADING:
        return section.file.path if section.file else "elsewhere"
    return layout.patch(section.file).text(row) if row < section.rows else ""


@given(st.lists(PLACES, max_size=8))
def test_each_item_leads_back_to_its_index(places):
    layout = laid_out(*places)
    items = [layout.item(index) for index in range(layout.length)]
    for index, (section, row, card) in enumerate(items):
        assert index == (layout.index_of_finding(card.finding.id) if card else layout.index_of_row(section, row))
    assert sum(item.card is not None for item in items) == len(places)
    for section in layout.sections:
        rows = [item.row for item in items if item.section is section and not item.card]
        assert rows == [HEADING, *range(section.rows + 1)]


@pytest.mark.parametrize(
    ("place", "above", "in_diff"),
    [
        (Place(file="a.py", line=2), "Needle", True),
        (Place(file="a.py", line=2, side="old"), "old", True),
        (Place(file="a.py", line=10), "Needle", False),
        (Place(file="b.py"), "b.py", False),
        (Place(file="unchanged.py", line=1), "elsewhere", False),
    ],
)
def test_a_finding_sits_under_its_line_or_the_nearest_thing_to_it(place, above, in_diff):
    layout = laid_out(place)
    index = layout.index_of_finding("F1")
    assert (shown(layout, index - 1), layout.item(index).card.in_diff) == (above, in_diff)


@pytest.mark.parametrize("step", [1, -1])
def test_hunks_are_visited_in_order_and_stop_at_the_end(step):
    layout = laid_out(Place(file="a.py", line=1))
    index, visited = 0 if step > 0 else layout.length - 1, []
    while (index := next_hunk(layout, index, step)) is not None:
        visited.append(shown(layout, index))
    assert visited == ["@@ -1,2 +1,2 @@", "@@ -20 +20,2 @@", "@@ -0,0 +1 @@"][::step]


@pytest.mark.parametrize(
    ("text", "step", "matches"),
    [
        ("needle", 1, ["Needle", "needle", "Needle"]),
        ("needle", -1, ["needle", "Needle", "needle"]),
        ("Needle", 1, ["Needle"] * 3),
        (".py", 1, ["b.py", "a.py", "b.py"]),
    ],
)
def test_a_search_goes_round_the_rows_and_paths(text, step, matches):
    layout, index = laid_out(Place(file="a.py", line=1), Place(file="unchanged.py")), 0
    for match in matches:
        index = next_match(layout, index, step, search_pattern(text))
        assert shown(layout, index) == match


@pytest.mark.parametrize("text", ["absent", "n.edle", "+more"])
def test_a_search_takes_its_text_literally_and_skips_the_diffs_marks(text):
    assert next_match(laid_out(), 0, 1, search_pattern(text)) is None


def test_a_row_is_found_again_after_a_finding_arrives_above_it():
    earlier, later = laid_out(), laid_out(Place(file="a.py", line=1))
    index = next_match(earlier, 0, 1, search_pattern("tail"))
    assert shown(later, later.corresponding_index(index, earlier)) == "tail"


def test_a_replaced_layout_is_freed_without_a_garbage_collection():
    layout = laid_out()
    layout.patch(layout.files[0])
    reference = weakref.ref(layout)
    del layout
    assert reference() is None
