"""What proof has shown of these very bytes, in any session. A review that ran nothing takes no failure back."""

from dataclasses import replace

from ...base.text import short_series
from ...negotiation.session import Finding, Flag, Session
from ...negotiation.transitions import Move, allows
from ...store import db, run_results, sessions
from ...store.run_results import RunResult
from .content import Content
from .judgement import Judgement


def added_to(passed: Judgement, content: Content) -> Judgement:
    with db.reading() as store:
        results = run_results.on_content(store, str(content.repo.common_dir), content.tree)
        failures = [result for result in results if result.finding and result.has_failed]
        failed_in = [sessions.load(store, id) for id in dict.fromkeys(result.session_id for result in failures)]
    unconfirmed = list(passed.unconfirmed)
    for session in failed_in:
        id = session.session_id
        flagged = {flag.finding for flag in passed.flags if flag.code == "still_fails" and id in passed.sessions}
        if findings := [it for it in session.findings if it.id not in flagged and _counts(session, it, failures)]:
            unconfirmed.append(_reproduced_here(session, findings))
    return replace(passed, flags=_with_the_latest_tests(passed.flags, results), unconfirmed=unconfirmed)


def _counts(session: Session, finding: Finding, failures: list[RunResult]) -> bool:
    """Whether its present script has failed, and it is an objection that nobody has set aside."""
    if not (finding.blocking and finding.reproduction) or finding.state == "withdrawn" or session.is_overruled(finding):
        return False
    claim = (session.session_id, finding.id, finding.reproduction.command)
    return any((result.session_id, result.finding, result.command) == claim for result in failures)


def _reproduced_here(session: Session, findings: list[Finding]) -> str:
    id, names = session.session_id, short_series([finding.id for finding in findings], 10)
    can_waive = allows(session, Move.WAIVE) and all(finding.state == "open" for finding in findings)
    way_out = f"{'waive it or ' if can_waive else ''}run `negotiator delete {id}`"
    return f"Session {id} reproduced {names} on this content. Fix that or, if the script is wrong, {way_out}."


def _with_the_latest_tests(flags: list[Flag], results: list[RunResult]) -> list[Flag]:
    """Their last result on this content decides, also over one on an earlier commit of a chain."""
    tests = next((result for result in results if not result.finding), None)
    if tests is None:
        return flags
    others = [flag for flag in flags if flag.code != "tests_fail"]
    message = f"This content failed the test command in session {tests.session_id}."
    return [*others, Flag(code="tests_fail", round=tests.round, message=message)] if tests.has_failed else others
