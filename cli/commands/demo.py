from ...core.model.job import ProveJob, QuestionJob
from ...core.model.turn import Turn
from ...core.present import wording
from ...core.rules.proof import states
from ...core.store.database import default_store
from ...core.turns import control
from ...core.usecases import moves, personal, proofs, queries, questions, replacements, scheduling
from ...core.views import View
from ...demo import workspace
from ...demo.story import QUESTION, WHY_DEFERRED
from .. import dashboard, options, proof_report, report, terminal, waiting
from ..terminal import paint


@options.subcommand("demo", "negotiator demo\nnegotiator demo --no-tui    # plays through by itself")
@options.no_tui
def command(no_tui: bool) -> int:
    """Take a tour with a scripted reviewer. It needs no account.

    It uses a temporary repository and state folder, and leaves your own sessions alone.
    """
    with workspace.staged() as view:
        if no_tui or not terminal.interactive():
            return _play(view)
        dashboard.prepare_terminal()
        from ...demo.dashboard import DemoApp

        with workspace.fixing_on_request(view):
            DemoApp(scheduling.run_turn(default_store(), view.id)).run_to_end()
    terminal.say("That was a scripted reviewer. For a real one: `negotiator setup`, then `negotiator review`.")
    return 0


def _play(view: View) -> int:
    terminal.say(paint("A demo with a scripted reviewer: no model is called.", bold=True))
    id = view.id
    _type("review --prove")
    view = waiting.wait(scheduling.run_turn(default_store(), id))
    if view.failed_turn:
        terminal.say(*report.session_text(view))
        return waiting.exit_code(view)
    session = view.session
    first, *others = session.findings
    terminal.say(report.headline(session), "", *report.finding_in_full(session, first), "")
    terminal.say(*(f"{report.title(session, it)}  {wording.evidence(it)}" for it in others))
    _prove_the_fix(id)
    _ask(id)
    _apply(id, "F2")
    _type(f"decide --finding F3 --for proposer --defer -m {WHY_DEFERRED!r}")
    session = moves.decide(default_store(), id, "proposer", WHY_DEFERRED, "F3", defer=True).session
    terminal.say(*(report.title(session, it) for it in session.waived_findings))
    _type("reply --draft")
    draft = personal.draft(default_store(), id)
    assert draft
    moves.reply(default_store(), id, draft.as_reply(session))
    view = waiting.wait(scheduling.run_turn(default_store(), id))
    terminal.say(*report.session_text(view))  # with no next command, since the session is gone when the demo ends
    return waiting.exit_code(view)


def _type(command: str) -> None:
    terminal.say("", paint(f"$ negotiator {command}", "cyan"))


def _apply(id: str, finding: str) -> None:
    _type(f"apply {finding}")
    edit = replacements.preview_apply(default_store(), id, finding)
    replacements.apply(default_store(), id, finding, edit)
    terminal.say(paint(f"- {edit.before.strip()}", "red"), paint(f"+ {edit.after.strip()}", "green"))


def _prove_the_fix(id: str) -> None:
    session = queries.get(default_store(), id).session
    proof = states.latest(session, session.findings[0])
    _apply(id, "F1")
    if proof is None or proof.state != "reproduced":
        terminal.say(paint("Its reproduction could not run here, so this fix goes unproved.", "yellow"))
        return
    _type("prove")
    turn = _finished(proofs.prove(default_store(), id))
    assert isinstance(turn.job, ProveJob)
    terminal.say(
        *(
            report.failed_turn(turn)
            if turn.ended_badly
            else proof_report.of_a_run(queries.get(default_store(), id), turn.job)
        )
    )


def _ask(id: str) -> None:
    _type(f"ask F2 {QUESTION!r}")
    turn = _finished(questions.ask(default_store(), id, "F2", QUESTION))
    assert isinstance(turn.job, QuestionJob)
    terminal.say(*([turn.job.answer] if turn.job.answer else report.failed_turn(turn)))


def _finished(aside: Turn) -> Turn:
    list(control.follow(default_store(), aside.id))
    return control.get(default_store(), aside.id)
