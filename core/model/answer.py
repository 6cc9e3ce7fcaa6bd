"""What each side says. `Answer` and its parts are sent to agents as a JSON schema, descriptions included."""

from typing import Literal, NamedTuple

from pydantic import Field

from ..base.model import Model
from .finding import Reproduction, Severity
from .session import PERSON, Disposition, Response, Verdict


class Ruling(Model):
    finding: str = Field(description="The id of an earlier finding, such as F1.")
    ruling: Literal["resolved", "withdrawn", "upheld"]
    reason: str = Field(description="What you saw in the code, or why the argument does or does not hold.")


class NewFinding(Model):
    severity: Severity
    title: str = Field(description="One line that states the fault.")
    body: str = Field(description="Markdown. The concrete scenario that fails, and what it costs.")
    file: str | None = Field(default=None, description="Relative to the repository. Null for the plan.")
    line: int | None = Field(default=None, description="Where the quote starts.")
    quote: str | None = Field(default=None, description="The offending text, copied exactly.")
    suggestion: str | None = Field(default=None, description="The smallest fix, if you know it.")
    replacement: str | None = Field(
        default=None, description="Exact code to put in place of the quote, never advice. Empty deletes it. Else null."
    )
    reproduction: Reproduction | None = Field(default=None, description="Only if your brief asks for them. Else null.")


class Answer(Model):
    verdict: Verdict
    summary: str = Field(description="Markdown. Your position in this round.")
    rulings: list[Ruling] = Field(default=[], description="Your rulings on earlier findings.")
    findings: list[NewFinding] = Field(default=[], description="New findings only.")


class Reply(Model):
    """The proposer's message. Without a disposition, it follows from the responses."""

    body: str = ""
    disposition: Disposition | None = None
    responses: list[Response] = []
    author: str = PERSON

    @property
    def stance(self) -> Disposition | None:
        if self.disposition or not self.responses:
            return self.disposition
        kinds = {response.disposition for response in self.responses}
        if len(kinds) > 1:
            return "mixed"
        return "revised" if "fixed" in kinds else "pushback"


class CompletedReply(NamedTuple):
    """A reply with the answers that a pull request's threads gave it."""

    reply: Reply
    cautions: list[str]
