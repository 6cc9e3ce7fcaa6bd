"""Reading the work under review. Each kind of stored `Source` has one reader class.

`usecases/scope.py` captures a session's first round. A reader captures the later rounds, and opens the stored ones.
"""

from ..model.session import Session
from ..model.source import SourceKind
from ..store.database import Store
from .code import CodeReader
from .commits import CommitReader, PullRequestReader, RangeReader
from .plan import PlanReader
from .reader import SourceReader
from .worktree import StagedReader, WorkTreeReader

_READERS: dict[SourceKind, type[SourceReader]] = {
    "worktree": WorkTreeReader,
    "staged": StagedReader,
    "commit": CommitReader,
    "range": RangeReader,
    "pull_request": PullRequestReader,
    "plan": PlanReader,
}


def reader_for(store: Store, session: Session) -> SourceReader:
    return _READERS[session.source.kind](store, session)


def code_reader_for(store: Store, session: Session) -> CodeReader:
    reader = reader_for(store, session)
    assert isinstance(reader, CodeReader)
    return reader
