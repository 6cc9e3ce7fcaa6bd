"""The sessions and consensus runs of the folder that the dashboard was started in."""

from pathlib import Path
from typing import NamedTuple

from ...core import api
from .live import LiveModel

_FIRST_SESSIONS = 50
_RUNS = 10


class HomeState(NamedTuple):
    entries: list[api.View | api.ConsensusRun]
    total_sessions: int


class HomeModel(LiveModel[HomeState]):
    def __init__(self) -> None:
        self.location = api.locate(Path())
        self.limit = _FIRST_SESSIONS
        super().__init__(self.read())

    def read(self) -> HomeState:
        """Sessions that need a person, then the consensus runs, then the other sessions."""
        views, total = api.listing(self.location.root, self.limit)
        runs = api.consensus_runs(self.location.root, _RUNS)
        urgent = sum(view.session.urgency > 0 for view in views)
        return HomeState([*views[:urgent], *runs, *views[urgent:]], total)
