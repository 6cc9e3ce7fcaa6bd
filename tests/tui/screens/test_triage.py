"""Working through a review on one screen: answering in place, marks, and moves that wait for an agent."""

from review_negotiator.core.usecases import moves, personal, queries, scheduling
from tests.support import manual
from tests.support.model_server import Gate, answers, finding, returns
from tests.support.screen import NARROW, dashboard
from tests.support.world import BUGGY

SEVERITIES = "minor major nit minor blocker minor major nit major minor major minor"
FIRST_LINE = {"line": 1, "quote": "def divide(a, b):"}


def fixes(*ids):
    responses = [{"finding": id, "disposition": "fixed", "note": ""} for id in ids]
    return returns({"summary": "", "responses": responses, "plan": None})


def drafted(world, id):
    draft = personal.draft(world.store, id)
    return {id: response.disposition for id, response in draft.responses.items()} if draft else {}


def waived(world, id):
    return [it.id for it in queries.get(world.store, id).session.waived_findings]


async def test_twelve_findings_are_answered_and_sent_in_at_most_twenty_keys(world):
    world.write("new.py", "".join(f"value_{n} = {n}\n" for n in range(1, 13)))
    found = [
        finding(f"Fault {n}", severity, file="new.py", line=n, quote=f"value_{n} = {n}", body="A long story. " * 80)
        for n, severity in enumerate(SEVERITIES.split(), 1)
    ]
    id = manual.objected(*found)
    world.claude.script(agent := Gate(fixes("F11")))
    world.codex.script(Gate())
    pressed = []
    async with dashboard(id, NARROW) as screen:

        async def press(*keys):
            pressed.extend(keys)
            await screen.press(*keys)

        await press("f", "f", "f", "p")
        await screen.sees("value_9 = 9", "F9 major", "Why F9 is wrong")
        await screen.type("No.")
        await press("enter", "h", "enter", "*", "l", "enter", "r")
        await screen.sees("Claude is working on F11. The reply can be sent as soon as that ends.")
        agent.release()
        await screen.sees("F11 fixed", "⏎ sends")
        await press("enter")
        await screen.sees("round 2/4")
    sent = queries.get(world.store, id).session.last_message("proposer")
    assert {it.finding: it.disposition for it in sent.responses} == {
        **dict.fromkeys(["F5", "F2", "F7", "F11"], "fixed"),
        "F9": "pushback",
    }
    assert waived(world, id) == ["F1", "F3", "F4", "F6", "F8", "F10", "F12"]
    assert len(pressed) <= 20


async def test_marking_all_that_do_not_block_leaves_out_those_with_an_answer(world):
    id = manual.objected(finding("One", "minor"), finding("Two", "nit"), finding("Three", "nit"), finding("Bad"))
    async with dashboard(id) as screen:
        await screen.press("}", "f", "*")
        await screen.sees("2 marked, for your next answer: F2 and F3")
        await screen.press("escape")
        await screen.sees("3 to answer", without="marked")


async def test_marked_findings_share_one_pushback_which_one_key_undoes(world):
    id = manual.objected(finding("One"), finding("Two"), finding("Three"))
    async with dashboard(id, NARROW) as screen:
        await screen.press("m", "m", "p", *"No", "enter")
        await screen.cursor_reaches("Three")
        await screen.until(lambda: drafted(world, id) == {"F1": "pushback", "F2": "pushback"})
        await screen.press("u")
        await screen.cursor_reaches("One")
        await screen.until(lambda: drafted(world, id) == {})


async def test_marks_need_a_reason_to_be_waived_if_one_of_them_blocks(world):
    id = manual.objected(finding(), finding("Small", "nit"))
    async with dashboard(id) as screen:
        await screen.press("m", "m", "o", "enter")
        await screen.sees("Overrule F1 and F2", without="optional")
        assert waived(world, id) == []
        await screen.press(*"Rare", "enter")
        await screen.sees("F1 and F2 overruled", without="marked")


async def test_marked_replacements_are_applied_together_and_the_others_stay_marked(world):
    world.write("calc.py", f"import os\n\n\n{BUGGY}")
    beside = finding("A name", line=4, quote="def divide(a, b):", replacement="def quotient(a, b):")
    above = finding("Unused", line=1, quote="import os", replacement="import math\nimport sys")
    id = manual.objected(above, finding(line=5, replacement="return a // b"), beside, finding("No fix", line=5))
    async with dashboard(id) as screen:
        await screen.press("m", "m", "m", "m", "A")
        await screen.sees("Apply the replacements of F1, F2 and F3?")
        await screen.press("enter")
        await screen.sees("1 marked, for your next answer: F4")
        await screen.until(lambda: drafted(world, id) == dict.fromkeys(["F1", "F2", "F3"], "fixed"))
    assert (
        world.repo / "calc.py"
    ).read_text() == "import math\nimport sys\n\n\ndef quotient(a, b):\n    return a // b\n"


async def test_applying_a_replacement_goes_to_the_next_finding(world):
    id = manual.objected(finding("One", replacement="return a // b"), finding("Two", **FIRST_LINE))
    async with dashboard(id) as screen:
        await screen.press("A", "enter")
        await screen.sees("✎ fixed")
        await screen.press("p", *"No", "enter")
        await screen.until(lambda: drafted(world, id) == {"F1": "fixed", "F2": "pushback"})


async def test_undo_takes_back_a_pushback_before_the_replacement_that_it_followed(world):
    id = manual.objected(finding(replacement="return a // b"))
    async with dashboard(id) as screen:
        await screen.press("A", "enter")
        await screen.sees("✎ fixed")
        await screen.press("p", *"No", "enter")
        await screen.until(lambda: drafted(world, id) == {"F1": "pushback"})
        await screen.press("u")
        await screen.until(lambda: drafted(world, id) == {})
    assert "a // b" in (world.repo / "calc.py").read_text()


