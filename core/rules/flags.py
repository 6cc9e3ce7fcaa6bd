"""Warnings that one side gave in too easily. They follow from the record, and never change a verdict."""

import re
from collections.abc import Iterator

from ..base import agent_table
from ..base.reviewers import Reviewer
from ..base.text import count
from ..model import names
from ..model.answer import Reply
from ..model.finding import Finding, Step
from ..model.session import Flag, Message, Reading, Session
from .proof import flags as proof_flags


def raised(session: Session) -> list[Flag]:
    flags: list[Flag] = []
    for message in session.messages:
        flags += _nothing_changed(session, message)
        flags += _changed_during_review(message)
        flags += _could_not_read(session, message)
        flags += _dropped_on_the_retry(session, message)
        flags += _same_vendor(session, message)
    for finding in session.findings:
        if not finding.is_from_tests:
            flags += _given_up_too_easily(session, finding)
    flags += _lapsed_and_not_raised_again(session)
    flags += _reviewers_dropped(session)
    flags += _not_all_shown(session)
    flags += proof_flags.of_round(session, session.round, session.accepted)
    return sorted(flags, key=lambda flag: flag.round)


def on_an_accepted_round(session: Session, round: int) -> list[Flag]:
    """Those that bear on its content. Files that were not shown are counted apart, since they never pass."""
    of_one_round = ("not_all_shown", *proof_flags.CODES)
    lasting = [flag for flag in session.flags if flag.round <= round and flag.code not in of_one_round]
    return lasting + proof_flags.of_round(session, round, is_accepted=True)


def claims_change(reply: Reply) -> bool:
    return reply.stance in ("revised", "mixed") or any(response.disposition == "fixed" for response in reply.responses)


def asks_for_the_rest(session: Session, reply: Reply) -> bool:
    """Whether it may only want the files shown that there was no room for. That takes no edit."""
    return bool(session.snapshot.unshown) and not any(it.disposition == "fixed" for it in reply.responses)


def stalled(session: Session) -> bool:
    """Whether the last round ended with the work and every finding as they were."""
    review, round = session.current_review, session.round
    if review is None or session.is_approved or round == 1 or session.settled:
        return False
    if not _same_content(session, round, round - 1) or session.snapshots[round - 2].unshown:
        return False
    return all(finding.was_open_after(round) == finding.was_open_after(round - 1) for finding in session.findings)


def _same_content(session: Session, round: int, other: int) -> bool:
    return session.snapshots[round - 1].work_digest == session.snapshots[other - 1].work_digest


def _work(session: Session) -> str:
    return "the plan" if session.kind == "plan" else "the code"


def _nothing_changed(session: Session, message: Message) -> Iterator[Flag]:
    round = message.round
    if message.role != "proposer" or round == 1 or not _same_content(session, round, round - 1):
        return
    but = f"but {_work(session)} is exactly as it was in round {round - 1}."
    fixed = [response.finding for response in message.responses if response.disposition == "fixed"]
    for id in fixed:
        yield Flag(code="nothing_changed", round=round, finding=id, message=f"{id} was called fixed, {but}")
    last, snapshot = session.snapshots[round - 2 : round]
    if not fixed and message.disposition != "pushback" and not (last.unshown or snapshot.is_new_after(last)):
        yield Flag(code="nothing_changed", round=round, message=f"The proposer claimed a revision, {but}")


def _changed_during_review(message: Message) -> Iterator[Flag]:
    if message.tree_moved:
        text = "Files changed while the reviewer was reading, so it may have seen other code than is recorded."
        yield Flag(code="changed_during_review", round=message.round, message=text)


def _who(session: Session, message: Message, reading: Reading) -> str:
    if len(message.readings) == 1:
        return "The reviewer"
    return names.reading(reading.reviewer, reading.part, len(session.snapshots[message.round - 1].parts))


def _could_not_read(session: Session, message: Message) -> Iterator[Flag]:
    for reading in message.readings:
        if reading.could_not_read:
            who = _who(session, message, reading)
            text = f"{who} had its tool calls fail or denied, so it may have read nothing but its prompt."
            yield Flag(code="could_not_read", round=message.round, message=text)


