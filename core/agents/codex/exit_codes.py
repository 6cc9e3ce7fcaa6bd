"""Telling whether a command read any file, where its exit code would mislead."""

import re

_SEARCH_OR_COMPARISON = re.compile(
    r"(?:^|[;&|(\n]|\b(?:git|xargs)\b[^;&|\n]{0,300}\s) *(?:\S*/)?(?:rg|[ef]?grep|diff)\s"
)
_PRINTS_ITS_OWN_TEXT = re.compile(r"\b(?:echo|printf|pwd)\b")
_ERROR = re.compile(r"[\w./-]+: ")  # such as "bash: line 1: rg: command not found"
_UNREADABLE_FILE = re.compile(
    r"(?:cat|head|tail|nl|sed|rg|grep): .*(?:No such file|Is a directory|Permission denied|Operation not permitted)"
)
_NO_SUCH_COMMAND = re.compile(r"\S*sh: .*not found$")


def read_despite(exit_code: int, command: str, output: str) -> bool:
    """Tell whether a command with this non-zero exit code read any file.

    It did if it printed some files and could not open others, if it is a search with no match, or if it is a
    comparison that found a difference. In doubt we say no, which only costs a retry.
    """
    lines = [line for line in output.splitlines() if line.strip()]
    if any(_UNREADABLE_FILE.match(line) for line in lines):
        return not _PRINTS_ITS_OWN_TEXT.search(command) and not all(_ERROR.match(line) for line in lines)
    ends_in_an_error = bool(lines and _ERROR.match(lines[-1]))
    return exit_code == 1 and bool(_SEARCH_OR_COMPARISON.search(command)) and not ends_in_an_error


def only_complains(output: str) -> bool:
    """Tell whether a command printed only that it could not read. A pipe still exits with 0, as in `nl gone | head`."""
    lines = [line for line in output.splitlines() if line.strip()]
    return bool(lines) and all(_UNREADABLE_FILE.match(line) or _NO_SUCH_COMMAND.match(line) for line in lines)
