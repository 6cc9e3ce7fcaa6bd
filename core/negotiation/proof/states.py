"""Where a finding's proof stands, which follows from its runs alone."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..reproduction import Run
from ..session import Finding, Session

State = Literal["reproduced", "not_reproduced", "fixed", "could_not_run"]

_UNSTEADY = "It failed and then passed on the very same files, so its passing shows nothing. Check this one by hand."


class Proof(NamedTuple):
    state: State
    run: Run  # the latest
    first_failure: Run | None = None  # on content that was judged

    @property
    def reason(self) -> str:
        """Why it could not run, if it could not."""
        return _UNSTEADY if self.state == "could_not_run" and self.run.result == "passed" else self.run.reason


def latest(finding: Finding) -> Proof | None:
    """With any run on a person's edits. None if nothing has been run."""
    return _proof_from(finding.runs)


def as_judged(finding: Finding, round: int | None = None) -> Proof | None:
    """On what reviewers were given, up to a round."""
    return _proof_from(_judged(finding.runs, round))


def tests_as_judged(session: Session, round: int | None = None) -> Run | None:
    """The latest run on that round's content, or the latest round's. One with no result takes none back."""
    round = round or session.round
    digest = session.snapshots[round - 1].digest
    on_it = (run for run in session.test_runs if run.digest == digest and run.round <= round)
    runs = [run.model_copy(update={"on_edits": False}) for run in on_it]  # edits may since have been sent
    with_a_result = [run for run in runs if run.result != "could_not_run"]
    return next(reversed(with_a_result or runs), None)


def _judged(runs: Sequence[Run], round: int | None) -> list[Run]:
    return [run for run in runs if not run.on_edits and (round is None or run.round <= round)]


def _proof_from(runs: Sequence[Run]) -> Proof | None:
    if not runs:
        return None
    run, failures = runs[-1], [run for run in runs if run.result == "failed"]
    first_failure = next((failure for failure in failures if not failure.on_edits), None)
    if run.result == "failed":
        return Proof("reproduced", run, first_failure)
    if run.result == "could_not_run" or any(failure.digest == run.digest for failure in failures):
        return Proof("could_not_run", run, first_failure)
    return Proof("fixed" if first_failure else "not_reproduced", run, first_failure)
