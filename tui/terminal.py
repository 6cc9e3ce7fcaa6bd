"""Sharing the terminal: with the user's editor, with the shell on ^z, and with tmux for the clipboard."""

import asyncio
import os
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from textual.app import App, SuspendNotSupported

from ..core.base import paths
from ..core.errors import Refusal
from . import tasks
from .tasks import Tasks, in_background

_POLL_SECONDS = 0.25
_QUICK_EXIT_SECONDS = 3  # an editor that exits this soon without saving may only have opened a window
_TMUX_SECONDS = 2
_SAVING_SECONDS = 1
_REPLACEMENT_CHARACTER = "\ufffd"

ApplyEdit = Callable[[str, str], None]  # takes the text before an edit, and the text after it


class ExternalEditor:
    """Opens the user's editor on a file or a text, and collects whatever the editor saves."""

    def __init__(self, app: App[Any], tell: Callable[[str], None], warn: Callable[[str], None]) -> None:
        self._app, self._tell, self._warn = app, tell, warn
        self._saving = Tasks(app, warn)
        self._open_files: list[_ScratchFile] = []

    async def edit_file(self, path: Path, line: int = 1, wait: bool = False) -> None:
        """Open a file. Without `wait`, an editor with its own window leaves the dashboard usable."""
        command, name = editor_command(path, line, wait), _editor_setting()
        with released(self._app):
            try:
                process = subprocess.Popen(command)
            except OSError as error:
                problem = f"Can't start {name}: {error.strerror}. Set $EDITOR to your editor."
                raise Refusal("editor_failed", problem) from None
            status = await asyncio.to_thread(process.wait)
        if status:
            ending = f"ended with status {status}" if status > 0 else f"was ended by signal {-status}"
            self._warn(f"{name} {ending}. Whatever it had saved is kept.")

    async def edit_text(
        self, text: str, apply_edit: ApplyEdit, save: Callable[[], Awaitable[None]], line: int = 1
    ) -> None:
        """Open a text in a temporary file.

        Each time the editor writes the file, we call `apply_edit` and then `save`, so nothing is
        lost if we are killed.
        """
        with ExitStack() as cleanup:
            file = _ScratchFile(cleanup.enter_context(paths.scratch()) / "draft.md", text, apply_edit)
            self._open_files.append(file)
            cleanup.callback(self._open_files.remove, file)
            timer = self._app.set_interval(_POLL_SECONDS, partial(self._collect, file, save))
            cleanup.callback(timer.stop)

            started = time.monotonic()
            await self.edit_file(file.path, line, wait=True)
            self._collect(file, save)
            if file.text == text and time.monotonic() - started < _QUICK_EXIT_SECONDS:
                in_background(self._app, partial(_clean_up_at_exit, cleanup.pop_all()))
                self._tell("Nothing was saved. If your editor is still open, what you save there will show here.")
            elif file.text.count(_REPLACEMENT_CHARACTER) > text.count(_REPLACEMENT_CHARACTER):
                self._warn(f"That was not saved as UTF-8, so some characters became {_REPLACEMENT_CHARACTER}.")

    def _collect(self, file: "_ScratchFile", save: Callable[[], Awaitable[None]]) -> None:
        if file in self._open_files and file.apply_saved_edit():
            self._saving.add(save)

    def collect_saved_edits(self) -> None:
        """Apply the latest edits of every open text. This needs no event loop."""
        for file in self._open_files:
            file.apply_saved_edit()


async def _clean_up_at_exit(cleanup: ExitStack) -> None:
    with cleanup:
        await asyncio.Event().wait()


