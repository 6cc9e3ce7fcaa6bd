"""What a command loads, which decides how fast it starts."""

import pytest

from review_negotiator.core.usecases import moves, scheduling, start
from tests.support import manual

CHANGE_A_SESSION = {module.__name__ for module in (moves, scheduling, start)}


def modules_loaded(world, *args, **env):
    profile = world.run(*args, env={"PYTHONPROFILEIMPORTTIME": "1", **env}).err
    modules = {line.rpartition(" ")[2] for line in profile.split("\n")}
    assert "click" in modules
    return modules


@pytest.mark.parametrize("args", [["--help"], ["review", "--help"]])
def test_help_loads_no_slow_library(world, args):
    assert not modules_loaded(world, *args) & {"pydantic", "textual", "git", "mcp"}


def test_completing_a_flag_loads_no_slow_library(world):
    words = {"COMP_WORDS": "negotiator review --re", "COMP_CWORD": "2", "_NEGOTIATOR_COMPLETE": "bash_complete"}
    assert not modules_loaded(world, **words) & {"pydantic", "textual", "git", "mcp"}


@pytest.mark.parametrize("command", ["show", "list"])
def test_reading_sessions_loads_no_dashboard_git_library_mcp_or_moves(world, command):
    manual.start()
    modules = modules_loaded(world, command)
    assert "pydantic" in modules
    assert not modules & {"textual", "git", "mcp", *CHANGE_A_SESSION}


def test_a_status_line_with_nothing_to_say_loads_no_slow_library(world):
    manual.agreed()
    assert not modules_loaded(world, "list", "--status-line") & {"pydantic", "textual", "git", "mcp"}


def test_showing_an_agreed_session_loads_nothing_that_changes_one(world):
    manual.review(manual.start(), "approve")
    assert not modules_loaded(world, "show") & {"textual", "mcp", *CHANGE_A_SESSION}


@pytest.mark.parametrize("args", [["review", "--dry-run"], ["check"], ["stats"]])
def test_a_headless_command_loads_no_dashboard(world, args):
    assert "textual" not in modules_loaded(world, *args)
