"""A turn: one run of a job in a worker, with its progress and what it cost."""

import secrets
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import Field

from ..base import clock
from ..base.agent_table import Reviewer
from ..base.model import Model
from ..base.text import short_series
from . import names
from .job import Job, ProposeJob, ProveJob, QuestionJob, SessionJob

ProgressKind = Literal["note", "thought", "command", "retry", "warning"]
ProgressState = Literal["running", "done", "failed"]
ReadingState = Literal["waiting", "running", "done", "failed", "stopped", "kept"]  # "kept" is from an earlier turn

PROVING = "Proof is running"
OVER_BUDGET = "over_budget"  # an error code
_ACTIVITIES = {"reviewer": "reviewing", "proposer": "answering", "consensus": "planning", "question": "thinking"}


class Usage(Model):
    input_tokens: int = 0  # including the cached ones
    cached_input_tokens: int = 0
    output_tokens: int = 0
    reported_usd: float = 0  # it may cover only some of the calls. `cost_usd` is the total
    priced_tokens: int = 0  # those that `reported_usd` covers. Tokens stored by an earlier release have no price
    unpriced_calls: int = 0  # the calls that have begun, and reported no price

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cost_usd(self) -> float | None:
        """Return the price of all these calls, or None unless an agent reported one for each."""
        if self.unpriced_calls or not self.total or self.priced_tokens != self.total:
            return None
        return round(self.reported_usd, 6)


class TurnError(Model):
    code: str
    message: str
    raw_answer: str | None = None


class ReadingProgress(Model):
    """The state and the token usage of one reading in a turn."""

    reviewer: str
    part: int
    model: str | None = None
    state: ReadingState = "waiting"
    usage: Usage = Usage()
    lost_objections: list[str] = []  # the titles of the blocking findings in its unusable answers

    @property
    def agent(self) -> str:
        return Reviewer.named(self.reviewer).agent

    @property
    def is_finished(self) -> bool:
        """Tell whether the reading has its answer. A reading that failed or was stopped has none."""
        return self.state in ("done", "kept")


class Turn(Model):
    id: str = Field(default_factory=lambda: secrets.token_hex(6))
    job: Job
    folder: str  # the work tree that it belongs to
    agent: str  # empty for a job that calls none
    model: str | None = None
    effort: str | None = None
    timeout: float  # for each reading, where there are several
    readings: list[ReadingProgress] = []
    auto: bool = False  # when it succeeds, it starts the other side's turn
    proving: bool = False  # reproductions or tests are being run now
    state: Literal["running", "succeeded", "failed", "cancelled"] = "running"
    pid: int | None = None
    error: TurnError | None = None
    usage: Usage = Usage()
    started_at: datetime = Field(default_factory=clock.now)
    ended_at: datetime | None = None

    @property
    def role(self) -> str:
        return self.job.role

    @property
    def session_id(self) -> str | None:
        return self.job.session_id if isinstance(self.job, SessionJob) else None

    @property
    def round(self) -> int | None:
        return self.job.round if isinstance(self.job, SessionJob) else None

    @property
    def is_side_job(self) -> bool:
        """Tell whether this is a question or a run of `prove`. Those make no move, and run beside a session's turns."""
        return isinstance(self.job, QuestionJob | ProveJob)

    @property
    def handed(self) -> list[str]:
        """List the findings that the proposer agent works on, if it was handed only some."""
        return self.job.only if isinstance(self.job, ProposeJob) else []

    @property
    def agents(self) -> list[str]:
        """List the agents that the turn calls, by the names that they were given."""
        reviewers = [reading.reviewer for reading in self.readings if reading.state != "kept"]
        return list(dict.fromkeys(reviewers or [self.agent]))

    @property
    def failed_reviewers(self) -> list[str]:
        return list(dict.fromkeys(reading.reviewer for reading in self.readings if reading.state == "failed"))

    @property
    def activity(self) -> str:
        return _ACTIVITIES[self.role]

    @property
    def at_work(self) -> str:
        """Say who is doing what, such as "Codex is reviewing"."""
        if self.proving:
            return PROVING
        if self.handed:
            return f"{names.title(self.agent)} is working on {short_series(self.handed)}"
        if len(self.agents) > 1:
            return "The panel is reviewing"
        return f"{names.titles(self.agents)} is {self.activity}"

    @property
    def calls(self) -> int:
        """Count the calls of agents that the turn makes, without retries or a debate's stages."""
        return sum(reading.state != "kept" for reading in self.readings) if self.readings else 1

    def reading_to_run(self, reviewer: str, part: int) -> int:
        """Return the index of a reading that this turn is to run."""
        return next(
            index
            for index, reading in enumerate(self.readings)
            if (reading.reviewer, reading.part) == (reviewer, part) and reading.state != "kept"
        )

    def label(self, reading: ReadingProgress) -> str:
        """Return the label that tells a reading's steps from those of the others, or nothing if it is the only one."""
        parts = max(other.part for other in self.readings)
        is_panel = len({other.reviewer for other in self.readings}) > 1
        if parts == 1:
            return names.title(reading.reviewer) if is_panel else ""
        name = names.title(reading.reviewer) if is_panel else "part"
        return f"{name} {reading.part}/{parts}"

    @property
    def running(self) -> bool:
        return self.state == "running"

    @property
    def ended_badly(self) -> bool:
        return self.state in ("failed", "cancelled")

    @property
    def is_over_budget(self) -> bool:
        return self.error is not None and self.error.code == OVER_BUDGET

    @property
    def ending(self) -> str:
        """Say how a turn that failed or was cancelled ended, and what that means for the session."""
        how = f"failed ({self.error.code})" if self.error else "was cancelled"
        if self.is_over_budget:
            how = f"stopped at the token budget ({OVER_BUDGET})"
        # The last reading to come in posts the verdict.
        has_read = any(reading.state == "done" for reading in self.readings)
        if has_read and all(reading.is_finished for reading in self.readings):
            return f"The verdict stands. Running its reproductions {how}."
        what = "The run" if isinstance(self.job, ProveJob) else "The turn"
        return f"{what} {how}. {self.job.if_unfinished}"

    @property
    def seconds(self) -> float:
        """Return how long the turn has run. Use it only for display, since the clock may have been set meanwhile."""
        return max(0.0, ((self.ended_at or clock.now()) - self.started_at).total_seconds())


class Progress(NamedTuple):
    """One step that a turn has reported."""

    number: int
    kind: ProgressKind
    text: str
    state: ProgressState = "done"

    @property
    def summary(self) -> str:
        """Return the text on one line. A thought's bold heading, `**Title**\\nText`, becomes `Title: Text`."""
        text = self.text
        if self.kind == "thought":
            text = text.replace("**\n", ": ").replace("**", "")
        return " ".join(text.split())
