"""A commit or a range as the source."""

import asyncio

import pytest

from review_negotiator.core.gate import staleness
from review_negotiator.core.rules.flags import raised_flags
from review_negotiator.core.usecases import briefing, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import answers, finding
from tests.support.scope import main_has, refusal, scope
from tests.support.world import FIXED


def test_a_commit_is_judged_against_its_first_parent_whatever_the_work_tree_holds(world):
    world.commit({"sums.py": "one\n"})
    world.commit({"later.py": "one\n"})
    world.write("sums.py", "dirty\ndirty\n")
    assert scope(commit="HEAD~1").files == {"sums.py": (1, 0)}


def test_a_root_commit_is_judged_against_nothing(world):
    assert scope(commit="main").files == {"README.md": (1, 0), "calc.py": (2, 0)}


def test_a_merge_commit_shows_what_it_brought_in(world):
    world.git("switch", "-q", "main")
    world.commit({"other.py": "one\n"})
    world.git("merge", "-q", "--no-edit", "feature")
    assert scope(commit="HEAD").files == {"calc.py": (1, 1)}


@pytest.mark.parametrize(("ref", "message"), [("main^", "A commit"), ("main", "Merge branch 'feature'")])
def test_the_reviewer_is_told_the_message_of_a_root_or_a_merge_commit(world, ref, message):
    world.git("switch", "-q", "main")
    world.git("merge", "-q", "--no-ff", "--no-edit", "feature")
    session = queries.get(world.store, manual.start(scope=Scope(commit=ref))).session
    assert message in asyncio.run(briefing.reviewer_brief(world.store, session, world.folder / "brief"))


def test_the_oldest_commit_of_a_shallow_clone_is_not_taken_for_a_root(world):
    world.git("clone", "-q", "--depth=1", f"file://{world.repo}", clone := world.folder / "shallow")
    assert "git fetch --unshallow" in refusal(scope, folder=clone, commit="HEAD").message


@pytest.mark.parametrize("text", ["main..feature", "main...feature", "main..", " main..HEAD "])
def test_a_range_is_judged_against_its_merge_base(world, text):
    world.git("switch", "-q", "main")
    world.commit({"other.py": "one\n"})
    world.git("switch", "-q", "feature")
    assert scope(range=text).files == {"calc.py": (1, 1)}


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({"commit": "--output=x"}, "is not a commit here"),
        ({"commit": ""}, "is not a commit here"),
        ({"commit": "main..feature"}, "--range"),
        ({"range": "feature"}, "A..B"),
        ({"range": "main..nowhere"}, "is not a commit here"),
        ({"range": "nowhere..main"}, "is not a commit here"),
        ({"commit": "HEAD", "base_ref": "main"}, "--commit and --base"),
        ({"commit": "HEAD", "staged": True}, "--staged and --commit"),
        ({"range": "main..", "plan": "A plan"}, "--range and --plan"),
    ],
)
def test_what_names_no_change_is_refused_with_its_cause(world, given, advice):
    assert advice in refusal(scope, **given).message


def test_a_range_that_is_backwards_says_which_end_comes_first(world):
    assert "The base comes first" in world.run("review", "--range", "feature..main").err


def test_what_is_generated_in_a_commit_does_not_depend_on_the_work_tree(world):
    main_has(world, {".gitattributes": "made.py linguist-generated\n"})
    world.commit({"made.py": "one\n", "own.py": "one\n"})
    world.write(".gitattributes", "own.py linguist-generated\n")
    assert scope(commit="HEAD").skipped == {"made.py": "marked linguist-generated"}


def test_a_later_round_reads_the_amended_commit_from_any_branch(world):
    id = manual.objected(scope=Scope(commit="HEAD"))
    world.write("calc.py", FIXED)
    world.git("commit", "-qa", "--amend", "--no-edit")
    amended, base = world.git("rev-parse", "HEAD"), world.git("rev-parse", "main")
    world.git("switch", "-q", "main")
    snapshot = manual.reply(id, fixed=["F1"]).snapshot
    assert (snapshot.head, snapshot.base_commit, snapshot.since.additions) == (amended, base, 2)


