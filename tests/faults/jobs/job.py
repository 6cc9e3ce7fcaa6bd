"""What all jobs share: a repository of their own, the ways to kill, and the checks that hold after any kill."""

import os
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path
from unittest import mock

import psutil

from review_negotiator.core import turn_control
from tests.support.store import current_store
from tests.support.world import SECRET_RULES, World, fingerprint, until

_AGENTS = ("node", "bwrap", "codex", "claude", "claude.exe")  # Codex is a wrapper, and the program under it
_KILLS_IN_A_ROW = 4
_BEFORE_THE_END = 0.9  # the share of a worker's kills


def has_used_a_tool(request):
    """For Codex's model."""
    return any(item.get("type", "").endswith("_call_output") for item in request.body["input"])


def _is_alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill(process):
    """Whether it was alive."""
    with suppress(psutil.Error):
        if _is_alive(process):
            process.kill()
            return True
    return False


def _agents_under(worker):
    found = []
    with suppress(psutil.Error):
        for process in worker.children(recursive=True):
            with suppress(psutil.Error, IndexError):
                if Path(process.cmdline()[0]).name in _AGENTS:
                    found.append(process)
    return found


class Job:
    name: str
    victims = ("worker", "agent", "cli")

    def __init__(self, world, random, tally):
        self.world, self.random, self.tally = world, random, tally
        self.seconds = 1.0  # how long a turn takes if nobody kills it
        self.repo = world.repo = Path(tempfile.mkdtemp(prefix="repo-", dir=world.folder))
        world.make_change()

    def enter(self):
        self.world.repo = self.repo
        os.chdir(self.repo)
        self.world.codex.requests.clear()
        self.world.claude.requests.clear()
        self.world.codex.otherwise = self.world.claude.otherwise = self.model

    def model(self, request):
        """The scripted model's next step."""
        raise NotImplementedError

    def kill_one(self, victim):
        """Run the job, kill, and check. Whether the kill found its victim alive."""
        raise NotImplementedError

    def finish(self):
        """Run to its end what the last kill left unfinished, if `kill_one` has not."""

    def look(self):
        """As a front end would. That removes what a worker left if it died after its turn had ended."""

    def may_change(self, path):
        """Whether the job is meant to write this file of the repository."""
        return False

    def note_duration(self, turn):
        self.seconds = (self.seconds + turn.seconds) / 2

    def kill_worker(self, turn, moment):
        with suppress(psutil.NoSuchProcess):
            worker = psutil.Process(turn.pid)
            if moment < _BEFORE_THE_END:
                self._wait_for(worker, moment / _BEFORE_THE_END * self.seconds)
            else:  # it cleans up after its turn has ended, too briefly for a timed kill to find
                while turn_control.get(current_store(), turn.id).running:
                    time.sleep(0.002)
            return kill(worker)
        return False

    def kill_agent(self, turn, moment):
        ends = time.monotonic() + self.seconds
        with suppress(psutil.NoSuchProcess):
            worker = psutil.Process(turn.pid)
            until(lambda: _agents_under(worker) or not _is_alive(worker))
            self._wait_for(worker, moment * (ends - time.monotonic()))
            agents = until(lambda: _agents_under(worker) or not _is_alive(worker))
            return agents is not True and kill(agents[int(moment * 1000) % len(agents)])
        return False

    def kill_cli(self, arguments, moment):
        """Whether it was alive, and what it had said."""
        process = self.world.spawn(*arguments)
        self._wait_for(psutil.Process(process.pid), moment * self.seconds * 1.1)
        process.kill()
        said = process.communicate()[1]
        assert b"Traceback" not in said, said
        return process.returncode < 0, said

    def _wait_for(self, process, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and _is_alive(process):
            time.sleep(min(left, 0.05))

    def note_repository(self):
        self._repository = fingerprint(self.repo)

    def check_nothing_is_left_or_harmed(self):
        """Call it once no turn runs."""
        until(lambda: not self.world.processes())
        with current_store().reading() as db:
            assert db.execute("PRAGMA quick_check").fetchall() == [("ok",)]
        until(self._has_no_turn_folder)  # a killed worker holds its lock a moment longer than it shows as a process
        differing = {path for path, _ in fingerprint(self.repo).items() ^ self._repository.items()}
        changed = sorted(path for path in differing if not self.may_change(path))
        assert not changed, f"the repository changed: {changed}"

    def _has_no_turn_folder(self):
        self.look()
        return not any((self.world.state / "turns").glob("*/"))

    def check_failure(self, turn, victim):
        code = turn.error.code
        self.tally[f"turns that failed as {code}"] += 1
        assert victim in ("worker", "agent"), f"with {victim or 'nothing'} killed, the turn failed: {turn.error}"
        assert (code == "worker_lost") == (victim == "worker") and code != "internal_error", turn.error


class JobInANewWorld(Job):
    """Each kill gets a world of its own, for a job that needs its own store or its own GitHub."""

    def kill_in(self, world, victim):
        """Do what `kill_one` does, in this world."""
        raise NotImplementedError

    def kill_one(self, victim):
        with tempfile.TemporaryDirectory(dir=self.world.folder) as folder:
            world = World(Path(folder))
            world.env["KF_RULE_CACHE_DIR"] = SECRET_RULES
            try:
                with mock.patch.dict(os.environ, world.env, clear=True), chdir(world.repo):
                    was_alive = self.kill_in(world, victim)
                    until(lambda: not world.processes())
                    return was_alive
            finally:
                world.end()


class TurnJob(Job):
    """A task is killed again and again until it is done. After a few kills it is left alone, and must then succeed."""

    _kills = 0  # of the task at hand

    def prepare(self):
        """Set up a new task, such as a session."""
        raise NotImplementedError

    def start(self):
        """Start the task's turn in this process, or start it again. The turn."""
        raise NotImplementedError

    def command(self):
        """The arguments that do the same and wait. Only for the victim `cli`."""
        raise NotImplementedError

    def turns(self):
        """All of the task's turns, oldest first, as a front end sees them."""
        raise NotImplementedError

    def check_done(self):
        """The result is there, whole and once."""
        raise NotImplementedError

    def check_not_done(self):
        """No part of the result is there."""
        raise NotImplementedError

    def look(self):
        self.turns()

    def kill_one(self, victim):
        if not self._kills:
            self.prepare()
            self.note_repository()
        self._kills += 1
        earlier, moment = self.turns(), self.random.random()
        if victim == "cli":
            killed, _ = self.kill_cli(self.command(), moment)
        else:
            killed = getattr(self, f"kill_{victim}")(self.start(), moment)
        done = self._check(earlier, victim if killed else None, timed=victim != "cli")
        assert killed or done, "nothing was killed, and yet the job is not done"
        if self._kills >= _KILLS_IN_A_ROW:
            self.finish()
        return killed

    def finish(self):
        if self._kills:
            earlier = self.turns()
            list(turn_control.follow(current_store(), self.start().id))
            assert self._check(earlier, victim=None, timed=True), "the job could not be run again"

    def _check(self, earlier, victim, timed):
        """Whether the task is done."""
        until(lambda: not any(turn.running for turn in self.turns()))
        self.check_nothing_is_left_or_harmed()
        turn = next((turn for turn in self.turns() if turn not in earlier), None)  # a cli may die before it has one
        if turn is None or turn.ended_badly:
            if turn:
                self.check_failure(turn, victim)
            self.check_not_done()
            return False
        self.check_done()
        self.tally["jobs done after a failure"] += bool(earlier)
        if timed:
            self.note_duration(turn)
        self._kills = 0
        return True
