"""The hidden first line of everything that we post. With these, a pull request is its own record of what was posted.

Anyone can paste a marker, so one counts only in a comment of our own login. Even there it may have been edited, so
what it says can only add work: `forges/posted.py` has those rules.
"""

import base64
import re
import zlib
from typing import Annotated, TypeVar

from pydantic import Field, StringConstraints

from ..base.model import Model
from ..base.text import clip
from ..model.finding import SEVERITIES, Evidence, Finding, Severity
from ..model.post_draft import ReviewEvent
from ..quotes.surroundings import Surroundings

LONGEST_MARKER = 30_000  # so that it leaves more than half of a review to what people read
_LONGEST_RECORD_BYTES = 2**22  # unpacked
_LONGEST_TEXT, _SHORTEST_BODY = 2_000, 100

_START = "<!-- review-negotiator"
_END = r"(?: proof=(?P<proof>\w+))?(?: record=(?P<record>\S*))? -->"
_REVIEW = re.compile(rf"{_START} (?P<session_id>\w+) round=(?P<round>\d{{1,9}}) rulings=(?P<rulings>\d{{1,9}}){_END}")
_FINDING = re.compile(
    rf"{_START} (?P<session_id>\w+) finding=(?P<finding>F[1-9][0-9]{{0,5}}) entries=(?P<entries>\d{{1,9}}){_END}"
)
_REPLY = re.compile(rf"{_START} reply=(\w+) -->")

_Text = Annotated[str, StringConstraints(max_length=_LONGEST_TEXT)]
_Marker = TypeVar("_Marker", "FindingMarker", "ReviewMarker")


class Description(Model):
    """Describes a finding inside a marker, so that a review on another machine can rebuild it and rule on it.

    It never holds a reproduction, because anyone who can edit our comment could then supply a script to run.
    """

    title: _Text
    body: _Text
    file: Annotated[_Text, StringConstraints(pattern=r"^[^\x00]*$")] | None = None
    line: Annotated[int, Field(gt=0, lt=10**9)] | None = None
    surroundings: Surroundings | None = None
    quote: _Text | None = None
    evidence: Evidence | None = None
    raised_by: _Text
    requirement: _Text | None = None

    @classmethod
    def of(cls, finding: Finding) -> "Description":
        def cut(text: str | None) -> str | None:
            return text and clip(text, _LONGEST_TEXT)

        line = finding.place.line if finding.place else None
        return cls(
            title=clip(finding.title, _LONGEST_TEXT),
            body=clip(finding.body, _LONGEST_TEXT),
            file=cut(finding.current_file and finding.current_file.replace("\0", "")),
            line=line,
            surroundings=Surroundings.of(finding.place),
            quote=cut(finding.quote),
            evidence=finding.evidence,
            raised_by=clip(finding.raised_by, _LONGEST_TEXT),
            requirement=cut(finding.requirement),
        )


class FindingMarker(Model):
    """Records a finding's state at the time of a post, hidden in a comment or in a review's marker.

    The fields after `proof` have defaults because the markers that release 0.2 posted lack them.
    """

    session_id: Annotated[str, StringConstraints(pattern=r"^\w{1,40}$")]
    finding: Annotated[str, StringConstraints(pattern=r"^F[1-9][0-9]{0,5}$")]
    entries: Annotated[int, Field(ge=0)]  # how many of the finding's steps have been posted
    proof: str | None = None  # the state of its reproduction
    first_key: Annotated[str, StringConstraints(pattern=r"^\w{1,40}-F[0-9]{1,6}$")] | None = None
    severity: Severity | None = None
    is_closed: bool = False
    state_checksum: str = ""  # of its state, severity and waiver and, while it stands, of its code and its replies
    last_reply: int = 0  # the id of the latest comment in its thread that the reviewer was given
    words: str = ""  # the id of the text that a person wrote in place of this update
    work_digest: Annotated[str, StringConstraints(pattern=r"^\w{0,100}$")] = ""
    base_commit: str | None = None
    description: Description | None = None  # only where it is first posted

    @classmethod
    def parse(cls, body: str) -> "FindingMarker | None":
        return _parse(cls, _FINDING.match(body))

    @property
    def key(self) -> str:
        return self.first_key or f"{self.session_id}-{self.finding}"

    @property
    def line(self) -> str:
        return _line(f"{self.session_id} finding={self.finding} entries={self.entries}", self)

    def with_body_cut_to(self, length: int) -> "FindingMarker":
        if self.description is None:
            return self
        description = self.description.model_copy(update={"body": clip(self.description.body, length)})
        return self.model_copy(update={"description": description})


