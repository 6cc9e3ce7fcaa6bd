"""The command that opens the person's editor at a line, and has it stay until the file is closed."""

import os
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

from ..core.errors import Refusal


class _Habits(NamedTuple):
    at_line: str
    wait_flags: tuple[str, ...] = ()  # for a launcher that would return at once: the flag, then its other spellings


_USUAL = _Habits("+{line} {path}")
_WAIT = ("--wait", "-w")
_HABITS = {
    "code code-insiders code-oss codium vscodium cursor windsurf": _Habits("--goto {path}:{line}", _WAIT),
    "subl sublime_text zed zeditor atom pulsar": _Habits("{path}:{line}", _WAIT),
    "hx helix": _Habits("{path}:{line}"),
    "idea pycharm webstorm phpstorm goland clion rubymine rider": _Habits("--line {line} {path}", _WAIT),
    "mate": _Habits("--line {line} {path}", _WAIT),
    "kate": _Habits("--line {line} {path}", ("--block", "-b")),
    "gedit bbedit": _Habits("+{line} {path}", _WAIT),
    "gvim mvim": _Habits("+{line} {path}", ("-f", "--nofork")),
    "open": _Habits("{path}", ("-W", "--wait-apps")),
    "ed notepad xdg-open": _Habits("{path}"),
}


def chosen() -> str:
    return os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"


def editor_command(path: Path, line: int, wait: bool) -> list[str]:
    words = _words(chosen())
    habits = _habits_of(next((word for word in words if Path(word).name != "env" and "=" not in word), words[0]))
    if wait and habits.wait_flags and not set(habits.wait_flags) & set(words):
        words.append(habits.wait_flags[0])
    return words + [word.format(path=path.absolute(), line=line) for word in habits.at_line.split()]


def _words(setting: str) -> list[str]:
    """As a shell would read it, but the program's path may have spaces and no quotes."""
    try:
        words = [os.path.expanduser(word) for word in shlex.split(setting)]  # noqa: PTH111 - it never raises
    except ValueError as error:
        raise Refusal("bad_config", f"$EDITOR ({setting}) can't be read: {error}. Mend its quotes.") from None
    words[0] = os.path.expandvars(words[0])
    for length in range(1, len(words) + 1):
        if shutil.which(program := " ".join(words[:length])):
            return [program, *words[length:]]
    return ["env", *words] if "=" in words[0] else words


def _habits_of(program: str) -> _Habits:
    """By its name, or that of what it links to, as Debian's `editor` does."""
    for path in (Path(program), Path(os.path.realpath(shutil.which(program) or program))):
        for names, habits in _HABITS.items():
            if path.stem.lower() in names.split():
                return habits
    return _USUAL
