"""Which change is under review, in repositories as people have them."""

import os
import shutil

import pytest

from review_negotiator.core import api
from tests.support import by_hand
from tests.support.model_server import finding
from tests.support.world import FIXED, fingerprint


def scope(**options):
    found = api.preview(api.Scope(**options)).as_json()
    counts = {file["path"]: (file["additions"], file["deletions"]) for file in found["files"]}
    return found["base_ref"], counts, {entry["path"]: entry["reason"] for entry in found["skipped"]}


def refusal(work, *arguments, **options):
    with pytest.raises(api.Refusal) as refused:
        work(*arguments, **options)
    return refused.value


def clone(world, *options):
    target = world.folder / "clone"
    world.git("clone", "-q", *options, f"file://{world.repo}", target)
    origin, world.repo = world.repo, target
    os.chdir(target)
    return origin


def test_committed_staged_unstaged_and_untracked_work_is_in_scope_and_no_byte_changes(world):
    world.write("staged.py", "1\n")
    world.git("add", "staged.py")
    world.write("README.md", "# calc\nmore\n")
    world.write("deep/new.py", "1\n2\n")
    before = fingerprint(world.repo)
    expected = {"README.md": (1, 0), "calc.py": (1, 1), "deep/new.py": (2, 0), "staged.py": (1, 0)}

    assert scope() == scope(folder=world.repo / "deep") == ("main", expected, {})
    assert set(scope(extent="uncommitted")[1]) == set(expected) - {"calc.py"}
    assert scope(extent="whole_tree")[1]["calc.py"] == (2, 0)
    by_hand.reply(by_hand.objected(), fixed=["F1"])
    assert fingerprint(world.repo) == before


def test_a_local_main_that_is_behind_origin_adds_nothing_to_the_scope(world):
    world.git("switch", "-q", "main")
    for number in range(3):
        world.commit({f"theirs{number}.py": "1\n"})
    clone(world)
    world.git("switch", "-qc", "ours")
    world.git("branch", "-f", "main", "HEAD~3")
    world.commit({"ours.py": "1\n"})
    assert scope()[:2] == ("origin/main", {"ours.py": (1, 0)})


@pytest.mark.parametrize("name", ["master", "trunk", "develop"])
def test_the_default_branch_is_found_by_its_name_also_from_a_detached_head(world, name):
    world.git("branch", "-m", "main", name)
    world.git("switch", "-q", "--detach")
    assert scope()[:2] == (name, {"calc.py": (1, 1)})


def test_with_no_commit_yet_everything_is_in_scope(empty_world):
    empty_world.git("init", "-q")
    empty_world.write("a.md", "words\n")
    assert "against the empty tree (1 file, +1 −0)" in empty_world.run("review", "--dry-run").out


def test_an_empty_change_is_refused_before_any_agent_runs(world):
    result = world.run("review", "--uncommitted", "--json")
    assert (result.code, result.json["error"], result.json["currentStatus"]) == (2, "nothing_to_review", None)
    assert world.codex.requests == []


@pytest.mark.parametrize("base", ["nope", "--output=x", "HEAD:calc.py", "main..HEAD", ""])
def test_a_bad_base_is_named_and_writes_no_file(world, base):
    before = fingerprint(world.repo)
    assert refusal(scope, base_ref=base).code == "bad_base"
    assert fingerprint(world.repo) == before


def test_a_shallow_clone_without_a_merge_base_says_how_to_deepen_it(world):
    world.git("switch", "-q", "main")
    world.commit({"later.py": "1\n"})
    clone(world, "--depth=1", "--no-single-branch", "--branch=feature")
    assert "git fetch --unshallow" in refusal(scope).message


def test_a_linked_work_tree_has_its_own_change(world):
    linked = world.folder / "linked"
    world.git("worktree", "add", "-qb", "other", linked, "main")
    (linked / "theirs.py").write_text("1\n")
    assert scope(folder=linked)[1] == {"theirs.py": (1, 0)}


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_a_conflict_in_progress_is_reviewed_and_left_undisturbed(world, operation):
    world.git("switch", "-q", "main")
    world.commit({"calc.py": "def divide(a, b):\n    return 0\n"})
    world.git("switch", "-q", "feature")
    world.git(operation, "main", check=False)
    before = fingerprint(world.repo)
    assert b"+<<<<<<<" in api.preview(api.Scope()).capture.whole[0][1]
    assert fingerprint(world.repo) == before and "UU calc.py" in world.git("status", "--short")


