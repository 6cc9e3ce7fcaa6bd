"""Workers that are killed, cancelled or left by whoever started them."""

import os
import signal
import subprocess

import pytest

from review_negotiator.core.store import turns
from review_negotiator.core.usecases import queries
from tests.support.model_server import Gate, answers
from tests.support.world import finish, until


def test_the_round_of_a_lost_worker_can_be_run_again(world):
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
        with world.store.writing() as db:
            turn = turns.running_main_turn(db, session["session_id"])
            turns.save(db, turn.model_copy(update={"pid": stranger.pid}))
        assert world.run("cancel", "--json").json["turn"]["error"]["code"] == "worker_lost"
        assert stranger.poll() is None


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
    until(lambda: not queries.get(world.store, session["session_id"]).running)
    gate.release()
    os.kill(session["turn"]["pid"], signal.SIGCONT)
    finish(ending)
    result = world.run("wait", "--json")
    assert (result.code, result.json["status"], len(result.json["messages"])) == (1, status, 1)
