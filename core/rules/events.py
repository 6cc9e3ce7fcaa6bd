"""What can happen to a session. An event brings every fact that the rules need, the time too."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from ..model.answer import Answer, NewFinding, Reply
from ..model.finding import LineEdit, Place, Role, Run
from ..model.session import PERSON, AgentChoice
from ..model.source import Snapshot
from ..quotes.evidence import Checked


@dataclass(frozen=True)
class Captured:
    """A new snapshot, and where the findings' code is in it."""

    snapshot: Snapshot
    places: dict[str, Place] = field(default_factory=dict)  # by the finding's id


class PlanOrigin(NamedTuple):
    """Where later rounds read a plan from."""

    path: str | None  # None for a plan that lives in the session alone


@dataclass(frozen=True)
class Propose:
    """The proposer's message, which opens the next round."""

    reply: Reply
    captured: Captured
    round: int  # the round that is being answered
    at: datetime
    plan_origin: PlanOrigin | None = None  # given when the reply brings a plan from somewhere new


@dataclass(frozen=True)
class Recapture:
    """The work was edited between the proposer's message and the reviewer's turn."""

    captured: Captured
    round: int


class ChooseAgents(NamedTuple):
    """A turn is starting. Later turns keep to the flags that it was given."""

    choice: AgentChoice
    reviewer: str
    panel: Sequence[str] = ()  # every reviewer, if that says more than `reviewer` does


@dataclass(frozen=True)
class Review:
    """One reading: a reviewer's answer, with its quotes checked."""

    answer: Answer
    checks: list[Checked]  # one for each new finding
    round: int
    author: str
    at: datetime
    model: str | None = None
    seconds: float | None = None
    could_not_read: bool = False
    dropped: Sequence[str] = ()
    part: int | None = None  # None for an answer from outside a turn, which closes the round


@dataclass(frozen=True)
class JoinReadings:
    """No reading is due any more, since the reviewer that owed the rest was dropped."""

    round: int


@dataclass(frozen=True)
class Decide:
    """A ruling on findings. One for the proposer waives them."""

    winner: Role
    findings: Sequence[str]  # if there are none, every disputed finding
    reason: str
    at: datetime
    defer: bool = False
    author: str = PERSON


@dataclass(frozen=True)
class Ask:
    """A question on a finding, and its reviewer's answer. One that got no answer is not kept."""

    finding: str
    question: str
    answer: str
    author: str
    reviewer: str


@dataclass(frozen=True)
class Comment:
    """A finding of the proposer's side's own, on a line of this round's content."""

    finding: NewFinding
    check: Checked
    round: int
    author: str = PERSON


@dataclass(frozen=True)
class Apply:
    """A finding's replacement was put into the work."""

    finding: str
    edit: LineEdit
    author: str = PERSON


@dataclass(frozen=True)
class Undo:
    """It was taken out again."""

    finding: str
    author: str = PERSON


@dataclass(frozen=True)
class Hand:
    """Findings go to the proposer agent, whose answers will be in the draft."""

    findings: Sequence[str]
    instruction: str = ""
    author: str = PERSON


@dataclass(frozen=True)
class Save:
    """A finding's reproduction was put into the work, as a regression test."""

    finding: str
    author: str = PERSON


@dataclass(frozen=True)
class RecordRun:
    """A claim was run, or could not be."""

    finding: str | None  # None for the test command
    run: Run
    round: int  # the session's, when it began. A run that catches up on an earlier round has that one as its own


@dataclass(frozen=True)
class Extend:
    rounds: int
    author: str = PERSON


@dataclass(frozen=True)
class Close:
    pass


Aside = Ask | Apply | Undo | Hand | Save  # only adds to a finding's history
Event = (
    Propose | Recapture | ChooseAgents | Review | JoinReadings | Decide | Comment | Aside | RecordRun | Extend | Close
)
