"""Writing to the terminal. Results go to stdout, and everything else to stderr."""

import json
import os
import sys

import click

from ..core.base.text import inert, one_line

__all__ = [
    "FAILED",
    "INTERRUPTED",
    "REFUSED",
    "emit",
    "inert",
    "interactive",
    "is_approved",
    "note",
    "paint",
    "say",
    "warn",
]

FAILED, REFUSED, INTERRUPTED = 1, 2, 130


def interactive() -> bool:
    return os.isatty(0) and os.isatty(1) and os.environ.get("TERM") != "dumb"


def paint(text: str, colour: str | None = None, bold: bool = False, dim: bool = False) -> str:
    """Anyone's text, made inert and styled. Click drops the style where the output is not a terminal."""
    if os.environ.get("NO_COLOR") or not (colour or bold or dim):
        return inert(text)
    return click.style(inert(text), fg=colour, bold=bold or None, dim=dim or None)


def say(*lines: str) -> None:
    click.echo("\n".join(lines))


def note(*lines: str) -> None:
    click.echo("\n".join(lines), err=True)


def warn(text: str) -> None:
    note(paint(f"! {text}", "yellow"))


def is_approved(question: str) -> bool:
    click.echo(f"{one_line(question)} [y/N] ", err=True, nl=False)
    return sys.stdin is not None and sys.stdin.readline().strip().lower() in ("y", "yes")


def emit(value: object) -> None:
    click.echo(json.dumps(value, indent=2))
