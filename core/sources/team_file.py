"""A team's `.negotiator.toml`, as it stood at the merge-base with the default branch, where no change can edit it."""

from io import BytesIO
from typing import NamedTuple

from ..base import limits
from ..base.files import read_stream
from ..errors import Refusal
from ..git import base
from ..git.base import Base
from ..git.repository import Repository, display, nul_split
from ..git.trees import FetchedBlobs

NAME = ".negotiator.toml"
_LINK_MODE = "120000"


class TeamFile(NamedTuple):
    id: str | None = None  # of its content. None if there is no such file
    text: str = ""
    problem: str | None = None  # why there is no text


def commit_to_read(repo: Repository, reviewed_from: Base, head: str | None) -> str | None:
    """`head` is the commit under review, if it is one. Its own copy never counts, even on the default branch."""
    if reviewed_from.is_default:
        return reviewed_from.commit
    try:
        fork = base.default(repo, head).commit
    except Refusal:
        return None
    if head and reviewed_from.commit == repo.empty_tree:
        return None if fork == head else fork
    return repo.merge_base(fork, reviewed_from.commit) if head else fork


def read(repo: Repository, commit: str | None) -> TeamFile:
    entry = _entry(repo, commit) if commit else None
    if entry is None:
        return TeamFile()
    mode, id = entry
    content = FetchedBlobs(repo).get(id)
    if content is None or mode == _LINK_MODE:
        return TeamFile(id, problem="It is a link, or could not be read. Commit it as a plain file.")
    try:
        return TeamFile(id, read_stream(BytesIO(content), "It", limits.MESSAGE_CHARS))
    except Refusal as refusal:
        return TeamFile(id, problem=refusal.message)


def notice_if_it_differs(repo: Repository, in_force: TeamFile, tree: str) -> list[str]:
    _, id = _entry(repo, tree) or (None, None)
    if id == in_force.id:
        return []
    applies = "The one there applies." if in_force.id else "It applies once it is on that branch."
    return [f"{NAME} is not as it was at the merge-base with the default branch, so this copy is ignored. {applies}"]


def _entry(repo: Repository, tree: str) -> tuple[str, str] | None:
    """Its mode and id, in any letter case."""
    found = {}
    for row in nul_split(repo.run("ls-tree", "-z", tree)):
        description, _, name = row.partition(b"\t")
        mode, kind, id = description.decode().split()
        if kind == "blob" and display(name).lower() == NAME:
            found[display(name)] = mode, id
    return found.get(NAME) or next(iter(found.values()), None)
