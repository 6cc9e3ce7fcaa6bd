"""Whether claims are run, and running them on request. Nothing is run unless the user has asked for proof."""

import shutil

from .. import settings, turn_control
from ..base.agent_table import CODEX
from ..base.text import clip, one_line
from ..model.job import ProofSettings, ProveJob
from ..model.session import AgentChoice, Session
from ..model.source import Subject
from ..model.turn import Turn
from ..rules import claims, guards
from ..rules.guards import NextAction
from ..settings import Settings
from ..store import turns
from ..store.database import Store
from . import transactions


def prove(store: Store, session_id: str, finding_id: str | None = None) -> Turn:
    """Run one reproduction, or all that must pass and the tests, on the work as it is now. It returns at once."""
    with transactions.acting_on(store, session_id) as view:
        session = view.session
        if finding_id is None:
            view.require(NextAction.PROVE_ALL)
        else:
            view.require_on_finding(NextAction.PROVE, finding_id)
        proof = _proof_settings(settings.load(session.choice, team=_team(session)))
        due = claims.claims_on_request(session, finding_id, proof.test)
        finding = None if finding_id is None else due.findings[0].id
        job = ProveJob(session_id=session_id, round=session.round, finding=finding, proof=proof)
        turn = Turn(job=job, agent="", folder=session.repo_root, timeout=proof.timeout, proving=True)
        with store.writing() as db:
            transactions.refuse_during_turn(db, session)
            # An earlier run of the same claim is on older edits, and must not end last.
            for earlier in turns.all_running(db, session_id):
                if isinstance(earlier.job, ProveJob) and (finding is None or earlier.job.finding in (None, finding)):
                    turn_control.end(db, earlier.id, "cancelled")
            return turn_control.launch(db, turn)


def for_a_round(session: Session, choice: AgentChoice) -> ProofSettings | None:
    require_code_if_asked(session, choice)
    chosen = settings.load(choice, team=_team(session))
    if not _is_on(session, choice, chosen):
        return None
    if choice.test is None and (command := claims.unpassed_test_command(session)):
        # Only the flag replaces a command that has not passed, or a variable would do to close its finding.
        chosen = chosen.model_copy(update={"test": command})
    return _proof_settings(chosen)


def require_code_if_asked(subject: Subject, choice: AgentChoice) -> None:
    if choice.prove:
        guards.require_code(subject)


def notice(subject: Subject, choice: AgentChoice, team: Settings | None) -> str | None:
    """What will be run, or why what the user may count on will not be."""
    require_code_if_asked(subject, choice)
    chosen = settings.load(choice, team=team)
    if _is_on(subject, choice, chosen):
        if not shutil.which(CODEX.name):
            return f"Nothing can be run, since proof needs Codex's sandbox: `npm install -g {CODEX.npm_package}`."
        tests = f" and `{clip(one_line(chosen.test or ''), 200)}`" if _proof_settings(chosen).test else ""
        return f"Proof is on: the reviewer's reproductions{tests} are run in a sandbox."
    if chosen.prove and subject.judges_commits:
        return "Nothing is run: this may be someone else's code, so proof takes --prove itself."
    return "The test command is not run without --prove." if choice.test else None


def round_proof_notice(session: Session, flags: AgentChoice) -> str | None:
    """As `notice`, for a later command that has a flag about proof."""
    if flags.prove is None and flags.test is None:
        return None
    return notice(session, settings.combine(session.choice, flags, ",".join(session.reviewers)), _team(session))


def _is_on(subject: Subject, choice: AgentChoice, chosen: Settings) -> bool:
    """The setting covers only the user's own work."""
    if choice.prove is not None:
        return choice.prove
    return chosen.prove and subject.source.kind in ("worktree", "staged")


def _team(session: Session) -> Settings | None:
    return None if session.team_test is None else Settings(test=session.team_test)


def _proof_settings(chosen: Settings) -> ProofSettings:
    test = (chosen.test or "").strip() or None
    return ProofSettings(test=test, timeout=chosen.prove_timeout, readable=chosen.prove_read, parallel=chosen.parallel)
