"""Adding up the agents' records over the stored sessions, for `negotiator stats`."""

import re
from datetime import datetime, timedelta
from pathlib import Path

from ..base import clock
from ..base.text import clip
from ..errors import Refusal
from ..rules.stats import Tally
from ..store import sessions, turns
from ..store.database import Store

_SPAN = re.compile(r"([0-9]+) *([hdw])", re.IGNORECASE)
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


def tally(store: Store, root: Path | None, since: datetime | None = None) -> Tally:
    """Add up what each agent did in one work tree, or in all."""
    records = Tally(since)
    with store.reading() as db:
        for id in sessions.listed(db, str(root) if root else None, limit=None):
            records.add(sessions.load(db, id), turns.in_session(db, id))
    return records


def parse_since(text: str) -> datetime:
    """Return the moment that a span such as `7d`, or an ISO date, stands for. A date is in the local time zone."""
    now, typed = clock.now(), text.strip()
    try:
        if span := _SPAN.fullmatch(typed):
            return (now - int(span[1]) * _UNITS[span[2].lower()]).astimezone()
        moment = datetime.fromisoformat(typed).astimezone()
    except (ValueError, OverflowError):
        advice = "Give a date as YYYY-MM-DD, or a span of hours, days or weeks, such as 12h, 7d or 4w."
        raise Refusal("bad_usage", f"--since can't be {clip(text, 100)!r}. {advice}") from None
    if moment > now:
        raise Refusal("bad_usage", f"--since {typed} is in the future. Give an earlier date, or a span such as 7d.")
    return moment
