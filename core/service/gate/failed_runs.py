"""What proof has shown of these very bytes. A review that ran nothing does not take a failure back."""

from dataclasses import replace

from ...base.text import short_series
from ...negotiation import verdicts
from ...negotiation.proof import flags, states
from ...negotiation.session import Flag, Session
from . import exact
from .content import Content
from .judgement import Judgement


def added_to(passed: Judgement, content: Content) -> Judgement:
    """The pass, with the failures of the sessions that it does not rest on."""
    reviews = _reviews_of(content)
    warnings, unconfirmed = _with_the_latest_tests(passed.flags, reviews), list(passed.unconfirmed)
    for session, round in reviews:
        if session.session_id not in passed.sessions:
            warnings += _resolved_but_failing(session, round)
            unconfirmed += _open_and_reproduced(session, round)
    return replace(passed, flags=warnings, unconfirmed=unconfirmed)


def _reviews_of(content: Content) -> list[tuple[Session, int]]:
    """Latest first, each with its last round on this content."""
    sessions = (session for session, is_advice in exact.spoke_on(content.repo, content.tree) if not is_advice)
    return [(session, round) for session in sessions if (round := verdicts.last_word(session, content.tree))]


def _with_the_latest_tests(warnings: list[Flag], reviews: list[tuple[Session, int]]) -> list[Flag]:
    """Their result on this content decides, over any on an earlier commit of a chain."""
    others = [flag for flag in warnings if flag.code != "tests_fail"]
    for session, round in reviews:
        tests = states.tests_as_judged(session, round)
        if tests and tests.result == "passed":
            return others
        if tests and tests.result == "failed":
            message = f"This content failed the test command in session {session.session_id}."
            return [*others, Flag(code="tests_fail", round=round, message=message)]
    return list(warnings)


def _resolved_but_failing(session: Session, round: int) -> list[Flag]:
    raised = flags.of_round(session, round, is_accepted=False)
    return [it.model_copy(update={"message": f"In session {session.session_id}, {it.message}"}) for it in raised]


def _open_and_reproduced(session: Session, round: int) -> list[str]:
    objections = [it for it in session.findings if it.blocking and it.was_open_after(round)]
    standing = [it for it in objections if not (it.state == "withdrawn" or session.waiver(it))]
    proofs = {finding.id: states.as_judged(session, finding, round) for finding in standing}
    ids = [id for id, proof in proofs.items() if proof and proof.state == "reproduced" and not proof.is_outdated]
    return [f"Session {session.session_id} reproduced {short_series(ids, 10)} on this content."] if ids else []
