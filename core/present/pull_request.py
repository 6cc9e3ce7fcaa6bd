"""Turn a round into a pull request review: a body, inline comments, and replies in earlier threads.

Everything that we post starts with a hidden marker, so the pull request itself records what has been
posted. Anyone can paste a marker, so it counts only in a comment of our own.
"""

import re
import zlib
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple, TypeVar

from ..base import limits
from ..base.text import clip, fenced, inert
from ..diff.patch import NEW_SIDE, FilePatch
from ..model.finding import THREAD, Decision, Finding, Side, Step
from ..model.session import Session, Status
from ..quotes.evidence import SnapshotFiles
from ..quotes.replacement import Splice, narrowed, splice
from ..rules import comparisons, proof_state
from ..rules.flags import raised_flags
from . import markdown, proof_wording, wording
from .escaping import inline, rewrite_record
from .standing import Standing

_ROOM = limits.ISSUE_CHARS - 300  # leaves room for a marker and a line about proof
_LONGEST_SUGGESTION = 20_000
_SHORTEST_CUT = 50

_START = "<!-- review-negotiator"
_REVIEW = re.compile(rf"{_START} (\w+) round=(\d{{1,9}}) rulings=(\d{{1,9}})(?: proof=(\w+))? -->")
_FINDING = re.compile(rf"{_START} (\w+) finding=(F\d+) entries=(\d{{1,9}})(?: proof=(\w+))? -->")

_Record = TypeVar("_Record", Finding, Session)


class ReviewMarker(NamedTuple):
    """The hidden first line of a review's body."""

    session_id: str
    round: int
    rulings: int  # how often a person had ruled, commented, or let rulings lapse
    proof: str | None = None  # a checksum of the results that the review reports

    @classmethod
    def parse(cls, body: str) -> "ReviewMarker | None":
        match = _REVIEW.match(body)
        return cls(match[1], int(match[2]), int(match[3]), match[4]) if match else None

    @property
    def line(self) -> str:
        return f"{_START} {self.session_id} round={self.round} rulings={self.rulings}{_proof_field(self.proof)} -->"

    @property
    def progress(self) -> tuple[int, int]:
        """Return a value that only grows as the session goes on, to tell which marker is later."""
        return self.round, self.rulings


class FindingMarker(NamedTuple):
    """The hidden first line of each of our comments in a finding's thread."""

    session_id: str
    finding: str
    entries: int  # how many of the finding's steps and rulings are posted, including this comment's
    proof: str | None = None  # the state of the reproduction that this comment reports

    @classmethod
    def parse(cls, body: str) -> "FindingMarker | None":
        match = _FINDING.match(body)
        return cls(match[1], match[2], int(match[3]), match[4]) if match else None

    @property
    def line(self) -> str:
        return f"{_START} {self.session_id} finding={self.finding} entries={self.entries}{_proof_field(self.proof)} -->"

    def is_newer_than(self, posted: "FindingMarker") -> bool:
        if self.entries == posted.entries:
            return self.proof != posted.proof
        return self.entries > posted.entries


class Anchor(NamedTuple):
    """The lines of a pull request's diff that a comment is attached to."""

    path: str
    side: Side
    first: int
    last: int
    suggested: list[str] | None = None  # the code to suggest in place of the lines


class InlineComment(NamedTuple):
    finding: str
    anchor: Anchor
    body: str


class PullRequestReview(NamedTuple):
    marker: ReviewMarker
    commit: str
    body: str
    comments: list[InlineComment]
    fallback_body: str  # also has the findings of `comments`, in case GitHub rejects those


class ThreadReply(NamedTuple):
    marker: FindingMarker
    body: str
    settles: bool  # whether the thread should end up resolved or open


def build_review(
    standing: Standing, commit: str, comments: list[InlineComment], threaded: Collection[str], scope: list[str]
) -> PullRequestReview:
    """Build the review of the current round.

    The body has the details of each finding that a person ruled on, and of each that gets no thread.
    `threaded` has the ids of the findings that already have one. `scope` says what was not reviewed.
    """
    session = standing.session
    marker = review_marker(session)
    ruled_on = {finding.id for finding in session.findings if finding.decisions}
    threadless = {finding.id for finding in session.findings if finding.id not in threaded}
    commented = {comment.finding for comment in comments}

    def body(in_full: set[str]) -> str:
        return f"{marker.line}\n\n{markdown.round_review(standing, _ROOM, in_full | ruled_on, scope)}"

    return PullRequestReview(marker, commit, body(threadless - commented), comments, body(threadless))


def inline_comment(session: Session, finding: Finding, anchor: Anchor) -> InlineComment:
    suggestion = "" if anchor.suggested is None else _suggestion_block(anchor.suggested)
    if len(suggestion) > _LONGEST_SUGGESTION:
        suggestion = ""
    if suggestion:  # GitHub shows a suggestion's old and new lines itself
        finding = finding.model_copy(update={"quote": None, "replacement": None})
    text = _cut_to_fit(finding, partial(markdown.finding_in_full, session), _ROOM - len(suggestion))
    marker = _finding_marker(session, finding)
    return InlineComment(finding.id, anchor, markdown.paragraphs([marker.line, text, suggestion]))


