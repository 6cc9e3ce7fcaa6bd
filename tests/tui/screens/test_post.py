"""Taking the argument to a pull request, and its threads' replies back."""

import pytest

from review_negotiator.core.usecases import moves, post, queries
from review_negotiator.core.usecases.post import prepare_post
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import Gate, finding
from tests.support.posting import all_posted
from tests.support.screen import NARROW, dashboard, key, use_editor
from tests.support.slow_github import held


@pytest.fixture
def objected(github):
    return manual.objected(finding("No [bold]guard"), scope=Scope(pull_request="7"))


async def test_a_round_is_shown_and_then_posted_on_a_yes(github, objected):
    async with dashboard(objected, NARROW) as screen:
        await screen.sees("You are reviewing author's pull request", "yours to post", "P post", without="f fixed")
        await screen.press("P")
        await screen.sees(f"Post on {github.url}?", "a review with 1 inline comment", "y yes, post it")
        await screen.press("enter", "tab", "G")
        await screen.sees("On calc.py:2")
        await screen.idle()
        assert github.reviews == []
        await screen.press("y", "y")
        await screen.sees("Posted a review", "author's move", "r reviews what author has pushed")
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
        await screen.sees("F1 replied", "author wrote:", "Callers [bold]check it.", "⏎ sends")
        github.reply(github.comments[0], "A later word.")
        await screen.press("enter")
        await screen.sees("round 2/4")
    assert [it.note for it in queries.get(world.store, objected).session.messages[2].responses] == [
        "author wrote:\nCallers [bold]check it."
    ]


async def test_edits_survive_a_quit_and_the_preview_is_what_is_sent(world, github):
    id = manual.objected(finding(), finding("A false alarm"), scope=Scope(pull_request="7"))
    moves.comment(world.store, id, "calc.py", 1, "Name them.", "nit")
    async with dashboard(id) as screen:
        await screen.press("P")
        await screen.sees("3 inline comments")
        keys = ["v", "v", "j", "e", *"Thanks.", "enter", "j", "j", "s", "e", *" Guard it.".replace(" ", "_"), "enter"]
        await screen.burst(map(key, [*keys, "j", "x", "j", "e", "!", "ctrl+q"]))
    async with dashboard(id) as screen:
        await screen.press("P")
        await screen.sees("a request for changes with 2 inline comments", "Thanks.", "F1 minor", "Name them.!")
        previewed = [text.markdown for text in prepare_post(world.store, id).texts]
        shown = "\n".join(previewed).replace("&#8203;", "")
        assert all(line[:70] in screen.text for line in shown.splitlines())
        await screen.press("y")
        await screen.sees("Posted a request for changes")
    assert [it["body"].partition("\n\n")[2] for it in github.reviews + github.comments] == previewed
    assert github.reviews[0]["state"] == "CHANGES_REQUESTED" and "false alarm" not in all_posted(github)
    first = queries.get(world.store, id).session.findings[0]
    assert "Guard" in github.comments[0]["body"] and (first.severity, first.body) == ("major", "It fails when b is 0.")


async def test_a_finding_with_a_secret_can_be_reworded_in_the_editor_and_then_posted(world, github):
    id = manual.objected(finding(body="It logs scripted-github-token."), scope=Scope(pull_request="7"))
    use_editor(world, "file.write_text('It logs the token\\n\\nMask it.')")
    async with dashboard(id) as screen:
        await screen.press("P")
        await screen.sees("the value of GH_TOKEN", without="yes, post it")
        await screen.press("j", "j", "j", "e", "ctrl+g")
        await screen.sees("**F1 major: It logs the token**", without="the value of GH_TOKEN")
        await screen.press("enter", "y")
        await screen.sees("Posted a review")
    assert "scripted-github-token" not in all_posted(github)


async def test_a_thread_is_shown_under_its_line_and_a_reply_and_a_range_go_with_the_next_post(world, github):
    thread = github.comment({"path": "calc.py", "line": 1, "body": "Why [bold]a\u202e?"}, "colleague")
    id = manual.agreed(scope=Scope(pull_request="7"))
    async with dashboard(id, NARROW) as screen:
        await screen.press(")")
        await screen.sees("colleague", "Why [bold]a<U+202E>?", "c reply")
        assert "def divide" in screen.rows[next(n for n, row in enumerate(screen.rows) if "Thread" in row) - 1]
        await screen.burst(map(key, ["c", *"Habit.", "enter"]))
        await screen.sees("Your reply · not posted")
        await screen.press("k", "J", "J", "c")
        await screen.sees("Comment on calc.py:1-2")
        await screen.burst(map(key, [*"Shorter?", "enter"]))
        await screen.sees("raised by you · calc.py:1-2")
        await screen.press("P")
        await screen.sees("1 inline comment and a reply in 1 thread")
        assert len(github.comments) == 1
        await screen.press("y")
        await screen.sees("Posted a review", without="not posted")
    _, comment, reply = github.comments
    assert (comment["start_line"], comment["line"]) == (1, 2)
    assert reply["in_reply_to_id"] == thread["id"] and reply["body"].endswith("Habit.")


async def test_the_thread_keys_visit_every_thread_and_wrap_around(github):
    for line, author in ((1, "first"), (1, "second"), (2, "third")):
        github.comment({"path": "calc.py", "line": line, "body": "Why?"}, author)
    async with dashboard(manual.agreed(scope=Scope(pull_request="7"))) as screen:
        await screen.sees("third")
        visited = []
        for name in "))))(((":
            await screen.press(name)
            visited.append(screen.pane("diff").thread_at_cursor.remarks[0].author)
    assert visited == ["first", "second", "third", "first", "third", "second", "first"]


async def test_the_preview_hides_a_zero_width_space_only_where_the_forge_does(github):
    body = "Ask @ann about #9.\n\nA \\` and `a&#8203;b`.\n\n```\n`` c&#8203;d\n```\n\nSee #10."
    async with dashboard(manual.objected(finding(body=body), scope=Scope(pull_request="7"))) as screen:
        await screen.press("P")
        await screen.sees("PR #7", "Ask @ann about #9.", "a&#8203;b", "c&#8203;d", "See #10.", "zero-width spaces")
        await screen.press("y")
        await screen.sees("Posted a review")
    assert "Ask @&#8203;ann about #&#8203;9." in github.comments[0]["body"]


async def test_a_zoom_gives_the_preview_the_whole_width(github, objected):
    async with dashboard(objected) as screen:
        await screen.press("P")
        await screen.sees("On calc.py:2")
        await screen.press("j", "tab", "+")
        await screen.sees(without="Checklist")
        assert screen.pane("post").outer_size.width == screen.app.size.width
        await screen.press("e")
        await screen.sees("Your summary")
