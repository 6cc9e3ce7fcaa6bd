"""One draft, written in several windows, and answered from elsewhere."""

import pytest

from review_negotiator.core.model.draft import Draft
from review_negotiator.core.model.round import Response
from review_negotiator.core.usecases import personal, queries
from tests.support import manual
from tests.support.model_server import answers, finding
from tests.support.screen import dashboard, store_locked
from tests.support.store import current_store
from tests.support.terminal import Terminal


def drafted(id):
    draft = personal.draft(current_store(), id)
    return draft and {finding_id: (it.disposition, it.note) for finding_id, it in draft.responses.items()}


async def test_two_dashboards_keep_each_others_edits(world):
    id = manual.objected(finding(), finding("Other"))
    async with dashboard(id) as screen:
        with Terminal(["negotiator", "open"], world.env, world.repo) as other:
            other.sees("push back")
            other.send("}pMy reason.\rrmA long message.\rq")
            assert other.exit_code() == 0
        await screen.sees("My reason.")
        await screen.press("f", "r")
        await screen.sees("A long message.", "✎ fixed")
    assert personal.draft(world.store, id).body == "A long message."
    assert drafted(id) == {"F1": ("fixed", ""), "F2": ("pushback", "My reason.")}


async def test_two_messages_that_are_typed_at_once_are_both_kept(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        with store_locked(world) as other_writer:
            await screen.press("r", "m", *"Mine")
            theirs = Draft(round=1, body="Theirs").model_dump_json()
            other_writer.execute("REPLACE INTO drafts VALUES (?, ?)", (id, theirs))
            other_writer.commit()
        await screen.sees("Theirs")
        await screen.type(" too")
        await screen.until(lambda: personal.draft(world.store, id).body == "Theirs\nMine too")


async def test_the_send_dialog_shows_and_sends_what_another_window_has_answered_since_it_opened(world):
    id = manual.objected(finding(), finding("Other"))
    async with dashboard(id) as screen:
        await screen.press("f", "ctrl+s")
        await screen.sees("⏎ sends")
        await screen.until(lambda: personal.draft(world.store, id))
        personal.save_draft(world.store, id, personal.draft(world.store, id).with_answer("F2", "pushback", "Later."))
        await screen.sees("F2 push back", "⏎ sends")
        await screen.press("enter")
        await screen.until(lambda: queries.get(world.store, id).turns)
    assert queries.get(world.store, id).session.responses_in(2)[1].note == "Later."


@pytest.mark.parametrize("keys", ["fu", "f", "rD", ("r", "m", "space", "enter")], ids="".join)
async def test_a_draft_that_a_command_line_reply_covers_is_not_said_to_be_overtaken(world, keys):
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press(*keys, "q")
        await screen.until(lambda: screen.app.return_value)
    world.codex.script(answers("request_changes", rulings={"F1": "upheld"}))
    assert world.run("reply", "--fixed", "F1").code == 10
    async with dashboard(id) as screen:
        await screen.sees("1 to answer")
        await screen.press("f", "r")
        await screen.sees("Disposition: revised", "⏎ sends")
        assert "You wrote this" not in screen.text


async def test_a_draft_on_findings_that_are_all_settled_is_not_said_to_be_overtaken(world):
    id = manual.objected()
    personal.save_draft(
        world.store, id, Draft(round=1).with_response(Response(finding="F1", disposition="pushback", note="No"))
    )
    manual.reply(id, fixed=["F1"])
    manual.review(id, findings=[finding("New")], rulings={"F1": "resolved"})
    async with dashboard(id) as screen:
        await screen.press("f")
        await screen.sees("✎ fixed")
        assert "Someone else" not in screen.text
