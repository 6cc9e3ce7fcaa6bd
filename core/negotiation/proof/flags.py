"""Warnings that a run contradicts a round's verdict. Each is about one round's content, so a later fix ends it."""

from ..session import Finding, Flag, Session
from . import states

CODES = ("still_fails", "tests_fail")


def of_round(session: Session, round: int, is_accepted: bool) -> list[Flag]:
    flags = [
        Flag(code="still_fails", round=round, finding=it.id, message=f"{it.id} is ruled resolved, but it still fails.")
        for it in session.findings
        if _is_resolved_but_fails(session, it, round)
    ]
    tests = states.tests_as_judged(session, round)
    if is_accepted and tests and tests.result == "failed":
        flags.append(Flag(code="tests_fail", round=round, message="What was accepted fails the test command."))
    return flags


def _is_resolved_but_fails(session: Session, finding: Finding, round: int) -> bool:
    """It failed on this very content. That it could not be run there again takes nothing back."""
    digest = session.snapshots[round - 1].digest
    fails = any(run.result == "failed" and run.digest == digest for run in finding.runs)
    return fails and finding.last_ruling_by(round) == "resolved"
