"""A finding stays until it is ruled on: a new round inherits it, and the gate fails while it is open."""

from dataclasses import replace

import pytest

from review_negotiator.core import turn_control
from review_negotiator.core.model.answer import Answer
from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.rules.events import ChooseAgents
from review_negotiator.core.store import sessions
from review_negotiator.core.usecases import briefing, checking, inheritance, moves, queries, scheduling
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import answers, finding
from tests.support.proving import provable, record_run
from tests.support.scope import refusal
from tests.support.store import current_store
from tests.support.world import BUGGY, FIXED

AGENT = "claude"


def session(id):
    return queries.get(current_store(), id).session


def inherited(**options):
    return [it.title for it in session(manual.start(**options)).findings]


def check(world, **options):
    return checking.check(world.store, world.repo, **options)


def test_a_new_session_takes_over_the_blocking_findings_and_must_rule_on_them(world):
    first = manual.objected(finding(), finding("A nit", "nit"))
    second = manual.start()
    (record,) = queries.get(world.store, second).as_json()["findings"]
    assert record["inherited_from"] == {"session_id": first, "finding": "F1"}
    assert refusal(manual.review, second, "approve").code == "bad_answer"
    assert session(first).is_superseded and queries.awaiting_answer(world.store, world.repo) == []
    assert (
        f"Session {second} has taken F1 over"
        in refusal(moves.decide, world.store, first, "proposer", "No.", "F1").message
    )


def test_the_same_finding_of_two_sessions_is_inherited_once(world):
    first, second = manual.start(), manual.start()
    manual.review(second, findings=[finding()])
    manual.review(first, findings=[finding()])
    assert inherited() == ["Division by zero"]


def test_resolving_an_inherited_finding_on_the_same_content_is_flagged(world):
    manual.objected()
    manual.agreed()
    assert [flag.code for flag in check(world).flags] == ["resolved_without_change"]
    assert not check(world, strict=True).passed


def test_a_comment_on_an_older_session_fails_the_gate_even_after_closing(world):
    first = manual.agreed()
    world.write("other.py", "x = 1\n")
    manual.agreed()
    moves.comment(world.store, first, "calc.py", 2, "Do not ship this.")
    moves.close(world.store, first)
    judgement = check(world)
    assert not judgement.passed and "Do not ship this." in judgement.message
    assert judgement.next_steps == ["negotiator review"]


def test_a_finding_lapses_when_its_change_is_gone(world):
    manual.agreed()
    world.write("calc.py", f"{BUGGY}print(divide(1, 0))\n")
    manual.objected(finding(line=3, quote="print(divide(1, 0))"))
    world.write("calc.py", BUGGY)
    assert check(world, change=True).passed


def test_a_review_of_other_files_inherits_nothing(world):
    manual.objected()
    world.write("other.py", "x = 1\n")
    assert inherited(scope=Scope(paths=["other.py"])) == inherited(mode="advise") == []


def test_other_work_on_the_same_file_in_another_branch_inherits_nothing(world):
    manual.objected()
    world.git("switch", "-qc", "other", "main")
    world.write("calc.py", "def divide(a, b):\n    pass\n\n\ndef double(a):\n    return 2 * a\n")
    assert inherited() == []


def test_a_fix_on_another_branch_leaves_the_finding_open_on_its_own(world):
    first = manual.objected()
    world.git("switch", "-qc", "other")
    world.commit({"calc.py": FIXED})
    manual.agreed()
    assert check(world).passed
    world.git("switch", "-q", "feature")
    world.write("calc.py", f"{BUGGY}# More\n")
    assert not session(first).is_superseded and inherited() == ["Division by zero"]


def test_a_resolved_finding_is_inherited_when_its_fix_is_undone(world):
    id = manual.objected()
    world.write("calc.py", FIXED)
    manual.reply(id, fixed=["F1"])
    manual.review(id, "approve", rulings={"F1": "resolved"})
    world.write("calc.py", f"{BUGGY}\n# More\n")
    assert inherited() == ["Division by zero"]


def test_a_session_that_goes_on_takes_its_finding_back(world):
    first = manual.objected()
    second = manual.start()
    assert [it.id for it in manual.reply(first, pushback={"F1": "Callers check."}).findings] == ["F1"]
    assert session(second).is_superseded and not session(first).is_superseded


def test_deleting_the_heir_gives_the_finding_back(world):
    first = manual.objected()
    moves.delete(world.store, manual.start())
    assert not session(first).is_superseded and inherited() == ["Division by zero"]


def test_a_review_of_the_same_plan_file_inherits(world):
    plan = Scope(plan_file=world.write("plan.md", "Drop the table.\n"))
    manual.objected(finding("No backup", file=None, line=1, quote="Drop the table."), scope=plan)
    world.write("plan.md", "# Plan\nDrop the table.\n")
    (copy,) = session(manual.start(scope=plan)).findings
    assert (copy.title, copy.place.line) == ("No backup", 2)


