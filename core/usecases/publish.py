"""Turning an approved plan into a GitHub issue."""

from dataclasses import dataclass
from pathlib import Path

from ..base import limits
from ..base.text import clip, one_line
from ..consensus import documents
from ..consensus.brief import issue_of, read_document
from ..errors import Refusal
from ..forges import issues
from . import known_secrets

_TITLE_CHARS = 256  # GitHub's own limit


@dataclass(frozen=True)
class Issue:
    """What would be published. The body is read before approval, so that what was approved is what is sent."""

    plan: Path
    folder: Path
    title: str
    body: str
    number: str | None  # the issue whose body it replaces

    @property
    def question(self) -> str:
        if self.number:
            return f"Replace the body of GitHub issue #{self.number} with {self.plan.name}?"
        return f"Create the GitHub issue “{self.title}”, with {self.plan.name} as its body?"


def prepare_issue(
    plan: Path, folder: Path, title: str | None = None, number: str | None = None, new: bool = False
) -> Issue:
    """Read and check the plan. `folder` is in the repository that gets the issue."""
    body = read_document(plan, "plan")
    if len(body) > limits.ISSUE_CHARS:
        raise Refusal(
            "too_large",
            f"{plan} has {len(body):,} characters, and GitHub takes {limits.ISSUE_CHARS:,} in an issue. Shorten it.",
        )
    issues.require_gh(_reassurance(plan))
    candidates = (title, documents.feature_name([body]), *documents.headings(body), plan.stem)
    title = next(name for name in candidates if name and name.strip() and name != documents.UNKNOWN)
    _refuse_secrets(plan, folder, title, body)
    number = number or issue_of(plan)
    return Issue(plan, folder, clip(one_line(title.strip()), _TITLE_CHARS), body, None if new else number)


def _refuse_secrets(plan: Path, folder: Path, title: str, body: str) -> None:
    lines = [(f"line {number} of {plan}", line) for number, line in enumerate(body.split("\n"), 1)]
    known = known_secrets.gather([folder, plan.parent])
    if leak := known.describe_first_leak([*lines, (str(plan), body), ("the title", title)]):
        raise Refusal("holds_secret", f"Nothing was published: {leak}. Take it out, and publish again.")


def publish(issue: Issue) -> str:
    """Call it only with a person's approval. Returns the issue's URL."""
    if issue.number:
        return issues.replace_body(issue.number, issue.body, issue.folder, _reassurance(issue.plan))
    return issues.create(issue.title, issue.body, issue.folder, _reassurance(issue.plan))


def _reassurance(plan: Path) -> str:
    return f"The plan stays in {plan}."
