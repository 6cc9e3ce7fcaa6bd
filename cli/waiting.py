"""Following a turn on stderr, then printing the result and choosing the exit code."""

from collections.abc import Iterable
from itertools import groupby

from ..core.base import clock
from ..core.base.text import clip, count, duration, one_line
from ..core.model.session import Status
from ..core.model.turn import Progress, Turn
from ..core.present import wording
from ..core.store.database import default_store
from ..core.usecases import queries, waiting
from ..core.views import View
from . import report, terminal
from .terminal import paint

_EXIT = {Status.AGREED: 0, Status.ADVISED: 0, Status.AWAITING_PROPOSER: 10, Status.DEADLOCKED: 11}
_ANSWER_TO_COME = "The result will be in `negotiator show {id}`, unless you stop it with `negotiator cancel {id}`."
_MARKS = {"note": "·", "thought": "∴", "command": "$", "retry": "↻", "warning": "!"}


def exit_code(view: View) -> int:
    if view.running:
        return terminal.INTERRUPTED
    if view.failed_turn:
        return terminal.FAILED
    return _EXIT.get(view.session.outcome or view.session.status, terminal.FAILED)


def show_progress(turn: Turn, steps: Iterable[Progress]) -> None:
    """Print a turn's steps as they happen."""
    try:
        for step in steps:
            _show_step(turn, step)
    except KeyboardInterrupt:
        id = turn.session_id or turn.id
        terminal.note("", _ANSWER_TO_COME.format(id=id) if turn.is_side_job else goes_on(id))
        raise
    terminal.note("")


def _show_step(turn: Turn, step: Progress) -> None:
    text = clip(one_line(step.summary), 200)
    warning = step.kind in ("retry", "warning")
    elapsed = duration((clock.now() - turn.started_at).total_seconds())
    terminal.note(
        paint(f"{elapsed:>8}", dim=True) + " " + paint(f"{_MARKS[step.kind]} {text}", "yellow" if warning else None)
    )


def goes_on(id: str) -> str:
    return (
        f"The turn goes on in the background. Come back with `negotiator open {id}` or "
        f"`negotiator wait {id}`, or stop it with `negotiator cancel {id}`."
    )


def _title(turn: Turn) -> str:
    if turn.handed:
        return f"{turn.at_work}."
    if not turn.calls:
        return f"Round {turn.round}: every reading is in already, so no call is made."
    who = [f"{turn.agent}:{turn.model}"] if turn.model and len(turn.agents) == 1 else turn.agents
    calls = f", in {count(turn.calls, 'call')}" if len(turn.readings) > 1 else ""
    kept = len(turn.readings) - turn.calls if turn.readings else 0
    earlier = f" Kept from the last turn: {count(kept, 'reading')}." if kept else ""
    return f"Round {turn.round}: {wording.at_work(who, turn.role)}{calls}.{earlier}"


def wait(view: View) -> View:
    """Follow the session until no turn is running."""
    for turn, all_news in groupby(waiting.watch(default_store(), view), key=lambda news: news.turn):
        terminal.note(paint(one_line(_title(turn)), bold=True))
        show_progress(turn, (step for news in all_news for step in news.steps))
    return queries.get(default_store(), view.id) if view.running else view


def show(view: View, as_json: bool, transcript: bool = False) -> None:
    if as_json:
        terminal.emit(view.as_json())
    else:
        terminal.say(*report.session_text(view, transcript), *report.next_steps(view))


def conclude(view: View, as_json: bool, detach: bool = False) -> int:
    view = view if detach else wait(view)
    show(view, as_json)
    return 0 if detach else exit_code(view)
