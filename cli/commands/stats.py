from pathlib import Path
from typing import Any

import click

from ...core.base.text import clip, count, duration, one_line, tokens
from ...core.git import location
from ...core.model import names
from ...core.rules import stats
from ...core.rules.stats import TrackRecord
from ...core.store.database import default_store
from ...core.usecases.stats import reviewer_stats
from .. import options, terminal
from ..terminal import paint

_ENOUGH_SESSIONS = 30  # below this, one session can move a share by several points
_OUTCOMES = {
    "fixed": "fixed",
    "withdrawn": "withdrawn",
    "overruled": "overruled",
    "deferred": "deferred",
    "open": "still open",
}
_PROOFS = {
    "reproduced": "reproduced",
    "proved_fixed": "proved fixed",
    "not_reproduced": "not reproduced",
    "could_not_run": "could not run",
}


@options.subcommand("stats", "negotiator stats\nnegotiator stats --all --json")
@click.option("--all", "everywhere", is_flag=True, help="Count every repository's sessions, from any folder.")
@options.as_json
def command(everywhere: bool, as_json: bool) -> None:
    """Show what became of each reviewer's findings.

    It counts how arguments ended, which is not who was right.
    """
    records = reviewer_stats(default_store(), None if everywhere else location.locate(Path()).root)
    if as_json:
        terminal.emit([_as_json(record) for record in records])
    elif sessions := stats.sessions_behind(records):
        too_few = " That is too few to rank reviewers by." if sessions < _ENOUGH_SESSIONS else ""
        basis = f"From {count(sessions, 'session')}{'' if everywhere else ' in this work tree'}.{too_few}"
        caveat = "These are how arguments ended, which is not who was right."
        terminal.say(*(line for record in records for line in _lines(record)), basis, paint(caveat, dim=True))
    else:
        elsewhere = "" if everywhere else ", or see `negotiator stats --all`"
        terminal.say(f"No review has been answered here yet. Start one with `negotiator review`{elsewhere}.")


def _lines(record: TrackRecord) -> list[str]:
    name = names.of(record.reviewer) + (f" ({clip(record.model, 40)})" if record.model else "")
    facts = [count(len(record.sessions), "review"), count(record.raised, "finding")]
    if used := record.input_tokens + record.output_tokens:
        facts.append(tokens(used))
    if record.median_seconds is not None:
        facts.append(f"median {duration(record.median_seconds)} a reading")
    rows = {label: record.outcomes[outcome] for outcome, label in _OUTCOMES.items()}
    rows["quote not found"] = record.quote_not_found
    rows |= {label: record.proofs[outcome] for outcome, label in _PROOFS.items()}
    shares = [f"  {label:<16}{number:>5,}  {number / record.raised:>4.0%}" for label, number in rows.items() if number]
    return [f"{paint(one_line(name), bold=True)}  {' · '.join(facts)}", *shares, ""]


def _as_json(record: TrackRecord) -> dict[str, Any]:
    return {
        "reviewer": record.reviewer,
        "model": record.model,
        "reviews": len(record.sessions),
        "raised": record.raised,
        **{outcome: record.outcomes[outcome] for outcome in _OUTCOMES},
        "quote_not_found": record.quote_not_found,
        **{outcome: record.proofs[outcome] for outcome in _PROOFS},
        "input_tokens": record.input_tokens,
        "output_tokens": record.output_tokens,
        "median_seconds": record.median_seconds,
    }
