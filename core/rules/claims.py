"""Which claims are to be run, and what their runs do to the findings.

A claim is something that we can check by running it: a finding's reproduction, or the test command. A failed run on
a round's content outranks the reviewer's opinion of that content.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..base.text import clip, fenced, one_line
from ..errors import Refusal
from ..model.finding import PROOF, TESTS, Finding, Run, Step
from ..model.job import Job, ProveJob, ReviewJob
from ..model.session import Session, Status
from ..model.turn import Turn
from . import comparisons, guards, ledger, proof_state, run_output

# Which claims are due


class Claims(NamedTuple):
    findings: list[Finding]  # each has a reproduction
    test: str | None = None  # the test command

    @property
    def are_none(self) -> bool:
        return not (self.findings or self.test)


def claims_before_readings(session: Session, test: str | None) -> Claims:
    """List what to run before a round's reviewers start, leaving out what a failed turn has already run.

    The reproduction of a resolved finding is run too, since its fault may have come back.
    """
    findings = [finding for finding in _provable(session) if not _has_a_result_this_round(session, finding.runs)]
    if _has_a_result_this_round(session, session.test_runs) and session.test_runs[-1].command == test:
        return Claims(findings)
    return Claims(findings, test)


def claims_after_readings(session: Session) -> Claims:
    """List the reproductions that the round's readings brought, brought back, or gave a new replacement."""
    findings = [
        finding
        for finding in _provable(session)
        if not _was_tried_this_round(session, finding) or comparisons.missing(session, finding)
    ]
    return Claims(findings)


def claims_on_request(session: Session, finding_ids: Sequence[str], test: str | None) -> Claims:
    """List these findings' reproductions or, by default, the tests and all but those of waived open findings."""
    if finding_ids:
        named = [guards.require_finding(session, id) for id in finding_ids]
        for finding in named:
            guards.require_reproduction(session, finding)
        return Claims(named)
    findings = [finding for finding in _provable(session) if finding.state != "open" or not session.waiver(finding)]
    # Tests that have not passed are run again as they were, or a setting such as `true` would close their finding.
    claims = Claims(findings, unpassed_test_command(session) or test)
    if claims.are_none:
        raise Refusal(
            "nothing_to_prove",
            "No finding that stands has a reproduction, and there is no `test` setting. A reviewer is asked for "
            "reproductions with `negotiator review --prove`.",
        )
    return claims


def unpassed_test_command(session: Session) -> str | None:
    """Return the test command that last ran on a round's content, if it did not pass."""
    runs = proof_state.judged_runs(session, session.test_runs)
    return runs[-1].command if runs and runs[-1].result != "passed" else None


def has_a_result_on(finding: Finding, digest: str) -> bool:
    return any(run.digest == digest and run.result != "could_not_run" for run in finding.runs)


def _provable(session: Session) -> list[Finding]:
    """List the findings that have a script to run. Those that block come first, since a batch has a limit."""
    findings = [finding for finding in session.findings if finding.reproduction and finding.state != "withdrawn"]
    return sorted(findings, key=lambda finding: not finding.blocking)


def _was_tried_this_round(session: Session, finding: Finding) -> bool:
    return any(run.round == session.round and not run.on_edits for run in finding.runs)


def _has_a_result_this_round(session: Session, runs: list[Run]) -> bool:
    if not runs:
        return False
    last = runs[-1]
    return last.round == session.round and not last.on_edits and last.result != "could_not_run"


class ClaimsUnderWay(NamedTuple):
    """The claims that running turns have yet to report on."""

    findings: frozenset[str] = frozenset()
    tests: bool = False


def claims_under_way(session: Session, proving: Iterable[Turn]) -> ClaimsUnderWay:
    left = [_left_to_run(session, turn.job) for turn in proving]
    findings = frozenset(finding.id for claims in left for finding in claims.findings)
    return ClaimsUnderWay(findings, tests=any(claims.test for claims in left))


