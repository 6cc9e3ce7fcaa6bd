"""A turn: one run of a job in a worker, with its progress and what it cost."""

import secrets
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import Field

from ..base import clock
from ..base.model import Model
from ..base.reviewers import Reviewer
from ..base.text import short_series
from ..present import wording
from . import names
from .job import Job, ProposeJob, ProveJob, QuestionJob, SessionJob

ProgressKind = Literal["note", "thought", "command", "retry", "warning"]
ProgressState = Literal["running", "done", "failed"]
ReadingState = Literal["waiting", "running", "done", "failed", "stopped", "kept"]  # "kept" is from an earlier turn


class Usage(Model):
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens


class TurnError(Model):
    code: str
    message: str
    raw_answer: str | None = None


class ReadingRun(Model):
    """How far one reading of a turn has come."""

    reviewer: str
    part: int
    model: str | None = None
    state: ReadingState = "waiting"
    usage: Usage = Usage()

    @property
    def agent(self) -> str:
        return Reviewer.named(self.reviewer).agent

    @property
    def is_in(self) -> bool:
        return self.state in ("done", "kept")


class Turn(Model):
    id: str = Field(default_factory=lambda: secrets.token_hex(6))
    job: Job
    folder: str  # the work tree that it belongs to
    agent: str  # empty for a job that calls none
    model: str | None = None
    effort: str | None = None
    timeout: float  # for each reading, where there are several
    readings: list[ReadingRun] = []
    auto: bool = False  # when it succeeds, it starts the other side's turn
    proving: bool = False  # claims are being run now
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
    def is_question(self) -> bool:
        return isinstance(self.job, QuestionJob)

    @property
    def is_side_job(self) -> bool:
        """It runs beside a session's turns, and is none of them."""
        return isinstance(self.job, QuestionJob | ProveJob)

    @property
    def handed(self) -> list[str]:
        """The findings that it works on, if it was given only some."""
        return self.job.only if isinstance(self.job, ProposeJob) else []

    @property
    def agents(self) -> list[str]:
        """Who it calls, by their names as they were given."""
        return list(dict.fromkeys(run.reviewer for run in self.readings if run.state != "kept")) or [self.agent]

    @property
    def failed_reviewers(self) -> list[str]:
        return list(dict.fromkeys(run.reviewer for run in self.readings if run.state == "failed"))

    @property
    def at_work(self) -> str:
        if self.proving:
            return wording.PROVING
        if self.handed:
            return f"{names.of(self.agent)} is working on {short_series(self.handed)}"
        return "The panel is reviewing" if len(self.agents) > 1 else wording.at_work(self.agents, self.role)

    @property
    def calls(self) -> int:
        """Of its agents, leaving aside retries and a debate's stages."""
        return sum(run.state != "kept" for run in self.readings) if self.readings else 1

    def reading_to_run(self, reviewer: str, part: int) -> int:
        """Its index."""
        seats = [(run.reviewer, run.part) if run.state != "kept" else None for run in self.readings]
        return seats.index((reviewer, part))

    def label(self, run: ReadingRun) -> str:
        """What tells a reading's steps from those of the others. Empty if there are none."""
        parts = max(other.part for other in self.readings)
        is_panel = len({other.reviewer for other in self.readings}) > 1
        if parts == 1:
            return names.of(run.reviewer) if is_panel else ""
        return f"{names.of(run.reviewer) if is_panel else 'part'} {run.part}/{parts}"

    @property
    def running(self) -> bool:
        return self.state == "running"

    @property
    def ended_badly(self) -> bool:
        return self.state in ("failed", "cancelled")

    @property
    def ending(self) -> str:
        """In words, for a turn that ended badly."""
        how = f"failed ({self.error.code})" if self.error else "was cancelled"
        if self._has_posted_its_verdict:
            return f"The verdict stands. Running its reproductions {how}."
        return f"{'The run' if isinstance(self.job, ProveJob) else 'The turn'} {how}. {self.job.if_unfinished}"

    @property
    def _has_posted_its_verdict(self) -> bool:
        """The last reading to come in posts it."""
        return any(run.state == "done" for run in self.readings) and all(run.is_in for run in self.readings)

    @property
    def seconds(self) -> float:
        """For display alone, since the clock may have been set meanwhile."""
        return max(0.0, ((self.ended_at or clock.now()) - self.started_at).total_seconds())


class Progress(NamedTuple):
    """One step that a turn has reported."""

    number: int
    kind: ProgressKind
    text: str
    state: ProgressState = "done"

    @property
    def summary(self) -> str:
        """On one line. A model heads its thoughts in bold, so `**Title**\\nText` becomes `Title: Text`."""
        text = self.text
        if self.kind == "thought":
            text = text.replace("**\n", ": ").replace("**", "")
        return " ".join(text.split())
