"""What a person leaves out, rewords and adds, and what stays private."""

import os

import pytest

from review_negotiator.core.model.post_draft import PostDraft, Words
from review_negotiator.core.usecases import moves, personal
from review_negotiator.core.usecases.post import prepare_post
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual, specs
from tests.support.model_server import answers, finding
from tests.support.posting import all_posted, objected, post, posted
from tests.support.scope import refusal
from tests.support.world import BUGGY

FALSE_ALARM = finding("A false alarm", "blocker", line=1, quote="def divide")
THANKS = Words(text="Thanks.", occasion="")


def test_a_finding_that_was_overruled_or_withdrawn_stays_private_with_the_reason_and_the_summary(world, github):
    id = manual.start(scope=Scope(pull_request="7"))
    manual.review(id, findings=[FALSE_ALARM, finding(), finding("A second alarm")])
    manual.reply(id, pushback={"F2": "A private doubt.", "F3": "A private objection."})
    manual.review(id, summary="The alarm matters most.", rulings={"F2": "upheld", "F3": "withdrawn"})
    moves.decide(world.store, id, "proposer", "A private reason.", "F1")
    assert "The alarm matters most." in world.run("post", "--dry-run", "--keep-summary").out
    post(id)
    assert "## 1 finding open: 1 major" in github.reviews[0]["body"] and len(github.comments) == 1
    assert not any(word in all_posted(github) for word in ("alarm", "private", "overruled"))
    assert post(id).is_empty


def test_a_ruling_that_was_taken_back_before_the_post_stays_private(world, github):
    id = objected(finding(file=None, line=None, quote=None))
    moves.decide(world.store, id, "proposer", "A private reason.", "F1")
    moves.decide(world.store, id, "reviewer", "A private change of mind.", "F1")
    post(id)
    github.push({"new.py": "x = 1\n"})
    manual.reply(id, disposition="revised")
    manual.review(id, rulings={"F1": "upheld"})
    post(id)
    assert "F1 is upheld." in github.reviews[1]["body"] and "private" not in all_posted(github)


def test_a_ruling_on_a_posted_finding_that_was_taken_back_is_not_posted(world, github):
    id = posted(github)
    moves.decide(world.store, id, "proposer", "A private reason.", "F1")
    moves.decide(world.store, id, "reviewer", "It stands.", "F1")
    review, reply = prepare_post(world.store, id).texts
    assert reply.markdown == "A person upheld it: It stands." and "private" not in review.markdown


def test_the_words_that_were_reworded_are_not_posted_when_the_reviewer_repeats_them(world, github):
    id, draft = objected(), PostDraft().with_finding("F1", text="Guard it\n\nPlease.")
    post(id, draft=draft)
    manual.reply(id, pushback={"F1": "No."})
    manual.review(id, findings=[finding()])
    texts = " ".join(text.markdown for text in prepare_post(world.store, id, draft=draft).texts)
    assert "F1 still stands" in texts and "b is 0" not in texts


def test_a_reworded_requirement_is_posted_without_the_reviewers_note(world, github):
    id = specs.started(scope=Scope(pull_request="7"))
    specs.posted_by_hand(id, specs.checks("request_changes", specs.DIVIDES, specs.LACKS_ZERO | {"note": "Sloppy."}))
    body = prepare_post(world.store, id, draft=PostDraft().with_finding("F1", text="Guard it")).review.body
    assert "Guard it" in body and "Sloppy" not in body


def test_a_finding_that_is_reworded_before_it_gets_a_thread_can_be_waived_there(github):
    id = objected()
    github.failures.append((422, {}, {}))
    post(id)
    manual.reply(id, pushback={"F1": "No."})
    manual.review(id, rulings={"F1": "upheld"})
    post(id, draft=PostDraft().with_finding("F1", text="Guard it"))
    github.reply(github.comments[0], "/defer Later.", "maintainer")
    assert manual.reply(id, "Go on.", disposition="pushback").blockers == []


