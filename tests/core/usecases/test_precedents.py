"""What a new review tells its reviewer of earlier ones."""

from review_negotiator.core.usecases import moves, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import answers, finding
from tests.support.store import current_store


def deferred(**options):
    id = manual.objected(**options)
    moves.decide(current_store(), id, "proposer", "Tracked in PAY-212.", "F1", defer=True)
    return id


def remembered(**options):
    return [(it.title, it.ending) for it in queries.get(current_store(), manual.start(**options)).session.precedents]


def test_the_reviewer_is_told_of_a_waiver_and_the_person_how_many(world):
    deferred()
    world.codex.script(answers("approve"))
    result = world.run("review", "--new", "--json")
    assert "told of 1 earlier ruling" in result.err and result.json["remembered"] == 1
    assert "Tracked in PAY-212." in world.codex.requests[-1].text


def test_fresh_leaves_them_out(world):
    deferred()
    assert remembered(fresh=True) == []


def test_a_waiver_reaches_other_branches_and_a_withdrawal_does_not(world):
    id = manual.objected(finding("Waived"), finding("Withdrawn"))
    moves.decide(world.store, id, "proposer", "Fine.", "F1")
    manual.reply(id, pushback={"F2": "Callers check."})
    manual.review(id, "approve", rulings={"F2": "withdrawn"})
    assert remembered() == [("Waived", "overruled"), ("Withdrawn", "withdrawn")]
    world.git("switch", "-qc", "other")
    assert remembered() == [("Waived", "overruled")]


def test_only_files_that_the_review_changes_count(world):
    deferred()
    world.write("other.py", "x = 1\n")
    assert remembered(scope=Scope(extent="uncommitted")) == []


def test_a_waiver_that_was_taken_back_is_forgotten_even_in_a_later_session(world):
    deferred()
    moves.decide(world.store, deferred(), "reviewer", "It bit us.", "F1")
    assert remembered() == []
