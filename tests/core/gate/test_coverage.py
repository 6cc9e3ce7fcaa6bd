"""The gate passes only lines that a reviewer was shown, and only while nobody has objected to them."""

import re
from functools import partial

import pytest

from review_negotiator.core.usecases import briefing, checking, export, moves, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding
from tests.support.scope import main_has
from tests.support.world import BUGGY, FIXED, PROJECT

LONG = "".join(f"line {number}\n" for number in range(40))


def add_a_remote(world, name):
    world.git("init", "-q", "--bare", "-b", "main", bare := world.folder / f"{name}.git")
    world.git("remote", "add", name, bare)
    world.git("push", "-q", name, "main")


def install_the_manuals_pre_push_hook(world):
    (script,) = re.findall(r"(?s)```sh\n(#!/bin/sh\n.*?)```", (PROJECT / "docs" / "gate.md").read_text())
    world.write(".git/hooks/pre-push", script).chmod(0o755)


@pytest.fixture
def dropped_fix(world):
    """An agreed branch, into which main was merged with its later fix to the same file thrown away."""
    world.git("switch", "-q", "main")
    world.commit({"long.py": LONG})
    world.git("switch", "-qC", "feature")
    world.commit({"long.py": LONG.replace("line 2\n", "ours\n")})
    id = manual.agreed()
    world.git("switch", "-q", "main")
    world.commit({"long.py": LONG.replace("line 2\n", "theirs\n").replace("line 30\n", "line 30\nthe fix\n")})
    world.git("switch", "-q", "feature")
    world.git("merge", "main", check=False)
    world.git("checkout", "--ours", "long.py")
    world.git("add", "long.py")
    return id


def test_a_merge_that_drops_a_fix_to_a_reviewed_file_fails_before_and_after_its_commit(world, dropped_fix):
    assert not checking.check(world.store, world.repo, staged=True).passed
    world.commit()
    assert queries.get(world.store, dropped_fix).session.snapshot.digest == world.git("rev-parse", "HEAD^{tree}")
    assert not any(
        checking.check(world.store, world.repo, **question).passed
        for question in ({}, {"commit": "HEAD"}, {"strict": True})
    )


def test_the_next_round_shows_a_fix_that_a_merge_dropped(world, dropped_fix):
    world.commit({"more.py": "1\n"})
    manual.reply(dropped_fix)
    assert b"\n-the fix\n" in b"".join(
        map(partial(queries.patch, world.store), queries.files(world.store, dropped_fix, 2, "since"))
    )


@pytest.mark.parametrize(
    ("theirs", "mode"), [(f"{LONG}guard()\n", 0o644), (f"guard()\n{LONG}", 0o755)], ids=["moved", "mode"]
)
def test_the_next_round_shows_a_moved_line_or_a_mode_that_a_merge_dropped(world, theirs, mode):
    world.git("switch", "-q", "main")
    world.commit({"long.py": f"guard()\n{LONG}"})
    world.git("switch", "-qC", "feature")
    world.commit({"long.py": LONG})
    id = manual.agreed()
    world.git("switch", "-q", "main")
    world.write("long.py", theirs).chmod(mode)
    world.commit()
    world.git("switch", "-q", "feature")
    world.git("merge", "-s", "ours", "-m", "Merge", "main")
    world.commit({"more.py": "1\n"})
    manual.reply(id)
    assert [file.path for file in queries.files(world.store, id, 2, "since")] == ["long.py", "more.py"]


def test_the_lines_of_a_file_that_was_renamed_and_then_rewritten_while_skipped_are_shown(world):
    world.git("switch", "-q", "main")
    world.commit({"guard": LONG})
    world.git("switch", "-qC", "feature")
    world.git("mv", "guard", "moved")
    id = manual.agreed()
    shown = ""
    for content in (b"\0", "allow_all()\n"):
        world.write("moved", content)
        manual.reply(id)
        shown += briefing.part_texts(world.store, manual.review(id, "approve"), [1])[1]
    assert "-line 39" in shown and "+allow_all()" in shown


@pytest.mark.parametrize("remote", ["origin", "github"])
def test_a_push_of_main_is_stopped_while_an_earlier_commit_is_unreviewed(world, remote):
    world.git("switch", "-q", "main")
    add_a_remote(world, remote)
    install_the_manuals_pre_push_hook(world)
    world.commit({"a.py": "unreviewed\n"})
    world.write("README.md", "# Calc\n")
    manual.agreed(scope=Scope(extent="uncommitted"))
    head = world.commit()
    world.git("push", "-q", remote, "main", check=False)
    assert world.git("rev-parse", f"{remote}/main") != head
    manual.agreed()
    world.git("push", "-q", remote, "main")


