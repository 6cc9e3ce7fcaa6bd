"""The `notify` command. The tour of `tests/released/` shows which turns it hears of."""

import json
import os
import signal

import psutil
import pytest

from review_negotiator.core import notifications
from review_negotiator.core.process import notifier, reaper
from tests.support.model_server import answers
from tests.support.world import until


def written(path):
    return until(lambda: path.exists() and path.read_text())


def test_a_review_ends_while_the_command_floods_its_output_and_reads_nothing(world):
    world.configure("notify = ['sh', '-c', 'seq 200000; seq 200000 >&2; echo $$ > ~/pid; exec sleep 600']")
    world.codex.script(answers("approve"))
    result = world.run("review", "--json", env={})
    assert (result.code, result.json["turn"]["state"]) == (0, "succeeded")
    assert psutil.Process(int(written(world.home / "pid"))).is_running()


def test_a_lost_worker_is_announced_once_by_whoever_notices(world):
    world.configure("notify = ['sh', '-c', 'cat >> ~/heard']")
    session, _ = world.held_turn()
    os.kill(session["turn"]["pid"], signal.SIGKILL)
    until(lambda: not world.processes())
    for _ in range(2):
        world.run("show")
    until(lambda: not world.processes())
    assert json.loads((world.home / "heard").read_text()) == {
        "message": "feature ← main: The turn failed (worker_lost). This is no verdict, and cost no round.",
        "repo_root": str(world.repo),
        "role": "reviewer",
        "state": "failed",
        "error": "worker_lost",
        "turn_id": session["turn"]["id"],
        "session_id": session["session_id"],
        "branch": "feature",
        "status": None,
    }


def test_a_command_that_hangs_is_stopped_with_what_it_started(empty_world):
    assert notifier.run(["sh", "-c", "sleep 600 & sleep 600"], seconds=0.1) == "was stopped after 0.1 s"
    until(lambda: not empty_world.processes())


def test_what_the_command_leaves_running_outlives_it_and_the_agent_that_called_us(empty_world, monkeypatch):
    monkeypatch.setenv(reaper.MARKER, marker := str(empty_world.folder))
    assert notifications.send_test(["sh", "-c", "sleep 600 &"], empty_world.repo) == ""
    reaper.reap(marker)
    assert len(empty_world.processes()) == 1


@pytest.mark.parametrize("command", [["tell"], ["sh", "bin/tell"]])
def test_no_program_of_the_work_tree_is_found_by_accident(empty_world, monkeypatch, command):
    empty_world.write("bin/tell", "#!/bin/sh\n").chmod(0o755)
    monkeypatch.chdir(empty_world.repo)
    monkeypatch.setenv("PATH", f"bin:{empty_world.repo}/bin:{empty_world.bin}")
    assert notifications.send_test(command, empty_world.repo) != ""


def test_the_users_programs_are_found_when_the_work_tree_is_their_home(empty_world):
    assert notifications.send_test(["true"], empty_world.folder) == ""


def test_the_command_gets_no_github_token(empty_world, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "secret")
    assert notifications.send_test(["sh", "-c", 'test -z "$GH_TOKEN"'], empty_world.repo) == ""


def test_setup_warns_of_a_command_that_fails_and_shows_its_errors(world):
    world.configure("notify = ['sh', '-c', 'echo No display >&2; exit 3']")
    result = world.run("setup")
    assert result.code == 0 and "`sh` ended with status 3" in result.out and "No display" in result.err
