"""Which claims are to be run, and keeping what came of them."""

from typing import TYPE_CHECKING, NamedTuple

from ...errors import Refusal
from ...model.finding import Finding, Run
from ...model.session import Session
from .. import ledger
from . import states

if TYPE_CHECKING:  # it is slow to import, and showing a session needs no event
    from ..events import RecordRun


class Claims(NamedTuple):
    findings: list[Finding]  # each has a reproduction
    test: str | None = None  # the test command

    @property
    def are_none(self) -> bool:
        return not (self.findings or self.test)


def before_the_readings(session: Session, test: str | None) -> Claims:
    """A resolved finding is run too, since its fault may come back. What a failed turn has run is not run again."""
    findings = [it for it in _provable(session) if not _has_a_result_this_round(session, it.runs)]
    has_run = _has_a_result_this_round(session, session.test_runs) and session.test_runs[-1].command == test
    return Claims(findings, None if has_run else test)


def after_the_readings(session: Session) -> Claims:
    """The new ones, and any that was withdrawn and is back."""
    return Claims([finding for finding in _provable(session) if not _was_tried_this_round(session, finding)])


def on_request(session: Session, finding_id: str | None, test: str | None) -> Claims:
    """One finding's, or else all that must pass. One that is open and waived need not."""
    if finding_id is not None:
        finding = ledger.known(session, finding_id)
        if obstacle := why_not_run(session, finding):
            raise Refusal("bad_input", obstacle)
        return Claims([finding])
    test = unpassed_test_command(session) or test  # or another setting, such as `true`, would close their finding
    claims = Claims([it for it in _provable(session) if it.state != "open" or not session.waiver(it)], test)
    if claims.are_none:
        raise Refusal(
            "nothing_to_prove",
            "No finding that stands has a reproduction, and there is no `test` setting. A reviewer is asked for "
            "reproductions with `negotiator review --prove`.",
        )
    return claims


def unpassed_test_command(session: Session) -> str | None:
    """Return the test command that last ran on a round's content, if it did not pass."""
    runs = states.judged_runs(session, session.test_runs)
    return runs[-1].command if runs and runs[-1].result != "passed" else None


def has_a_result_on(finding: Finding, digest: str) -> bool:
    return any(run.digest == digest and run.result != "could_not_run" for run in finding.runs)


def why_not_run(session: Session, finding: Finding) -> str | None:
    if finding.reproduction is None:
        return f"{finding.id} has no reproduction. A reviewer is asked for them with `negotiator review --prove`."
    return None


def why_not_save(session: Session, finding: Finding) -> str | None:
    if finding.reproduction and not finding.reproduction.files:
        return f"The reproduction of {finding.id} is a command alone, with no file to save."
    return why_not_run(session, finding)


def record(session: Session, event: "RecordRun") -> None:
    judged = session.snapshots[event.run.round - 1]
    run = event.run.model_copy(update={"on_edits": event.run.digest != judged.digest})
    if event.finding is None:
        session.test_runs = _with_run(session.test_runs, run)
        return
    finding = ledger.known(session, event.finding)
    if finding.reproduction and finding.reproduction.command == run.command:
        finding.runs = _with_run(finding.runs, run)


def note_new_content(session: Session) -> None:
    """The round's snapshot was taken again. Its runs on any other content are of work that has been replaced."""
    for runs in (session.test_runs, *(finding.runs for finding in session.findings)):
        runs[:] = [run for run in runs if run.round < session.round or run.digest == session.snapshot.digest]
        for run in runs:
            if run.round == session.round:
                run.on_edits = False


def _with_run(runs: list[Run], new: Run) -> list[Run]:
    """A run takes the place of its round's others that said the same, or a key held down would fill the store."""
    same = (new.round, new.result, new.on_edits)
    return [*(run for run in runs if (run.round, run.result, run.on_edits) != same), new]


def _provable(session: Session) -> list[Finding]:
    return [finding for finding in session.findings if finding.reproduction and finding.state != "withdrawn"]


def _was_tried_this_round(session: Session, finding: Finding) -> bool:
    return any(run.round == session.round and not run.on_edits for run in finding.runs)


def _has_a_result_this_round(session: Session, runs: list[Run]) -> bool:
    last = runs[-1] if runs else None
    return last is not None and last.round == session.round and not last.on_edits and last.result != "could_not_run"