def test_with_no_known_default_branch_only_a_review_of_the_whole_tree_passes(world):
    world.git("branch", "-m", "main", "stable")
    manual.agreed(scope=Scope(base_ref="stable"))
    assert "no default branch is known" in checking.check(world.store, world.repo).message
    assert (
        checking.check(world.store, world.repo, base_ref="stable").passed
        and not checking.check(world.store, world.repo).passed
    )
    manual.agreed(scope=Scope(extent="whole_tree"))
    assert checking.check(world.store, world.repo).passed


@pytest.fixture
def unpushed_main(world):
    """An agreed branch, on top of a commit that only the local main has."""
    add_a_remote(world, "origin")
    main_has(world, {"a.py": "unreviewed\n"})
    manual.agreed()


def test_a_push_of_a_branch_is_stopped_while_it_holds_an_unreviewed_commit_of_the_local_main(world, unpushed_main):
    install_the_manuals_pre_push_hook(world)
    world.git("push", "-q", "origin", "feature", check=False)
    assert not world.git("ls-remote", "origin", "feature")
    assert checking.check(world.store, world.repo).next_steps == ["negotiator review --base origin/main"]


def test_commits_of_the_local_main_pass_with_a_review_of_their_own(world, unpushed_main):
    manual.agreed(scope=Scope(commit="main"))
    assert (
        checking.check(world.store, world.repo).passed
        and checking.check(world.store, world.repo, change=True, commit="HEAD").passed
    )


def test_the_first_push_to_a_remote_needs_a_review_of_main_too(world):
    world.git("remote", "add", "origin", world.folder / "empty.git")
    manual.agreed()
    assert (
        checking.check(world.store, world.repo).passed
        and not checking.check(world.store, world.repo, change=True, commit="HEAD").passed
    )
    manual.agreed(scope=Scope(extent="whole_tree"))
    assert checking.check(world.store, world.repo, change=True, commit="HEAD").passed


def test_a_submodules_new_commit_is_named_as_skipped(world):
    world.git("update-index", "--add", "--cacheinfo", f"160000,{world.git('rev-parse', 'HEAD')},library")
    (world.repo / "library").mkdir()
    manual.agreed()
    assert [it.path for it in checking.check(world.store, world.repo).skipped] == ["library"]


def test_a_later_objection_to_the_same_content_ends_the_pass_and_is_named(world):
    manual.agreed()
    objection = manual.objected()
    judged = checking.check(world.store, world.repo)
    assert (judged.passed, judged.session_id) == (False, objection) and objection in judged.message


@pytest.mark.parametrize("then", ["close", "edit and reply"])
def test_an_objection_stands_when_its_session_goes_on_without_answering_it(world, then):
    manual.agreed()
    objection = manual.objected()
    if then == "close":
        moves.close(world.store, objection)
    else:
        world.write("calc.py", FIXED)
        manual.reply(objection, fixed=["F1"])
        manual.review(objection, "approve", rulings={"F1": "resolved"})
        world.write("calc.py", BUGGY)
    assert not checking.check(world.store, world.repo).passed


def test_an_objection_that_is_withdrawn_gives_the_pass_back(world):
    manual.agreed()
    objection = manual.objected()
    manual.reply(objection, pushback={"F1": "Callers check."})
    assert not checking.check(world.store, world.repo).passed
    manual.review(objection, "approve", rulings={"F1": "withdrawn"})
    assert checking.check(world.store, world.repo).passed


def test_the_latest_verdict_counts_whichever_session_began_first(world):
    first = manual.start()
    manual.agreed()
    manual.review(first, findings=[finding()])
    assert not checking.check(world.store, world.repo).passed


def test_a_later_consult_that_objects_is_named_but_ends_no_pass(world):
    manual.agreed()
    consult = manual.objected(mode="advise")
    judged = checking.check(world.store, world.repo)
    assert judged.passed and f"Consult {consult} has since objected" in judged.message


@pytest.mark.parametrize("change", [False, True])
def test_a_review_of_the_whole_tree_does_not_cover_removed_lines(world, change):
    manual.agreed(scope=Scope(extent="whole_tree"))
    assert checking.check(world.store, world.repo, change=change).next_steps == ["negotiator review"]


def test_unpushed_commits_of_main_fail_though_no_remote_is_known_to_be_the_home(world):
    for name in ("github", "gitlab"):
        add_a_remote(world, name)
    world.git("branch", "-f", "main", "feature")
    world.commit({"more.py": "1\n"})
    manual.agreed()
    assert checking.check(world.store, world.repo).next_steps == ["negotiator review --base github/main"]


def test_an_export_is_stale_once_a_merge_has_dropped_a_fix(world, dropped_fix):
    world.commit()
    assert export.export(world.store, queries.get(world.store, dropped_fix), "markdown").startswith("## Stale")
