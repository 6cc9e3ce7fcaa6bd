"""Agents that hang, flood or leave processes behind."""

import json

import pytest

from review_negotiator.core import turn_control
from review_negotiator.core.base import limits
from tests.support.model_server import Gate, answers
from tests.support.outcomes import failed
from tests.support.world import until


def test_a_stdin_that_stays_open_does_not_hold_up_the_turn(world):
    world.codex.script(answers("approve"))
    with world.spawn("review") as process:
        assert process.wait(120) == 0


@pytest.mark.parametrize("ending", ["cancel", "close", "delete", "timeout"])
def test_a_grandchild_that_ignores_sigterm_is_gone_afterwards(world, ending):
    ready = world.folder / "ready"
    stubborn = f"trap '' TERM; touch {ready}; while true; do sleep 1; done"
    world.faulty_codex(f"subprocess.Popen(['sh', '-c', {stubborn!r}], start_new_session=True); time.sleep(999)")
    world.run("review", "--detach", "--timeout", "8" if ending == "timeout" else "200")
    until(ready.exists)
    world.run("wait" if ending == "timeout" else ending)
    assert world.processes() == []


def test_a_model_that_never_answers_times_out_leaving_no_process(world):
    world.codex.script(Gate())
    assert failed(world.run("review", "--json", "--timeout", "3"))["code"] == "timeout"
    until(lambda: not world.processes())


def test_a_timeout_shows_the_agents_last_error(world):
    world.faulty_codex("print('no route to host', file=sys.stderr, flush=True); time.sleep(999)")
    error = failed(world.run("review", "--json", "--timeout", "8"))
    assert error["code"] == "timeout" and "no route to host" in error["message"]


def test_a_flood_of_output_before_the_answer_is_a_success_with_bounded_progress(world):
    answer = json.dumps(answers("approve").structured)
    world.faulty_codex(
        "def item(**fields): print(json.dumps({'type': 'item.completed', 'item': fields}))\n"
        "sys.stderr.write('e' * 2**20)\n"
        "for n in range(600): item(type='reasoning', text='x')\n"
        "item(type='reasoning', text='y' * 10 * 2**20); print('not json')\n"
        f"item(type='agent_message', text={answer!r}); print(json.dumps({{'type': 'turn.completed'}}))"
    )
    result = world.run("review", "--json")
    steps = turn_control.progress(world.store, result.json["turn"]["id"])
    assert (result.code, len(steps), len(steps[-1].text)) == (0, limits.PROGRESS_STEPS, limits.PROGRESS_CHARS)
