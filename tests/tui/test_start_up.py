import importlib.util
import subprocess
import sys

import pytest

from tests.support import manual

SHOW_A_SCREEN = """
import sys
from review_negotiator.core.store.database import Store
from review_negotiator.core.usecases import queries
from review_negotiator.tui.app import NegotiatorApp

async def leave(pilot):
    while not pilot.app.appearance.theme.detailed:  # until after the first paint
        await pilot.pause()
    pilot.app.exit()

store = Store()
destination = queries.find(store, None) if sys.argv[1] == "review" else None
# Without a size, the headless driver and the console disagree on it, and Textual keeps resizing.
NegotiatorApp(store, destination).run(headless=True, size=(80, 24), auto_pilot=leave)
print(*sys.modules)
"""


# Importing any module of a package loads the package too.
SLOW_MODULES = ["git", "textual.widgets._text_area"]
SLOW_MODULES += [f"review_negotiator.core.{name}" for name in ("agents", "gate", "settings", "sources", "jobs")]
SLOW_MODULES += [f"review_negotiator.core.usecases.{name}" for name in ("start", "moves", "scheduling")]


@pytest.mark.parametrize("screen", ["review", "home"])
def test_the_first_screen_loads_nothing_that_starts_or_changes_a_session(world, screen):
    manual.objected()
    command = [sys.executable, "-Ic", SHOW_A_SCREEN, screen]
    loaded = subprocess.check_output(command, env=world.env, cwd=world.repo, text=True).split()
    assert f"review_negotiator.tui.screens.{screen}" in loaded
    assert [name for name in SLOW_MODULES if name in loaded] == []


@pytest.mark.parametrize("name", SLOW_MODULES)
def test_each_slow_module_still_has_that_name(name):
    assert importlib.util.find_spec(name)


def test_more_context_of_a_file_that_is_as_it_was_judged_loads_no_git(world):
    manual.objected()
    script = """
import sys
from review_negotiator.core.store.database import Store
from review_negotiator.core.usecases import queries
from review_negotiator.core.usecases.browsing import file_lines

store = Store()
print(file_lines(store, queries.find(store, None).session, 1, "calc.py"), "git" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-Ic", script], env=world.env, cwd=world.repo, text=True)
    assert printed == "['def divide(a, b):', '    return a / b'] False\n"
