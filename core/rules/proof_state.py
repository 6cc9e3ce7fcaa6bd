"""What the runs of a reproduction, or of the test command, show so far.

A run is either on the content that a round judged, or on a person's later edits. The `judged_` functions look only at
the first kind, and are for verdicts and records. The `latest_` functions look at both, and are for the person.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..model.finding import Finding, Run
from ..model.session import Session

ProofState = Literal["reproduced", "not_reproduced", "fixed", "could_not_run"]

_UNSTEADY = "It failed and then passed on the very same files, so its passing shows nothing. Check this one manually."


class Proof(NamedTuple):
    """The state of a finding's reproduction, with the run that shows it."""

    state: ProofState
    run: Run  # the run that gives the state
    first_failure: Run | None = None  # on content that a round judged
    was_reproduced: bool = False  # by that failure, or in the session that the finding was inherited from
    is_outdated: bool = False  # the round has other content, on which the reproduction was not run

    @property
    def reason(self) -> str:
        """Say why the reproduction could not run, if it could not."""
        if self.state == "could_not_run" and self.run.result == "passed":
            return _UNSTEADY
        return self.run.reason


class UnconfirmedCheck(NamedTuple):
    """Reproductions that were not run on a round's content or, if `findings` is empty, the tests."""

    round: int
    findings: Sequence[str] = ()  # the ids of blocking findings that were reproduced, and then ruled resolved
    tests: Run | None = None  # the attempt, if the tests were tried and could not run


def latest_proof(session: Session, finding: Finding) -> Proof | None:
    """Return a finding's proof, counting runs on edits since the last reply. It is None if nothing has been run."""
    return _proof_from(finding, _current_runs(session, finding.runs), session.snapshot.digest)


def passes(session: Session, finding: Finding) -> bool:
    proof = latest_proof(session, finding)
    return proof is not None and proof.state in ("fixed", "not_reproduced")


def judged_proof(session: Session, finding: Finding, round: int | None = None) -> Proof | None:
    """Return a finding's proof as of a round, by default the current one."""
    round = round or session.round
    runs = [run for run in judged_runs(session, finding.runs) if run.round <= round]
    return _proof_from(finding, runs, session.round_at(round).snapshot.digest)


def latest_tests(session: Session) -> Run | None:
    runs = _current_runs(session, session.test_runs)
    return _deciding_run(runs, session.snapshot.digest) if runs else None


def judged_tests(session: Session, round: int | None = None) -> Run | None:
    """Return the latest test run on a round's content. One that could not run does not replace a result."""
    round = round or session.round
    digest = session.round_at(round).snapshot.digest
    runs = [run for run in judged_runs(session, session.test_runs) if run.digest == digest and run.round <= round]
    with_a_result = [run for run in runs if run.result != "could_not_run"]
    return next(reversed(with_a_result or runs), None)


def judged_runs(session: Session, runs: Sequence[Run]) -> list[Run]:
    return [run for run in _current_runs(session, runs) if not run.on_edits]


def tests_block(session: Session) -> bool:
    """Tell whether the tests hold a finding open, or will as soon as this round closes."""
    if run := judged_tests(session):
        return run.result != "passed"
    return session.tests_finding in session.open_findings


def tests_fail_without_the_change(session: Session) -> bool:
    """Tell whether the tests block, and no edit of the change is likely to make them pass."""
    run = judged_tests(session)
    if run is None or session.tests_finding not in session.blockers:
        return False
    return run.on_base == "failed" or (run.result == "could_not_run" and run.on_base != "passed")


def unconfirmed_checks(session: Session, round: int) -> list[UnconfirmedCheck]:
    """List the checks that a round's verdict might seem to have passed, but that did not run on its content."""
    checks = []
    has_verdict = session.round_at(round).verdict is not None
    blocking = [finding for finding in session.findings if finding.blocking]  # no verdict rests on the others
    ids = [finding.id for finding in blocking if _is_resolved_without_a_run(session, finding, round)]
    if has_verdict and ids:
        checks.append(UnconfirmedCheck(round, findings=ids))
    tests = judged_tests(session, round)
    if tests and tests.result == "could_not_run" and not session.tests_finding:
        checks.append(UnconfirmedCheck(round, tests=tests))
    elif tests is None and has_verdict and any(earlier.test_runs for earlier in session.rounds[: round - 1]):
        checks.append(UnconfirmedCheck(round))
    return checks


def _is_resolved_without_a_run(session: Session, finding: Finding, round: int) -> bool:
    proof = judged_proof(session, finding, round)
    if finding.state_after(round) != "resolved" or proof is None or not proof.was_reproduced:
        return False
    return proof.state == "could_not_run" or proof.is_outdated


def _current_runs(session: Session, runs: Sequence[Run]) -> list[Run]:
    """List the runs that still count, in the order of their rounds.

    A run on edits lapses when its round ends. But if a later round judges those very edits, it counts as a run of
    that round.
    """
    current = []
    for run in runs:
        if not run.on_edits or run.round == session.round:
            current.append(run)
            continue
        for later in session.rounds[run.round :]:
            if later.snapshot.digest == run.digest:
                current.append(run.model_copy(update={"round": later.number, "on_edits": False}))
                break
    return sorted(current, key=lambda run: run.round)


def _deciding_run(runs: Sequence[Run], digest: str) -> Run:
    """Return the latest run on this content or on edits of it, or else the latest of all.

    That need not be the last run, since a revert can bring back content that was run earlier.
    """
    return next((run for run in reversed(runs) if run.on_edits or run.digest == digest), runs[-1])


def _proof_from(finding: Finding, runs: Sequence[Run], digest: str) -> Proof | None:
    if not runs:
        return None
    run = _deciding_run(runs, digest)
    failures = [failure for failure in runs if failure.result == "failed"]
    first_failure = next((failure for failure in failures if not failure.on_edits), None)
    was_reproduced = bool(first_failure or (finding.inherited_from and finding.inherited_from.was_reproduced))
    state: ProofState
    if run.result == "failed":
        state = "reproduced"
    elif run.result == "could_not_run" or any(failure.digest == run.digest for failure in failures):
        state = "could_not_run"
    elif was_reproduced:
        state = "fixed"
    else:
        state = "not_reproduced"
    return Proof(state, run, first_failure, was_reproduced, is_outdated=not run.on_edits and run.digest != digest)
