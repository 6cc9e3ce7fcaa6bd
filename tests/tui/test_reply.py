from review_negotiator.core import api
from review_negotiator.tui import editor
from tests.support import by_hand
from tests.support.model_server import answers, finding
from tests.support.screen import NARROW, dashboard
from tests.support.world import FIXED


def last_reply(id):
    return api.get(id).session.last_message("proposer")


async def test_findings_are_answered_by_key_looked_over_and_sent(world):
    id = by_hand.objected(finding(), finding("Slow"), finding("Ugly"))
    world.write("calc.py", FIXED)
    world.codex.script(answers("approve", rulings={"F1": "resolved", "F2": "withdrawn", "F3": "resolved"}))
    async with dashboard(id, NARROW) as screen:
        await screen.press("f", "p", *"It is not.", "enter", "m", *"One", "ctrl+j", *"two", "ctrl+s")
        await screen.sees("F3 unanswered", "Changed since round 1: 1 file", "without an answer of its own: F3")
        assert api.get(id).session.round == 1
        await screen.press("enter")
        await screen.sees("Agreed after 2 rounds")
    sent = last_reply(id)
    assert (sent.disposition, sent.body, api.draft(id)) == ("mixed", "One\ntwo", None)
    assert [(it.finding, it.disposition, it.note) for it in sent.responses] == [
        ("F1", "fixed", ""),
        ("F2", "pushback", "It is not."),
    ]


async def test_a_pushback_needs_a_reason_and_a_fix_without_a_change_gets_a_warning(world):
    async with dashboard(id := by_hand.objected()) as screen:
        await screen.press("p", "enter", "ctrl+s")
        await screen.sees("The pushback on F1 needs a reason")
        await screen.press("escape", "f", "ctrl+s")
        await screen.sees("This claims a fix, but nothing has changed")
        await screen.press("escape", "u")
    assert api.get(id).session.round == 1 and api.draft(id).responses == {}


async def test_the_disposition_follows_the_answers_and_can_be_changed(world):
    async with dashboard(id := by_hand.objected()) as screen:
        await screen.press("f")
        await screen.sees("Disposition: revised")
        await screen.press("D", "D", "D")
        await screen.send()
        await screen.sees("round 2/4")
    assert last_reply(id).disposition == "mixed"


async def test_if_someone_else_answers_first_it_says_so_and_keeps_the_draft_for_the_next_round(world):
    async with dashboard(id := by_hand.objected()) as screen:
        await screen.press("p", *"Mine.", "ctrl+s")
        await screen.sees("Send (enter)")
        by_hand.reply(id, "Theirs.", disposition="pushback")
        by_hand.review(id, rulings={"F1": "upheld"})
        await screen.press("enter")
        await screen.sees("Someone else answered round 1 first. Your draft is kept")
        assert (last_reply(id).body, api.draft(id).responses["F1"].note) == ("Theirs.", "Mine.")
        await screen.send()
        await screen.sees("round 3/4")
    assert last_reply(id).responses[0].note == "Mine."


async def test_advice_on_a_plan_is_promoted_with_a_revision_made_in_the_editor(world, monkeypatch):
    monkeypatch.setattr(editor, "edit_file", lambda _, path, line: path.write_text("Back up.\n" + path.read_text()))
    id = by_hand.objected(finding(file=None, line=1, quote="Drop it."), plan="Drop it.\n", mode="advise")
    async with dashboard(id) as screen:
        await screen.press("f")
        await screen.sees("turns this advice into a negotiation")
        await screen.press("e", "m", "ctrl+g")
        await screen.sees("plan revised", "with a message")
        await screen.send()
        await screen.sees("round 2/4")
        await screen.until(lambda: len(screen.app.screen_stack) == 1)
        await screen.press("d")
        await screen.sees("Plan · since round 1", "1 + Back up.")
    session = api.get(id).session
    assert (session.mode, api.plan(session), last_reply(id).body) == ("negotiate", "Back up.\nDrop it.\n", "Back up.")


async def test_what_is_being_typed_stays_with_its_finding_when_that_is_settled_meanwhile(world):
    async with dashboard(id := by_hand.objected(finding(), finding("Other"))) as screen:
        await screen.press("p", *"one", "enter", "p", *"tw")
        by_hand.reply(id, pushback={"F2": "No."})
        by_hand.review(id, rulings={"F2": "withdrawn"})
        await screen.sees("1 of 2 open")
        await screen.press("o", "enter")
    assert {id: it.note for id, it in api.draft(id).responses.items()} == {"F1": "one", "F2": "two"}


async def test_a_revised_plan_alone_is_a_reply_and_help_on_top_does_not_keep_the_form_open(world, monkeypatch):
    monkeypatch.setattr(editor, "edit_file", lambda _, path, line: path.write_bytes(b"caf\xe9\n"))
    async with dashboard(id := by_hand.agreed(plan="Tea.\n", mode="advise")) as screen:
        await screen.press("e", "r")
        await screen.send()
        await screen.press("?")
        await screen.until(lambda: api.get(id).turns and "Reply" not in str(screen.app.screen_stack))
    assert (last_reply(id).disposition, api.plan(api.get(id).session)) == ("revised", "caf\ufffd\n")
