"""A change of whitespace alone can be seen on the screen."""

from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import dashboard


async def test_a_tab_that_becomes_spaces_is_visible_in_each_view_and_in_the_preview_of_apply(world):
    world.git("switch", "-q", "main")
    world.commit({"Makefile": "all:\n\tcc a.c\n\tstrip a\n"})
    world.git("switch", "-qc", "spaces")
    world.commit({"Makefile": "all:\n    cc a.c\n\tstrip b\n"})
    id = manual.objected(finding(file="Makefile", quote="all:\n    cc a.c", line=1, replacement="all:\n\tcc a.c"))
    async with dashboard(id) as screen:
        rows = "- →   cc a.c", "+ ····cc a.c", "-     strip a", "+     strip b"
        await screen.sees(*rows)
        await screen.press("|")
        await screen.until(lambda: any(rows[0] in row and rows[1] in row for row in screen.rows))
        await screen.press("A")
        await screen.sees("- ····cc a.c", "+ →   cc a.c")
