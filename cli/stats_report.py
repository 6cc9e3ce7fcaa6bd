"""Formatting the agents' records, for `negotiator stats`."""

from datetime import datetime
from typing import Any

from ..core.base.text import clip, count, duration, one_line
from ..core.model import names
from ..core.present import cost
from ..core.rules.stats import ProposerRecord, Tally, TrackRecord, sessions_behind
from .terminal import paint

_MIN_SESSIONS_TO_RANK = 30  # with fewer, one session can move a percentage by several points
_OUTCOMES = ("fixed", "withdrawn", "overruled", "deferred", "open")
_PROOF_OUTCOMES = ("reproduced", "proved_fixed", "not_reproduced", "could_not_run")


def as_text(tally: Tally, role: str | None, everywhere: bool, since: datetime | None) -> list[str]:
    reviewers = [] if role == "proposer" else tally.reviewers()
    proposers = [] if role == "reviewer" else tally.proposers()
    when = f" since {since:%Y-%m-%d %H:%M}" if since else ""
    if not reviewers and not proposers:
        elsewhere = "" if everywhere else ", or see `negotiator stats --all`"
        if role == "proposer":
            return [f"No agent has answered findings here{when or ' yet'}. Try `negotiator auto`{elsewhere}."]
        return [f"No review has been answered here{when or ' yet'}. Start one with `negotiator review`{elsewhere}."]

    lines = []
    for block in (*map(_reviewer_lines, reviewers), *map(_proposer_lines, proposers)):
        lines += [*block, ""]
    where = "" if everywhere else " in this work tree"
    basis = f"From {count(tally.sessions, 'session')}{where}{when}."
    if reviewers and sessions_behind(reviewers) < _MIN_SESSIONS_TO_RANK:
        basis += " That is too few to rank reviewers by."
    return [*lines, basis, paint("These are how arguments ended, which is not who was right.", dim=True)]


def _reviewer_lines(record: TrackRecord) -> list[str]:
    facts = [count(len(record.sessions), "review"), count(record.raised, "finding"), *cost.facts(record.usage)]
    if record.median_seconds is not None:
        facts.append(f"median {duration(record.median_seconds)} a reading")
    shares = {"still open" if name == "open" else name.replace("_", " "): n for name, n in _counts(record).items()}
    return _block(_name(record.reviewer, record.model), facts, shares, record.raised)


def _proposer_lines(record: ProposerRecord) -> list[str]:
    facts = [count(len(record.sessions), "session"), count(record.turns, "turn"), *cost.facts(record.usage)]
    shares = {"said fixed": record.responses["fixed"], "pushed back": record.responses["pushback"]}
    return _block(f"{_name(record.proposer, record.model)}, as the proposer", facts, shares, record.responses.total())


def _name(agent: str, model: str | None) -> str:
    return f"{names.title(agent)} ({clip(model, 40)})" if model else names.title(agent)


def _block(heading: str, facts: list[str], shares: dict[str, int], total: int) -> list[str]:
    rows = [f"  {label:<16}{number:>5,}  {number / total:>4.0%}" for label, number in shares.items() if number]
    return [f"{paint(one_line(heading), bold=True)}  {' · '.join(facts)}", *rows]


def _counts(record: TrackRecord) -> dict[str, int]:
    """Count the findings that ended in each way, by the names that JSON uses."""
    counts = {outcome: record.outcomes[outcome] for outcome in _OUTCOMES} | {"quote_not_found": record.quote_not_found}
    return counts | {outcome: record.proofs[outcome] for outcome in _PROOF_OUTCOMES}


def as_json(tally: Tally, role: str | None) -> list[dict[str, Any]]:
    """List one side's records. The two are never mixed, since programs take each row of the default for a reviewer."""
    if role == "proposer":
        return [_proposer_as_json(record) for record in tally.proposers()]
    return [_reviewer_as_json(record) for record in tally.reviewers()]


def _reviewer_as_json(record: TrackRecord) -> dict[str, Any]:
    return {
        "reviewer": record.reviewer,
        "model": record.model,
        "reviews": len(record.sessions),
        "raised": record.raised,
        **_counts(record),
        **cost.as_json(record.usage),
        "median_seconds": record.median_seconds,
    }


def _proposer_as_json(record: ProposerRecord) -> dict[str, Any]:
    return {
        "proposer": record.proposer,
        "model": record.model,
        "sessions": len(record.sessions),
        "turns": record.turns,
        "fixed": record.responses["fixed"],
        "pushback": record.responses["pushback"],
        **cost.as_json(record.usage),
    }