async def test_two_findings_with_the_same_replacement_are_both_fixed_by_it(world):
    id = manual.objected(*(finding(title, replacement="return a // b") for title in ("One", "Two")))
    async with dashboard(id) as screen:
        await screen.press("m", "m", "A", "enter")
        await screen.until(lambda: drafted(world, id) == {"F1": "fixed", "F2": "fixed"})


async def test_moves_that_edit_wait_for_the_proposer_agent_and_are_then_made_in_order(world):
    id = manual.objected(finding("One", **FIRST_LINE), finding("Two", replacement="return a // b"), finding("Three"))
    world.claude.script(agent := Gate(fixes("F1")), fixes("F3"))
    async with dashboard(id) as screen:
        await screen.press("h", "enter", "A", "enter", "h", "enter")
        await screen.sees("Queued until the agent has finished: apply F2; hand over F3")
        assert (world.repo / "calc.py").read_text() == BUGGY
        agent.release()
        await screen.sees("Every finding has an answer")
    assert "a // b" in (world.repo / "calc.py").read_text()
    assert drafted(world, id) == dict.fromkeys(["F1", "F2", "F3"], "fixed")


async def test_a_queued_move_is_dropped_by_undo_and_by_stopping_the_turn(world):
    id = manual.objected(finding("One"), finding("Two"), finding("Three"))
    world.claude.script(Gate())
    async with dashboard(id) as screen:
        await screen.press("h", "enter", "h", "enter", "h", "enter")
        await screen.sees("hand over F2; hand over F3")
        await screen.press("u")
        await screen.sees("hand over F2", without="hand over F3")
        await screen.press("s")
        await screen.sees("The queued moves on F2 were dropped", "turn cancelled")
    assert len(queries.get(world.store, id).turns) == 1


async def test_a_finding_that_an_agent_has_is_neither_answered_nor_undone(world):
    id = manual.objected()
    world.claude.script(Gate())
    async with dashboard(id) as screen:
        await screen.press("p", *"No", "enter", "h", "enter", "u", "f")
        await screen.sees("F1 is with Claude")
    assert drafted(world, id) == {"F1": "pushback"}


async def test_a_queued_move_leaves_out_a_finding_that_was_overruled_meanwhile_and_quitting_warns_of_it(world):
    id = manual.objected(finding("One"), finding("Two"))
    world.claude.script(agent := Gate(fixes("F1")))
    async with dashboard(id) as screen:
        await screen.press("h", "enter", "h", "enter", "q")
        await screen.sees("Quitting would drop 1 queued move")
        moves.decide(world.store, id, "proposer", "Untrue.", "F2")
        agent.release()
        await screen.sees("Did not hand over F2")
    assert len(queries.get(world.store, id).turns) == 1


async def test_a_reason_that_one_marked_finding_has_is_shared_with_the_others(world):
    id = manual.objected(finding("One"), finding("Two"))
    async with dashboard(id) as screen:
        await screen.press("p", *"No", "enter", "{", "m", "m", "p", "enter")
        await screen.until(lambda: drafted(world, id) == {"F1": "pushback", "F2": "pushback"})
    assert personal.draft(world.store, id).responses["F2"].note == "No"


async def test_what_is_done_while_the_reviewer_reads_stands_after_its_verdict(world):
    id = manual.objected(finding("One", replacement="return a // b"), finding("Two", **FIRST_LINE))
    manual.reply(id, pushback={"F1": "No.", "F2": "No."})
    world.codex.script(reviewer := Gate(answers("request_changes", rulings={"F1": "upheld", "F2": "upheld"})))
    scheduling.start_review(world.store, id)
    async with dashboard(id) as screen:
        await screen.press("A", "enter", "l", *"Later", "enter")
        await screen.sees("✎ fixed", "You deferred", "Codex · round 2")
        reviewer.release()
        await screen.sees("your move", "Every finding has an answer")
        assert not screen.pane("progress").display
    assert (drafted(world, id), waived(world, id)) == ({"F1": "fixed"}, ["F2"])


async def test_a_deadlock_does_not_take_the_screen_from_someone_who_is_typing(world):
    id = manual.objected(max_rounds=2)
    manual.reply(id, disposition="revised")
    async with dashboard(id) as screen:
        await screen.press("p", *"Half")
        manual.review(id, rulings={"F1": "upheld"})
        await screen.sees("Deadlocked after 2 rounds")
        await screen.press(*" E", "enter")
        await screen.sees("▎ Half E", "round 2/2")


async def test_a_mark_lapses_when_its_finding_is_closed(world):
    id = manual.objected(finding("One"), finding("Two"))
    async with dashboard(id) as screen:
        await screen.press("m", "m")
        manual.reply(id, fixed=["F1"])
        manual.review(id, rulings={"F1": "resolved"})
        await screen.sees("1 marked, for your next answer: F2")


async def test_a_card_and_the_summary_leave_out_what_is_usual_or_said_elsewhere(world):
    id = manual.objected(finding("A plain one"), finding("An odd one", quote="nowhere"))
    moves.decide(world.store, id, "proposer", "Untrue.", "F2")
    async with dashboard(id) as screen:
        await screen.sees("QUOTE NOT FOUND", "2 findings raised")
        assert (screen.text.count("A plain one"), screen.text.count("Untrue.")) == (2, 1)
        assert "quote found" not in screen.text and "raised in round" not in screen.text
