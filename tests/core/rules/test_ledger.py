"""When a finding is a new one, and when it is the same again."""

import pytest

from review_negotiator.core.model.answer import Reply
from review_negotiator.core.model.round import Response
from review_negotiator.core.usecases import queries, replies
from tests.support import manual
from tests.support.model_server import answers, finding
from tests.support.scope import refusal


def test_one_fault_in_two_places_is_two_findings(world):
    world.write("calc.py", "x = 1\ny = 2\nx = 1\n")
    cited = [finding(file=str(world.repo / "calc.py"), line=line, quote="x = 1") for line in (1, 3, 3)]
    findings = queries.get(world.store, manual.objected(*cited)).session.findings
    kept = [(raised.file, raised.line, raised.evidence, len(raised.history)) for raised in findings]
    assert kept == [("calc.py", line, "verified", 1) for line in (1, 3)]


def argue_a_round(world, raising):
    world.codex.script(answers("request_changes", findings=[raising]))
    session = world.run("reply", "--pushback", "F1=No.", "--json").json
    return [raised["id"] for raised in session["findings"]], session["stalled"]


def test_a_round_that_only_repeats_a_finding_has_stalled(world):
    manual.objected()
    assert argue_a_round(world, finding()) == (["F1"], True)
    assert "Round 2 stalled" in world.run("show").out


def test_a_new_finding_ends_a_stall(world):
    id = manual.objected()
    manual.reply(id, pushback={"F1": "No."})
    manual.review(id, findings=[finding()])
    assert argue_a_round(world, finding("Division by zero!")) == (["F1", "F2"], False)


def test_each_message_and_step_names_its_author(world):
    id = manual.objected()
    pushback = Response(finding="F1", disposition="pushback", note="Callers check.")
    replies.reply(world.store, id, Reply(responses=[pushback], author="claude"))
    manual.review(id, rulings={"F1": "upheld"}, author="claude")
    manual.reply(id, fixed=["F1"])

    session = queries.get(world.store, id).session
    (raised,) = session.findings
    assert [message.author for message in session.messages] == ["person", "codex", "claude", "claude", "person"]
    assert [step.author for step in raised.history] == ["codex", "claude", "claude", "person"]
    assert raised.raised_by == "codex"


@pytest.mark.parametrize("severities", [("nit", "blocker"), ("blocker", "nit")])
def test_an_approval_with_a_nit_and_a_blocker_on_the_same_point_is_unusable(world, severities):
    findings = [finding(severity=severity) for severity in severities]
    assert refusal(manual.review, manual.start(), "approve", findings=findings).code == "bad_answer"


def test_findings_on_one_point_that_say_different_things_are_all_kept(world):
    id = manual.objected()
    manual.reply(id, pushback={"F1": "No."})
    session = manual.review(id, findings=[finding() | {"body": body} for body in ("Zero.", "Overflow.")])
    assert [session.findings[0].history[-1].note, session.findings[1].body] == ["Zero.", "Overflow."]


def test_a_nit_that_is_raised_again_as_a_blocker_blocks(world):
    id = manual.objected(finding(severity="nit"))
    manual.reply(id, pushback={"F1": "No."})
    assert refusal(manual.review, id, "approve", findings=[finding(severity="blocker")]).code == "bad_answer"
