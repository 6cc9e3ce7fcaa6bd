"""The private checkout that a reviewer reads."""

import asyncio
import os
import re
import shutil
import signal

import pytest

from review_negotiator.core import sources
from review_negotiator.core.git import checkout
from review_negotiator.core.usecases import briefing, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import answers, calls, finding, shell
from tests.support.world import BUGGY, fingerprint, until


def checked_out(world, denied=None, **given):
    session = queries.get(world.store, manual.start(scope=Scope(**given or {"commit": "HEAD"}))).session
    return sources.reader_for(world.store, session).checkout(world.folder / "private", denied or {}).folder


def checkouts(world):
    return list(world.state.glob("turns/*.checkout"))


def test_the_reviewer_reads_the_commit_with_its_history_and_no_byte_of_the_repository_changes(world):
    world.git("commit", "-q", "--amend", "-m", "Divide at last")
    world.git("switch", "-q", "main")
    world.write("calc.py", "DIRTY\n")
    before = fingerprint(world.repo)
    world.codex.script(shell("cat calc.py; git log --format=SUBJECT:%s; git status --short"), answers("approve"))
    session = world.run("review", "--commit", "feature", "--json").json
    output = world.codex.requests[-1].body["input"][-1]["output"]
    assert re.search(r"return a / b.*SUBJECT:Divide at last.*SUBJECT:A commit", str(output), re.DOTALL)
    assert "DIRTY" not in world.codex.requests[-1].text
    assert (session["status"], session["flags"], checkouts(world)) == ("agreed", [], [])
    assert fingerprint(world.repo) == before


def test_a_finding_that_cites_the_checkouts_path_names_the_repositorys_file(world):
    def cite(request):
        folder = re.search(r"The repository is (/\S+)\.", request.text)[1]
        return answers("request_changes", findings=[finding(file=f"{folder}/calc.py")])

    world.codex.script(cite)
    (found,) = world.run("review", "--commit", "HEAD", "--json").json["findings"]
    assert (found["file"], found["evidence"]) == ("calc.py", "verified")


def test_it_is_gone_after_a_kill_with_nobody_looking(world):
    session, _ = world.held_turn("--commit", "HEAD")
    assert checkouts(world)
    os.kill(session["turn"]["pid"], signal.SIGKILL)
    until(lambda: not checkouts(world))


def test_a_large_one_is_gone_soon_after_the_turn(world):
    world.commit({f"many/{number}": "" for number in range(600)})
    world.codex.script(answers("approve"))
    assert world.run("review").code == 0
    until(lambda: not list(world.state.glob("*/*.checkout")))


def test_it_is_gone_after_a_cancel(world):
    world.held_turn("--commit", "HEAD")
    world.run("cancel")
    assert checkouts(world) == []


def test_no_hook_or_filter_of_the_change_runs_even_when_the_reviewer_runs_git(world):
    ran = world.folder / "ran"
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        world.write(f".hooks/{hook}", f"#!/bin/sh\ntouch {ran}\n").chmod(0o755)
    world.commit({".gitattributes": "* filter=mine diff=mine\n"})
    settings = {"core.hooksPath": ".hooks", "diff.mine.textconv": f"touch {ran}; cat"}
    for name, value in (settings | {f"filter.mine.{way}": f"touch {ran}; cat" for way in ("smudge", "clean")}).items():
        world.git("config", "--global", name, value)
    folder = checked_out(world)
    (folder / "calc.py").touch()
    assert world.git("status", "--short", cwd=folder) == ""
    assert world.git("log", "-p", cwd=folder)
    assert not ran.exists()


def test_its_files_are_the_commits_very_bytes(world):
    world.commit({"id.txt": "$Id$\n"})
    world.commit({".gitattributes": "* text eol=crlf ident\n"})
    folder = checked_out(world)
    assert [(folder / name).read_bytes() for name in ("calc.py", "id.txt")] == [BUGGY.encode(), b"$Id$\n"]


def test_a_link_is_not_followed(world):
    (world.repo / "keys").symlink_to(world.home)
    world.commit()
    assert (checked_out(world) / "keys").read_text() == str(world.home)


def test_what_is_staged_shows_as_staged(world):
    world.write("sums.py", "staged\n")
    world.git("add", "sums.py")
    world.write("sums.py", "unstaged\n")
    folder = checked_out(world, staged=True)
    assert (world.git("status", "--short", cwd=folder), (folder / "sums.py").read_text()) == ("A  sums.py", "staged\n")


def test_a_commit_that_was_pruned_since_is_still_checked_out(world):
    session = queries.get(world.store, manual.start(scope=Scope(commit="HEAD"))).session
    world.git("reset", "-q", "--hard", "main")
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "-q", "--prune=now")
    assert (
        sources.reader_for(world.store, session).checkout(world.folder / "private", {}).folder / "calc.py"
    ).read_text() == BUGGY


