"""Suspending to the shell, and copying from inside tmux."""

import os

import pytest

from tests.support import manual
from tests.support.screen import dashboard
from tests.support.terminal import Terminal


@pytest.mark.parametrize("command", ["negotiator open", "sh -c 'negotiator open; true'"], ids=["alone", "launched"])
def test_ctrl_z_goes_to_the_shell_and_fg_comes_back(world, command):
    manual.objected()
    with Terminal(["bash", "--norc", "-i"], world.env, world.repo) as screen:
        screen.send(f"{command}\r")
        screen.sees("push back")
        screen.send("\x1a")
        screen.until(lambda: b"Stopped" in screen.output)
        screen.send("fg\r")
        screen.until(lambda: screen.output.count(b"\x1b[?1049h") == 2)
        screen.send("r")
        screen.sees("Disposition")


def test_ctrl_z_does_not_stop_a_dashboard_that_no_shell_could_resume(world):
    manual.objected()
    with Terminal(["negotiator", "open"], world.env, world.repo) as screen:
        screen.sees("push back")
        screen.send("\x1a")
        screen.until(lambda: screen.output.count(b"\x1b[?1049h") == 2)
        screen.send("q")
        assert screen.exit_code() == 0


async def test_in_tmux_a_copy_goes_through_its_buffer(world):
    buffer = world.folder / "buffer"
    keep = f"assert sys.argv[1:] == ['load-buffer', '-w', '-']\nopen({str(buffer)!r}, 'w').write(sys.stdin.read())"
    world.stand_in("tmux", f"import sys\n{keep}")
    os.environ["TMUX"] = f"{world.folder}/socket,1,0"
    async with dashboard(manual.objected()) as screen:
        await screen.press("y")
        await screen.sees("Copied F1 to tmux's buffer")
    assert "Division by zero" in buffer.read_text()


@pytest.mark.parametrize("term", ["tmux-256color", "screen"])
async def test_behind_a_tmux_that_is_out_of_reach_its_setting_is_named(world, term):
    os.environ["TERM"] = term
    async with dashboard(manual.objected()) as screen:
        await screen.press("y")
        await screen.sees("set-clipboard", without="Copied")
