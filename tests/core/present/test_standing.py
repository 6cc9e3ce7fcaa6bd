"""No export passes for a verdict that there is not, or is no longer."""

import json

import pytest

from review_negotiator.core.usecases import export, moves, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import Gate, fails
from tests.support.store import current_store
from tests.support.world import FIXED


class Exports:
    def __init__(self, id):
        view = queries.get(current_store(), id)
        self.markdown = export.export(current_store(), view, "markdown")
        self.headline = self.markdown.partition("\n")[0]
        self.json = json.loads(export.export(current_store(), view, "json"))
        (self.sarif,) = json.loads(export.export(current_store(), view, "sarif"))["runs"]
        (invocation,) = self.sarif["invocations"]
        self.successful = invocation["executionSuccessful"]
        self.notifications = " ".join(it["message"]["text"] for it in invocation.get("toolExecutionNotifications", []))

    def warn_of(self, text):
        before_the_folds = self.markdown.partition("<details>")[0].replace("\\", "")
        return text in before_the_folds and text in self.notifications


@pytest.fixture
def in_round_two(world):
    """Round 1 agreed, and round 2 has changed work that nobody has read."""
    id = manual.agreed()
    world.write("calc.py", FIXED)
    manual.reply(id, "One more thing.", disposition="revised")
    return id


def test_an_agreement_that_holds_has_no_caveat(world):
    id = manual.agreed()
    world.commit({"calc.py": FIXED})
    world.git("revert", "--no-edit", "HEAD")
    exports = Exports(id)
    assert (exports.headline, exports.successful, exports.notifications) == ("## Agreed after 1 round", True, "")
    assert (exports.json["stale"], exports.json["notices"]) == (None, [])


def test_each_export_says_that_round_two_failed(world, in_round_two):
    world.codex.otherwise = fails(401, message="No.")
    assert world.run("turn").code == 1
    exports = Exports(in_round_two)
    assert "failed" in exports.headline and "Agreed" not in exports.markdown
    assert exports.warn_of("failed (not_logged_in)") and not exports.successful
    assert (exports.json["outcome"], exports.json["turn"]["state"]) == (None, "failed")


def test_each_export_says_that_a_turn_is_running_and_then_that_it_was_cancelled(world, in_round_two):
    world.codex.script(gate := Gate())
    world.run("turn", "--detach")
    gate.wait()
    running = Exports(in_round_two)
    moves.cancel(world.store, in_round_two)
    cancelled = Exports(in_round_two)
    assert running.warn_of("is still running") and not running.successful
    assert cancelled.warn_of("was cancelled") and not cancelled.successful
    assert [it.json["turn"]["state"] for it in (running, cancelled)] == ["running", "cancelled"]


@pytest.mark.parametrize("closed", [False, True])
def test_an_earlier_approval_is_not_shown_as_the_answer_to_a_round_that_has_none(in_round_two, closed):
    if closed:
        moves.close(current_store(), in_round_two)
    exports = Exports(in_round_two)
    assert exports.warn_of("Round 2 has not been reviewed") and not exports.successful
    assert "Earlier, in round 1, the reviewer said" in exports.markdown


def test_a_session_that_was_never_reviewed_is_no_success(world):
    exports = Exports(manual.start())
    assert exports.warn_of("Round 1 has not been reviewed") and not exports.successful


def test_a_session_that_was_closed_over_its_findings_is_no_success(world):
    exports = Exports(moves.close(world.store, manual.objected()).id)
    assert (exports.headline, exports.successful) == ("## Closed without a verdict", False)
    assert len(exports.sarif["results"]) == 1


@pytest.mark.parametrize("ending", ["agreed", "closed", "ruled"])
def test_each_export_names_the_files_that_changed_since_they_were_accepted(world, ending):
    id = manual.objected(max_rounds=1) if ending == "ruled" else manual.agreed()
    if ending == "ruled":
        moves.decide(world.store, id, "proposer", "It is fine.")
    if ending == "closed":
        moves.close(world.store, id)
    world.write("calc.py", FIXED)
    world.write("new.py", "")
    exports = Exports(id)
    assert exports.headline.startswith("## Stale: 2 files changed") and not exports.successful
    assert exports.warn_of("not reviewed: calc.py, new.py")
    assert exports.json["stale"] == exports.sarif["properties"]["stale"] == ["calc.py", "new.py"]


def test_an_agreed_plan_goes_stale_with_its_file(world):
    plan = world.write("plan.md", "# Divide\n")
    id = manual.agreed(scope=Scope(plan_file=plan))
    plan.write_text("# Multiply\n")
    assert Exports(id).json["stale"] == ["plan.md"]


def test_each_export_says_when_the_files_could_not_be_compared(world):
    id = manual.agreed()
    world.git("switch", "-q", "main")
    exports = Exports(id)
    assert "not compared" in exports.headline and exports.warn_of("another branch is checked out")
    assert "another branch is checked out" in exports.json["notices"][0]


def test_each_export_has_the_flags_and_the_skipped_files(world):
    world.write("big.lock", "x\n")
    id = manual.objected(scope=Scope(exclude=["*.lock"]))
    manual.reply(id, fixed=["F1"])
    manual.review(id, "approve", rulings={"F1": "resolved"})
    exports = Exports(id)
    assert "warning" in exports.headline
    assert exports.warn_of("(resolved_without_change)")
    assert "1 file skipped" in exports.markdown and "1 file skipped" in exports.notifications


def test_the_commands_say_that_an_agreement_is_stale(world):
    manual.agreed()
    world.write("calc.py", FIXED)
    assert "not reviewed: calc.py" in world.run("export").err
    assert world.run("show").out.startswith("Stale: 1 file changed since the agreement")
    assert world.run("show", "--json").json["stale"] == ["calc.py"]


def test_an_agreement_is_stale_once_a_later_review_objects_to_the_same_content(world):
    id, later = manual.agreed(), manual.objected()
    exports = Exports(id)
    assert exports.headline.startswith("## Stale") and not exports.successful and exports.warn_of(later)
    assert Exports(manual.agreed()).successful
