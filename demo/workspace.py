"""The demo's temporary repository, store and session, and the fixes that it makes for the user."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path

from ..core.base import agent_table
from ..core.consensus import brief
from ..core.errors import Refusal
from ..core.git import location
from ..core.model import names
from ..core.model.finding import SCRIPTED
from ..core.model.round import Response
from ..core.model.session import AgentChoice
from ..core.store.database import Store
from ..core.usecases import consensus, moves, personal, queries, start
from ..core.usecases.scope import Scope
from ..core.views import ConsensusRun, View
from .story import AFTER, BEFORE, FINDING_SCRIPTS, OPENING, REPORTS

REVIEWER = agent_table.AgentInfo(SCRIPTED, names.title(SCRIPTED), vendor="none", worker=f"{__package__}.reviewer")


@contextmanager
def temporary_session() -> Iterator[tuple[Store, View]]:
    """Start a session in a temporary store and repository, and make that repository the current folder."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="negotiator-demo-"))
        store, root = Store(Path(folder, "state")), Path(folder, "shop-client")
        stack.enter_context(_clean_environment(store))
        # Exit normally if the terminal is closed, so that the temporary folder is still removed.
        previous_handler = signal.signal(signal.SIGHUP, lambda *_: sys.exit(1))
        stack.callback(signal.signal, signal.SIGHUP, previous_handler)
        stack.enter_context(agent_table.offer_only(REVIEWER))
        make_repository(root)
        stack.enter_context(chdir(root))
        stack.callback(_cancel_all_turns, store, root)
        preview = start.preview(store, Scope(root))
        yield store, start.start(store, preview, OPENING, max_rounds=3, choice=AgentChoice(prove=True))


@contextmanager
def _clean_environment(store: Store) -> Iterator[None]:
    """Hide the user's settings and git configuration.

    The store is passed around as an object, but git, our settings, and our scratch and cache folders can only be
    redirected through environment variables.
    """
    original = dict(os.environ)
    agent_markers = {agent.marker_variable for agent in agent_table.AGENTS}  # only a person may defer a finding
    for name in original:
        if name in agent_markers or (name.startswith(("NEGOTIATOR_", "GIT_")) and name != "GIT_EXEC_PATH"):
            del os.environ[name]
    os.environ.update(
        NEGOTIATOR_HOME=str(store.folder),
        NEGOTIATOR_CONFIG=str(store.folder.with_name("config.toml")),
        GIT_CONFIG_GLOBAL=os.devnull,
        GIT_CONFIG_NOSYSTEM="1",
    )
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(original)


def make_repository(root: Path) -> None:
    """Create the shop client's repository, with the change to review uncommitted on a branch."""

    def git(*args: str) -> None:
        identity = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com")
        result = subprocess.run(["git", *identity, *args], cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
        if result.returncode:
            raise Refusal("git_failed", f"Can't make the demo's repository: {result.stderr.decode(errors='replace')}")

    _write_files(root, BEFORE)
    location.locate(root)  # refuses with a clear message if git is not installed
    git("init", "--initial-branch=main")
    git("add", ".")
    git("commit", "--message=Add a client for the shop")
    git("switch", "--create", "retry-budget")
    _write_files(root, AFTER)


def _write_files(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def _cancel_all_turns(store: Store, root: Path) -> None:
    views, _ = queries.listing(store, None)
    for view in views:
        moves.cancel(store, view.id)
    for run in queries.consensus_runs(store, root.resolve(), 100):
        consensus.cancel_consensus(store, run.id)


def start_consensus(store: Store) -> ConsensusRun:
    return consensus.start_consensus(store, brief.from_reports(REPORTS), Path())


@contextmanager
def applying_drafted_fixes(store: Store, view: View) -> Iterator[None]:
    """Make each fix as soon as the user marks its finding fixed, so that the tour needs no editor."""
    stop = threading.Event()

    def watch() -> None:
        previous = None
        while not stop.wait(0.03):
            draft = personal.draft(store, view.id)
            if draft and draft != previous:  # acting on an unchanged draft could redo a fix while it is being undone
                make_fixes(view, draft.responses.values())
            previous = draft

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()


def make_fixes(view: View, responses: Iterable[Response]) -> None:
    """Put in the script's replacement for each finding that these responses mark as fixed."""
    for response in responses:
        script = FINDING_SCRIPTS.get(response.finding)  # None for the user's own comment
        if script is None or response.disposition != "fixed":
            continue
        finding = script.finding
        if finding.file and finding.quote and finding.replacement:
            path = Path(view.session.repo_root, finding.file)
            text = path.read_text()
            if finding.quote in text:
                path.write_text(text.replace(finding.quote, finding.replacement))
