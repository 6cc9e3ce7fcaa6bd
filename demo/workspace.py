"""The demo's temporary repository and session, and the fixes that it makes for the visitor."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from ..core.base import agent_table
from ..core.consensus import brief
from ..core.errors import Refusal
from ..core.git import location
from ..core.model import names
from ..core.model.session import SCRIPTED, AgentChoice, Response
from ..core.store.database import default_store
from ..core.usecases import consensus, moves, personal, queries, start
from ..core.usecases.scope import Scope
from ..core.views import ConsensusRun, View
from .story import AFTER, BEFORE, OPENING, POINTS, REPORTS

REVIEWER = agent_table.Agent(SCRIPTED, names.of(SCRIPTED), vendor="none", worker=f"{__package__}.worker")


def _write(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def make_repository(root: Path) -> None:
    def git(*args: str) -> None:
        identity = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com")
        done = subprocess.run(["git", *identity, *args], cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
            raise Refusal("git_failed", f"Can't make the demo's repository: {done.stderr.decode(errors='replace')}")

    _write(root, BEFORE)
    location.locate(root)  # which says so if git is missing
    git("init", "--initial-branch=main")
    git("add", ".")
    git("commit", "--message=Add a client for the shop")
    git("switch", "--create", "retry-budget")
    _write(root, AFTER)


@contextmanager
def _isolated(folder: Path) -> Iterator[None]:
    """With none of the user's sessions, settings, git hooks or agents."""
    before = dict(os.environ)
    for name in [name for name in os.environ if name.startswith(("NEGOTIATOR_", "GIT_")) and name != "GIT_EXEC_PATH"]:
        del os.environ[name]
    for agent in agent_table.AGENTS:  # the visitor is a person, whoever started the shell
        os.environ.pop(agent.marker_variable or "", None)
    os.environ.update(NEGOTIATOR_HOME=str(folder / "state"), NEGOTIATOR_CONFIG=str(folder / "config.toml"))
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    hangup = signal.signal(signal.SIGHUP, lambda *_: sys.exit(1))  # so that a closed terminal clears up too
    try:
        with agent_table.offering_only(REVIEWER):
            yield
    finally:
        signal.signal(signal.SIGHUP, hangup)
        os.environ.clear()
        os.environ.update(before)


@contextmanager
def staged() -> Iterator[View]:
    """A session in round 1, in a temporary repository that is the current folder meanwhile."""
    with tempfile.TemporaryDirectory(prefix="negotiator-demo-") as folder, _isolated(Path(folder)):
        root = Path(folder, "shop-client")
        make_repository(root)
        with chdir(root):
            try:
                yield start.start(
                    default_store(),
                    start.preview(default_store(), Scope(root)),
                    OPENING,
                    max_rounds=3,
                    choice=AgentChoice(prove=True),
                )
            finally:
                _stop_everything(root)


def _stop_everything(root: Path) -> None:
    views, _ = queries.listing(default_store(), None)
    for view in views:
        moves.cancel(default_store(), view.id)
    for run in queries.consensus_runs(default_store(), root.resolve(), 100):
        consensus.cancel_consensus(default_store(), run.id)


def start_consensus() -> ConsensusRun:
    return consensus.start_consensus(default_store(), brief.from_reports(REPORTS), Path())


def make_fixes(view: View, responses: Iterable[Response]) -> None:
    for response in responses:
        if (point := POINTS.get(response.finding)) is None:  # the visitor's own comment
            continue
        path, quote = Path(view.session.repo_root, point.finding.file or ""), point.finding.quote or ""
        fix = point.finding.replacement
        if response.disposition == "fixed" and fix and quote in (text := path.read_text()):
            path.write_text(text.replace(quote, fix))


@contextmanager
def fixing_on_request(view: View) -> Iterator[None]:
    """Make a fix as soon as the visitor's draft claims it, which spares them an editor."""
    over = threading.Event()

    def watch() -> None:
        seen = None
        while not over.wait(0.03):
            before, seen = seen, personal.draft(default_store(), view.id)
            if seen and seen != before:  # or it could make a fix again just as that is undone
                make_fixes(view, seen.responses.values())

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
