"""The person's moves, each from its key."""

from review_negotiator.core.usecases import personal, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import Gate, fails, finding, returns, says
from tests.support.screen import dashboard
from tests.support.world import BUGGY

SMALL = (80, 24)


async def test_a_question_and_its_answer_read_as_a_conversation(world):
    world.codex.script(gate := Gate(says("Call it with **zero**.")))
    async with dashboard(manual.objected()) as screen:
        await screen.press("i", *"How?", "enter")
        await screen.sees("Codex is answering a question on F1", "your move")
        gate.released.set()
        await screen.sees("▎ You asked · round 1", "▎ How?", "▎ Codex answered", without="is answering")


async def test_a_question_that_got_no_answer_says_why_and_stays_typed(world):
    world.codex.script(fails(400, message="No such thing."))
    async with dashboard(manual.objected()) as screen:
        await screen.press("i", *"How?", "enter")
        await screen.sees("got no answer")
        await screen.press("i")
        await screen.sees("Ask Codex about F1", "How?")


async def test_a_deferral_settles_it_and_is_taken_back_with_one_key(world):
    async with dashboard(manual.objected(), SMALL) as screen:
        await screen.press("}", "l", *"T-1", "enter")
        await screen.sees("Settled after 1 round; F1 deferred", "You deferred", "u undo")
        await screen.press("u", *"No", "enter")
        await screen.sees("your move", "You deferred (no longer stands)", without="Settled")


async def test_the_ruling_that_settles_a_deadlock_ends_the_dispute_screen(world):
    async with dashboard(manual.objected(max_rounds=1)) as screen:
        await screen.sees("final position")
        await screen.press("l", *"T-1", "enter")
        await screen.sees("Settled after 1 round; F1 deferred", "Scratchpad", without="disput")


async def test_a_replacement_is_shown_then_applied_then_undone(world):
    calc = world.repo / "calc.py"
    async with dashboard(manual.objected(finding(replacement="return a / b if b else 0"))) as screen:
        await screen.press("A")
        await screen.sees("Apply the replacement of F1?", "+     return a / b if b else 0")
        assert calc.read_text() == BUGGY
        await screen.press("enter")
        await screen.sees("✎ fixed", "± edited")
        assert "if b else 0" in calc.read_text()
        await screen.press("u")
        await screen.sees("Undo the replacement of F1?")
        await screen.press("enter")
        await screen.sees("You undid the replacement", without="✎ fixed")
        assert calc.read_text() == BUGGY


async def test_a_comment_goes_on_the_line_at_the_cursor_with_the_chosen_severity(world):
    id = manual.agreed()
    async with dashboard(id, SMALL) as screen:
        await screen.press("slash", *"return", "enter", "c", "tab", *"Hm", "enter")
        await screen.sees("F1 minor", "Agreed after 1 round")
    (raised,) = queries.get(world.store, id).session.findings
    assert (raised.file, raised.line, raised.quote) == ("calc.py", 2, "    return a / b")


async def test_a_comment_on_a_submodule_is_refused_before_anything_is_typed(world):
    world.git("update-index", "--add", "--cacheinfo", f"160000,{'a' * 40},lib")
    async with dashboard(manual.agreed(scope=Scope(staged=True))) as screen:
        await screen.press("slash", *"Subp", "enter", "c")
        await screen.sees("A submodule has no lines to comment on")


async def test_a_handed_finding_comes_back_answered_in_the_draft(world):
    response = {"finding": "F1", "disposition": "pushback", "note": "Callers check."}
    world.claude.script(returns({"summary": "", "responses": [response], "plan": None}))
    async with dashboard(manual.objected()) as screen:
        await screen.press("h")
        await screen.sees("Hand F1 to Claude")
        await screen.press("enter")
        await screen.sees("✎ push back", "▎ Callers check.", "your move")


async def test_a_pushback_that_is_switched_to_fixed_sets_its_reason_aside(world):
    id = manual.objected()

    def answer():
        return (draft := personal.draft(world.store, id)) and (
            draft.responses["F1"].disposition,
            draft.responses["F1"].note,
        )

    async with dashboard(id) as screen:
        await screen.press("p", *"No", "enter", "f")
        await screen.until(lambda: answer() == ("fixed", ""))
        await screen.press("p")
        await screen.until(lambda: answer() == ("pushback", "No"))
