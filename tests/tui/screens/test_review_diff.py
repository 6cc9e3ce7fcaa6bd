"""The review screen's diff: what it shows, and moving through it."""

import pytest

from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import NARROW, dashboard
from tests.support.world import FIXED


async def test_each_jump_key_moves_the_cursor_to_its_target(three_hunks):
    id = manual.objected(finding("Far down", file="long.py", line=190, quote="value_190"), finding())
    jumps = [
        ("g", "calc.py"),
        (".", "long.py"),
        ("]", "@@ -7,7"),
        ("]", "@@ -97,7"),
        ("[", "@@ -7,7"),
        (",", "long.py"),
        (",", "calc.py"),
        ("}", "F1"),
        ("}", "F2"),
        ("{", "F1"),
        ([*"/ten", "enter"], "10 + value_10 = TEN"),
        ("n", "190 + value_190 = ten"),
        ("N", "= TEN"),
        ("g", "calc.py"),
    ]
    async with dashboard(id, NARROW) as screen:
        await screen.cursor_reaches("F1")
        for keys, target in jumps:
            await screen.press(*keys)
            await screen.cursor_reaches(target)
        await screen.press("G")
        await screen.sees("193 193   value_193 = 193")


async def test_the_mouse_picks_a_file_a_finding_or_a_key(three_hunks):
    id = manual.objected(finding(), finding("Second", file="long.py", line=190, quote="ten"))
    async with dashboard(id) as screen:
        await screen.sees("return a / b", "long.py", "Second")
        await screen.pilot.click("#files", offset=(5, 2))
        await screen.cursor_reaches("long.py")
        await screen.pilot.click("#findings", offset=(5, 2))
        await screen.cursor_reaches("Second")
        await screen.pilot.click("#keys", offset=(screen.rows[-1].index("push back"), 0))
        await screen.sees("Why F2 is wrong")


@pytest.fixture
def scattered(three_hunks):
    """The id of a session with findings on an added line, between hunks, in no file, and on a deleted line."""
    between = finding("Between hunks", file="long.py", line=50, quote="value_50 = 50")
    invented = finding("Invented", file="gone.py", quote="no such line")
    deleted = finding("Deleted", quote="-    pass")
    return manual.objected(finding(), between, invented, deleted)


async def test_a_finding_sits_under_its_line(scattered):
    async with dashboard(scattered, (160, 80)) as screen:
        await screen.sees("2 +     return a / b")
        below = {row[2:60].strip(): after for row, after in zip(screen.rows, screen.rows[1:], strict=False)}
        assert "F1 major" in below["2 +     return a / b"]
        assert "F4 major" in below["2    -     pass"]


async def test_a_finding_outside_the_diff_shows_its_code(scattered):
    async with dashboard(scattered, (160, 80)) as screen:
        await screen.sees("▶  50  value_50 = 50", "Findings outside this diff", "QUOTE NOT FOUND", "» no such line")


@pytest.fixture
def in_round_two(world):
    """The id of a session whose second round fixed calc.py and left other.py alone."""
    world.write("other.py", "untouched = 1\n")
    id = manual.objected()
    world.write("calc.py", FIXED)
    manual.reply(id, fixed=["F1"])
    return id


async def test_d_switches_to_what_the_round_changed(in_round_two):
    async with dashboard(in_round_two) as screen:
        await screen.sees("untouched = 1", "2 +     if b == 0:")
        await screen.press("d")
        await screen.sees("since round 1", "2  4       return a / b", without="untouched")


@pytest.mark.parametrize("keys", ["<", "d<"], ids=["from the whole change", "from the round's change"])
async def test_an_earlier_round_can_be_read(in_round_two, keys):
    async with dashboard(in_round_two) as screen:
        await screen.sees("2 +     if b == 0:")
        await screen.press(*keys)
        await screen.sees("as of round 1", "2 +     return a / b", without="if b == 0")


async def test_a_change_that_has_no_lines_to_show_is_named(world):
    world.git("mv", "README.md", "README.rst")
    (world.repo / "calc.py").chmod(0o755)
    world.write("logo.png", b"\x89PNG\0")
    world.write(".env", "KEY=1\n")
    async with dashboard(manual.start()) as screen:
        await screen.sees("README.md → README.rst", "file → executable")
        await screen.sees("added, binary", "skipped: looks like a secret")


async def test_a_long_line_is_all_there(world):
    world.write("wide.txt", "日本語" * 70 + "THE_END\n")
    async with dashboard(manual.start()) as screen:
        await screen.sees("THE_END")
        assert screen.text.count("語") == 70


def styled_segments(screen):
    return [segment for _, strip in screen.pane("diff").window for segment in strip if segment.style]


async def test_changed_words_are_marked(three_hunks):
    async with dashboard(manual.start()) as screen:
        await screen.sees("value_190 = ten")
        added = screen.app.appearance.theme.changed_word["+"].bgcolor
        marked = [segment.text for segment in styled_segments(screen) if segment.style.bgcolor == added]
        assert marked == ["TEN", "HUNDRED", "ten"]


async def test_syntax_is_coloured(world):
    async with dashboard(manual.start()) as screen:
        await screen.sees("return a / b")
        colours = {segment.style.color for segment in styled_segments(screen) if segment.text == "return"}
        assert colours == {screen.app.appearance.theme.secondary.color}


async def test_the_cursor_names_the_line_that_it_is_on(world):
    async with dashboard(manual.start()) as screen:
        places = []
        for _ in range(5):
            place = screen.pane("diff").place_at_cursor
            places.append(place and (place.file, place.line, place.side))
            await screen.press("j")
    assert places == [None, None, ("calc.py", 1, "new"), ("calc.py", 2, "old"), ("calc.py", 2, "new")]
