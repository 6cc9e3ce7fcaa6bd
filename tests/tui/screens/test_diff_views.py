"""The ways to read the diff: side by side, with more context, and without whitespace."""

from review_negotiator.core.usecases import personal
from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import NARROW, dashboard
from tests.support.store import current_store


def row_with(screen, text):
    return next(number for number, row in enumerate(screen.rows) if text in row)


def place(screen):
    at = screen.pane("diff").place_at_cursor
    return at and (at.line, at.side)


async def test_side_by_side_a_finding_sits_under_its_line_and_what_that_replaced(world):
    async with dashboard(manual.objected()) as screen:
        await screen.press("|")
        await screen.sees("│ 2 +     return a / b")
        row = row_with(screen, "2 +     return a / b")
        assert "2 -     pass" in screen.rows[row]
        assert "F1 major" in screen.rows[row + 1]


async def test_side_by_side_changed_words_are_marked_in_both_columns(three_hunks):
    personal.save_preference(current_store(), "side_by_side", "on")
    async with dashboard(manual.start()) as screen:
        await screen.sees("value_10 = TEN")
        marks = {style.bgcolor for style in screen.app.appearance.theme.changed_word.values()}
        strip = next(strip for _, strip in screen.pane("diff").window if "TEN" in strip.text)
        assert [segment.text for segment in strip if segment.style.bgcolor in marks] == ["10", "TEN"]


async def test_a_click_or_an_arrow_chooses_the_side_of_the_cursor(world):
    personal.save_preference(world.store, "side_by_side", "on")
    async with dashboard(manual.start()) as screen:
        await screen.pilot.click(offset=(10, row_with(screen, "pass")))
        assert place(screen) == (2, "old")
        await screen.press("right")
        assert place(screen) == (2, "new")


async def test_a_narrow_terminal_says_why_it_is_not_side_by_side(world):
    async with dashboard(manual.start(), NARROW) as screen:
        await screen.press("|")
        await screen.sees("side by side needs 100 columns", " 2    -     pass")
        await screen.pilot.resize_terminal(100, 24)
        await screen.sees("│ 2 +     return a / b", without="needs 100")


async def test_the_cursor_keeps_its_line_from_view_to_view(three_hunks):
    async with dashboard(manual.start()) as screen:
        await screen.press(*"/HUN", "enter")
        for key in "|wzZ|":
            await screen.press(key)
            assert (place(screen), "HUNDRED" in screen.under_cursor()) == ((100, "new"), True)


async def test_context_comes_from_the_snapshot_and_folds_back(world, three_hunks):
    id = manual.start()
    world.write("long.py", "rewritten since\n")
    async with dashboard(id) as screen:
        await screen.press(".", "]", "]", "z")
        await screen.sees("value_87 = 87", "value_113 = 113", without="value_114")
        await screen.press("Z")
        await screen.sees("value_97 = 97", without="value_95")


async def test_context_grows_to_the_whole_file(three_hunks):
    async with dashboard(manual.start(), NARROW) as screen:
        await screen.press(".", "]", *"zzzzzz")
        await screen.sees("That is the whole file.")
        await screen.press("G")
        await screen.sees("200 200   value_200")


async def test_context_brings_a_finding_between_hunks_to_its_line(three_hunks):
    async with dashboard(manual.objected(finding(file="long.py", line=50, quote="value_50 = 50"))) as screen:
        await screen.press("}", "z")
        await screen.sees("50  50   value_50")
        assert "F1 major" in screen.rows[row_with(screen, "50  50   value_50") + 1]


async def test_ignoring_whitespace_says_so_and_keeps_a_finding_on_such_a_line(world):
    world.write("README.md", "#   calc\n")
    async with dashboard(manual.objected(finding("Spaced out", file="README.md", line=1, quote="#   calc"))) as screen:
        await screen.press("w")
        await screen.sees("whitespace ignored", "only whitespace changed", "▶   1  #   calc", without="- # calc")


async def test_the_choices_are_remembered_for_another_session(world):
    first, second = manual.start(), manual.start()
    async with dashboard(first) as screen:
        await screen.press("|", "w")
        await screen.until(lambda: personal.diff_preferences(world.store, second).ignore_whitespace)
    async with dashboard(second) as screen:
        await screen.sees("whitespace ignored", "│ 2 +     return a / b")


async def test_awkward_files_can_be_read_in_every_view(world):
    rest = "".join(f"line {number}\r\n" for number in range(12))
    world.git("switch", "-q", "main")
    world.commit({"dos.txt": f"\ufeffone\r\n{rest}", "gone.py": "x\n", "moved.py": rest, "end.txt": "a\tb"})
    world.git("rebase", "-q", "main", "feature")
    world.git("rm", "-q", "gone.py")
    world.git("mv", "moved.py", "there.py")
    world.write("dos.txt", f"\ufeff{'日本' * 60}\x1b[31m[bold]\r\n{rest}")
    world.write("end.txt", "a\tc")
    world.write("logo.png", b"\x89PNG\0")
    async with dashboard(manual.start(), (120, 90)) as screen:
        await screen.press("|", "w", *".z" * 5)
        await screen.sees("[31m[bold]", "a   c", "No newline at end", "gone.py", "added, binary", "13   line 11")
        assert screen.text.count("本") == 60
        assert screen.text.count("line 11") == 4  # of dos.txt and of the renamed file, on both sides
