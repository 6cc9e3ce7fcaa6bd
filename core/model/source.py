"""What a session reviews: the source that its content comes from, and the snapshot that each round judges."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from ..base import limits
from ..base.model import Model
from .spec import Spec

Kind = Literal["code", "plan"]
LocalCodeKind = Literal["worktree", "staged", "commit", "range"]
SourceKind = Literal[LocalCodeKind, "pull_request", "plan"]
# For each agent, the files that its own settings keep from it, as the lines of a .gitignore.
DenyRules = Mapping[str, Sequence[str]]

TEAM = "team"  # the author of a glob in the repository's own settings file
# Git's id for a tree with no files, in SHA-1 and in SHA-256. It is the base of a review of the whole tree.
EMPTY_TREES = (
    "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
)


class PullRequest(Model):
    host: str
    repository: str  # OWNER/NAME of the repository that it is to be merged into
    number: int
    url: str


class _Change(Model):
    """The fields that every source of code has: a base to compare with, and perhaps a limit to some paths."""

    base_ref: str | None = None
    base_branch: str | None = None  # the full name of the branch that the base follows
    paths: list[str] = []  # the files and folders that the review is limited to, from the root


class LocalSource(_Change):
    """A change in the user's own repository: its work tree, what is staged, one commit or a range of commits."""

    kind: LocalCodeKind = "worktree"


class PullRequestSource(_Change):
    kind: Literal["pull_request"] = "pull_request"
    pull_request: PullRequest


class PlanSource(Model):
    kind: Literal["plan"] = "plan"
    path: str | None = None  # the file that each round reads again, or None if the text lives in the session alone


Source = Annotated[LocalSource | PullRequestSource | PlanSource, Field(discriminator="kind")]


class Exclusions(NamedTuple):
    """Everything that keeps a file out of a patch."""

    globs: Sequence[str] = ()
    denied: DenyRules = {}
    paths: Sequence[str] = ()  # if there are any, everything outside these files and folders is excluded
    rules_commit: str | None = None  # the commit whose .gitattributes say what is generated, or kept in Git LFS

    def is_within_paths(self, path: str) -> bool:
        return not self.paths or any(path == chosen or path.startswith(f"{chosen}/") for chosen in self.paths)


class Subject(Model):
    """The work under review: its source, its repository, its spec, and the files that are excluded.

    `Session` inherits these fields. They are apart so that they can be shown before a session exists.
    """

    source: Source
    repo_root: str
    git_dir: str | None = None  # git's common directory, which all work trees of a repository share
    branch: str | None = None  # the branch that was checked out for the latest round
    branch_creation: str | None = None  # tells that branch from an earlier or later one of the same name
    excluded_by: dict[str, str] = {}  # each excluded glob with its author: a person, an agent or TEAM
    denied: dict[str, list[str]] = {}
    rules_commit: str | None = None  # where the repository's own rules were read, out of the change's reach
    ignored_settings: list[str] = []  # a notice for each entry of the team's file that does not apply
    spec: Spec | None = None
    review_arguments: list[str] | None = None  # what selects this work in `negotiator review`, if anything can

    @property
    def kind(self) -> Kind:
        return "plan" if isinstance(self.source, PlanSource) else "code"

    @property
    def plan_path(self) -> str | None:
        return self.source.path if isinstance(self.source, PlanSource) else None

    @property
    def pull_request(self) -> PullRequest | None:
        return self.source.pull_request if isinstance(self.source, PullRequestSource) else None

    @property
    def base_ref(self) -> str | None:
        return None if isinstance(self.source, PlanSource) else self.source.base_ref

    @property
    def base_branch(self) -> str | None:
        return None if isinstance(self.source, PlanSource) else self.source.base_branch

    @property
    def paths(self) -> list[str]:
        return [] if isinstance(self.source, PlanSource) else self.source.paths

    @property
    def exclude(self) -> list[str]:
        return list(self.excluded_by)

    @property
    def exclusions(self) -> Exclusions:
        return Exclusions(self.exclude, self.denied, self.paths, self.rules_commit)

    def brings_a_new_spec_to(self, earlier: "Subject") -> bool:
        """Tell whether this has a spec that an earlier review does not check, so that it needs a session of its own."""
        return self.spec is not None and (earlier.spec is None or earlier.spec.text != self.spec.text)

    @property
    def takes_another_head(self) -> bool:
        """Tell whether a reply may name the commit that the next round reads."""
        return self.source.kind in ("commit", "range")

    @property
    def judges_uncommitted_work(self) -> bool:
        """Tell whether the rounds read the user's own work tree, or what is staged in it."""
        return self.source.kind in ("worktree", "staged")

    @property
    def judges_commits(self) -> bool:
        """Tell whether the rounds read commits, so that an edit of the work tree is not yet a fix."""
        return self.source.kind in ("commit", "range", "pull_request")


def name_of_commits(subject: Subject) -> str:
    """Name the kind of source in a sentence, for a source that judges commits."""
    return {"commit": "a commit", "range": "a range of commits"}.get(subject.source.kind, "a pull request")


