"""`consensus`, from three reports or from a debate: the new plan is there whole, or the earlier one is untouched."""

import re
import shutil

from review_negotiator.core.consensus import brief
from review_negotiator.core.usecases import consensus, queries
from review_negotiator.demo.story import PLAN
from tests.faults.jobs.job import TurnJob
from tests.support.consensus import by_task, reports
from tests.support.store import current_store

_EARLIER_PLAN = "An earlier plan.\n"
_TASKS = {"bold": "bold", "critique": "critique", "reducer": "reduction"}  # by role


def _text_of(path):
    return path.read_text() if path.exists() else None


class Consensus(TurnJob):
    name = "consensus"

    def model(self, request):
        return by_task(request)

    def prepare(self):
        for run in queries.consensus_runs(current_store(), self.repo, 100):
            consensus.delete_consensus(current_store(), run.id)
        shutil.rmtree(self.repo / ".tmp", ignore_errors=True)
        self.reports, self.plan_file = reports(self.world, "issue-7-"), self.repo / ".tmp/issue-7-consensus.md"
        self.earlier_plan = self.random.choice([None, _EARLIER_PLAN])
        if self.earlier_plan:
            self.world.write(self.plan_file, self.earlier_plan)

    def may_change(self, path):
        return path.startswith(".tmp/")

    def brief(self):
        return brief.from_arguments(self.reports, self.repo)

    def start(self):
        if turns := self.turns():
            return consensus.rerun_consensus(current_store(), turns[-1].id).turn
        return consensus.start_consensus(current_store(), self.brief(), self.repo).turn

    def command(self):
        return "consensus", *self.reports

    def turns(self):
        return [run.turn for run in reversed(queries.consensus_runs(current_store(), self.repo, 100))]

    def check_done(self):
        assert self.plan_file.read_text().strip() == PLAN.strip()
        if self.earlier_plan:
            assert _EARLIER_PLAN in map(_text_of, self.plan_file.parent.glob("issue-7-consensus-before-*"))

    def check_not_done(self):
        if _text_of(self.plan_file) != self.earlier_plan:
            assert any("may have written" in turn.ending for turn in self.turns()), "it says that none was written"
            Consensus.check_done(self)


class Debate(Consensus):
    name = "debate"
    victims = ("worker", "agent")

    def brief(self):
        return brief.from_feature("Dark mode", issue=7)

    def prepare(self):
        super().prepare()
        self.kept = set()

    def start(self):
        self.world.codex.requests.clear()
        return super().start()

    def note_duration(self, turn):
        if not self.kept:  # or it had less to do
            super().note_duration(turn)

    def check_done(self):
        super().check_done()
        assert self._tasks_asked() == set(_TASKS.values()) - self.kept
        job = self.turns()[-1].job
        for role, task in _TASKS.items():
            assert job.report_file(role).read_text().strip() == f"# The {task} report"

    def check_not_done(self):
        super().check_not_done()
        assert not self._tasks_asked() & self.kept, "a report that was kept was paid for again"
        job = self.turns()[-1].job
        for role, task in _TASKS.items():
            if (text := _text_of(job.unfinished_report_file(role))) is not None:
                assert text.strip() == f"# The {task} report"
                self.kept.add(task)

    def _tasks_asked(self):
        asked = (re.search(rf"# Write the ({'|'.join(_TASKS.values())})", it.text) for it in self.world.codex.requests)
        return {match[1] for match in asked if match}
