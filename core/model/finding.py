"""A finding: the fault that it claims, where its code is, and the history of all that was said and done about it."""

from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field

from ..base import limits
from ..base.model import Model
from ..base.text import clip

Role = Literal["proposer", "reviewer"]
Severity = Literal["blocker", "major", "minor", "nit"]
SEVERITIES: tuple[Severity, ...] = ("blocker", "major", "minor", "nit")  # the most severe first
BLOCKING: tuple[Severity, ...] = ("blocker", "major")
Evidence = Literal["verified", "relocated", "unverified", "unchecked"]  # what came of looking for a quote
FindingState = Literal["open", "resolved", "withdrawn"]
Side = Literal["new", "old"]  # of a diff. A line on the old side is one that the change deleted
Result = Literal["passed", "failed", "could_not_run"]
Comparison = Literal["on_base", "with_replacement"]  # where a reproduction is also run, once it has failed

# These authors are not agents.
PERSON = "person"
SCRIPTED = "scripted"  # a reviewer that follows a script
THREAD = "thread"  # other people, whose answers were taken from a pull request
TESTS = "tests"  # a run of the test command
PROOF = "proof"  # a run of the finding's reproduction

Waiver = Literal["overruled", "deferred"]
DecisionAction = Literal[Waiver, "reinstated"]  # "reinstated" is a decision for the reviewer
StepAction = Literal[
    # The argument. The reviewer's side raises a finding and rules on it, and the proposer responds.
    "raised",
    "resolved",
    "withdrawn",
    "upheld",
    "fixed",
    "pushback",
    "replied",  # in its thread on a pull request, which may be either of those
    # The rest cost no round, and never change the finding's state.
    DecisionAction,
    "asked",
    "answered",
    "applied",  # its replacement was put into the work
    "undone",
    "handed",  # it was given to the proposer agent
    "saved",  # its reproduction was put into the work tree
]
_STATE_AFTER: dict[StepAction, FindingState] = {
    "raised": "open",
    "upheld": "open",
    "resolved": "resolved",
    "withdrawn": "withdrawn",
}
ARGUMENT: tuple[StepAction, ...] = (*_STATE_AFTER, "fixed", "pushback", "replied")
DECISIONS: tuple[StepAction, ...] = get_args(DecisionAction)


class Step(Model):
    """One entry in a finding's history."""

    round: int
    action: StepAction
    author: str
    note: str = ""
    order: int = 0  # for a response or a decision: its position among those on all of the session's findings
    comment_ids: list[int] = []  # the comments on a pull request that it was taken from

    @property
    def role(self) -> Role:
        """Return the side that took this step or, for a decision, the side that won."""
        if self.action in (*_STATE_AFTER, "answered", "reinstated"):
            return "reviewer"
        return "proposer"


class Decision(Step):
    """A step in which a person decides a finding. A decision for the proposer is a waiver."""

    action: DecisionAction
    at: datetime
    severity: Severity  # the finding's, at the time
    outlasts_its_round: bool = False  # a decision at a deadlock does not
    is_undo: bool = False  # it only cancels a waiver, and leaves the finding as if nobody had decided it
    login: str | None = None  # of the person, if they decided it on a pull request
    in_public_history: bool = True  # release 0.1 listed its decisions in JSON only under `decisions`


class Place(Model):
    """The location of a finding's code in one snapshot, with the lines around it."""

    file: str | None
    line: int | None = None
    side: Side = "new"
    outdated: bool = False  # the line is gone, and `line` is where it was
    excerpt_start: int = 1
    excerpt: list[str] = []
    quoted: list[str] = []  # the lines that the quote covered, in the round that raised the finding

    @property
    def cited_line(self) -> str:
        """Return the text of the line. The place must have a line, and an excerpt."""
        return self.excerpt[(self.line or 0) - self.excerpt_start]

    @property
    def name(self) -> str:
        """Name the place as FILE:LINE, or by its file alone if it has no line."""
        file = self.file or "plan"
        return f"{file}:{self.line}" if self.line else file


class LineEdit(Model):
    """Whole lines of a file and the lines that replace them, with their line ends."""

    file: str | None  # None for the plan
    line: int  # the first line that is replaced
    before: str
    after: str
    above: str = ""  # the neighbouring lines, by which the edit is found again
    below: str = ""
    twins_above: int = 0  # how many other places look the same once the edit is made
    twins_below: int = 0


