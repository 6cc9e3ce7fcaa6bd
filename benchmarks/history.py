"""Sources and the gate, in a repository of 2,000 files and 60,000 commits."""

import os
import random
import subprocess
from functools import partial

from benchmarks import timing
from benchmarks.table import row
from review_negotiator.core.base import clock
from review_negotiator.core.model.answer import Answer
from review_negotiator.core.rules.events import Review
from review_negotiator.core.store import sessions, snapshots
from review_negotiator.core.usecases import start
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import answers
from tests.support.store import current_store

FILES, COMMITS, SESSIONS = 2_000, 60_000, 5_000
_LINES = 300  # in each file
_CHANGED = [f"src/pkg{number:02}/mod{number * 20:04}.py" for number in range(10)]


def _stream():
    """For `git fast-import`. Each commit rewrites the last line of one file."""
    dice = random.Random(0)
    names = [f"src/pkg{number // 20:02}/mod{number:04}.py" for number in range(FILES)]
    texts = {
        name: "".join(f"value_{n} = load({dice.random()}, strict=True)\n" for n in range(_LINES)) for name in names
    }
    for number in range(COMMITS):
        yield f"commit refs/heads/main\ncommitter Test <test@example.com> {10**9 + number * 600} +0000\ndata 0\n"
        for name in [names[number // (COMMITS // FILES)]] if number else names:
            text = f"{texts[name]}last = {number}\n"
            yield f"M 100644 inline {name}\ndata {len(text)}\n{text}\n"


def _make(world):
    """A clone as people have it: with a remote, and no commit-graph."""
    world.repo = world.folder / "history"
    world.git("init", "-qb", "main", world.repo, cwd=world.folder)
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=world.repo, stdin=subprocess.PIPE, text=True) as git:
        git.stdin.writelines(_stream())
    world.git("reset", "-q", "--hard")
    world.git("update-ref", "refs/remotes/origin/main", "main")
    world.git("switch", "-qc", "feature")


def _edit(world, names, first_line):
    for name in names:
        world.write(name, f"{first_line}\n{(world.repo / name).read_text()}")


def _other_sessions(world):
    """Each is a review of the same files with other content, which is the worst that the gate can meet."""
    _edit(world, _CHANGED, "other = 1")
    preview = start.preview(current_store(), Scope(world.repo))
    world.git("checkout", "-q", ".")
    first = start.start(current_store(), preview).session
    for _ in range(SESSIONS):
        with current_store().writing() as db:  # copies, since starting each would take many minutes
            id = sessions.unused_id(db)
            sessions.create(db, first.model_copy(update={"session_id": id}))
            snapshots.save(db, id, 1, preview.capture)
            sessions.apply(db, id, Review(Answer(verdict="approve", summary=""), [], 1, "codex", clock.now()))


def _gate(world, case):
    run = partial(timing.run, env=world.env, cwd=world.repo)
    took = timing.interleaved(
        11, {flags: partial(run, ["negotiator", "check", *flags]) for flags in [(), ("--change",)]}
    )
    plain, by_change = took.values()
    row(f"check --change, {case}", by_change, "ms", by_change / plain, "check")


def _gate_after_a_rebase(world):
    """Plain `check` fails here, so its time is that of its pass before the rebase."""
    run = partial(timing.run, env=world.env, cwd=world.repo)
    world.git("switch", "-qc", "rebased", "main")
    world.commit({name: f"{(world.repo / name).read_text()}theirs = 1\n" for name in _CHANGED[:3]})
    theirs = world.git("rev-parse", "HEAD")
    world.git("cherry-pick", "main..feature")
    plain = partial(run, ["negotiator", "check", "--commit", "feature", "--base", "main"])
    by_change = partial(run, ["negotiator", "check", "--change", "--commit", "rebased", "--base", theirs])
    took = timing.interleaved(11, {"plain": plain, "change": by_change})
    row("the same, rebased over edits to 3 of its files", took["change"], "ms", took["change"] / took["plain"], "check")


def measure(world):
    _make(world)
    world.codex.otherwise = answers("approve")
    run = partial(timing.run, env=world.env, cwd=world.repo)
    _edit(world, _CHANGED, "mine = 1")
    world.commit()
    probes = {
        "work tree": ["negotiator", "review", "--new"],
        "commit": ["negotiator", "review", "--new", "--commit", "HEAD"],
    }
    took = timing.interleaved(11, {name: partial(run, command) for name, command in probes.items()})
    row("review, 60,000 commits", took["work tree"], "ms")
    row("review --commit adds", took["commit"] - took["work tree"], "ms", took["commit"] / took["work tree"], "review")
    _gate(world, "60,000 commits")
    os.environ["NEGOTIATOR_HOME"] = world.env["NEGOTIATOR_HOME"] = str(world.folder / "crowded")
    world.git("reset", "-q", "--hard", "main")
    _other_sessions(world)
    for number in range(3):
        _edit(world, _CHANGED, f"mine = {number}")
        world.commit()
        manual.agreed(scope=Scope(world.repo, commit="HEAD"))
    manual.agreed(scope=Scope(world.repo))
    _gate(world, "and 5,000 sessions")
    _gate_after_a_rebase(world)
    os.environ["NEGOTIATOR_HOME"] = world.env["NEGOTIATOR_HOME"] = str(world.state)