def _left_to_run(session: Session, job: Job) -> Claims:
    if isinstance(job, ReviewJob) and job.proof:
        if session.status == Status.AWAITING_REVIEWER:
            return claims_before_readings(session, job.proof.test)
        # A finding's own result shows at once, while it is still being compared.
        return Claims([finding for finding in _provable(session) if not _was_tried_this_round(session, finding)])
    if isinstance(job, ProveJob):
        with suppress(Refusal):  # its findings have been waived meanwhile
            claims = claims_on_request(session, job.findings, job.proof.test)
            findings = [finding for finding in claims.findings if finding.id not in job.ran]
            return Claims(findings, None if job.ran_the_tests else claims.test)
    return Claims([])


# Repeating a pass

PASSES_FOR_A_FIX = 3  # so a script that passes by the toss of a coin gets through one time in eight
QUICK_SECONDS = 5  # most scripts take under 3 s, even with a build. One that starts Maven takes 10


def with_earlier_passes(finding: Finding, run: Run) -> Run:
    """Add to a pass those that the same content has had, so that a fix is not tried three times again."""
    if run.result != "passed":
        return run
    earlier = [other.passes for other in finding.runs if (other.digest, other.result) == (run.digest, "passed")]
    return run.model_copy(update={"passes": 1 + max(earlier, default=0)})


def needs_another_pass(session: Session, finding: Finding, run: Run) -> bool:
    """Tell whether a run must be repeated before it is recorded, because it would count as a fix."""
    if run.result != "passed" or run.passes >= PASSES_FOR_A_FIX or run.seconds > QUICK_SECONDS:
        return False
    if finding.fails_on(run.digest):
        return False
    if finding.was_reproduced or comparisons.last_failure(session, finding):
        return True
    # It would become a fix later, if the script is still to be run on the content that it was written for.
    written_for = session.round_at(finding.reproduction_round).snapshot.digest
    return run.digest != written_for and not has_a_result_on(finding, written_for)


def after_a_repeat(passed: Run, repeat: Run) -> Run:
    """Return the one run that stands for a pass and its repeat."""
    if repeat.result == "passed":
        return passed.model_copy(update={"passes": passed.passes + 1})
    ending = "failed" if repeat.result == "failed" else "could not run"
    reason = f"It passed, but then {ending} on the very same files. {repeat.reason}"
    return repeat.model_copy(update={"reason": reason.strip()})


# Recording runs


def record_run(session: Session, finding_id: str | None, run: Run) -> None:
    """Add a run to its finding or, if it was of the test command, to its round."""
    round = session.round_at(run.round)
    run = run.model_copy(update={"on_edits": run.digest != round.snapshot.digest})
    if finding_id is None:
        round.test_runs = _with_run(round.test_runs, run)
        return
    finding = guards.require_finding(session, finding_id)
    if finding.reproduction and finding.reproduction.command == run.command:
        finding.runs = _with_run(finding.runs, run)


def _with_run(runs: list[Run], new: Run) -> list[Run]:
    """Add a run, replacing any of its round with the same result. Otherwise a held-down key would fill the store."""
    same = (new.round, new.result, new.on_edits)
    return [*(run for run in runs if (run.round, run.result, run.on_edits) != same), new]


def drop_outdated_runs(session: Session) -> None:
    """Drop the round's runs on any content but its snapshot, which has just been replaced."""
    for runs in (session.current.test_runs, *(finding.runs for finding in session.findings)):
        runs[:] = [run for run in runs if run.round < session.round or run.digest == session.snapshot.digest]
        for run in runs:
            if run.round == session.round:
                run.on_edits = False


# What failed runs do to the findings

_OUTPUT_LINES, _LINE_CHARS = 10, 200  # of the output in the tests' finding. The run itself has the rest
_ON_THE_BASE = {
    "passed": f"They pass on the base, so {comparisons.CAUSE['passed']}.",
    "failed": f"They fail on the base too, so {comparisons.CAUSE['failed']}.",
    "could_not_run": "They could not run on the base.",
    None: "They were not run on the base.",
}


