"""Handing the terminal to the dashboard."""

import os
from typing import TYPE_CHECKING

from ..core import api
from ..core.errors import Refusal
from ..core.negotiation.session import SCRIPTED
from . import terminal

if TYPE_CHECKING:
    from ..core.consensus.runs import Consensus


def require_terminal() -> None:
    if not terminal.interactive():
        raise Refusal("no_terminal", "The dashboard needs a terminal. `negotiator show` prints a session as text.")


def open_dashboard(subject: "api.View | Consensus | None" = None) -> None:
    """Run the dashboard, on a session, a consensus run or Home, then say how to come back."""
    require_terminal()
    os.environ.setdefault("TEXTUAL_FPS", "240")  # a repaint waits for the next frame, and nothing here animates
    from ..tui.app import run

    left_on = run(subject)
    if left_on is None:
        return
    from . import report, waiting

    try:
        view = api.get(left_on)
    except Refusal:
        terminal.note(f"Session {left_on} was deleted.")
        return
    if view.session.reviewer != SCRIPTED:
        again = waiting.goes_on(view.id) if view.running else f"Come back with `negotiator open {view.id}`."
        terminal.say(report.headline(view.session), again)
