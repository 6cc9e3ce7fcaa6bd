"""A session whose content is not the work tree."""

from review_negotiator.core.usecases import queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import Gate
from tests.support.screen import NARROW, dashboard, key, use_editor
from tests.support.slow_github import held, reads_of_the_pull_request
from tests.support.world import FIXED


def staged_session(world):
    world.git("add", world.write("new.py", "1\n"))
    return manual.objected(scope=Scope(staged=True))


async def test_the_status_bar_names_a_commit_and_its_subject_line(world):
    async with dashboard(manual.objected(scope=Scope(commit="HEAD"))) as screen:
        assert f"commit {world.git('rev-parse', 'HEAD')[:8]}  A commit" in screen.rows[0]


async def test_the_key_that_edits_says_why_it_cannot_on_a_commit(world):
    editor_runs = use_editor(world)
    async with dashboard(manual.objected(scope=Scope(commit="HEAD"))) as screen:
        await screen.press("e")
        await screen.sees("This session reviews a commit, not your work tree")
    assert editor_runs() == []


async def test_auto_says_that_it_stages_its_edits(world):
    async with dashboard(staged_session(world)) as screen:
        await screen.press("a")
        await screen.sees("Start (enter)")
        assert "Its edits are staged." in screen.app.screen.query_one(".dialog Static").content.plain


async def test_the_reply_says_where_a_fix_must_be(world):
    async with dashboard(staged_session(world), NARROW) as screen:
        await screen.press("r")
        await screen.sees("A fix must be staged.", without="other commit")


async def test_a_reply_sends_the_commit_that_the_person_names(world):
    id = manual.objected(scope=Scope(commit=world.git("rev-parse", "HEAD")))
    fix = world.commit({"calc.py": FIXED})
    world.codex.script(Gate())
    async with dashboard(id, NARROW) as screen:
        await screen.press("f", "r", "H", "x", "enter")
        await screen.sees("'x' is not a commit here")
        await screen.burst(map(key, ["ctrl+u", *"feature", "enter"]))
        await screen.sees("This sends feature")
        await screen.sees(f"Commit: {fix[:8]}", "Changed since round 1: 1 file")
        await screen.press("enter")
        await screen.sees("round 2/4")
    assert queries.get(world.store, id).session.snapshot.head == fix


async def test_looking_over_a_reply_fetches_a_pull_request_once_while_the_keys_work(world, github):
    github.viewer = github.author
    id = manual.objected(scope=Scope(pull_request="7"))
    pushed = github.push({"calc.py": FIXED})
    github.requests.clear()
    async with dashboard(id) as screen:
        with held(github):
            await screen.press("f", "ctrl+s", "ctrl+s", "m", *"Pushed.")
            await screen.sees("Fetching the pull request", "Pushed.", "Nothing was sent")
        await screen.sees(f"Commit: {pushed[:8]}")
    assert len(reads_of_the_pull_request(github)) == 2  # for its head, and for its threads
