"""The form that starts a session."""

import pytest

from review_negotiator.core.usecases import queries, start
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import answers
from tests.support.screen import BOUND_KEYS, NARROW, click, dashboard, key
from tests.support.slow_github import reads_of_the_pull_request
from tests.support.terminal import Terminal
from tests.support.world import FIXED


async def test_the_form_starts_the_review_that_it_previewed(world):
    world.write("new.py", "1\n")
    world.codex.script(answers("approve"))
    async with dashboard(size=NARROW) as screen:
        await screen.press("n")
        await screen.sees("feature against main", "calc.py", "with Codex")
        await screen.press("enter", *"HEA")
        await screen.sees("'HEA' is not a commit")
        await screen.press("D", "tab", "tab", *"My case.")
        await screen.sees("(1 file, +1 −0)")
        assert queries.listing(world.store, None)[1] == 0
        await screen.press("enter")
        await screen.sees("Agreed after 1 round")
    session = queries.find(world.store, None).session
    assert (session.base_ref, session.rounds[0].proposal.body) == ("HEAD", "My case.")


async def test_the_form_continues_the_branchs_session_with_the_changed_work(world):
    id = manual.objected()
    world.write("calc.py", FIXED)
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))
    async with dashboard(size=NARROW) as screen:
        await screen.press("n")
        await screen.sees(f"Continuing session {id} with round 2")
        await screen.press("ctrl+s")
        await screen.sees("Agreed after 2 rounds")
    assert queries.listing(world.store, None)[1] == 1


async def test_the_form_calls_no_model_if_nothing_has_changed_and_keeps_the_unsent_message(world):
    id = manual.agreed()
    async with dashboard(size=NARROW) as screen:
        await screen.press("n", "enter", "tab", "tab", *"Hm.")
        await screen.sees(f"Showing session {id}", "Your message is not sent")
        await screen.press("enter")
        await screen.sees("round 1/4  agreed")
        await screen.press("escape", "n")
        await screen.sees("Hm.")
    assert queries.get(world.store, id).turns == []


async def test_a_new_session_inherits_and_the_old_one_stops_asking_for_attention(world):
    old = manual.objected()
    world.codex.script(answers("request_changes", rulings={"F1": "upheld"}))
    async with dashboard() as screen:
        await screen.press("n")
        await screen.sees("^n starts a new session instead")
        await screen.press("ctrl+n")
        await screen.sees("as you asked", f"Inherits {old} F1 Division by zero")
        await screen.press("ctrl+s")
        await screen.sees("your move", f"inherited from {old} F1")
        new = queries.find(world.store, None).id
        await screen.press("escape")
        await screen.sees("▸ 1")
        await screen.press("h", "j")
        await screen.sees(f"taken over by {new}")
        assert screen.text.count("your move") == screen.text.count(f"· └ {old}") == 1
        await screen.press("enter")
        await screen.sees(f"taken over by {new} F1", f"now in {new}")


async def test_the_form_starts_a_consult_on_a_plan(world):
    world.write("plan.md", "Drop it.\n")
    world.codex.script(answers("approve"))
    async with dashboard() as screen:
        await screen.press("n", "down", "down", "left", "enter", *"plan.md", "tab", *"Wise?", "ctrl+s")
        await screen.sees("Advice given", "1   Drop it.")


async def test_the_form_says_so_when_its_folder_has_gone(empty_world):
    async with dashboard() as screen:
        empty_world.repo.rmdir()
        await screen.press("n")
        await screen.sees("Was it moved or deleted?")


async def test_every_printable_key_is_text_in_a_field(world):
    async with dashboard() as screen:
        await screen.press("c", "tab", *BOUND_KEYS)
        await screen.until(lambda: screen.app.focused.value == BOUND_KEYS)


@pytest.mark.parametrize(
    ("keys", "previewed"),
    [
        (["right"], "staged on feature against HEAD"),
        (["tab", "left", "left", "enter", *"main.."], "commits of feature"),
        (["down", "down", "right", "right"], "“A commit” against its parent"),
        (["enter", "tab", *"'a b.py'"], "only a b.py (1 file"),
    ],
    ids=["staged", "range", "consult", "paths"],
)
async def test_the_form_previews_the_chosen_source(world, keys, previewed):
    world.git("add", world.write("a b.py", "1\n"))
    async with dashboard() as screen:
        await screen.burst(map(key, ["n", *keys]))
        await screen.sees(previewed)


async def test_a_source_is_chosen_with_a_click_and_started(world):
    world.codex.script(answers("approve"))
    async with dashboard(size=NARROW) as screen:
        await screen.press("n", "enter", "x")
        y = next(y for y, row in enumerate(screen.rows) if "Source" in row)
        await screen.burst(click(screen.rows[y].index("commit"), y))
        await screen.sees("any other commit")
        await screen.press("enter", "enter")
        await screen.sees("round 1/4", f"commit {world.git('rev-parse', 'HEAD')[:8]}")


async def test_the_preview_warns_of_a_setting_that_is_ignored(world):
    world.write(".negotiator.toml", "max_rounds = 2\n")
    async with dashboard() as screen:
        await screen.press("n")
        await screen.sees("! ", ".negotiator.toml")
        assert start.preview(world.store, Scope()).warnings[0][:60] in screen.text


async def test_a_pull_request_is_fetched_once_however_many_words_are_typed(world, github):
    github.title = "[bold]Retry"
    async with dashboard() as screen:
        await screen.burst(map(key, ["n", "down", "down", "left", "left", "enter", *github.url]))
        await screen.sees("PR #7 “[bold]Retry”")
        await screen.press("tab", "tab", "?")
        await screen.app.workers.wait_for_complete()
    assert len(reads_of_the_pull_request(github)) == 1


def test_a_fetch_that_hangs_does_not_hold_up_quitting(world, github):
    github.push({"new.py": "1\n"})
    fetching = world.folder / "fetching"
    world.git("config", "--global", "credential.helper", f"!touch {fetching}; sleep 1000; :")
    with Terminal(["negotiator"], world.env, world.repo) as screen:
        screen.sees("No sessions")
        screen.send("n\x1b[D\r7")
        screen.until(fetching.exists)
        screen.sees("Fetching the pull request")
        screen.send("\x03")
        assert screen.exit_code() == 0
    assert b"Traceback" not in screen.output
