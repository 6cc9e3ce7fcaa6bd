"""A team's settings file, `.negotiator.toml`.

The copy that applies is the one at the merge-base with the default branch, so that a change can't edit its own rules.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path

from .. import settings
from ..base import limits
from ..base.files import read_file, read_stream
from ..diff.changes import LINK_MODE, Capture
from ..errors import Refusal
from ..git import base
from ..git.repository import Repository, display, nul_split
from ..git.trees import FetchedBlobs
from ..model.session import Session
from ..settings import Settings

NAME = ".negotiator.toml"


@dataclass(frozen=True)
class TeamFile:
    """One copy of the file. A copy that is missing or broken has the default settings."""

    id: str | None = None  # identifies the content. None if there is no such file
    text: str = ""
    settings: Settings = field(default_factory=Settings)
    notices: list[str] = field(default_factory=list)  # one for each entry that is ignored
    error: str | None = None  # why the whole file is unusable
    replaces: str | None = None  # if this is the default branch's fix of a broken copy: that copy's id


def load(repo: Repository, rules_commit: str | None, head: str | None) -> TeamFile:
    """Return the copy that applies: the one at `rules_commit` or, if that is broken, the default branch's fix."""
    file = read_from_tree(repo, rules_commit)
    if not file.error:
        return file
    tip = base.default_tip(repo)
    if not tip or tip == (head or repo.head):
        return file
    latest = read_from_tree(repo, tip)
    return file if latest.error else replace(latest, replaces=file.id)


def check_copies(applied: TeamFile, own: TeamFile, is_editable: bool) -> list[str]:
    """Compare the copy that applies with the change's own copy, and return a notice for everything that is ignored.

    Refuse if the file is broken and the change does not fix it. To go on without the file would send the
    reviewer what the team excludes.
    """
    if applied.replaces and own.id == applied.replaces:
        return applied.notices
    if own.error and is_editable:
        raise Refusal("bad_config", f"{own.error} A change that fixes the file can be reviewed.")
    if applied.error and own.error:
        fix = "Fix it on the default branch first. A change that fixes the file can be reviewed."
        raise Refusal("bad_config", f"{applied.error} {fix}")
    if applied.error:
        return [f"{NAME} is broken on the default branch, so it excludes nothing until this fix is there."]
    if own.text == applied.text and not own.error:
        return applied.notices
    applies = "The one there applies." if applied.id else "It applies once it is on that branch, and pushed."
    differs = f"{NAME} is not as it was at the merge-base with the default branch, so this copy is ignored. {applies}"
    return [*applied.notices, differs, *filter(None, [own.error])]


def check_edited_copy(repo: Repository, session: Session, capture: Capture) -> Capture:
    """Note in the capture why its copy of the file is broken, if the user's own edits broke it."""
    if not session.judges_uncommitted_work or all(edit.path != NAME for edit in capture.edits):
        return capture
    return capture._replace(team_file_error=read_from_tree(repo, capture.snapshot.digest).error)


def require_valid_edits(capture: Capture) -> None:
    """Refuse a later round whose edits break the file, just as a first round would be refused."""
    if capture.team_file_error:
        raise Refusal("bad_config", capture.team_file_error)


def read_from_tree(repo: Repository, tree: str | None) -> TeamFile:
    entry = _find_entry(repo, tree) if tree else None
    if entry is None:
        return TeamFile()
    mode, id = entry
    content = FetchedBlobs(repo).get(id)
    if content is None or mode == LINK_MODE:
        return TeamFile(id, error=f"{NAME} is a link, or could not be read. Make it a plain file.")
    return _parse(id, lambda: read_stream(BytesIO(content), NAME, limits.MESSAGE_CHARS))


def read_from_disk(root: Path) -> TeamFile:
    if not (root / NAME).exists():
        return TeamFile()
    return _parse(NAME, lambda: read_file(root / NAME, limits.MESSAGE_CHARS))


def _parse(id: str, read_text: Callable[[], str]) -> TeamFile:
    try:
        text = read_text()
        return TeamFile(id, text, *settings.parse_team_file(text, NAME))
    except Refusal as refusal:
        return TeamFile(id, error=refusal.message)


def _find_entry(repo: Repository, tree: str) -> tuple[str, str] | None:
    """Return the file's mode and id. Its name may be in any letter case, but lower case wins."""
    entries = {}
    for row in nul_split(repo.run("ls-tree", "-z", tree)):
        description, _, name = row.partition(b"\t")
        mode, kind, id = description.decode().split()
        if kind == "blob" and display(name).lower() == NAME:
            entries[display(name)] = mode, id
    return entries.get(NAME) or next(iter(entries.values()), None)
