"""Questions about a line that has no finding."""

import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.core.usecases import export, queries, questions
from tests.support import manual
from tests.support.model_server import says


def test_a_question_on_a_line_shows_the_hunk_and_changes_nothing(world):
    id = manual.agreed()
    before = queries.get(world.store, id).session
    world.codex.script(says("Nobody does."), says("Still nobody."))
    answer = world.run("ask", "calc.py:1", "Who calls this?", "--json").json
    assert (answer["answer"], answer["finding"], answer["place"]) == (
        "Nobody does.",
        None,
        {"file": "calc.py", "line": 1},
    )
    assert "2 -    pass\n2 +    return a / b" in world.codex.requests[0].text

    assert "Codex on calc.py:2\n│     return a / b\nStill nobody." in world.run("ask", "calc.py:2", "Are you sure?").out
    assert "Answer: Nobody does." in world.codex.requests[1].text
    assert "Who calls this?" in world.run("show").out
    view = queries.get(world.store, id)
    assert view.session == before and "Who calls" not in export.export(world.store, view, "markdown")


def test_a_models_reasoning_is_no_part_of_its_answer(world):
    manual.agreed()
    world.codex.script(says("<think>Perhaps nobody, or"), says("<think>Hm.</think>\nNobody does."))
    assert world.run("ask", "calc.py:1", "Who calls this?", "--json").json["answer"] == "Nobody does."


@pytest.mark.parametrize(
    ("about", "problem"),
    [("calc.py:3", "no line 3"), ("gone.py:1", "no text file"), (".env:1", "no text file"), ("calc.py", "FILE:LINE")],
)
def test_a_question_on_a_line_that_was_not_reviewed_is_refused(world, about, problem):
    world.write(".env", "PASSWORD=hunter2hunter2\n")
    with pytest.raises(Refusal, match=problem):
        questions.ask(world.store, manual.agreed(), about, "Why?")