class _ScratchFile:
    """A text that is open in the editor. We reopen it for each read: some editors save by renaming."""

    def __init__(self, path: Path, text: str, apply_edit: ApplyEdit) -> None:
        path.write_text(text, encoding="utf-8", errors="replace")
        self.path, self.text, self._apply_edit = path, text, apply_edit
        self._ends_in_newline = text.endswith("\n")
        self._last_read = self._read()

    def apply_saved_edit(self) -> bool:
        """Apply what the editor has saved since the last call, and tell whether there was anything."""
        saved = self._read()
        if saved is None or saved == self._last_read:
            return False
        self._apply_edit(self.text, saved)
        self.text = self._last_read = saved
        return True

    def _read(self) -> str | None:
        try:
            # Bad bytes are replaced, because refusing the file would lose the whole edit.
            text = self.path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError:  # the editor is replacing the file
            return None
        ending = "\n" if text and self._ends_in_newline else ""
        return text.removesuffix("\n") + ending


# The editor's command line


class _EditorSyntax(NamedTuple):
    open_at_line: str
    wait_flags: tuple[str, ...] = ()  # spellings of the flag that waits until the file is closed


_DEFAULT_SYNTAX = _EditorSyntax("+{line} {path}")
_WAIT = ("--wait", "-w")
_SYNTAX_BY_EDITORS = {
    "code code-insiders code-oss codium vscodium cursor windsurf": _EditorSyntax("--goto {path}:{line}", _WAIT),
    "subl sublime_text zed zeditor atom pulsar": _EditorSyntax("{path}:{line}", _WAIT),
    "hx helix": _EditorSyntax("{path}:{line}"),
    "idea pycharm webstorm phpstorm goland clion rubymine rider": _EditorSyntax("--line {line} {path}", _WAIT),
    "mate": _EditorSyntax("--line {line} {path}", _WAIT),
    "kate": _EditorSyntax("--line {line} {path}", ("--block", "-b")),
    "gedit bbedit": _EditorSyntax("+{line} {path}", _WAIT),
    "gvim mvim": _EditorSyntax("+{line} {path}", ("-f", "--nofork")),
    "open": _EditorSyntax("{path}", ("-W", "--wait-apps")),
    "ed notepad xdg-open": _EditorSyntax("{path}"),
}


def editor_command(path: Path, line: int, wait: bool) -> list[str]:
    """Return the command that opens a file at a line in the user's editor."""
    words = _split_setting(_editor_setting())
    program = next((word for word in words if Path(word).name != "env" and "=" not in word), words[0])
    syntax = _find_syntax(program)
    if wait and syntax.wait_flags and not set(syntax.wait_flags) & set(words):
        words.append(syntax.wait_flags[0])
    return words + [word.format(path=path.absolute(), line=line) for word in syntax.open_at_line.split()]


def _editor_setting() -> str:
    return os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"


def _split_setting(setting: str) -> list[str]:
    """Split $EDITOR as a shell would, but allow unquoted spaces in the program's path."""
    try:
        words = [os.path.expanduser(word) for word in shlex.split(setting)]  # noqa: PTH111 - it never raises
    except ValueError as error:
        raise Refusal("bad_config", f"$EDITOR ({setting}) can't be read: {error}. Fix its quotes.") from None
    words[0] = os.path.expandvars(words[0])
    for length in range(1, len(words) + 1):
        program = " ".join(words[:length])
        if shutil.which(program):
            return [program, *words[length:]]
    return ["env", *words] if "=" in words[0] else words


def _find_syntax(program: str) -> _EditorSyntax:
    """Recognise an editor by its name or, for a link such as Debian's `editor`, by its target."""
    for path in (Path(program), Path(os.path.realpath(shutil.which(program) or program))):
        for names, syntax in _SYNTAX_BY_EDITORS.items():
            if path.stem.lower() in names.split():
                return syntax
    return _DEFAULT_SYNTAX


# Handing over the terminal


def _do_nothing(*_: object) -> None:
    """Ignore a signal. Unlike SIG_IGN, this handler is not inherited by the programs that we start."""


# ^c and ^\ are for the program that has the terminal. ^z stops the whole job, as the shell expects.
# They also reach any git or gh that runs in the background, whose work is then refused. A process group for the
# editor would spare those, but the shell could not stop and resume the editor and us as one job.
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


# The clipboard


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
