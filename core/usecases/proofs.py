"""Running reproductions and tests, and deciding whether a review does. Nothing runs unless the user asks for proof."""

from .. import settings, turn_control
from ..base.text import clip, one_line
from ..model.job import ProofSettings, ProveJob, ReviewJob
from ..model.session import AgentChoice, Session
from ..model.source import Subject
from ..model.turn import Turn
from ..rules import claims, guards
from ..rules.guards import NextAction
from ..settings import Settings
from ..store import turns
from ..store.database import Store
from ..views import View
from .transactions import acting_on, between_turns


def prove(store: Store, session_id: str, *finding_ids: str) -> Turn:
    """Start to run these findings' reproductions on the current work, or else the tests and all that must pass."""
    with acting_on(store, session_id) as view:
        session = view.session
        if not finding_ids:
            view.require(NextAction.PROVE_ALL)
        ids = list(dict.fromkeys(view.require_on_finding(NextAction.PROVE, id).id for id in finding_ids))
        proof = _proof_settings(settings.load(session.choice, team=_team_settings(session)))
        claims.claims_on_request(session, ids, proof.test)  # refuses if there is nothing to run
        job = ProveJob(session_id=session_id, round=session.round, findings=ids, proof=proof)
        turn = Turn(job=job, agent="", folder=session.repo_root, timeout=proof.timeout, proving=True)
        with between_turns(store, session_id) as db:
            # An earlier run of the same claim is on older edits, so its result must not be recorded after this one.
            for earlier in turns.all_running(db, session_id):
                if not isinstance(earlier.job, ProveJob):
                    continue
                if not ids or not earlier.job.findings or set(ids) & set(earlier.job.findings):
                    turn_control.end(db, earlier.id, "cancelled")
            return turn_control.launch(db, turn)


# Proof during a review


def settings_for_review(session: Session, choice: AgentChoice) -> ProofSettings | None:
    """Return what a review turn with this choice runs, or None if proof is off."""
    require_code_if_asked(session, choice)
    chosen = settings.load(choice, team=_team_settings(session))
    if not _is_on(session, choice, chosen):
        return None
    if choice.test is None and (command := claims.unpassed_test_command(session)):
        # Only --test replaces a command that has not passed. Otherwise, setting a variable could close its finding.
        chosen = chosen.model_copy(update={"test": command})
    return _proof_settings(chosen)


def last_proof(view: View) -> ProofSettings | None:
    """Return what the latest review turn ran, or None if it had proof off."""
    return next((turn.job.proof for turn in reversed(view.turns) if isinstance(turn.job, ReviewJob)), None)


def keep_last_proof(view: View, choice: AgentChoice) -> AgentChoice:
    """Add the options that make the next review run what the last one did, whatever the caller's settings are."""
    last = last_proof(view)
    if last is None:
        return choice
    coming = settings_for_review(view.session, choice)
    if choice.prove is None and coming is None:
        choice = choice.model_copy(update={"prove": True})
    if choice.test is None and last.test and (coming is None or coming.test != last.test):
        choice = choice.model_copy(update={"test": last.test})
    return choice


def require_code_if_asked(subject: Subject, choice: AgentChoice) -> None:
    if choice.prove:
        guards.require_code(subject)


def notice(subject: Subject, choice: AgentChoice, team: Settings | None) -> str | None:
    """Tell the user what a review will run, or why it will not run something that they may expect."""
    require_code_if_asked(subject, choice)
    chosen = settings.load(choice, team=team)
    if _is_on(subject, choice, chosen):
        from ..sandboxes import probe  # it is slow to load, and most reviews run nothing

        if not probe.installed():
            return f"Nothing can be run. {probe.install_advice()}"
        tests = f" and `{clip(one_line(chosen.test or ''), 200)}`" if _proof_settings(chosen).test else ""
        return f"Proof is on: the reviewer's reproductions{tests} are run in a sandbox."
    if chosen.prove and subject.judges_commits:
        return "Nothing is run: this may be someone else's code, so proof takes --prove itself."
    return "The test command is not run without --prove." if choice.test else None


def round_proof_notice(session: Session, options: AgentChoice) -> str | None:
    """Return the `notice` for a command on an existing session, if one of its options is about proof."""
    if options.prove is None and options.test is None:
        return None
    return notice(session, settings.combine(session, options), _team_settings(session))


def _is_on(subject: Subject, choice: AgentChoice, chosen: Settings) -> bool:
    """Tell whether proof is on. The flag covers any code, but the setting covers only the user's own work."""
    if choice.prove is not None:
        return choice.prove
    return chosen.prove and subject.judges_uncommitted_work


def _team_settings(session: Session) -> Settings | None:
    return None if session.team_test is None else Settings(test=session.team_test)


def _proof_settings(chosen: Settings) -> ProofSettings:
    test = (chosen.test or "").strip() or None
    return ProofSettings(test=test, timeout=chosen.prove_timeout, readable=chosen.prove_read, parallel=chosen.parallel)
