"""`post`: after a kill, posting again leaves each review, thread and reply on the pull request exactly once."""

import time
from contextlib import suppress

import psutil

from tests.faults.jobs.job import JobInANewWorld, kill
from tests.support import manual
from tests.support.github import scripted_github
from tests.support.model_server import finding
from tests.support.posting import post, posted
from tests.support.world import fingerprint

_WRITES = 4  # the review, two replies, and resolving one thread


class Post(JobInANewWorld):
    name = "post"
    victims = ("cli", "gh")

    def kill_in(self, world, victim):
        world.make_change()
        world.commit({"new.py": "x = 1\n"})
        with scripted_github(world) as github:
            id = self._second_round(github)
            repository = fingerprint(world.repo)
            was_alive = self._post_and_kill(world, github, id, victim)
            self.tally["posts that a rerun had to finish"] += not post(id).is_empty
            (_, upheld), (first, withdrawn), (new,) = github.threads
            assert "F1 is upheld." in upheld["body"] and "F2 is withdrawn." in withdrawn["body"]
            assert "Slow" in new["body"]
            assert (len(github.reviews), github.resolved) == (2, {f"PRRT_{first['id']}"})
            assert fingerprint(world.repo) == repository
        return was_alive

    def _second_round(self, github):
        """Return a session whose first round is on GitHub, and whose second is due."""
        github.viewer = github.author
        id = posted(github, finding(), finding("No docstring", line=1, quote="def divide"))
        manual.reply(id, pushback={"F1": "Callers check it.", "F2": "It is plain."})
        slow = finding("Slow", file="new.py", line=1, quote="x = 1")
        manual.review(id, findings=[slow], rulings={"F1": "upheld", "F2": "withdrawn"})
        return id

    def _post_and_kill(self, world, github, id, victim):
        """Kill at a random write: before GitHub has answered it, or on the way to the next."""
        writes, chosen = [], self.random.randrange(_WRITES)
        is_before_the_answer = victim == "gh" or self.random.random() < 0.5
        killed = []

        def after_write():
            writes.append(True)
            if is_before_the_answer and len(writes) == chosen + 1:
                with suppress(psutil.Error):
                    command = psutil.Process(process.pid)
                    killed.extend(map(kill, command.children() if victim == "gh" else [command]))

        github.after_write = after_write
        process = world.spawn("post", id, "--yes")
        if not is_before_the_answer:
            while process.poll() is None and len(writes) <= chosen:
                time.sleep(0.002)
            time.sleep(self.random.random() * 0.15)
            process.kill()
        assert b"Traceback" not in process.communicate()[1]
        github.after_write = lambda: None
        return any(killed) or process.returncode < 0