def thread_reply(session: Session, finding: Finding, posted: FindingMarker) -> ThreadReply | None:
    """Return a reply with all that has happened to a finding since `posted`, or None if nothing has."""
    marker = _finding_marker(session, finding)
    if not marker.is_newer_than(posted):
        return None

    def new_entries(session: Session) -> str:
        entries = _entries(session, session.findings[0])[posted.entries :]
        return markdown.paragraphs(_entry_text(session, entry) for entry in entries)

    text = _cut_to_fit(session.model_copy(update={"findings": [finding]}), new_entries, _ROOM)
    if not text and marker.proof in (None, posted.proof):
        return None
    proof = inline(f"Its reproduction: {proof_wording.as_judged(session, finding)}.") if marker.proof else ""
    is_closed = finding.state != "open" and not _still_fails(session, finding)
    settles = is_closed or bool(session.waiver(finding))
    return ThreadReply(marker, markdown.paragraphs([marker.line, text, proof]), settles)


def _entries(session: Session, finding: Finding) -> list[Step]:
    """List a finding's steps and rulings in the order they were made, so that new ones come last."""
    entries = [*finding.argument, *finding.decisions]
    return sorted(entries, key=lambda entry: entry.round)


def _entry_text(session: Session, entry: Step) -> str:
    if isinstance(entry, Decision):
        return markdown.labelled_text(wording.ruling(entry), entry.note, entry.author)
    if entry.author == THREAD:  # this step was taken from the thread, so it is already there
        return ""
    return markdown.step_text(session, entry)


def _suggestion_block(lines: list[str]) -> str:
    return fenced(inert("\n".join(lines)), "suggestion") if lines else "```suggestion\n```"


def _cut_to_fit(record: _Record, render: Callable[[_Record], str], room: int) -> str:
    """Render a record, halving the length of its strings until the result fits.

    Cutting the finished Markdown instead could drop the end of a fence, and expose what was inside.
    """
    text, length = render(record), room
    while len(text) > room and length > _SHORTEST_CUT:
        length //= 2
        text = render(rewrite_record(record, partial(clip, limit=length)))
    return text


def find_anchor(
    finding: Finding, round: int, patches: Mapping[str, str], files: SnapshotFiles, on_another_base: Collection[str]
) -> Anchor | None:
    """Find the lines to attach a finding to, or return None if GitHub's diff does not show them.

    GitHub rejects the whole review if one comment is outside a hunk. `patches` are GitHub's own, by
    path. `files` are the round's, and `on_another_base` names those whose old side is not GitHub's.
    """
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
        if place.file in on_another_base or patch.text(row).strip() != lines[place.line - 1].strip():
            return None
        return Anchor(place.file, "old", place.line, place.line)
    # If the code has changed since the finding was raised, its replacement may already be applied.
    is_unchanged = place.excerpt == finding.places.get(finding.round, place).excerpt
    change = _suggested_change(finding, place.file, place.line, lines) if is_unchanged else None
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
    # One click commits a suggestion, so it can't be escaped. Offer it only if it has no hidden
    # characters or wrongly decoded bytes.
    return change if inert(code) == code and "\ufffd" not in code else None


def _can_replace(patch: FilePatch, change: Splice) -> bool:
    first, has_first = patch.find(change.first)
    last, has_last = patch.find(change.last)
    # Our lines were read without the byte order mark, so a suggestion would remove it.
    if not (has_first and has_last) or patch.text(first).startswith("\ufeff"):
        return False
    # GitHub can't commit a suggestion whose range has a deleted row in it, or runs into another hunk.
    return all(patch.kind(row) in NEW_SIDE for row in range(first, last + 1))


def review_marker(session: Session) -> ReviewMarker:
    comments = sum(finding.is_comment for finding in session.findings)
    have_lapsed = session.final_status != Status.DEADLOCKED and any(
        decision.round == session.round and decision.role == "proposer" and not decision.outlasts_its_round
        for _, decision in session.decisions
    )
    rulings = len(session.decisions) + comments + int(have_lapsed)
    return ReviewMarker(session.session_id, session.round, rulings, _checksum_of_results(session))


def _finding_marker(session: Session, finding: Finding) -> FindingMarker:
    proof = proof_state.judged_proof(session, finding)
    state: str | None = proof.state if proof else None
    if _still_fails(session, finding):
        state = "still_fails"
    if state == "reproduced":  # a comparison that ends after the post is news for as long as the fault is there
        state += "".join(f"_{kind}_{run.result}" for kind, run in comparisons.current(session, finding).items())
    return FindingMarker(session.session_id, finding.id, len(_entries(session, finding)), state)


def _checksum_of_results(session: Session) -> str | None:
    with_runs = [finding for finding in session.findings if finding.runs]
    results = [f"{finding.id} {proof_wording.as_judged(session, finding)}" for finding in with_runs]
    if tests := proof_state.judged_tests(session):
        results.append(proof_wording.tests(tests))
    return f"{zlib.crc32(', '.join(results).encode()):08x}" if results else None


def _still_fails(session: Session, finding: Finding) -> bool:
    return any(flag.code == "still_fails" and flag.finding == finding.id for flag in raised_flags(session))


def _proof_field(value: str | None) -> str:
    return f" proof={value}" if value else ""


def without_marker(body: str) -> str:
    return body.partition("\n")[2].lstrip("\n") if body.startswith(_START) else body
