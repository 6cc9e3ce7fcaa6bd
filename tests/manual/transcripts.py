"""Reading the `console` blocks of a page, and comparing them with what their commands really print."""

import re
import subprocess
from dataclasses import dataclass

from review_negotiator.core.usecases import queries

OMISSION = "…"  # a line of its own, which stands for any number of lines
_SESSION_ID = "k3m9tq"  # what the manual calls every session
_VARYING = (
    r"\b(\d+m ?)?\d+s\b",  # durations
    r"\d[\d,.]*k?(?= tokens)",
    r"(?<=--token-budget )\d+",  # a suggestion, which follows from the tokens used
    r"\d{8}-\d{6}",  # the time in a file's name
)


@dataclass
class Example:
    command: str
    shown: list[str]


def examples(page):
    found = []
    for block in re.findall(r"(?ms)^```console\n(.*?)^```$", page.read_text(encoding="utf-8")):
        for line in block.splitlines():
            if line.startswith("$ "):
                found.append(Example(line.removeprefix("$ "), []))
            else:
                found[-1].shown.append(line)
    return found


def run(world, command):
    """Return what the command prints on both streams, with the manual's id for its session."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    env = world.env | {"PYTHONUNBUFFERED": "1"}  # keeps the two streams in the order that a terminal has
    printed = subprocess.run(["bash", "-c", command], cwd=world.repo, env=env, text=True, timeout=200, **pipes).stdout
    for view in queries.listing(world.store, None)[0]:
        printed = printed.replace(view.id, _SESSION_ID)
    return printed


def matches(shown, printed):
    """Tell whether the lines of a page are the printed ones, apart from omissions, spacing and varying numbers."""
    pattern = "".join(r"(.*\n)*" if line == OMISSION else re.escape(line + "\n") for line in _comparable(shown))
    return bool(re.fullmatch(pattern, "".join(line + "\n" for line in _comparable(printed.splitlines()))))


def _comparable(lines):
    return [re.sub("|".join(_VARYING), "N", line.strip()) for line in lines if line.strip()]
