"""What the inbox makes of real branches and work trees."""

import shutil

import pytest

from review_negotiator.core.git.location import locate, locate_repository
from review_negotiator.core.model.job import ConsensusJob
from review_negotiator.core.model.turn import Turn
from review_negotiator.core.store import sessions, turns
from review_negotiator.core.usecases import inbox, queries, scheduling
from review_negotiator.core.usecases.scope import Scope
from tests.released.stored import STORES, install
from tests.support import manual
from tests.support.model_server import finding
from tests.support.worktrees import add_worktree
from tests.support.world import FIXED, until


def standing(world, id):
    """Why the session is retired, or else "waiting" if it needs the user."""
    now = inbox.read_now(world.store, locate(world.repo))
    (item,) = (item for item in now.items if item.id == id)
    return "waiting" if item.entry in now.waiting else item.retirement


def on_main(world, *commands):
    world.git("switch", "-q", "main")
    for command in commands:
        world.git(*command.split())
    world.git("switch", "-q", "feature")


MERGE, SQUASH = ["merge -q --no-ff -m Merge feature"], ["merge -q --squash feature", "commit -qm Squashed"]


@pytest.mark.parametrize("merge", [MERGE, SQUASH])
@pytest.mark.parametrize("is_fixed_first", [False, True])
def test_a_merged_branch_needs_nobody(world, merge, is_fixed_first):
    id = manual.objected()
    if is_fixed_first:
        world.commit({"calc.py": FIXED})
    on_main(world, *merge)
    assert standing(world, id) == "merged"
    assert queries.open_reviews(world.store, world.repo, 10) == []


def test_uncommitted_work_is_not_merged_with_the_commits_beneath_it(world):
    world.write("calc.py", FIXED)
    id = manual.objected()
    world.git("branch", "-f", "main", "feature")
    assert standing(world, id) == "waiting"


def test_a_branch_with_no_commits_is_not_merged_by_catching_up_with_main(world):
    scope = add_worktree(world, "fresh", commit=False)
    id = manual.objected(scope=scope)
    assert standing(world, id) == "waiting"
    on_main(world, *MERGE)
    world.git("merge", "-q", "main", cwd=scope.folder)
    assert standing(world, id) == "waiting"


def test_a_branch_is_not_merged_because_main_has_changed_the_same_file(world):
    id = manual.objected()
    world.git("switch", "-q", "main")
    world.commit({"calc.py": "other\n"})
    assert standing(world, id) == "waiting"


def test_a_review_of_what_main_already_had_is_not_merged(world):
    on_main(world, *MERGE)
    assert standing(world, manual.objected(scope=Scope(commit="HEAD"))) == "waiting"


def test_staged_work_is_merged_once_main_has_it(world):
    world.git("add", world.write("calc.py", FIXED))
    id = manual.objected(scope=Scope(staged=True))
    world.commit()
    assert standing(world, id) == "waiting"
    on_main(world, *SQUASH)
    assert standing(world, id) == "merged"


def test_a_renamed_branch_still_waits_and_a_deleted_one_does_not(world):
    id = manual.objected()
    world.git("config", "grep.patternType", "fixed")
    world.git("branch", "-m", "renamed")
    assert standing(world, id) == "waiting"
    world.git("switch", "-q", "main")
    world.git("branch", "-D", "renamed")
    assert standing(world, id) == "branch deleted"
    world.git("branch", "feature", world.commit({"other.py": "1\n"}))
    assert standing(world, id) == "branch deleted"


def test_a_branch_with_no_commit_yet_is_not_deleted(empty_world):
    empty_world.git("init", "-qb", "main")
    empty_world.write("calc.py", FIXED)
    assert standing(empty_world, manual.objected()) == "waiting"


def test_a_moved_worktree_still_waits_and_a_deleted_one_does_not(world):
    scope, moved = add_worktree(world, "other"), world.folder / "moved"
    id = manual.objected(scope=scope)
    world.git("worktree", "move", scope.folder, moved)
    assert standing(world, id) == "waiting"
    shutil.rmtree(moved)
    assert standing(world, id) == "worktree gone"


def test_each_detached_head_has_its_own_row(world):
    scope = add_worktree(world, "other")
    for folder in (world.repo, scope.folder):
        world.git("switch", "-q", "--detach", cwd=folder)
        manual.objected(scope=Scope(folder))
    now = inbox.read_now(world.store, locate(world.repo))
    assert [branch.key.name for branch in now.branches] == ["detached in tree-0", "detached in repo"]
    assert len(now.waiting) == 2


def test_a_pull_request_has_its_own_row_until_main_has_it(world, github):
    id = manual.objected(scope=Scope(pull_request="7"))
    assert [branch.key.name for branch in inbox.read_now(world.store, None).branches] == ["PR #7"]
    assert standing(world, id) == "waiting"
    on_main(world, *SQUASH)
    assert standing(world, id) == "merged"


