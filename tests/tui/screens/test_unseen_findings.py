"""The dashboard starts at the most severe finding, and no key acts on one that is out of sight."""

import pytest

from review_negotiator.core.usecases import moves, personal
from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import NARROW, dashboard
from tests.support.store import current_store

NIT = finding("A small thing", "nit")
BLOCKER = finding("Far down", "blocker", "long.py", 190, "value_190 = ten", replacement="value_190 = 10")


async def test_it_opens_on_the_most_severe_finding_that_is_not_waived(three_hunks):
    id = manual.objected(NIT, finding("Waived", "blocker"), BLOCKER)
    moves.decide(current_store(), id, "proposer", "Accepted.", "F2")
    async with dashboard(id, NARROW) as screen:
        await screen.cursor_reaches("Far down")
        await screen.sees("value_190 = ten")


async def test_each_review_that_finishes_goes_to_its_most_severe_finding(three_hunks):
    id = manual.start()
    async with dashboard(id, NARROW) as screen:
        manual.review(id, findings=[NIT, finding()])
        await screen.cursor_reaches("Division by zero")
        manual.reply(id, pushback={"F1": "No.", "F2": "No."})
        manual.review(id, findings=[BLOCKER], rulings={"F1": "upheld", "F2": "upheld"})
        await screen.cursor_reaches("Far down")


@pytest.mark.parametrize("key", "fpolA")
async def test_a_key_only_shows_a_finding_that_is_out_of_sight(three_hunks, key):
    id = manual.objected(BLOCKER)
    async with dashboard(id, NARROW) as screen:
        await screen.cursor_reaches("Far down")
        await screen.press("g", key)
        await screen.sees("F1 was off screen", "Far down")
    assert personal.draft(current_store(), id) is None
