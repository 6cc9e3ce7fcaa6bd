"""The steps of a day on a branch."""

from review_negotiator.core.usecases import checking
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual

LINES = [f"line {number}\n" for number in range(40)]
STAGED, LAST_COMMIT = Scope(staged=True), Scope(commit="HEAD")


def on_a_new_branch(world):
    world.git("init", "-qb", "main")
    world.commit({"a.py": "".join(LINES), "b.py": "one\n"})
    world.git("switch", "-qc", "feature")
    return world


def edit(world, number, text, name="a.py"):
    lines = (world.repo / name).read_text().splitlines(keepends=True)
    lines[number] = f"{text}\n"
    world.write(name, "".join(lines))


def commit_reviewed(world, **options):
    world.git("add", "-A")
    id = manual.agreed(scope=Scope(staged=True, **options))
    world.commit()
    return id


def main_gains(world, number, text="theirs"):
    world.git("switch", "-q", "main")
    edit(world, number, text)
    world.commit()
    world.git("switch", "-q", "feature")


def check(world, **options):
    return checking.check(world.store, world.repo, change=True, **{"commit": "HEAD"} | options)
