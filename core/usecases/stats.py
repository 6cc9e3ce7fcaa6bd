"""The reviewers' records, from the stored sessions."""

from pathlib import Path

from ..model.turn import ReadingRun, Turn
from ..rules.stats import Tally, TrackRecord
from ..store import sessions, turns
from ..store.database import Store


def reviewer_stats(store: Store, root: Path | None) -> list[TrackRecord]:
    """Of a work tree's sessions, or everyone's. Tokens include those of readings that failed."""
    tally = Tally()
    with store.reading() as db:
        for id in sessions.listed(db, str(root) if root else None, limit=None):
            tally.add(sessions.load(db, id))
            for run in (run for turn in turns.with_side_jobs(db, id) for run in _runs(turn) if run.usage.total):
                record = tally.record_for(run.reviewer, run.model)
                record.input_tokens += run.usage.input_tokens
                record.output_tokens += run.usage.output_tokens
    return tally.records()


def _runs(turn: Turn) -> list[ReadingRun]:
    if turn.role != "proposer" and not turn.readings:  # a question, or a turn of release 0.1, is one call
        return [ReadingRun(reviewer=turn.agent, part=1, model=turn.model, usage=turn.usage)]
    return turn.readings
