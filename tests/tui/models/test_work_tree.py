"""The watch for a stale agreement rests in proportion to what a look costs."""

import os
from types import SimpleNamespace

import pytest

from review_negotiator.core.gate import staleness
from review_negotiator.core.usecases import queries
from review_negotiator.core.usecases.scope import Scope
from review_negotiator.tui.models import work_tree
from tests.support import manual
from tests.support.store import current_store

LOOK_SECONDS = 2


@pytest.fixture
def machine(monkeypatch):
    """Its clock is set by hand, and each look costs two seconds of git's CPU time."""
    machine = SimpleNamespace(now=1000.0, cpu_of_children=0.0)

    def costly_look(store, session):
        machine.cpu_of_children += LOOK_SECONDS
        return []

    monkeypatch.setattr(staleness, "stale", costly_look)
    monkeypatch.setattr(work_tree, "time", SimpleNamespace(monotonic=lambda: machine.now))
    monkeypatch.setattr(os, "times", lambda: os.times_result((0, 0, machine.cpu_of_children, 0, 0)))
    return machine


async def looks_in_an_hour(machine, in_use):
    session = queries.get(current_store(), manual.agreed()).session
    watch = work_tree.StalenessWatch(current_store(), session, on_change=lambda: None)
    for _ in range(3600):
        machine.now += 1
        if watch.is_due(last_used_at=machine.now if in_use else 0):
            await watch.check()
    return machine.cpu_of_children / LOOK_SECONDS


async def test_left_alone_it_takes_under_half_a_percent_of_a_core(world, machine):
    assert 0 < await looks_in_an_hour(machine, in_use=False) * LOOK_SECONDS <= 3600 * 0.005


async def test_someone_who_is_using_the_dashboard_gets_a_look_each_minute(world, machine):
    assert await looks_in_an_hour(machine, in_use=True) == 60


async def test_github_is_asked_once_a_minute_however_little_that_costs(world, github, machine, monkeypatch):
    looks = []
    monkeypatch.setattr(staleness, "stale", lambda store, session: looks.append(machine.now) or [])
    session = queries.get(world.store, manual.agreed(scope=Scope(pull_request="7"))).session
    watch = work_tree.StalenessWatch(world.store, session, on_change=lambda: None)
    for _ in range(600):
        machine.now += 1
        if watch.is_due(last_used_at=machine.now):
            await watch.check()
    assert len(looks) == 10
