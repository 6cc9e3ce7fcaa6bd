"""What each side sends: a reviewer's `Answer`, and the proposer's `Reply`.

Agents get `Answer` and `AgentReply` as JSON schemas, which include the descriptions and any docstring.
"""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ..base.model import Model
from .finding import PERSON, Reproduction, Severity
from .guide import Group, usable_groups
from .round import Disposition, Response, Verdict
from .spec import RequirementState


class Ruling(Model):
    finding: str = Field(description="The id of an earlier finding, such as F1.")
    ruling: Literal["resolved", "withdrawn", "upheld"]
    reason: str = Field(description="What you saw in the code, or why the argument does or does not hold.")


def _reason_or_none(value: object) -> str | None:
    """Return the reason, or None for a placeholder or a non-string. Those must not make the whole answer unusable."""
    if not isinstance(value, str) or value.lower().strip().strip(".-") in ("", "null", "none", "n/a"):
        return None
    return value.strip()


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
    why_no_reproduction: Annotated[str | None, BeforeValidator(_reason_or_none)] = Field(
        default=None, description="One sentence, if your brief asks for a reproduction and you give none. Else null."
    )

    @model_validator(mode="after")
    def _keep_the_script_or_the_reason(self) -> Self:
        if self.why_no_reproduction and self.reproduction:
            if self.reproduction.command.strip():
                self.why_no_reproduction = None
            else:  # a model may fill in every field with nothing, where it means null
                self.reproduction = None
        return self


PROOF_FIELDS = {"reproduction", "why_no_reproduction"}  # a reviewer's schema has them only if proof is on


class ReportedRequirement(Model):
    quote: str = Field(description="From the spec, copied exactly.")
    state: Annotated[RequirementState, BeforeValidator(lambda state: str(state).strip().lower())]
    file: str | None = Field(default=None, description="Where it is met, or would belong. Null for the plan.")
    line: int | None = None
    note: Annotated[str, BeforeValidator(lambda note: note or "")] = Field(default="", description="One sentence.")


class Answer(Model):
    verdict: Verdict
    summary: str = Field(description="Markdown. Your position in this round.")
    rulings: list[Ruling] = Field(default=[], description="Your rulings on earlier findings.")
    findings: list[NewFinding] = Field(default=[], description="New findings only.")
    requirements: Annotated[list[ReportedRequirement], BeforeValidator(lambda given: given or [])] = []
    guide: Annotated[list[Group], BeforeValidator(usable_groups)] = []


class Reply(Model):
    """The message with which the proposer answers a round."""

    body: str = ""
    disposition: Disposition | None = None
    responses: list[Response] = []
    author: str = PERSON

    @property
    def stance(self) -> Disposition | None:
        """Return the disposition that was given or, without one, the one that follows from the responses."""
        kinds = {response.disposition for response in self.responses} - {"replied"}
        if self.disposition or not kinds:
            return self.disposition
        if len(kinds) > 1:
            return "mixed"
        return "revised" if "fixed" in kinds else "pushback"


class AgentResponse(Model):
    """The proposer's answer to one finding."""

    finding: str
    disposition: Literal["fixed", "pushback"]
    note: str = ""

    def as_response(self) -> Response:
        return Response(finding=self.finding, disposition=self.disposition, note=self.note)


class AgentReply(Model):
    summary: str = Field(description="Markdown. What you changed and what you dispute, for the reviewer.")
    responses: list[AgentResponse] = Field(description="One for every open finding.")
    plan: str | None = Field(default=None, description="In a plan review, the whole revised plan. Otherwise null.")
