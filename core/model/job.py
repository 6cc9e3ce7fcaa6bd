"""The kinds of job, each with what it needs. `core/jobs/` has the code that performs them."""

import hashlib
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from ..base.model import Model
from .finding import Finding, Place
from .session import Session


class SessionJob(Model):
    """A job that belongs to a session."""

    if_unfinished: ClassVar[str] = "This is no verdict, and cost no round."

    session_id: str
    round: int


class ProofSettings(Model):
    """The settings for running reproductions and tests."""

    test: str | None = None
    timeout: float  # for each run
    readable: list[str] = []  # more folders that the sandbox shows
    parallel: int = 1


class ReviewJob(SessionJob):
    """A turn in which the reviewers read a round."""

    role: Literal["reviewer"] = "reviewer"
    parallel: int = 1  # readings that run at once
    proof: ProofSettings | None = None  # None unless the user has asked for it


class ProposeJob(SessionJob):
    """A turn in which an agent answers the findings."""

    role: Literal["proposer"] = "proposer"
    only: list[str] = []  # if findings were handed to the agent, it answers only those, and in the draft
    instruction: str = ""


class QuestionJob(SessionJob):
    """A side job in which a reviewer answers a question about a finding, or about a line."""

    if_unfinished: ClassVar[str] = "Nothing has changed. To run it again, ask again."

    role: Literal["question"] = "question"
    finding: str | None
    place: Place | None = None  # the line, if it is about no finding. Only this job then keeps the answer
    question: str
    author: str
    reviewer: str
    answer: str | None = None

    @property
    def about(self) -> str:
        return self.place.name if self.place else str(self.finding)


class ProveJob(SessionJob):
    """A side job that runs reproductions and tests on the work as it is now. It calls no agent."""

    if_unfinished: ClassVar[str] = "What it had not finished shows nothing."

    role: Literal["prove"] = "prove"
    findings: list[str] = []  # if none is named, it runs the tests and all that are not waived
    proof: ProofSettings
    ran: list[str] = []  # the ids of the findings whose runs it has recorded
    ran_the_tests: bool = False

    def findings_run(self, session: Session) -> list[Finding]:
        return [finding for finding in session.findings if finding.id in self.ran]

    def must_pass(self, finding: Finding) -> bool:
        """Tell whether a finding's result decides the job's. One that does not block does so only if it was named."""
        return finding.blocking or finding.id in self.findings


class ConsensusResult(Model):
    missing_sections: list[str] = []


class ConsensusJob(Model):
    """A job that merges three reports into a plan. The reports and the prompt stay in the files that it names."""

    role: Literal["consensus"] = "consensus"
    folder: Path
    stamp: str  # the time in its files' names
    name: str
    description: str
    issue: str | None = None
    source: Path | None = None  # a combined report that was given
    debate: bool = False  # agents write the three reports first
    template: str | None = None
    web: bool = True
    order: list[str] = []  # of the three reports in the prompt
    result: ConsensusResult = ConsensusResult()
    began_writing: bool = False  # set first, since files and the store can't be written in one step

    @property
    def if_unfinished(self) -> str:
        if self.began_writing:
            return f"It may have written {self.plan_file.name}. If so that is whole, and any earlier plan is beside it."
        return "No plan was written or replaced."

    @property
    def plan_file(self) -> Path:
        return self._file(for_an_issue="consensus", otherwise="consensus-plan")

    @property
    def combined_report_file(self) -> Path:
        return self.source or self._file(for_an_issue="debate", otherwise="debate-report")

    @property
    def prompt_file(self) -> Path:
        return self.folder / f"consensus-prompt-{self.stamp}.md"

    @property
    def raw_answer_file(self) -> Path:
        return self.folder / f"consensus-answer-{self.stamp}.md"

    def report_file(self, role: str) -> Path:
        return self._file(for_an_issue=role, otherwise=f"debate-{role}")

    def unfinished_report_file(self, role: str) -> Path:
        """Return where a debate keeps a report until the end. The name has no time in it, so a rerun finds it."""
        topic = hashlib.sha256(f"{self.issue}\n{self.description}".encode()).hexdigest()[:10]
        return self.folder / f"debate-unfinished-{topic}-{role}.md"

    def _file(self, for_an_issue: str, otherwise: str) -> Path:
        if self.issue:
            return self.folder / f"issue-{self.issue}-{for_an_issue}.md"
        return self.folder / f"{otherwise}-{self.stamp}.md"


Job = Annotated[ReviewJob | ProposeJob | QuestionJob | ProveJob | ConsensusJob, Field(discriminator="role")]
