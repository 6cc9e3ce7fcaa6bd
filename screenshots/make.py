"""Make the PNGs in this folder, by playing the demo in the running app. Run it with `make screenshots`."""

import asyncio
import os
from pathlib import Path

import resvg_py

from review_negotiator.core import api
from review_negotiator.demo import stage
from review_negotiator.demo.dashboard import DemoApp
from tests.support.screen import NARROW, dashboard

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


async def play(view):
    async with dashboard(api.run_turn(view.id), SIZE, DemoApp) as screen:
        await screen.sees("your move")
        await screen.press("f")
        await push_back(screen, "The shop drops a repeated charge for the same order, so a retry can't bill twice.")
        await shoot(screen, "reply")
        await screen.press("enter")
        await push_back(screen, "There are only three clients.")
        await screen.send()
        await screen.sees("round 2/3  your move")
        await shoot(screen, "review")
        await screen.press("t", "d", "g")
        await shoot(screen, "review-light")
        await screen.press("t", "d", "g", "}")
        await screen.pilot.resize_terminal(*NARROW)
        await shoot(screen, "review-80x24")
        await screen.pilot.resize_terminal(*SIZE)
        await push_back(screen, "Their support told us so, and we have never seen a double charge in two years.")
        await screen.press("enter", "m")
        screen.app.focused.insert(
            "The budget is fixed. I won't add idempotency keys on a guess: the shop ignores headers that it does "
            "not know, and a charge that is never retried fails on every restart, which is what this change is for."
        )
        await screen.send()
        await screen.sees("final position")
        await shoot(screen, "deadlock")
        await screen.press("escape", "c")
        await screen.sees("plan ready")
        await shoot(screen, "consensus")
    async with dashboard(None, (100, 16)) as screen:
        await shoot(screen, "home")


if __name__ == "__main__":
    os.environ["COLORTERM"] = "truecolor"  # whatever the terminal that this runs in
    with stage.staged() as staged, stage.fixing_on_request(staged):
        asyncio.run(play(staged))