class ReviewMarker(Model):
    """Records the round, the verdict and the findings of a posted review, hidden in its first line.

    The fields after `proof` have defaults because the markers that release 0.2 posted lack them.
    """

    session_id: str
    round: int
    rulings: int  # how often a person had ruled, commented, or let rulings lapse
    proof: str | None = None  # a checksum of the results that the review reports
    verdict_checksum: str = ""  # of the verdict, its base, and the findings that stand
    event: ReviewEvent = "comment"
    words: str = ""  # the id of the person's own summary
    has_summary: bool = False  # the review includes the model's summary
    lists_every_finding: bool = False
    findings: list[FindingMarker] = []

    @classmethod
    def parse(cls, body: str) -> "ReviewMarker | None":
        return _parse(cls, _REVIEW.match(body))

    @property
    def line(self) -> str:
        """Write the marker. If it is too long, shorten the findings' bodies, and then drop the least severe ones."""
        findings = sorted(self.findings, key=lambda it: (it.is_closed, SEVERITIES.index(it.severity or "nit")))
        fields, length = f"{self.session_id} round={self.round} rulings={self.rulings}", _LONGEST_TEXT
        while True:
            cut = [marker.with_body_cut_to(length) for marker in findings]
            is_whole = len(cut) == len(self.findings)
            line = _line(fields, self.model_copy(update={"findings": cut, "lists_every_finding": is_whole}))
            if len(line) <= LONGEST_MARKER:
                return line
            if length > _SHORTEST_BODY:
                length //= 2
            else:
                findings = findings[: len(findings) * 9 // 10]

    @property
    def progress(self) -> tuple[int, int]:
        """Return a value that only grows as the session goes on, to tell which marker is later."""
        return self.round, self.rulings


def _line(fields: str, marker: Model) -> str:
    """Write a marker. Its record is encoded, so that no text in it can end the comment or mention anyone."""
    record = base64.b64encode(zlib.compress(marker.model_dump_json(exclude_defaults=True).encode()))
    return f"{_START} {fields} record={record.decode()} -->"


def _parse(kind: type[_Marker], match: re.Match[str] | None) -> _Marker | None:
    """Read a marker from its record or, if it has none that can be read, from its plain fields."""
    if match is None:
        return None
    try:
        record = zlib.decompressobj().decompress(base64.b64decode(match["record"] or ""), _LONGEST_RECORD_BYTES)
        return kind.model_validate_json(record)
    except (ValueError, zlib.error):
        pass
    try:
        return kind.model_validate(match.groupdict())
    except ValueError:
        return None


def reply_line(id: str) -> str:
    """Return the marker of a reply that a person wrote."""
    return f"{_START} reply={id} -->"


def words_in(body: str) -> set[str]:
    """Return the ids of the person's own texts in one of our comments or reviews."""
    if reply := _REPLY.match(body):
        return {reply[1]}
    if review := ReviewMarker.parse(body):
        return {review.words, *(finding.words for finding in review.findings)}
    finding = FindingMarker.parse(body)
    return {finding.words} if finding else set()


def without_marker(body: str) -> str:
    return body.partition("\n")[2].lstrip("\r\n") if body.startswith(_START) else body