def test_a_bare_repository_covers_its_worktrees(world):
    bare, tree = world.folder / "shop.git", world.folder / "tree"
    world.git("clone", "-q", "--bare", world.repo, bare)
    world.git("worktree", "add", "-q", tree, "feature", cwd=bare)
    id = manual.objected(scope=Scope(tree, base_ref="main"))
    for folder in (bare, tree):
        assert [entry.id for entry in inbox.read_now(world.store, locate_repository(folder)).waiting] == [id]


def test_a_plan_outside_git_waits_in_its_own_folder(empty_world):
    id = manual.objected(plan="# A plan")
    assert standing(empty_world, id) == "waiting"
    assert inbox.read_now(empty_world.store, locate(empty_world.home)).branches == []


def test_a_busy_branch_buries_neither_a_blocker_nor_another_branch(world):
    quiet, blocked = manual.agreed(scope=add_worktree(world, "quiet")), manual.objected()
    consult = manual.review(manual.start(mode="advise"), "approve")
    with world.store.writing() as db:
        for number in range(2 * inbox.BRANCHES):
            sessions.create(db, consult.model_copy(update={"session_id": f"{number:06}"}))
    rows = [(it.first.id, it.history_length) for it in inbox.read_now(world.store, locate(world.repo)).branches]
    assert rows == [(blocked, 2 * inbox.BRANCHES + 1), (quiet, 0)]


@pytest.mark.parametrize("release", sorted(path.stem for path in STORES.glob("*.sqlite3")))
def test_the_inbox_has_every_session_of_an_earlier_release(empty_world, release):
    stored = install(empty_world, release)["sessions"]
    now = inbox.read_now(empty_world.store, None)
    assert set(stored) <= {item.id for item in now.items}


def test_older_branches_are_read_on_request(world):
    session = queries.get(world.store, manual.agreed()).session
    with world.store.writing() as db:
        for name in ("second", "third"):
            sessions.create(db, session.model_copy(update={"session_id": name, "branch": name}))
    few, all_three = (inbox.read(world.store, inbox.Extent(None, branches)) for branches in (2, 4))
    assert [(len(it.branches), it.has_more) for it in (few, all_three)] == [(2, True), (3, False)]


def test_a_failed_consensus_run_waits_until_a_later_one_is_started(world):
    def store_run(state):
        job = ConsensusJob(folder=world.repo, stamp="", name="Offline mode", description="")
        turn = Turn(job=job, folder=str(world.repo), agent="codex", timeout=1, state=state)
        with world.store.writing() as db:
            turns.save(db, turn)
        return turn.id

    failed = store_run("failed")
    assert standing(world, failed) == "waiting"
    assert world.run("list", "--status-line").out == "✗ consensus\n"
    assert standing(world, store_run("succeeded")) is None
    assert standing(world, failed) == "replaced"


def test_a_blocker_in_a_file_that_was_unstaged_is_not_replaced(world):
    world.git("add", world.write("a.py", "x = 1\n"))
    id = manual.objected(finding(file="a.py", line=1, quote="x = 1"), scope=Scope(staged=True))
    world.git("reset", "-q")
    world.git("add", world.write("b.py", "y = 1\n"))
    manual.agreed(scope=Scope(staged=True))
    assert standing(world, id) == "waiting"


def test_a_blocker_in_an_untracked_file_is_not_merged_with_the_rest_of_its_branch(world):
    world.write("a.py", "x = 1\n")
    id = manual.objected(finding(file="a.py", line=1, quote="x = 1"), scope=Scope(paths=["a.py"]))
    manual.agreed(scope=Scope(paths=["calc.py"]))
    on_main(world, *MERGE)
    assert standing(world, id) == "waiting"


def test_pushing_other_work_on_main_does_not_merge_a_plan(world):
    world.git("switch", "-q", "main")
    world.git("init", "-q", "--bare", world.folder / "origin.git")
    world.git("remote", "add", "origin", world.folder / "origin.git")
    world.git("push", "-qu", "origin", "main")
    id = manual.objected(finding(file=None, line=1, quote="Do it"), plan="Do it\n")
    world.write("b.py", "y = 1\n")
    manual.agreed()
    world.commit()
    world.git("push", "-q")
    assert standing(world, id) == "waiting"


def test_the_status_line_names_a_finished_session_whose_hand_over_failed(world):
    id = manual.objected(mode="advise")
    world.stand_in("claude", "import sys; sys.exit(3)")
    scheduling.hand(world.store, id, ["F1"])
    until(lambda: not queries.get(world.store, id).running)
    assert world.run("list", "--status-line").out.strip() == "✗ feature"