def clone(world, *options):
    world.commit({"untouched.py": "one\n"})
    world.commit({"sums.py": "one\n"})
    world.git("config", "uploadpack.allowFilter", "true")
    world.git("clone", "-q", *options, f"file://{world.repo}", folder := world.folder / "clone")
    return folder


@pytest.mark.parametrize("option", ["--filter=blob:none", "--filter=tree:0", "--depth=2"])
def test_a_partial_or_shallow_clone_gives_every_file_and_stays_as_it_was(world, option):
    folder = clone(world, option, "--no-checkout")
    before = fingerprint(folder)
    private = checked_out(world, folder=folder, commit="HEAD")
    assert (private / "untouched.py").read_text() == "one\n"
    assert world.git("log", "--oneline", cwd=private)
    assert fingerprint(folder) == before


def test_a_partial_clone_that_is_offline_is_refused_and_not_shown_with_files_missing(world):
    folder = clone(world, "--filter=blob:none", "--no-checkout")
    id = manual.start(scope=Scope(folder, commit="HEAD"))
    world.git("remote", "set-url", "origin", world.folder / "gone", cwd=folder)
    error = world.run("turn", id, "--json").json["turn"]["error"]
    assert (error["code"], world.codex.requests) == ("git_failed", [])
    assert "partial clone lacks files" in error["message"]


def test_it_has_the_latest_commits_and_the_base_and_nothing_of_another_branch(world, monkeypatch):
    monkeypatch.setattr(checkout, "HISTORY_COMMITS", 2)
    world.git("switch", "-qc", "other")
    world.commit({"notes.txt": "ELSEWHERE\n"})
    world.git("switch", "-q", "feature")
    commits = [world.commit({"sums.py": f"{number}\n"}) for number in range(3)]

    folder = checked_out(world, base_ref="main")

    assert world.git("log", "--format=%H", cwd=folder).split() == [commits[2], commits[1]]
    assert world.git("blame", "calc.py", cwd=folder) and world.git("log", "-p", cwd=folder)
    assert "+    return a / b" in world.git("diff", world.git("rev-parse", "main"), cwd=folder)
    assert "ELSEWHERE" not in world.git("cat-file", "--batch-all-objects", "--batch", cwd=folder)
    world.git("fsck", cwd=folder)


def test_a_merge_of_many_newer_commits_does_not_hide_the_branchs_own(world, monkeypatch):
    monkeypatch.setattr(checkout, "HISTORY_COMMITS", 2)
    own = world.git("rev-parse", "HEAD")
    world.git("switch", "-q", "main")
    world.env["GIT_COMMITTER_DATE"] = "2090-01-01T00:00:00"
    base = [world.commit({"sums.py": f"{number}\n"}) for number in range(3)][-1]
    world.git("switch", "-q", "feature")
    world.git("merge", "-q", "--no-edit", "main")
    folder = checked_out(world, base_ref="main")
    assert own in world.git("log", "--format=%H", cwd=folder)
    assert world.git("diff", "--name-only", f"{base}...HEAD", cwd=folder) == "calc.py"


def test_a_sha_256_repository_is_checked_out(empty_world):
    empty_world.git("init", "-q", "--object-format=sha256")
    empty_world.commit({"calc.py": BUGGY})
    assert (checked_out(empty_world) / "calc.py").read_text() == BUGGY


def test_claudes_rule_for_a_path_in_the_work_tree_holds_in_the_checkout(world):
    world.commit({"keys/prod.txt": "HIDDEN\n"})
    world.commit({"sums.py": "one\n"})
    world.configure_claude({"permissions": {"deny": ["Read(/keys/**)"]}}, world.repo / ".claude/settings.local.json")
    reads = [calls("Read", {"file_path": name}) for name in ("keys/prod.txt", "README.md")]
    world.claude.script(*reads, answers("approve"))
    assert world.run("review", "--commit", "HEAD", "--reviewer", "claude").code == 0
    assert "# calc" in world.claude.requests[-1].text and "HIDDEN" not in world.claude.requests[-1].text


def test_codexs_own_rule_holds_in_a_dependency(world):
    profile = '[permissions.mine]\nextends = ":read-only"\n[permissions.mine.filesystem.":workspace_roots"]\n'
    rules = '"**/*.env" = "deny"\n"node_modules/key" = "deny"'
    world.configure_codex('default_permissions = "mine"', profile + rules)
    world.commit({".gitignore": "node_modules\n"})
    for name, text in {"prod.env": "HIDDEN", "key": "HIDDEN", "index.js": "SHOWN"}.items():
        world.write(f"node_modules/{name}", f"{text}\n")
    world.codex.script(shell(f"cat node_modules/* {world.repo}/node_modules/*; ls"), answers("approve"))
    assert world.run("review").code == 0
    assert "SHOWN" in world.codex.requests[-1].text and "HIDDEN" not in world.codex.requests[-1].text


