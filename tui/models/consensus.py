"""A consensus run, with its plan and reports as they are on disk."""

from typing import NamedTuple

from ...core import api
from ...core.errors import Refusal
from ...core.records.turn import Progress
from .live import LiveModel


class ConsensusState(NamedTuple):
    run: api.ConsensusRun
    steps: list[Progress]
    reports: dict[str, str | None]
    plan: str | None
    plan_problem: str | None  # why a plan that was written can't be read
    missing_sections: list[str]


def _read_state(run: api.ConsensusRun) -> ConsensusState:
    try:
        plan, problem = api.consensus_plan(run), None
    except Refusal as refusal:
        plan, problem = None, refusal.message
    missing = api.missing_sections(plan) if plan and not run.job.template else []
    return ConsensusState(run, api.progress(run.id), api.consensus_reports(run), plan, problem, missing)


class ConsensusModel(LiveModel[ConsensusState]):
    def __init__(self, run: api.ConsensusRun) -> None:
        super().__init__(_read_state(run))

    def read(self) -> ConsensusState:
        return _read_state(api.get_consensus(self.state.run.id))
