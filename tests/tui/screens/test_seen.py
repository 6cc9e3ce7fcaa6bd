"""An action applies only to what was on screen when its dialog opened."""

import pytest

from review_negotiator.core.usecases import moves, personal, queries
from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import dashboard
from tests.support.world import BUGGY


def another_round(id, *new_findings):
    manual.reply(id, "It is fine.", disposition="pushback")
    manual.review(id, findings=new_findings)


async def test_a_ruling_on_all_does_not_take_in_a_blocker_of_a_later_round(world):
    id = manual.objected(finding(), finding("Other"), max_rounds=1)
    async with dashboard(id) as screen:
        await screen.sees("final position")
        await screen.press("3", *"Fine.")
        await screen.sees("Overrule F1 and F2")
        moves.extend(world.store, id)
        another_round(id, finding("Data loss", "blocker"))
        await screen.until(lambda: screen.app.screen_stack[-2].model.session.finding("F3"))
        await screen.press("enter")
        await screen.sees("Round 2 has begun since you looked", "Fine.")
    assert queries.get(world.store, id).session.decisions == []


async def test_a_ruling_on_all_leaves_out_a_comment_that_came_while_it_was_typed(world):
    id = manual.objected(finding(), finding("Other"), max_rounds=1)
    async with dashboard(id) as screen:
        await screen.sees("final position")
        await screen.press("3", *"Fine.")
        moves.comment(world.store, id, "calc.py", 1, "Do not ship.")
        await screen.press("enter")
        await screen.until(lambda: queries.get(world.store, id).session.decisions)
    assert [finding.id for finding in queries.get(world.store, id).session.blockers] == ["F3"]


async def test_an_overrule_of_a_finding_that_became_a_blocker_is_refused_and_its_text_is_kept(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press("}", "o", *"Rare.")
        another_round(id, finding(severity="blocker"))
        await screen.press("enter")
        await screen.sees("F1 has gone from major to blocker", "Rare.")
        assert queries.get(world.store, id).session.decisions == []
        await screen.press("escape")
        await screen.sees("F1 blocker")
        await screen.press("o")
        await screen.sees("Rare.")
        await screen.press("enter")
        await screen.sees("F1 overruled")


async def test_a_comment_does_not_land_on_the_same_line_number_of_a_later_round(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press("g", "]", "j")
        await screen.until(lambda: screen.pane("diff").place_at_cursor)
        await screen.press("c", *"Why?")
        world.write("calc.py", f"import math\n\n{BUGGY}")
        another_round(id)
        await screen.press("enter")
        await screen.sees("Round 2 has begun since you looked", "Why?")
    assert len(queries.get(world.store, id).session.findings) == 1


@pytest.mark.parametrize(("is_on_home", "key", "title"), [(True, "D", "Delete this?"), (False, "C", "Close this")])
async def test_a_session_is_not_ended_over_a_finding_that_came_while_the_dialog_was_open(world, is_on_home, key, title):
    id = manual.start()
    async with dashboard(None if is_on_home else id) as screen:
        await screen.sees(id)
        await screen.press(key)
        await screen.sees(title)
        manual.review(id, findings=[finding()])
        await screen.press("enter")
        await screen.sees("F1 has been raised since you looked")
    assert queries.get(world.store, id).session.status == "awaiting_proposer"


async def test_a_ruling_on_all_does_not_reverse_one_that_was_made_while_it_was_typed(world):
    id = manual.objected(finding(), finding("Other"), max_rounds=1)
    async with dashboard(id) as screen:
        await screen.sees("final position")
        await screen.press("3", *"Fine.")
        moves.decide(world.store, id, "reviewer", "Seen in production.", "F1")
        await screen.press("enter")
        await screen.sees("The ruling on F1 has changed", "Fine.")
    assert not queries.get(world.store, id).as_json()["settled"]


@pytest.mark.parametrize(
    ("meanwhile", "refusal"),
    [
        (lambda world, id: world.write("notes.txt", "Private.\n"), "Your work has changed"),
        (lambda world, id: moves.comment(world.store, id, "calc.py", 1, "Do not ship."), "F2 has been raised"),
    ],
    ids=["a new file", "a new finding"],
)
async def test_a_reply_is_not_sent_over_what_came_after_it_was_looked_over(world, meanwhile, refusal):
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press("f")
        await screen.sees("✎ fixed")
        await screen.press("ctrl+s")
        await screen.sees("Send round 2", "⏎ sends")
        meanwhile(world, id)
        await screen.press("enter")
        await screen.sees(refusal)
    assert queries.get(world.store, id).session.round == 1 and "F1" in personal.draft(world.store, id).responses


async def test_a_replacement_is_not_applied_to_a_finding_that_was_overruled_meanwhile(world):
    id = manual.objected(finding(replacement="return a // b"))
    async with dashboard(id) as screen:
        await screen.press("A")
        await screen.sees("Apply the replacement of F1?")
        moves.decide(world.store, id, "proposer", "It is fine.", "F1")
        await screen.press("enter")
        await screen.sees("The ruling on F1 has changed")
    assert (world.repo / "calc.py").read_text() == BUGGY
