"""Comparing a reproduction's failure with its run on the base, and with its run once the replacement is applied.

The first shows whether the change caused the fault, and the second whether the suggested fix cures it. Both are only
told to the two sides. They are kept apart from a finding's `runs`, so no state, verdict or gate can rest on them.
"""

import re

from ..base.text import clip
from ..model.finding import Comparison, Finding, Result, Run
from ..model.session import Session
from ..model.source import EMPTY_TREES
from . import proof_state

# What a result on the base says about a failure on the change, for a reproduction and the tests alike.
CAUSE: dict[Result, str] = {"passed": "this change is the likely cause", "failed": "this change may not be the cause"}

_MISSING_CODE = re.compile(  # as Python, Node, Go, Rust, Java and C report it
    r"ImportError|No module named|cannot import name|has no attribute|is not defined|unexpected keyword argument"
    r"|is not a (?:function|constructor)|Cannot find module|does not provide an export|undefined: |unresolved import"
    r"|cannot find (?:function|symbol)|NoSuchMethod|ClassNotFound|undefined (?:reference|symbol)"
)
_KILLED_FROM = 129  # the shell reports a signal as 128 plus its number


def current(session: Session, finding: Finding) -> dict[Comparison, Run]:
    """Return the comparisons that still hold, the base's first. A rebase or a recapture can outdate one."""
    if last_failure(session, finding) is None:
        return {}
    runs = sorted(finding.comparisons.items())
    return {kind: run for kind, run in runs if run.digest == content_for(session, kind, run.round)}


def result(session: Session, finding: Finding, kind: Comparison) -> Result | None:
    run = current(session, finding).get(kind)
    return run.result if run else None


def last_failure(session: Session, finding: Finding) -> Run | None:
    """Return the latest failure on a round's content, which is what a new comparison is made with."""
    runs = proof_state.judged_runs(session, finding.runs)
    return next((run for run in reversed(runs) if run.result == "failed"), None)


def content_for(session: Session, kind: Comparison, round: int) -> str | None:
    """Return what a comparison starts from: the base as it is now, or the content of the round that failed."""
    if kind == "on_base":
        return session.snapshot.base_commit
    return session.round_at(round).snapshot.digest


def due(session: Session, finding: Finding, timeout: float) -> list[Comparison]:
    """List the comparisons that a reproduced finding lacks, or that were cut short and may now finish."""
    cut_short = [kind for kind, run in current(session, finding).items() if _may_finish_now(run, timeout)]
    return [*missing(session, finding), *cut_short]


def missing(session: Session, finding: Finding) -> list[Comparison]:
    failure = last_failure(session, finding)
    if failure is None:
        return []
    possible: list[Comparison] = []
    base = base_to_run(session)
    if base and base == session.round_at(failure.round).snapshot.base_commit:
        possible.append("on_base")
    if finding.has_a_replacement:
        possible.append("with_replacement")
    return [kind for kind in possible if kind not in current(session, finding)]


def base_to_run(session: Session) -> str | None:
    """Return the base's commit, or None in a review of the whole tree, whose base is empty."""
    base = session.snapshot.base_commit
    return None if base in EMPTY_TREES else base


def _may_finish_now(run: Run, timeout: float) -> bool:
    if run.was_stopped:
        return run.seconds < timeout
    return run.result == "could_not_run" and not _ended_by_itself(run)


def _ended_by_itself(run: Run) -> bool:
    return run.exit_code is not None and run.exit_code < _KILLED_FROM


def judge_on_base(run: Run, failure: Run, new_file: str | None) -> Run:
    """Count a run on the base as failed only if nothing suggests that it just lacks the change's code.

    A script may catch any error and print the expected text, so that text alone is not enough. `failure` is the run
    on the change, and `new_file` is the finding's file if the base lacks it.
    """
    if not (run.exit_code and _ended_by_itself(run)):
        return run
    if run.result == "could_not_run":  # the usual advice, to install what is missing, would be wrong here
        reason = "It fails there, but was not seen to reach the fault, perhaps for lack of code that the change adds."
    elif set(_MISSING_CODE.findall(run.output)) - set(_MISSING_CODE.findall(failure.output)):
        reason = "It prints the expected failure there, but also that code is missing, which the change may add."
    elif new_file:
        reason = f"It prints the expected failure there, but perhaps only because {clip(new_file, 200)} is new."
    else:
        return run
    return run.model_copy(update={"result": "could_not_run", "reason": reason})


def judge_with_replacement(run: Run) -> Run:
    """Put the reason for a failure of another kind in terms of the replacement."""
    if run.result == "failed" and run.reason:
        return run.model_copy(update={"reason": "The expected text is gone, so the replacement may break the code."})
    return run


def record(finding: Finding, as_run: Finding, kind: Comparison, run: Run) -> None:
    """Keep a comparison, unless the reviewer has changed what it tried since it began."""
    if finding.reproduction != as_run.reproduction:
        return
    if kind == "on_base" or finding.replacement == as_run.replacement:
        finding.comparisons[kind] = run
