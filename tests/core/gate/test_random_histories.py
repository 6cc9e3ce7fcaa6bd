"""Whatever happens in a repository, the gate passes no unseen line or failed run, and its advice gets past it."""

import os
import random
import re
import shlex
import subprocess

import pytest

from review_negotiator.cli.main import negotiator
from review_negotiator.core import turn_control
from review_negotiator.core.usecases import checking, queries, scheduling
from tests.core.gate.histories import LAYOUTS, REVIEWER, History
from tests.support.store import current_store

SEEDS = range(*map(int, os.environ.get("GATE_SEEDS", "0:5").split(":")))
STEPS = 20
NEEDS_A_PERSON = "--strict|Give --base|no reviewer can rule on it"


@pytest.fixture
def history(empty_world, monkeypatch, seed):
    """The real commands run in this process, where each turn that they start is approved at once."""
    monkeypatch.setenv("NEGOTIATOR_REVIEWER", REVIEWER)
    history = History(empty_world, random.Random(seed), **LAYOUTS[seed % len(LAYOUTS)])
    if seed % 5 != 1:  # the others begin by working on the default branch itself
        history.start_a_branch()
    start_review = scheduling.start_review

    def approve(store, id, *args, **options):
        start_review(store, id, *args, **options)
        history.answer(id, "approve")
        return queries.get(empty_world.store, id)

    monkeypatch.setattr(turn_control, "launch", lambda db, turn: None)
    monkeypatch.setattr(scheduling, "start_review", approve)
    monkeypatch.setattr("tempfile.tempdir", None)
    return history


def run(command):
    words = shlex.split(command)
    if words[0] == "negotiator":
        return negotiator.main(words[1:], standalone_mode=False, obj=current_store()) or 0
    return subprocess.run(command, shell=True).returncode


def judge(history, question):
    judgement = checking.check(current_store(), history.world.repo, **question)
    history.log.append(f"check {question}: {judgement.message}")
    asked = {name: value for name, value in question.items() if name != "strict"}
    assert not judgement.passed or history.may_pass(**asked), "\n".join(history.log)
    return judgement


def follow_the_advice(history, question, judgement):
    for command in judgement.next_steps:
        assert command in judgement.message
        excluded = {name.lstrip("/") for name in re.findall(r"--exclude=(\S+)", command)}
        is_told_why = "have a person exclude it" in judgement.message
        assert is_told_why or excluded <= history.excluded_by_people, "\n".join(history.log)
        history.excluded_by_people |= excluded
        assert run(command) == 0, "\n".join(history.log)
    after = judge(history, question)
    points_to_an_objection = after.next_steps[:1] == [f"negotiator show {after.session_id}"]
    was_objected_to = any(not it.accepted and it.session == after.session_id for it in history.verdicts)
    was_objected_to |= any(it.session == after.session_id for it in history.failures)
    needs_a_person = re.search(NEEDS_A_PERSON, after.message)
    assert after.passed or needs_a_person or (points_to_an_objection and was_objected_to), "\n".join(history.log)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_gate_passes_only_reviewed_lines_and_its_advice_works(history):
    dice = history.dice
    for _ in range(STEPS):
        if history.step():
            for change in (False, True):
                judge(history, {"change": change})
        questions = [{}, {}, {"staged": True}, {"commit": "HEAD"}, {"commit": history.default}]
        question = dice.choice(questions) | {"strict": dice.random() < 0.15, "change": dice.random() < 0.5}
        judgement = judge(history, question)
        if not judgement.passed and judgement.next_steps and dice.random() < 0.4:
            follow_the_advice(history, question, judgement)
        assert judgement.passed or judgement.next_steps or re.search(NEEDS_A_PERSON, judgement.message)
