"""Command lines that a message offers, quoted so that they work when pasted into a shell."""

import shlex
from collections.abc import Sequence


def review_command(*flags: str, exclude: Sequence[str] = (), paths: Sequence[str] = ()) -> str:
    """Return a `negotiator review` command line.

    >>> review_command("--base", "main", exclude=["*.lock"], paths=["-notes.md"])
    "negotiator review --base main '--exclude=*.lock' -- -notes.md"
    """
    excludes = [f"--exclude={glob}" for glob in exclude]
    end_of_flags = ["--"] if any(path.startswith("-") for path in paths) else []
    return shlex.join(["negotiator", "review", *flags, *excludes, *end_of_flags, *paths])
