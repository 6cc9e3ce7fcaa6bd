"""What a pull request's threads mean for a session: the replies that answer findings, and the waivers."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..base import limits
from ..model.discussion import Remark, Thread
from ..model.finding import PERSON, THREAD, Decision, Finding, Waiver
from ..model.round import Response
from ..model.session import Session
from . import ledger

if TYPE_CHECKING:  # the dashboard imports this module at start-up, and needs no event
    from .events import RecordDiscussion

_COMMAND = re.compile(r"[\s\ufeff]*/(?P<verb>overrule|defer)(?=$|[\s:,.])[\s:,.]*", re.IGNORECASE)
# Several ids need a colon or the end of the line after them, since a reason may itself start with an id.
_ID = r"[`*#]*F\d+[`*]*"  # perhaps as code, or in bold
_IDS = re.compile(rf"{_ID}(?:(?:,? +and +|, *| +){_ID})+[ \t]*(?::|\r?\n|$)|{_ID}(?=$|[\s:;,.])[:;,.]?|", re.IGNORECASE)


class Command(NamedTuple):
    waiver: Waiver
    ids: list[str]  # of the findings that it names
    reason: str

    @property
    def mentions_a_finding(self) -> bool:
        return re.search(r"\bF\d+\b", self.reason, re.IGNORECASE) is not None


def parse_command(comment: str) -> Command | None:
    """Return the command that a comment starts with, if it starts with one.

    >>> parse_command("/Defer f2, F3: tracked elsewhere")
    Command(waiver='deferred', ids=['F2', 'F3'], reason='tracked elsewhere')
    """
    command = _COMMAND.match(comment)
    if command is None:
        return None
    named = _IDS.match(comment, command.end())
    assert named  # it also matches nothing
    waiver: Waiver = "deferred" if command["verb"].lower() == "defer" else "overruled"
    return Command(waiver, re.findall(r"F\d+", named[0].upper()), comment[named.end() :].strip())


def record(session: Session, event: "RecordDiscussion") -> None:
    """Keep the discussion, and record each waiver in it that is new."""
    session.discussion = event.discussion
    for waiver in event.waivers:
        finding = session.finding(waiver.finding)
        # Each is taken once, so that a person can take it back here.
        if finding and finding.state == "open" and waiver.comment_id not in _comments_taken(finding):
            decision = Decision(
                round=session.round,
                action=waiver.action,
                author=PERSON,
                login=waiver.login,
                note=waiver.reason,
                order=ledger.next_order(session),
                comment_ids=[waiver.comment_id],
                at=event.at,
                severity=finding.severity,
                outlasts_its_round=True,
            )
            finding.history.append(decision)
    if event.starts_the_session:
        ledger.record_responses(session, new_responses(session), THREAD)


def _comments_taken(finding: Finding) -> set[int]:
    return {id for step in finding.history for id in step.comment_ids}


def undone_commands(session: Session) -> Iterator[tuple[str, int]]:
    """Yield the finding's key and the comment's id for each command whose waiver a person has taken back."""
    for finding in session.findings:
        comment_ids: list[int] = []
        for decision in finding.decisions:
            comment_ids += decision.comment_ids
            if decision.action == "reinstated":
                yield from ((session.key_of(finding), id) for id in comment_ids)


def new_remarks(session: Session, thread: Thread) -> list[Remark]:
    """List the remarks in a thread that are not in the history of its findings."""
    findings = filter(None, map(session.finding, thread.findings))
    taken = {id for finding in findings for id in _comments_taken(finding)}
    return [remark for remark in thread.remarks if remark.id not in taken]


def new_responses(session: Session) -> list[Response]:
    """Make a response from the new replies in the thread of each finding that needs an answer.

    The replies are passed on word for word. It is for the reviewer to tell a fix from a dispute.
    """
    responses = []
    for finding in session.unwaived_findings:
        thread = session.discussion.thread_of(finding.id) if session.discussion else None
        taken = _comments_taken(finding)
        remarks = thread.remarks if thread else []
        replies = [remark for remark in remarks if remark.is_for_the_reviewer and remark.id not in taken]
        while len(in_words(replies)) > limits.MESSAGE_CHARS and len(replies) > 1:
            replies.pop()  # it is left for the next round
        if replies:
            ids = [reply.id for reply in replies]
            responses.append(
                Response(finding=finding.id, disposition="replied", note=in_words(replies), comment_ids=ids)
            )
    return responses


def in_words(remarks: Iterable[Remark]) -> str:
    return "\n\n".join(f"{remark.author} wrote:\n{remark.body.strip()}" for remark in remarks)
