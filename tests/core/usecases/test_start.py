from tests.support.model_server import answers


def test_an_empty_change_is_refused_before_any_agent_runs(world):
    result = world.run("review", "--uncommitted", "--json")
    assert (result.code, result.json["error"], result.json["currentStatus"]) == (2, "nothing_to_review", None)
    assert world.codex.requests == []


def test_with_no_repository_the_question_is_the_plan(empty_world):
    empty_world.codex.script(answers("request_changes", "Use a queue."))
    result = empty_world.run("consult", "Queue or cron?", "--json")
    assert (result.code, result.json["kind"]) == (0, "plan")
    assert "Queue or cron?" in empty_world.codex.requests[0].text


def test_a_consult_with_no_change_keeps_its_excludes(world):
    world.codex.script(answers("approve"))
    session = world.run("consult", "Queue or cron?", "--uncommitted", "--exclude", "*.lock", "--json").json
    assert (session["kind"], session["exclude"]) == ("plan", ["*.lock"])