def reported_test_run(session: Session) -> Run | None:
    """Return the run that the tests' finding describes. Call this before recording a run, which may replace it."""
    finding = session.tests_finding
    return proof_state.judged_tests(session, _last_updated_in(finding)) if finding else None


def apply_failed_runs(session: Session, reported: Run | None) -> None:
    """Bring the findings of a closed round in line with the runs on its content. Advice is left as it is.

    A resolved finding is reopened if its reproduction still fails, or now hangs. Tests that did not pass raise a
    finding of their own, which only a passing run closes. `reported` comes from `reported_test_run`.
    """
    if session.mode == "advise":
        return
    for finding in session.findings:
        if finding.state == "resolved" and (reason := _why_it_stays_open(session, finding)):
            ledger.add_step(session, finding, PROOF, "upheld", reason)
    if run := proof_state.judged_tests(session):
        _update_tests_finding(session, run, reported)


def _why_it_stays_open(session: Session, finding: Finding) -> str | None:
    if finding.fails_on(session.snapshot.digest):
        return "Its reproduction still fails on this code, so it stays open."
    proof = proof_state.judged_proof(session, finding)
    if proof and proof.was_reproduced and proof.run.was_stopped and not proof.is_outdated:
        return "Its reproduction used to end, and has to be stopped on this code, so it stays open."
    return None


def _update_tests_finding(session: Session, run: Run, reported: Run | None) -> None:
    earlier = session.tests_finding
    if earlier is None or earlier.state != "open":
        if run.result != "passed":
            _raise_tests_finding(session, run)
    elif run.result == "passed":
        ledger.add_step(session, earlier, TESTS, "resolved", f"{_command(run)} passes.")
    elif reported is None or _is_another_failure(session, earlier, run, reported):
        # A new finding takes its place, since a waiver of one failure must not cover another.
        ledger.add_step(session, earlier, TESTS, "withdrawn", "A different result takes its place.")
        _raise_tests_finding(session, run)
    elif _last_updated_in(earlier) != session.round or (earlier.is_from_a_post and len(earlier.argument) == 1):
        ledger.add_step(session, earlier, TESTS, "upheld", _description(run))


def _last_updated_in(tests_finding: Finding) -> int:
    return max(step.round for step in tests_finding.history if step.author == TESTS)


def _is_another_failure(session: Session, tests_finding: Finding, run: Run, reported: Run) -> bool:
    """Tell whether a run differs from the reported one. For a waiver from an earlier round, the output counts too."""
    if (run.result, run.command) != (reported.result, reported.command):
        return True
    if tests_finding.inherited_from and not tests_finding.is_from_a_post and tests_finding.title != _title(run):
        return True  # it describes a run of the session that it came from
    if run.result == "failed" and (run.on_base == "failed") != (reported.on_base == "failed"):
        return True
    if not session.waiver(tests_finding) or _last_updated_in(tests_finding) == session.round:
        return False
    return not run_output.fails_within(run, reported)


def _raise_tests_finding(session: Session, run: Run) -> None:
    finding = Finding(
        id=ledger.next_id(session),
        severity="major",
        title=_title(run),
        body=f"{_description(run)}\n\nThis finding closes when the tests pass. Only a person can overrule or defer it.",
        history=[Step(round=session.round, action="raised", author=TESTS)],
    )
    session.findings.append(finding)


def _command(run: Run) -> str:
    return clip(one_line(run.command), 100)


def _title(run: Run) -> str:
    if run.result == "could_not_run":
        return f"The tests could not run: {_command(run)}"
    if run.on_base == "failed":
        return f"The tests fail, on the base too: {_command(run)}"
    return f"The tests fail: {_command(run)}"


def _description(run: Run) -> str:
    result = run.reason or f"The tests exited with {run.exit_code}."
    paragraphs = [f"{result} {_ON_THE_BASE[run.on_base]}"]
    if last_lines := run.output.strip().splitlines()[-_OUTPUT_LINES:]:
        paragraphs.append(fenced("\n".join(clip(line, _LINE_CHARS) for line in last_lines)))
    return "\n\n".join(paragraphs)
