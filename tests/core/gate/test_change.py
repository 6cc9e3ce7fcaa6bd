"""`check --change`: reviews add up, file by file."""

import pytest

from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.usecases import checking, moves
from review_negotiator.core.usecases.scope import Scope
from tests.core.gate.days import LAST_COMMIT, LINES, check, commit_reviewed, edit, main_gains, on_a_new_branch
from tests.support import manual


@pytest.fixture
def world(empty_world):
    return on_a_new_branch(empty_world)


def test_reviews_of_single_commits_add_up(world):
    ids = []
    for number in (1, 1, 20):
        edit(world, number, f"mine {len(ids)}")
        ids.append(commit_reviewed(world))
    judgement = check(world, strict=True)
    assert (judgement.passed, judgement.sessions) == (True, ids[::-1])
    assert not checking.check(world.store, world.repo, commit="HEAD").passed


def test_reviews_of_single_paths_add_up(world):
    edit(world, 1, "mine")
    world.commit({"b.py": "two\n"})
    manual.agreed(scope=Scope(paths=["a.py"]))
    assert check(world).changed == ["b.py"]
    manual.agreed(scope=Scope(paths=["b.py"]))
    assert check(world, strict=True).passed


def test_an_unreviewed_commit_between_reviewed_ones_fails(world):
    for number, is_reviewed in ((1, True), (10, False), (20, True)):
        edit(world, number, "mine")
        commit_reviewed(world) if is_reviewed else world.commit()
    assert (check(world).passed, check(world).changed) == (False, ["a.py"])


def test_an_earlier_agreed_round_still_counts(world):
    edit(world, 1, "mine")
    world.commit()
    id = manual.agreed()
    world.commit({"b.py": "two\n"})
    manual.reply(id)
    assert [check(world, commit=ref).passed for ref in ("HEAD~1", "HEAD")] == [True, False]


def test_advice_never_counts(world):
    world.commit({"b.py": "two\n"})
    manual.agreed(mode="advise")
    assert not check(world).passed


def test_a_persons_ruling_counts_and_is_named(world):
    world.commit({"b.py": "two\n"})
    id = manual.objected(max_rounds=1)
    assert not check(world).passed
    moves.decide(world.store, id, "proposer", "Callers check.")
    assert check(world).passed and "person's ruling" in check(world).message


def test_a_new_mode_is_a_change(world):
    world.write("b.py", "two\n")
    commit_reviewed(world)
    (world.repo / "b.py").chmod(0o755)
    world.commit()
    assert check(world).changed == ["b.py"]


@pytest.mark.parametrize("update", [("rebase", "-q", "main"), ("merge", "-q", "--no-edit", "main")])
@pytest.mark.parametrize("line", [4, 30], ids=["in its context", "far away"])
def test_a_clean_update_keeps_the_pass_and_says_so(world, update, line):
    for number in (1, 2):
        edit(world, number, "mine")
        commit_reviewed(world)
    main_gains(world, line)
    world.git(*update)
    judgement = check(world)
    assert (judgement.passed, judgement.rebased) == (True, True) and "rebased or merged" in judgement.message
    assert "a rebase or merge" in check(world, strict=True).message and not check(world, strict=True).passed


def test_a_rebase_over_other_files_is_said_too(world):
    world.write("b.py", "two\n")
    commit_reviewed(world)
    main_gains(world, 30)
    world.git("rebase", "-q", "main")
    assert (check(world).passed, check(world).rebased) == (True, True)


def test_many_commits_and_rebases_of_one_file_add_up(world):
    for number in range(14):
        edit(world, number, "mine")
        commit_reviewed(world)
        if number % 5 == 2:
            main_gains(world, 25 + number)
            world.git("rebase", "-q", "main")
    assert check(world).passed


def test_the_same_lines_at_another_place_are_another_patch(world):
    world.write("a.py", "".join(["check_rights()\n", *LINES]))
    manual.agreed()
    world.commit({"a.py": "".join([*LINES, "check_rights()\n"])})
    assert not check(world).passed


def test_part_of_a_files_patch_is_another_patch(world):
    edit(world, 1, "feature")
    edit(world, 20, "its guard")
    manual.agreed()
    edit(world, 20, "line 20")
    world.commit()
    assert not check(world).passed


def test_a_merge_that_drops_mains_fix_fails(world):
    edit(world, 1, "mine")
    commit_reviewed(world)
    main_gains(world, 30)
    world.git("merge", "-q", "--no-edit", "-s", "ours", "main")
    assert check(world).changed == ["a.py"]


def test_a_resolved_conflict_needs_a_review_of_that_file_alone(world):
    edit(world, 1, "mine")
    world.write("b.py", "two\n")
    commit_reviewed(world)
    main_gains(world, 1)
    world.git("merge", "main", check=False)
    world.write("a.py", "".join(LINES).replace("line 1\n", "both\n"))
    world.git("add", "a.py")
    assert check(world, commit=None, staged=True).changed == ["a.py"]
    manual.agreed(scope=Scope(staged=True, base_ref="main", paths=["a.py"]))
    assert check(world, commit=None, staged=True).passed


