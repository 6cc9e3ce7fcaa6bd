"""What is under review. Each kind of source is one class, and one line of `_SOURCES`."""

from ..negotiation.session import Session, SourceKind
from .code import Code
from .commits import Commit, Commits
from .plan import Plan
from .pull_request import PullRequestHead
from .source import Source
from .staged import Staged
from .worktree import WorkTree

_SOURCES: dict[SourceKind, type[Source]] = {
    "worktree": WorkTree,
    "staged": Staged,
    "commit": Commit,
    "range": Commits,
    "pull_request": PullRequestHead,
    "plan": Plan,
}


def of(session: Session) -> Source:
    return _SOURCES[session.source](session)


def of_code(session: Session) -> Code:
    source = of(session)
    assert isinstance(source, Code)
    return source
