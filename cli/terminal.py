"""Writing to the terminal. Results go to stdout, and everything else to stderr."""

import json
import os
import re
import stat
import sys

import click

from ..core.base.text import inert, one_line

__all__ = [
    "FAILED",
    "INTERRUPTED",
    "REFUSED",
    "emit",
    "emit_encoded",
    "inert",
    "interactive",
    "is_approved",
    "note",
    "paint",
    "say",
    "say_markdown",
    "warn",
]

FAILED, REFUSED, INTERRUPTED = 1, 2, 130

# GitHub Actions obeys `::NAME` at the start of a line, after any white space, and `##[NAME` anywhere in one.
# Its other commands all have a hyphen in their names. Code such as `::std::move` is none.
_COMMAND_NAME = r"(?:error|warning|notice|debug|group|endgroup|echo|command|section|[a-z]+-[a-z-]+)\b"
_WORKFLOW_COMMAND = re.compile(rf"(?i)(?:(?<![^\r\n])[^\S\r\n]*+(?=::{_COMMAND_NAME})|##(?=\[{_COMMAND_NAME}))")


def interactive() -> bool:
    return os.isatty(0) and os.isatty(1) and os.environ.get("TERM") != "dumb"


def paint(text: str, colour: str | None = None, bold: bool = False, dim: bool = False) -> str:
    """Anyone's text, made inert and styled. Click drops the style where the output is not a terminal."""
    if os.environ.get("NO_COLOR") or not (colour or bold or dim):
        return inert(text)
    return click.style(inert(text), fg=colour, bold=bold or None, dim=dim or None)


def _without_workflow_commands(text: str) -> str:
    """Put a backslash into whatever GitHub Actions would take for a command.

    This is done everywhere, since a container in a workflow is not told that it runs in one.
    """
    plain = click.unstyle(text)  # as a log gets it
    escaped = _WORKFLOW_COMMAND.sub(r"\g<0>\\", plain)
    return text if escaped == plain else escaped


def say(*lines: str) -> None:
    click.echo(_without_workflow_commands("\n".join(lines)))


def say_markdown(text: str) -> None:
    """Print a document exactly, unless it may be going to the log of GitHub Actions."""
    if os.environ.get("GITHUB_ACTIONS") and not stat.S_ISREG(os.fstat(1).st_mode):
        say(text)
    else:
        click.echo(text)


def note(*lines: str) -> None:
    click.echo(_without_workflow_commands("\n".join(lines)), err=True)


def warn(text: str) -> None:
    note(paint(f"! {text}", "yellow"))


def is_approved(question: str) -> bool:
    click.echo(_without_workflow_commands(f"{one_line(question)} [y/N] "), err=True, nl=False)
    return sys.stdin is not None and sys.stdin.readline().strip().lower() in ("y", "yes")


def emit(value: object) -> None:
    emit_encoded(json.dumps(value, indent=2))


def emit_encoded(text: str) -> None:
    """Print JSON. A `##[` can only be inside a string, where an escape hides it from Actions and keeps its value."""
    click.echo(text.replace("##[", "#\\u0023["))
