"""Keys that arrive together, as over a slow link, act as they would one by one."""

import pytest

from review_negotiator.core.usecases import personal, queries
from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import dashboard, key


async def test_an_answer_goes_to_the_finding_that_the_cursor_was_just_moved_to(world):
    id = manual.objected(finding("First", line=1, quote="def divide"), finding("Second"))
    async with dashboard(id) as screen:
        await screen.sees("Second")
        await screen.burst(map(key, "Gkf"))
        await screen.until(lambda: personal.draft(world.store, id))
    assert list(personal.draft(world.store, id).responses) == ["F2"]


async def test_words_go_to_the_field_of_the_kind_that_was_just_chosen(world):
    async with dashboard() as screen:
        await screen.burst(map(key, ["c", "down", "tab", "7"]))
        assert (screen.app.focused.id, screen.pane("field-reports").value) == ("field-reports", "7")


@pytest.mark.parametrize("to_back", ["tab", "shift+tab", "right"])
async def test_enter_just_after_moving_to_back_deletes_nothing(world, to_back):
    id = manual.objected()
    async with dashboard() as screen:
        await screen.sees(id)
        await screen.burst(map(key, ["D", to_back, "enter"]))
        await screen.sees(id, without="Back (esc)")
        await screen.idle()
    assert [view.id for view in queries.listing(world.store, None)[0]] == [id]
