"""A team's `.negotiator.toml`, as it stood at the merge-base with the default branch, where no change can edit it."""

from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from ..base import limits
from ..base.files import read_file, read_stream
from ..errors import Refusal
from ..git.repository import Repository, display, nul_split
from ..git.trees import FetchedBlobs

NAME = ".negotiator.toml"
_LINK_MODE = "120000"


class TeamFile(NamedTuple):
    id: str | None = None  # of its content. None if there is no such file
    text: str = ""
    problem: str | None = None  # why there is no text


def read(repo: Repository, commit: str | None) -> TeamFile:
    """Read the copy in a commit or a tree."""
    entry = _entry(repo, commit) if commit else None
    if entry is None:
        return TeamFile()
    mode, id = entry
    content = FetchedBlobs(repo).get(id)
    if content is None or mode == _LINK_MODE:
        return TeamFile(id, problem=f"{NAME} is a link, or could not be read. Make it a plain file.")
    try:
        return TeamFile(id, read_stream(BytesIO(content), NAME, limits.MESSAGE_CHARS))
    except Refusal as refusal:
        return TeamFile(id, problem=refusal.message)


def read_from_disk(root: Path) -> TeamFile:
    """Read the work tree's copy, for a review that takes no snapshot of the work tree."""
    try:
        return TeamFile(NAME, read_file(root / NAME, limits.MESSAGE_CHARS)) if (root / NAME).exists() else TeamFile()
    except Refusal as refusal:
        return TeamFile(NAME, problem=refusal.message)


def _entry(repo: Repository, tree: str) -> tuple[str, str] | None:
    """Its mode and id, in any letter case."""
    found = {}
    for row in nul_split(repo.run("ls-tree", "-z", tree)):
        description, _, name = row.partition(b"\t")
        mode, kind, id = description.decode().split()
        if kind == "blob" and display(name).lower() == NAME:
            found[display(name)] = mode, id
    return found.get(NAME) or next(iter(found.values()), None)
