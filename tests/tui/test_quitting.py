"""What was asked for is done, although the person leaves."""

from review_negotiator.core.errors import Refusal
from review_negotiator.core.usecases import personal, queries
from tests.support import manual
from tests.support.model_server import Gate
from tests.support.screen import dashboard, store_locked


def failing_saves(monkeypatch):
    def refuse(*_):
        raise Refusal("disk_full", "The disk is full.")

    monkeypatch.setattr(personal, "save_draft", refuse)


def has_quit(screen):
    return screen.app.return_value is not None


async def test_a_confirmed_reply_is_sent_after_its_screen_is_closed(world):
    world.codex.script(Gate())
    id = manual.objected()
    async with dashboard(id) as screen:
        with store_locked(world):
            await screen.press("f")
            await screen.send()
            await screen.press("escape")
        await screen.sees("round 2/4", "is reviewing")
    assert personal.draft(world.store, id) is None


async def test_quitting_waits_for_an_action_that_is_under_way(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        with store_locked(world):
            await screen.press("E", "q")
            await screen.sees("Finishing what you asked for")
        await screen.until(lambda: has_quit(screen))
        assert queries.get(world.store, id).session.max_rounds == 5


async def test_quitting_tries_again_to_save_a_draft_that_it_warned_of(world, monkeypatch):
    id = manual.objected()
    async with dashboard(id) as screen:
        with monkeypatch.context() as while_full:
            failing_saves(while_full)
            await screen.press("r", "m", "a", "ctrl+c")
            await screen.sees("Your draft is not saved")
        await screen.press("ctrl+c")
        await screen.until(lambda: has_quit(screen))
    assert personal.draft(world.store, id).body == "a"


async def test_a_draft_that_can_never_be_saved_does_not_keep_the_person_in(world, monkeypatch):
    async with dashboard(manual.objected()) as screen:
        failing_saves(monkeypatch)
        await screen.press("r", "m", "a", "ctrl+c")
        await screen.sees("Your draft is not saved")
        await screen.press("ctrl+c")
        await screen.until(lambda: has_quit(screen))


async def test_quitting_from_home_saves_the_draft_of_a_session_that_was_left(world, monkeypatch):
    id = manual.objected()
    async with dashboard() as screen:
        with monkeypatch.context() as while_full:
            failing_saves(while_full)
            await screen.press("enter", "r", "m", "a", "escape", "escape", "escape")
            await screen.sees("1 session", "The disk is full.")
        await screen.press("q")
        await screen.until(lambda: not screen.app.is_running)
    assert personal.draft(world.store, id).body == "a"
