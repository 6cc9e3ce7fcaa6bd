"""The moves that only a person may make, because each would let an agent get past a review of its own work."""

from collections.abc import Sequence

from ..base.text import short_series
from ..errors import Refusal
from ..model import names
from ..model.finding import PERSON
from ..model.job import ProofSettings
from ..model.session import AgentChoice, Session
from . import readings


def require_a_person(author: str, move: str, how: str = "in the dashboard or in a terminal of their own") -> None:
    """Refuse the move unless a person makes it. `move` completes the sentence "Only a person can ..."."""
    if author != PERSON:
        raise Refusal(
            "invalid_transition",
            f"Only a person can {move}, and {names.title(author)} ran this. Ask the person to do it, {how}.",
        )


def check_deletion(session: Session, author: str) -> None:
    """Refuse to let an agent erase an objection, or a failed run, that the gate would hold against its work."""
    if session.objections:
        require_a_person(author, "delete a session that has an open blocking finding")
    reproductions = [run for finding in session.findings if finding.blocking for run in finding.runs]
    if any(run.result == "failed" for run in session.test_runs + reproductions):
        require_a_person(author, "delete a session that records a failed run")


def check_choice(
    session: Session, choice: AgentChoice, reviewers: Sequence[str], last_proof: ProofSettings | None, author: str
) -> None:
    """Refuse an agent's options if they drop a reviewer that objects, or run less than the last review did.

    `reviewers` is the panel that the options give. `last_proof` is what the latest review turn ran, if it had proof on.
    """
    objections = session.objections
    judges = {readings.judge_of(session, finding) for finding in objections if not finding.is_from_tests}
    leaving = [names.title(name) for name in readings.reviewers_leaving(session, reviewers) if name in judges]
    if leaving and not session.reviewed_manually:  # a turn can't call a manual reviewer, so it always replaces one
        require_a_person(author, f"go on without {short_series(leaving)}, which has a blocking finding open")

    tests_fail = any(finding.is_from_tests for finding in objections) or _has_unreviewed_test_failure(session)
    if choice.test != session.choice.test:
        if tests_fail:
            require_a_person(author, "change the test command while the tests don't pass")
        if last_proof and last_proof.test and choice.test != last_proof.test:
            require_a_person(author, "change the test command in the middle of a review")
    if choice.prove is False and session.choice.prove is not False:
        if tests_fail or any(finding.was_reproduced for finding in objections):
            require_a_person(author, "turn proof off while a run holds a finding open")
        if last_proof:
            require_a_person(author, "turn proof off in the middle of a review")


def _has_unreviewed_test_failure(session: Session) -> bool:
    """Tell whether the tests did not pass in a round that is still open, and so has no finding for them yet."""
    round = session.current
    return round.verdict is None and bool(round.test_runs) and round.test_runs[-1].result != "passed"
