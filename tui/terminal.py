"""Handing the terminal to another program or to the shell, and copying through tmux."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from textual.app import App, SuspendNotSupported

from ..core.errors import Refusal
from . import tasks

_TMUX_SECONDS = 2
_SAVING_SECONDS = 1


def _do_nothing(*_: object) -> None:
    """Ignore a signal. Unlike SIG_IGN, this handler is not inherited by the programs that we start."""


# ^c and ^\ are for the program that has the terminal. ^z stops the whole job, as the shell expects.
_HANDLERS_WHILE_RELEASED: dict[signal.Signals, Any] = {
    signal.SIGINT: _do_nothing,
    signal.SIGQUIT: _do_nothing,
    signal.SIGTSTP: signal.SIG_DFL,
    signal.SIGCONT: signal.SIG_DFL,
}


@contextmanager
def released(app: App[Any]) -> Iterator[None]:
    """Restore the terminal to how the shell left it. Background work goes on, but nothing is painted."""
    with ExitStack() as undo:
        undo.enter_context(app.batch_update())
        suspension = app.suspend()
        try:
            suspension.__enter__()
        except SuspendNotSupported:
            raise Refusal("editor_failed", "This terminal can't be handed over.") from None
        # Textual does not resume if an exception passes through `suspend`, so we exit it manually.
        undo.callback(suspension.__exit__, None, None, None)
        for number, handler in _HANDLERS_WHILE_RELEASED.items():
            undo.callback(signal.signal, number, signal.signal(number, handler))
        yield
    app.refresh(layout=True)


async def suspend(app: App[Any]) -> None:
    """Stop the whole process group, as ^z does in other programs.

    Textual's own version stops only this process. That leaves a launcher such as `uv run` running,
    and it stops even where there is no shell to resume us.
    """
    with suppress(TimeoutError):  # stopping during a write would keep the store locked for everyone
        await asyncio.wait_for(tasks.wait_for_all(app), _SAVING_SECONDS)
    with released(app):
        os.killpg(os.getpgrp(), signal.SIGTSTP)


def is_inside_tmux() -> bool:
    # Over ssh or sudo only TERM is passed on, and tmux may set it to `screen`.
    names = ("tmux",) if os.environ.get("STY") else ("tmux", "screen")  # GNU screen sets STY
    return bool(os.environ.get("TMUX")) or os.environ.get("TERM", "").startswith(names)


def copy_through_tmux(text: str) -> bool:
    """Ask tmux to set the clipboard, and tell whether it did. By default it ignores our own request."""
    if os.environ.get("TMUX"):
        with suppress(OSError, subprocess.TimeoutExpired):
            command, content = ["tmux", "load-buffer", "-w", "-"], text.encode(errors="replace")
            return subprocess.run(command, input=content, capture_output=True, timeout=_TMUX_SECONDS).returncode == 0
    return False
