"""A round's readings, which close it once they are all in, and become its one reviewer message."""

from .session import Message, Session


def are_in(session: Session) -> bool:
    return len(session.readings) >= session.readings_due


def joined(readings: list[Message]) -> Message:
    """It approves only if every reading does."""
    approved = all(reading.verdict == "approve" for reading in readings)
    seconds = [reading.seconds for reading in readings if reading.seconds is not None]
    return readings[0].model_copy(
        update={
            "verdict": "approve" if approved else "request_changes",
            "body": "\n\n".join(reading.body for reading in readings),
            "at": readings[-1].at,
            "seconds": max(seconds, default=None),
            "tree_moved": any(reading.tree_moved for reading in readings),
            "could_not_read": any(reading.could_not_read for reading in readings),
            "dropped": [title for reading in readings for title in reading.dropped],
        }
    )
