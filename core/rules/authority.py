"""The moves that only a person may make, because each would let an agent get past a review of its own work."""

from collections.abc import Sequence

from ..base.text import short_series
from ..errors import Refusal
from ..model import names
from ..model.finding import Finding
from ..model.session import PERSON, AgentChoice, Session
from . import panel


def require_a_person(author: str, move: str) -> None:
    """Refuse the move unless a person makes it. `move` completes the sentence "Only a person can ..."."""
    if author != PERSON:
        raise Refusal(
            "invalid_transition",
            f"Only a person can {move}, and {names.of(author)} ran this. "
            "Ask the person to do it, in the dashboard or in a terminal of their own.",
        )


def check_deletion(session: Session, author: str) -> None:
    """Refuse to let an agent erase an objection, or a failed run, that the gate would hold against its work."""
    if _open_objections(session):
        require_a_person(author, "delete a session that has an open blocking finding")
    reproductions = [run for finding in session.findings if finding.blocking for run in finding.runs]
    if any(run.result == "failed" for run in session.test_runs + reproductions):
        require_a_person(author, "delete a session that records a failed run")


def check_choice(session: Session, choice: AgentChoice, reviewers: Sequence[str], author: str) -> None:
    """Refuse to let an agent get rid of the reviewer, or the run, that holds a blocking finding open."""
    objections = _open_objections(session)
    by_reviewers = [finding for finding in objections if not finding.is_from_tests]
    judges = {panel.judge_of(session, finding) for finding in by_reviewers}
    leaving = [names.of(name) for name in panel.leaving(session, reviewers) if name in judges]
    if leaving and session.panel:  # one that answered by hand has no seat, so the next turn always replaces it
        require_a_person(author, f"go on without {short_series(leaving)}, which has a blocking finding open")
    tests_fail = any(finding.is_from_tests for finding in objections) or _has_unreviewed_test_failure(session)
    if tests_fail and choice.test != session.choice.test:
        require_a_person(author, "change the test command while the tests don't pass")
    turns_proof_off = choice.prove is False and session.choice.prove is not False
    if turns_proof_off and (tests_fail or any(finding.was_reproduced for finding in objections)):
        require_a_person(author, "turn proof off while a run holds a finding open")


def _has_unreviewed_test_failure(session: Session) -> bool:
    """Tell whether the tests did not pass in a round that has no answer yet, and so has no finding for them."""
    runs = [run for run in session.test_runs if run.round == session.round]
    return session.current_review is None and bool(runs) and runs[-1].result != "passed"


def _open_objections(session: Session) -> list[Finding]:
    """List the blocking findings that stand, with those of a round that has not finished."""
    pending = [finding for kept in session.kept_readings for finding in kept.raised]
    for kept in session.kept_readings:
        pending += [finding for finding in kept.ruled if finding.state == "open" and not session.waiver(finding)]
    if session.current_review is None:
        pending += [finding for finding in session.lapsed_objections if finding.argument[-1].round == session.round]
    return session.blockers + [finding for finding in pending if finding.blocking]
