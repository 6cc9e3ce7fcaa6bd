"""The session model keeps the store away from the screen."""

import threading

from review_negotiator.core import api
from review_negotiator.core.store import db
from review_negotiator.tui.models.session import SessionModel
from tests.support import by_hand
from tests.support.screen import dashboard, store_locked


async def test_what_is_typed_while_the_store_is_locked_is_saved_afterwards(world):
    id = by_hand.objected()
    async with dashboard(id) as screen:
        with store_locked(world):
            await screen.press("r", "m", *"Still typing")
            await screen.sees("Still typing", "saving")
        await screen.sees("saved")
    assert api.draft(id).body == "Still typing"


async def test_the_running_app_never_opens_the_store_on_its_own_thread(world, monkeypatch):
    id = by_hand.objected()
    by_hand.reply(id, pushback={"F1": "No."})
    by_hand.review(id, rulings={"F1": "upheld"})
    threads = set()

    def noting_the_thread(use):
        def noted(*arguments, **options):
            threads.add(threading.current_thread())
            return use(*arguments, **options)

        return noted

    async with dashboard(None) as screen:
        monkeypatch.setattr(db, "reading", noting_the_thread(db.reading))
        monkeypatch.setattr(db, "writing", noting_the_thread(db.writing))
        await screen.press("enter", "d", "<", ">", "t", "Y", "E", "p", *"Why", "ctrl+s")
        await screen.sees("Send (enter)")
    assert threads and threading.current_thread() not in threads


async def test_another_windows_draft_is_taken_up(world):
    model = SessionModel(api.get(by_hand.objected()))
    api.save_draft(model.id, api.Draft(round=1, body="Theirs"))
    await model.refresh()
    assert model.draft.body == "Theirs"


async def test_a_refresh_does_not_replace_a_draft_that_is_yet_to_be_saved(world):
    model = SessionModel(api.get(by_hand.objected()))
    model.edit_draft(api.Draft(round=1, body="Mine"))
    await model.refresh()
    await model.save_draft()
    assert api.draft(model.id).body == "Mine"
