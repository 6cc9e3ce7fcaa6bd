"""The palette takes keys and clicks as fast as they come."""

import pytest

from review_negotiator.core.usecases import personal
from tests.support import manual
from tests.support.screen import click, dashboard, key


@pytest.mark.parametrize("max_rounds", [4, 1], ids=["on the first screen", "on another"])
async def test_two_clicks_beside_it_close_only_the_palette(world, max_rounds):
    async with dashboard(manual.objected(max_rounds=max_rounds)) as screen:
        below = screen.app.screen
        await screen.press("ctrl+p")
        await screen.sees("Search for commands")
        await screen.burst(click(1, 44) + click(1, 44))
        await screen.sees(without="Search for commands")
        assert screen.app.screen is below


async def test_a_command_that_is_typed_in_one_burst_runs_before_the_keys_after_it(world):
    async with dashboard(id := manual.objected()) as screen:
        await screen.burst(map(key, ["ctrl+p", "pageup", *"look your reply", "enter", *"mHello"]))
        await screen.until(lambda: (draft := personal.draft(world.store, id)) and draft.body == "Hello")


async def test_enter_does_nothing_while_nothing_matches(world):
    async with dashboard(manual.objected()) as screen:
        await screen.burst(map(key, ["ctrl+p", *"[zzz", "down", "enter"]))
        await screen.sees("[zzz", "No matches found")


async def test_a_theme_is_chosen_by_a_click(world):
    async with dashboard(manual.objected()) as screen:
        await screen.burst(map(key, ["ctrl+p", *"theme", "enter"]))
        await screen.sees("Search for themes", "gruvbox")
        y, row = next((y, row) for y, row in enumerate(screen.rows) if "gruvbox" in row)
        await screen.burst(click(row.index("gruvbox"), y))
        await screen.until(lambda: personal.preference(world.store, "theme") == "gruvbox")
