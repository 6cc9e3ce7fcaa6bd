import subprocess
import sys

from tests.support import by_hand

SHOW_A_SESSION = """
import sys
from review_negotiator.core import api
from review_negotiator.tui.app import NegotiatorApp

async def leave(pilot):
    await pilot.pause()
    pilot.app.exit()

NegotiatorApp(api.find(None)).run(headless=True, auto_pilot=leave)
print(*sys.modules)
"""


def test_showing_a_session_does_not_load_what_changes_one(world):
    by_hand.objected()
    loaded = subprocess.check_output([sys.executable, "-Ic", SHOW_A_SESSION], env=world.env, cwd=world.repo, text=True)
    assert "review_negotiator.tui.screens.review" in loaded.split()
    assert "review_negotiator.core.api.acting" not in loaded.split()
