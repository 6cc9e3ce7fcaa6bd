from review_negotiator.core.usecases import proofs
from review_negotiator.core.usecases.post import prepare_post
from tests.support import manual
from tests.support.posting import objected, post, posted
from tests.support.proving import commanding, provable, record_comparison, record_run
from tests.support.scope import refusal
from tests.support.world import FIXED


def test_nothing_is_posted_while_proof_is_running(world, github):
    id = objected(commanding("Slow", "sleep 999"))
    proofs.prove(world.store, id)
    assert refusal(prepare_post, world.store, id).code == "turn_running"


def test_a_result_that_comes_after_the_post_is_posted_once(world, github):
    id = posted(github, provable())
    record_run(id, "F1", "failed")
    record_run(id, None, "failed")
    post(id)
    assert "tests fail" in github.reviews[1]["body"].lower()
    assert github.threads[0][-1]["body"].endswith("Its reproduction: reproduced.")
    record_run(id, "F1", "failed")
    assert prepare_post(world.store, id).is_empty


def test_a_thread_stays_open_while_its_reproduction_fails(world, github):
    id = posted(github, provable())
    github.push({"calc.py": "# guarded\n"})
    manual.reply(id, fixed=["F1"])
    record_run(id, "F1", "failed")
    manual.review(id, "approve", rulings={"F1": "resolved"})
    post(id)
    assert not github.resolved
    github.push({"calc.py": FIXED})
    manual.reply(id, fixed=["F1"])
    record_run(id, "F1", "passed")
    manual.review(id, "approve", rulings={"F1": "resolved"})
    post(id)
    assert github.resolved and github.threads[0][-1]["body"].endswith("Its reproduction: failed, now passes.")


def test_a_result_that_changes_back_is_posted_again(world, github):
    id = posted(github)
    for result in ("passed", "failed", "passed"):
        record_run(id, None, result)
        post(id)
    assert len(github.reviews) == 4 and "tests pass" in github.reviews[-1]["body"]


def test_a_resolved_thread_is_opened_again_when_a_later_run_still_fails(world, github):
    record_run(id := objected(provable()), "F1", "failed")
    post(id)
    github.push({"calc.py": "# guarded\n"})
    manual.reply(id, fixed=["F1"])
    manual.review(id, "approve", rulings={"F1": "resolved"})
    post(id)
    assert github.resolved
    record_run(id, "F1", "failed")
    post(id)
    assert not github.resolved and github.threads[0][-1]["body"].endswith("Its reproduction: still fails.")


def test_a_comparison_that_ends_after_the_post_is_posted_once(world, github):
    record_run(id := objected(provable(replacement="return a // b")), "F1", "failed")
    record_comparison(id, "on_base", "passed")
    post(id)
    assert "passes on main, fails here" in github.threads[0][0]["body"]
    record_comparison(id, "with_replacement", "failed")
    post(id)
    assert "still fails with the suggested fix" in github.threads[0][-1]["body"]
    assert prepare_post(world.store, id).is_empty
