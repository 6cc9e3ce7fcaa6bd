import subprocess
import sys
from inspect import iscoroutinefunction

import pytest

from review_negotiator.core.agents import registry
from review_negotiator.core.base import agent_table
from tests.support import manual

LIST_IMPORTS = """
import atexit, sys
from importlib.metadata import entry_points
atexit.register(lambda: print(*sys.modules))
entry_points(group="console_scripts")["negotiator"].load()()
"""


def test_every_row_of_the_agent_table_has_an_implementation():
    agents = registry.implementations()
    assert set(agents) == set(agent_table.NAMES)
    for agent in agents.values():
        assert iscoroutinefunction(agent.run) and iscoroutinefunction(agent.check)


@pytest.mark.parametrize("command", ["--help", "show"])
def test_a_command_that_needs_no_agent_imports_no_implementation(world, command):
    manual.objected()
    arguments = [sys.executable, "-c", LIST_IMPORTS, command]
    output = subprocess.run(arguments, cwd=world.repo, env=world.env, capture_output=True, text=True).stdout
    assert "review_negotiator.cli" in output and ("F1" in output or "Usage" in output)
    assert [name for name in agent_table.NAMES if f"core.agents.{name}" in output] == []
