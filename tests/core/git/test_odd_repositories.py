from tests.support import by_hand
from tests.support.scope import scope
from tests.support.world import FIXED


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
