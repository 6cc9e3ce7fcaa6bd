"""Publishing an approved plan as an issue on the repository's forge."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .. import forges
from ..base import limits
from ..base.text import clip, one_line
from ..consensus import documents
from ..consensus.brief import issue_of, read_document
from ..errors import Refusal
from ..forges.forge import Forge, ForgeError
from . import known_secrets


@dataclass(frozen=True)
class Issue:
    """An issue to be published. It holds the plan's text, so that what is approved is what is sent."""

    plan: Path
    forge: Forge
    title: str
    body: str
    number: str | None  # an existing issue whose body is to be replaced

    @property
    def question(self) -> str:
        if self.number:
            return f"Replace the body of {self.forge.name} issue #{self.number} with {self.plan.name}?"
        return f"Create the {self.forge.name} issue “{self.title}”, with {self.plan.name} as its body?"


def prepare_issue(
    plan: Path, folder: Path, title: str | None = None, number: str | None = None, new: bool = False
) -> Issue:
    """Read and check a plan. `folder` is in the repository that will get the issue."""
    forge, body = forges.connect(folder), read_document(plan, "plan")
    if len(body) > limits.ISSUE_CHARS:
        problem = f"{plan} has {len(body):,} characters, and {forge.name} takes {limits.ISSUE_CHARS:,} in an issue."
        raise Refusal("too_large", f"{problem} Shorten it.")
    with _saying_the_plan_is_kept(plan):
        forge.require_client()
    candidates = (title, documents.feature_name([body]), *documents.headings(body), plan.stem)
    title = next(name for name in candidates if name and name.strip() and name != documents.UNKNOWN)
    lines = [(f"line {line_number} of {plan}", line) for line_number, line in enumerate(body.split("\n"), 1)]
    secrets = known_secrets.gather([folder, plan.parent])
    if leak := secrets.describe_first_leak([*lines, (str(plan), body), ("the title", title)]):
        raise Refusal("holds_secret", f"Nothing was published: {leak}. Take it out, and publish again.")
    title = clip(one_line(title.strip()), forge.max_title_chars)
    number = number or issue_of(plan)
    return Issue(plan, forge, title, body, None if new else number)


def publish(issue: Issue) -> str:
    """Send an issue that a person has approved, and return its URL."""
    with _saying_the_plan_is_kept(issue.plan):
        try:
            if issue.number:
                return issue.forge.replace_issue_body(issue.number, issue.body)
            return issue.forge.create_issue(issue.title, issue.body)
        except ForgeError as error:
            raise Refusal("publish_failed", f"{error.message} First check whether the issue arrived.") from None


@contextmanager
def _saying_the_plan_is_kept(plan: Path) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(refusal.code, f"{refusal.message} The plan stays in {plan}.") from None
