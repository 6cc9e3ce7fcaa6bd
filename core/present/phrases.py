"""Short phrases and command lines that several front ends or export formats share."""

import shlex
from collections.abc import Sequence

from ..base.text import count, one_line
from ..diff.changes import FileChange
from ..model.source import Skipped, files_in


def review_command(*flags: str, exclude: Sequence[str] = (), paths: Sequence[str] = ()) -> str:
    """Return a `negotiator review` command, quoted so that it can be pasted into a shell.

    >>> review_command("--base", "main", exclude=["*.lock"], paths=["-notes.md"])
    "negotiator review --base main '--exclude=*.lock' -- -notes.md"
    """
    excludes = [f"--exclude={glob}" for glob in exclude]
    end_of_flags = ["--"] if any(path.startswith("-") for path in paths) else []
    return shlex.join(["negotiator", "review", *flags, *excludes, *end_of_flags, *paths])


def file_name(file: FileChange) -> str:
    """Return a changed file's path on one line, with both paths if the file was renamed."""
    return one_line(f"{file.old_path} → {file.path}" if file.status == "renamed" else file.path)


def skipped_total(skipped: list[Skipped]) -> str:
    return f"{count(files_in(skipped), 'file')} skipped, and not reviewed"
