"""Waiting for a session's turns. Under `auto`, each is followed by the next."""

from collections.abc import Iterator
from typing import NamedTuple

from ..records.turn import Progress, Turn
from ..turns import control
from ..views import View
from . import queries


class News(NamedTuple):
    turn: Turn
    steps: list[Progress]  # those that are new


def watch(view: View) -> Iterator[News]:
    """Yields many times a second, with or without steps, so that a caller can give up. Ends when no turn runs."""
    while turn := view.running:
        for steps in control.poll(turn.id):
            yield News(turn, steps)
        view = queries.get(view.id)


def wait(view: View) -> View:
    """The session once no turn is running."""
    for _ in watch(view):
        pass
    return queries.get(view.id)
