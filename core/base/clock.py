"""The time. The rules never read it: an event brings it to them."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)
