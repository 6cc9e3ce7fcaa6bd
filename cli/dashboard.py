"""Handing the terminal to the dashboard."""

from ..core import api
from ..core.errors import Refusal
from ..core.negotiation.session import SCRIPTED
from . import terminal


def require_terminal() -> None:
    if not terminal.interactive():
        raise Refusal("no_terminal", "The dashboard needs a terminal. `negotiator show` prints a session as text.")


def open_dashboard(view: api.View | None = None) -> None:
    """Run the dashboard, on a session or on Home, then say how to come back."""
    require_terminal()
    from ..tui.app import run

    left_on = run(view)
    if left_on is None:
        return
    from . import report, waiting

    try:
        view = api.get(left_on)
    except Refusal:
        return  # it was deleted meanwhile
    if view.session.reviewer != SCRIPTED:
        again = waiting.goes_on(view) if view.running else f"Come back with `negotiator open {view.id}`."
        terminal.say(report.headline(view.session), again)
