"""What a finished command shows. A failure alone proves nothing, since a missing module fails too."""

import re
from typing import NamedTuple

from ...base import limits
from ...base.text import clip
from ..reproduction import Reproduction, Result

_NOT_STARTED = (126, 127)  # the shell's exit codes for a program that it can't run or find
_NO_PROGRAM = "Install it, or name its folder in the `prove_read` setting."
_NO_MODULE = "Install it into the project's own .venv or node_modules. No other ignored file is copied."
_MISSING = {
    r"No module named '?([\w.]{1,200})": _NO_MODULE,
    r"Cannot find (?:module|package) ['\"]([^'\"\n]{1,500})": _NO_MODULE,
    r"(?m)^\S{0,50}sh: (?:(?:line )?\d+: )?([^\s:]{1,500}): (?:command )?not found": _NO_PROGRAM,
    r"(?m)^(?:\S{0,50}env|make): ['‘]?([\w.-]{1,500})['’]?: No such file": _NO_PROGRAM,
}
_NO_NETWORK = re.compile(
    "Network is unreachable|Temporary failure in name resolution|Could not resolve host|ENETUNREACH|EAI_AGAIN"
)
_READ_ONLY = re.compile("(?i)read-only file system")


class Outcome(NamedTuple):
    result: Result
    reason: str = ""


def of_a_reproduction(reproduction: Reproduction, exit_code: int, output: str) -> Outcome:
    if exit_code == 0:
        return Outcome("passed")
    if reason := hindrance(exit_code, output, reproduction.expect):
        return Outcome("could_not_run", reason)
    if _on_one_line(reproduction.expect) in _on_one_line(_without_its_own_source(reproduction, output)):
        return Outcome("failed")
    expected = clip(_on_one_line(reproduction.expect), 200)
    return Outcome("could_not_run", f"It failed, but not with “{expected}”. Its output shows why.")


def hindrance(exit_code: int, output: str, expect: str = "") -> str | None:
    """What the command lacked in the sandbox. A module that `expect` names is missing by the finding's own claim."""
    for pattern, next_step in _MISSING.items():
        for name in re.findall(pattern, output):
            if not re.search(rf"(?<!\w){re.escape(name.rpartition('/')[2])}(?!\w)", expect):
                return f"It could not find {clip(name, 100)}. {next_step}"
    if exit_code in _NOT_STARTED:
        return f"A program that it needs could not be started. {_NO_PROGRAM}"
    if _NO_NETWORK.search(output):
        return "It tried the network, and the sandbox has none. Install what it needs first, or check this by hand."
    if _READ_ONLY.search(output):
        return "It tried to write outside its copy. It can write only there, and in $TMPDIR."
    return None


def why_unusable(reproduction: Reproduction) -> str | None:
    """What is wrong with it, before anything is run."""
    if not reproduction.command.strip() or "\0" in reproduction.command:
        return "Its command is empty, or is not text."
    if len(reproduction.command) > limits.COMMAND_CHARS:
        return f"Its command has more than {limits.COMMAND_CHARS:,} characters."
    if not reproduction.expect.strip():
        return "It does not say what output to expect, so any failure would pass for proof."
    return why_unwritable(reproduction)


def why_unwritable(reproduction: Reproduction) -> str | None:
    for file in reproduction.files:
        names = file.path.lower().split("/")
        if not names[0] or not names[-1] or "\0" in file.path or ".." in names or ".git" in names:
            return f"Its file “{clip(file.path, 100)}” is not a path inside the project."
    return None


def kept_output(output: str, expect: str = "") -> str:
    """Its start and its end and, if neither has it, the place that holds what was expected."""
    if len(output) <= limits.OUTPUT_CHARS:
        return output
    quarter = limits.OUTPUT_CHARS // 4
    start, middle, end = output[:quarter], output[quarter : -2 * quarter], output[-2 * quarter :]
    if expect and expect not in start + end and (found := middle.find(expect)) >= 0:
        around = middle[max(0, found - quarter // 4) :][: quarter // 2]
        return "\n[…]\n".join([start, around, end])
    return "\n[…]\n".join([start, end])


def _without_its_own_source(reproduction: Reproduction, output: str) -> str:
    """A traceback quotes the script, and so holds an assertion's message even if it never got that far."""
    expect = reproduction.expect.strip()
    for file in reproduction.files:
        for line in {line.strip() for line in file.content.splitlines()}:
            if expect in line and line != expect:
                output = output.replace(line, "")
    return output


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
