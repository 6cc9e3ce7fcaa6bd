"""Proof, on request and in a round: a run is recorded whole or not at all, and no kill passes for a result."""

import psutil

from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.rules import proof_state
from review_negotiator.core.usecases import proofs, queries, scheduling
from review_negotiator.core.usecases.scope import Scope
from tests.faults.jobs.job import TurnJob
from tests.support import manual
from tests.support.model_server import answers
from tests.support.proving import READ_THE_CHANGE, commanding
from tests.support.store import current_store
from tests.support.world import until

_FAILS, _PASSES = "echo as expected; sleep 0.1; false", "sleep 0.1"
_FINDINGS = [commanding("Fails", _FAILS, **{"a/new.txt": "x"}), commanding("Passes", _PASSES)]
_TRUTH = {"Fails": "failed", "Passes": "passed"}


class Prove(TurnJob):
    name = "prove"

    def prepare(self):
        scope = self.random.choice([Scope(), Scope(commit="HEAD")])
        self.id = manual.objected(*_FINDINGS, scope=scope)

    def start(self):
        return proofs.prove(current_store(), self.id)

    def command(self):
        return "prove", self.id

    def turns(self):
        return queries.get(current_store(), self.id).proofs

    def kill_one(self, victim):
        self._victim = victim
        return super().kill_one(victim)

    def check_nothing_is_left_or_harmed(self):
        until(lambda: not self._in_a_sandbox())
        super().check_nothing_is_left_or_harmed()

    def _in_a_sandbox(self):
        """A launcher gets no HOME, by which the world knows its processes."""
        folders = (process.info["cwd"] or "" for process in psutil.process_iter(["cwd"]))
        return [folder for folder in folders if folder.startswith(str(self.world.state))]

    def check_done(self):
        self._check_runs()
        session = queries.get(current_store(), self.id).session
        for finding in self._reviewers_findings():
            assert finding.runs, f"{finding.id} was not run"
            if proof_state.latest_proof(session, finding).state == "could_not_run":
                assert self._victim == "agent", finding.runs
                self.tally["runs that a killed sandbox left without a result"] += 1

    def check_not_done(self):
        self._check_runs()
        view = queries.get(current_store(), self.id)
        assert (view.state, view.turn) == ("your move", None)

    def _check_runs(self):
        for finding in self._reviewers_findings():
            assert {run.result for run in finding.runs} <= {_TRUTH[finding.title], "could_not_run"}

    def _reviewers_findings(self):
        """Leave out the finding that the tests raise when a kill keeps them from running."""
        return [
            finding for finding in queries.get(current_store(), self.id).session.findings if not finding.is_from_tests
        ]


class ProvedReview(Prove):
    name = "review --prove"
    victims = ("worker", "agent")

    def model(self, request):
        return answers("request_changes", findings=_FINDINGS)

    def prepare(self):
        self.id = manual.start(choice=AgentChoice(prove=True, test=f"{READ_THE_CHANGE}; {_PASSES}"))

    def start(self):
        """A kill after the verdict leaves only the new reproductions to run."""
        if queries.get(current_store(), self.id).session.current_review:
            return proofs.prove(current_store(), self.id)
        return scheduling.start_review(current_store(), self.id).turn

    def turns(self):
        view = queries.get(current_store(), self.id)
        return [*view.turns, *view.proofs]

    def check_done(self):
        super().check_done()
        assert len(self._reviewers_findings()) == len(_FINDINGS)

    def check_not_done(self):
        self._check_runs()
        view = queries.get(current_store(), self.id)
        assert view.session.round == 1 and bool(view.failed_turn) != bool(view.session.current_review)

    def _check_runs(self):
        super()._check_runs()
        assert "failed" not in {run.result for run in queries.get(current_store(), self.id).session.test_runs}
