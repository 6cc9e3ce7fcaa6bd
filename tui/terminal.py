"""Sharing the terminal: with another program, with the shell, and with its clipboard."""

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
    """Unlike SIG_IGN, it is not inherited by a program that we start."""


# ^c and ^\ are for the program that has the terminal. ^z stops the whole job, as the shell expects.
_WHILE_LENT: dict[signal.Signals, Any] = {
    signal.SIGINT: _do_nothing,
    signal.SIGQUIT: _do_nothing,
    signal.SIGTSTP: signal.SIG_DFL,
    signal.SIGCONT: signal.SIG_DFL,
}


@contextmanager
def lent(app: App[Any]) -> Iterator[None]:
    """The terminal is as the shell left it. The app's background work goes on, and nothing is painted."""
    with ExitStack() as undo:
        undo.enter_context(app.batch_update())
        suspension = app.suspend()
        try:
            suspension.__enter__()
        except SuspendNotSupported:
            raise Refusal("editor_failed", "This terminal can't be handed over.") from None
        undo.callback(suspension.__exit__, None, None, None)  # told of an error, Textual would not resume
        for number, handler in _WHILE_LENT.items():
            undo.callback(signal.signal, number, signal.signal(number, handler))
        yield
    app.refresh(layout=True)


async def suspend(app: App[Any]) -> None:
    """Textual's own stops this process alone, under a launcher that runs on, and where no shell could resume it."""
    with suppress(TimeoutError):  # stopped in the middle of a write, we would keep the store locked for everyone
        await asyncio.wait_for(tasks.all_finished(app), _SAVING_SECONDS)
    with lent(app):
        os.killpg(os.getpgrp(), signal.SIGTSTP)


def behind_tmux() -> bool:
    """Over ssh or sudo only TERM tells, and tmux may call itself `screen` there."""
    names = ("tmux",) if os.environ.get("STY") else ("tmux", "screen")  # GNU screen sets STY
    return bool(os.environ.get("TMUX")) or os.environ.get("TERM", "").startswith(names)


def copy_through_tmux(text: str) -> bool:
    """As it comes, tmux ignores a program that sets the clipboard, but sets it itself when asked."""
    if os.environ.get("TMUX"):
        with suppress(OSError, subprocess.TimeoutExpired):
            command, content = ["tmux", "load-buffer", "-w", "-"], text.encode(errors="replace")
            return subprocess.run(command, input=content, capture_output=True, timeout=_TMUX_SECONDS).returncode == 0
    return False
