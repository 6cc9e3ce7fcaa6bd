from review_negotiator.core import api
from tests.support import by_hand
from tests.support.screen import NARROW, dashboard


async def test_outside_a_repository_it_says_what_to_do(empty_world):
    async with dashboard(size=NARROW) as screen:
        await screen.sees("no git repository", "No sessions here yet", "negotiator demo")
        await screen.press("enter", "n")
        await screen.sees("--plan")


async def test_sessions_that_need_you_come_first_as_they_change(world):
    waiting = by_hand.start()
    async with dashboard() as screen:
        done = by_hand.agreed()
        by_hand.review(waiting, findings=[{"severity": "major", "title": "Wrong", "body": ""}])
        await screen.sees(done, "your move")
        assert screen.text.index(waiting) < screen.text.index(done)
        await screen.press("enter")
        await screen.sees("F1 major")


async def test_the_selected_session_is_deleted(world):
    waiting, done = by_hand.objected(), by_hand.agreed()
    async with dashboard() as screen:
        await screen.sees(waiting, done)
        await screen.press("enter")
        await screen.sees("F1 major")
        await screen.press("escape")
        await screen.sees(waiting, done)
        await screen.press("j", "D", "enter")
        await screen.sees("1 session")
    assert [view.id for view in api.listing(None)[0]] == [waiting]


async def test_a_session_that_is_deleted_while_open_leads_back_home(world):
    id = by_hand.objected()
    async with dashboard() as screen:
        await screen.sees(id)
        await screen.press("enter")
        await screen.sees("F1 major")
        await screen.press("r")
        await screen.sees("Disposition")
        await screen.press("?")
        api.delete(id)
        await screen.sees("No sessions here yet")


async def test_home_stays_open_when_the_session_to_delete_is_already_gone(world):
    id = by_hand.objected()
    async with dashboard() as screen:
        await screen.press("D")
        api.delete(id)
        await screen.press("enter")
        await screen.sees("There is no session", "No sessions here yet")
        await screen.press("n")
        await screen.sees("What to start")
