"""What one consensus run reads and writes, all of it under `.tmp/`."""

import hashlib
import random
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from .. import limits
from ..errors import Refusal
from ..files import read_file, unwritable, write_atomically
from ..model import Model
from ..prompts import guidance
from . import documents

FOLDER = ".tmp"
_PLACEHOLDER = re.compile(r"\{\{(FEATURE_NAME|FEATURE_DESCRIPTION|COMBINED_REPORT)\}\}")


@dataclass
class Brief:
    """What a person asked for, read and checked. Nothing has been written yet."""

    name: str
    description: str
    issue: str | None = None
    reports: dict[str, str] = field(default_factory=dict)  # three, by role
    combined: tuple[Path, str] | None = None  # or one; with neither, agents write the three

    def __post_init__(self) -> None:
        self.name = " ".join(self.name.split())
        limits.check_text("The feature's description", self.name + self.description, limits.PROMPT_CHARS)


class Task(Model):
    """Kept with the turn. The reports and the prompt stay in their files."""

    folder: Path
    stamp: str
    name: str
    description: str
    issue: str | None = None
    source: Path | None = None  # a combined report that was given
    debate: bool = False
    template: str | None = None
    web: bool = True
    order: list[str] = []  # of the three reports in the prompt

    def _named(self, in_issue_mode: str, otherwise: str) -> Path:
        return self.folder / (
            f"issue-{self.issue}-{in_issue_mode}.md" if self.issue else f"{otherwise}-{self.stamp}.md"
        )

    @property
    def plan(self) -> Path:
        return self._named("consensus", "consensus-plan")

    @property
    def report(self) -> Path:
        return self.source or self._named("debate", "debate-report")

    @property
    def prompt(self) -> Path:
        return self.folder / f"consensus-prompt-{self.stamp}.md"

    @property
    def answer(self) -> Path:
        return self.folder / f"consensus-answer-{self.stamp}.md"

    def part(self, role: str) -> Path:
        return self._named(role, f"debate-{role}")

    def unfinished(self, role: str) -> Path:
        """Where a debate keeps a report until its plan is written, and where a rerun finds it."""
        same = hashlib.sha256(f"{self.issue}\n{self.description}".encode()).hexdigest()[:10]
        return self.folder / f"debate-unfinished-{same}-{role}.md"

    def replace(self, path: Path, text: str) -> None:
        """Write a file, and keep what it held beside it."""
        try:
            if path.exists():
                shutil.copy2(path, path.with_name(f"{path.stem}-before-{self.stamp}.md"))
        except OSError as error:
            raise unwritable(path, error) from None
        write_atomically(path, text)


def read_document(path: Path, what: str = "report") -> str:
    """Without the blank lines at its start."""
    text = re.sub(r"\A\s*\n", "", read_file(path, limits.PROMPT_CHARS))
    if not text.strip():
        raise Refusal("bad_input", f"The {what} {path} is empty. Write it first.")
    return text


def issue_of(path: Path) -> str | None:
    match = re.match(r"issue-([0-9]+)-", path.name)
    return match[1] if match else None


def from_arguments(arguments: Sequence[str], cwd: Path = Path()) -> Brief:
    """N or a REPORT, then a NAME and a DESCRIPTION; or three reports."""
    if not 1 <= len(arguments) <= 3:
        raise Refusal("bad_usage", "Give an issue number, one combined report, or three reports.")
    if len(arguments) == 3 and (arguments[1].lower().endswith(".md") or _is_file(cwd / arguments[1])):
        reports = {role: read_document(cwd / name) for role, name in zip(documents.ROLES, arguments, strict=True)}
        name = documents.feature_name(reports.values())
        return Brief(name, name, issue_of(Path(arguments[0])), reports)
    source, name, description, *_ = *arguments, "", ""
    issue = source.removeprefix("#") if re.fullmatch(r"#?[0-9]+", source) else None
    path = cwd / FOLDER / f"issue-{issue}-debate.md" if issue else cwd / source
    text = read_document(path)
    name = name.strip() or documents.feature_name([text])
    return Brief(name, description.strip() or name, issue, combined=(path.absolute(), text))


def _is_file(path: Path) -> bool:
    try:
        return path.exists() and not path.is_dir()
    except (OSError, ValueError):  # a description can be longer than any file's name
        return False


def from_feature(feature: str, issue: int | None = None) -> Brief:
    if not feature.strip():
        raise Refusal("bad_input", "The feature is empty. Say what you want planned.")
    name = documents.feature_name([feature])
    name = feature.strip().partition("\n")[0].lstrip("# ")[:200] if name == documents.UNKNOWN else name
    return Brief(name, feature.strip(), str(issue) if issue else None)


def prompt(task: Task, combined: str) -> str:
    values = {"FEATURE_NAME": task.name, "FEATURE_DESCRIPTION": task.description, "COMBINED_REPORT": combined}
    filled = _PLACEHOLDER.sub(lambda match: values[match[1]], task.template or guidance("consensus"))
    limits.check_text("The prompt, with the reports in it,", filled, limits.PROMPT_CHARS)
    return filled


def shuffled(task: Task, reports: dict[str, str]) -> str:
    return documents.combine(task.name, {role: reports[role] for role in task.order})


def lay_out(brief: Brief, cwd: Path, template: str | None, web: bool) -> Task:
    """Claim a time stamp, and write what can be written before an agent runs."""
    task = Task(
        folder=cwd.absolute() / FOLDER,
        stamp="",
        name=brief.name,
        description=brief.description,
        issue=brief.issue,
        source=brief.combined[0] if brief.combined else None,
        debate=not (brief.reports or brief.combined),
        template=template,
        web=web,
        order=[] if brief.combined else random.sample(list(documents.ROLES), 3),  # judges favour a position
    )
    combined = brief.combined[1] if brief.combined else shuffled(task, brief.reports) if brief.reports else ""
    filled = prompt(task, combined)
    try:
        _claim_stamp(task)
    except OSError as error:
        raise unwritable(task.folder, error) from None
    if brief.reports:
        task.replace(task.report, documents.combine(task.name, brief.reports))
    write_atomically(task.prompt, filled)
    return task


def _claim_stamp(task: Task) -> None:
    if not task.folder.is_dir():
        task.folder.mkdir(exist_ok=True)
        (task.folder / ".gitignore").write_text("*\n")
    moment = datetime.now()
    while True:
        task.stamp = moment.strftime("%Y%m%d-%H%M%S")
        try:
            task.prompt.touch(exist_ok=False)
            return
        except FileExistsError:  # another run has this second
            moment += timedelta(seconds=1)
