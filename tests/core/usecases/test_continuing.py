"""Which session `negotiator review` continues, and what it sends."""

import pytest

from review_negotiator.core.model.draft import Draft
from review_negotiator.core.model.round import Response
from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.rules.continuation import ReviewStep
from review_negotiator.core.usecases import continuing, moves, personal, queries, start
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import answers, fails, finding
from tests.support.scope import main_has, refusal
from tests.support.store import current_store
from tests.support.world import BUGGY, FIXED, finish


def plan(scope=None, **options):
    request = continuing.Request(**options)
    return continuing.plan(current_store(), start.preview(current_store(), scope or Scope(), request.choice), request)


def test_the_daily_loop_needs_one_command_and_calls_the_model_only_for_new_work(world):
    def review(code, *steps):
        world.codex.script(*steps)
        calls = len(world.codex.requests)
        result = world.run("review")
        assert (result.code, len(world.codex.requests) - calls) == (code, len(steps)), result
        return result

    assert review(1, fails(400, type="invalid_request_error")).err.startswith("Starting a new session, since")
    assert "Next: negotiator review " in review(10, answers("request_changes", findings=[finding()])).out
    assert review(10).err.startswith("Showing session")
    world.write("calc.py", FIXED)
    assert review(0, answers("approve", rulings={"F1": "resolved"})).err.startswith("Continuing session")
    world.commit()
    main_has(world, {"README.md": "# Calc\n"})
    world.git("branch", "-m", "renamed")
    review(0)
    assert len(world.run("list", "--json").json) == 1


def test_joining_a_turn_goes_on_to_review_the_edits_that_it_did_not_read(world):
    _, gate = world.held_turn()
    world.write("calc.py", f"{BUGGY}divide(1, 0)\n")
    world.codex.script(answers("request_changes", findings=[finding()]))
    joined = world.spawn("review")
    assert joined.stderr.readline().startswith(b"Joining session")
    gate.release()
    assert finish(joined).code == 10


def test_other_options_start_a_new_session(world):
    manual.objected(focus="Zero")
    world.write("other.py", "x = 1\n")
    scopes = [Scope(extent="uncommitted"), Scope(paths=["calc.py"]), Scope(exclude=["*.md"]), Scope(commit="HEAD")]
    requests = [{"new": True}, {"fresh": True}, {"focus": "Speed"}, {"choice": AgentChoice(reviewer="claude")}]
    plans = [*map(plan, scopes), *(plan(**options) for options in requests)]
    assert all(it.step.starts_a_session for it in plans)
    assert plan(Scope(base_ref="main"), focus="Zero").step == ReviewStep.SEND_CHANGES


def test_the_continued_session_is_the_one_that_needs_no_id(world):
    id = manual.objected()
    manual.start(mode="advise")
    continuing.carry_out(world.store, plan())
    assert queries.find(world.store, None).id == id


def test_it_sends_the_draft_and_a_new_message_once(world):
    id = manual.objected(opening="It divides.")
    assert plan(message="It divides.").step == ReviewStep.REPORT
    pushback = Response(finding="F1", disposition="pushback", note="Callers check.")
    personal.save_draft(world.store, id, Draft(round=1, body="Drafted.", responses={"F1": pushback}))
    sent = continuing.carry_out(world.store, plan(message="Typed.")).session.last_message("proposer")
    assert (sent.body, sent.responses) == ("Drafted.\n\nTyped.", [pushback])
    manual.review(id, rulings={"F1": "upheld"})
    assert plan(message="Typed.").step == ReviewStep.REPORT and not plan().cautions


def test_an_agreed_session_rules_on_a_finding_that_another_has_open(world):
    world.write("other.py", "x = 1\n")
    id = manual.agreed()
    manual.objected(scope=Scope(commit="HEAD"))
    session = continuing.carry_out(world.store, plan()).session
    assert (session.session_id, [it.id for it in session.inherited_findings]) == (id, ["F1"])


def test_a_person_gets_one_more_round_after_a_deadlock_and_keeps_their_waivers(world):
    id = manual.objected(finding(), finding("Slow"), max_rounds=1)
    moves.decide(world.store, id, "proposer", "Fast enough.", "F2")
    world.write("calc.py", FIXED)
    session = continuing.carry_out(world.store, plan()).session
    assert (session.round, session.max_rounds, [it.id for it in session.blockers]) == (2, 2, ["F1"])