@pytest.mark.parametrize("severity", ["major", "minor"])
def test_an_agent_cannot_start_over_from_a_deadlock_but_may_consult(world, severity):
    id = manual.objected(finding(severity=severity), max_rounds=1)
    moves.close(world.store, id)
    assert "Ask the person" in refusal(manual.start, author=AGENT).message
    assert inherited(author=AGENT, mode="advise") == []
    assert inherited() == ["Division by zero"]


def test_failing_tests_are_inherited_with_their_command(world):
    id = manual.start(choice=AgentChoice(prove=True, test="pytest"))
    record_run(id, None, "failed")
    manual.review(id, "approve")
    world.write("calc.py", f"{BUGGY}# More\n")
    for choice in (AgentChoice(prove=False), AgentChoice(test="true")):
        assert refusal(manual.start, author=AGENT, choice=choice).code == "invalid_transition"
    heir = session(manual.start(author=AGENT))
    assert (heir.choice.prove, heir.choice.test, heir.blockers) == (True, "pytest", [heir.tests_finding])


def test_waiving_the_heir_clears_a_reproduction_that_failed_in_the_first_session(world):
    first = manual.objected(provable())
    record_run(first, "F1", "failed")
    second = manual.agreed()
    assert session(second).blockers and not check(world).passed
    moves.decide(world.store, second, "proposer", "Callers check.", "F1")
    assert check(world).passed


def test_a_finding_holds_against_an_accepted_line_that_it_quoted_from_outside_its_patch(world):
    manual.agreed()
    other = world.write("other.py", "x = 1\n")
    manual.objected(scope=Scope(extent="uncommitted"))
    other.unlink()
    assert not check(world).passed


def test_a_comment_outlives_a_snapshot_that_was_replaced_without_its_file(world, monkeypatch):
    monkeypatch.setattr(turn_control, "launch", lambda db, turn: None)
    id = manual.start()
    moves.comment(world.store, id, "calc.py", 2, "Do not ship this.")
    world.git("restore", "--source=main", "calc.py")
    scheduling.start_review(world.store, id)
    world.git("restore", "calc.py")
    world.git("switch", "-qc", "other")
    assert inherited() == ["Do not ship this."]


def test_a_fix_on_one_branch_does_not_clear_the_fault_on_a_third(world):
    manual.objected()
    world.git("switch", "-qc", "fixed")
    world.commit({"calc.py": "def divide(a, b):\n    return a / b if b else None\n"})
    manual.agreed()
    world.write("calc.py", "def divide(a, b):\n    return a / b if b else 0\n")
    assert inherited() == []
    world.git("switch", "-qfc", "third", "feature")
    world.write("calc.py", f"{BUGGY}# More\n")
    assert inherited() == ["Division by zero"]


def test_a_waiver_of_the_copy_lasts_when_the_first_session_goes_on(world):
    world.write("other.py", "x = 1\n")
    first = manual.objected(finding(), finding("Unused", file="other.py", line=1, quote="x = 1"))
    moves.decide(world.store, manual.start(scope=Scope(paths=["calc.py"])), "proposer", "Later.", "F1", defer=True)
    after = manual.reply(first, fixed=["F2"])
    assert [after.waiver(it) for it in after.findings] == ["deferred", None]


def test_a_finding_that_quotes_an_excluded_file_is_not_inherited_and_needs_a_person(world):
    id = manual.objected(finding("Wrong title", file="README.md", line=1, quote="# calc"))
    assert not session(manual.agreed(scope=Scope(exclude=["README.md"]))).findings
    assert f"negotiator decide {id} F1 --overrule" in check(world).message
    moves.decide(world.store, id, "proposer", "It is right.", "F1")
    assert check(world).passed


def test_sessions_that_inherited_from_each_other_leave_other_work_alone(world):
    first = manual.start()
    event = briefing.check_quotes(
        world.store,
        session(first),
        Answer.model_validate(answers("request_changes", findings=[finding()]).structured),
        "codex",
    )
    with world.store.writing() as db:
        sessions.apply(db, first, ChooseAgents(AgentChoice(), ["codex", "claude"]))
        sessions.apply(db, first, replace(event, part=1))
    assert inherited() == ["Division by zero"]
    inheritance.catch_up(world.store, first)
    world.git("switch", "-qc", "other", "main")
    world.write("other.py", "x = 1\n")
    assert inherited() == []


@pytest.mark.parametrize("branch", [["switch", "-q", "feature"], ["switch", "-qc", "other"]])
def test_a_short_quote_is_followed_into_another_file(world, branch):
    manual.objected()
    world.git(*branch)
    world.git("restore", "--source=main", "calc.py")
    world.write("maths.py", f"import os\n{BUGGY}")
    assert inherited() == ["Division by zero"]


def test_a_plans_deadlock_follows_its_file_to_another_branch_but_not_to_another_plan(world):
    plan = Scope(plan_file=world.write("plan.md", "Drop the table.\n"))
    manual.objected(finding("No backup", file=None, line=1, quote="Drop the table."), scope=plan, max_rounds=1)
    world.git("switch", "-qc", "other")
    assert "deadlock" in refusal(manual.start, scope=plan, author=AGENT).message
    world.write("plan.md", "Add dark mode.\n")
    assert inherited(scope=plan, author=AGENT) == []
