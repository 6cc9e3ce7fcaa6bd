from review_negotiator.core.usecases import queries
from tests.support import manual
from tests.support.model_server import Gate, answers
from tests.support.world import FIXED, finish


def test_of_twenty_processes_that_answer_one_round_one_wins(world):
    id = manual.objected()
    world.write("calc.py", FIXED)
    world.codex.otherwise = Gate()
    racers = [world.spawn("reply", id, "--fixed", "F1", "-m", str(n), "--detach", "--json") for n in range(20)]
    results = [finish(racer) for racer in racers]
    assert sorted(result.code for result in results) == [0] + [2] * 19
    assert {result.json["error"] for result in results if result.code} == {"invalid_transition"}
    winner = next(str(n) for n, result in enumerate(results) if result.code == 0)
    assert [message.body for message in queries.get(world.store, id).session.messages[2:]] == [winner]


def test_two_turn_commands_at_once_share_one_agent(world):
    manual.start()
    world.codex.script(gate := Gate(answers("approve")))
    both = [world.spawn("turn", "--json") for _ in range(2)]
    for process in both:
        assert b"is reviewing" in process.stderr.readline()
    gate.release()
    assert [finish(process).json["status"] for process in both] == ["agreed"] * 2
    assert len(world.codex.requests) == 1
