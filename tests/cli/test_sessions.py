"""Which sessions a command means."""

from tests.support import by_hand
from tests.support.model_server import Gate


def test_a_new_review_points_to_a_session_that_awaits_a_reply(world):
    first, _ = by_hand.objected(), by_hand.objected()
    world.codex.otherwise = Gate()
    assert first in world.run("review", "--detach").err


def test_reply_without_an_id_refuses_to_guess_between_two(world):
    first, second = by_hand.objected(), by_hand.objected()
    refused = world.run("reply", "--fixed", "F1", "--json").json
    assert refused["error"] == "ambiguous_session"
    assert first in refused["message"] and second in refused["message"]


def test_reply_without_an_id_takes_the_one_that_awaits_it(world):
    first, second = by_hand.objected(), by_hand.objected()
    by_hand.start()  # the newest, but it awaits the reviewer
    world.run("close", second[:5].upper())  # the start of an id will do, in any case
    world.codex.otherwise = Gate()
    assert world.run("reply", "--fixed", "F1", "--detach", "--json").json["session_id"] == first


def test_list_covers_this_work_tree_or_all(world):
    agreed, unfinished = by_hand.agreed(), by_hand.objected()
    assert [listed["session_id"] for listed in world.run("list", "--json").json] == [unfinished, agreed]
    assert len(world.run("list", "--json", cwd=world.home).json) == 0
    assert len(world.run("list", "--json", "--all", cwd=world.home).json) == 2
