"""Where a finding's proof stands, which follows from its runs and the content that each was on."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ...model.finding import Finding, Run
from ...model.session import Session

State = Literal["reproduced", "not_reproduced", "fixed", "could_not_run"]

_UNSTEADY = "It failed and then passed on the very same files, so its passing shows nothing. Check this one by hand."


class Proof(NamedTuple):
    state: State
    run: Run  # the one that gives the state
    first_failure: Run | None = None  # on content that was judged
    is_outdated: bool = False  # a later round has other content, on which it was not run

    @property
    def reason(self) -> str:
        """Why it could not run, if it could not."""
        return _UNSTEADY if self.state == "could_not_run" and self.run.result == "passed" else self.run.reason


def latest(session: Session, finding: Finding) -> Proof | None:
    """With any run on a person's edits since the last reply. None if nothing has been run."""
    return _proof_from(_current_runs(session, finding.runs), session.snapshot.digest)


def as_judged(session: Session, finding: Finding, round: int | None = None) -> Proof | None:
    """On what reviewers were given, up to a round."""
    round = round or session.round
    runs = [run for run in judged_runs(session, finding.runs) if run.round <= round]
    return _proof_from(runs, session.snapshots[round - 1].digest)


def latest_tests(session: Session) -> Run | None:
    runs = _current_runs(session, session.test_runs)
    return _deciding_run(runs, session.snapshot.digest) if runs else None


def tests_as_judged(session: Session, round: int | None = None) -> Run | None:
    """The latest run on that round's content, or the latest round's. One with no result takes none back."""
    round = round or session.round
    digest = session.snapshots[round - 1].digest
    runs = [run for run in judged_runs(session, session.test_runs) if run.digest == digest and run.round <= round]
    with_a_result = [run for run in runs if run.result != "could_not_run"]
    return next(reversed(with_a_result or runs), None)


def tests_block(session: Session) -> bool:
    """Tell whether the tests hold a finding open, or will once this round has its answer."""
    if run := tests_as_judged(session):
        return run.result != "passed"
    return session.tests_finding in session.open_findings


def tests_fail_without_the_change(session: Session) -> bool:
    """Tell whether the tests block, and no edit of the change is likely to get them to pass."""
    run = tests_as_judged(session)
    if run is None or session.tests_finding not in session.blockers:
        return False
    return run.on_base == "failed" or (run.result == "could_not_run" and run.on_base != "passed")


def judged_runs(session: Session, runs: Sequence[Run]) -> list[Run]:
    return [run for run in _current_runs(session, runs) if not run.on_edits]


def _current_runs(session: Session, runs: Sequence[Run]) -> list[Run]:
    """A run on edits lapses with its round, until a later round judges those very edits. Then it is that round's."""
    current = []
    for run in runs:
        if not run.on_edits or run.round == session.round:
            current.append(run)
        elif round := _round_that_judged(session, run):
            current.append(run.model_copy(update={"round": round, "on_edits": False}))
    return sorted(current, key=lambda run: run.round)


def _round_that_judged(session: Session, run: Run) -> int | None:
    later = enumerate(session.snapshots[run.round :], run.round + 1)
    return next((round for round, snapshot in later if snapshot.digest == run.digest), None)


def _deciding_run(runs: Sequence[Run], digest: str) -> Run:
    """The latest on this content, which a revert may have brought back, or on edits of it. Or else the latest."""
    return next((run for run in reversed(runs) if run.on_edits or run.digest == digest), runs[-1])


def _proof_from(runs: Sequence[Run], digest: str) -> Proof | None:
    """`digest` is that of the round that is asked about."""
    if not runs:
        return None
    run, failures = _deciding_run(runs, digest), [run for run in runs if run.result == "failed"]
    first_failure = next((failure for failure in failures if not failure.on_edits), None)
    state: State
    if run.result == "failed":
        state = "reproduced"
    elif run.result == "could_not_run" or any(failure.digest == run.digest for failure in failures):
        state = "could_not_run"
    else:
        state = "fixed" if first_failure else "not_reproduced"
    return Proof(state, run, first_failure, is_outdated=not run.on_edits and run.digest != digest)
