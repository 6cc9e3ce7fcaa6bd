"""The part of a brief that says what is under review, and where an agent finds more of it."""

from dataclasses import dataclass, field
from pathlib import Path

from ..base.access import Access
from ..base.text import clip, fenced, one_line
from ..diff.changes import FileChange, Span
from ..git.review_rules import RuleFile
from ..negotiation import wording
from ..negotiation.session import Session

_NAME_CHARS = 300
_FILE_LIST_CHARS, _SKIPPED_LIST_CHARS = 50_000, 5_000
_WHAT = {
    "worktree": "the work tree, with uncommitted and untracked files,",
    "staged": "what is staged,",
    "commit": "the commit {head},",
    "range": "the commits up to {head},",
    "pull_request": "a pull request, at {head},",
}
_LEGEND = "Each line starts with its number: the old one for a `-` line, and the present one for any other."


@dataclass
class Attachments:
    """What a prompt holds or names of the work under review."""

    folder: Path  # the checkout that the agent works in
    access: Access = field(default_factory=Access)
    rules: list[RuleFile] = field(default_factory=list)
    plan: str | None = None
    patches: dict[Span, Path] = field(default_factory=dict)
    files: dict[Span, list[FileChange]] = field(default_factory=dict)
    index: Path | None = None  # lists a patch for each file, where the whole is long
    old_files: Path | None = None  # holds the changed files as they were at the base
    commits: list[str] = field(default_factory=list)  # their messages
    record: Path | None = None  # holds all that has been said, for a prompt that can't


def overview(session: Session, attachments: Attachments) -> str:
    """The same for every reading of a round."""
    snapshot = session.snapshot
    if attachments.plan is not None:
        paragraphs = ["## The plan", fenced(attachments.plan)]
    else:
        paragraphs = [
            "## The change",
            f"It is {_WHAT[session.source].format(head=snapshot.head)} against {snapshot.base_commit} "
            f"({wording.size(snapshot.whole)}). {_where(session, attachments)}",
            _listed([f"{file.status} {file.path}" for file in attachments.files["whole"]], _FILE_LIST_CHARS),
            f"The whole patch, as a file: {attachments.patches['whole']}",
        ]
    if session.paths:
        paragraphs.append("Only these paths are under review. Other files may have changed too, and are context:")
        paragraphs.append(_listed(session.paths, _SKIPPED_LIST_CHARS))
    if attachments.index:
        paragraphs.append(f"It is long, so each file's patch is also on its own: see {attachments.index}")
    if attachments.old_files:
        paragraphs.append(f"To read a changed file as it was, open {attachments.old_files}/PATH.old, with its path.")
    if snapshot.skipped:
        paragraphs.append("These files were skipped. Don't take them as reviewed:")
        paragraphs.append(
            _listed([f"{entry.path} ({entry.reason})" for entry in snapshot.skipped], _SKIPPED_LIST_CHARS)
        )
    if snapshot.since and snapshot.since.files:
        size = wording.size(snapshot.since)
        paragraphs.append(f"What changed since the last round ({size}), as a file: {attachments.patches['since']}")
    elif snapshot.since:
        paragraphs.append("Nothing in the patch has changed since the last round, whatever the proposer says.")
    return "\n\n".join(paragraphs)


def _where(session: Session, attachments: Attachments) -> str:
    if session.source == "worktree":
        return "The repository holds the files as they are after it."
    if attachments.folder == Path(session.repo_root):  # a proposer's
        return "The repository is the work tree, which may also hold edits that are not staged. Leave those alone."
    return (
        "The repository is a private checkout of the files as they are after it, with history. It has no untracked "
        "files or submodules, and a link is a file that holds its target."
    )


def patch(session: Session, part: int, text: str) -> str:
    if not text:
        return ""
    parts = len(session.snapshot.parts)
    title = "## The patch" if session.round == 1 else "## The patch: what no earlier round showed"
    if parts == 1:
        return f"{title}\n\n{_LEGEND}\n\n{fenced(text)}"
    share = (
        "Others read the other parts at the same time. Your verdict is on this one: report the faults that its lines "
        "cause, wherever they show, and open any other file that you need."
    )
    return f"{title}, part {part} of {parts}\n\n{share} {_LEGEND}\n\n{fenced(text)}"


def _listed(lines: list[str], room: int) -> str:
    shown: list[str] = []
    for line in lines:
        shown.append(clip(one_line(line), _NAME_CHARS))
        room -= len(shown[-1]) + 1
        if room < 0:
            break
    more = [f"… and {len(lines) - len(shown):,} more"] if len(lines) > len(shown) else []
    return fenced("\n".join(shown + more))
