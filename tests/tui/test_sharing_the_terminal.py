"""Handing the terminal to the shell or an editor, and copying from inside tmux."""

import os

import pytest

from tests.support import manual
from tests.support.screen import dashboard, use_editor
from tests.support.terminal import Terminal

ALONE_OR_LAUNCHED = pytest.mark.parametrize(
    "command", ["negotiator open", "sh -c 'negotiator open; true'"], ids=["alone", "launched"]
)
READS_A_LINE = "print('editing', flush=True); file.write_text('Saved ' + input())"


@ALONE_OR_LAUNCHED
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


def open_the_editor(screen):
    screen.send("rm\x07")
    screen.until(lambda: b"editing" in screen.output)


@ALONE_OR_LAUNCHED
def test_ctrl_z_in_the_editor_goes_to_the_shell_and_fg_comes_back_to_the_editor(world, command):
    manual.objected()
    use_editor(world, READS_A_LINE)
    with Terminal(["bash", "--norc", "-i"], world.env, world.repo) as screen:
        screen.send(f"{command}\r")
        screen.sees("push back")
        open_the_editor(screen)
        screen.send("\x1a")
        screen.until(lambda: b"Stopped" in screen.output)
        screen.send("fg\nlater\n")
        screen.sees("Saved later")


def test_ctrl_z_does_not_stop_an_editor_that_no_shell_could_resume(world):
    manual.objected()
    use_editor(world, READS_A_LINE)
    with Terminal(["negotiator", "open"], world.env, world.repo) as screen:
        screen.sees("push back")
        open_the_editor(screen)
        screen.send("\x1a")
        screen.send("later\r")
        screen.sees("Saved later")


@pytest.mark.parametrize("git_command", ["version", "write-tree"])
def test_the_reply_can_be_sent_after_ctrl_c_in_the_editor_has_also_ended_git(world, git_command):
    manual.objected()
    use_editor(world, f"file.write_text('Saved.'); {READS_A_LINE}")
    may_hold, held = world.folder / "may hold", world.folder / "held"
    world.stand_in(
        "git",
        f"""import os, sys, time
if {git_command!r} in sys.argv and os.path.exists({str(may_hold)!r}):
    os.rename({str(may_hold)!r}, {str(held)!r})
    time.sleep(100)
os.execv({os.path.realpath(world.bin / "git")!r}, sys.argv)""",
    )
    with Terminal(["negotiator", "open"], world.env, world.repo) as screen:
        screen.sees("push back")
        may_hold.touch()
        screen.send("f")
        open_the_editor(screen)
        screen.until(held.exists)  # the send dialog reads the work tree
        screen.send("\x03")
        screen.sees("edit was ended by signal 2")
        screen.sees("Try again")
        screen.send("\r")
        screen.sees("⏎ sends")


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
