"""Playing the demo in plain text, for `negotiator demo --no-tui`."""

from ..core import turn_control
from ..core.model.job import QuestionJob
from ..core.model.turn import Turn
from ..core.present import wording
from ..core.rules import proof_state
from ..core.store.database import Store
from ..core.usecases import fixes, moves, personal, proofs, queries, questions, replies, scheduling
from ..core.views import View
from ..demo.story import QUESTION, WHY_DEFERRED
from . import progress, report, terminal
from .terminal import paint


def play(store: Store, view: View) -> int:
    """Show each command that a user would type, and do what it would do. Return the exit code."""
    terminal.say(paint("A demo with a scripted reviewer: no model is called.", bold=True))
    terminal.say("Its one reproduction is the demo's own script, so that is really run, but with no sandbox.")
    _show_command("review --prove")
    view = progress.wait_for_turns(store, scheduling.start_review(store, view.id))
    if view.failed_turn:
        terminal.say(*report.session_text(view))
        return progress.exit_code(view)
    session = view.session
    first, *others = session.findings
    terminal.say(report.headline(session), "", *report.finding_in_full(session, first), "")
    for finding in others:
        terminal.say(f"{report.finding_title(session, finding)}  {wording.evidence(finding)}")

    _apply_fix(store, view, "F1")
    proof = proof_state.latest_proof(session, first)
    if proof and proof.state == "reproduced":
        _show_command("prove")
        turn = _wait_silently(store, proofs.prove(store, view.id))
        terminal.say(*report.proof_results(queries.get(store, view.id), turn))
    else:
        terminal.say(paint("Its reproduction could not run here, so this fix goes unproved.", "yellow"))

    _show_command(f"ask F2 {QUESTION!r}")
    turn = _wait_silently(store, questions.ask(store, view.id, "F2", QUESTION))
    assert isinstance(turn.job, QuestionJob)
    terminal.say(turn.job.answer or "\n".join(report.failed_turn(turn)))
    _apply_fix(store, view, "F2")

    _show_command(f"decide F3 --defer -m {WHY_DEFERRED!r}")
    session = moves.decide(store, view.id, "proposer", WHY_DEFERRED, "F3", defer=True).session
    terminal.say(*(report.finding_title(session, finding) for finding in session.waived_findings))

    _show_command("review")
    replies.reply(store, view.id, personal.require_draft_to_send(store, session).as_reply(session))
    view = progress.wait_for_turns(store, scheduling.start_review(store, view.id))
    terminal.say(*report.session_text(view))  # no next steps, because the session is gone when the demo ends
    return progress.exit_code(view)


def _show_command(command: str) -> None:
    terminal.say("", paint(f"$ negotiator {command}", "cyan"))


def _apply_fix(store: Store, view: View, finding_id: str) -> None:
    _show_command(f"apply {finding_id}")
    edit = fixes.preview_apply(store, view.id, finding_id)
    fixes.apply(store, view.id, finding_id, edit)
    terminal.say(paint(f"- {edit.before.strip()}", "red"), paint(f"+ {edit.after.strip()}", "green"))


def _wait_silently(store: Store, turn: Turn) -> Turn:
    list(turn_control.follow(store, turn.id))
    return turn_control.get(store, turn.id)
