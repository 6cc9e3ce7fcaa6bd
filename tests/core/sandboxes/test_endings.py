import os
import secrets
import signal
from contextlib import suppress

import psutil
import pytest

from review_negotiator.core import turn_control
from review_negotiator.core.usecases import moves, proofs, queries
from tests.support import manual
from tests.support.proving import commanding, prove
from tests.support.store import current_store
from tests.support.world import until


class Lingering:
    """A reproduction that prints what is expected, and then stays, with a child in a session of its own."""

    def __init__(self, world):
        self._world, self._seconds = world, f"999.{secrets.randbelow(10**9)}"
        command = f"echo as expected; trap '' TERM; setsid sleep {self._seconds} & sleep {self._seconds}; false"
        self.id = manual.objected(commanding("Stays", command))

    def sleepers(self):
        processes = psutil.process_iter(["cmdline"])
        return [process for process in processes if process.info["cmdline"] == ["sleep", self._seconds]]

    def start(self):
        turn = proofs.prove(current_store(), self.id)
        until(lambda: len(self.sleepers()) == 2)
        return turn

    def is_gone(self):
        copies = list((self._world.state / "turns").glob("*.proof"))
        return not (self.sleepers() or self._world.processes() or copies)

    @property
    def proof(self):
        return queries.get(current_store(), self.id).as_json()["findings"][0]["proof"]


@pytest.fixture
def lingering(world):
    yield (run := Lingering(world))
    for process in run.sleepers():
        with suppress(psutil.Error):
            process.kill()


def test_a_run_past_its_deadline_is_no_reproduction_and_leaves_nothing(lingering):
    os.environ["NEGOTIATOR_PROVE_TIMEOUT"] = "1"
    prove(lingering.id)
    assert lingering.proof["state"] == "could_not_run" and "prove_timeout" in lingering.proof["reason"]
    assert lingering.is_gone()


def test_a_cancel_records_no_run_and_leaves_nothing(lingering):
    lingering.start()
    moves.cancel(current_store(), lingering.id)
    assert lingering.proof is None and lingering.is_gone()


def test_a_killed_worker_leaves_nothing_though_nobody_looks(lingering):
    os.kill(lingering.start().pid, signal.SIGKILL)
    until(lingering.is_gone)
    assert lingering.proof is None and queries.get(current_store(), lingering.id).proofs[-1].error.code == "worker_lost"


def test_a_killed_sandbox_is_no_reproduction(lingering):
    turn = lingering.start()
    (bwrap,) = (child for child in psutil.Process(turn.pid).children() if child.name() == "bwrap")
    bwrap.kill()
    list(turn_control.follow(current_store(), turn.id))
    assert lingering.proof["state"] == "could_not_run" and lingering.is_gone()
