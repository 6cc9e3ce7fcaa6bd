"""Hangs, leftovers and races."""

import json
import os
import signal
import subprocess

import pytest

from review_negotiator.core import api, limits
from review_negotiator.core.store import db, turns
from tests.support import by_hand
from tests.support.model_server import Gate, answers, says
from tests.support.world import FIXED, finish, until


def test_a_stdin_that_stays_open_does_not_hold_up_the_turn(world):
    world.codex.script(answers("approve"))
    with world.spawn("review") as process:
        assert process.wait(120) == 0


def test_a_killed_worker_is_reported_as_lost_and_its_round_runs_again(world):
    session, _ = world.held_turn()
    os.kill(session["turn"]["pid"], signal.SIGKILL)
    until(lambda: not world.processes())
    assert world.run("show", "--json").json["turn"]["error"]["code"] == "worker_lost"
    world.codex.script(answers("approve"))
    again = world.run("turn", "--json").json
    assert (again["status"], again["round"]) == ("agreed", 1)


def test_a_reused_pid_is_neither_believed_nor_signalled(world):
    session, _ = world.held_turn()
    os.kill(session["turn"]["pid"], signal.SIGKILL)
    until(lambda: not world.processes())
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        with db.writing() as store:
            turn = turns.running(store, session["session_id"])
            turns.save(store, turn.model_copy(update={"pid": stranger.pid}))
        assert world.run("cancel", "--json").json["turn"]["error"]["code"] == "worker_lost"
        assert stranger.poll() is None


@pytest.mark.parametrize("ending", ["cancel", "close", "delete", "timeout"])
def test_a_grandchild_that_ignores_sigterm_is_gone_afterwards(world, ending):
    ready = world.folder / "ready"
    stubborn = f"trap '' TERM; touch {ready}; while true; do sleep 1; done"
    world.faulty_codex(f"subprocess.Popen(['sh', '-c', {stubborn!r}], start_new_session=True); time.sleep(999)")
    world.run("review", "--detach", "--timeout", "8" if ending == "timeout" else "200")
    until(ready.exists)
    world.run("wait" if ending == "timeout" else ending)
    assert world.processes() == []


def test_the_answer_lands_after_the_starting_shell_is_killed_with_its_group(world):
    world.codex.script(gate := Gate(answers("approve")))
    process = world.spawn("review", start_new_session=True)
    gate.wait()
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    gate.release()
    assert world.run("wait").code == 0


@pytest.mark.parametrize(("command", "status"), [("cancel", "awaiting_reviewer"), ("close", "closed")])
def test_an_answer_that_comes_after_the_end_is_not_posted(world, command, status):
    session, gate = world.held_turn()
    os.kill(session["turn"]["pid"], signal.SIGSTOP)  # so that the answer is in hand before it hears of the end
    ending = world.spawn(command)
    until(lambda: not api.get(session["session_id"]).running)
    gate.release()
    os.kill(session["turn"]["pid"], signal.SIGCONT)
    finish(ending)
    result = world.run("wait", "--json")
    assert (result.code, result.json["status"], len(result.json["messages"])) == (1, status, 1)


def test_of_twenty_processes_that_answer_one_round_one_wins(world):
    id = by_hand.objected()
    world.write("calc.py", FIXED)
    world.codex.otherwise = Gate()
    racers = [world.spawn("reply", id, "--fixed", "F1", "-m", str(n), "--detach", "--json") for n in range(20)]
    results = [finish(racer) for racer in racers]
    assert sorted(result.code for result in results) == [0] + [2] * 19
    assert {result.json["error"] for result in results if result.code} == {"invalid_transition"}
    winner = next(str(n) for n, result in enumerate(results) if result.code == 0)
    assert [message.body for message in api.get(id).session.messages[2:]] == [winner]


def test_two_turn_commands_at_once_run_one_agent_and_both_report_it(world):
    by_hand.start()
    world.codex.script(gate := Gate(answers("approve")))
    both = [world.spawn("turn", "--json") for _ in range(2)]
    for process in both:
        assert b"is reviewing" in process.stderr.readline()
    gate.release()
    assert [finish(process).json["status"] for process in both] == ["agreed"] * 2
    assert len(world.codex.requests) == 1


def test_ctrl_c_says_that_the_turn_goes_on_and_how_to_cancel_it(world):
    world.codex.script(gate := Gate(answers("approve")))
    process = world.spawn("review")
    gate.wait()
    process.send_signal(signal.SIGINT)
    result = finish(process)
    assert result.code == 130 and "goes on" in result.err and "negotiator cancel" in result.err
    gate.release()
    assert world.run("wait").code == 0


def test_huge_events_and_stderr_before_the_answer_are_a_success_with_bounded_progress(world):
    answer = json.dumps(answers("approve").structured)
    world.faulty_codex(
        "def item(**it): print(json.dumps({'type': 'item.completed', 'item': it}))\n"
        "sys.stderr.write('e' * 2**20)\n"
        "for n in range(600): item(type='reasoning', text='x')\n"
        "item(type='reasoning', text='y' * 10 * 2**20); print('not json')\n"
        f"item(type='agent_message', text={answer!r}); print(json.dumps({{'type': 'turn.completed'}}))"
    )
    result = world.run("review", "--json")
    steps = api.progress(result.json["turn"]["id"])
    assert (result.code, len(steps), len(steps[-1].text)) == (0, limits.PROGRESS_STEPS, limits.PROGRESS_CHARS)


def test_a_huge_change_keeps_the_prompt_small(world):
    for number in range(2000):
        world.write(f"many/{number}.txt", f"{number}\n")
    world.write("long.txt", "".join(f"line {number} of a very long file\n" for number in range(700_000)))
    world.codex.script(answers("approve"))
    assert world.run("review").code == 0
    prompt = world.codex.requests[0].body["input"][-1]["content"][0]["text"]
    assert "2,002 files" in prompt and len(prompt) < 10_000


def test_a_loop_of_links_among_the_repositorys_skills_and_an_endless_fence_hold_up_nothing(world):
    (world.repo / ".agents/skills").mkdir(parents=True)
    for name in "ab":
        (world.repo / ".agents/skills" / name).symlink_to(".")
    world.codex.script(says("```json\n" + " " * 900_000), answers("approve"))
    assert world.run("review").code == 0
