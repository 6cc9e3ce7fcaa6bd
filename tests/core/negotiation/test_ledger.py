"""When a finding is a new one, and when it is the same again."""

from review_negotiator.core import api
from tests.support import by_hand
from tests.support.model_server import answers, finding


def test_one_fault_in_two_places_is_two_findings(world):
    world.write("calc.py", "x = 1\ny = 2\nx = 1\n")
    cited = [finding(file=str(world.repo / "calc.py"), line=line, quote="x = 1") for line in (1, 3, 3)]
    findings = api.get(by_hand.objected(*cited)).session.findings
    kept = [(raised.file, raised.line, raised.evidence, len(raised.history)) for raised in findings]
    assert kept == [("calc.py", line, "verified", 1) for line in (1, 3)]


def argue_a_round(world, raising):
    world.codex.script(answers("request_changes", findings=[raising]))
    session = world.run("reply", "--pushback", "F1=No.", "--json").json
    return [raised["id"] for raised in session["findings"]], session["stalled"]


def test_a_round_that_only_repeats_a_finding_has_stalled(world):
    by_hand.objected()
    assert argue_a_round(world, finding()) == (["F1"], True)
    assert "Round 2 stalled" in world.run("show").out


def test_a_new_finding_ends_a_stall(world):
    id = by_hand.objected()
    by_hand.reply(id, pushback={"F1": "No."})
    by_hand.review(id, findings=[finding()])
    assert argue_a_round(world, finding("Division by zero!")) == (["F1", "F2"], False)


def test_each_message_and_step_names_its_author(world):
    id = by_hand.objected()
    pushback = api.Response(finding="F1", disposition="pushback", note="Callers check.")
    api.reply(id, api.Reply(responses=[pushback], author="claude"))
    by_hand.review(id, rulings={"F1": "upheld"}, author="claude")
    by_hand.reply(id, fixed=["F1"])

    session = api.get(id).session
    (raised,) = session.findings
    assert [message.author for message in session.messages] == ["person", "codex", "claude", "claude", "person"]
    assert [step.author for step in raised.history] == ["codex", "claude", "claude", "person"]
    assert raised.raised_by == "codex"
