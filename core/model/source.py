"""How a round's patch is divided into parts, each of which fits in one prompt. `core/diff/parts.py` cuts them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from ..base import limits
from ..base.model import Model

Span = Literal["whole", "since"]  # against the base, or against the round before


class PartLimits(NamedTuple):
    part_size: int = limits.DEFAULT_PART_CHARS
    max_parts: int = limits.DEFAULT_PARTS


class Piece(NamedTuple):
    """Rows `start` up to `stop` of one file's patch."""

    span: Span
    path: str
    start: int
    stop: int
    line: int = 1  # where it takes up the file, on the new side


Part = list[Piece]


class Division(Model):
    limits: PartLimits
    parts: list[Part]  # at least one, which may be empty
    needed: int  # how many there would be with no `max_parts`

    @property
    def max_parts_to_suggest(self) -> int:
        """Enough for all of the change, if that many are allowed."""
        return min(self.needed, limits.PARTS)


# What a session is about: where its content comes from, and what each round judged of it. Both are stored.


Kind = Literal["code", "plan"]
CodeSource = Literal["worktree", "staged", "commit", "range", "pull_request"]
SourceKind = Literal[CodeSource, "plan"]
DenyRules = Mapping[str, Sequence[str]]  # by agent: what its own settings keep from it, as the lines of a .gitignore

TEAM = "team"  # the author of a glob in the repository's own settings file


# What the code needs to know of the reason that a file was skipped. The sentence beside it is only for people.
SkipKind = Literal[
    "secret",
    "too_large",
    "kept_local",  # git is told to ignore its edits
    "only_a_pointer",  # its patch changes a Git LFS pointer, and not the content
    "long_line",  # only in rounds that release 0.2 stored
    "other",
]


class Skipped(Model):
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
    """Why a file is skipped, before it is known which file."""

    text: str
    kind: SkipKind = "other"

    def for_file(self, path: str) -> Skipped:
        return Skipped(path=path, reason=self.text, kind=self.kind)


def not_shown(parts: Iterable[Part], why: str) -> list[Skipped]:
    """The files of parts that no reviewer is given."""
    first_rows: dict[str, int] = {}
    for piece in (piece for part in parts for piece in part):
        # The next round's `since` is another patch, so it goes on in the whole one, from its start.
        first_rows.setdefault(piece.path, piece.start if piece.span == "whole" else 0)
    return [
        Skipped(path=path, reason=f"{'partly' if row else 'not'} shown: {why}", unshown_from=row)
        for path, row in first_rows.items()
    ]


def files_in(skipped: Iterable[Skipped]) -> int:
    return sum(entry.files for entry in skipped)


class Size(Model):
    files: int = 0
    additions: int = 0
    deletions: int = 0


class Snapshot(Model):
    """What one round judged. The content itself is in the store."""

    digest: str  # a git tree id, or a hash of the plan
    base_commit: str | None = None
    head: str | None = None  # the commit that was judged, or that the work stood on
    head_ref: str | None = None  # what named that commit, and what the next round reads
    title: str = ""  # a commit's subject line, or a pull request's title
    description: str = ""  # a pull request's body
    paths_digest: str | None = None  # of the files under the session's paths, if it has any
    whole: Size = Size()
    since: Size | None = None  # against the round before
    skipped: list[Skipped] = []
    division: Division | None = None  # a plan has none, and nor has what release 0.1 stored

    @property
    def work_digest(self) -> str:
        """It is the same in two rounds if nothing under review has changed."""
        return self.paths_digest or self.digest

    def is_new_after(self, last: "Snapshot") -> bool:
        """Another base can bring in lines, though the files are the same."""
        return self.work_digest != last.work_digest or bool(self.since and self.since.files)

    @property
    def parts(self) -> list[Part]:
        return self.division.parts if self.division else [[]]

    @property
    def unshown(self) -> list[Skipped]:
        """The files that there was no room for."""
        return [entry for entry in self.skipped if entry.unshown_from is not None]


class Exclusions(NamedTuple):
    """What is kept out of a patch."""

    globs: Sequence[str] = ()  # the user's
    denied: DenyRules = {}
    paths: Sequence[str] = ()  # if there are any, all but these files and folders
    rules_commit: str | None = None  # whose .gitattributes say what is generated, or kept in Git LFS

    def is_within_paths(self, path: str) -> bool:
        return not self.paths or any(path == chosen or path.startswith(f"{chosen}/") for chosen in self.paths)


class PullRequest(Model):
    host: str
    repository: str  # OWNER/NAME of its base, for a fork's too
    number: int
    url: str


class Subject(Model):
    """What is under review, and where it lives."""

    kind: Kind
    repo_root: str
    git_dir: str | None = None  # shared by the work trees of one repository
    branch: str | None = None  # the one that was checked out at the start
    code_source: CodeSource = "worktree"  # read it through `source`
    paths: list[str] = []  # the files and folders that it is limited to, from the root
    pull_request: PullRequest | None = None
    base_ref: str | None = None
    base_branch: str | None = None  # the full name of the branch that the base follows
    plan_path: str | None = None
    exclude: list[str] = []
    excluded_by: dict[str, str] = {}  # for each glob: a person, an agent or TEAM. Earlier releases did not record it
    rules_commit: str | None = None  # where the repository's own rules were read, out of the change's reach
    denied: dict[str, list[str]] = {}
    ignored_settings: list[str] = []  # a notice for each thing in the team's file that does not apply

    @property
    def exclusions(self) -> Exclusions:
        return Exclusions(self.exclude, self.denied, self.paths, self.rules_commit)

    @property
    def source(self) -> SourceKind:
        """Where each round's content comes from. `kind` says only whether that is code or a document."""
        return "plan" if self.kind == "plan" else self.code_source

    @property
    def takes_another_head(self) -> bool:
        """Whether a reply may name the commit that the next round reads."""
        return self.source in ("commit", "range")

    @property
    def judges_commits(self) -> bool:
        """If so, no edit of the work tree is a fix."""
        return self.source in ("commit", "range", "pull_request")
