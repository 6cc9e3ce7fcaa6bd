"""`negotiator check` passes only for the very bytes that were agreed."""

from review_negotiator.core.gate import staleness
from review_negotiator.core.usecases import checking, moves, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding
from tests.support.scope import main_has
from tests.support.world import BUGGY, FIXED, fingerprint


def passes(world, **options):
    return checking.check(world.store, world.repo, **options).passed


def test_work_that_nobody_reviewed_does_not_pass(world):
    world.write("new.py", "1\n")
    assert world.run("check").code == 1


def test_committing_keeps_the_pass(world):
    world.write("new.py", "1\n")
    id = manual.agreed()
    assert (passes(world), passes(world, staged=True), passes(world, commit="HEAD")) == (True, False, False)
    world.commit()
    assert (passes(world), passes(world, staged=True), passes(world, commit="HEAD")) == (True, True, True)
    assert staleness.stale(world.store, queries.get(world.store, id).session) == []


def test_one_byte_or_a_new_file_ends_the_work_trees_pass(world):
    world.write("new.py", "1\n")
    id = manual.agreed()
    world.commit()
    world.write("calc.py", BUGGY + " ")
    world.write("more.py", "")
    result = world.run("check")
    assert result.code == 1 and "  calc.py\n  more.py" in result.out
    assert staleness.stale(world.store, queries.get(world.store, id).session) == ["calc.py", "more.py"]
    assert passes(world, commit="feature")


def test_an_edit_to_an_excluded_file_or_a_mode_ends_the_pass_too(world):
    generated = world.write("gen.py", "1\n")
    manual.agreed(scope=Scope(exclude=["gen.py"]))
    generated.chmod(0o755)
    assert checking.check(world.store, world.repo).changed == ["gen.py"]


def test_an_agreement_with_skipped_files_passes_unless_strict(world):
    main_has(world, {".gitattributes": "*.pb.py linguist-generated\n"})
    world.commit({"a.pb.py": "HIDDEN\n", "vendor/b.py": "HIDDEN\n"})
    world.write(".env", "HIDDEN\n")
    world.write("deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\nHIDDEN\n")
    manual.agreed(scope=Scope(exclude=["vendor/"]))
    judged = checking.check(world.store, world.repo)
    assert judged.passed and len(judged.skipped) == 4
    assert not checking.check(world.store, world.repo, strict=True).passed


def test_a_review_of_part_of_the_branch_does_not_pass(world):
    world.write("new.py", "1\n")
    manual.agreed(scope=Scope(extent="uncommitted"))
    assert "only part of the change" in checking.check(world.store, world.repo).message and passes(
        world, base_ref="HEAD"
    )
    manual.agreed()
    assert passes(world)


def test_the_same_content_does_not_pass_once_it_undoes_work_of_the_base_branch(world):
    manual.agreed()
    world.git("switch", "-q", "main")
    world.commit({"fix.py": "1\n"})
    world.git("switch", "-q", "feature")
    assert passes(world)
    world.git("merge", "-q", "--strategy=ours", "--no-edit", "main")
    assert not passes(world)


def test_work_agreed_on_the_default_branch_passes_after_its_commit(world):
    world.git("switch", "-q", "main")
    world.write("calc.py", FIXED)
    manual.agreed()
    world.commit()
    assert passes(world) and passes(world, commit="HEAD")


def test_only_an_agreed_negotiation_of_code_passes(world):
    manual.agreed(mode="advise")
    manual.agreed(plan="A plan.")
    manual.objected()
    assert not passes(world)


def test_a_deadlock_passes_only_while_every_ruling_is_for_the_proposer(world):
    id = manual.objected(finding(), finding("Other"), max_rounds=1)
    moves.decide(world.store, id, "proposer", "Fine.", "F1")
    assert not passes(world)
    moves.decide(world.store, id, "proposer", "Fine.", "F2")
    assert passes(world) and queries.get(world.store, id).session.status == "deadlocked"
    moves.decide(world.store, id, "reviewer", "On second thoughts.", "F1")
    assert not passes(world)


def test_an_agreement_holds_after_a_close(world):
    moves.close(world.store, manual.agreed())
    assert passes(world)


def test_an_agreement_holds_in_a_linked_work_tree_but_not_in_a_clone(world):
    moves.close(world.store, manual.agreed())
    world.git("worktree", "add", "-q", "--detach", world.folder / "linked")
    world.git("clone", "-q", ".", world.folder / "clone")
    assert checking.check(world.store, world.folder / "linked").passed
    assert not checking.check(world.store, world.folder / "clone").passed


def test_as_a_pre_commit_hook_it_judges_what_git_is_about_to_commit(world):
    world.write(".git/hooks/pre-commit", "#!/bin/sh\nexec negotiator check --staged\n").chmod(0o755)
    head = world.git("rev-parse", "HEAD")
    manual.agreed()
    world.write("calc.py", FIXED)
    world.git("commit", "-qam", "Not agreed", check=False)
    assert world.git("rev-parse", "HEAD") == head
    manual.agreed()
    world.git("commit", "-qam", "Agreed")
    assert world.git("rev-parse", "HEAD~1") == head


def test_no_index_flag_submodule_or_secret_name_hides_an_edit(world):
    world.git("clone", "-q", ".", world.folder / "library")
    world.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", world.folder / "library", "library")
    world.commit({"local.cfg": "1\n"})
    world.git("update-index", "--assume-unchanged", "calc.py")
    world.git("update-index", "--skip-worktree", "local.cfg")
    session = queries.get(world.store, manual.agreed()).session
    assert passes(world)
    for name in ("local.cfg", "library/calc.py", ".envrc"):
        world.write(name, "edited\n")
    before = fingerprint(world.repo)
    assert checking.check(world.store, world.repo).changed == [".envrc", "library", "local.cfg"] and not passes(world)
    assert fingerprint(world.repo) == before
    world.write("calc.py", FIXED)
    assert staleness.stale(world.store, session) == ["calc.py", ".envrc", "library", "local.cfg"]


def test_a_commit_gets_the_same_answer_whichever_branch_is_checked_out(world):
    world.git("switch", "-q", "main")
    world.git("update-ref", "refs/remotes/origin/main", "HEAD")
    for name in ("unreviewed.py", "reviewed.py"):
        world.commit({name: "1\n"})
    manual.agreed(scope=Scope(base_ref="HEAD~1"))
    assert not passes(world, commit="main")
    world.git("switch", "-q", "feature")
    assert not passes(world, commit="main")


def test_strict_names_only_the_caveats_that_there_are(world):
    (world.repo / "logo.png").write_bytes(b"\x89PNG\0")
    manual.agreed()
    assert "but with 1 skipped file, and --strict allows none." in world.run("check", "--strict").out
