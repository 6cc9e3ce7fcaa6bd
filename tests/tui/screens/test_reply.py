from review_negotiator.core.model.draft import Draft
from review_negotiator.core.usecases import personal, queries
from tests.support import manual
from tests.support.model_server import answers, finding
from tests.support.screen import BOUND_KEYS, NARROW, dashboard, use_editor
from tests.support.store import current_store
from tests.support.world import FIXED


def last_reply(id):
    return queries.get(current_store(), id).session.last_message("proposer")


def drafted_notes(id):
    """The saved draft's notes by finding, or None while there is no draft."""
    draft = personal.draft(current_store(), id)
    return draft and {finding_id: response.note for finding_id, response in draft.responses.items()}


async def test_a_reply_is_looked_over_before_it_is_sent(world):
    id = manual.objected(finding(), finding("Slow"), finding("Ugly"))
    world.write("calc.py", FIXED)
    world.codex.script(answers("approve", rulings={"F1": "resolved", "F2": "withdrawn", "F3": "resolved"}))
    async with dashboard(id, NARROW) as screen:
        await screen.press("f", "p", *"It is not.", "enter", "r", "m", *"One", "ctrl+j", *"two", "enter")
        await screen.sees("F3 unanswered", "Changed since round 1: 1 file", "You haven't answered F3")
        assert queries.get(world.store, id).session.round == 1
        await screen.press("enter")
        await screen.sees("Agreed after 2 rounds")
        await screen.until(lambda: personal.draft(world.store, id) is None)
    sent = last_reply(id)
    assert (sent.disposition, sent.body, personal.draft(world.store, id)) == ("mixed", "One\ntwo", None)
    responses = [(response.finding, response.disposition, response.note) for response in sent.responses]
    assert responses == [("F1", "fixed", ""), ("F2", "pushback", "It is not.")]


async def test_a_pushback_that_is_left_without_a_reason_is_taken_back(world):
    id = manual.objected(finding(), finding("Other"))
    async with dashboard(id) as screen:
        await screen.press("f", "{", "p", "escape", "}", "p", "enter")
        await screen.sees("1 to answer", "✎ fixed", without="is wrong")
        await screen.until(lambda: drafted_notes(id) == {"F1": ""})


async def test_a_saved_pushback_with_no_reason_asks_for_one_before_the_reply_is_shown(world):
    id = manual.objected()
    personal.save_draft(world.store, id, Draft(round=1).with_answer("F1", "pushback"))
    async with dashboard(id) as screen:
        await screen.press("r")
        await screen.sees("The pushback on F1 needs a reason", "Why F1 is wrong", without="Disposition")


async def test_changed_work_with_no_answers_is_sent_as_a_revision(world):
    async with dashboard(manual.objected()) as screen:
        await screen.press("r")
        await screen.sees("Say where you stand", without="⏎ sends")
        world.write("calc.py", FIXED)
        await screen.press("escape", "r")
        await screen.sees("Disposition: revised", "⏎ sends")


