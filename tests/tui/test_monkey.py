"""Random keys, clicks and resizes, in bursts, crash no screen. MONKEY_SEEDS=200 tries more of them."""

import os
import random

import pytest
from textual import events
from textual.geometry import Size

from review_negotiator.core.base import files
from review_negotiator.core.consensus import brief
from review_negotiator.core.errors import Refusal
from review_negotiator.core.usecases import consensus as consensus_runs
from review_negotiator.core.usecases import queries, questions, scheduling
from review_negotiator.core.usecases.consensus import start_consensus
from review_negotiator.demo.story import PLAN, REPORTS
from review_negotiator.tui import actions
from tests.support import manual
from tests.support.model_server import finding, says
from tests.support.screen import click, dashboard, key, mouse, use_editor
from tests.support.specs import guided_session
from tests.support.world import FIXED, until

SEEDS = range(int(os.environ.get("MONKEY_SEEDS", "1")))
BURSTS = 25
KEYS = [key for action in actions.TABLE for key in action.keys if action != actions.QUIT]
KEYS += ["ctrl+p", "escape", "enter", "tab"] * 5 + ["backspace", "left", "ctrl+a", "ctrl+y", "ctrl+end", "界"]
SIZES = [(160, 45), (110, 30), (80, 24), (40, 10), (12, 4), (1, 1)]
PASTES = ["", "two\r\nlines", "\x1b[31m[bold]", "界" * 200]


def second_round(world):
    id = manual.objected(finding(), finding("Nowhere", file=None, line=None, quote=None))
    world.write("calc.py", FIXED)
    manual.reply(id, fixed=["F1"], pushback={"F2": "No."})
    manual.review(
        id,
        findings=[finding("New", quote="return None", replacement="return 0")],
        rulings={"F1": "resolved", "F2": "upheld"},
    )
    return id


def deadlock(world):
    return manual.objected(finding(), finding("Other"), max_rounds=1)


def plan(world):
    return manual.objected(finding(file=None, line=1, quote="Drop it."), plan="Drop it.\n", mode="advise")


def home(world):
    manual.agreed(), manual.start(), deadlock(world)


def consensus(world):
    world.codex.script(says(PLAN))
    reports = [str(world.write(name, text)) for name, text in zip("abc", REPORTS.values(), strict=True)]
    id = start_consensus(world.store, brief.from_arguments(reports), world.repo).id
    until(lambda: not queries.get_consensus(world.store, id).turn.running)
    return queries.get_consensus(world.store, id)


def random_events(chance, size):
    x, y = chance.randrange(size.width), chance.choice([chance.randrange(size.height), size.height - 1])
    match chance.choices(["key", "click", "wheel", "paste", "resize"], [30, 8, 2, 1, 1])[0]:
        case "key":
            return [key(chance.choice(KEYS))]
        case "click":
            return [event for _ in range(chance.randint(1, 3)) for event in click(x, y)]
        case "wheel":
            return [mouse(chance.choice([events.MouseScrollUp, events.MouseScrollDown]), x, y)]
        case "paste":
            return [events.Paste(chance.choice(PASTES))]
    new_size = Size(*chance.choice(SIZES))
    return [events.Resize(new_size, new_size)]


def refuse(*_, **__):
    raise Refusal("bad_input", "Not in this test.")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("subject", "first_keys"),
    [
        (second_round, ""),
        (second_round, "r"),
        (deadlock, ""),
        (plan, ""),
        (home, ""),
        (home, "n"),
        (consensus, ""),
        (guided_session, ""),
    ],
    ids=["review", "reply", "deadlock", "plan", "home", "start", "consensus", "overview"],
)
async def test_no_burst_of_input_crashes_a_screen(world, monkeypatch, subject, first_keys, seed):
    opened, chance = subject(world), random.Random(f"{subject.__name__} {first_keys} {seed}")
    use_editor(world, "if file.name == 'draft.md': file.write_text('Edited.')")
    monkeypatch.setattr(scheduling, "start_review", refuse)
    monkeypatch.setattr(scheduling, "start_auto", refuse)
    monkeypatch.setattr(scheduling, "hand", refuse)
    monkeypatch.setattr(questions, "ask", refuse)
    monkeypatch.setattr(consensus_runs, "start_consensus", refuse)
    monkeypatch.setattr(files, "write_atomically", refuse)
    async with dashboard(opened) as screen:
        app = screen.app
        monkeypatch.setattr(app, "exit", lambda *_, **__: None)  # the foot has a key that quits
        await screen.press(*first_keys)
        for _ in range(BURSTS):
            await screen.burst(event for _ in range(chance.randint(1, 12)) for event in random_events(chance, app.size))
        await screen.pilot.pause()  # unlike a real exit, the test's takes the screens away from keys in flight
    assert not app.return_code
