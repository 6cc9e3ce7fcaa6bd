"""What is under review. Each kind of source is one class, and one line of `_SOURCES`."""

from ..model.session import Session
from ..model.source import SourceKind
from ..store.database import Store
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


def of(store: Store, session: Session) -> Source:
    return _SOURCES[session.source.kind](store, session)


def of_code(store: Store, session: Session) -> Code:
    source = of(store, session)
    assert isinstance(source, Code)
    return source
