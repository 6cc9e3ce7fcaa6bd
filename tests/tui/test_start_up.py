import subprocess
import sys

from tests.support import manual

SHOW_A_SESSION = """
import sys
from review_negotiator.core.store.database import Store
from review_negotiator.core.usecases import queries
from review_negotiator.tui.app import NegotiatorApp

async def leave(pilot):
    await pilot.pause()
    pilot.app.exit()

NegotiatorApp(queries.find(Store(), None)).run(headless=True, auto_pilot=leave)
print(*sys.modules)
"""


def test_showing_a_session_does_not_load_what_changes_one(world):
    manual.objected()
    loaded = subprocess.check_output([sys.executable, "-Ic", SHOW_A_SESSION], env=world.env, cwd=world.repo, text=True)
    assert "review_negotiator.tui.screens.review" in loaded.split()
    assert {"git", "review_negotiator.core.usecases.start"}.isdisjoint(loaded.split())


def test_more_context_of_a_file_that_is_as_it_was_judged_loads_no_git(world):
    manual.objected()
    script = """
import sys
from review_negotiator.core.store.database import Store
from review_negotiator.core.usecases import queries
from review_negotiator.core.usecases.browsing.more_context import file_lines

store = Store()
print(file_lines(store, queries.find(store, None).session, 1, "calc.py"), "git" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-Ic", script], env=world.env, cwd=world.repo, text=True)
    assert printed == "['def divide(a, b):', '    return a / b'] False\n"
