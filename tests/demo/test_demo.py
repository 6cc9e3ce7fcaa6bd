from review_negotiator.core import turn_control
from review_negotiator.core.model.answer import Reply
from review_negotiator.core.usecases import moves, queries, questions, replies, scheduling
from review_negotiator.demo import workspace


def test_the_demo_plays_through_with_a_real_proof_and_no_agent_or_sandbox(empty_world):
    for name in ("codex", "claude", "gemini"):
        (empty_world.bin / name).unlink()
    empty_world.configure("notify = 'touch ~/notified'")
    result = empty_world.run("demo", "--no-tui")
    assert result.code == 0
    assert all(text in result.out for text in ("scripted", "QUOTE NOT FOUND", "Agreed after 2 rounds; F3 deferred"))
    assert all(text in result.out for text in ("with no sandbox", "One order was charged 2 times", "now passes"))
    assert "could not run" not in result.out
    assert not empty_world.state.exists()  # it keeps a store of its own
    assert not (empty_world.home / "notified").exists()


def test_the_scripted_reviewer_takes_a_question_waivers_and_a_comment(empty_world):
    (empty_world.bin / "codex").unlink()
    with workspace.temporary_session() as (store, view):
        queries.wait(store, scheduling.start_review(store, view.id))
        question = questions.ask(store, view.id, "F1", "Why?")
        list(turn_control.follow(store, question.id))
        assert "I follow a script" in turn_control.get(store, question.id).job.answer
        for id in ("F1", "F2"):
            moves.decide(store, view.id, "proposer", "Later.", id, defer=True)
        moves.comment(store, view.id, "README.md", 1, "Say more.")
        replies.reply(store, view.id, Reply(disposition="revised"))
        session = queries.wait(store, scheduling.start_review(store, view.id)).session
    assert [finding.id for finding in session.blockers] == ["F5"] and session.current_review
