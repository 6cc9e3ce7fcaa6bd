"""A patch with more context, without its whitespace, and side by side."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review_negotiator.core.diff import patch_views
from review_negotiator.core.diff.changes import as_patch_set
from review_negotiator.core.diff.layout import Layout, next_match, search_pattern
from review_negotiator.core.diff.options import DiffOptions
from review_negotiator.core.diff.patch import NEW_SIDE, OLD_SIDE, FilePatch, RowKind
from review_negotiator.core.diff.patch_views import Context
from review_negotiator.core.git import diffs
from review_negotiator.core.model.finding import Place
from tests.support.rules import raised

LINE = st.sampled_from(["a = 1", "  a = 1", "a=1\r", "a = 2", "b", "\tb", "", " ", "@@ -1 +1 @@", "\\", "界"])


@st.composite
def versions(draw):
    """A file before and after, with runs of unchanged lines that are long enough to part hunks."""
    old, new = ["first"], ["first"]
    for number in range(draw(st.integers(1, 3))):
        kept = [f"kept {number}.{line}" for line in range(draw(st.sampled_from([0, 1, 9])))]
        old += draw(st.lists(LINE, max_size=4)) + kept
        new += draw(st.lists(LINE, max_size=4)) + kept
    return old, new


def patches_between(old, new):
    return diffs.diff_texts("a.py", "\n".join(old) + "\n", "\n".join(new) + "\n")


def patch_between(old, new):
    patches = patches_between(old, new)
    return FilePatch(patches[0][1] if patches else b"")


def rows_of(patch):
    return [patch.row(index) for index in range(len(patch))]


def sides_of(patch):
    return [[row.text for row in rows_of(patch) if row.kind in side] for side in (OLD_SIDE, NEW_SIDE)]


def squeezed(lines):
    return ["".join(line.split()) for line in lines]


@given(versions(), st.integers(1, 30), st.sampled_from(["old", "new"]))
def test_more_context_keeps_every_line_at_its_number(both, line, side):
    old, new = both
    more = Context(tuple(old if side == "old" else new)).widened(range(line, line + 1))
    for row in rows_of(patch_views.with_context(patch_between(old, new), more, side)):
        assert row.kind not in OLD_SIDE or old[row.old - 1] == row.text
        assert row.kind not in NEW_SIDE or new[row.new - 1] == row.text


@given(versions())
def test_ignoring_whitespace_hides_no_other_change(both):
    old, new = both
    patch = patch_between(old, new)
    ignoring = patch_views.without_whitespace_changes(patch)
    shown_old, shown_new = sides_of(patch_views.with_context(ignoring, Context(tuple(new)).whole(), "new"))
    assert (squeezed(shown_old), shown_new) == (squeezed(old), new)
    assert len(ignoring) <= len(patch)


@pytest.mark.parametrize("length", [10, 3_000])
def test_of_an_indented_block_only_its_one_real_change_is_left(length):
    old = [f"line {number}" for number in range(length)]
    new = [f"    {line}\r" for line in old]
    new[5] = "    changed"
    changed = [
        row.text for row in rows_of(patch_views.without_whitespace_changes(patch_between(old, new))) if row.kind in "+-"
    ]
    assert changed == ["line 5", "    changed"]


def changed_ignoring_whitespace(old, new):
    return [
        row.text for row in rows_of(patch_views.without_whitespace_changes(patch_between(old, new))) if row.kind in "+-"
    ]


@pytest.mark.parametrize("odd_space", ["\u00a0", "\x1f", "\u3000"])
def test_a_character_that_only_looks_like_whitespace_is_a_change(odd_space):
    assert changed_ignoring_whitespace(["y = 1"], [f"y{odd_space}= 1"]) == ["y = 1", f"y{odd_space}= 1"]


@pytest.mark.parametrize("old", [["a", "b", "}"] * 100, [f"line {number}" for number in range(2_500)]])
def test_of_a_block_that_was_wrapped_only_the_wrapping_is_left(old):
    assert changed_ignoring_whitespace(old, ["try:", *(f"  {line}" for line in old), "end"]) == ["try:", "end"]


def test_a_changed_last_line_keeps_the_note_that_it_has_no_line_end():
    patch = FilePatch(b"\n@@ -1,2 +1,2 @@\n-a\n-b\n+ a\n+z\n\\ No newline at end of file\n")
    assert patch_views.without_whitespace_changes(patch).marks == "@ -+\\"


@pytest.mark.parametrize(
    ("new", "is_touched"),
    [("aBxcde", True), ("abcxDe", True), ("abxcde", True), ("aBcDe", False), ("xabcde", False), ("abcdEx", False)],
)
def test_a_line_is_touched_by_lines_added_beside_it_and_not_by_a_neighbours_change(new, is_touched):
    assert patch_between(list("abcde"), list(new)).changes(range(3, 4)) == is_touched


def my_edits(old, new, findings=(), **options):
    return Layout(as_patch_set(patches_between(old, new), 1), list(findings), DiffOptions(my_edits=True, **options))


def test_in_my_edits_a_save_further_up_leaves_the_cursor_on_its_line():
    old = [f"line {number}" for number in range(1, 61)]
    edited = [*old[:39], "edited", *old[40:]]
    before, after = my_edits(old, edited), my_edits(old, ["import a", "import b", *edited])
    for index in (3, 6):  # a line of context, and the added one
        assert (
            after.row(after.item(after.corresponding_index(index, before))).text == before.row(before.item(index)).text
        )


def test_side_by_side_a_finding_stands_below_all_of_a_fix_that_removes_more_than_it_adds():
    old = [f"line {number}" for number in range(1, 21)]
    finding = raised(id="F1", severity="nit", title="t", body="", places={1: Place(file="a.py", line=15)})
    layout = my_edits(old, [*old[:9], "short", *old[15:]], [finding], side_by_side=True)
    assert layout.row(layout.item(layout.index_of_finding("F1") - 1), "old").text == "line 15"


@given(versions(), st.lists(st.integers(1, 20), max_size=3), st.booleans(), st.booleans())
def test_every_row_and_finding_is_shown_once_in_either_direction(both, lines, ignore_whitespace, my_edits):
    findings = [
        raised(id=f"F{number}", severity="nit", title="t", body="b", places={1: Place(file="a.py", line=line)})
        for number, line in enumerate(lines)
    ]
    options = DiffOptions(side_by_side=True, ignore_whitespace=ignore_whitespace, my_edits=my_edits)
    layout = Layout(as_patch_set(patches_between(*both), 1), findings, options)
    shown = sorted({layout.nearest_shown(index, 1) for index in range(layout.length)})
    assert shown == sorted({layout.nearest_shown(index, -1) for index in range(layout.length)})
    items = [layout.item(index) for index in shown]
    assert sorted(item.card.finding.id for item in items if item.card) == [finding.id for finding in findings]
    for file in layout.files:
        pairs = [layout.pair(file, item.row) for item in items if layout.row(item)]
        kinds = [row.kind for row in rows_of(layout.patch(file))]
        for column, absent in enumerate((RowKind.ADDED, RowKind.REMOVED)):
            expected = [row for row, kind in enumerate(kinds) if kind != absent]
            assert [pair[column] for pair in pairs if pair[column] is not None] == expected


@pytest.mark.parametrize("step", [1, -1])
def test_side_by_side_a_search_takes_both_columns_in_the_order_of_the_screen(step):
    patches = patches_between(["top", "a", "b", "needle in a haystack"], ["top", "c", "import needle_finder", "d"])
    layout = Layout(as_patch_set(patches, 1), [], DiffOptions(side_by_side=True))
    index, found = 0, []
    for _ in range(2):
        index = next_match(layout, index, step, search_pattern("needle"))
        found.append(layout.item(index).row)
    assert found == [3, 4][::step]


def test_in_the_whole_file_a_jump_still_stops_at_each_change():
    old = [str(number) for number in range(40)]
    new = [*old[:10], "ten", *old[11:30], "thirty", *old[31:]]
    patch = patch_views.with_context(patch_between(old, new), Context(tuple(new)).whole(), "new")
    assert [patch.text(row) for row in patch.hunk_rows()] == ["@@ -1,40 +1,40 @@", "10", "30"]


@pytest.mark.parametrize(
    ("new", "changes"),
    [("abXde", True), ("abde", True), ("abXcde", True), ("abcXde", True), ("aXcde", False), ("abcdXe", False)],
)
def test_a_line_is_changed_by_an_edit_of_it_or_by_lines_added_right_beside_it(new, changes):
    assert patch_between(list("abcde"), list(new)).changes(range(3, 4)) == changes
