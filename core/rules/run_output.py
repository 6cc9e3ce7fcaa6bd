"""Reading a finished command's exit code and output. A failure alone proves nothing: a missing module fails too."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from ..base import limits
from ..base.text import clip
from ..base.toolchain_table import TOOLCHAINS
from ..model.finding import Reproduction, Result, Run

FIX_THE_SCRIPT = "Go by the finding's own words. The reviewer can fix its script in the next round."

_NOT_STARTED = (126, 127)  # the shell's exit codes for a program that it can't run or find
_NO_PROGRAM = "Install it, and put it on your PATH. If it is there, name its folder in the `prove_read` setting."
_MISSING = {
    **{toolchain.missing_package: toolchain.if_missing for toolchain in TOOLCHAINS if toolchain.missing_package},
    r"(?m)^\S{0,50}sh: (?:(?:line )?\d+: )?([^\s:]{1,500}): (?:command )?not found": _NO_PROGRAM,
    r"(?m)^(?:\S{0,50}env|make): ['‘]?([\w.-]{1,500})['’]?: No such file": _NO_PROGRAM,
}
_CONFINED = {
    "(?i)network is unreachable|Temporary failure in name resolution|Could not resolve host|ENETUNREACH|EAI_AGAIN"
    "|ENOTCACHED|GOPROXY=off": (
        "It tried the network, and the sandbox has none. Install what it needs first, or check this manually."
    ),
    "Not a valid object name HEAD|(?:ambiguous argument|bad revision) '(?:HEAD|origin/)|No names found": (
        "It needs git history, and the copy has only one commit. Check this manually."
    ),
    "Operation not permitted|EPERM": "The sandbox refused it something. Check this manually.",
    "(?i)read-only file system": "It tried to write where the sandbox allows no writing. Check this manually.",
    "(?i)No space left on device|ENOSPC": "It used up the temporary space that a run may have. Check this manually.",
}
_HARMLESS_LINE = re.compile(r"(?im)^.{0,200}?\b(?:skipped|warning)\b.*$")
_FAILED_TEST = re.compile(  # as pytest, unittest, Go, Cargo, TAP, Jest and Vitest name one
    r"(?m)^\s*(?:FAILED (?!\()|ERROR:? |(?:--- )?FAIL:? |not ok \d+ |[✗✕✖×●] |test (?=\S+ \.\.\. FAILED))"
    r"(.+?)(?: - .*)?$"
)
_MENTIONS_A_FAILURE = re.compile(r"(?i)fail|error|exception|panic")
_VARIES_BETWEEN_RUNS = re.compile(  # times, addresses, line numbers, full paths, and the number of tests that pass
    r"\d+\.\d+|\d+ ?m?s\b|0x[0-9a-f]+|(?:line |:)\d+|(?<![\w.])/\S*/|\d+ (?:passed|total|skipped|warnings?)|=+|[_-]{2,}"
)
# How sh, CMake and CTest report a missing folder, such as `build`, that has no dot or slash in its name.
_MISSING_FOLDER = re.compile(r"(?m)(?:can't cd to|cd:|Error:|working directory to) ([\w-]{1,200})(?:$| ?: No| is not)")
_TAKES_A_SCRIPT = ("-c", "-e", "-p", "--eval")
_WORDS_SEARCHED = 100  # of the expected text. Without a limit, a repetitive output could take minutes to search


class RunVerdict(NamedTuple):
    result: Result
    reason: str = ""


def judge_reproduction(reproduction: Reproduction, exit_code: int, output: str, has_failed: bool = False) -> RunVerdict:
    """Decide what a run of a reproduction shows.

    It has failed only if its output holds the expected text. But once it has shown the fault (`has_failed`), its exit
    code can be believed, unless the sandbox lacked something.
    """
    expect = _on_one_line(reproduction.expect)
    is_as_expected = expect in _without_its_own_source(reproduction, output)
    if exit_code == 0 and is_as_expected and not has_failed:
        return RunVerdict("could_not_run", f"It printed the expected failure, but exited with 0. {FIX_THE_SCRIPT}")
    if exit_code == 0:
        return RunVerdict("passed")
    if is_as_expected and has_failed:  # whatever else it complains of, such as an optional module
        return RunVerdict("failed")
    if reason := environment_error(exit_code, output, expect):
        return RunVerdict("could_not_run", reason)
    if is_as_expected:
        return RunVerdict("failed")
    if has_failed:  # or a fix that breaks the code altogether would get past it
        return RunVerdict("failed", "It showed the fault before, and now fails in another way. Its output shows how.")
    return RunVerdict("could_not_run", f"It failed, but not with “{clip(expect, 200)}”. Its output shows why.")


def environment_error(exit_code: int, output: str, expect: str = "") -> str | None:
    """Say what a failed command lacked in the sandbox. Anything that `expect` names is the finding's own point."""
    output = _HARMLESS_LINE.sub("", output)
    for pattern, next_step in _MISSING.items():
        for name in re.findall(pattern, output):
            if not re.search(rf"(?<!\w){re.escape(name.rpartition('/')[2])}(?!\w)", expect):
                return f"It could not find {clip(name, 100)}. {next_step}"
    if exit_code in _NOT_STARTED:
        return f"A program that it needs could not be started. {_NO_PROGRAM}"
    for pattern, reason in _CONFINED.items():
        if re.search(pattern, output) and not re.search(pattern, expect):
            return reason
    return None


