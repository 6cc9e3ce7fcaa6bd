"""Warnings that a run contradicts a round's verdict.

Only a session of release 0.2 can have them, since `objections` now keeps such a finding open. The gate accepts no
round that has one.
"""

from ...model.session import Flag, Session
from . import states

CODES = ("still_fails", "tests_fail")


def of_round(session: Session, round: int, is_accepted: bool) -> list[Flag]:
    digest = session.snapshots[round - 1].digest
    flags = [
        Flag(code="still_fails", round=round, finding=it.id, message=f"{it.id} is ruled resolved, but it still fails.")
        for it in session.findings
        if it.fails_on(digest) and it.last_ruling_by(round) == "resolved"
    ]
    tests = states.tests_as_judged(session, round)
    if is_accepted and tests and tests.result == "failed" and session.tests_finding is None:
        flags.append(Flag(code="tests_fail", round=round, message="What was accepted fails the test command."))
    return flags
