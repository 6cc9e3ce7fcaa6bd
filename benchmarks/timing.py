"""Clocks on a program in a pseudo-terminal. Output is timed as it arrives, and never emulated."""

import statistics
import subprocess
import time
from contextlib import suppress

import psutil

from tests.support.terminal import Terminal

SIZE = (160, 48)
_QUIET_SECONDS = 0.08


def arrival(terminal, marker, after=0):
    """The moment at which a marker was written."""
    terminal.until(lambda: marker.encode() in terminal.output[after:])
    return terminal.heard


def first_paint(command, env, cwd, marker):
    with Terminal(command, env, cwd, SIZE) as terminal:
        return (arrival(terminal, marker) - terminal.started) * 1000


def settle(terminal, seconds=_QUIET_SECONDS):
    while terminal.read(seconds):
        pass


def key(terminal, keys):
    """From a key press to the end of the output that it causes."""
    settle(terminal)
    terminal.output, pressed = b"", time.perf_counter()
    terminal.send(keys)
    terminal.until(lambda: terminal.output)
    settle(terminal)
    return (terminal.heard - pressed) * 1000


def memory(terminal):
    return psutil.Process(terminal.process.pid).memory_info().rss / 2**20


def idle_cpu(terminal, seconds):
    process = psutil.Process(terminal.process.pid)
    before, until = sum(process.cpu_times()[:4]), time.perf_counter() + seconds
    while time.perf_counter() < until:
        terminal.read(0.2)
    return (sum(process.cpu_times()[:4]) - before) / seconds * 100


def run(command, env, cwd, stdin=b"", code=0):
    """Milliseconds to its end."""
    started = time.perf_counter()
    done = subprocess.run(command, env=env, cwd=cwd, input=stdin, capture_output=True)
    assert done.returncode == code, done
    return (time.perf_counter() - started) * 1000


def python_children(process, recursive=False):
    return [child for child in process.children(recursive) if child.name().lower().startswith("python")]


def _command_and_worker(process):
    return [process, *python_children(process)]


def footprint(command, env, cwd, counted=_command_and_worker, code=0):
    """The most MB that these of the command's processes held at once."""
    peak = 0
    with psutil.Popen(command, env=env, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(it.memory_info().rss for it in counted(process)))
            time.sleep(0.005)
    assert process.returncode == code
    return peak / 2**20


def interleaved(rounds, probes):
    """Each probe's median. They take turns, so that noise falls on all alike, and a first round warms up."""
    samples = [{name: probe() for name, probe in probes.items()} for _ in range(rounds + 1)][1:]
    return {name: statistics.median(sample[name] for sample in samples) for name in probes}