@pytest.mark.parametrize("exclude", [[], ["*.txt"]])
def test_a_scratch_file_that_is_left_out_is_named(world, exclude):
    world.write("b.py", "two\n")
    world.write("notes.txt", "scratch\n")
    manual.agreed(scope=Scope(exclude=exclude))
    world.git("commit", "-qam", "Without the notes")
    judgement = check(world)
    assert (judgement.passed, judgement.left_out, judgement.skipped) == (True, ["notes.txt"], [])
    assert "notes.txt" in judgement.message and not check(world, strict=True).passed


@pytest.mark.parametrize(("name", "content"), [("a.lock", "one\n"), ("logo.png", b"\0one")])
def test_a_skipped_file_counts_only_as_it_was_recorded(world, name, content):
    world.write("b.py", "two\n")
    world.write(name, content)
    commit_reviewed(world, exclude=["*.lock"])
    assert check(world).passed and [entry.path for entry in check(world).skipped] == [name]
    assert not check(world, strict=True).passed
    world.commit({name: content * 2})
    assert check(world).changed == [name]


def test_a_crowded_folder_of_excluded_files_counts_as_one(world):
    for number in range(1_001):
        world.write(f"vendor/{number}.js", f"{number}\n")
    for text in ("two\n", "three\n"):
        world.write("b.py", text)
        commit_reviewed(world, exclude=["vendor"])
    assert [(entry.path, entry.files) for entry in check(world).skipped] == [("vendor/", 1_001)]
    world.commit({"vendor/0.js": "edited\n"})
    assert not check(world).passed


def test_a_file_past_max_parts_never_counts(world, monkeypatch):
    monkeypatch.setenv("NEGOTIATOR_PART_SIZE", "1000")
    world.commit({f"{name}.py": f"{name} = 1\n" * 60 for name in "cd"})
    manual.agreed(choice=AgentChoice(max_parts=1))
    assert (check(world).changed, check(world).next_steps) == (["d.py"], ["negotiator review --max-parts 2"])


def test_no_change_passes_only_on_a_base_that_is_pushed_or_named(world):
    world.git("tag", "-am", "One", "v1", "main")
    assert [check(world, commit="v1", base_ref=base).passed for base in (None, "main")] == [False, True]
    world.git("update-ref", "refs/remotes/origin/main", "main")
    assert check(world, commit="v1").passed


def test_a_tag_on_unpushed_work_that_nobody_reviewed_fails(world):
    world.git("update-ref", "refs/remotes/origin/main", "main")
    main_gains(world, 1)
    assert [check(world, commit=ref).passed for ref in ("main", "feature")] == [False, True]


def test_a_deleted_session_counts_no_more(world):
    world.commit({"b.py": "two\n"})
    moves.delete(world.store, manual.agreed(scope=LAST_COMMIT))
    assert not check(world).passed


def test_a_file_can_be_deleted_after_a_rebase(world):
    edit(world, 1, "mine")
    commit_reviewed(world)
    main_gains(world, 30)
    world.git("rebase", "-q", "main")
    world.git("rm", "-q", "a.py")
    commit_reviewed(world)
    assert check(world).passed


def test_a_commit_can_be_dropped_from_a_file_that_is_new_on_the_branch(world):
    world.write("new.py", "".join(LINES).upper())
    commit_reviewed(world)
    for number in (3, 30):
        edit(world, number, "mine", "new.py")
        commit_reviewed(world)
    world.git("rebase", "-q", "--onto", "HEAD~2", "HEAD~1")
    assert check(world).passed


def test_a_strict_failure_after_a_rebase_says_what_would_pass(world):
    edit(world, 1, "mine")
    commit_reviewed(world)
    main_gains(world, 30)
    world.git("rebase", "-q", "main")
    assert check(world, strict=True).next_steps == ["negotiator review"]
    manual.agreed()
    assert check(world, strict=True).passed


def test_the_advice_stages_first_what_only_the_hooks_index_has(world):
    world.write(".git/hooks/pre-commit", "#!/bin/sh\nnegotiator check --change --staged >../said\n").chmod(0o755)
    edit(world, 1, "mine")
    world.git("commit", "-am", "Unstaged", check=False)
    assert "Run `negotiator review`." in (world.folder / "said").read_text()
    world.write(".git/hooks/pre-commit", "#!/bin/sh\necho more >>a.py\nnegotiator check --change --staged >../said\n")
    world.git("commit", "-am", "Unstaged", check=False)
    assert "`git add :/a.py`, then `negotiator review --staged`" in (world.folder / "said").read_text()


def test_the_advice_names_the_index_if_the_work_tree_has_other_edits_or_may_have(world, monkeypatch):
    edit(world, 1, "mine")
    world.git("add", "-A")
    monkeypatch.setenv("PRE_COMMIT", "1")  # which hides unstaged edits
    assert "leaving edits out, run `negotiator review --staged`" in check(world, commit=None, staged=True).message
    edit(world, 2, "not yet")
    assert check(world, commit=None, staged=True).next_steps == ["negotiator review --staged"]
