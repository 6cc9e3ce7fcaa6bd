"""What the private checkout costs: one small change, reviewed alone and among 3,000 files."""

import random
import time
from functools import partial

from benchmarks import repositories, timing
from benchmarks.table import row
from review_negotiator.core import sources
from review_negotiator.core.process.temporary import remove_tree
from review_negotiator.core.usecases import queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import answers
from tests.support.store import current_store
from tests.support.world import until

FILES, FILE_BYTES = 3_000, 16_000
ROUNDS = 11


def _repository(world, other_files):
    repositories.make(world, f"checkout{other_files}", *repositories.SIZES["S"])
    dice = random.Random(0)
    for number in range(other_files):
        lines = (f"value_{dice.randrange(10**5):05} = load(limit=50)\n" for _ in range(FILE_BYTES // 29))
        world.write(f"lib/part{number // 20}/file{number}.py", "".join(lines))
    world.git("add", "--ignore-errors", "lib", check=bool(other_files))
    world.git("commit", "-qm", "The rest", "--allow-empty")
    world.git("gc", "-q")  # as a clone has them
    return world.repo


def _write(session, place):
    started = time.perf_counter()
    sources.reader_for(current_store(), session).checkout(place, {})
    took = time.perf_counter() - started
    remove_tree(place)
    return took * 1000


def _review(world, repo):
    took = timing.run(["negotiator", "review", "--new", "--no-tui"], world.env, repo)
    until(lambda: not list(world.state.glob("scratch/*.checkout")))  # or its removal would slow the next probe
    return took


def measure(world):
    world.codex.otherwise = answers("approve")
    repos = {"alone": _repository(world, 0), "among": _repository(world, FILES - repositories.SIZES["S"][0])}
    session = queries.get(current_store(), manual.start(scope=Scope(repos["among"]))).session
    probes = {name: partial(_review, world, repo) for name, repo in repos.items()}
    took = timing.interleaved(ROUNDS, probes | {"checkout": partial(_write, session, world.state / "place")})
    row("review, in a repository of 10 files", took["alone"], "ms")
    row(f"review, in one of {FILES:,} files (48 MB)", took["among"], "ms")
    row("the difference: checkout and snapshot", took["among"] - took["alone"], "ms")
    row("writing that checkout", took["checkout"], "ms")
