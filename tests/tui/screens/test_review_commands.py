"""The review screen's help, palette, themes and exports."""

import json

from review_negotiator.core.usecases import export, personal, queries
from review_negotiator.tui import actions
from tests.support import manual
from tests.support.screen import dashboard


def palette_titles(screen):
    return {command.title for command in screen.app.get_system_commands(screen.app.screen)}


async def test_the_palette_offers_only_what_applies(world):
    async with dashboard(manual.objected()) as screen:
        await screen.sees("return a / b")
        assert {"Next hunk", "Look your reply over, then send it"} <= palette_titles(screen)
        assert actions.STOP_TURN.help not in palette_titles(screen)


async def test_help_lists_every_binding_of_the_palette(world):
    async with dashboard(manual.objected(), (160, 54)) as screen:
        await screen.sees("return a / b")
        titles = palette_titles(screen) - {"Choose a theme"}
        await screen.press("?")
        await screen.sees(*titles)
        await screen.press("escape")
        await screen.sees("return a / b", without="Next hunk")


async def test_the_theme_is_remembered(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press("ctrl+p", *"light and dark")
        await screen.sees("Switch between light and dark")
        await screen.press("enter")
        await screen.until(lambda: personal.preference(world.store, "theme"))
    async with dashboard(id) as screen:
        await screen.until(lambda: screen.app.theme == "negotiator-light")


async def test_every_theme_draws_the_diff(world):
    async with dashboard(manual.objected()) as screen:
        for name in screen.app.available_themes:
            screen.app.theme = name
            await screen.sees("return a / b")


async def test_a_finding_or_the_review_is_copied(world):
    id = manual.objected()
    review = export.export(world.store, queries.get(world.store, id), "markdown")
    async with dashboard(id) as screen:
        await screen.press("y")
        await screen.until(lambda: screen.app.clipboard.startswith("#### F1 major: Division by zero"))
        await screen.press("Y")
        await screen.until(lambda: screen.app.clipboard == review)


async def test_the_review_is_exported_to_a_file(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press("x", *"~/r.json", "enter")
        await screen.sees("Wrote")
    assert json.loads((world.home / "r.json").read_text())["session_id"] == id
