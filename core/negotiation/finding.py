"""A finding as it is stored: its claim, where its code is, and all that was said and done about it."""

from typing import Literal

from ..base.model import Model
from .reproduction import Reproduction, Run

Role = Literal["proposer", "reviewer"]
Severity = Literal["blocker", "major", "minor", "nit"]
Evidence = Literal["verified", "relocated", "unverified", "unchecked"]
Waiver = Literal["overruled", "deferred"]
Action = Literal[
    "raised",
    "fixed",
    "pushback",
    "resolved",
    "withdrawn",
    "upheld",
    # The rest cost no round, and never change a finding's state.
    "asked",
    "answered",
    "overruled",
    "deferred",
    "reinstated",  # ruled for the reviewer
    "applied",
    "undone",
    "handed",
    "saved",  # its reproduction's files, into the work tree
]

# The authors of steps that follow from a run, and not from anyone's opinion.
TESTS = "tests"
PROOF = "proof"

SEVERITIES: tuple[Severity, ...] = ("blocker", "major", "minor", "nit")
ARGUMENT: tuple[Action, ...] = ("raised", "fixed", "pushback", "resolved", "withdrawn", "upheld")
RULINGS: tuple[Action, ...] = ("overruled", "deferred", "reinstated")


class Step(Model):
    """One entry in a finding's history."""

    round: int
    role: Role
    action: Action
    note: str = ""
    author: str = ""


class Place(Model):
    """Where a finding's code is in one snapshot, with the lines around it."""

    file: str | None
    line: int | None = None
    side: Literal["new", "old"] = "new"  # "old" is a line that the change deleted
    outdated: bool = False  # the line is gone, and `line` is where it was
    excerpt_start: int = 1
    excerpt: list[str] = []
    quoted: list[str] = []  # the lines that its quote covered, in the round that raised it


class LineEdit(Model):
    """Whole lines of a file and what takes their place, with their line ends. The file None is the plan."""

    file: str | None
    line: int  # the first
    before: str
    after: str
    above: str = ""  # the lines next to them, by which they are found again
    below: str = ""
    twins_above: int = 0  # other places that look the same once it is made
    twins_below: int = 0


class Finding(Model):
    id: str
    round: int
    state: Literal["open", "resolved", "withdrawn"] = "open"
    severity: Severity
    title: str
    body: str
    file: str | None = None
    line: int | None = None
    quote: str | None = None
    suggestion: str | None = None
    replacement: str | None = None  # exact code in place of the quote
    evidence: Evidence | None = None
    part: int = 1  # that of the reading which raised it
    history: list[Step] = []
    places: dict[int, Place] = {}  # by round
    same_place: list[str] = []  # the ids of other reviewers' findings on the same lines
    is_comment: bool = False  # the proposer's side raised it, and no reviewer
    applied: LineEdit | None = None  # what its replacement did to the work, until that is undone
    reproduction: Reproduction | None = None
    reproduction_round: int = 1  # the one whose content it was written for
    runs: list[Run] = []  # of the reproduction

    @property
    def blocking(self) -> bool:
        return self.severity in ("blocker", "major")

    @property
    def raised_by(self) -> str:
        return self.history[0].author

    @property
    def is_from_tests(self) -> bool:
        return self.raised_by == TESTS

    @property
    def is_from_a_reviewer(self) -> bool:
        return not (self.is_comment or self.is_from_tests)

    def fails_on(self, digest: str) -> bool:
        """Tell whether its reproduction has failed on this content. No later run on it takes that back."""
        return any(run.result == "failed" and run.digest == digest for run in self.runs)

    @property
    def quote_was_found(self) -> bool:
        return self.evidence in ("verified", "relocated")

    @property
    def was_reproduced(self) -> bool:
        return any(run.result == "failed" and not run.on_edits for run in self.runs)

    @property
    def argument(self) -> list[Step]:
        """The steps that the two sides took in their rounds."""
        return [step for step in self.history if step.action in ARGUMENT]

    def last_ruling_by(self, round: int) -> Action | None:
        """The reviewer's side's last step. None before it was raised."""
        rulings = [step.action for step in self.argument if step.role == "reviewer" and step.round <= round]
        return rulings[-1] if rulings else None

    def was_open_after(self, round: int) -> bool:
        return self.last_ruling_by(round) in ("raised", "upheld")

    @property
    def place(self) -> Place | None:
        """In the latest snapshot that it was followed to."""
        return self.places[max(self.places)] if self.places else None


def canonical_id(finding_id: str) -> str:
    """A finding's id as it is stored, however a person or a model wrote it.

    >>> canonical_id(" f1")
    'F1'
    """
    return finding_id.strip().upper()
