"""The overview, the guide's order, and questions about lines."""

import pytest

from review_negotiator.core.usecases import queries
from tests.support import manual
from tests.support.model_server import Gate, says
from tests.support.parts import by_part, write_parts
from tests.support.screen import NARROW, dashboard
from tests.support.specs import DIVIDES, LACKS_ZERO, SPEC, checks, group, guided_session, posted_by_hand, started
from tests.support.world import BUGGY


@pytest.fixture
def guided(world):
    return guided_session(world)


def files(screen):
    return [f"▸ {it.file.path}" if it.folded else it.file.path for it in screen.pane("diff").items.sections if it.file]


async def test_a_large_change_opens_on_the_overview_and_enter_goes_to_a_group(guided):
    async with dashboard(guided, NARROW) as screen:
        await screen.sees("My position.", "1. The core", "high risk, 2 files", "Spec: 2 met, 1 missing")
        await screen.press("j", "j", "enter")
        await screen.sees("━━ Helpers", "text of src/one.py", without="Read it in this order")


async def test_a_small_change_has_no_overview_and_keeps_its_path_order(world):
    world.write("a.lock", "1\n")
    id = manual.start()
    posted_by_hand(id, checks("approve", guide=[group("Core", "calc.py"), group("Pins", "a.lock", risk="mechanical")]))
    async with dashboard(id, NARROW) as screen:
        assert files(screen) == ["a.lock", "calc.py"] and "Overview" not in screen.text


async def test_mechanical_files_are_folded_unless_they_have_an_open_finding(guided):
    async with dashboard(guided) as screen:
        assert files(screen) == ["src/two.py", "calc.py", "▸ a.lock", "b.lock", "▸ c.lock", "src/one.py", "notes.md"]
        assert [node.name for node in screen.pane("files").listed][3:6] == ["Pins", "b.lock", "Helpers"]


async def test_one_key_returns_to_path_order(guided):
    async with dashboard(guided) as screen:
        await screen.press("L")
        assert files(screen) == ["a.lock", "b.lock", "c.lock", "calc.py", "notes.md", "src/one.py", "src/two.py"]


async def test_enter_on_a_requirement_goes_to_its_code_or_its_finding(guided):
    async with dashboard(guided, NARROW) as screen:
        await screen.press(*"jjjj", "enter")
        assert "return a / b" in screen.under_cursor() and screen.pane("diff").has_focus
        await screen.press("I", "j", "enter")
        assert "Missing: Return None" in screen.under_cursor()


async def test_code_that_the_diff_lacks_is_shown_under_its_requirement(guided):
    async with dashboard(guided, NARROW) as screen:
        await screen.press("G", "enter")
        await screen.sees("1  # calc")


async def test_a_requirement_shows_its_reviewed_code_while_the_next_round_waits(guided, world):
    world.write("calc.py", "import a\nimport b\n" + BUGGY)
    manual.reply(guided, disposition="revised")
    async with dashboard(guided, NARROW) as screen:
        await screen.press(*"jjjj", "enter")
        await screen.sees("2      return a / b", without="import b")


async def test_the_next_finding_key_leaves_the_overview_for_the_most_severe(guided):
    async with dashboard(guided) as screen:
        await screen.press("}")
        assert "Missing: Return None" in screen.under_cursor() and screen.pane("diff").has_focus


async def test_the_overview_opens_when_the_verdict_arrives(world):
    id = started()
    async with dashboard(id, NARROW) as screen:
        posted_by_hand(id, checks("request_changes", DIVIDES, LACKS_ZERO))
        await screen.sees("✓  Divide a by b.", "✗  missing: Return None")


async def test_the_scratchpad_shows_the_other_summaries_on_request(world):
    write_parts(world, 2)
    world.codex.otherwise = by_part({2: checks("approve", summary="The second summary.")})
    async with dashboard(world.run("review", "--json").json["session_id"]) as screen:
        await screen.sees("Codex approves all 2 parts.", "1 more summary", without="The second summary.")
        await screen.press("tab", "enter")
        await screen.sees("The second summary.")


async def test_the_form_takes_a_spec(world):
    world.write("plan.md", SPEC)
    world.codex.script(checks("approve", DIVIDES))
    async with dashboard() as screen:
        await screen.press("n")
        await screen.sees("with Codex")
        screen.pane("field-spec").focus()
        await screen.press(*"plan.md")
        await screen.sees("The spec is plan.md")
        await screen.press("enter")
        await screen.sees("Spec: 1 met")
    assert queries.find(world.store, None).session.spec.text == SPEC


async def test_a_question_on_a_hunk_is_answered_under_its_line(world):
    world.codex.script(gate := Gate(says("Nobody [b]does[/b].")))
    async with dashboard(manual.objected(), NARROW) as screen:
        await screen.press("g", "j", "i")
        await screen.sees("Ask Codex about calc.py:1")
        await screen.press(*"Who?", "enter")
        await screen.sees("Codex is answering…")
        gate.release()
        await screen.sees("Nobody [b]does[/b].")
        row = next(number for number, text in enumerate(screen.rows) if "def divide" in text)
        assert "You asked" in screen.rows[row + 1]


async def test_a_question_on_a_line_with_a_finding_is_about_that_finding(world):
    async with dashboard(manual.objected(), NARROW) as screen:
        await screen.press("k", "i")
        await screen.sees("Ask Codex about F1")


async def test_an_answer_stays_with_the_round_in_which_it_was_asked(world):
    id = manual.objected()
    world.codex.script(says("Nobody does."))
    world.run("ask", "calc.py:1", "Who?")
    world.write("calc.py", BUGGY + BUGGY)
    manual.reply(id, disposition="revised")
    async with dashboard(id) as screen:
        await screen.press("g")
        assert "Nobody does." not in screen.text
        await screen.press("<", "g")
        await screen.sees("Nobody does.")


async def test_the_overview_keeps_its_border_after_the_send_dialog_was_open(guided):
    async with dashboard(guided, NARROW) as screen:
        await screen.sees("━ Overview ━")
        await screen.press("r")
        await screen.sees("Send round 2")
        await screen.press("escape")
        await screen.sees("Read it in this order", without="Send round 2")
        assert "━ Overview ━" in screen.text
