"""`apply` and `apply --undo`: the file, the index and the record all have the edit, or none has."""

import os
import time

from review_negotiator.core.store import pending_edits
from review_negotiator.core.usecases import fixes, queries
from review_negotiator.core.usecases.scope import Scope
from tests.faults.jobs.job import Job
from tests.support import manual
from tests.support.model_server import finding
from tests.support.store import current_store
from tests.support.world import BUGGY

_APPLIED = BUGGY.replace("a / b", "a / (b or 1)")


class Apply(Job):
    name = "apply"
    victims = ("cli",)

    def kill_one(self, victim):
        self.world.git("reset", "-q", "--hard")
        is_staged, undo, has_a_link = (self.random.random() < 0.5 for _ in range(3))
        if has_a_link:
            os.link(self.repo / "calc.py", self.world.folder / f"link-{self.random.random()}")
        else:
            (self.repo / "calc.py").unlink()
            self.world.git("checkout", "calc.py")
        scope = Scope(staged=is_staged, base_ref="main")
        id = manual.objected(finding(replacement="return a / (b or 1)"), scope=scope)
        if undo:
            fixes.apply(current_store(), id, "F1")
        process = self.world.spawn("apply", id, "F1", *["--undo"] * undo)
        while process.poll() is None and not self._is_writing():  # too brief for a timed kill to find
            time.sleep(0.0005)
        time.sleep(self.random.random() * (0.2 if is_staged else 0.005))
        process.kill()
        assert b"Traceback" not in process.communicate()[1]

        is_applied = queries.get(current_store(), id).session.findings[0].applied is not None
        assert (self.repo / "calc.py").read_text() == (_APPLIED if is_applied else BUGGY)
        assert self.world.git("status", "--short").split() == (["M", "calc.py"] if is_applied else [])
        assert bool(self.world.git("diff", "--cached")) == (is_applied and is_staged)
        fixes.apply(current_store(), id, "F1", undo=is_applied)
        self.tally["edits that were kept" if is_applied != undo else "edits that were taken back"] += 1
        return process.returncode < 0

    def _is_writing(self):
        with current_store().reading() as db:
            return pending_edits.exists(db)
