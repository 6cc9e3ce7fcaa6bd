"""Which claims have been started, and have no result yet."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ..errors import Refusal
from ..model.job import Job, ProveJob, ReviewJob
from ..model.session import Session, Status
from ..model.turn import Turn
from .proof import claims
from .proof.claims import Claims


class ClaimsUnderWay(NamedTuple):
    findings: frozenset[str] = frozenset()
    tests: bool = False


def claims_under_way(session: Session, proving: Iterable[Turn]) -> ClaimsUnderWay:
    left = [_left_to_run(session, turn.job) for turn in proving]
    findings = frozenset(finding.id for due in left for finding in due.findings)
    return ClaimsUnderWay(findings, tests=any(due.test for due in left))


def _left_to_run(session: Session, job: Job) -> Claims:
    if isinstance(job, ReviewJob) and job.proof:
        if session.status == Status.AWAITING_REVIEWER:
            return claims.before_the_readings(session, job.proof.test)
        return claims.after_the_readings(session)
    if isinstance(job, ProveJob):
        with suppress(Refusal):  # its findings have been waived meanwhile
            due = claims.on_request(session, job.finding, job.proof.test)
            return Claims([it for it in due.findings if it.id not in job.ran], None if job.ran_the_tests else due.test)
    return Claims([])