class FindingEdit(Model):
    """A finding's replacement was applied to the work or undone, or its reproduction was saved as a test."""

    kind: Literal["apply", "undo", "save"]
    finding: str
    author: str
    lines: LineEdit | None = None  # the replacement that is applied or undone


# A field that a model leaves null gives a script that can't be run, but must not cost the whole answer.
_Text = Annotated[str, BeforeValidator(lambda text: text or "")]


# ReproductionFile and Reproduction have no docstrings on purpose: agents are sent their JSON schema,
# and pydantic would copy a docstring into it.
class ReproductionFile(Model):
    path: str = Field(description="Of a new file, relative to the repository.")
    content: str


class Reproduction(Model):
    files: Annotated[list[ReproductionFile], BeforeValidator(lambda files: files or [])] = []
    command: _Text = Field(default="", description="Run with `sh -c`. It fails now, and passes after the fix.")
    expect: _Text = Field(default="", description="Text that its output holds only if it fails for this reason.")


def why_unusable(reproduction: Reproduction) -> str | None:
    """Say what is wrong with a reproduction, as far as that is known without running it."""
    if not reproduction.command.strip() or "\0" in reproduction.command:
        return "Its command is empty, or is not text."
    if len(reproduction.command) > limits.COMMAND_CHARS:
        return f"Its command has more than {limits.COMMAND_CHARS:,} characters."
    if not reproduction.expect.strip():
        return "It does not say what output to expect, so any failure would pass for proof."
    return why_unwritable(reproduction)


def why_unwritable(reproduction: Reproduction) -> str | None:
    """Say why a reproduction's files can't safely be written into a project, if they can't."""
    seen = set()
    for file in reproduction.files:
        names = file.path.lower().split("/")
        if not names[0] or not names[-1] or "\0" in file.path or ".." in names or ".git" in names:
            return f"Its file “{clip(file.path, 100)}” is not a path inside the project."
        normalised = tuple(name for name in names if name not in ("", "."))
        if normalised in seen:
            return f"It gives the file “{clip(file.path, 100)}” twice."
        seen.add(normalised)
    return None


class Run(Model):
    """One run of a reproduction, or of the test command."""

    round: int
    result: Result  # a reproduction counts as "failed" only once it has failed with the expected output
    command: str
    digest: str  # of the content that it ran on or, with a replacement, that this was applied to
    on_edits: bool = False  # it ran on later edits, not on the content that its round judged
    exit_code: int | None = None  # None if the command never ended by itself
    output: str = ""
    reason: str = ""  # why it could not run and what to do about that, or that it failed in another way
    seconds: float = 0
    was_stopped: bool = False  # for taking too long, or too much of the machine
    passes: int = 1  # of a reproduction that passed: how often it has done so on this content
    on_base: Result | None = None  # of the tests: their result on the base, if they were run there


class Origin(Model):
    """The finding that an inherited finding was copied from."""

    session_id: str
    finding: str
    work_digest: str  # of the content that was first objected to
    was_reproduced: bool = False
    is_from_a_post: bool = False  # it was read back from a pull request, so its session may be on another machine
    is_unanswered: bool = False  # it stood on this very content there, and nobody has replied since
    is_in_a_hidden_file: bool = False  # its file is now excluded or denied, so no reviewer can see a fix


class Heir(Model):
    """A copy of a finding in a later session, which now answers for it."""

    session_id: str
    finding: str
    is_on_another_branch: bool = False  # if so, the finding also stays open on its own branch


