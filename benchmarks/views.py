"""Switching between the views of the diff, and what watching the person's edits costs."""

import statistics
import time
from contextlib import contextmanager
from functools import partial

from benchmarks import timing
from benchmarks.repositories import MARKER
from benchmarks.table import row
from review_negotiator.core.usecases import personal
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding
from tests.support.store import current_store
from tests.support.terminal import Terminal

EDITED = "src/pkg00/mod0000.py"
SWITCHES = {
    "side by side": "||",
    "whitespace ignored": "ww",
    "more context": "zZ",
    "viewed": ("V", ",V"),
    "my edits": "MM",
}


@contextmanager
def remembered(choice):
    personal.save_preference(current_store(), choice, "on")
    try:
        yield
    finally:
        personal.save_preference(current_store(), choice, "off")


def side_by_side(probe):
    return remembered("side_by_side")(probe)


def _until(screen, keys, marker):
    timing.settle(screen)
    screen.output, pressed = b"", time.perf_counter()
    screen.send(keys)
    return (timing.arrival(screen, marker) - pressed) * 1000


def _switch(screen, keys):
    timing.settle(screen, 0.5)  # the last switch has been saved
    return timing.key(screen, keys)


def measure(world, repo):
    id = manual.objected(finding(file=EDITED, line=6, quote=MARKER), scope=Scope(repo))
    as_reviewed = (repo / EDITED).read_text()
    with Terminal(["negotiator", "open", id], world.env, repo, timing.SIZE) as screen:
        timing.arrival(screen, MARKER)
        timing.settle(screen, 1)
        row("CPU while idle, with a finding's file watched", timing.idle_cpu(screen, 20), "%")
        screen.send("jjj")
        row("the first z at L, which reads the snapshot", timing.key(screen, "z"), "ms")
        screen.send("Z")
        (repo / EDITED).write_text(as_reviewed.replace(MARKER, "EDIT0X"))
        row("the first M at L, which reads the work tree", _until(screen, "M", "EDIT0X"), "ms")

        delays = []
        for number in range(1, 6):
            timing.settle(screen, 5)
            (repo / EDITED).write_text(as_reviewed.replace(MARKER, f"EDIT{number}X"))
            delays.append(_until(screen, "", f"EDIT{number}X"))
        row("a saved edit on screen, at L", statistics.median(delays), "ms")
        row("CPU while idle, with my edits on show", timing.idle_cpu(screen, 60), "%")
        screen.send("M")

        for name, (there, back) in SWITCHES.items():
            probes = {f"to {name}": partial(_switch, screen, there), f"from {name}": partial(_switch, screen, back)}
            for label, took in timing.interleaved(9, probes).items():
                row(f"switching at L: {label}", took, "ms")
        row("memory at L, after all that", timing.memory(screen), "MB")
    (repo / EDITED).write_text(as_reviewed)
