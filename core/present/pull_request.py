"""A round as a review on a pull request: its body, its inline comments, and its replies in earlier threads."""

import zlib
from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple, TypeVar

from ..base import limits
from ..base.text import clip, fenced, inert
from ..model.finding import Finding, Step
from ..model.session import THREAD, Decision, Session, Status
from ..rules.proof import states
from . import markdown, proof_wording, wording
from .anchors import Anchor
from .markers import FindingMarker, ReviewMarker
from .standing import Standing
from .texts import rewritten

_ROOM = limits.ISSUE_CHARS - 300  # beside a marker, and a line on its proof
_LONGEST_SUGGESTION = 20_000
_SHORTEST_CUT = 50

_Record = TypeVar("_Record", Finding, Session)


class InlineComment(NamedTuple):
    finding: str
    anchor: Anchor
    body: str


class Review(NamedTuple):
    marker: ReviewMarker
    commit: str
    body: str
    comments: list[InlineComment]
    body_with_all: str  # for when GitHub refuses the comments

    @property
    def without_comments(self) -> "Review":
        return self._replace(body=self.body_with_all, comments=[])


class ThreadReply(NamedTuple):
    marker: FindingMarker
    body: str
    settles: bool  # its thread is to be resolved, or else to be open


def review_marker(session: Session) -> ReviewMarker:
    comments = sum(finding.is_comment for finding in session.findings)
    waivers = (it for it in session.decisions if it.round == session.round and it.winner == "proposer")
    have_lapsed = session.outcome != Status.DEADLOCKED and any(not ruling.lasting for ruling in waivers)
    rulings = len(session.decisions) + comments + int(have_lapsed)
    return ReviewMarker(session.session_id, session.round, rulings, _checksum_of_results(session))


def _checksum_of_results(session: Session) -> str | None:
    results = [f"{it.id} {proof_wording.as_judged(session, it)}" for it in session.findings if it.runs]
    if tests := states.tests_as_judged(session):
        results.append(proof_wording.tests(tests))
    return f"{zlib.crc32(', '.join(results).encode()):08x}" if results else None


def _still_fails(session: Session, finding: Finding) -> bool:
    return any(flag.code == "still_fails" and flag.finding == finding.id for flag in session.flags)


def _finding_marker(session: Session, finding: Finding) -> FindingMarker:
    proof = states.as_judged(session, finding)
    state = proof.state if proof else None
    entries = len(_entries(session, finding))
    return FindingMarker(
        session.session_id, finding.id, entries, "still_fails" if _still_fails(session, finding) else state
    )


def review(
    standing: Standing, commit: str, comments: list[InlineComment], threaded: Collection[str], scope: list[str]
) -> Review:
    """`threaded` are the ids of the findings that have a thread already. `scope` says what was not reviewed."""
    session = standing.session
    marker = review_marker(session)
    ruled_on = {decision.finding for decision in session.decisions}
    threadless = {finding.id for finding in session.findings if finding.id not in threaded}
    inline = {comment.finding for comment in comments}

    def body(in_full: set[str]) -> str:
        return f"{marker.line}\n\n{markdown.latest_round(standing, _ROOM, in_full | ruled_on, scope)}"

    return Review(marker, commit, body(threadless - inline), comments, body(threadless))


def inline_comment(session: Session, finding: Finding, anchor: Anchor) -> InlineComment:
    suggestion = "" if anchor.suggested is None else _suggestion(anchor.suggested)
    if len(suggestion) > _LONGEST_SUGGESTION:
        suggestion = ""
    if suggestion:  # it shows both
        finding = finding.model_copy(update={"quote": None, "replacement": None})
    text = _cut_to_fit(finding, partial(markdown.finding_in_full, session), _ROOM - len(suggestion))
    marker = _finding_marker(session, finding)
    return InlineComment(finding.id, anchor, "\n\n".join(filter(None, [marker.line, text, suggestion])))


def _suggestion(lines: list[str]) -> str:
    return fenced(inert("\n".join(lines)), "suggestion") if lines else "```suggestion\n```"


def thread_reply(session: Session, finding: Finding, posted: FindingMarker) -> ThreadReply | None:
    """What has been said, ruled and shown by a run since the thread's last comment of ours, if anything."""

    def news(session: Session) -> str:
        (same,) = session.findings
        return "\n\n".join(filter(None, (_told(session, entry) for entry in _entries(session, same)[posted.entries :])))

    marker = _finding_marker(session, finding)
    said = _cut_to_fit(session.model_copy(update={"findings": [finding]}), news, _ROOM)
    if not marker.has_news_after(posted) or not (said or marker.proof not in (None, posted.proof)):
        return None
    shown = f"Its reproduction: {proof_wording.as_judged(session, finding)}." if marker.proof else ""
    settles = bool(session.waiver(finding)) or (finding.state != "open" and not _still_fails(session, finding))
    return ThreadReply(marker, "\n\n".join(filter(None, [marker.line, said, shown])), settles)


def _entries(session: Session, finding: Finding) -> list[Step | Decision]:
    """In the order in which they were made, so that the list only ever grows at its end."""
    entries: list[Step | Decision] = [*finding.argument, *(it for it in session.decisions if it.finding == finding.id)]
    return sorted(entries, key=lambda entry: entry.round)


def _told(session: Session, entry: Step | Decision) -> str:
    if isinstance(entry, Decision):
        return markdown.said(wording.ruling(entry), entry.reason, entry.step.author)
    return "" if entry.author == THREAD else markdown.step(session, entry)  # the thread has its own replies


def _cut_to_fit(record: _Record, render: Callable[[_Record], str], room: int) -> str:
    """Texts are cut before they are escaped, since a cut in Markdown could lay bare what a fence held."""
    text, length = render(record), room
    while len(text) > room and length > _SHORTEST_CUT:
        length //= 2
        text = render(rewritten(record, partial(clip, limit=length)))
    return text
