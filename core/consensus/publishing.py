"""Turning an approved plan into a GitHub issue, through `gh`."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .. import limits
from ..errors import Refusal
from ..text import clip, one_line
from . import documents
from .task import issue_of, read_document

_PATIENCE_SECONDS = 120
_NO_LOGIN = 4  # see `gh help exit-codes`


@dataclass(frozen=True)
class Issue:
    """What would be published. The body is read before approval, so that what was approved is what is sent."""

    plan: Path
    title: str
    body: str
    number: str | None  # the issue whose body it replaces

    @property
    def question(self) -> str:
        if self.number:
            return f"Replace the body of GitHub issue #{self.number} with {self.plan.name}?"
        return f"Create the GitHub issue “{self.title}”, with {self.plan.name} as its body?"


def prepare(plan: Path, title: str | None = None, number: str | None = None, new: bool = False) -> Issue:
    body = read_document(plan, "plan")
    if len(body) > limits.ISSUE_CHARS:
        raise Refusal(
            "too_large",
            f"{plan} has {len(body):,} characters, and GitHub takes {limits.ISSUE_CHARS:,} in an issue. Shorten it.",
        )
    if not shutil.which("gh"):
        raise Refusal(
            "not_installed",
            f"There is no `gh` on PATH. Install the GitHub CLI, then run `gh auth login`. The plan stays in {plan}.",
        )
    names = (title, documents.feature_name([body]), *documents.headings(body), plan.stem)
    title = next(name for name in names if name and name.strip() and name != documents.UNKNOWN)
    return Issue(plan, clip(one_line(title.strip()), 256), body, None if new else number or issue_of(plan))


def publish(issue: Issue, folder: Path) -> str:
    """Call it only with a person's approval. Returns the issue's URL."""
    action = ["edit", issue.number] if issue.number else ["create", f"--title={issue.title}"]
    stays = f"The plan stays in {issue.plan}."
    try:
        done = subprocess.run(
            ["gh", "issue", *action, "--body-file", "-"],
            cwd=folder,
            env=os.environ | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"},
            input=issue.body.encode(),
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        message = f"`gh` gave no answer in {_PATIENCE_SECONDS} s. Look whether the issue arrived before you try again."
        raise Refusal("publish_failed", f"{message} {stays}") from None
    except OSError as error:
        raise Refusal("publish_failed", f"Can't run `gh`: {error.strerror}. Install it again. {stays}") from None
    said = clip(done.stderr.decode(errors="replace").strip(), 1000)
    if done.returncode == _NO_LOGIN or (done.returncode and "HTTP 401" in said):
        raise Refusal("not_logged_in", f"`gh` is not logged in. Run `gh auth login`, then publish again. {stays}")
    url = re.search(r"https?://\S+", done.stdout.decode(errors="replace"))
    if done.returncode or url is None:
        raise Refusal(
            "publish_failed", f"`gh` failed. Mend what it reports, and publish again. {stays} It said: {said}"
        )
    return url[0]
