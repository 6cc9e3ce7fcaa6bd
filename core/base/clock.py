"""The current time. The rules never call this: each event carries its own time."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)
