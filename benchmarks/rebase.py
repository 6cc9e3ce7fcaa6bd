"""The gate and the next round, after a rebase in which main touched every changed file in another place."""

import time
from functools import partial

from benchmarks import repositories, timing
from benchmarks.table import row
from review_negotiator.core import sources
from review_negotiator.core.usecases import queries
from tests.support.model_server import answers
from tests.support.store import current_store

FEW, MANY = 300, 3_000
ROUNDS = 7
_CHANGED_LINES = 12  # in each file


class Rebased:
    """An agreed branch of this many changed files. `before` names its commit from before the rebase."""

    def __init__(self, world, files):
        self.env, self.repo = world.env, repositories.make(world, f"rebased{files}", files, _CHANGED_LINES)
        world.git("config", "gc.auto", "0")  # or git would pack the objects while the clock runs
        world.git("switch", "-qc", "feature")
        world.commit()
        world.git("tag", "before")
        world.codex.otherwise = answers("approve")
        self.id = world.run("review", "--max-parts", "100", "--json").json["session_id"]
        world.git("switch", "-q", "main")
        world.commit({path: f"{path.read_text()}theirs = 1\n" for path in self.repo.glob("src/*/*.py")})
        world.git("rebase", "-q", "main", "feature")

    def check(self, commit):
        return timing.run(["negotiator", "check", "--change", "--commit", commit], self.env, self.repo)

    def next_round(self):
        """Milliseconds to work out what it would show, in this process."""
        session = queries.get(current_store(), self.id).session
        started = time.perf_counter()
        capture = sources.reader_for(current_store(), session).capture(session.snapshot.division.limits)
        assert not capture.since
        return (time.perf_counter() - started) * 1000


def measure(world):
    probes = {}
    for files in (FEW, MANY):
        branch = Rebased(world, files)
        probes["before", files] = partial(branch.check, "before")
        probes["after", files] = partial(branch.check, "HEAD")
        probes["round", files] = branch.next_round
    took = timing.interleaved(ROUNDS, probes)
    few, many = took["after", FEW], took["after", MANY]
    row("check --change, 300 files rebased", few, "ms", few / took["before", FEW], "before the rebase")
    row("check --change, 3,000 files rebased", many, "ms", many / few, "300 files")
    few, many = took["round", FEW], took["round", MANY]
    row("the next round's patch, 300 files rebased", few, "ms")
    row("the next round's patch, 3,000 files rebased", many, "ms", many / few, "300 files")
