"""The hidden first line of all that we post on a pull request, by which GitHub itself tells what is posted.

Anyone can paste one, so it counts only together with its author.
"""

import re
from typing import NamedTuple

_START = "<!-- review-negotiator"
_REVIEW = re.compile(rf"{_START} (\w+) round=(\d{{1,9}}) rulings=(\d{{1,9}})(?: proof=(\w+))? -->")
_FINDING = re.compile(rf"{_START} (\w+) finding=(F\d+) entries=(\d{{1,9}})(?: proof=(\w+))? -->")


class ReviewMarker(NamedTuple):
    session_id: str
    round: int
    rulings: int  # how often a person had ruled, commented, or let rulings lapse
    proof: str | None = None  # a checksum of the results that it reports

    @classmethod
    def of(cls, body: str) -> "ReviewMarker | None":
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
    def of(cls, body: str) -> "FindingMarker | None":
        match = _FINDING.match(body)
        return cls(match[1], match[2], int(match[3]), match[4]) if match else None

    @property
    def line(self) -> str:
        return f"{_START} {self.session_id} finding={self.finding} entries={self.entries}{_proof(self.proof)} -->"

    def has_news_after(self, posted: "FindingMarker") -> bool:
        return self.entries > posted.entries or (self.entries == posted.entries and self.proof != posted.proof)


def _proof(value: str | None) -> str:
    return f" proof={value}" if value else ""


def without_marker(body: str) -> str:
    return body.partition("\n")[2].lstrip("\n") if body.startswith(_START) else body
