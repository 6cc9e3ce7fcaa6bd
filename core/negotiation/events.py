"""What can happen to a session. An event brings every fact that the rules need, the time too."""

from dataclasses import dataclass, field
from datetime import datetime

from .answer import Answer, Reply
from .evidence import Checked
from .session import Place, Role, Snapshot


@dataclass(frozen=True)
class Captured:
    """A new snapshot, and where the findings' code is in it."""

    snapshot: Snapshot
    places: dict[str, Place] = field(default_factory=dict)


@dataclass(frozen=True)
class Propose:
    reply: Reply
    captured: Captured
    round: int  # the round that is being answered
    at: datetime


@dataclass(frozen=True)
class Recapture:
    """The work was edited between the proposer's message and the reviewer's turn."""

    captured: Captured
    round: int


@dataclass(frozen=True)
class Review:
    answer: Answer
    checks: list[Checked]  # one for each new finding
    round: int
    author: str
    at: datetime
    model: str | None = None
    seconds: float | None = None
    tree_moved: bool = False


@dataclass(frozen=True)
class Decide:
    winner: Role
    finding: str | None  # None is every disputed finding
    reason: str
    at: datetime


@dataclass(frozen=True)
class Extend:
    rounds: int


@dataclass(frozen=True)
class Close:
    pass


Event = Propose | Recapture | Review | Decide | Extend | Close
