"""Putting reproductions and test runs into words, so that every front end and both agents are told the same."""

from ..base.text import clip, one_line, short_series
from ..model import source
from ..model.finding import Finding, Run
from ..model.session import Session
from ..rules import proof_state
from ..rules.proof_state import Proof, ProofState

_LABELS: dict[ProofState, str] = {
    "reproduced": "reproduced",
    "not_reproduced": "not reproduced",
    "fixed": "failed, now passes",
    "could_not_run": "could not run",
}
_TESTS = {"passed": "tests pass", "failed": "tests fail", "could_not_run": "tests could not run"}
_ON_EDITS = " on later edits"
_WORK_AS_IT_IS_NOW = {"worktree": "your work tree", "staged": "what is staged", "pull_request": "this round's head"}

SAVED_FILES_RUN_FREELY = "A model wrote this. Once it is in your files, your tests run it with no sandbox."


def label(finding: Finding, proof: Proof | None) -> str | None:
    """Describe a finding's proof in a few words, or return None if it has no reproduction."""
    if proof is None:
        return "reproduction not run" if finding.reproduction else None
    text = _LABELS[proof.state]
    if proof.is_outdated:
        text = "failed, then passed" if proof.state == "fixed" else text
        return f"{text} in round {proof.run.round}"
    if proof.state == "reproduced" and proof.first_failure and proof.first_failure.digest != proof.run.digest:
        text = "still fails"
    return text + _ON_EDITS if proof.run.on_edits else text


def as_judged(session: Session, finding: Finding) -> str | None:
    """Return the label of a finding's proof on reviewed content, for a record of the review."""
    return label(finding, proof_state.judged_proof(session, finding))


def meaning(proof: Proof) -> str:
    """Say what the proof shows, and no more than that."""
    if proof.state == "could_not_run":
        return f"{proof.reason} This says nothing for or against the finding."
    if proof.is_outdated:
        return "It has not been run on the content of this round."
    if proof.state == "fixed" and proof.first_failure:
        return f"It failed as expected in round {proof.first_failure.round}, and the same script now passes."
    if proof.state == "reproduced":
        return proof.run.reason or "It fails, with the output that the reviewer expected."
    return "It passes, and never showed the fault on content that was reviewed."


def run_title(run: Run) -> str:
    """Return a title such as "Round 1: failed (exit 1, 0.2 s)"."""
    where = f"On edits after round {run.round}" if run.on_edits else f"Round {run.round}"
    facts = "" if run.exit_code is None else f" (exit {run.exit_code}, {run.seconds:.1f} s)"
    return f"{where}: {run.result.replace('_', ' ')}{facts}"


def runs_to_show(proof: Proof) -> list[Run]:
    """List the run that gives the proof its state and, if that shows a fix, the first failure before it."""
    return [proof.first_failure, proof.run] if proof.state == "fixed" and proof.first_failure else [proof.run]


def tests(run: Run) -> str:
    return _TESTS[run.result] + (_ON_EDITS if run.on_edits else "")


def latest_result(session: Session, finding_id: str | None) -> str:
    """Describe a run that has just ended: of a finding's reproduction or, with no id, of the test command."""
    if finding := session.finding(finding_id or ""):
        return f"{finding.id}: {label(finding, proof_state.latest_proof(session, finding))}."
    return f"{tests(session.test_runs[-1]).capitalize()}."


def tests_with_command(run: Run) -> str:
    return f"{tests(run)} ({clip(one_line(run.command), 100)})"


def tests_in_full(run: Run) -> str:
    text = f"{tests_with_command(run)}. {one_line(run.reason)}".strip()
    return text[0].upper() + text[1:]


def what_prove_runs_on(session: Session) -> str:
    return _WORK_AS_IT_IS_NOW.get(session.source.kind, "the commit that a reply would send")


def how_a_fix_gets_run(session: Session) -> str | None:
    if session.source.kind == "pull_request":
        return "A fix is run once it is pushed, and `negotiator reply` has brought it in."
    return source.how_to_fix(session)


def describe_unconfirmed(check: proof_state.UnconfirmedCheck) -> str:
    if check.findings:
        return f"Reproduced and ruled resolved, but not seen to pass: {short_series(check.findings, 10)}."
    if check.tests:
        return tests_in_full(check.tests)
    return f"The tests were not run on round {check.round}."