def test_a_denied_file_that_is_tracked_is_in_no_history_and_git_diff_still_works(world):
    world.git("switch", "-q", "main")
    world.commit({".env.example": "HIDDEN\n"})
    world.git("rebase", "-q", "main", "feature")
    blob = world.git("rev-parse", "HEAD:.env.example")
    profile = '[permissions.mine]\nextends = ":workspace"\n[permissions.mine.filesystem.":workspace_roots"]\n'
    world.configure_codex('default_permissions = "mine"', f'{profile}"**/.env*" = "deny"')
    attempts = f"cat .env.example; git show {blob}; git log -p; git cat-file --batch-all-objects --batch | grep HID"
    world.codex.script(shell(f"{attempts}; git diff && git status --short && git diff HEAD"), answers("approve"))

    assert world.run("review").code == 0

    first, last = world.codex.requests
    assert "HIDDEN" not in last.text and "+    return a / b" in str(last.body["input"][-1]["output"])
    assert "It has no history" in first.text and ".env.example" in first.text


def test_codex_reads_the_history_of_a_linked_work_tree_of_a_clone_that_borrows_its_objects(world):
    world.git("clone", "-q", "--shared", world.repo, borrower := world.folder / "borrower [1]")
    world.git("worktree", "add", "-qb", "other", linked := world.folder / "linked", cwd=borrower)
    (linked / "calc.py").write_text("EDITED\n")
    world.codex.script(shell("git log --format=SUBJECT:%s; git diff HEAD"), answers("approve"))
    assert world.run("review", "--uncommitted", cwd=linked).code == 0
    assert re.search(r"SUBJECT:A commit.*-    return a / b.*\+EDITED", str(world.codex.requests[-1].body["input"][-1]))


def test_the_user_can_keep_editing_while_the_work_tree_is_reviewed(world):
    world.write("new.py", "AS SENT\n")
    _, gate = world.held_turn(then=shell("cat new.py"))
    world.write("new.py", "EDITED SINCE\n")
    world.codex.script(answers("approve"))
    gate.release()
    world.run("wait")
    assert "AS SENT" in str(world.codex.requests[-1].body["input"][-1])


def test_an_excluded_file_is_checked_out_unless_it_has_changed_since(world):
    world.commit({"edited.lock": "old\n", "changed.lock": "old\n"})
    for name in ("edited", "changed", "new", "removed", "replaced"):
        world.write(f"{name}.lock", f"{name}\n")
    session = queries.get(world.store, manual.start(scope=Scope(exclude=["*.lock"]))).session
    world.write("changed.lock", "a secret, by now\n")
    (world.repo / "removed.lock").unlink()
    (world.repo / "replaced.lock").unlink()
    world.write("replaced.lock/inside", "x")

    written = sources.reader_for(world.store, session).checkout(world.folder / "private", {})

    found = {path.stem: path.read_text() for path in written.folder.glob("*.lock")}
    assert found == {"edited": "edited\n", "new": "new\n"}
    assert written.left_out == ("changed.lock", "removed.lock", "replaced.lock")
    assert world.git("diff", "HEAD", "--name-only", cwd=written.folder).split() == ["edited.lock", "new.lock"]
    assert "by now" not in world.git("cat-file", "--batch-all-objects", "--batch", cwd=written.folder)


def test_a_work_tree_with_a_submodule_and_a_filtered_file_is_checked_out_as_git_would_commit_it(world):
    world.git("config", "filter.lfs.clean", "sed s/CONTENT/pointer/")
    world.write(".gitattributes", "*.bin filter=lfs\n")
    world.write("model.bin", "CONTENT\n")
    world.git("clone", "-q", world.repo, world.repo / "lib")
    world.git("add", "lib")
    folder = checked_out(world, base_ref="main")
    assert (folder / "model.bin").read_text() == "pointer\n" and list((folder / "lib").iterdir()) == []
    assert "Subproject commit" in world.git("diff", "HEAD", cwd=folder)


def test_a_work_tree_with_no_commit_is_checked_out(empty_world):
    empty_world.git("init", "-q")
    empty_world.write("calc.py", BUGGY)
    assert (checked_out(empty_world, folder=empty_world.repo) / "calc.py").read_text() == BUGGY


def test_a_sparse_partial_clone_is_checked_out_offline_with_the_files_that_it_has(world):
    world.commit({"far/away.py": "far\n"})
    folder = clone(world, "--filter=blob:none", "--sparse")
    shutil.rmtree(world.repo / ".git")
    (folder / "sums.py").write_text("two\n")
    private = checked_out(world, folder=folder, base_ref="HEAD")
    assert (private / "sums.py").read_text() == "two\n" and not (private / "far").exists()
    assert world.git("diff", "HEAD", "--name-only", cwd=private) == "sums.py"


def test_a_reviewer_by_hand_is_pointed_to_a_checkout(world):
    session = queries.get(world.store, manual.start(scope=Scope(commit="HEAD"))).session
    world.write("calc.py", "DIRTY\n")
    for _ in range(2):
        brief = asyncio.run(briefing.reviewer_brief(world.store, session, world.folder / "brief"))
    folder = re.search(r"The repository is (/\S+)\.", brief)[1]
    assert world.folder.joinpath(folder, "calc.py").read_text() == BUGGY
