"""What a failed run does to the findings. A run on the round's content outranks the reviewer's opinion of it."""

from ...base.text import clip, fenced, one_line
from ...model.finding import PROOF, TESTS, Finding, Run
from ...model.session import Session
from .. import ledger
from . import results, states

_OUTPUT_LINES, _LINE_CHARS = 10, 200  # the run itself has the rest
_ON_THE_BASE = {
    "passed": "They pass on the base, so this change is the likely cause.",
    "failed": "They fail on the base too, so this change may not be the cause.",
    "could_not_run": "They could not run on the base.",
    None: "They were not run on the base.",
}


def record(session: Session) -> None:
    """Bring the findings in line with the runs on this round's content, once the reviewer has answered.

    A resolved finding is reopened if its reproduction still fails, or now hangs. Tests that did not pass raise a
    finding of their own, which only a passing run closes.
    """
    for finding in session.findings:
        if finding.state == "resolved" and (note := _why_it_stays_open(session, finding)):
            finding.state = "open"
            ledger.add_step(session, finding, "reviewer", PROOF, "upheld", note)
    if run := states.tests_as_judged(session):
        _record_the_tests(session, run)


def _why_it_stays_open(session: Session, finding: Finding) -> str | None:
    if finding.fails_on(session.snapshot.digest):
        return "Its reproduction still fails on this code, so it stays open."
    proof = states.as_judged(session, finding)
    if proof and proof.first_failure and proof.run.timed_out and not proof.is_outdated:
        return "Its reproduction used to end, and runs out of time on this code, so it stays open."
    return None


def _record_the_tests(session: Session, run: Run) -> None:
    earlier = session.tests_finding
    if earlier is None or earlier.state != "open":
        if run.result != "passed":
            _raise(session, run)
    elif run.result == "passed":
        earlier.state = "resolved"
        ledger.add_step(session, earlier, "reviewer", TESTS, "resolved", f"{_command(run)} passes.")
    elif earlier.title != _title(run) or _outgrew_its_waiver(session, earlier, run):
        earlier.state = "withdrawn"  # a waiver of one failure must not cover another
        ledger.add_step(session, earlier, "reviewer", TESTS, "withdrawn", "A different result takes its place.")
        _raise(session, run)
    elif not _is_up_to_date(session, earlier):
        ledger.add_step(session, earlier, "reviewer", TESTS, "upheld", _description(run))


def _is_up_to_date(session: Session, finding: Finding) -> bool:
    return any(step.author == TESTS and step.round == session.round for step in finding.history)


def _outgrew_its_waiver(session: Session, finding: Finding, run: Run) -> bool:
    """Tell whether the tests now fail in another way than when the finding was last brought up to date."""
    if not session.waiver(finding) or _is_up_to_date(session, finding):
        return False
    last_round = max(step.round for step in finding.history if step.author == TESTS)
    before = states.tests_as_judged(session, last_round)
    return before is None or not results.fails_within(run, before)


def _raise(session: Session, run: Run) -> None:
    body = f"{_description(run)}\n\nThis finding closes when the tests pass. Only a person can waive it."
    finding = Finding(id=ledger.next_id(session), round=session.round, severity="major", title=_title(run), body=body)
    session.findings.append(finding)
    ledger.add_step(session, finding, "reviewer", TESTS, "raised")


def _command(run: Run) -> str:
    return clip(one_line(run.command), 100)


def _title(run: Run) -> str:
    if run.result == "could_not_run":
        return f"The tests could not run: {_command(run)}"
    if run.on_base == "failed":
        return f"The tests fail, on the base too: {_command(run)}"
    return f"The tests fail: {_command(run)}"


def _description(run: Run) -> str:
    outcome = run.reason or f"The tests exited with {run.exit_code}."
    paragraphs = [f"{outcome} {_ON_THE_BASE[run.on_base]}"]
    if last_lines := run.output.strip().splitlines()[-_OUTPUT_LINES:]:
        paragraphs.append(fenced("\n".join(clip(line, _LINE_CHARS) for line in last_lines)))
    return "\n\n".join(paragraphs)
