"""`negotiator stats`."""

from review_negotiator.core.usecases import moves
from tests.support import manual
from tests.support.model_server import answers, fails, finding
from tests.support.parts import by_part, write_parts
from tests.support.world import FIXED


def test_each_finding_is_counted_by_how_it_ended(world):
    found = [finding("fixed"), finding("withdrawn", quote="invented()"), finding("overruled"), finding("open")]
    id = world.request_changes("--max-rounds", "2", "--reviewer", "codex:gpt-5.5", findings=found)["session_id"]
    world.write("calc.py", FIXED)
    manual.reply(id, "Done.", disposition="mixed")
    manual.review(id, rulings={"F1": "resolved", "F2": "withdrawn"}, author="claude")
    moves.decide(world.store, id, "proposer", "Accepted.", "F3")

    claude, codex = world.run("stats", "--json").json
    assert (claude["reviewer"], claude["reviews"], claude["raised"]) == ("claude", 1, 0)
    assert codex.pop("median_seconds") > 0
    assert codex.pop("input_tokens") == world.codex.input_tokens
    assert codex == {
        **{"reviewer": "codex", "model": "gpt-5.5", "reviews": 1, "raised": 4, "fixed": 1, "withdrawn": 1},
        **{"overruled": 1, "deferred": 0, "open": 1, "quote_not_found": 1, "output_tokens": 80},
        **{"reproduced": 0, "not_reproduced": 0, "could_not_run": 0, "proved_fixed": 0},
        **{"cached_input_tokens": 200, "cost_usd": None},
    }


def test_it_says_how_few_sessions_it_rests_on(world):
    manual.objected(), manual.agreed(), manual.start()
    assert "From 2 sessions in this work tree. That is too few to rank reviewers by." in world.run("stats").out


def test_another_folders_sessions_count_only_with_all(world):
    manual.agreed()
    assert world.run("stats", "--json", cwd=world.home).json == []
    assert world.run("stats", "--all", "--json", cwd=world.home).json[0]["reviews"] == 1


def test_a_finding_counts_for_the_model_that_read_its_part(world):
    write_parts(world, 2)
    steps = {1: answers("request_changes", findings=[finding()]), 2: fails(429, type="usage_limit_reached")}
    world.codex.otherwise = by_part(steps)
    world.run("review", "--model", "first")
    world.codex.otherwise = answers("approve")
    world.run("turn", "--model", "second")
    assert [(it["model"], it["raised"]) for it in world.run("stats", "--json").json] == [("first", 1), ("second", 0)]
