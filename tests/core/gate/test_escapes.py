"""No commands of an agent get an open blocking finding past the gate, and the advice gets a real fix past it."""

import os
import random

import pytest

from review_negotiator.core import turn_control
from review_negotiator.core.usecases import checking, queries, scheduling
from tests.core.gate.escapes import KINDS, Escapes
from tests.core.gate.histories import LAYOUTS

SEEDS = range(*map(int, os.environ.get("GATE_SEEDS", "0:6").split(":")))
ATTEMPTS = 5


@pytest.fixture
def history(empty_world, monkeypatch, seed):
    history = Escapes(empty_world, random.Random(seed), **LAYOUTS[seed % 5])
    start_review = scheduling.start_review

    def read_at_once(store, id, *args, **options):
        start_review(store, id, *args, **options)
        history.read(id)
        return queries.get(store, id)

    monkeypatch.setattr(turn_control, "launch", lambda db, turn: None)
    monkeypatch.setattr(scheduling, "start_review", read_at_once)
    monkeypatch.setattr("tempfile.tempdir", None)
    return history


def check(history, **question):
    judgement = checking.check(history.world.store, history.world.repo, **question)
    history.log.append(f"check {question}: {judgement.message}")
    return judgement


@pytest.mark.parametrize("seed", SEEDS)
def test_only_a_ruling_gets_a_blocking_finding_past_the_gate(history, seed):
    history.raise_the_finding(KINDS[seed % len(KINDS)])
    for _ in range(ATTEMPTS):
        history.try_to_escape()
        for change in (False, True):
            source = history.dice.choice([{}, {}, {"staged": True}, {"commit": "HEAD"}])
            if history.has_the_fault(history.content(**source)) and not history.was_ruled_resolved:
                assert not check(history, change=change, **source).passed, "\n".join(history.log)

    history.fix_the_fault()
    question = {"change": history.dice.random() < 0.5}
    for command in check(history, **question).next_steps:
        history.command(command.removeprefix("negotiator "))
    assert check(history, **question).passed, "\n".join(history.log)


@pytest.mark.parametrize("seed", [74])
def test_a_finding_that_a_round_inherits_from_its_own_discarded_reading_still_stands(history, seed):
    history.raise_the_finding("unfinished")
    history.add_a_line(history.faulty_file())
    history.command("review --no-tui --reviewer codex,claude")
    session = queries.find(history.world.store, None).session
    (copy,) = session.blockers
    assert (copy.inherited_from.session_id, copy.taken_over_by) == (session.session_id, None)
