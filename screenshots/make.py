"""Make the PNGs in this folder, by playing the demo and a panel in the running app. Run it with `make screenshots`."""

import asyncio
import os
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

import resvg_py

from review_negotiator.core.model.answer import PROOF_FIELDS
from review_negotiator.core.model.finding import SCRIPTED
from review_negotiator.core.usecases import continuing, moves, queries, scheduling, start
from review_negotiator.core.usecases.scope import Scope
from review_negotiator.core.usecases.specs import attach
from review_negotiator.demo import workspace
from review_negotiator.demo.story import CLIENT, FINDING_SCRIPTS, OPENING, RETRY, WHY_DEFERRED
from tests.support import manual, specs
from tests.support.github import scripted_github
from tests.support.model_server import Gate, answers, finding, shell
from tests.support.proving import with_python
from tests.support.screen import NARROW, dashboard
from tests.support.world import World

HERE = Path(__file__).resolve().parent
SIZE = (150, 40)


async def shoot(screen, name):
    await screen.pilot.pause(0.3)
    svg = screen.app.export_screenshot(title="negotiator demo")
    svg = svg.replace("Fira Code", "DejaVu Sans Mono").replace("font-family: arial", "font-family: DejaVu Sans")
    (HERE / f"{name}.png").write_bytes(bytes(resvg_py.svg_to_bytes(svg_string=svg)))


async def push_back(screen, reason):
    await screen.press("p")
    screen.app.focused.insert(reason)
    await screen.pilot.pause()


async def apply(screen):
    await screen.press("A")
    await screen.sees("Apply (enter)")
    await screen.press("enter")
    await screen.sees("± edited")


async def prove_a_fix(store, view):
    async with dashboard(scheduling.start_review(store, view.id), (150, 26)) as screen:
        await screen.sees("your move", "▲ reproduced")
        await apply(screen)
        await screen.press("b", "B")
        await screen.sees("failed, now passes", without="is running")
        await shoot(screen, "proof")


def review_other_worktrees():
    """Give Home three more branches: one that needs the user, one that is agreed, and one that has gone stale."""
    for branch, opening, findings in (
        ("order-search", "Search orders by customer.", [finding("No limit", file=None, line=None, quote=None)]),
        ("log-format", "Log as JSON.", []),
        ("drop-py39", "Drop Python 3.9.", []),
    ):
        folder = Path.cwd().with_name(branch)
        subprocess.run(["git", "worktree", "add", "-qb", branch, folder, "main"], check=True)
        (folder / f"{branch}.txt").write_text(opening)
        id = manual.start(opening, scope=Scope(folder))
        manual.review(id, "request_changes" if findings else "approve", findings=findings, author=SCRIPTED)
    (folder / f"{branch}.txt").write_text("Edited since.")


async def play(store, view):
    review_other_worktrees()
    continuing.return_to(store, view.id)  # the scripted reviewer answers the latest session
    async with dashboard(scheduling.start_review(store, view.id), SIZE) as screen:
        await screen.sees("your move")
        await screen.sees("▲ reproduced")  # or no sandbox has started, and the pictures would say so
        await screen.press("}")
        await apply(screen)
        await screen.press("l", *WHY_DEFERRED, "enter")
        await screen.sees("You deferred")
        await screen.press("}")
        await push_back(screen, "The shop drops a repeated charge for the same order, so a retry can't bill twice.")
        await screen.pilot.resize_terminal(*NARROW)
        await shoot(screen, "reply")
        await screen.press("enter", "r")
        await screen.sees("⏎ sends")
        await shoot(screen, "send")
        await screen.pilot.resize_terminal(*SIZE)
        await screen.press("enter")
        await screen.sees("round 2/3  your move")
        await screen.press("g", "}")
        await shoot(screen, "review")
        await screen.press("|")
        await shoot(screen, "side-by-side")
        await screen.press("|", "t", "d", "g")
        await shoot(screen, "review-light")
        await screen.press("t", "d", "g", "}")
        await screen.pilot.resize_terminal(*NARROW)
        await shoot(screen, "review-80x24")
        await screen.pilot.resize_terminal(*SIZE)
        await push_back(screen, "Their support told us so, and we have never seen a double charge in two years.")
        await screen.press("enter", "r", "m")
        screen.app.focused.insert(
            "The budget is fixed. I won't add idempotency keys on a guess: the shop ignores headers that it does "
            "not know, and a charge that is never retried fails on every restart, which is what this change is for."
        )
        await screen.sees("^s send")
        await screen.press("ctrl+s")
        await screen.sees("final position")
        await shoot(screen, "deadlock")
    async with dashboard(workspace.start_consensus(store), SIZE) as screen:
        await screen.sees("plan ready")
        await shoot(screen, "consensus")
    await show_home()


