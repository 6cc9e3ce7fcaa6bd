"""Waiting for a session's turns. Under `auto`, each is followed by the next."""

from collections.abc import Iterator
from typing import NamedTuple

from .. import turn_control
from ..model.turn import Progress, Turn
from ..store.database import Store
from ..views import View
from . import queries


class News(NamedTuple):
    turn: Turn
    steps: list[Progress]  # those that are new


def watch(store: Store, view: View) -> Iterator[News]:
    """Yields many times a second, with or without steps, so that a caller can give up. Ends when no turn runs."""
    while turn := view.running:
        for steps in turn_control.poll(store, turn.id):
            yield News(turn, steps)
        view = queries.get(store, view.id)


def wait(store: Store, view: View) -> View:
    """The session once no turn is running."""
    for _ in watch(store, view):
        pass
    return queries.get(store, view.id)
