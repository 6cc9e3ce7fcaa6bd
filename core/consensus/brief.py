"""Reading and checking the input of a consensus run. Nothing is written here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..base import limits
from ..base.files import read_file
from ..errors import Refusal
from . import documents

FOLDER = ".tmp"


class CombinedReport(NamedTuple):
    path: Path
    text: str


@dataclass
class Brief:
    """The feature to plan, with any reports about it. Without reports, agents debate it first."""

    name: str
    description: str
    issue: str | None = None
    reports: dict[str, str] = field(default_factory=dict)  # three separate reports, by role
    combined: CombinedReport | None = None  # or one file that holds all three

    def __post_init__(self) -> None:
        self.name = " ".join(self.name.split())
        limits.check_text("The feature's description", self.name + self.description, limits.PROMPT_CHARS)

    @property
    def needs_debate(self) -> bool:
        return not (self.reports or self.combined)

    @property
    def agent_runs(self) -> int:
        return len(documents.ROLES) + 1 if self.needs_debate else 1


def from_feature(feature: str, issue: int | None = None) -> Brief:
    description = feature.strip()
    if not description:
        raise Refusal("bad_input", "The feature is empty. Say what you want planned.")
    name = documents.feature_name([feature])
    if name == documents.UNKNOWN:
        first_line = description.partition("\n")[0]
        name = first_line.lstrip("# ")[:200]
    return Brief(name, description, str(issue) if issue else None)


def from_reports(reports: dict[str, str], issue: str | None = None) -> Brief:
    name = documents.feature_name(reports.values())
    return Brief(name, name, issue, reports)


def from_arguments(arguments: Sequence[str], cwd: Path = Path()) -> Brief:
    """Read either three reports, or an issue number or combined report with an optional name and description."""
    if not 1 <= len(arguments) <= 3:
        raise Refusal("bad_usage", "Give an issue number, one combined report, or three reports.")
    if len(arguments) == 3 and (arguments[1].lower().endswith(".md") or _is_file(cwd / arguments[1])):
        reports = {role: read_document(cwd / name) for role, name in zip(documents.ROLES, arguments, strict=True)}
        return from_reports(reports, issue_of(Path(arguments[0])))
    return _from_combined_report(cwd, *arguments)


def _from_combined_report(cwd: Path, issue_or_path: str, name: str = "", description: str = "") -> Brief:
    issue = issue_or_path.removeprefix("#") if re.fullmatch(r"#?[0-9]+", issue_or_path) else None
    path = cwd / FOLDER / f"issue-{issue}-debate.md" if issue else cwd / issue_or_path
    text = read_document(path)
    name = name.strip() or documents.feature_name([text])
    return Brief(name, description.strip() or name, issue, combined=CombinedReport(path.absolute(), text))


def _is_file(path: Path) -> bool:
    try:
        return path.exists() and not path.is_dir()
    except (OSError, ValueError):  # a description can be longer than any file's name
        return False


def read_document(path: Path, what: str = "report") -> str:
    """Read a report, prompt or plan without its leading blank lines. Refuse an empty file."""
    text = re.sub(r"\A\s*\n", "", read_file(path, limits.PROMPT_CHARS))
    if not text.strip():
        raise Refusal("bad_input", f"The {what} {path} is empty. Write it first.")
    return text


def issue_of(path: Path) -> str | None:
    """Return the number in a file name such as `issue-12-debate.md`."""
    match = re.match(r"issue-([0-9]+)-", path.name)
    return match[1] if match else None