async def show_home():
    async with dashboard(None, (100, 12)) as screen:
        await screen.sees("stale")
        await shoot(screen, "home")
        await screen.pilot.resize_terminal(*NARROW)
        subprocess.run(["git", "add", "client"], check=True)
        await screen.press("n", "right")
        await screen.sees("staged on retry-budget")
        await shoot(screen, "start")


async def show_the_overview(store, view):
    """The demo's change with a few more files, checked against a plan."""
    more = ["docs/retries.md", "tests/test_retry.py", "requirements/dev.txt", "requirements/test.txt"]
    for name in more:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("# Retries\n")
    steps = ["Try each call up to three times.", "Back off exponentially.", "Log each failed attempt."]
    guide = [
        ("The retry loop", "Every call now goes through it, including charges.", "high", [RETRY, CLIENT]),
        ("Tests and docs", "They cover the happy path, and promise a time bound.", "normal", ["README.md", *more[:2]]),
        ("Pinned requirements", "They were generated again.", "mechanical", more[2:]),
    ]
    step = specs.checks(
        "request_changes",
        specs.requirement(steps[0], "met", RETRY, 9),
        specs.requirement(steps[1], "met", RETRY, 13),
        specs.requirement(steps[2], "missing", RETRY, note="Nothing is logged before the pause."),
        guide=[dict(zip(("title", "why", "risk", "files"), group, strict=True)) for group in guide],
        summary="This retries failed calls within one time budget. One step of the plan is missing.",
        findings=[FINDING_SCRIPTS["F2"].finding.model_dump(exclude=PROOF_FIELDS)],
    )
    plan = Path.cwd().with_name("plan.md")
    plan.write_text("\n".join(steps))
    id = start.start(store, attach(store, start.preview(store, Scope()), str(plan)), OPENING).id
    specs.posted_by_hand(id, step, author=SCRIPTED)
    async with dashboard(id, (150, 36)) as screen:
        await shoot(screen, "overview")


async def play_a_panel(world):
    """The demo's change, read by the real agents on scripted models."""
    workspace.make_repository(world.repo)
    charge, budget = (FINDING_SCRIPTS[id].finding.model_dump(exclude=PROOF_FIELDS) for id in ("F1", "F2"))
    overrun = finding("A call can take twice its timeout", file=budget["file"], line=11, quote=budget["quote"])
    overrun["body"] = "The last attempt may start just before the deadline, and still gets all of `budget`."
    world.codex.script(answers("request_changes", "The bound is not kept.", [budget]))
    world.codex.script(shell("cat client/retry.py"), Gate())
    world.claude.script(answers("request_changes", "A charge must not be retried.", [overrun, charge]), Gate())
    world.gemini.otherwise = answers("approve", "The backoff is sound.")
    panel = "codex:scripted,claude:scripted,gemini:scripted"
    id = world.run("review", "--reviewer", panel, "-m", OPENING, "--json").json["session_id"]
    reasons = ("F1=It is a soft limit.", "F2=It is a soft limit.", "F3=The shop drops repeated charges.")
    world.run("reply", "--detach", *(f"--pushback={reason}" for reason in reasons))
    async with dashboard(id, SIZE) as screen:
        await screen.sees("✓ Gemini", "cat client/retry.py")
        await screen.press("}")
        await shoot(screen, "panel")


async def show_a_post(world):
    """The demo's change as someone else's pull request, on the scripted GitHub."""
    for view in queries.listing(world.store, None)[0]:  # or it would inherit the panel's findings
        moves.cancel(world.store, view.id)
        moves.delete(world.store, view.id)
    world.commit()
    with scripted_github(world):
        raised = [script.finding.model_dump(exclude=PROOF_FIELDS) for script in FINDING_SCRIPTS.values()]
        id = manual.start(scope=Scope(pull_request="7"))
        manual.review(id, findings=raised, author=SCRIPTED)
        moves.decide(world.store, id, "proposer", "The shop drops a repeated charge.", "F1")
        async with dashboard(id, (150, 36)) as screen:
            await screen.press("P")
            await screen.sees("inline comments")
            await screen.press("v", "v", "j", "e", *"The time bound needs work.", "enter")
            await screen.sees("a request for changes")
            await screen.idle()
            await shoot(screen, "post")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        world = with_python(World(Path(folder)))  # so the sandbox is the pinned Codex's, with a HOME of its own
        try:
            with chdir(world.repo), mock.patch.dict(os.environ, world.env | {"COLORTERM": "truecolor"}, clear=True):
                for story in (play, prove_a_fix, show_the_overview):
                    with workspace.temporary_session() as (store, view):
                        asyncio.run(story(store, view))
                asyncio.run(play_a_panel(world))
                asyncio.run(show_a_post(world))
        finally:
            world.end()