def how_to_fix(subject: Subject) -> str | None:
    """Say what a fix needs, beyond an edit of the work tree, before the next round can see it."""
    if subject.source.kind == "staged":
        return "A fix must be staged."
    if subject.pull_request:
        return "A fix must be pushed."
    return "A fix must be committed." if subject.judges_commits else None


# A round's patch is divided into parts, each of which fits in one prompt. `diff/parts.py` cuts them.

Span = Literal["whole", "since"]  # a patch against the base, or against the round before


class PartLimits(NamedTuple):
    part_size: int = limits.DEFAULT_PART_CHARS
    max_parts: int = limits.DEFAULT_PARTS


class Piece(NamedTuple):
    """The rows from `start` up to `stop` of one file's patch."""

    span: Span
    path: str
    start: int
    stop: int
    line: int = 1  # the line of the new file at which the piece begins


Part = list[Piece]


class Division(Model):
    """The parts of one round's patch."""

    limits: PartLimits
    parts: list[Part]  # at least one, which may be empty
    needed: int  # how many parts there would be without `max_parts`

    @property
    def max_parts_to_suggest(self) -> int:
        """Return enough parts for all of the change, or else the most that are allowed."""
        return min(self.needed, limits.PARTS)


# Why a file was skipped. Code branches on this; `Skipped.reason` is only for display.
SkipKind = Literal[
    "secret",
    "too_large",
    "kept_local",  # git is told to ignore its edits
    "dirty_submodule",
    "nested_repository",
    "not_a_file",
    "unreadable",
    "only_a_pointer",  # its patch changes a Git LFS pointer, and not the content
    "long_line",  # only in rounds that release 0.2 stored
    "other",
]


# A round can have thousands, and a `Model` takes ten times the memory.
@dataclass(frozen=True, slots=True)
class Skipped:
    """A changed file that a round did not show to its reviewers."""

    path: str
    reason: str
    kind: SkipKind = "other"
    files: int = 1  # more where `path` is a folder that stands for very many
    unshown_from: int | None = None  # if a later round can show the file: the row of its patch to go on from

    @property
    def withholds_its_patch(self) -> bool:
        """Tell whether the reviewer did not judge the file's patch, even if the round has one stored."""
        return self.unshown_from is not None or self.kind in ("only_a_pointer", "long_line")


class SkipReason(NamedTuple):
    """A reason to skip a file. `for_file` turns it into a `Skipped` entry."""

    text: str
    kind: SkipKind = "other"

    def for_file(self, path: str) -> Skipped:
        return Skipped(path=path, reason=self.text, kind=self.kind)


def not_shown(parts: Iterable[Part], why: str) -> list[Skipped]:
    """List as skipped the files of parts that no reviewer is given."""
    first_rows: dict[str, int] = {}
    for part in parts:
        for piece in part:
            # The next round has another "since" patch, so such a file is taken up from the start of its whole patch.
            first_rows.setdefault(piece.path, piece.start if piece.span == "whole" else 0)
    return [
        Skipped(path=path, reason=f"{'partly' if row else 'not'} shown: {why}", unshown_from=row)
        for path, row in first_rows.items()
    ]


def branch_under_review(subject: Subject, snapshot: "Snapshot") -> str | None:
    """Name the branch whose work is reviewed. For commits and pull requests it need not be the one checked out."""
    if subject.pull_request:
        return subject.pull_request.url
    if not subject.judges_commits:
        return subject.branch
    name = (snapshot.head_ref or "").removesuffix(snapshot.steps_back).removeprefix("refs/heads/")
    return None if name in ("HEAD", "@") else name


def files_in(skipped: Iterable[Skipped]) -> int:
    return sum(entry.files for entry in skipped)


class Size(Model):
    files: int = 0
    additions: int = 0
    deletions: int = 0


class Snapshot(Model):
    """A description of the exact content that one round judged. The content itself is in the store."""

    digest: str  # a git tree's id, or a hash of the plan
    base_commit: str | None = None
    head: str | None = None  # the commit that was judged, or that the work was on top of
    head_ref: str | None = None  # the name of that commit, which the next round reads again
    title: str = ""  # a commit's subject line, or a pull request's title
    description: str = ""  # a pull request's body
    paths_digest: str | None = None  # a hash of the files under the source's paths, if it has any
    whole: Size = Size()
    since: Size | None = None  # against the round before
    skipped: list[Skipped] = []
    division: Division | None = None  # None if no patch was put in the prompt: for a plan, and in release 0.1

    @property
    def work_digest(self) -> str:
        """Return a digest that is the same in two rounds if nothing under review has changed."""
        return self.paths_digest or self.digest

    @property
    def steps_back(self) -> str:
        """Return the end of `head_ref` that leads from a branch to an earlier commit, such as "~1"."""
        return re.sub("^[^~^]*", "", self.head_ref or "")

    def is_new_after(self, last: "Snapshot") -> bool:
        """Tell whether there is anything to review since `last`. A new base can add lines to an unchanged tree."""
        return self.work_digest != last.work_digest or bool(self.since and self.since.files)

    @property
    def parts(self) -> list[Part]:
        return self.division.parts if self.division else [[]]

    @property
    def unshown(self) -> list[Skipped]:
        """List the files that the prompts had no room for."""
        return [entry for entry in self.skipped if entry.unshown_from is not None]
