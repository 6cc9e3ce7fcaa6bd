"""Kill our processes at random moments of every kind of job, and check after each kill that nothing was harmed.

The seed fixes the random choices. Where in its work a kill finds a victim also depends on the machine.

    make soak ARGS='--kills 1000 --seed 1'
"""

import argparse
import os
import random
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil

from tests.faults.jobs import KINDS
from tests.support.world import World, until

_TRIES = 20


def schedule(kinds):
    """Endless pairs of a job and its victim."""
    pairs = [cycle([(job, victim) for job in forms for victim in job.victims]) for forms in kinds]
    return map(next, cycle(pairs))


class Soak:
    def __init__(self, world, seed):
        self.world, self.random = world, random.Random(seed)
        self.tally, self.kills, self.seconds, self.faults = Counter(), Counter(), Counter(), 0
        self._jobs = {}

    def kill(self, job_class, victim):
        """A failed check raises."""
        if job_class not in self._jobs:
            self._jobs[job_class] = job_class(self.world, self.random, self.tally)
        job = self._jobs[job_class]
        job.enter()
        assert any(job.kill_one(victim) for _ in range(_TRIES)), "no kill found its victim alive"

    def finish(self):
        """Show that the jobs that were killed last can be run again too."""
        for job in self._jobs.values():
            job.enter()
            job.finish()

    def run(self, pairs):
        """Yields each kill's number. A failed check is printed and counted."""
        for number, (job, victim) in enumerate(pairs, 1):
            started = time.monotonic()
            try:
                self.kill(job, victim)
            except Exception:
                self._survive(f"kill {number}, job {job.name}, victim {victim}", job)
            self.kills[job.name, victim] += 1
            self.seconds[job.name] += time.monotonic() - started
            yield number
        try:
            self.finish()
        except Exception:
            self._survive("the last reruns")

    def _survive(self, where, job=None):
        """Clear away what the fault left, or each later check would report it again."""
        print(f"FAULT in {where}\n{traceback.format_exc()}", flush=True)
        self.faults += 1
        self._jobs.pop(job, None)
        until(lambda: not self._end_processes())
        shutil.rmtree(self.world.state / "turns", ignore_errors=True)

    def _end_processes(self):
        processes = self.world.processes()
        for process in processes:
            with suppress(psutil.Error):
                process.kill()
        return processes

    def report(self):
        lines, by_victim = [], Counter()
        for name, seconds in self.seconds.items():
            kills = Counter({victim: count for (job, victim), count in self.kills.items() if job == name})
            by_victim += kills
            lines.append(f"{name}: {kills.total()} kills, {seconds / kills.total():.1f} s each: {dict(kills)}")
        return "\n".join([*lines, f"by victim: {dict(by_victim)}", str(dict(self.tally)), f"{self.faults} faults"])


def main():
    kinds = {forms[0].__module__.rpartition(".")[2]: forms for forms in KINDS}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", nargs="+", choices=kinds, default=list(kinds))
    options, started = parser.parse_args(), time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        os.environ.clear()
        os.environ.update(world.env)
        soak = Soak(world, options.seed)
        try:
            for done in soak.run(islice(schedule(kinds[name] for name in options.jobs), options.kills)):
                if done % 50 == 0 or done == options.kills:
                    print(f"{done} kills, {soak.faults} faults, {time.monotonic() - started:.0f} s", flush=True)
        finally:
            print(soak.report(), flush=True)
            world.end()
    sys.exit(1 if soak.faults else 0)


if __name__ == "__main__":
    main()
