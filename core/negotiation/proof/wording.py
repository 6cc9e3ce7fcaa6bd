"""Proof in words, so that every front end and both agents are told the same."""

from ...base.text import clip, one_line, short_series
from ..reproduction import Run
from ..session import Finding, Session
from . import states
from .states import Proof, State

_LABELS: dict[State, str] = {
    "reproduced": "reproduced",
    "not_reproduced": "not reproduced",
    "fixed": "failed, now passes",
    "could_not_run": "could not run",
}
_TESTS = {"passed": "tests pass", "failed": "tests fail", "could_not_run": "tests could not run"}
_RESULTS = {"passed": "passed", "failed": "failed", "could_not_run": "could not run"}
_ON_EDITS = " on later edits"
_WORK_AS_IT_IS_NOW = {"worktree": "your work tree", "staged": "what is staged", "pull_request": "this round's head"}

SAVED_FILES_RUN_FREELY = "A model wrote this. Once it is in your files, your tests run it with no sandbox."


def label(finding: Finding, proof: Proof | None) -> str | None:
    """A few words. None for a finding that has no reproduction."""
    if proof is None:
        return "reproduction not run" if finding.reproduction else None
    has_failed_before = proof.first_failure is not None and proof.first_failure.digest != proof.run.digest
    text = "still fails" if proof.state == "reproduced" and has_failed_before else _LABELS[proof.state]
    return text + _ON_EDITS if proof.run.on_edits else text


def as_judged(session: Session, finding: Finding) -> str | None:
    """The label for a record of the review. It says so if the latest round did not run it."""
    proof = states.as_judged(finding)
    text = label(finding, proof)
    return f"{text} in round {proof.run.round}" if proof and proof.run.round < session.round else text


def meaning(proof: Proof) -> str:
    """What its state shows, and no more."""
    if proof.state == "could_not_run":
        return f"{proof.reason} This says nothing for or against the finding."
    if proof.state == "fixed" and proof.first_failure:
        return f"It failed as expected in round {proof.first_failure.round}, and the same script now passes."
    if proof.state == "reproduced":
        return "It fails, with the output that the reviewer expected."
    return "It passes, and never showed the fault on content that was reviewed."


def run_title(run: Run) -> str:
    """Such as "Round 1: failed (exit 1, 0.2 s)"."""
    where = f"On edits after round {run.round}" if run.on_edits else f"Round {run.round}"
    facts = "" if run.exit_code is None else f" (exit {run.exit_code}, {run.seconds:.1f} s)"
    return f"{where}: {_RESULTS[run.result]}{facts}"


def runs_to_show(proof: Proof) -> list[Run]:
    """The latest and, before it, the failure that it undoes."""
    return [proof.first_failure, proof.run] if proof.state == "fixed" and proof.first_failure else [proof.run]


def tests(run: Run) -> str:
    return _TESTS[run.result] + (_ON_EDITS if run.on_edits else "")


def tests_with_command(run: Run) -> str:
    return f"{tests(run)} ({clip(one_line(run.command), 100)})"


def tests_in_full(run: Run) -> str:
    text = f"{tests_with_command(run)}. {one_line(run.reason)}".strip()
    return text[0].upper() + text[1:]


def what_prove_runs_on(session: Session) -> str:
    return _WORK_AS_IT_IS_NOW.get(session.source, "the commit that a reply would send")


def notices(session: Session) -> list[str]:
    """What a verdict would seem to have been checked against, and was not."""
    lines = []
    unconfirmed = [finding.id for finding in session.findings if _is_resolved_on_a_word(session, finding)]
    if unconfirmed:
        lines.append(f"Reproduced and ruled resolved, but not seen to pass: {short_series(unconfirmed, 10)}.")
    if (run := states.tests_as_judged(session)) and run.result == "could_not_run":
        lines.append(tests_in_full(run))
    elif run is None and session.test_runs and session.current_review:
        lines.append(f"The tests were not run on round {session.round}.")
    return lines


def _is_resolved_on_a_word(session: Session, finding: Finding) -> bool:
    proof = states.as_judged(finding)
    if finding.state != "resolved" or proof is None or proof.first_failure is None or not session.current_review:
        return False
    return proof.state == "could_not_run" or proof.run.digest != session.snapshot.digest
