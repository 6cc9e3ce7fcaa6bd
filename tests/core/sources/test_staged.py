"""The index as the source."""

from review_negotiator.core.gate import staleness
from review_negotiator.core.usecases import queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import answers, calls, finding, returns
from tests.support.scope import refusal, scope
from tests.support.world import BUGGY, FIXED

STAGED = Scope(staged=True)


def stage(world, name, text):
    world.write(name, text)
    world.git("add", name)


def test_only_what_is_staged_is_judged(world):
    stage(world, "sums.py", "staged\n")
    world.write("sums.py", "staged\nunstaged\n")
    world.write("scratch.py", "one\n")
    assert scope(staged=True) == ("HEAD", {"sums.py": (1, 0)}, {})


def test_a_base_brings_in_the_branchs_commits(world):
    stage(world, "sums.py", "one\n")
    assert set(scope(staged=True, base_ref="main").files) == {"calc.py", "sums.py"}


def test_the_first_commit_can_be_reviewed_before_it_is_made(empty_world):
    empty_world.git("init", "-q")
    stage(empty_world, "calc.py", BUGGY)
    empty_world.codex.script(answers("approve"))
    assert empty_world.run("review", "--staged", "--json").json["status"] == "agreed"


def test_an_empty_index_says_to_stage_something(world):
    assert "git add" in world.run("review", "--staged").err


def test_a_conflict_is_named(world):
    world.git("switch", "-q", "main")
    world.commit({"calc.py": "other\n"})
    world.git("merge", "feature", check=False)
    assert "conflict, in calc.py" in refusal(scope, staged=True).message


def test_a_hook_is_shown_the_index_that_git_gave_it(world):
    hook = world.repo / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\nnegotiator review --staged --dry-run > ../seen\n")
    hook.chmod(0o755)
    world.write("calc.py", FIXED)
    world.git("commit", "-qam", "Unstaged until now")
    assert "calc.py" in (world.folder / "seen").read_text()


def test_a_later_round_keeps_its_base_though_the_first_was_committed(world):
    stage(world, "calc.py", f"{BUGGY}# Sums.\n")
    id = manual.objected(scope=STAGED)
    world.git("commit", "-qm", "Too soon")
    stage(world, "calc.py", f"{FIXED}# Sums.\n")
    snapshot = manual.reply(id, fixed=["F1"]).snapshot
    assert (snapshot.whole.additions, snapshot.since.additions) == (3, 2)


def test_an_agreement_is_stale_while_more_is_staged_but_not_once_it_is_committed(world):
    stage(world, "sums.py", "one\n")
    session = queries.get(world.store, manual.agreed(scope=STAGED)).session
    stage(world, "more.py", "one\n")
    assert staleness.stale(world.store, session) == ["more.py"]
    world.git("commit", "-qm", "Sums", "sums.py")
    assert staleness.stale(world.store, session) == []


def fixing(world, old, new):
    path = str(world.repo / "calc.py")
    fixed = {"summary": "Guarded.", "responses": [{"finding": "F1", "disposition": "fixed", "note": ""}], "plan": None}
    edit = calls("Edit", {"file_path": path, "old_string": old, "new_string": new})
    world.claude.script(calls("Read", {"file_path": path}), edit, returns(fixed))
    world.codex.script(answers("request_changes", findings=[finding()]), answers("approve", rulings={"F1": "resolved"}))


def test_auto_stages_the_agents_edits_and_none_of_the_persons(world):
    stage(world, "calc.py", f"# Sums.\n{BUGGY}")
    world.write("README.md", "Not ready.\n")
    fixing(world, BUGGY, FIXED)
    session = world.run("review", "--staged", "--auto", "--json").json
    assert (session["status"], session["flags"]) == ("agreed", [])
    assert world.git("status", "--short").split() == ["M", "README.md", "M", "calc.py"]
    assert world.git("show", ":calc.py") == f"# Sums.\n{FIXED}".strip()
    assert world.git("show", ":README.md") == "# calc"


def test_auto_stops_where_its_edit_is_mixed_with_an_unstaged_one(world):
    stage(world, "calc.py", f"# Sums.\n{BUGGY}")
    world.write("calc.py", f"# Sums, and more.\n{BUGGY}")
    fixing(world, BUGGY, FIXED)
    session = world.run("review", "--staged", "--auto", "--json").json
    assert "git add -p" in session["turn"]["error"]["message"]
    assert world.git("show", ":calc.py") == f"# Sums.\n{BUGGY}".strip()


def test_an_agreed_revert_is_not_taken_for_committed(world):
    world.git("revert", "--no-commit", "HEAD")
    session = queries.get(world.store, manual.agreed(scope=STAGED)).session
    stage(world, "more.py", "one\n")
    assert staleness.stale(world.store, session) == ["more.py"]


def test_a_later_round_leaves_out_what_a_pull_brought_in(world):
    stage(world, "calc.py", f"{BUGGY}# Sums.\n")
    id = manual.objected(scope=STAGED)
    stage(world, "theirs.py", "one\n")
    world.git("commit", "-qm", "Their work", "theirs.py")
    stage(world, "calc.py", f"{FIXED}# Sums.\n")
    manual.reply(id, fixed=["F1"])
    assert [file.path for file in queries.files(world.store, id, 2, "whole")] == ["calc.py"]
