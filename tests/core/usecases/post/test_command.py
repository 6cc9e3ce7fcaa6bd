import fcntl
import threading

import pytest

from review_negotiator.core.model.answer import Reply
from review_negotiator.core.usecases import replies
from review_negotiator.core.usecases.post import prepare_post, send_post
from tests.support import manual
from tests.support.model_server import answers, finding
from tests.support.posting import objected, post, posted
from tests.support.scope import refusal
from tests.support.world import FIXED, fingerprint, finish, until

TWO_FINDINGS = (finding(), finding("No docstring", line=1, quote="def divide"))


def test_an_argument_goes_from_a_review_through_the_threads_to_an_agreement(world, github):
    github.push({"new.py": "x = 1\n"})
    before = fingerprint(world.repo)
    world.request_changes("--pr", "7")
    assert "negotiator post" in world.run("wait").out
    asked = world.run("post", stdin="y\n")
    assert "Division by zero" in asked.err and asked.out == github.reviews[0]["html_url"] + "\n"

    github.push({"calc.py": FIXED})
    github.reply(github.comments[0], "It is guarded now.")
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))
    assert world.run("reply").code == 0
    assert "It is guarded now." in world.codex.requests[-1].text
    assert world.run("post", "--yes", "--json").json["posted"]
    assert [review["state"] for review in github.reviews] == ["COMMENTED", "COMMENTED"]
    assert "Agreed after 2 rounds" in github.reviews[1]["body"] and github.reviews[1]["commit_id"] == github.head
    assert "F1 is resolved." in github.threads[0][-1]["body"] and len(github.resolved) == 1
    assert fingerprint(world.repo) == before


def test_nothing_is_posted_without_a_yes(world, github):
    objected()
    assert [world.run("post", "--json", stdin=answer).json["error"] for answer in ("", "n\n")] == ["not_approved"] * 2
    assert github.reviews == []


def test_a_dry_run_only_shows_even_with_a_yes(world, github):
    objected(finding("Red\x1b[31m"))
    shown = world.run("post", "--dry-run", "--yes").out
    assert "On calc.py:2" in shown and "\x1b" not in shown and github.reviews == []


def test_posting_twice_adds_nothing_and_asks_nothing(world, github):
    post(objected())
    again = world.run("post", "--json").json
    assert (again["posted"], again["url"]) == (False, github.reviews[0]["html_url"])
    assert (len(github.reviews), len(github.comments)) == (1, 1)


def test_two_posts_at_once_add_one_review(world, github):
    prepared = prepare_post(world.store, objected())
    senders = [threading.Thread(target=send_post, args=[world.store, prepared]) for _ in range(2)]
    for sender in senders:
        sender.start()
    for sender in senders:
        sender.join()
    assert len(github.reviews) == 1


def test_a_post_that_was_killed_is_finished_with_no_duplicate(world, github):
    id = posted(github, *TWO_FINDINGS)
    manual.reply(id, pushback={"F1": "No.", "F2": "No."})
    manual.review(id, "approve", rulings={"F1": "withdrawn", "F2": "withdrawn"})
    arrived = []

    def kill_it_halfway():
        arrived.append(True)
        if len(arrived) == 3:  # the review, and the first thread's resolution and reply
            posting.kill()

    github.after_write = kill_it_halfway
    posting = world.spawn("post", "--yes")
    assert finish(posting).code < 0
    post(id)
    assert (len(github.reviews), [len(thread) for thread in github.threads], len(github.resolved)) == (2, [2, 2], 2)


def test_a_review_that_is_still_on_its_way_after_a_kill_holds_up_the_next_post(world, github):
    objected()
    held = []

    def kill_it_and_try_the_lock():
        posting.kill()
        posting.wait()
        with (world.state / "post.lock").open() as lock, pytest.raises(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        held.append(True)

    github.after_write = kill_it_and_try_the_lock
    posting = world.spawn("post", "--yes")
    assert finish(posting).code < 0
    until(lambda: held, seconds=10)


def test_a_round_with_no_review_is_never_posted(world, github):
    id = objected()
    manual.reply(id, pushback={"F1": "No."})
    assert "`negotiator review --pr 7`" in refusal(post, id).message and github.reviews == []


def test_a_plan_is_not_posted(world):
    assert refusal(post, manual.agreed(plan="# Plan\n"), "7").code == "bad_input"


def test_another_session_must_name_its_pull_request(world):
    assert "--pr" in refusal(post, manual.objected()).message


def test_a_work_tree_is_posted_on_a_head_with_the_same_content_that_the_clone_lacks(world, github):
    world.write("new.py", "x = 1\n")
    id = manual.objected()
    assert refusal(post, id, "7").code == "head_moved"
    head = github.push({"new.py": "x = 1\n"})
    post(id, "7")
    assert (github.reviews[0]["commit_id"], len(github.comments)) == (head, 1)


def test_a_head_that_moved_is_refused_with_a_step_that_works(world, github):
    id = objected()
    github.push({"calc.py": FIXED}, force=True)
    refused = refusal(post, id)
    assert (refused.code, github.reviews) == ("head_moved", []) and f"`negotiator reply {id}`" in refused.message
    replies.reply(world.store, id, Reply())
    manual.review(id, "approve", rulings={"F1": "resolved"})
    assert post(id).review.commit == github.head


def test_a_push_between_the_question_and_the_yes_is_refused(world, github):
    prepared = prepare_post(world.store, objected())
    github.push({"calc.py": FIXED})
    assert (refusal(send_post, world.store, prepared).code, github.reviews) == ("head_moved", [])
