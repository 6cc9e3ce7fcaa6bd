"""The session model keeps the store away from the screen."""

import threading

from review_negotiator.core.model.draft import Draft
from review_negotiator.core.store.database import Store
from review_negotiator.core.usecases import personal, queries
from review_negotiator.tui.models.session import SessionModel
from tests.support import manual
from tests.support.screen import dashboard, store_locked


async def test_what_is_typed_while_the_store_is_locked_is_saved_afterwards(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        with store_locked(world):
            await screen.press("r", "m", *"Still typing")
            await screen.sees("Still typing")
            assert personal.draft(world.store, id) is None
        await screen.until(lambda: (draft := personal.draft(world.store, id)) and draft.body == "Still typing")


async def test_the_running_app_never_opens_the_store_on_its_own_thread(world, monkeypatch):
    id = manual.objected()
    manual.reply(id, pushback={"F1": "No."})
    manual.review(id, rulings={"F1": "upheld"})
    threads = set()

    def noting_the_thread(use):
        def noted(*arguments, **options):
            threads.add(threading.current_thread())
            return use(*arguments, **options)

        return noted

    async with dashboard(None) as screen:
        monkeypatch.setattr(Store, "reading", noting_the_thread(Store.reading))
        monkeypatch.setattr(Store, "writing", noting_the_thread(Store.writing))
        await screen.press("enter", "d", "<", ">", "t", "Y", "E", "p", *"Why", "ctrl+s")
        await screen.sees("⏎ sends")
    assert threads and threading.current_thread() not in threads


async def test_another_windows_draft_is_taken_up(world):
    model = SessionModel(world.store, queries.get(world.store, manual.objected()))
    personal.save_draft(world.store, model.id, Draft(round=1, body="Theirs"))
    await model.refresh()
    assert model.draft.body == "Theirs"


async def test_a_refresh_does_not_replace_a_draft_that_is_yet_to_be_saved(world):
    model = SessionModel(world.store, queries.get(world.store, manual.objected()))
    model.edit_draft(Draft(round=1, body="Mine"))
    await model.refresh()
    await model.save_draft()
    assert personal.draft(world.store, model.id).body == "Mine"
