"""A worker's own troubles, with a job run in this process on an adapter that brings them about."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from review_negotiator.core import turn_control
from review_negotiator.core.base import clock, limits
from review_negotiator.core.jobs import runner
from review_negotiator.core.model.job import ProofSettings
from review_negotiator.core.usecases import queries
from tests.support.store import current_store


@pytest.fixture
def turn(world):
    session, _ = world.held_turn()
    return turn_control.get(world.store, session["turn"]["id"])


def test_running_out_of_memory_is_named_as_the_cause(turn):
    async def run(request, host):
        raise MemoryError

    error = runner._run_job(current_store(), turn, {"codex": SimpleNamespace(run=run)})
    assert (error.code, error.raw_answer) == ("too_large", None) and "out of memory" in error.message


def test_a_turn_has_time_for_every_claim_to_be_run_on_earlier_content_too():
    settings = ProofSettings(timeout=600, parallel=1)
    assert runner._time_for_proof(settings) > 2 * (limits.REPRODUCTIONS + 1) * settings.timeout


def test_a_clock_that_is_set_back_gives_no_negative_duration(turn, monkeypatch):
    async def run(request, host):
        monkeypatch.setattr(clock, "now", lambda: turn.started_at - timedelta(hours=1))
        return '{"verdict": "approve", "summary": "Fine."}'

    assert runner._run_job(current_store(), turn, {"codex": SimpleNamespace(run=run)}) is None
    assert queries.find(current_store(), None).session.messages[-1].seconds > 0
    assert turn_control.get(current_store(), turn.id).seconds == 0
