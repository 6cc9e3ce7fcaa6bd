"""Handing the terminal to the dashboard."""

import os

from ..core.errors import Refusal
from ..core.store.database import default_store
from ..core.usecases import queries
from ..core.views import ConsensusRun, View
from . import terminal


def prepare_terminal() -> None:
    """Call it before Textual is imported, which reads its variables then."""
    if not terminal.interactive():
        raise Refusal("no_terminal", "The dashboard needs a terminal. `negotiator show` prints a session as text.")
    os.environ.setdefault("TEXTUAL_FPS", "240")  # a repaint waits for the next frame, and nothing here animates


def open_dashboard(subject: "View | ConsensusRun | None" = None) -> None:
    """Run the dashboard, on a session, a consensus run or Home, then say how to come back."""
    prepare_terminal()
    from ..tui.app import NegotiatorApp

    left_on = NegotiatorApp(subject).run_to_end()
    if left_on is None:
        return
    from . import report, waiting

    try:
        view = queries.get(default_store(), left_on)
    except Refusal:
        terminal.note(f"Session {left_on} was deleted.")
        return
    way_back = waiting.goes_on(view.id) if view.running else f"Come back with `negotiator open {view.id}`."
    terminal.say(report.headline(view.session), way_back)
