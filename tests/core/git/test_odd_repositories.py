import os

from review_negotiator.core.usecases import checking
from tests.support import manual
from tests.support.scope import scope
from tests.support.world import BUGGY, FIXED


def test_a_sha256_repository_is_reviewed_over_two_rounds(empty_world):
    empty_world.env["GIT_DEFAULT_HASH"] = "sha256"
    empty_world.make_change()
    id = manual.objected()
    empty_world.write("calc.py", FIXED)
    session = manual.reply(id, fixed=["F1"])
    assert (len(session.snapshot.digest), session.snapshot.since.additions) == (64, 2)


def test_files_outside_a_sparse_checkout_are_not_taken_for_deleted(world):
    world.commit({"far/away.py": "1\n", "near/by.py": "1\n"})
    whole = scope()
    world.git("sparse-checkout", "set", "--sparse-index", "near")
    assert not (world.repo / "far").exists() and scope() == whole


def test_a_reply_after_a_rebase_in_a_sparse_partial_clone_fetches_nothing(world):
    origin, clone = world.repo, world.folder / "clone"
    world.git("switch", "-q", "main")
    world.git("config", "uploadpack.allowFilter", "true")
    world.commit({f"far/{number}.py": f"first {number}\n" for number in range(20)})
    world.git("clone", "-q", "--filter=blob:none", "--sparse", f"file://{origin}", clone)
    world.commit({f"far/{number}.py": f"second {number}\n" for number in range(20)})
    world.repo = clone
    os.chdir(clone)
    world.git("switch", "-qc", "ours")
    world.commit({"calc.py": BUGGY})
    id = manual.objected()
    world.commit({"calc.py": FIXED})
    world.git("pull", "-q", "--rebase", "origin", "main")
    origin.rename(world.folder / "out of reach")
    assert manual.reply(id, fixed=["F1"]).snapshot.since.files == 1
    manual.review(id, "approve", rulings={"F1": "resolved"})
    assert checking.check(world.store, clone, strict=True).passed
