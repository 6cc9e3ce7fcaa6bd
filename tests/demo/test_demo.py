from review_negotiator.core import api
from review_negotiator.demo import stage


def test_the_demo_plays_through_without_an_agent(empty_world):
    for name in ("codex", "claude", "gemini"):
        (empty_world.bin / name).unlink()
    result = empty_world.run("demo", "--no-tui")
    assert result.code == 0
    assert all(text in result.out for text in ("scripted", "QUOTE NOT FOUND", "Agreed after 2 rounds; F3 deferred"))
    assert "Codex is not installed" in result.out and "passes" not in result.out
    assert not empty_world.state.exists()  # it keeps a store of its own


def test_the_scripted_reviewer_takes_a_question_waivers_and_a_comment(empty_world):
    (empty_world.bin / "codex").unlink()
    with stage.staged() as view:
        api.wait(api.run_turn(view.id))
        question = api.ask(view.id, "F1", "Why?")
        list(api.follow(question.id))
        assert "I follow a script" in api.get_aside(question.id).job.answer
        for id in ("F1", "F2"):
            api.decide(view.id, "proposer", "Later.", id, defer=True)
        api.comment(view.id, "README.md", 1, "Say more.")
        api.reply(view.id, api.Reply(disposition="revised"))
        session = api.wait(api.run_turn(view.id)).session
    assert [finding.id for finding in session.blockers] == ["F5"] and session.current_review
