"""Everything that can happen to a session. An event carries every fact that the rules need, including the time."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ..model.answer import Answer, NewFinding, Reply
from ..model.discussion import Discussion
from ..model.finding import PERSON, Comparison, Finding, FindingEdit, Heir, Place, Role, Run, Waiver
from ..model.session import AgentChoice
from ..model.source import PlanSource, Snapshot
from ..model.spec import Requirement
from ..quotes.evidence import Checked


@dataclass(frozen=True)
class Propose:
    """The proposer replies to a round, which opens the next one."""

    reply: Reply
    snapshot: Snapshot
    round: int  # the round that is being answered
    at: datetime
    places: Mapping[str, Place] = field(default_factory=dict)  # where each finding's code is in the snapshot
    new_source: PlanSource | None = None  # given if the reply brings a plan from somewhere else
    branch: str | None = None  # the branch's present name, if the work is checked out on one
    inherits: bool = False  # the round will inherit findings, which is reason enough for it


@dataclass(frozen=True)
class Recapture:
    """The round's snapshot is replaced, because the work was edited before the reviewer's turn began."""

    snapshot: Snapshot
    round: int
    places: Mapping[str, Place] = field(default_factory=dict)


@dataclass(frozen=True)
class ChooseAgents:
    """A turn is starting. Later turns keep to the options that it was given."""

    choice: AgentChoice
    reviewers: Sequence[str]


@dataclass(frozen=True)
class SetBudget:
    """The session gets a token budget, or another one. 0 is no limit."""

    tokens: int


@dataclass(frozen=True)
class Review:
    """One reading has come in: a reviewer's answer, with its quotes and paths looked up."""

    answer: Answer
    checks: list[Checked]  # one for each new finding
    round: int
    author: str
    at: datetime
    model: str | None = None
    seconds: float | None = None
    could_not_read: bool = False
    dropped: Sequence[str] = ()
    part: int | None = None  # None for a manual review, which is posted from outside a turn and closes the round
    requirements: Sequence[Requirement] = ()  # those of the answer
    changed: Sequence[str] = ()  # the paths of the whole change, which the guide must cover
    edited: Collection[str] = ()  # the old and new paths of what has changed since the round before


@dataclass(frozen=True)
class JoinReadings:
    """No more readings are due, because the reviewer that owed the rest was dropped."""

    round: int
    changed: Sequence[str] = ()


@dataclass(frozen=True)
class Decide:
    """A person decides findings. A decision for the proposer waives them."""

    winner: Role
    findings: Sequence[str]  # if this is empty, every disputed finding
    reason: str
    at: datetime
    defer: bool = False
    author: str = PERSON
    is_undo: bool = False  # the person only cancels a waiver, and does not insist on the finding


@dataclass(frozen=True)
class PostedWaiver:
    """A command in a comment on a pull request, from a person who may give it."""

    finding: str
    action: Waiver
    reason: str
    login: str
    comment_id: int


@dataclass(frozen=True)
class RecordDiscussion:
    """The session's pull request has been read."""

    discussion: Discussion
    waivers: Sequence[PostedWaiver]
    at: datetime
    starts_the_session: bool = False  # no reply opens round 1, so this brings in the threads' answers


@dataclass(frozen=True)
class Comment:
    """The proposer's side raises a finding of its own, on a line of this round's content."""

    finding: NewFinding
    check: Checked
    round: int
    author: str = PERSON


@dataclass(frozen=True)
class Ask:
    """A finding's reviewer has answered a question about it."""

    finding: str
    question: str
    answer: str
    author: str
    reviewer: str


@dataclass(frozen=True)
class Hand:
    """Findings are handed to the proposer agent, which will leave its answers in the draft."""

    findings: Sequence[str]
    instruction: str = ""
    author: str = PERSON


@dataclass(frozen=True)
class RecordRun:
    """A reproduction or the test command was run, or could not be."""

    finding: str | None  # None for the test command
    run: Run
    round: int  # the session's round when the run began. `run.round` is earlier if it ran on an earlier snapshot


@dataclass(frozen=True)
class RecordComparison:
    """A reproduction was run on the base or with its finding's replacement, or could not be."""

    finding: Finding  # as it was when the run began
    kind: Comparison
    run: Run


@dataclass(frozen=True)
class Extend:
    """A person allows more rounds."""

    rounds: int
    author: str = PERSON
    keeps_waivers: bool = False  # those made at a deadlock would otherwise lapse


@dataclass(frozen=True)
class Inherit:
    """The open round takes on a finding that an earlier review left open."""

    finding: Finding  # the copy, with its place in this round. Its id is new, or that of the same point
    round: int
    choice: AgentChoice  # the session's options, with any proof that the finding needs


@dataclass(frozen=True)
class HandOn:
    """Another session, or a later turn of this one, has inherited a finding."""

    finding: Finding
    heir: Heir


@dataclass(frozen=True)
class ForgetHeirs:
    """A session that inherited findings from this one was deleted, so they stand here again."""

    session_id: str


@dataclass(frozen=True)
class Close:
    """The session is closed for good."""


Note = Ask | Hand | FindingEdit  # these only add to a finding's history
# These are refused once their round is over.
RoundEvent = Propose | Recapture | Review | JoinReadings | Comment | RecordRun | Inherit
Event = (
    RoundEvent
    | Note
    | RecordComparison
    | ChooseAgents
    | SetBudget
    | Decide
    | RecordDiscussion
    | Extend
    | HandOn
    | ForgetHeirs
    | Close
)
