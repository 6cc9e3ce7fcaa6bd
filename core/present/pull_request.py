"""A round as a review on a pull request: its body, its inline comments, and its replies in earlier threads."""

import re
import zlib
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple, TypeVar

from ..base import limits
from ..base.text import clip, fenced, inert
from ..diff.patch import NEW_SIDE, FilePatch
from ..model.finding import Finding, Step
from ..model.session import THREAD, Decision, Session, Status
from ..quotes.evidence import Side, SnapshotFiles
from ..quotes.replacement import Splice, narrowed, splice
from ..rules.proof import states
from . import markdown, proof_wording, wording
from .standing import Standing
from .texts import rewrite_record

_ROOM = limits.ISSUE_CHARS - 300  # beside a marker, and a line on its proof
_LONGEST_SUGGESTION = 20_000
_SHORTEST_CUT = 50

_Record = TypeVar("_Record", Finding, Session)


# Where on a pull request's diff a finding can be put. One comment outside a hunk would fail the whole review.


class Anchor(NamedTuple):
    path: str
    side: Side
    first: int
    last: int
    suggested: list[str] | None = None  # what those lines should become


def find_anchor(
    finding: Finding, round: int, patches: Mapping[str, str], files: SnapshotFiles, on_another_base: Collection[str]
) -> Anchor | None:
    """`patches` are GitHub's, by path, and `files` are those of the round, in which some had another old side."""
    place = finding.places.get(round)
    if not finding.quote_was_found or place is None or place.outdated:
        return None
    if place.file is None or place.line is None or not patches.get(place.file):
        return None
    patch = FilePatch(f"\n{patches[place.file]}\n".encode())
    lines = files.lines(place.file, place.side) or []
    row, is_shown = patch.find(place.line, place.side)
    if not is_shown or place.line > len(lines):
        return None
    if place.side == "old":
        is_the_same_line = (
            place.file not in on_another_base and patch.text(row).strip() == lines[place.line - 1].strip()
        )
        return Anchor(place.file, "old", place.line, place.line) if is_the_same_line else None
    is_as_it_was_found = place.excerpt == finding.places.get(finding.round, place).excerpt  # or it may be applied
    change = _suggested_change(finding, place.file, place.line, lines) if is_as_it_was_found else None
    if change and _can_replace(patch, change):
        return Anchor(place.file, "new", change.first, change.last, change.lines)
    return Anchor(place.file, "new", place.line, place.line)


def _suggested_change(finding: Finding, file: str, line: int, lines: list[str]) -> Splice | None:
    if finding.quote is None or finding.replacement is None:
        return None
    change = splice(file, lines, finding.quote, finding.replacement)
    if change is None or not change.first <= line <= change.last:
        return None
    change = narrowed(change, lines)
    code = "\n".join(change.lines)
    # A click commits it as it is, so it can't be escaped, and must not hide anything or hold a wrongly decoded byte.
    return change if inert(code) == code and "\ufffd" not in code else None


def _can_replace(patch: FilePatch, change: Splice) -> bool:
    first, has_first = patch.find(change.first)
    last, has_last = patch.find(change.last)
    if not (has_first and has_last) or patch.text(first).startswith("\ufeff"):  # the lines were read without it
        return False
    # GitHub can't commit a suggestion whose range has a deleted row in it, or runs into another hunk.
    return all(patch.kind(row) in NEW_SIDE for row in range(first, last + 1))


# The hidden first line of all that we post on a pull request, by which GitHub itself tells what is posted.
#
# Anyone can paste one, so it counts only together with its author.


_START = "<!-- review-negotiator"
_REVIEW = re.compile(rf"{_START} (\w+) round=(\d{{1,9}}) rulings=(\d{{1,9}})(?: proof=(\w+))? -->")
_FINDING = re.compile(rf"{_START} (\w+) finding=(F\d+) entries=(\d{{1,9}})(?: proof=(\w+))? -->")


class ReviewMarker(NamedTuple):
    session_id: str
    round: int
    rulings: int  # how often a person had ruled, commented, or let rulings lapse
    proof: str | None = None  # a checksum of the results that it reports

    @classmethod
    def parse(cls, body: str) -> "ReviewMarker | None":
        match = _REVIEW.match(body)
        return cls(match[1], int(match[2]), int(match[3]), match[4]) if match else None

    @property
    def line(self) -> str:
        return f"{_START} {self.session_id} round={self.round} rulings={self.rulings}{_proof(self.proof)} -->"

    @property
    def progress(self) -> tuple[int, int]:
        """It only ever grows."""
        return self.round, self.rulings


class FindingMarker(NamedTuple):
    session_id: str
    finding: str
    entries: int  # how many of the finding's steps and rulings its thread has, with this comment
    proof: str | None = None  # its state, as this comment gives it

    @classmethod
    def parse(cls, body: str) -> "FindingMarker | None":
        match = _FINDING.match(body)
        return cls(match[1], match[2], int(match[3]), match[4]) if match else None

    @property
    def line(self) -> str:
        return f"{_START} {self.session_id} finding={self.finding} entries={self.entries}{_proof(self.proof)} -->"

    def is_newer_than(self, posted: "FindingMarker") -> bool:
        return self.entries > posted.entries or (self.entries == posted.entries and self.proof != posted.proof)


def _proof(value: str | None) -> str:
    return f" proof={value}" if value else ""


def without_marker(body: str) -> str:
    return body.partition("\n")[2].lstrip("\n") if body.startswith(_START) else body


class InlineComment(NamedTuple):
    finding: str
    anchor: Anchor
    body: str


class PullRequestReview(NamedTuple):
    marker: ReviewMarker
    commit: str
    body: str
    comments: list[InlineComment]
    fallback_body: str  # for when GitHub refuses the comments

    @property
    def without_comments(self) -> "PullRequestReview":
        return self._replace(body=self.fallback_body, comments=[])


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


def build_review(
    standing: Standing, commit: str, comments: list[InlineComment], threaded: Collection[str], scope: list[str]
) -> PullRequestReview:
    """`threaded` are the ids of the findings that have a thread already. `scope` says what was not reviewed."""
    session = standing.session
    marker = review_marker(session)
    ruled_on = {decision.finding for decision in session.decisions}
    threadless = {finding.id for finding in session.findings if finding.id not in threaded}
    inline = {comment.finding for comment in comments}

    def body(in_full: set[str]) -> str:
        return f"{marker.line}\n\n{markdown.round_review(standing, _ROOM, in_full | ruled_on, scope)}"

    return PullRequestReview(marker, commit, body(threadless - inline), comments, body(threadless))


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
    if not marker.is_newer_than(posted) or not (said or marker.proof not in (None, posted.proof)):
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
        return markdown.labelled_text(wording.ruling(entry), entry.reason, entry.step.author)
    return "" if entry.author == THREAD else markdown.step_text(session, entry)  # the thread has its own replies


def _cut_to_fit(record: _Record, render: Callable[[_Record], str], room: int) -> str:
    """Texts are cut before they are escaped, since a cut in Markdown could lay bare what a fence held."""
    text, length = render(record), room
    while len(text) > room and length > _SHORTEST_CUT:
        length //= 2
        text = render(rewrite_record(record, partial(clip, limit=length)))
    return text
