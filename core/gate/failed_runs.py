"""Failed runs on the content, in any session. A later review that ran nothing, or ran something else, clears none."""

from collections.abc import Iterator
from functools import cache, partial

from ..base.text import clip, one_line, short_series
from ..model.finding import Finding
from ..model.session import Session
from ..rules.transitions import Move, allows
from ..store import run_results, sessions
from ..store.database import Store
from ..store.run_results import RunResult
from . import remedies
from .content import Content
from .judgement import Judgement


def objection(store: Store, content: Content, passed: Judgement) -> Judgement | None:
    """Return the failure that takes the place of a pass, if a failed run still stands against its content."""
    trees = dict.fromkeys(filter(None, [content.tree, passed.reviewed_as]))
    with store.reading() as db:
        results = [it for tree in trees for it in run_results.on_content(db, str(content.repo.common_dir), tree)]
    load = cache(partial(_load, store))
    failures = [(load(result.session_id), result) for result in results if result.has_failed]
    waived = {result.command for session, result in failures if _is_a_waived_test_failure(session, result)}
    for session, result in failures:
        if result.finding and (findings := list(_reproduced(session, failures))):
            what = f"reproduced {short_series([finding.id for finding in findings], 10)} on this content"
            return _failed(session, what, "Fix that.", findings)
        if not result.finding and result.command not in waived and not _has_passed_since(session, result, results):
            what = f"ran `{clip(one_line(result.command), 100)}` on this content, and it failed"
            fix = "Fix that or, if the cause was elsewhere, review again with `--prove` and the same `--test`."
            return _failed(session, what, fix, list(filter(None, [session.tests_finding])))
    return None


def _load(store: Store, session_id: str) -> Session:
    with store.reading() as db:
        return sessions.load(db, session_id)


def _is_a_waived_test_failure(session: Session, failure: RunResult) -> bool:
    raised = (it for it in session.findings if it.is_from_tests and it.was_open_after(failure.round))
    return not failure.finding and any(map(session.waiver, raised))


def _has_passed_since(session: Session, failure: RunResult, latest_first: list[RunResult]) -> bool:
    """Look for a pass of the same command, or one that closed the session's finding: only a person can change that."""
    passes = (it for it in latest_first[: latest_first.index(failure)] if not it.finding and not it.has_failed)
    has_a_finding = session.tests_finding is not None
    return any(
        it.command == failure.command or (has_a_finding and it.session_id == failure.session_id) for it in passes
    )


def _reproduced(session: Session, failures: list[tuple[Session, RunResult]]) -> Iterator[Finding]:
    """Yield the blocking findings whose present script has failed, and that nobody has set aside."""
    failed = {(result.finding, result.command) for _, result in failures if result.session_id == session.session_id}
    for finding in session.findings:
        is_set_aside = not finding.blocking or finding.state == "withdrawn" or session.waiver(finding)
        if finding.reproduction and (finding.id, finding.reproduction.command) in failed and not is_set_aside:
            yield finding


def _failed(session: Session, what: str, fix: str, findings: list[Finding]) -> Judgement:
    id = session.session_id
    way_out = f"run `negotiator delete {id}`"
    if findings and allows(session, Move.WAIVE) and all(finding.state == "open" for finding in findings):
        ids = ",".join(finding.id for finding in findings)
        way_out = f"waive it: `negotiator decide {id} --finding {ids} --for proposer -m REASON`"
    read = remedies.read(session)
    remedy = read._replace(text=f"{read.text} {fix} If the run is wrong, a person can {way_out}.")
    return remedy.added_to(Judgement(False, f"Session {id} {what}.", id))
