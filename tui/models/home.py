"""The sessions and consensus runs of the folder that the dashboard was started in."""

from pathlib import Path
from typing import NamedTuple

from ...core.git import location
from ...core.store.database import default_store
from ...core.usecases import queries
from ...core.views import ConsensusRun, View
from .live import LiveModel

_FIRST_SESSIONS = 50
_RUNS = 10


class HomeState(NamedTuple):
    entries: list[View | ConsensusRun]
    total_sessions: int


class HomeModel(LiveModel[HomeState]):
    def __init__(self) -> None:
        self.location = location.locate(Path())
        self.limit = _FIRST_SESSIONS
        super().__init__(self.read())

    def read(self) -> HomeState:
        """Sessions that need a person, then the consensus runs, then the other sessions."""
        views, total = queries.listing(default_store(), self.location.root, self.limit)
        runs = queries.consensus_runs(default_store(), self.location.root, _RUNS)
        urgent = sum(view.session.urgency > 0 for view in views)
        return HomeState([*views[:urgent], *runs, *views[urgent:]], total)
