"""The tree of files: folding, filtering, and marking a file as viewed."""

import pytest

from review_negotiator.core.diff.options import DiffPreferences
from review_negotiator.core.usecases import moves, personal
from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import dashboard
from tests.support.store import current_store


@pytest.fixture
def nested(world):
    """The id of a session whose one finding is in a folder."""
    world.write("src/app/one.py", "first = 1\n")
    world.write("src/app/two.py", "second = 2\n")
    return manual.objected(finding("Deep down", file="src/app/two.py", line=1, quote="second = 2"))


def listed(screen):
    return [" ".join(strip.text.split()) for _, strip in screen.pane("files").window]


def pointed_at(screen):
    tree = screen.pane("files")
    return [line.text.split()[1] for line in map(tree.render_line, range(tree.length)) if line.text.startswith("▌")]


async def test_a_folded_folder_counts_the_open_findings_that_it_holds(nested):
    async with dashboard(nested) as screen:
        assert listed(screen) == ["calc.py +1 −1", "▾ src/app/", "one.py added +1 −0", "two.py ● 1 added +1 −0"]
        await screen.press("shift+tab", "g", "j", "enter")
        assert listed(screen) == ["calc.py +1 −1", "▸ src/app/ ● 1 2 files +2 −0"]


async def test_a_click_folds_a_folder(nested):
    async with dashboard(nested) as screen:
        await screen.pilot.click("#files", offset=(5, 2))
        await screen.sees("▸ src/app/")


async def test_a_filter_keeps_a_file_that_has_an_open_finding_and_says_why(nested):
    async with dashboard(nested) as screen:
        await screen.press(*"Fcalc", "enter")
        await screen.sees("only calc", "2 of 3 files", "kept for its open findings", without="one.py")
        await screen.press("F")
        await screen.sees("first = 1", without="only calc")


async def test_when_a_filter_leaves_out_the_selected_file_the_tree_follows_the_diff(nested):
    async with dashboard(nested) as screen:
        await screen.press("g", "shift+tab", *"Fsrc", "enter")
        await screen.cursor_reaches("src/app/one.py")
        assert pointed_at(screen) == ["one.py"]


async def test_a_filter_that_matches_nothing_is_refused(nested):
    async with dashboard(nested) as screen:
        await screen.press(*"F[x", "enter")
        await screen.sees("No file of this diff matches that.", "Show only some files")


async def test_a_viewed_file_folds_but_its_findings_stay(nested):
    async with dashboard(nested) as screen:
        await screen.press(*"VVV")
        await screen.sees("3 of 3 viewed", "▸ src/app/two.py", "▶   1  second = 2", "It fails", without="first = 1")


async def test_a_search_unfolds_the_viewed_file_that_has_the_match(nested):
    async with dashboard(nested) as screen:
        await screen.press(*"VV/first", "enter")
        await screen.cursor_reaches("first = 1")


async def test_a_file_stays_viewed_until_it_changes(world, nested):
    async with dashboard(nested) as screen:
        await screen.press("shift+tab", "g", "j", "V")
        await screen.until(lambda: personal.diff_preferences(world.store, nested).viewed)
    world.write("src/app/two.py", "second = 3\n")
    manual.reply(nested, fixed=["F1"])
    async with dashboard(nested) as screen:
        assert [row.split()[:2] for row in listed(screen)[2:]] == [["✓", "one.py"], ["two.py", "●"]]


def test_two_dashboards_keep_each_others_choices_until_the_session_is_deleted(nested):
    none = DiffPreferences()
    personal.save_diff_preferences(
        current_store(), nested, DiffPreferences(viewed=frozenset("a"), file_filter="src"), none
    )
    personal.save_diff_preferences(
        current_store(), nested, DiffPreferences(viewed=frozenset("b"), folded_folders=frozenset(["a b/"])), none
    )
    assert personal.diff_preferences(current_store(), nested) == DiffPreferences(
        file_filter="src", viewed=frozenset("ab"), folded_folders=frozenset(["a b/"])
    )
    moves.delete(current_store(), nested)
    assert personal.diff_preferences(current_store(), nested) == none


async def test_a_finding_outside_the_diff_highlights_no_file(world):
    async with dashboard(manual.objected(finding(file="README.md", line=1, quote="# calc"))) as screen:
        await screen.press("g")
        assert pointed_at(screen) == ["calc.py"]
        await screen.press("}")
        await screen.cursor_reaches("F1")
        assert pointed_at(screen) == []
