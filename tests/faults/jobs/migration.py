"""The migration of an old store: after a kill the store is as it was or fully converted, and opens whole."""

import time

from review_negotiator.core.store.schema import FORMAT
from tests.faults.jobs.job import JobInANewWorld
from tests.released.stored import contents, dump, install, known_part


class Migration(JobInANewWorld):
    name = "migration"
    victims = ("cli",)

    def kill_in(self, world, victim):
        then = install(world, self.random.choice(["0.1.0-unfinished", "format-2"]))
        before = dump(world.store.file)
        process = world.spawn("list", "--all")
        lock = world.store.file.with_suffix(".lock")
        while process.poll() is None and not lock.exists():  # the migration is too brief for a timed kill to find
            time.sleep(0.0005)
        time.sleep(self.random.random() * 0.03)
        process.kill()
        assert b"Traceback" not in process.communicate()[1]

        after = dump(world.store.file)
        assert after == before or after[0] == (FORMAT,)
        self.tally["migrations that were taken back" if after == before else "migrations that were kept"] += 1
        assert known_part(contents()["sessions"], then["sessions"]) == then["sessions"]
        return process.returncode < 0