def _dropped_on_the_retry(session: Session, message: Message) -> Iterator[Flag]:
    for reading in message.readings:
        for title in reading.dropped:
            who = _who(session, message, reading)
            text = f"{who} gave an unusable answer, and its second dropped a blocking finding: {title}"
            yield Flag(code="withdrawn_unprompted", round=message.round, message=text)


def _lapsed_and_not_raised_again(session: Session) -> Iterator[Flag]:
    answered = {message.round for message in session.messages if message.role == "reviewer"}
    for lapsed in session.lapsed_objections:
        step = lapsed.argument[-1]
        if step.round in answered and not any(_raises_again(finding, lapsed) for finding in session.findings):
            who = names.of(step.author)
            text = f"{who} had to read again, and then dropped a blocking finding: {lapsed.title}"
            yield Flag(code="withdrawn_unprompted", round=step.round, message=text)


def _raises_again(finding: Finding, lapsed: Finding) -> bool:
    same_words = finding.title == lapsed.title or (finding.quote is not None and finding.quote == lapsed.quote)
    since = [step.action for step in finding.argument if step.round >= lapsed.argument[-1].round]
    return finding.blocking and finding.file == lapsed.file and same_words and ("raised" in since or "upheld" in since)


def _same_vendor(session: Session, review: Message) -> Iterator[Flag]:
    agents = [agent_table.find(Reviewer.named(reading.reviewer).agent) for reading in review.readings]
    vendors = {agent.vendor if agent else None for agent in agents}
    for message in session.messages:
        proposer = agent_table.find(message.author)
        if message.role == "proposer" and message.round <= review.round and proposer and vendors == {proposer.vendor}:
            text = (
                f"{names.of(review.author)} reviewed what {proposer.title} proposed, and the two may share blind spots."
            )
            yield Flag(code="same_vendor", round=review.round, message=text)
            return


def _reviewers_dropped(session: Session) -> Iterator[Flag]:
    for departure in session.departures:
        text = f"The panel went on without {names.of(departure.reviewer)}."
        yield Flag(code="reviewer_dropped", round=departure.round, message=text)


def _not_all_shown(session: Session) -> Iterator[Flag]:
    """Only of the latest round, since each takes over what the one before had no room for."""
    if unshown := session.snapshot.unshown:
        text = f"The prompts had no room for {count(len(unshown), 'changed file')}. Later rounds show the rest."
        yield Flag(code="not_all_shown", round=session.round, message=text)


def _given_up_too_easily(session: Session, finding: Finding) -> Iterator[Flag]:
    last_opened_in, is_open = finding.round, True
    for step in finding.argument:
        if step.role != "reviewer":
            continue
        if step.action == "upheld" and not is_open:
            last_opened_in = step.round  # a regression is a new fault, in the snapshot that brought it back
        is_open = step.action in ("raised", "upheld")
        unchanged = any(_same_content(session, step.round, round) for round in (last_opened_in, finding.round))
        if step.action == "resolved" and unchanged:
            text = f"The reviewer called {finding.id} fixed, but {_work(session)} is as it was when it objected."
            yield Flag(code="resolved_without_change", round=step.round, finding=finding.id, message=text)
        if step.action == "withdrawn" and finding.blocking and not _was_disputed(session, finding, step):
            text = f"The reviewer dropped {finding.id} ({finding.severity}), though nobody had disputed it."
            yield Flag(code="withdrawn_unprompted", round=step.round, finding=finding.id, message=text)


def _was_disputed(session: Session, finding: Finding, withdrawal: Step) -> bool:
    if any(ruling.finding == finding.id and ruling.lasting for ruling in session.decisions):
        return True
    return any(
        _disputes(message, finding)
        for message in session.messages
        if message.role == "proposer" and finding.round < message.round <= withdrawal.round
    )


def _disputes(message: Message, finding: Finding) -> bool:
    for response in message.responses:
        if response.finding == finding.id:
            return response.disposition == "pushback"
    if message.disposition == "revised":
        return False
    # We can't tell which finding prose is about. So it counts for all, unless others got answers of their own.
    return not message.responses or re.search(rf"(?i)\b{finding.id}\b", message.body) is not None
