import json

import pytest

from tests.support.model_server import answers, finding, says
from tests.support.outcomes import failed

APPROVAL = json.dumps(answers("approve").structured)


@pytest.mark.parametrize(
    ("step", "told", "kept"),
    [
        (says(None), "There was no answer", ""),
        (says(APPROVAL[:30]), "does not fit the schema", APPROVAL[:30]),
        (answers("approve", findings=[finding()]), "blocking findings stay open", "Division by zero"),
        (answers("request_changes"), "no finding is open", "request_changes"),
        (answers("approve", rulings={"F7": "resolved"}), "There is no finding F7", "F7"),
        (answers("approve", findings=[finding(str(n), "nit") for n in range(201)]), "more than 200 findings", "nit"),
    ],
    ids=["no message", "cut off", "approves a blocker", "objects to nothing", "unknown id", "too many findings"],
)
def test_an_unusable_answer_fails_the_turn_after_one_retry(world, step, told, kept):
    world.codex.otherwise = step
    error = failed(world.run("review", "--json"))
    _, retry = world.codex.requests
    assert error["code"] == "bad_answer" and told in retry.text and kept in error["raw_answer"]


def test_a_good_second_answer_or_one_in_a_fence_is_accepted(world):
    world.codex.script(says("Sure."), says(f"```json\n{APPROVAL}\n```"))
    assert world.run("review").code == 0


def test_an_approval_with_prose_around_it_is_never_an_agreement(world):
    world.codex.otherwise = says(
        f"I could not review this; do not merge. The format would be:\n```json\n{APPROVAL}\n```"
    )
    error = failed(world.run("review", "--json"))
    _, retry = world.codex.requests
    assert error["code"] == "bad_answer" and "JSON object alone" in retry.text


def test_an_objection_after_thinking_and_a_sentence_is_used_at_once(world):
    objection = json.dumps(answers("request_changes", findings=[finding()]).structured)
    world.codex.script(says(f"<think>Perhaps {APPROVAL}.</think>\nI read it all.\n{objection}"))
    result = world.run("review", "--json")
    assert (result.code, len(result.json["findings"]), len(world.codex.requests)) == (10, 1, 1)
    assert "I read it all." in result.err


def test_an_endless_fence_holds_up_nothing(world):
    world.codex.script(says("```json\n" + " " * 900_000), answers("approve"))
    assert world.run("review").code == 0


def test_each_prompt_describes_the_answer_for_a_server_that_ignores_the_schema(world):
    proposal = {"summary": "No.", "responses": [{"finding": "F1", "disposition": "pushback", "note": "b > 0."}]}
    world.codex.script(says("Sure."), answers("request_changes", findings=[finding()]))
    world.codex.script(says("Sure."), says(json.dumps(proposal)), answers("approve", rulings={"F1": "withdrawn"}))
    assert world.run("review", "--auto", "--proposer", "codex").code == 0
    for request in world.codex.requests:
        prompt = request.body["input"][-1]["content"][-1]["text"]
        assert json.loads(prompt.splitlines()[-1]) == request.body["text"]["format"]["schema"]
