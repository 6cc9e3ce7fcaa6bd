"""Flags: warnings that a verdict may have come too easily. They follow from the record, and never change a verdict."""

import re
from collections.abc import Iterator
from typing import Literal

from ..base import agent_table
from ..base.agent_table import Reviewer
from ..base.model import Model
from ..base.text import count
from ..model import names
from ..model.answer import Reply
from ..model.finding import Finding, Step
from ..model.round import Reading, Round
from ..model.session import Session
from . import checklist, proof_state

FlagCode = Literal[
    "nothing_changed",
    "resolved_without_change",
    "withdrawn_unprompted",
    "changed_during_review",
    "same_vendor",
    "could_not_read",
    "not_all_shown",
    "reviewer_dropped",
    "still_fails",
    "tests_fail",
    "spec_unconfirmed",
]


class Flag(Model):
    code: FlagCode
    round: int
    finding: str | None = None
    message: str


def raised_flags(session: Session) -> list[Flag]:
    """List all of a session's flags, in the order of their rounds."""
    flags = list(_lasting_flags(session))
    if unshown := session.snapshot.unshown:  # only the latest round counts, since each takes over from the one before
        text = f"The prompts had no room for {count(len(unshown), 'changed file')}. Later rounds show the rest."
        flags.append(Flag(code="not_all_shown", round=session.round, message=text))
    flags += _contradicted_by_a_run(session, session.current, session.outcome().is_accepted)
    flags += _spec_unconfirmed(session.current)
    return sorted(flags, key=lambda flag: flag.round)


def flags_on_accepted_round(session: Session, round: int) -> list[Flag]:
    """List the flags that bear on one accepted round. The gate counts unshown files itself, since they never pass."""
    flags = sorted((flag for flag in _lasting_flags(session) if flag.round <= round), key=lambda flag: flag.round)
    accepted = session.round_at(round)
    return [*flags, *_contradicted_by_a_run(session, accepted, is_accepted=True), *_spec_unconfirmed(accepted)]


def claims_a_change(session: Session, reply: Reply) -> bool:
    """Tell whether a reply says that the work was changed. Asking to show the rest of the files takes no edit."""
    if any(response.disposition == "fixed" for response in reply.responses):
        return True
    return reply.stance in ("revised", "mixed") and not session.snapshot.unshown


def is_stalled(session: Session) -> bool:
    """Tell whether the last round ended in an objection, with the work and every finding as they were before it."""
    round = session.round
    if round == 1 or session.current.verdict is None or session.was_settled_in(round):
        return False
    if session.is_approved:
        return False
    if not _has_same_work(session, round, round - 1) or session.round_at(round - 1).snapshot.unshown:
        return False
    return all(finding.was_open_after(round) == finding.was_open_after(round - 1) for finding in session.findings)


def _lasting_flags(session: Session) -> Iterator[Flag]:
    """Yield the flags that stay with a session whatever its later rounds do."""
    for round in session.rounds:
        yield from _nothing_changed(session, round)
        yield from _doubtful_readings(round)
        yield from _same_vendor(session, round)
    for finding in session.findings:
        if not finding.is_from_tests:
            yield from _given_up_too_easily(session, finding)
    for round in session.rounds:
        yield from _lapsed_and_not_raised_again(session, round)
    for round in session.rounds:
        for reviewer in round.dropped_reviewers:
            text = f"The panel went on without {names.title(reviewer)}."
            yield Flag(code="reviewer_dropped", round=round.number, message=text)


def _has_same_work(session: Session, round: int, other: int) -> bool:
    return session.round_at(round).snapshot.work_digest == session.round_at(other).snapshot.work_digest


def _nothing_changed(session: Session, round: Round) -> Iterator[Flag]:
    number = round.number
    if number == 1 or not _has_same_work(session, number, number - 1):
        return
    but = f"but the {session.kind} is exactly as it was in round {number - 1}."
    fixed = [response.finding for response in session.responses_in(number) if response.disposition == "fixed"]
    for id in fixed:
        yield Flag(code="nothing_changed", round=number, finding=id, message=f"{id} was called fixed, {but}")
    before = session.round_at(number - 1).snapshot
    has_more_to_read = bool(before.unshown) or round.snapshot.is_new_after(before)
    has_more_to_read |= any(finding.inherited_from and finding.round == number for finding in session.findings)
    if not fixed and round.proposal.disposition != "pushback" and not has_more_to_read:
        yield Flag(code="nothing_changed", round=number, message=f"The proposer claimed a revision, {but}")


def _doubtful_readings(round: Round) -> Iterator[Flag]:
    if any(reading.tree_moved for reading in round.readings):
        text = "Files changed while the reviewer was reading, so it may have seen other code than is recorded."
        yield Flag(code="changed_during_review", round=round.number, message=text)
    for reading in round.readings:
        if reading.could_not_read:
            name = _reader(round, reading)
            text = f"{name} had its tool calls fail or denied, so it may have read nothing but its prompt."
            yield Flag(code="could_not_read", round=round.number, message=text)
    for reading in round.readings:
        for title in reading.dropped:
            name = _reader(round, reading)
            text = f"{name} gave an unusable answer, and a later one dropped a blocking finding: {title}"
            yield Flag(code="withdrawn_unprompted", round=round.number, message=text)


