"""The private checkout that a reviewer reads, where the content is not the work tree."""

import asyncio
import os
import re
import signal

import pytest

from review_negotiator.core import api, sources
from tests.support import by_hand
from tests.support.model_server import answers, calls, finding, shell
from tests.support.world import BUGGY, fingerprint, until


def checked_out(world, denied=None, **given):
    session = api.get(by_hand.start(scope=api.Scope(**given or {"commit": "HEAD"}))).session
    return sources.of(session).checkout(world.folder / "private", denied or {}).folder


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
    session = api.get(by_hand.start(scope=api.Scope(commit="HEAD"))).session
    world.git("reset", "-q", "--hard", "main")
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "-q", "--prune=now")
    assert (sources.of(session).checkout(world.folder / "private", {}).folder / "calc.py").read_text() == BUGGY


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
    id = by_hand.start(scope=api.Scope(folder, commit="HEAD"))
    world.git("remote", "set-url", "origin", world.folder / "gone", cwd=folder)
    error = world.run("turn", id, "--json").json["turn"]["error"]
    assert (error["code"], world.codex.requests) == ("git_failed", [])
    assert "partial clone lacks files" in error["message"]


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


def test_codexs_rule_for_the_workspace_still_guards_the_users_own_work_tree(world):
    profile = '[permissions.mine]\nextends = ":read-only"\n[permissions.mine.filesystem.":workspace_roots"]\n'
    world.configure_codex('default_permissions = "mine"', f'{profile}"**/*.env" = "deny"')
    secret = world.write("prod.env", "HIDDEN\n")
    world.codex.script(shell(f"cat README.md {secret}"), answers("approve"))
    assert world.run("review", "--commit", "HEAD").code == 0
    assert "# calc" in world.codex.requests[-1].text and "HIDDEN" not in world.codex.requests[-1].text


def test_gemini_reads_the_checkout(world):
    world.write("README.md", "DIRTY\n")
    world.gemini.script(calls("read_file", {"file_path": "README.md"}), answers("approve"))
    assert world.run("review", "--commit", "HEAD", "--reviewer", "gemini").code == 0
    assert "# calc" in world.gemini.requests[-1].text


def test_a_reviewer_by_hand_is_pointed_to_a_checkout(world):
    session = api.get(by_hand.start(scope=api.Scope(commit="HEAD"))).session
    world.write("calc.py", "DIRTY\n")
    for _ in range(2):
        brief = asyncio.run(api.reviewer_brief(session, world.folder / "brief"))
    folder = re.search(r"The repository is (/\S+)\.", brief)[1]
    assert world.folder.joinpath(folder, "calc.py").read_text() == BUGGY
