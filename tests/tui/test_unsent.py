"""What is typed into a dialog or a form is kept until it is acted on, and no lock keeps a key waiting."""

import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.core.usecases import moves, personal, queries
from tests.support import manual
from tests.support.model_server import answers, finding
from tests.support.screen import dashboard, store_locked
from tests.support.store import current_store
from tests.support.terminal import Terminal
from tests.support.world import until


def rulings(id):
    return [(finding.id, decision.note) for finding, decision in queries.get(current_store(), id).session.decisions]


@pytest.mark.parametrize("ending", ["quit", "hang up"])
async def test_half_a_ruling_is_there_on_reopening(world, ending):
    id = manual.objected(max_rounds=1)
    with Terminal(["negotiator", "open"], world.env, world.repo) as first:
        first.sees("final position")
        first.send("2Half a reason")
        first.sees("Half a reason")
        first.send("\x03") if ending == "quit" else first.hang_up()
        until(lambda: (ending == "quit" and first.read(0)) or first.process.poll() is not None)
    async with dashboard(id) as screen:
        await screen.press("2", "enter")
        await screen.until(lambda: rulings(id) == [("F1", "Half a reason")])
        await screen.idle()
        await screen.press("2")
        await screen.sees("Your reason, for whoever")


async def test_rulings_are_taken_while_the_store_is_locked(world):
    id = manual.objected(finding(), finding("Other"), max_rounds=1)
    async with dashboard(id) as screen:
        with store_locked(world):
            await screen.press("1", *"one", "enter", "2", *"two", "enter", "?")
            await screen.sees("List the keys")
        await screen.until(lambda: rulings(id) == [("F1", "one"), ("F2", "two")])


async def test_a_ruling_that_is_refused_comes_back_with_its_reason(world, monkeypatch):
    def refuse(*_, **__):
        raise Refusal("disk_full", "The disk is full.")

    monkeypatch.setattr(moves, "decide", refuse)
    async with dashboard(manual.objected(max_rounds=1)) as screen:
        await screen.press("1", *"Why", "enter")
        await screen.sees("The disk is full.", "Overrule F1", "Why")


async def test_the_form_keeps_its_words_until_they_start_something(world):
    world.codex.script(answers("approve"))
    async with dashboard() as screen:
        await screen.press("n", "enter", "tab", "tab", *"My case", "ctrl+c")
        await screen.until(lambda: not screen.app.is_running)
    async with dashboard() as screen:
        await screen.press("n", "ctrl+s")
        await screen.sees("Scratchpad", "My case")
        await screen.press("escape", "n")
        await screen.sees("your case for it")


def test_deleting_a_session_deletes_its_unsent_words_alone(world):
    deleted, kept = manual.start(), manual.start()
    for id in (deleted, kept):
        personal.save_unsent_text(world.store, id, "ruling", "Words")
    moves.delete(world.store, deleted)
    assert (
        personal.unsent_text(world.store, deleted, "ruling"),
        personal.unsent_text(world.store, kept, "ruling"),
    ) == ("", "Words")


def test_a_hang_up_waits_for_the_lock_that_keeps_a_draft_unsaved(world):
    id = manual.objected()
    with Terminal(["negotiator", "open"], world.env, world.repo) as screen:
        screen.sees("push back")
        with store_locked(world):
            screen.send("rmStill typing")
            screen.sees("Still typing")
            screen.hang_up()
        until(lambda: screen.process.poll() is not None)
    assert personal.draft(world.store, id).body == "Still typing"
