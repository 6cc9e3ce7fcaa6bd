"""Writing to the terminal. Results go to stdout, and everything else goes to stderr."""

import json
import os
import re
import stat
import sys

import click

from ..core.base import ci
from ..core.base.text import inert, one_line
from ..core.errors import Refusal

# The exit codes that every command shares. `progress.exit_code` has those of a verdict.
FAILED = 1
REFUSED = 2
INTERRUPTED = 130

# GitHub Actions obeys `::NAME` at the start of a line, after any white space, and `##[NAME` anywhere in a line.
# The commands that aren't listed here all have a hyphen in their names, so code such as `::std::move` is left alone.
_COMMAND_NAME = r"(?:error|warning|notice|debug|group|endgroup|echo|command|section|[a-z]+-[a-z-]+)\b"
_WORKFLOW_COMMAND = re.compile(rf"(?i)(?:(?<![^\r\n])[^\S\r\n]*+(?=::{_COMMAND_NAME})|##(?=\[{_COMMAND_NAME}))")


def interactive() -> bool:
    """Tell whether both stdin and stdout are a terminal that can show the dashboard."""
    return os.isatty(0) and os.isatty(1) and os.environ.get("TERM") != "dumb"


def prepare_for_dashboard() -> None:
    """Require a terminal, and set Textual's variables. Call this before importing Textual, which reads them then."""
    if not interactive():
        raise Refusal("no_terminal", "The dashboard needs a terminal. `negotiator show` prints a session as text.")
    os.environ.setdefault("TEXTUAL_FPS", "240")  # a repaint waits for the next frame, and we animate nothing


def paint(text: str, colour: str | None = None, bold: bool = False, dim: bool = False) -> str:
    """Make the control characters in untrusted text harmless, and style it.

    Click drops the style when the output is not a terminal.
    """
    if os.environ.get("NO_COLOR") or not (colour or bold or dim):
        return inert(text)
    return click.style(inert(text), fg=colour, bold=bold or None, dim=dim or None)


def say(*lines: str) -> None:
    """Print lines on stdout."""
    click.echo(_escape_workflow_commands("\n".join(lines)))


def say_markdown(text: str) -> None:
    """Print a document exactly as it is, unless it may be going to the log of GitHub Actions."""
    if ci.is_on_a_runner() and not stat.S_ISREG(os.fstat(1).st_mode):
        say(text)
    else:
        click.echo(text)


def say_json(value: object) -> None:
    say_encoded_json(json.dumps(value, indent=2))


def say_encoded_json(text: str) -> None:
    # In JSON, `##[` can only be inside a string. An escape hides it from GitHub Actions and keeps the string's value.
    click.echo(text.replace("##[", "#\\u0023["))


def note(*lines: str) -> None:
    """Print lines on stderr."""
    click.echo(_escape_workflow_commands("\n".join(lines)), err=True)


def warn(*warnings: str) -> None:
    for text in warnings:
        note(paint(f"! {text}", "yellow"))


def ask_approval(question: str) -> bool:
    """Ask a question on stderr, and tell whether the answer on stdin is yes."""
    click.echo(_escape_workflow_commands(f"{one_line(question)} [y/N] "), err=True, nl=False)
    return sys.stdin is not None and sys.stdin.readline().strip().lower() in ("y", "yes")


def _escape_workflow_commands(text: str) -> str:
    """Put a backslash into anything that GitHub Actions would take for a command.

    This is done on every machine, because a container in a workflow can't tell that it is in one.
    """
    plain = click.unstyle(text)  # a log gets the text without its styles
    escaped = _WORKFLOW_COMMAND.sub(r"\g<0>\\", plain)
    return text if escaped == plain else escaped
