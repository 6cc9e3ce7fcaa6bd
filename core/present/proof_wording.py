"""Putting reproductions and test runs into words, so that every front end and both agents are told the same."""

from typing import NamedTuple

from ..base.text import clip, flattened, one_line, short_series
from ..model import source
from ..model.finding import Comparison, Finding, Result, Run
from ..model.session import Session
from ..rules import comparisons, proof_state
from ..rules.proof_state import Proof, ProofState
from . import source_wording

_GLYPHS: dict[ProofState, str] = {"reproduced": "▲", "fixed": "✓", "not_reproduced": "△", "could_not_run": "!"}
_LABELS: dict[ProofState, str] = {
    "reproduced": "reproduced",
    "not_reproduced": "not reproduced",
    "fixed": "failed, now passes",
    "could_not_run": "could not run",
}
_TESTS = {"passed": "tests pass", "failed": "tests fail", "could_not_run": "tests could not run"}
_VERBS: dict[Result, str] = {"passed": "passes", "failed": "fails", "could_not_run": "could not run"}
_BASE_NAME_CHARS, _REASON_CHARS = 30, 500
_ON_EDITS = " on later edits"
_WORK_AS_IT_IS_NOW = {"worktree": "your work tree", "staged": "what is staged", "pull_request": "this round's head"}

SAVED_FILES_RUN_FREELY = "A model wrote this. Once it is in your files, your tests run it with no sandbox."


def glyph(proof: Proof | None) -> str:
    return _GLYPHS[proof.state] if proof and not proof.is_outdated else "·"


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
    """Return the label of a finding's proof on reviewed content, with its comparisons, for a record of the review."""
    proof = proof_state.judged_proof(session, finding)
    if compared := comparison_line(session, finding, proof):
        return f"{label(finding, proof)} ({compared})"
    return label(finding, proof)


def why_no_reproduction(finding: Finding) -> str | None:
    """Give the reviewer's reason for writing no script, if it gave one."""
    if finding.why_no_reproduction is None:
        return None
    return f"No reproduction: {clip(flattened(finding.why_no_reproduction), _REASON_CHARS)}"


def meaning(proof: Proof) -> str:
    """Say what the proof shows, and no more than that."""
    if proof.state == "could_not_run":
        return f"{proof.reason} This says nothing for or against the finding."
    if proof.is_outdated:
        return "It has not been run on the content of this round."
    if proof.state == "fixed":
        when = f"round {proof.first_failure.round}" if proof.first_failure else "an earlier session"
        return f"It failed as expected in {when}, and the same script now passes."
    if proof.state == "reproduced":
        return proof.run.reason or "It fails, with the output that the reviewer expected."
    return "It passes, and never showed the fault on content that was reviewed."


def run_title(run: Run) -> str:
    """Return a title such as "Round 1: failed (exit 1, 0.2 s)"."""
    where = f"On edits after round {run.round}" if run.on_edits else f"Round {run.round}"
    return f"{where}: {_result_with_facts(run)}"


def _result_with_facts(run: Run) -> str:
    times = f" {run.passes} times" if run.passes > 1 else ""
    facts = "" if run.exit_code is None else f" (exit {run.exit_code}, {run.seconds:.1f} s)"
    return f"{run.result.replace('_', ' ')}{times}{facts}"


def runs_to_show(proof: Proof) -> list[Run]:
    """List the run that gives the proof its state and, if that shows a fix, the first failure before it."""
    return [proof.first_failure, proof.run] if proof.state == "fixed" and proof.first_failure else [proof.run]


# The runs on the base and with the replacement


class Clause(NamedTuple):
    """One clause of a line such as "passes on main, fails here, passes with the suggested fix"."""

    text: str
    is_a_caution: bool = False  # it casts doubt on the finding or on its fix


class ComparedRun(NamedTuple):
    title: str
    run: Run
    meaning: str


def comparison_clauses(session: Session, finding: Finding, proof: Proof | None) -> list[Clause]:
    """Say how a reproduction does on the base, on the change and with the replacement, if it has been compared."""
    runs, failure = comparisons.current(session, finding), comparisons.last_failure(session, finding)
    if not (runs and failure and proof):
        return []
    clauses = []
    if run := runs.get("on_base"):
        clauses.append(Clause(f"{_VERBS[run.result]} {where_compared(session, 'on_base')}", run.result == "failed"))
    fails_here = proof.state == "reproduced" and not proof.is_outdated and not proof.run.on_edits
    clauses.append(Clause("fails here" if fails_here else f"failed in round {failure.round}"))
    if run := runs.get("with_replacement"):
        clauses.append(Clause(_with_the_fix(session, run), run.result != "passed"))
    return clauses


def comparison_line(session: Session, finding: Finding, proof: Proof | None) -> str:
    return ", ".join(clause.text for clause in comparison_clauses(session, finding, proof))


def where_compared(session: Session, kind: Comparison) -> str:
    if kind == "with_replacement":
        return "with the suggested fix"
    return f"on {clip(one_line(source_wording.short_base_name(session)), _BASE_NAME_CHARS)}"


def _with_the_fix(session: Session, run: Run) -> str:
    where, when = where_compared(session, "with_replacement"), _if_outdated(session, run)
    if run.was_stopped:
        return f"has to be stopped {where}{when}"
    if run.result == "could_not_run" and run.exit_code is None:
        return f"the suggested fix could not be tried{when}"
    if run.result == "failed":
        return f"{'fails in another way' if run.reason else 'still fails'} {where}{when}"
    return f"{_VERBS[run.result]} {where}{when}"


def _if_outdated(session: Session, with_replacement: Run) -> str:
    return "" if with_replacement.digest == session.snapshot.digest else f" in round {with_replacement.round}"


def compared_runs(session: Session, finding: Finding) -> list[ComparedRun]:
    """List the runs on the base and with the replacement, each with what it shows and no more than that."""
    compared = []
    for kind, run in comparisons.current(session, finding).items():
        where = where_compared(session, kind)
        if kind == "on_base":
            meaning = _meaning_on_base(run)
        else:
            where, meaning = where + _if_outdated(session, run), _meaning_with_replacement(run)
        compared.append(ComparedRun(f"{where[0].upper()}{where[1:]}: {_result_with_facts(run)}", run, meaning))
    return compared


def _meaning_on_base(run: Run) -> str:
    if run.result == "could_not_run":
        return f"{run.reason} This does not show whether the change is the cause."
    if run.result == "failed":
        return (
            f"It prints the expected failure there too, so {comparisons.CAUSE['failed']}. "
            "A script that needs the change's new code can also fail like this."
        )
    return f"So {comparisons.CAUSE['passed']}."


def _meaning_with_replacement(run: Run) -> str:
    if run.result == "passed":
        return "The replacement cures this one case. The tests were not run with it."
    return run.reason or "The replacement does not cure what the script shows."


def replacement_warning(session: Session, finding: Finding) -> str | None:
    """Warn someone who is about to apply a replacement, if the reproduction was tried with it and did not pass."""
    run = comparisons.current(session, finding).get("with_replacement")
    if run is None or run.result == "passed":
        return None
    return f"This may not fix {finding.id}. Its reproduction: {_with_the_fix(session, run)}."


# The tests, and running a proof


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