def test_an_approval_can_be_given_again_after_a_rebase_has_dismissed_it(world, github):
    id, approval = manual.agreed(scope=Scope(pull_request="7")), PostDraft(round=1, event="approve")
    post(id, draft=approval)
    github.reviews[0]["state"] = "DISMISSED"
    assert prepare_post(world.store, id, draft=approval).review.event == "approve"
    github.rebase({"other.py": "y = 1\n"}, {"calc.py": BUGGY})
    world.codex.script(answers("approve"))
    assert world.run("review", "--pr", "7", "--json").json["round"] == 2
    assert world.run("post", "--yes", "--event", "approve", "--json").json["posted"]


def test_a_finding_stays_left_out_until_it_is_put_back(world, github):
    objected(finding(), FALSE_ALARM)
    assert "Not posted: F2 is left out." in world.run("post", "--without", "f2", stdin="y\n").err
    assert not world.run("post", "--yes", "--json").json["posted"] and "alarm" not in all_posted(github)
    world.run("post", "--with", "F2", "--yes")
    assert ["alarm" in thread[0]["body"] for thread in github.threads] == [False, True]


def test_an_inline_comment_does_not_repeat_what_github_shows(world, github):
    (comment,) = prepare_post(world.store, objected()).texts[1:]
    assert comment.markdown == "**F1 major: Division by zero**\n\n> It fails when b is 0."


def test_an_empty_file_is_not_taken_for_a_summary(world, github):
    objected()
    refused = world.run("post", "-F", "-", "--yes", stdin="\r\n")
    assert (refused.code, github.reviews) == (2, []) and "is empty" in refused.err


def test_a_finding_is_put_back_even_if_nothing_is_due(world, github):
    id = posted(github)
    for flag, is_left_out in (("--without", True), ("--with", False)):
        assert world.run("post", flag, "F1", "--yes").code == 0
        assert personal.post_draft(world.store, id).of("F1").is_left_out == is_left_out


def test_a_declined_post_leaves_only_its_omissions_for_the_next(world, github):
    objected(finding(), finding("An auth bypass", line=1, quote="def divide"))
    declined = world.run("post", "--without", "F2", "--keep-summary", "-m", "A rant.", stdin="n\n")
    assert declined.code == 2 and "A rant." in declined.err and "My position." in declined.err
    assert world.run("post", "--yes").code == 0
    assert [text for text in ("A rant.", "My position.", "auth bypass") if text in all_posted(github)] == []


def test_an_approval_and_its_summary_are_sent_once_and_a_declined_one_never(world, github):
    post(id := objected())
    assert world.run("post", "--event", "approve", stdin="n\n").code == 2
    assert not world.run("post", "--yes", "--json").json["posted"]
    for _ in range(2):
        sent = world.run("post", "--event", "APPROVE", "-F", "-", "--yes", stdin="\ufeffShip <it>.\r\n")
    assert "already posted" in sent.err and [review["state"] for review in github.reviews] == ["COMMENTED", "APPROVED"]
    assert "\n\nShip &lt;it&gt;.\n\n## 1 finding open" in github.reviews[1]["body"]
    manual.reply(id, pushback={"F1": "No."})
    manual.review(id, rulings={"F1": "upheld"})
    assert "Ship" not in prepare_post(world.store, id).review.body


@pytest.mark.parametrize("variable", ["CLAUDECODE", "GITHUB_ACTIONS"])
def test_neither_an_agent_nor_a_job_can_approve(world, github, monkeypatch, variable):
    id = manual.agreed(scope=Scope(pull_request="7"))
    monkeypatch.setenv(variable, "1")
    refused = refusal(post, id, None, PostDraft(round=1, event="approve"))
    assert "Only a person can approve" in refused.message and github.reviews == []


def test_a_verdict_on_ones_own_pull_request_is_refused_before_it_is_sent(world, github):
    github.viewer = github.author
    assert "is your own" in refusal(post, objected(), None, PostDraft(round=1, event="request-changes")).message
    assert github.reviews == []


