"""What is under review. Each kind of source is one module, and one line of `_SOURCES`."""

from ..negotiation.session import Session, SourceKind
from .plan import Plan
from .source import Source
from .worktree import WorkTree

_SOURCES: dict[SourceKind, type[Source]] = {"worktree": WorkTree, "plan": Plan}


def of(session: Session) -> Source:
    return _SOURCES[session.source](session)
