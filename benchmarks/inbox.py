"""The cost of watching ten worktrees, each with a session."""

from functools import partial

from benchmarks import timing
from benchmarks.table import row
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding
from tests.support.terminal import Terminal

WORKTREES = 10
IDLE_SECONDS = 60


def _worktrees(world):
    """Create a repository with a session in each of its work trees.

    Seven sessions wait for an answer and three are agreed. One of each kind is merged into main, so that the
    check for merged work is measured too.
    """
    repo = world.folder / "inbox"
    world.git("init", "-qb", "main", repo, cwd=world.folder)
    world.git("commit", "-q", "--allow-empty", "-m", "Start", cwd=repo)
    ids = []
    for number in range(WORKTREES):
        folder, name = world.folder / f"inbox{number}", f"file{number}.py"
        world.git("worktree", "add", "-qb", f"branch{number}", folder, cwd=repo)
        (folder / name).write_text(f"value = {number}\n")
        world.git("add", name, cwd=folder)
        world.git("commit", "-qm", "Add a value", cwd=folder)
        if number < 7:
            ids.append(manual.objected(finding(file=name, line=1, quote=f"value = {number}"), scope=Scope(folder)))
        else:
            manual.agreed(scope=Scope(folder))
    world.git("merge", "-q", "--no-ff", "-m", "Merge", "branch0", "branch9", cwd=repo)
    return repo, ids


def measure(world):
    repo, ids = _worktrees(world)
    screens = {"Home": ([], "6 need you"), "a review": (["open", ids[1]], "5 more need you")}
    for name, (arguments, when_ready) in screens.items():
        with Terminal(["negotiator", *arguments], world.env, repo, timing.SIZE) as screen:
            screen.sees(when_ready)
            timing.settle(screen, 5)
            row(f"CPU while idle, {WORKTREES} worktrees: {name}", timing.idle_cpu(screen, IDLE_SECONDS), "%")

    run = partial(timing.run, ["negotiator", "list", "--status-line"], world.env)
    probes = {f"{WORKTREES} worktrees": partial(run, repo), "nothing to say": partial(run, world.home)}
    for name, took in timing.interleaved(11, probes).items():
        row(f"list --status-line, {name}", took, "ms")
