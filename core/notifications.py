"""Running the command of the `notify` setting when a turn ends, with the facts as JSON on its stdin."""

import json
import os
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from . import settings
from .announcements import announcement
from .base import paths
from .git.location import environment_outside_hooks
from .model.job import ConsensusJob
from .process import notifier, reaper, without_github_tokens
from .store import sessions, turns
from .store.database import Store
from .views import ConsensusRun, View


class Notification(NamedTuple):
    """The JSON that the command gets. It is public, and holds nothing that an agent wrote."""

    message: str
    repo_root: str
    role: str
    state: str
    error: str | None = None
    turn_id: str | None = None
    session_id: str | None = None
    branch: str | None = None
    status: str | None = None  # None after a failure, which must not pass for a verdict


def send(store: Store, turn_id: str) -> None:
    """Start the command for a turn that has just ended, if that is news. This neither waits nor raises."""
    with suppress(Exception):  # nothing that goes wrong here may reach the turn, or whoever noticed its end
        command = settings.from_file().notify
        if command and (notification := _describe(store, turn_id)):
            process = _start(command, notification, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            threading.Thread(target=process.wait, daemon=True).start()  # so that it does not linger as a zombie


def send_test(command: list[str], work_tree: Path) -> str:
    """Run the command as the end of a turn would, but on our own stderr. Say how it failed, if it did."""
    notification = Notification("A test from negotiator setup", str(work_tree), role="test", state="succeeded")
    with _start(command, notification, stdout=subprocess.PIPE, stderr=None) as process:
        assert process.stdout
        return process.stdout.read().decode()


def _describe(store: Store, turn_id: str) -> Notification | None:
    entry: View | ConsensusRun
    with store.reading() as db:
        turn = turns.load(db, turn_id)
        if isinstance(turn.job, ConsensusJob):
            entry = ConsensusRun(turn, turn.job)
        else:
            main_turns = [other for other in turns.in_session(db, turn.job.session_id) if not other.is_side_job]
            entry = View(sessions.load(db, turn.job.session_id), main_turns)
    message = announcement(entry, turn)
    if message is None:
        return None
    error = turn.error.code if turn.error else None
    notification = Notification(message, turn.folder, turn.role, turn.state, error, turn.id, turn.session_id)
    if isinstance(entry, View):
        return notification._replace(branch=entry.session.branch, status=None if error else entry.session.status)
    return notification


def _start(
    command: list[str], notification: Notification, stdout: int, stderr: int | None
) -> "subprocess.Popen[bytes]":
    process = subprocess.Popen(
        [*reaper.isolated_python(), notifier.__file__, *command],
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=stderr,
        cwd="/",
        env=_environment(Path(notification.repo_root)),
        start_new_session=True,
    )
    assert process.stdin
    # The facts fit in the pipe, so this does not wait for a reader.
    with suppress(BrokenPipeError), process.stdin as pipe:
        pipe.write(json.dumps(notification._asdict()).encode() + b"\n")
    return process


def _environment(work_tree: Path) -> dict[str, str]:
    """Return our environment, without any folder on PATH that could hold a program from the work under review."""
    environment = without_github_tokens(environment_outside_hooks())
    environment.pop(reaper.MARKER, None)  # or the end of an agent that called us would end the command too
    folders = [Path(folder) for folder in os.get_exec_path() if Path(folder).is_absolute()]
    if not paths.contains_home(work_tree):  # a repository of dotfiles holds the user's own programs
        folders = [folder for folder in folders if not folder.resolve().is_relative_to(work_tree)]
    return environment | {"PATH": os.pathsep.join(map(str, folders))}
