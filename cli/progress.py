"""Following a running turn, in plain text or in the dashboard, and choosing the exit code when it ends."""

import os
from collections.abc import Iterable
from itertools import groupby

from ..core import turn_control
from ..core.base import clock
from ..core.base.text import clip, count, duration, one_line, tokens
from ..core.errors import Refusal
from ..core.model import names
from ..core.model.session import Status
from ..core.model.turn import Progress, Turn, TurnError
from ..core.present import cost
from ..core.store.database import Store
from ..core.usecases import personal, queries
from ..core.views import ConsensusRun, View
from . import report, terminal
from .terminal import paint

_EXIT_CODES = {Status.AGREED: 0, Status.ADVISED: 0, Status.AWAITING_PROPOSER: 10, Status.DEADLOCKED: 11}
_STEP_MARKS = {"note": "·", "thought": "∴", "command": "$", "retry": "↻", "warning": "!"}


def follow_session(
    store: Store, view: View, *, as_json: bool, no_tui: bool, detach: bool = False, drafting: bool = False
) -> int:
    """Wait for the session's running turn, show the verdict, and return the exit code.

    On a terminal this opens the dashboard, unless `no_tui` or `as_json` is set.
    `drafting` is for `auto --only`, whose turn ends in drafted answers and not in a verdict.
    """
    if detach:
        report.print_session(view, as_json)
        return 0
    if no_tui or as_json or not terminal.interactive():
        view = wait_for_turns(store, view)
        if drafting:
            report.print_draft(view, personal.draft(store, view.id), as_json)
        else:
            report.print_session(view, as_json)
    else:
        open_dashboard(store, view)
        view = queries.get(store, view.id)
    if drafting and not view.running:
        return terminal.FAILED if view.turn and view.turn.ended_badly else 0
    return exit_code(view)


def exit_code(view: View) -> int:
    if view.running:  # the user left the dashboard before the turn ended
        return terminal.INTERRUPTED
    if view.failed_turn:
        return terminal.FAILED
    # The code follows the status, so a session that waivers have settled still exits with 10 or 11.
    return _EXIT_CODES.get(view.session.final_status or view.session.status, terminal.FAILED)


def wait_for_turns(store: Store, view: View) -> View:
    """Print each turn's steps until none is running, and return the session as it is then.

    Under `auto`, one turn starts the next, so there may be several.
    """
    if not view.running:
        return view
    for turn, updates in groupby(queries.watch(store, view), key=lambda update: update.turn):
        terminal.note(paint(one_line(_turn_title(turn)), bold=True))
        _print_steps(turn, (step for update in updates for step in update.steps))
    return queries.get(store, view.id)


def wait_for_job(store: Store, turn: Turn, title: str) -> Turn:
    """Print the steps of a question, a proof or a consensus run, and return its turn once that has ended."""
    terminal.note(paint(one_line(title), bold=True))
    _print_steps(turn, turn_control.follow(store, turn.id))
    return turn_control.get(store, turn.id)


def follow_consensus(store: Store, run: ConsensusRun, *, as_json: bool, dashboard: bool = False) -> int:
    """Wait for a consensus run, print the plan's path, and return the exit code. Nothing else goes to stdout."""
    if dashboard:
        open_dashboard(store, run)
    else:
        title = f"Planning “{run.job.name}” with {names.title(run.turn.agent)}. This can take minutes."
        wait_for_job(store, run.turn, title)

    turn, job = queries.get_consensus(store, run.id)
    if turn.running:
        terminal.note(_still_running_notice(run.id))
        return terminal.INTERRUPTED
    if turn.state != "succeeded":
        terminal.note(*report.failed_turn(turn))
        if as_json:
            error = turn.error or TurnError(code="cancelled", message="The run was cancelled.")
            terminal.say_json(Refusal(error.code, error.message).as_json())
        return terminal.FAILED

    path = os.path.relpath(job.plan_file)
    terminal.note(f"Wrote the plan in {duration(turn.seconds)}, with {', '.join(cost.facts(turn.usage)) or tokens(0)}.")
    for section in job.result.missing_sections:
        terminal.warn(f"The plan has no {section} section.")
    if as_json:
        result = {"path": path, "feature_name": job.name, "reviewer": turn.agent}
        terminal.say_json(result | {"missing_sections": job.result.missing_sections, "order": job.order})
    else:
        terminal.say(path)
    return 0


def open_dashboard(store: Store, destination: View | ConsensusRun | None = None) -> None:
    """Run the dashboard on a session, a consensus run or the home screen. Afterwards, say how to come back."""
    terminal.prepare_for_dashboard()
    from ..tui.app import NegotiatorApp

    last_session_id = NegotiatorApp(store, destination).run_to_end()
    if last_session_id is None:
        return
    try:
        view = queries.get(store, last_session_id)
    except Refusal:
        terminal.note(f"Session {last_session_id} was deleted.")
        return
    terminal.say(report.headline(view.session))
    if view.running:
        terminal.say(_still_running_notice(view.id))
    else:
        terminal.say(f"Come back with `negotiator open {view.id}`.")


def _turn_title(turn: Turn) -> str:
    if turn.handed:
        return f"{turn.at_work}."
    if not turn.calls:
        return f"Round {turn.round}: every reading is in already, so no call is made."
    agents = turn.agents
    if turn.model and len(agents) == 1:
        agents = [f"{turn.agent}:{turn.model}"]
    verb = "are" if len(agents) > 1 else "is"
    title = f"Round {turn.round}: {names.titles(agents)} {verb} {turn.activity}"
    if len(turn.readings) > 1:
        title += f", in {count(turn.calls, 'call')}"
    if len(turn.readings) > turn.calls:
        title += f". Kept from the last turn: {count(len(turn.readings) - turn.calls, 'reading')}"
    return f"{title}."


def _print_steps(turn: Turn, steps: Iterable[Progress]) -> None:
    """Print a turn's steps on stderr as they happen. Ctrl+C stops the printing, but not the turn."""
    try:
        for step in steps:
            elapsed = duration((clock.now() - turn.started_at).total_seconds())
            text = f"{_STEP_MARKS[step.kind]} {clip(one_line(step.summary), 200)}"
            colour = "yellow" if step.kind in ("retry", "warning") else None
            terminal.note(paint(f"{elapsed:>8}", dim=True) + " " + paint(text, colour))
    except KeyboardInterrupt:
        id = turn.session_id or turn.id
        if turn.is_side_job:
            notice = f"The result will be in `negotiator show {id}`, unless you stop it with `negotiator cancel {id}`."
        else:
            notice = _still_running_notice(id)
        terminal.note("", notice)
        raise
    terminal.note("")


def _still_running_notice(id: str) -> str:
    return (
        f"The turn goes on in the background. Come back with `negotiator open {id}` or "
        f"`negotiator wait {id}`, or stop it with `negotiator cancel {id}`."
    )
