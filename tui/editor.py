"""Handing the terminal to the person's editor."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from ..core import api
from ..core.errors import Refusal


def _arguments(program: str, path: Path, line: int) -> list[str]:
    if program in ("code", "codium", "cursor"):
        return ["--goto", f"{path}:{line}"]
    if program in ("subl", "zed", "hx"):
        return [f"{path}:{line}"]
    return [f"+{line}", str(path)]


def edit_file(app: App[Any], path: Path, line: int = 1) -> None:
    chosen = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        command = shlex.split(chosen)
    except ValueError as error:
        raise Refusal("bad_config", f"$EDITOR ({chosen}) can't be read: {error}. Mend its quotes.") from None
    command += _arguments(Path(command[0]).name, path.absolute(), line)
    fault = None
    try:
        with app.suspend():  # an error that left this block would leave the terminal suspended
            try:
                subprocess.run(command)
            except OSError as error:
                fault = error.strerror
    except SuspendNotSupported:
        fault = "this terminal can't be handed over"
    if fault:
        raise Refusal("editor_failed", f"Can't start {chosen}: {fault}. Set $EDITOR to your editor.")


def edit_text(app: App[Any], text: str, line: int = 1) -> str:
    """Whatever the editor saved comes back: to refuse it here would be to lose it."""
    with api.scratch_folder() as folder:
        path = folder / "draft.md"
        path.write_text(text, encoding="utf-8")
        edit_file(app, path, line)
        return path.read_text(encoding="utf-8-sig", errors="replace")
