"""Random keys, clicks and resizes, in bursts, crash no screen. MONKEY_SEEDS=200 tries more of them."""

import os
import random

import pytest
from textual import events
from textual.geometry import Size

from review_negotiator.core import api
from review_negotiator.core.errors import Refusal
from review_negotiator.demo.debate import PLAN, REPORTS
from review_negotiator.tui import actions
from tests.support import by_hand
from tests.support.model_server import finding, says
from tests.support.screen import click, dashboard, key, mouse, use_editor
from tests.support.world import FIXED, until

SEEDS = range(int(os.environ.get("MONKEY_SEEDS", "1")))
BURSTS = 25
KEYS = [key for action in actions.TABLE for key in action.keys if action != actions.QUIT]
KEYS += ["ctrl+p", "escape", "enter", "tab"] * 5 + ["backspace", "left", "ctrl+a", "ctrl+y", "ctrl+end", "界"]
SIZES = [(160, 45), (110, 30), (80, 24), (40, 10), (12, 4), (1, 1)]
PASTES = ["", "two\r\nlines", "\x1b[31m[bold]", "界" * 200]


def second_round(world):
    id = by_hand.objected(finding(), finding("Nowhere", file=None, line=None, quote=None))
    world.write("calc.py", FIXED)
    by_hand.reply(id, fixed=["F1"], pushback={"F2": "No."})
    by_hand.review(
        id,
        findings=[finding("New", quote="return None", replacement="return 0")],
        rulings={"F1": "resolved", "F2": "upheld"},
    )
    return id


def deadlock(world):
    return by_hand.objected(finding(), finding("Other"), max_rounds=1)


def plan(world):
    return by_hand.objected(finding(file=None, line=1, quote="Drop it."), plan="Drop it.\n", mode="advise")


def home(world):
    by_hand.agreed(), by_hand.start(), deadlock(world)


def consensus(world):
    world.codex.script(says(PLAN))
    reports = [str(world.write(name, text)) for name, text in zip("abc", REPORTS.values(), strict=True)]
    id = api.start_consensus(api.brief_from_arguments(reports), world.repo).id
    until(lambda: not api.get_consensus(id).turn.running)
    return api.get_consensus(id)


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
    [(second_round, ""), (second_round, "r"), (deadlock, ""), (plan, ""), (home, ""), (home, "n"), (consensus, "")],
    ids=["review", "reply", "deadlock", "plan", "home", "start", "consensus"],
)
async def test_no_burst_of_input_crashes_a_screen(world, monkeypatch, subject, first_keys, seed):
    opened, chance = subject(world), random.Random(f"{subject.__name__} {first_keys} {seed}")
    use_editor(world, "if file.name == 'draft.md': file.write_text('Edited.')")
    for starts_an_agent_or_writes_anywhere in ("run_turn", "ask", "hand", "start_consensus", "write_atomically"):
        monkeypatch.setattr(api, starts_an_agent_or_writes_anywhere, refuse, raising=False)
    async with dashboard(opened) as screen:
        app = screen.app
        monkeypatch.setattr(app, "exit", lambda *_, **__: None)  # the foot has a key that quits
        await screen.press(*first_keys)
        for _ in range(BURSTS):
            await screen.burst(event for _ in range(chance.randint(1, 12)) for event in random_events(chance, app.size))
        await screen.pilot.pause()  # unlike a real exit, the test's takes the screens away from keys in flight
    assert not app.return_code