def test_odd_untracked_things_are_listed_or_skipped_and_no_link_is_followed(world):
    (world.folder / "outside").write_text("SECRET\n")
    (world.repo / "out").symlink_to(world.folder / "outside")
    (world.repo / "dangling").symlink_to("nowhere")
    world.write("logo.png", b"\x89PNG\r\n\x1a\n\0\0")
    world.git("init", "-q", "nested")
    os.mkfifo(world.repo / "pipe")
    _, files, skipped = scope()
    assert files == {"calc.py": (1, 1), "dangling": (1, 0), "logo.png": (None, None), "out": (1, 0)}
    assert skipped == {"nested": "a nested repository", "pipe": "not a regular file"}
    assert not any(b"SECRET" in patch for _, patch in api.preview(api.Scope()).capture.whole)


def test_an_unreadable_file_is_named_as_skipped(world):
    world.write("locked.py", "1\n").chmod(0)
    skipped = world.run("review", "--dry-run", "--json", unprivileged=True).json["skipped"]
    assert skipped == [{"path": "locked.py", "reason": "unreadable: Permission denied"}]


@pytest.mark.parametrize(
    "setting",
    [
        "diff.noprefix=true",
        "diff.mnemonicPrefix=true",
        "diff.external=false",
        "diff.renames=false",
        "diff.context=0",
        "color.ui=always",
        "core.autocrlf=true",
        "core.splitIndex=true",
        "feature.manyFiles=true",
        "status.showUntrackedFiles=no",
    ],
)
def test_the_users_git_settings_change_no_file_or_count(world, setting):
    world.git("mv", "README.md", "README.rst")
    world.write("new.py", "1\n2\n")
    plain = api.preview(api.Scope()).capture.whole
    world.git("config", *setting.split("="))
    world.git("update-index", "--force-write-index")
    before = fingerprint(world.repo)
    assert api.preview(api.Scope()).capture.whole == plain and fingerprint(world.repo) == before


def test_a_sha256_repository_is_reviewed_over_two_rounds(empty_world):
    empty_world.env["GIT_DEFAULT_HASH"] = "sha256"
    empty_world.make_change()
    id = by_hand.objected()
    empty_world.write("calc.py", FIXED)
    session = by_hand.reply(id, fixed=["F1"])
    assert (len(session.snapshot.digest), session.snapshot.since.additions) == (64, 2)


def test_files_outside_a_sparse_checkout_are_not_taken_for_deleted(world):
    world.commit({"far/away.py": "1\n", "near/by.py": "1\n"})
    whole = scope()
    world.git("sparse-checkout", "set", "--sparse-index", "near")
    assert not (world.repo / "far").exists() and scope() == whole


def test_a_file_behind_a_filter_like_git_lfs_is_compared_as_git_stores_it(world):
    world.git("config", "filter.pointer.clean", "git hash-object --stdin")
    world.commit({".gitattributes": "*.bin filter=pointer\n", "big.bin": "1\n2\n3\n"})
    world.write("big.bin", "4\n5\n6\n")
    assert scope(extent="uncommitted")[1] == {"big.bin": (1, 1)}


def test_odd_names_and_encodings_keep_their_names_and_counts(world):
    names = ["with space.py", 'quo"te.py', "new\nline.py", "-rf", "日本語.py", ":(glob)*.py"]
    for name in names:
        world.write(name, "one\ntwo")
    world.write("latin.txt", "café\n".encode("latin-1"))
    assert scope()[1] == dict.fromkeys(names, (2, 0)) | {"latin.txt": (1, 0), "calc.py": (1, 1)}


