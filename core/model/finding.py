"""A finding as it is stored: its claim, where its code is, and all that was said and done about it."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ..base import limits
from ..base.model import Model
from ..base.text import clip

# A finding's reproduction, as agents are asked for it, and a run of one, as it is stored.


Result = Literal["passed", "failed", "could_not_run"]
_Text = Annotated[str, BeforeValidator(lambda text: text or "")]


class ReproductionFile(Model):
    path: str = Field(description="Of a new file, relative to the repository.")
    content: str


class Reproduction(Model):
    # What a model leaves out makes a script that can't be run, and must not cost the whole answer.
    files: Annotated[list[ReproductionFile], BeforeValidator(lambda files: files or [])] = []
    command: _Text = Field(default="", description="Run with `sh -c`. It fails now, and passes after the fix.")
    expect: _Text = Field(default="", description="Text that its output holds only if it fails for this reason.")


class Run(Model):
    """One run of a reproduction, or of the test command."""

    round: int
    result: Result  # a reproduction has `failed` only if it has once done so as it was expected to
    command: str
    digest: str  # of the content that it ran on
    on_edits: bool = False  # that is not the content that its round judged
    exit_code: int | None = None  # None if the command never ended by itself
    output: str = ""
    reason: str = ""  # why it could not run and what to do about it, or that it failed in another way
    seconds: float = 0
    timed_out: bool = False
    on_base: Result | None = None  # the same command's result on the base, if it was run there


def why_unusable(reproduction: Reproduction) -> str | None:
    """What is wrong with it, before anything is run."""
    if not reproduction.command.strip() or "\0" in reproduction.command:
        return "Its command is empty, or is not text."
    if len(reproduction.command) > limits.COMMAND_CHARS:
        return f"Its command has more than {limits.COMMAND_CHARS:,} characters."
    if not reproduction.expect.strip():
        return "It does not say what output to expect, so any failure would pass for proof."
    return why_unwritable(reproduction)


def why_unwritable(reproduction: Reproduction) -> str | None:
    seen = set()
    for file in reproduction.files:
        names = file.path.lower().split("/")
        if not names[0] or not names[-1] or "\0" in file.path or ".." in names or ".git" in names:
            return f"Its file “{clip(file.path, 100)}” is not a path inside the project."
        if (place := tuple(name for name in names if name not in ("", "."))) in seen:
            return f"It gives the file “{clip(file.path, 100)}” twice."
        seen.add(place)
    return None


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