async def test_a_fix_takes_a_note(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press("f", "c", *"Guarded.", "enter")
        await screen.sees("✎ fixed", "▎ Guarded.")


async def test_a_fix_without_a_change_gets_a_warning(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press("p", "x", "escape", "f", "ctrl+s")  # the later answer replaces the earlier
        await screen.sees("This claims a fix, but nothing has changed")
        await screen.press("escape")
        await screen.until(lambda: "This claims a fix" not in screen.text)
    assert queries.get(world.store, id).session.round == 1


async def test_an_answer_can_be_taken_back(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press("f")
        await screen.until(lambda: drafted_notes(id) == {"F1": ""})
        await screen.press("u")
        await screen.until(lambda: drafted_notes(id) == {})
    assert personal.draft(world.store, id).responses == {}


async def test_the_disposition_follows_the_answers_until_it_is_changed(world):
    async with dashboard(id := manual.objected()) as screen:
        await screen.press("f", "r")
        await screen.sees("Disposition: revised")
        await screen.press("D", "D", "D")
        await screen.sees("Disposition: mixed", "⏎ sends")
        await screen.press("enter")
        await screen.sees("round 2/4")
    assert last_reply(id).disposition == "mixed"


async def test_a_draft_is_kept_for_the_next_round_if_someone_else_answers_first(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press("p", *"Mine.", "ctrl+s")
        await screen.sees("⏎ sends")
        manual.reply(id, "Theirs.", disposition="pushback")
        manual.review(id, rulings={"F1": "upheld"})
        await screen.press("enter")
        await screen.sees("You wrote this for round 1", "Send round 3")
        await screen.press("escape")
        await screen.sees("Someone else answered round 1 first. Your draft is kept")
        await screen.until(lambda: drafted_notes(id) == {"F1": "Mine."})
        assert last_reply(id).body == "Theirs."
        await screen.send()
        await screen.sees("round 3/4")
    assert last_reply(id).responses[0].note == "Mine."


async def test_advice_on_a_plan_is_promoted_with_a_revision_made_in_the_editor(world):
    use_editor(world, "file.write_text('Back up.\\n' + file.read_text())")
    id = manual.objected(finding(file=None, line=1, quote="Drop it."), plan="Drop it.\n", mode="advise")
    async with dashboard(id) as screen:
        await screen.press("f", "e", "r")
        await screen.sees("turns this advice into a negotiation", "Changed since round 1: 1 file")
        await screen.press("m", "ctrl+g", "ctrl+s")
        await screen.sees("round 2/4")
        await screen.until(lambda: len(screen.app.screen_stack) == 1)
        await screen.press("d")
        await screen.sees("Plan · since round 1", "1 + Back up.")
    session = queries.get(world.store, id).session
    assert (session.mode, queries.plan(world.store, session), last_reply(id).body) == (
        "negotiate",
        "Back up.\nDrop it.\n",
        "Back up.",
    )


async def test_what_is_being_typed_stays_with_its_finding_when_that_is_settled_meanwhile(world):
    id = manual.objected(finding(), finding("Other"))
    async with dashboard(id) as screen:
        await screen.press("p", *"one", "enter", "p", *"tw")
        manual.reply(id, pushback={"F2": "No."})
        manual.review(id, rulings={"F2": "withdrawn"})
        await screen.sees("1 of 2 open")
        await screen.press("o", "enter")
        await screen.until(lambda: drafted_notes(id) == {"F1": "one", "F2": "two"})
    assert drafted_notes(id) == {"F1": "one", "F2": "two"}


async def test_a_revised_plan_alone_is_a_reply(world):
    use_editor(world, "file.write_bytes(b'caf\\xe9\\n')")
    id = manual.agreed(plan="Tea.\n", mode="advise")
    async with dashboard(id) as screen:
        await screen.sees("Tea.")
        await screen.press("e")
        await screen.sees("not saved as UTF-8")
        await screen.send()
        await screen.until(lambda: queries.get(world.store, id).turns)
    assert (last_reply(id).disposition, queries.plan(world.store, queries.get(world.store, id).session)) == (
        "revised",
        "caf\ufffd\n",
    )


async def test_help_on_top_does_not_keep_a_sent_form_open(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press("f")
        await screen.send()
        await screen.press("?")
        await screen.until(lambda: queries.get(world.store, id).turns and "Send" not in str(screen.app.screen_stack))


async def test_every_printable_key_is_text_in_a_note(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press("p", *BOUND_KEYS)
        await screen.until(lambda: drafted_notes(id) == {"F1": BOUND_KEYS})


async def test_the_send_dialog_shows_a_long_reply_whole_if_the_screen_has_room(world):
    id = manual.objected(*(finding(f"Fault {letter}") for letter in "ABCDEFGHIJKLMNOP"))
    async with dashboard(id) as screen:
        await screen.press("f", "r")
        await screen.sees("⏎ sends")
        await screen.pilot.pause()
        assert "Changed since round 1" in screen.text