def test_a_saved_approval_does_not_pass_on_to_the_next_round(world, github):
    id = manual.agreed(scope=Scope(pull_request="7"))
    personal.change_post_draft(world.store, id, lambda _: PostDraft(round=1, event="approve", summary=THANKS))
    github.push({"new.py": "x = 1\n"})
    manual.reply(id)
    manual.review(id, "approve")
    review = prepare_post(world.store, id).review
    assert review.event == "comment" and "Thanks." in review.body


def test_a_reply_of_ones_own_that_arrived_before_a_failure_is_not_sent_again(world, github):
    github.comment({"path": "calc.py", "line": 1, "body": "Why?"}, "colleague")
    id = objected()
    thread, reply = post(id).target.posted.threads[0], Words(text="/overrule Habit.", occasion="")
    personal.change_post_draft(world.store, id, lambda draft: draft.with_reply(thread.id, reply))
    assert "never counts as /overrule" in prepare_post(world.store, id).cautions[0]
    github.after_write = lambda: (502, {}, {})
    assert refusal(post, id).code == "github_failed"
    assert post(id).is_empty and len(github.threads[0]) == 2
    assert github.threads[0][1]["body"].startswith("<!--")  # so it is never read as a command


def test_a_comment_covers_its_range_unless_that_leaves_the_hunk(world, github):
    lines = [f"line_{number} = 0\n" for number in range(1, 11)]
    github.push({"long.py": "".join(lines)}, ref="refs/heads/main")
    world.git("update-ref", "refs/pull/7/head", "main", cwd=github.bare)
    github.push({"long.py": "".join(["line_1 = 1\n", *lines[1:]])})
    id = manual.agreed(scope=Scope(pull_request="7"))
    assert [
        world.run("comment", f"long.py:{typed}", "-m", "Shorter?").code for typed in ("1-3", "3-6", "3-1", "9-11")
    ] == [0, 0, 2, 2]
    within, beyond = prepare_post(world.store, id).review.comments
    assert (within.anchor.name, beyond.anchor.name) == ("long.py:1-3", "long.py:3")
    assert "line_3" not in within.body and "line_6 = 0" in beyond.body


@pytest.mark.parametrize("scope", [Scope(pull_request="7"), Scope()], ids=["its session", "a local one"])
def test_a_deadlock_on_someone_elses_pull_request_posts_no_pushback(world, github, scope):
    id = manual.objected(scope=scope, max_rounds=2)
    manual.reply(id, "A private message.", pushback={"F1": "A private doubt."})
    manual.review(id, rulings={"F1": "upheld"})
    texts = " ".join(text.markdown for text in prepare_post(world.store, id, "7").texts)
    assert "reviewer's final position" in texts and "private" not in texts


def test_a_reworded_reply_is_not_sent_for_the_news_of_a_later_round(world, github):
    id = posted(github)
    manual.reply(id, pushback={"F1": "No."})
    session = manual.review(id, rulings={"F1": "upheld"})
    draft = PostDraft().with_finding("F1", update=Words.on_the_round(session, "Still broken.", "F1"))
    assert prepare_post(world.store, id, draft=draft).texts[-1].markdown == "Still broken."
    manual.reply(id, pushback={"F1": "Really."})
    manual.review(id, "approve", rulings={"F1": "withdrawn"})
    assert "F1 is withdrawn" in prepare_post(world.store, id, draft=draft).texts[-1].markdown


def test_a_finding_stays_left_out_in_the_session_that_inherits_it(world, github):
    personal.change_post_draft(world.store, objected(FALSE_ALARM), lambda it: it.with_finding("F1", is_left_out=True))
    heir = manual.review(manual.start(scope=Scope(pull_request="7")), rulings={"F1": "upheld"})
    os.environ["GITHUB_ACTIONS"] = "true"  # its advice then has no finding to name
    assert "alarm" not in prepare_post(world.store, heir.session_id).review.body


def test_a_finding_that_was_posted_as_less_severe_can_be_waived_there(world, github):
    id = objected(FALSE_ALARM)
    post(id, draft=PostDraft().with_finding("F1", severity="major"))
    github.reply(github.comments[0], "/defer Later.", "maintainer")
    assert world.run("review", "--pr", "7", "--json").json["settled"]
