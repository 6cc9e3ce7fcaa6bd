import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.core.usecases import moves, queries
from tests.support import manual
from tests.support.model_server import answers, finding
from tests.support.screen import NARROW, dashboard
from tests.support.world import FIXED


async def test_a_deadlock_opens_on_both_positions_word_for_word(world):
    id = manual.objected(max_rounds=2)
    async with dashboard(id) as screen:
        manual.reply(id, "Keep `__init__` *as* <is>.", pushback={"F1": "Callers check."})
        manual.review(id, summary="# No.", findings=[finding("Late")], rulings={"F1": "upheld"})
        await screen.sees("Keep `__init__` *as* <is>.", "# No.", "▶   2      return a / b", "It fails when b is 0.")
        assert any("Callers check." in row and "F1 is upheld." in row for row in screen.rows)
        assert screen.pane("proposer").size == screen.pane("reviewer").size
        await screen.press("}")
        await screen.sees("Late", "Not yet answered.")


async def test_a_ruling_on_all_findings_replaces_one_on_a_single_finding(world):
    id = manual.objected(finding(), finding("Other"), max_rounds=1)
    transcript = queries.get(world.store, id).session.messages
    async with dashboard(id, NARROW) as screen:
        await screen.sees("final position")
        await screen.press("1", "enter", *"Fine.", "enter")
        await screen.sees("1 ruled on", "F2 major")
        await screen.press("4", *"No.", "enter")
        await screen.sees("A person upheld it: No.")
    session = queries.get(world.store, id).session
    rulings = [(finding.id, decision.role, decision.note) for finding, decision in session.decisions]
    assert rulings == [("F1", "proposer", "Fine."), ("F1", "reviewer", "No."), ("F2", "reviewer", "No.")]
    assert (session.status, session.messages) == ("deadlocked", transcript)


async def test_only_a_finding_that_blocks_needs_a_reason(world):
    id = manual.objected(finding(), finding("Style", "nit"), max_rounds=1)
    async with dashboard(id, NARROW) as screen:
        await screen.sees("o overrule", "l defer")
        await screen.press("o", "enter")
        await screen.sees("Overrule F1")
        await screen.press("escape", "}", "l")
        await screen.sees("Defer F2", "(optional)")
        await screen.press("enter")
        await screen.sees("§ A person deferred it")
    assert [(it.id, decision.note) for it, decision in queries.get(world.store, id).session.decisions] == [("F2", "")]


async def test_changed_work_gets_one_more_round_that_keeps_the_waivers(world):
    id = manual.objected(finding(), finding("Other"), max_rounds=1)
    moves.decide(world.store, id, "proposer", "Later.", "F2", defer=True)
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))
    async with dashboard(id, NARROW) as screen:
        await screen.sees("final position")
        await screen.press("r")
        await screen.sees("The work has not changed")
        await screen.press("escape")
        world.write("calc.py", FIXED)
        await screen.sees("You have changed 1 file since", "r send fixes")
        await screen.press("r")
        await screen.sees("Allow round 2", "Changed since round 1: 1 file")
        await screen.press("enter")
        await screen.sees("Agreed after 2 rounds; F2 deferred")


async def test_a_deadlock_that_was_taken_over_asks_for_no_decision_and_takes_none(world):
    old = manual.objected(max_rounds=1)
    new = manual.start()
    async with dashboard(old, NARROW) as screen:
        await screen.sees(f"taken over by {new}", without="final position")
    with pytest.raises(Refusal, match=f"Session {new} has taken F1 over"):
        moves.decide(world.store, old, "proposer", "Fine.")


async def test_another_round_goes_back_to_the_review(world):
    async with dashboard(id := manual.objected(max_rounds=1)) as screen:
        await screen.sees("final position")
        await screen.press("E")
        await screen.sees("round 1/2  your move", "Scratchpad")
    assert queries.get(world.store, id).session.status == "awaiting_proposer"
