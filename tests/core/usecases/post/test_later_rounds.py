from review_negotiator.core.usecases import moves
from tests.support import manual
from tests.support.model_server import finding, says
from tests.support.posting import post, posted
from tests.support.scope import refusal

DOCSTRING = finding("No docstring", line=1, quote="def divide")


def withdrawn_in_round_two(github):
    id = posted(github)
    manual.reply(id, pushback={"F1": "Callers check it."})
    manual.review(id, "approve", rulings={"F1": "withdrawn"})
    return id


def test_a_later_round_replies_resolves_what_is_settled_and_adds_what_is_new(world, github):
    github.viewer = github.author
    github.push({"new.py": "x = 1\n"})
    id = posted(github, finding(), DOCSTRING)
    manual.reply(id, pushback={"F1": "Callers check it.", "F2": "It is plain."})
    manual.review(
        id,
        findings=[finding("Slow", file="new.py", line=1, quote="x = 1")],
        rulings={"F1": "upheld", "F2": "withdrawn"},
    )
    post(id)
    (_, upheld), (first, withdrawn), (new,) = github.threads
    assert "Callers check it." in upheld["body"] and "F1 is upheld." in upheld["body"]
    assert "F2 is withdrawn." in withdrawn["body"] and github.resolved == {f"PRRT_{first['id']}"}
    assert "Slow" in new["body"]


def test_a_thread_that_may_not_be_resolved_still_gets_its_reply(world, github):
    github.may_resolve = False
    sent = post(withdrawn_in_round_two(github))
    assert (len(github.threads[0]), github.resolved) == (2, set()) and "F1" in sent.cautions[0]


def test_a_thread_that_a_person_opened_again_is_left_so(world, github):
    id = withdrawn_in_round_two(github)
    post(id)
    github.resolved.clear()
    assert post(id).is_empty and not github.resolved


def test_a_thread_that_the_author_resolved_is_opened_again_when_its_finding_is_upheld(world, github):
    id = posted(github)
    github.resolved.add(f"PRRT_{github.comments[0]['id']}")
    manual.reply(id, pushback={"F1": "No."})
    manual.review(id, rulings={"F1": "upheld"})
    post(id)
    assert not github.resolved


def test_a_reply_that_fails_says_how_to_finish(world, github):
    id = withdrawn_in_round_two(github)
    github.may_resolve = False
    github.after_write = lambda: github.failures.append((500, {}, {}))
    assert f"`negotiator post {id}` adds the rest" in refusal(post, id).message


def test_a_reply_that_fails_for_a_local_session_names_the_pull_request(world, github):
    github.viewer = github.author
    world.write("new.py", "x = 1\n")
    id = manual.objected()
    github.push({"new.py": "x = 1\n"})
    post(id, "7")
    manual.reply(id, pushback={"F1": "Callers check it."})
    manual.review(id, rulings={"F1": "upheld"})
    github.after_write = lambda: github.failures.append((500, {}, {}))
    assert f"`negotiator post {id} --pr {github.url}` adds the rest" in refusal(post, id, "7").message
    assert len(post(id, github.url).replies) == 1


def test_a_ruling_made_after_its_round_was_posted_is_posted_once(world, github):
    id = posted(github, max_rounds=1)
    moves.decide(world.store, id, "proposer", "We accept the risk.", "F1")
    post(id)
    assert post(id).is_empty and len(github.resolved) == 1
    (_, reply), (_, review) = github.comments, github.reviews
    assert "We accept the risk." in reply["body"] and "F1 overruled" in review["body"]


def test_a_deferral_and_a_comment_made_after_posting_are_posted_and_a_question_is_not(world, github):
    id = posted(github)
    world.codex.script(says("A private answer."))
    assert world.run("ask", id, "F1", "A private question?").code == 0
    moves.decide(world.store, id, "proposer", "Tracked in PAY-212.", "F1", defer=True)
    post(id)
    assert "F1 deferred" in github.reviews[-1]["body"] and "deferred it" in github.comments[-1]["body"]
    moves.comment(world.store, id, "calc.py", 1, "Name the arguments.")
    post(id)
    assert "Name the arguments." in github.reviews[-1]["body"] and post(id).is_empty
    assert not any("A private" in it["body"] for it in (*github.reviews, *github.comments))