def _spec_unconfirmed(round: Round) -> Iterator[Flag]:
    if unconfirmed := checklist.unconfirmed(round.requirements):
        text = f"The review could not confirm {len(unconfirmed)} of {count(len(round.requirements), 'requirement')}."
        yield Flag(code="spec_unconfirmed", round=round.number, message=text)


def _reader(round: Round, reading: Reading) -> str:
    if len(round.readings) == 1:
        return "The reviewer"
    return names.reading_title(reading.reviewer, reading.part, len(round.snapshot.parts))


def _same_vendor(session: Session, round: Round) -> Iterator[Flag]:
    """Flag a round whose reviewers all come from the vendor of an agent that has proposed so far."""
    reviewers = [Reviewer.named(reading.reviewer).agent for reading in round.readings]
    vendors = {agent.vendor if agent else None for agent in map(agent_table.find, reviewers)}
    for earlier in session.rounds[: round.number]:
        proposer = agent_table.find(earlier.proposal.author)
        if proposer and vendors == {proposer.vendor}:
            reviewer = names.title(reviewers[0])
            text = f"{reviewer} reviewed what {proposer.title} proposed, and the two may share blind spots."
            yield Flag(code="same_vendor", round=round.number, message=text)
            return


def _given_up_too_easily(session: Session, finding: Finding) -> Iterator[Flag]:
    """Flag a finding that was resolved with no change, or withdrawn with no argument."""

    def work_in(round: int) -> str:
        return session.round_at(round).snapshot.work_digest

    first_faulty = session.work_first_objected_to(finding)
    last_faulty, is_open = first_faulty, True
    for step in finding.argument:
        if step.role != "reviewer":
            continue
        if step.action == "upheld" and not is_open:
            last_faulty = work_in(step.round)  # a regression is a new fault, in the snapshot that brought it back
        is_open = step.action in ("raised", "upheld")
        if step.action == "resolved":
            if work_in(step.round) in (first_faulty, last_faulty):
                text = f"The reviewer called {finding.id} fixed, but the {session.kind} is as it was when it objected."
                yield Flag(code="resolved_without_change", round=step.round, finding=finding.id, message=text)
        elif step.action == "withdrawn" and finding.blocking and not _was_disputed(session, finding, step):
            text = f"The reviewer dropped {finding.id} ({finding.severity}), though nobody had disputed it."
            yield Flag(code="withdrawn_unprompted", round=step.round, finding=finding.id, message=text)


def _was_disputed(session: Session, finding: Finding, withdrawal: Step) -> bool:
    if any(decision.outlasts_its_round for decision in finding.decisions):
        return True
    if any(step.action == "replied" and step.round <= withdrawal.round for step in finding.argument):
        return True
    return any(_disputes(session, round, finding) for round in session.rounds[finding.round : withdrawal.round])


def _disputes(session: Session, round: Round, finding: Finding) -> bool:
    """Tell whether the proposal that opened a round argued against the finding."""
    for step in finding.argument:
        if step.round == round.number and step.role == "proposer":
            return step.action == "pushback"
    if round.proposal.disposition == "revised":
        return False
    # We can't tell which finding prose is about, so it counts for all, unless others got responses of their own.
    is_named = re.search(rf"(?i)\b{finding.id}\b", round.proposal.body) is not None
    return is_named or not session.responses_in(round.number)


def _lapsed_and_not_raised_again(session: Session, round: Round) -> Iterator[Flag]:
    """Flag an objection that was thrown away with its reading and never inherited, as in sessions of release 0.2."""
    if round.verdict is None:
        return
    for lapsed in round.lapsed_objections:
        if not lapsed.heirs and not any(_raises_again(finding, lapsed, round.number) for finding in session.findings):
            name = names.title(lapsed.argument[-1].author)
            text = f"{name} had to read again, and then dropped a blocking finding: {lapsed.title}"
            yield Flag(code="withdrawn_unprompted", round=round.number, message=text)


def _raises_again(finding: Finding, lapsed: Finding, since_round: int) -> bool:
    has_same_words = finding.title == lapsed.title or (finding.quote is not None and finding.quote == lapsed.quote)
    is_argued = any(step.action in ("raised", "upheld") and step.round >= since_round for step in finding.history)
    return finding.blocking and finding.file == lapsed.file and has_same_words and is_argued


def _contradicted_by_a_run(session: Session, round: Round, is_accepted: bool) -> Iterator[Flag]:
    """Flag a verdict that a failed run contradicts.

    Today such a run keeps a finding open, so only advice and the sessions of release 0.2 can have these flags.
    """
    for finding in session.findings:
        if finding.fails_on(round.snapshot.digest) and finding.state_after(round.number) == "resolved":
            text = f"{finding.id} is ruled resolved, but it still fails."
            yield Flag(code="still_fails", round=round.number, finding=finding.id, message=text)
    tests = proof_state.judged_tests(session, round.number)
    if is_accepted and tests and tests.result == "failed" and session.tests_finding is None:
        yield Flag(code="tests_fail", round=round.number, message="What was accepted fails the test command.")
