"""A consensus run, with its plan and reports as they are on disk."""

from typing import NamedTuple

from ...core.consensus import documents
from ...core.errors import Refusal
from ...core.model.turn import Progress
from ...core.store.database import default_store
from ...core.turns import control
from ...core.usecases import consensus, queries
from ...core.views import ConsensusRun
from .live import LiveModel


class ConsensusState(NamedTuple):
    run: ConsensusRun
    steps: list[Progress]
    reports: dict[str, str | None]
    plan: str | None
    plan_problem: str | None  # why a plan that was written can't be read
    missing_sections: list[str]


def _read_state(run: ConsensusRun) -> ConsensusState:
    try:
        plan, problem = consensus.consensus_plan(run), None
    except Refusal as refusal:
        plan, problem = None, refusal.message
    missing = documents.missing_sections(plan) if plan and not run.job.template else []
    return ConsensusState(
        run, control.progress(default_store(), run.id), consensus.consensus_reports(run), plan, problem, missing
    )


class ConsensusModel(LiveModel[ConsensusState]):
    def __init__(self, run: ConsensusRun) -> None:
        super().__init__(_read_state(run))

    def read(self) -> ConsensusState:
        return _read_state(queries.get_consensus(default_store(), self.state.run.id))
