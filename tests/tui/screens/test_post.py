"""Taking the argument to a pull request, and its threads' replies back."""

import pytest

from review_negotiator.core.usecases import post, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import Gate, finding
from tests.support.screen import NARROW, dashboard
from tests.support.slow_github import held


@pytest.fixture
def objected(github):
    return manual.objected(finding("No [bold]guard"), scope=Scope(pull_request="7"))


async def test_a_round_is_shown_and_then_posted_on_a_yes(github, objected):
    async with dashboard(objected, NARROW) as screen:
        await screen.press("g")  # on a finding, its own keys fill the footer
        await screen.sees("P post")
        await screen.press("P")
        await screen.sees(f"Post on {github.url}?", "a review with 1 inline comment", "y yes, post it")
        await screen.press("enter", "G")
        await screen.sees("On calc.py:2")
        await screen.idle()
        assert github.reviews == []
        await screen.press("y", "y")
        await screen.sees("Posted a review", "r send reply", without="P post")
    assert (len(github.reviews), len(github.comments)) == (1, 1)


async def test_a_yes_before_the_text_is_shown_posts_nothing(github, objected):
    async with dashboard(objected) as screen:
        with held(github):
            await screen.press("P", "y")
            await screen.sees("Asking GitHub")
        await screen.sees("On calc.py:2")
        await screen.idle()
    assert github.reviews == []


async def test_what_stops_a_post_stays_on_the_screen(github, objected):
    github.push({"new.py": "1\n"})
    async with dashboard(objected) as screen:
        await screen.press("P")
        await screen.sees("Nothing was posted", "negotiator reply", without="yes, post it")


async def test_without_a_pull_request_the_key_says_how_to_name_one(world):
    async with dashboard(manual.objected()) as screen:
        await screen.press("P")
        await screen.sees("reviews no pull request", without="P post")


async def test_an_empty_reply_shows_the_threads_replies_and_sends_just_those(world, github, objected):
    post.send_post(world.store, post.prepare_post(world.store, objected))
    github.reply(github.comments[0], "Callers [bold]check it.")
    world.codex.script(Gate())
    async with dashboard(objected, NARROW) as screen:
        await screen.press("r")
        await screen.sees("F1 push back", "author wrote:", "Callers [bold]check it.", "⏎ sends")
        github.reply(github.comments[0], "A later word.")
        await screen.press("enter")
        await screen.sees("round 2/4")
    assert [it.note for it in queries.get(world.store, objected).session.messages[2].responses] == [
        "author wrote:\nCallers [bold]check it."
    ]
