"""Handing the terminal to the person's editor, and keeping whatever that saves."""

import asyncio
import subprocess
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from textual.app import App

from ..core.base import paths
from ..core.errors import Refusal
from . import editor_commands, terminal
from .tasks import Tasks, in_background

_LOOK_SECONDS = 0.25
_AT_ONCE_SECONDS = 3  # an editor that is back this soon, with nothing saved, may only have opened a window
_NOT_UTF8 = "\ufffd"

Rewrite = Callable[[str, str], None]  # takes a text before and after an edit


class _TextFile:
    """A text that is out for editing. It is read by its name each time, since some editors save by a rename."""

    def __init__(self, path: Path, text: str, rewrite: Rewrite) -> None:
        path.write_text(text, encoding="utf-8", errors="replace")
        self.path, self.text, self._rewrite = path, text, rewrite
        self._ends_in_newline = text.endswith("\n")
        self._last_read = self._read()

    def _read(self) -> str | None:
        """Whatever the editor saved: to refuse it here would be to lose it."""
        try:
            text = self.path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError:  # it is being replaced
            return None
        return text.removesuffix("\n") + ("\n" if text and self._ends_in_newline else "")

    def take_change(self) -> bool:
        saved = self._read()
        if saved is None or saved == self._last_read:
            return False
        self._rewrite(self.text, saved)
        self.text = self._last_read = saved
        return True


class Editor:
    def __init__(self, app: App[Any], tell: Callable[..., None], on_refusal: Callable[[Refusal], None]) -> None:
        self._app, self._tell = app, tell
        self._saving = Tasks(app, on_refusal)
        self._files: dict[_TextFile, Callable[[], Awaitable[None]]] = {}  # each with what saves its edits

    async def edit_file(self, path: Path, line: int = 1, wait: bool = False) -> None:
        """Without `wait`, an editor that has its own window leaves the dashboard in use."""
        command, name = editor_commands.editor_command(path, line, wait), editor_commands.chosen()
        with terminal.lent(self._app):
            try:
                process = subprocess.Popen(command)
            except OSError as error:
                problem = f"Can't start {name}: {error.strerror}. Set $EDITOR to your editor."
                raise Refusal("editor_failed", problem) from None
            status = await asyncio.to_thread(process.wait)
        if status:
            self._tell(f"{name} ended with status {status}. Whatever it had saved is kept.", trouble=True)

    async def edit_text(self, text: str, rewrite: Rewrite, save: Callable[[], Awaitable[None]], line: int = 1) -> None:
        """Each time that the editor saves, `rewrite` is called and then `save`, so that a kill loses nothing."""
        with ExitStack() as clear_up:
            file = _TextFile(clear_up.enter_context(paths.scratch()) / "draft.md", text, rewrite)
            self._files[file] = save
            clear_up.callback(self._files.pop, file)
            clear_up.callback(self._app.set_interval(_LOOK_SECONDS, partial(self._look_at, file)).stop)
            started = time.monotonic()
            await self.edit_file(file.path, line, wait=True)
            self._look_at(file)
            if file.text == text and time.monotonic() - started < _AT_ONCE_SECONDS:
                in_background(self._app, partial(_until_the_app_ends, clear_up.pop_all()))
                self._tell("Nothing was saved. If your editor is still open, what you save there will show here.")
            elif file.text.count(_NOT_UTF8) > text.count(_NOT_UTF8):
                self._tell(f"That was not saved as UTF-8, so some characters became {_NOT_UTF8}.", trouble=True)

    def _look_at(self, file: _TextFile) -> None:
        if file in self._files and file.take_change():
            self._saving.start(f"save {time.monotonic()}", self._files[file])

    def take_what_was_saved(self) -> None:
        for file in self._files:
            file.take_change()


async def _until_the_app_ends(clear_up: ExitStack) -> None:
    with clear_up:
        await asyncio.Event().wait()