@pytest.mark.parametrize("how", [["--ff-only"], ["--no-ff", "-m", "Merge"], ["--squash"]])
def test_work_after_a_merge_starts_a_new_session(world, how):
    manual.agreed()
    world.git("switch", "-q", "main")
    world.git("merge", "-q", *how, "feature")
    world.git("commit", "-qm", "Squashed", check=False)
    world.git("switch", "-q", "feature")
    world.write("other.py", "x = 1\n")
    assert plan().step.starts_a_session


@pytest.mark.parametrize("scope", [Scope(), Scope(range="main..HEAD")])
def test_a_session_follows_a_renamed_branch(world, scope):
    id = manual.objected(scope=scope)
    world.git("branch", "-m", "second")
    world.git("branch", "-m", "third")
    world.commit({"calc.py": FIXED})
    assert continuing.carry_out(world.store, plan(scope)).id == id


def test_a_session_follows_its_work_onto_a_detached_head_and_back(world):
    id = manual.objected()
    world.git("switch", "-q", "--detach")
    head = world.commit({"calc.py": FIXED})
    assert queries.find(world.store, None).id == continuing.carry_out(world.store, plan()).id == id
    world.git("switch", "-qC", "feature", head)
    assert plan().view.id == id


def test_an_unanswered_round_moves_to_the_commit_that_is_asked_for(world):
    scope = Scope(range="main..HEAD")
    id = manual.start(scope=scope)
    head = world.commit({"calc.py": FIXED})
    continuing.carry_out(world.store, plan(scope))
    assert queries.get(world.store, id).session.snapshot.head == head


def test_an_earlier_commit_of_the_branch_is_other_work(world):
    world.commit({"calc.py": FIXED})
    manual.agreed(scope=Scope(range="main..HEAD~1"))
    assert plan(Scope(range="main..HEAD")).step == ReviewStep.START


def test_a_new_branch_with_the_old_name_does_not_get_the_session(world):
    id = manual.objected()
    world.git("branch", "-m", "parked")
    world.env["GIT_COMMITTER_DATE"] = "2030-01-01T00:00:00Z"  # a reflog's times are in whole seconds
    world.git("switch", "-qc", "feature", "main")
    world.commit({"other.py": "x = 1\n"})
    assert plan().step == ReviewStep.START
    world.git("switch", "-q", "parked")
    assert plan().view.id == id


def test_another_commit_on_a_detached_head_is_other_work(world):
    world.git("switch", "-q", "--detach", "main")
    world.commit({"calc.py": BUGGY})
    id = manual.objected()
    world.git("switch", "-q", "--detach", "main")
    world.commit({"calc.py": "def divide(a, b):\n    pass\nx = 1\n"})
    view = continuing.carry_out(world.store, plan())
    assert view.id != id and not view.session.findings


def test_a_named_base_is_kept_when_the_local_branch_is_ahead_of_it(world):
    world.git("update-ref", "refs/remotes/origin/main", "main")
    scope = Scope(base_ref="origin/main")
    manual.agreed(scope=scope)
    main_has(world, {"unpushed.py": "x = 1\n"})
    assert plan(scope).step.starts_a_session


def test_a_session_that_took_its_finding_back_is_continued(world):
    id = manual.objected()
    manual.start()
    manual.reply(id, pushback={"F1": "Callers check."})
    assert plan().view.id == queries.find(world.store, None).id == id


def test_a_review_of_another_branch_is_continued_from_any_branch(world):
    scope = Scope(range="main..feature")
    manual.agreed(scope=scope)
    world.git("switch", "-q", "main")
    assert plan(scope).step == ReviewStep.REPORT


def test_an_undone_change_is_refused_without_a_call(world):
    manual.agreed()
    world.git("reset", "-q", "--hard", "main")
    assert refusal(continuing.carry_out, world.store, plan()).code == "nothing_to_review"


def test_auto_names_the_proposer_that_the_continued_session_was_given(world):
    manual.objected(choice=AgentChoice(proposer="codex"))
    assert "Codex will answer the findings" in world.run("review", "--auto", "--detach").err