class Finding(Model):
    """A fault that a reviewer, a person or the tests reported. Its state follows from its history."""

    id: str
    severity: Severity
    title: str
    body: str
    history: list[Annotated[Decision | Step, Field(union_mode="left_to_right")]]  # the first step raised it
    file: str | None = None  # the file and line that it cited when it was raised
    line: int | None = None
    quote: str | None = None
    evidence: Evidence | None = None
    suggestion: str | None = None
    replacement: str | None = None  # exact code to put in place of the quote
    part: int = 1  # the part of the patch in which it was found
    places: dict[int, Place] = {}  # where its code is in each round
    same_place: list[str] = []  # the ids of other reviewers' findings on the same lines
    is_comment: bool = False  # the proposer's side raised it, not a reviewer
    requirement: str | None = None  # the words of the spec, if it was raised because the work lacks them
    applied: LineEdit | None = None  # what its replacement did to the work, until that is undone
    reproduction: Reproduction | None = None
    reproduction_round: int = 1  # the round whose content the reproduction was written for
    why_no_reproduction: str | None = None  # in the reviewer's words
    runs: list[Run] = []  # of the reproduction
    comparisons: dict[Comparison, Run] = {}  # some may be outdated, so read them through `rules/comparisons.py`
    inherited_from: Origin | None = None
    first_key: str | None = None  # for a copy: the key of the finding that was first raised. See `Session.key_of`
    heirs: list[Heir] = []

    @property
    def round(self) -> int:
        return self.history[0].round

    def predates(self, round: int) -> bool:
        """Tell whether the finding was there before a round began, so that its reviewers can rule on it."""
        return self.round < round or self.inherited_from is not None

    @property
    def is_from_a_post(self) -> bool:
        return self.inherited_from is not None and self.inherited_from.is_from_a_post

    @property
    def is_in_a_hidden_file(self) -> bool:
        return self.inherited_from is not None and self.inherited_from.is_in_a_hidden_file

    @property
    def number(self) -> int:
        return int(self.id.removeprefix("F"))

    @property
    def quoted_line_count(self) -> int:
        quote = self.quote or ""
        return (quote if self.is_comment else quote.strip()).count("\n") + 1

    @property
    def taken_over_by(self) -> Heir | None:
        """Return the copy that has replaced this finding on its own branch."""
        return next((heir for heir in self.heirs if not heir.is_on_another_branch), None)

    @property
    def raised_by(self) -> str:
        return self.history[0].author

    @property
    def state(self) -> FindingState:
        """Return the state in which the reviewer's side last left the finding."""
        return next(_STATE_AFTER[step.action] for step in reversed(self.history) if step.action in _STATE_AFTER)

    def state_after(self, round: int) -> FindingState | None:
        """Return the finding's state at the end of a round, or None if it had not been raised by then."""
        for step in reversed(self.history):
            if step.action in _STATE_AFTER and step.round <= round:
                return _STATE_AFTER[step.action]
        return None

    @property
    def closed_in(self) -> int:
        """Return the round in which a closed finding was last resolved or withdrawn."""
        return next(step.round for step in reversed(self.history) if step.action == self.state)

    def was_open_after(self, round: int) -> bool:
        return self.state_after(round) == "open"

    @property
    def argument(self) -> list[Step]:
        """List the steps that the two sides took in their rounds."""
        return [step for step in self.history if step.action in ARGUMENT]

    @property
    def decisions(self) -> list[Decision]:
        """List every decision on the finding, whether or not it still stands."""
        return [step for step in self.history if isinstance(step, Decision)]

    @property
    def blocking(self) -> bool:
        return self.severity in BLOCKING

    @property
    def is_from_tests(self) -> bool:
        return self.raised_by == TESTS

    @property
    def is_from_a_reviewer(self) -> bool:
        return not (self.is_comment or self.is_from_tests)

    @property
    def place(self) -> Place | None:
        """Return its place in the latest snapshot to which it was followed."""
        return self.places[max(self.places)] if self.places else None

    @property
    def current_file(self) -> str | None:
        return self.place.file if self.place else self.file

    @property
    def quote_was_found(self) -> bool:
        return self.evidence in ("verified", "relocated")

    @property
    def has_a_replacement(self) -> bool:
        return self.replacement is not None and bool((self.quote or "").strip())

    @property
    def was_reproduced(self) -> bool:
        if self.inherited_from and self.inherited_from.was_reproduced:
            return True
        return any(run.result == "failed" and not run.on_edits for run in self.runs)

    def fails_on(self, digest: str) -> bool:
        """Tell whether its reproduction has failed on this content. A later pass there does not take that back."""
        return any(run.result == "failed" and run.digest == digest for run in self.runs)


def in_triage_order(findings: list[Finding]) -> list[Finding]:
    """Sort findings by severity, with the closed ones last. Each is followed by those at the same place."""
    findings = sorted(findings, key=lambda finding: (finding.state != "open", SEVERITIES.index(finding.severity)))
    by_id = {finding.id: finding for finding in findings}
    ids = dict.fromkeys(id for finding in findings for id in (finding.id, *finding.same_place))
    return [by_id[id] for id in ids if id in by_id]


def more_severe(first: Severity, second: Severity) -> Severity:
    return min(first, second, key=SEVERITIES.index)


def is_more_severe(severity: Severity, than: Severity) -> bool:
    return SEVERITIES.index(severity) < SEVERITIES.index(than)


def canonical_id(finding_id: str) -> str:
    """Return a finding's id as it is stored, however a person or a model wrote it.

    >>> canonical_id(" f1")
    'F1'
    """
    return finding_id.strip().upper()