def test_a_review_does_not_need_the_index_lock_that_a_commit_holds(world):
    world.write("new.py", "1\n")
    world.write(".git/index.lock", "")
    assert set(scope()[1]) == {"calc.py", "new.py"}


def test_every_round_still_shows_after_the_branch_is_deleted_and_collected(world):
    id = by_hand.objected()
    world.write("calc.py", FIXED)
    by_hand.reply(id, fixed=["F1"])
    world.git("switch", "-qf", "main")
    world.git("branch", "-D", "feature")
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "-q", "--prune=now")
    assert b"+    return a / b\n" in api.patch(*api.files(id, 1, "whole"))
    assert b"+    if b == 0:\n" in api.patch(*api.files(id, 2, "since"))


def test_committing_a_fix_keeps_the_base_and_a_rebase_moves_it(world):
    id = by_hand.objected()
    world.commit({"calc.py": FIXED})
    first, second = by_hand.reply(id, fixed=["F1"]).snapshots
    assert first.base_commit == second.base_commit
    by_hand.review(id, rulings={"F1": "upheld"})
    world.git("switch", "-q", "main")
    moved = world.commit({"theirs.py": "1\n"})
    world.git("rebase", "-q", "main", "feature")
    third = by_hand.reply(id, pushback={"F1": "No."}).snapshot
    assert (third.base_commit, third.whole.files, third.since.files) == (moved, 1, 0)


def test_a_new_round_on_another_branch_is_refused(world):
    id = by_hand.objected()
    world.git("switch", "-q", "main")
    assert refusal(by_hand.reply, id, fixed=["F1"]).code == "wrong_branch"


def test_a_deleted_repositorys_session_opens_and_a_new_round_says_what_is_missing(world):
    id = by_hand.objected()
    os.chdir(world.home)
    shutil.rmtree(world.repo)
    assert "Division by zero" in world.run("show", id, cwd=world.home).out
    refused = world.run("reply", id, "--fixed", "F1", "--json", cwd=world.home).json
    assert refused["error"] == "repository_missing" and str(world.repo) in refused["message"]


def test_a_finding_moves_with_its_line_and_file_and_stays_listed_when_the_line_goes(world):
    world.commit({"calc.py": (body := "".join(f"line_{n} = {n}\n" for n in range(40)))})
    id = by_hand.objected(finding(line=21, quote="line_20 = 20"))
    (world.repo / "calc.py").unlink()
    world.write("maths.py", "# note\n" * 10 + body)
    place = by_hand.reply(id, pushback={"F1": "No."}).findings[0].place
    assert (place.file, place.line, place.outdated) == ("maths.py", 31, False)
    by_hand.review(id, rulings={"F1": "upheld"})
    world.write("maths.py", body.replace("line_20 = 20\n", ""))
    listed = by_hand.reply(id, fixed=["F1"]).findings[0]
    assert (listed.state, listed.place.outdated) == ("open", True)


def test_a_file_past_the_limit_is_skipped_and_a_change_past_it_refused_unread(world):
    def sparse(name, megabytes):
        with (world.repo / name).open("wb") as file:
            file.truncate(megabytes * 2**20)

    sparse("huge.bin", 51)
    assert scope()[2] == {"huge.bin": "larger than 50 MB"}
    for number in range(11):
        sparse(f"part{number}.bin", 49)
    assert refusal(scope).code == "too_large"


def test_a_change_cannot_hide_its_code_as_binary_its_marking_as_generated_or_a_deletion_as_a_rename(world):
    world.commit({".gitattributes": "calc.py -diff\n.gitattributes linguist-generated\n"})
    world.git("mv", "README.md", "gen.md")
    assert scope(exclude=["gen.md"])[1:] == ({".gitattributes": (2, 0), "calc.py": (1, 1), "gen.md": (0, 0)}, {})


def test_a_long_plan_with_every_other_line_edited_gets_its_revision(world):
    lines = [f"Step {number}.\n" for number in range(40_000)]
    id = by_hand.objected(plan="".join(lines))
    lines[::2] = [line.upper() for line in lines[::2]]
    assert by_hand.reply(id, fixed=["F1"], plan="".join(lines)).snapshot.since.additions == 20_000
