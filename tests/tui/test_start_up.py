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
    assert {"review_negotiator.core.api.acting", "review_negotiator.core.negotiation.events"}.isdisjoint(loaded.split())


def test_more_context_of_a_file_that_is_as_it_was_judged_loads_no_git(world):
    by_hand.objected()
    script = "import sys; from review_negotiator.core import api; "
    script += "print(api.file_lines(api.find(None).session, 1, 'calc.py'), 'git' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-Ic", script], env=world.env, cwd=world.repo, text=True)
    assert printed == "['def divide(a, b):', '    return a / b'] False\n"


def test_the_command_builds_its_models_without_the_packages_metadata(world):
    by_hand.objected()
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); "
    script += "from review_negotiator.cli.entry import main; main()"
    loaded = subprocess.check_output([sys.executable, "-Ic", script, "list"], env=world.env, cwd=world.repo, text=True)
    assert "pydantic.main" in loaded.split()
    assert "importlib.metadata" not in loaded.split()


def test_a_pydantic_that_wants_more_of_its_plugin_loader_gets_the_real_one(world):
    script = "from review_negotiator.cli import pydantic_plugins; pydantic_plugins.disable(); "
    script += "from pydantic.plugin._loader import PYDANTIC_ENTRY_POINT_GROUP as group; print(group)"
    assert subprocess.check_output([sys.executable, "-Ic", script], env=world.env, text=True) == "pydantic\n"
