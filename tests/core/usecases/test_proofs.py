"""When claims are run, and saving a reproduction. Nothing is run here."""

import os

import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.rules import claims
from review_negotiator.core.usecases import checking, fixes, moves, proofs, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.proving import SCRIPT, provable, record_run
from tests.support.store import current_store
from tests.support.world import fingerprint


def _settings_of_a_round(scope=None, **flags):
    session = queries.get(current_store(), manual.start(scope=scope, choice=AgentChoice(**flags))).session
    return proofs.settings_for_review(session, session.choice)


def _with_a_team_file(world, text):
    world.git("switch", "-q", "main")
    world.commit({".negotiator.toml": text})
    world.git("switch", "-q", "feature")
    world.git("rebase", "-q", "main")


def test_the_setting_covers_the_users_own_work_alone(world):
    os.environ["NEGOTIATOR_PROVE"] = "true"
    assert _settings_of_a_round() and not _settings_of_a_round(prove=False)
    commit = Scope(commit="HEAD")
    assert not _settings_of_a_round(commit) and _settings_of_a_round(commit, prove=True)
    assert not _settings_of_a_round(Scope(plan="A plan."))


def test_a_repository_names_its_tests_but_cannot_have_them_run(world):
    _with_a_team_file(world, 'test = "make check"\nprove = true\nprove_read = ["/"]\n')
    assert _settings_of_a_round() is None
    asked = _settings_of_a_round(prove=True)
    assert (asked.test, asked.readable) == ("make check", [])
    assert _settings_of_a_round(prove=True, test="pytest").test == "pytest"


def test_a_plan_is_refused_proof_before_anything_is_stored(world):
    result = world.run("review", "--plan", "README.md", "--prove")
    assert result.code == 2 and "no code to run" in result.err and queries.listing(world.store, None)[1] == 0


def test_with_nothing_to_run_prove_does_not_pass(world):
    manual.objected()
    result = world.run("prove", "--json")
    assert result.code == 2 and result.json["error"] == "nothing_to_prove"


def test_a_pass_names_a_fix_that_was_not_seen_to_work_and_strict_fails(world):
    id = manual.objected(provable())
    record_run(id, "F1", "failed")
    world.write("calc.py", "def divide(\n")
    manual.reply(id, fixed=["F1"])
    record_run(id, "F1", "could_not_run")
    manual.review(id, "approve", rulings={"F1": "resolved"})
    assert "not seen to pass: F1" in world.run("check").out
    assert not any(
        checking.check(world.store, world.repo, strict=True, change=change).passed for change in (False, True)
    )


def test_a_deferred_finding_that_is_ruled_resolved_must_pass(world):
    id = manual.objected(provable())
    moves.decide(world.store, id, "proposer", "Later.", "F1", defer=True)
    world.write("calc.py", "# guarded\n")
    manual.reply(id, disposition="revised")
    session = manual.review(id, "approve", rulings={"F1": "resolved"})
    assert claims.claims_on_request(session, [], None).findings == session.findings


def test_a_review_of_a_commit_saves_nothing_and_says_where_the_script_is(world):
    id = manual.objected(provable(), scope=Scope(commit="HEAD"))
    with pytest.raises(Refusal, match=f"negotiator show {id}"):
        fixes.save_reproduction(world.store, id, "F1")
    assert "test_zero.py" in world.run("show", id).out


def test_saving_adds_the_files_and_stages_them_in_a_staged_review(world):
    scope = Scope(staged=True, base_ref="main")
    id = manual.objected(provable(files={"tests/test_zero.py": SCRIPT}), scope=scope)
    assert fixes.save_reproduction(world.store, id, "F1").session.findings[0].history[-1].action == "saved"
    assert (world.repo / "tests/test_zero.py").read_text() == SCRIPT
    assert world.git("status", "--short") == "A  tests/test_zero.py"


def test_several_reproductions_are_saved_only_if_each_can_be(world):
    manual.objected(*(provable(name, files={f"test_{name}.py": SCRIPT}) for name in ("a", "b")))
    assert world.run("prove", "--finding", "F1,F9", "--save").code == 2
    assert world.run("prove", "--finding", "F1,F2,f1", "--save", "--json").json["saved"] == ["test_a.py", "test_b.py"]


def test_prove_runs_each_finding_that_is_named_and_no_other(world):
    manual.objected(*(provable(name, command="true") for name in "abc"))
    result = world.run("prove", "--finding", "F1,f3", "--finding", "F1", "--json")
    assert [it["id"] for it in result.json["findings"]] == ["F1", "F3"]


@pytest.mark.parametrize(
    "path", ["calc.py", "../out.py", "/out.py", ".git/hooks/pre-push", ".envrc", "home/x", "calc.py/x"]
)
def test_a_file_that_is_no_new_test_is_refused_and_none_is_saved(world, path):
    (world.repo / "home").symlink_to(world.home)
    id = manual.objected(provable(files={"test_zero.py": SCRIPT, path: "x"}))
    before = fingerprint(world.repo) | fingerprint(world.home)
    with pytest.raises(Refusal):
        fixes.save_reproduction(world.store, id, "F1")
    assert fingerprint(world.repo) | fingerprint(world.home) == before
    assert len(queries.get(world.store, id).session.findings[0].history) == 1


@pytest.mark.parametrize("path", ["tests/test_zero.log", "venv/lib/zero.pth"])
def test_a_file_that_git_would_never_keep_is_not_saved(world, path):
    world.commit({".gitignore": "*.log\nvenv/\n"})
    id = manual.objected(provable(files={path: SCRIPT}))
    with pytest.raises(Refusal, match="ignored by git"):
        fixes.save_reproduction(world.store, id, "F1")
    assert not (world.repo / path).exists()


@pytest.mark.parametrize("path", ["keys/test.pem", "nested/test_zero.py"])
def test_a_file_that_no_review_would_take_in_is_not_saved(world, path):
    id = manual.objected(provable(files={path: SCRIPT}))
    world.git("init", "-q", "nested")
    with pytest.raises(Refusal, match=r"secret|another repository"):
        fixes.save_reproduction(world.store, id, "F1")
    assert not (world.repo / path).exists()


def test_a_save_that_git_cannot_stage_is_undone_and_says_why(world):
    id = manual.objected(provable(), scope=Scope(staged=True, base_ref="main"))
    world.write(".git/index.lock", "")
    with pytest.raises(Refusal, match=r"not made.*index\.lock"):
        fixes.save_reproduction(world.store, id, "F1")
    assert not (world.repo / "test_zero.py").exists()


def test_a_save_that_fails_leaves_no_folder_of_its_own(world):
    (world.repo / "tests").mkdir()
    id = manual.objected(provable(files={"tests/new/deep/test_zero.py": SCRIPT, "calc.py/x": "x"}))
    with pytest.raises(Refusal):
        fixes.save_reproduction(world.store, id, "F1")
    assert list((world.repo / "tests").iterdir()) == []