def test_a_reply_can_name_another_commit_which_later_rounds_then_follow(world):
    world.request_changes("--commit", world.git("rev-parse", "HEAD"))
    world.git("switch", "-qc", "mended")
    fix = world.commit({"calc.py": FIXED})
    world.git("switch", "-q", "feature")
    world.codex.script(answers("approve", rulings={"F1": "resolved"}))
    session = world.run("reply", "--fixed", "F1", "--head", "mended", "--json").json
    assert (session["source"], session["head_commit"], session["status"]) == ("commit", fix, "agreed")
    assert queries.get(world.store, session["session_id"]).session.snapshot.head_ref == "mended"


def test_a_review_of_the_work_tree_takes_no_other_head(world):
    assert refusal(manual.reply, manual.objected(), fixed=["F1"], head="main").code == "bad_usage"


def test_a_branch_that_is_gone_asks_for_another_head(world):
    world.git("branch", "theirs")
    id = manual.objected(scope=Scope(range="main..theirs"))
    world.git("branch", "-qD", "theirs")
    assert "--head" in refusal(manual.reply, id, fixed=["F1"]).message


def test_a_fix_that_is_not_committed_is_flagged_with_the_reason(world):
    id, cautions = manual.objected(scope=Scope(commit="HEAD")), []
    world.write("calc.py", FIXED)
    session = manual.reply(id, fixed=["F1"], warn=cautions.append)
    assert [flag.code for flag in raised_flags(session)] == ["nothing_changed"]
    assert "must be committed" in cautions[0]


def test_a_rebased_range_leaves_out_what_its_base_gained(world):
    world.git("switch", "-q", "main")
    id = manual.objected(scope=Scope(range="main..feature"))
    newer = world.commit({"other.py": "one\n"})
    world.git("rebase", "-q", "main", "feature")
    snapshot = manual.reply(id, pushback={"F1": "No."}).snapshot
    assert (snapshot.base_commit, snapshot.whole.files, snapshot.since.files) == (newer, 1, 0)


def test_a_quote_is_checked_against_the_commit_and_not_the_work_tree(world):
    world.write("calc.py", "only_here = 1\n")
    world.write("scratch.py", "only_here = 1\n")
    cited = [finding(), finding(quote="only_here = 1"), finding(file="scratch.py", quote="only_here = 1")]
    session = queries.get(world.store, manual.objected(*cited, scope=Scope(commit="HEAD"))).session
    assert [it.evidence for it in session.findings] == ["verified", "unverified", "unverified"]


def test_an_agreed_commit_is_stale_only_once_it_is_rewritten(world):
    session = queries.get(world.store, manual.agreed(scope=Scope(commit="HEAD"))).session
    world.commit({"later.py": "one\n"})
    assert staleness.stale(world.store, session) == []
    world.git("reset", "-q", "--soft", "main")
    world.git("commit", "-qm", "Squashed")
    assert staleness.stale(world.store, session) == ["later.py"]


def test_an_agreed_range_is_stale_after_another_commit(world):
    session = queries.get(world.store, manual.agreed(scope=Scope(range="main..feature"))).session
    world.commit({"later.py": "one\n"})
    assert staleness.stale(world.store, session) == ["later.py"]


def test_auto_is_refused_before_anything_is_spent(world):
    result = world.run("review", "--commit", "HEAD", "--auto")
    assert (result.code, world.codex.requests, queries.listing(world.store, None)[1]) == (2, [], 0)
    assert "not your work tree" in result.err


def test_a_consult_on_an_empty_commit_is_not_turned_into_a_bare_question(world):
    world.git("commit", "-qm", "Nothing", "--allow-empty")
    assert world.run("consult", "Safe?", "--commit", "HEAD", "--json").json["error"] == "nothing_to_review"


def test_a_name_that_has_slid_onto_other_work_is_not_followed(world):
    world.commit({"later.py": "one\n"})
    id = manual.objected(scope=Scope(commit="HEAD~1"))
    world.commit({"calc.py": FIXED})
    assert "--head" in refusal(manual.reply, id, fixed=["F1"]).message


def test_a_reworded_commit_under_later_work_is_not_stale(world):
    session = queries.get(world.store, manual.agreed(scope=Scope(commit="HEAD"))).session
    world.git("commit", "-q", "--amend", "-m", "Better words")
    world.commit({"later.py": "one\n"})
    assert staleness.stale(world.store, session) == []
