"""Work that was begun under a release can be finished under this one."""

import pytest

from review_negotiator.core.gate import staleness
from review_negotiator.core.model.answer import Reply
from review_negotiator.core.store import sessions
from review_negotiator.core.usecases import checking, moves, personal, queries, replies, scheduling
from review_negotiator.core.usecases.scope import Scope
from tests.released.stored import STORES, install, known_part, restore_repository
from tests.support import manual
from tests.support.model_server import answers
from tests.support.store import current_store
from tests.support.world import FIXED

pytestmark = pytest.mark.parametrize("release", sorted(path.stem for path in STORES.glob("*.bundle")) or [None])
RESOLVED = answers("approve", rulings={"F1": "resolved"})


@pytest.fixture
def world(empty_world):
    return empty_world


@pytest.fixture
def resume(world, release):
    """Puts the work tree back as a session left it, and gives the session's id."""

    def resume(name, alone=True):
        then = install(world, release)
        case = then["cases"][name]
        if alone:  # the others object to the same line
            with world.store.writing() as db:
                for id in then["sessions"].keys() - {case["id"]}:
                    sessions.delete(db, id)
        restore_repository(world, release, case["files"])
        return case["id"]

    return resume


def ending(result):
    return result.code, result.json.get("status"), result.json.get("round"), result.json.get("flags")


def accepted_by(world):
    """The session on whose word `check` passes."""
    result = world.run("check", "--json")
    assert result.code == 0, result
    return result.json["session_id"]


@pytest.mark.parametrize(
    ("name", "flags", "round"),
    [("drafted", [], 3), ("switched", ["--reviewer", "codex"], 3), ("advised", [], 2)],
    ids=["drafted", "switched", "advised"],
)
def test_a_fix_brings_a_session_to_agreement(world, resume, name, flags, round):
    id = resume(name)
    world.write("calc.py", FIXED)
    world.codex.script(RESOLVED)
    assert ending(world.run("reply", id, "--fixed", "F1", *flags, "--json")) == (0, "agreed", round, [])
    assert accepted_by(world) == id


def test_a_failed_turn_runs_again_to_agreement(world, resume):
    id = resume("failed")
    world.codex.script(answers("approve"))
    assert ending(world.run("turn", id, "--json")) == (0, "agreed", 1, [])
    assert accepted_by(world) == id


def test_an_extended_deadlock_comes_to_agreement(world, resume):
    id = resume("deadlocked")
    world.run("extend", id)
    world.write("calc.py", FIXED)
    world.codex.script(RESOLVED)
    assert ending(world.run("reply", id, "--fixed", "F1", "--json")) == (0, "agreed", 2, [])
    assert accepted_by(world) == id


def test_a_plan_comes_to_agreement_from_its_file(world, resume):
    id = resume("plan")
    world.write("plan.md", revised := "Back up.\nDrop the table.\n")
    world.codex.script(RESOLVED)
    assert ending(world.run("reply", id, "--fixed", "F1", "--json")) == (0, "agreed", 2, [])
    assert queries.plan(world.store, queries.get(world.store, id).session) == revised


@pytest.mark.parametrize("name", ["agreed", "deadlocked"])
def test_content_that_was_accepted_still_passes_the_check(world, resume, name):
    id = resume(name)
    assert accepted_by(world) == id


@pytest.mark.parametrize("name", ["agreed", "deadlocked"])
def test_what_was_accepted_adds_up_with_a_later_review(world, resume, name):
    id = resume(name)
    for other in queries.listing(world.store, None)[0]:
        if other.id != id:  # they object to the same line
            moves.delete(world.store, other.id)
    world.commit()
    world.commit({"calc.py": FIXED})
    later = manual.agreed(scope=Scope(commit="HEAD"))
    assert checking.check(world.store, world.repo, change=True).sessions == [later, id]


def test_the_check_does_not_write_to_the_store(world, resume):
    resume("agreed")
    with world.store.reading() as db:
        before = list(db.iterdump())
    checking.check(world.store, world.repo, change=True)
    with world.store.reading() as db:
        assert list(db.iterdump()) == before


def test_an_edit_after_an_agreement_is_named(world, resume):
    id = resume("agreed")
    world.write("calc.py", FIXED)
    assert staleness.stale(world.store, queries.get(world.store, id).session) == ["calc.py"]


def test_a_draft_can_be_sent(resume):
    id = resume("drafted")
    sent = replies.reply(
        current_store(), id, personal.draft(current_store(), id).as_reply(queries.get(current_store(), id).session)
    ).session.messages[-1]
    assert (sent.round, sent.body, [it.note for it in sent.responses]) == (3, "Half a", ["Guarded."])


def test_a_new_round_is_compared_with_the_stored_one(world, resume):
    id = resume("drafted")
    world.write("calc.py", FIXED)
    replies.reply(world.store, id, Reply(disposition="revised"))
    (changed,) = queries.files(world.store, id, 3, "since")
    assert b'\n-"""Sums."""\n' in queries.patch(world.store, changed)  # a line that was never committed


def test_a_session_keeps_the_flags_that_it_was_given(resume):
    turn = scheduling.start_review(current_store(), resume("failed")).turn
    assert (turn.agent, turn.model, turn.effort, turn.timeout) == ("codex", "gpt-5.5", "low", 600)


def test_a_session_keeps_the_reviewer_that_it_was_switched_to(resume):
    id = resume("switched")
    replies.reply(current_store(), id, Reply(disposition="revised"))
    assert scheduling.start_review(current_store(), id).turn.agent == "claude"


@pytest.mark.parametrize("command", ["wait", "cancel"])
@pytest.mark.parametrize("state", ["succeeded", "failed"])
def test_a_consensus_run_is_reported_as_it_was(world, release, state, command):
    run = install(world, release)["runs"][state]
    result = world.run(command, run["id"], "--json")
    assert known_part({"code": result.code, "json": result.json}, run[command]) == run[command]


def test_consensus_runs_are_listed_newest_first(world, release):
    runs = install(world, release)["runs"]
    listed = [(run.id, run.turn.state) for run in queries.consensus_runs(world.store, world.repo, 10)]
    assert listed == [(runs[state]["id"], state) for state in ("failed", "succeeded")]


def test_a_finding_that_another_session_left_open_fails_the_check_until_it_is_ruled_on(world, resume):
    resume("agreed", alone=False)
    assert "has a blocking finding open" in checking.check(world.store, world.repo).message
    heir = queries.get(world.store, manual.agreed()).session
    for finding in heir.blockers:  # those that only a run can close
        moves.decide(world.store, heir.session_id, "proposer", "Known.", finding.id)
    assert heir.inherited_findings and checking.check(world.store, world.repo).passed