def fails_within(run: Run, earlier: Run) -> bool:
    """Tell whether a run of the tests has no failure that an earlier one lacked, as far as their outputs show."""
    return run.exit_code == earlier.exit_code and _failures(run.output) <= _failures(earlier.output)


def _failures(output: str) -> set[str]:
    """List the tests that failed or, if we recognise none in the output, its lines that mention a failure."""
    lines = output.splitlines()
    failures = _FAILED_TEST.findall(output) or list(filter(_MENTIONS_A_FAILURE.search, lines)) or lines
    return {_on_one_line(_VARIES_BETWEEN_RUNS.sub("", line)) for line in failures} or {""}


def files_not_found(output: str) -> list[str]:
    """List the words that may be paths, from the lines of an output that report a missing file."""
    lines = [line for line in output.splitlines() if re.search("No such file|ENOENT|is not a directory", line)]
    words = [word for line in lines[:100] for word in re.findall(r"[\w.@+/-]+", line[:1000]) if re.search("[./]", word)]
    return words + _MISSING_FOLDER.findall(output)


def places_of_the_expected(output: str, expect: str) -> list[tuple[int, int]]:
    """Return the start and end of each match of the expected text, ignoring spacing and line breaks."""
    words = expect.split()[:_WORDS_SEARCHED]
    return [match.span() for match in re.finditer(r"\s+".join(map(re.escape, words)), output)] if words else []


def lines_with_the_expected(output: str, expect: str) -> list[str]:
    """Return the lines of the last match. An earlier match may be a traceback's copy of the script."""
    if not (places := places_of_the_expected(output, expect)):
        return []
    start, end = places[-1]
    return (output[:start].rpartition("\n")[2] + output[start:end] + output[end:].partition("\n")[0]).splitlines()


def kept_output(output: str, expect: str = "") -> str:
    """Shorten a long output to its start, its end and, if neither holds it, the text that was expected."""
    if len(output) <= limits.OUTPUT_CHARS:
        return output
    quarter = limits.OUTPUT_CHARS // 4
    start, middle, end = output[:quarter], output[quarter : -2 * quarter], output[-2 * quarter :]
    if not places_of_the_expected(start + end, expect) and (places := places_of_the_expected(middle, expect)):
        match_start, _ = places[0]
        around = middle[max(0, match_start - quarter // 4) :][: quarter // 2]
        return "\n[…]\n".join([start, around, end])
    return "\n[…]\n".join([start, end])


def _without_its_own_source(reproduction: Reproduction, output: str) -> str:
    """Return the output on one line, without any line of the script that holds the expected text.

    A traceback quotes the script, and so holds an assertion's message even if the script never got that far.
    """
    expect, output = _on_one_line(reproduction.expect), _on_one_line(output)
    lines = {_on_one_line(line) for source in _sources(reproduction) for line in source.splitlines()}
    for line in sorted(lines, key=len, reverse=True):
        if expect in line and line != expect:
            output = output.replace(line, "\n")
    return output


def _sources(reproduction: Reproduction) -> Iterator[str]:
    yield from (file.content for file in reproduction.files)
    yield reproduction.command  # with any here-document
    with suppress(ValueError):
        yield from (word for flag, word in pairwise(shlex.split(reproduction.command)) if flag in _TAKES_A_SCRIPT)


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
