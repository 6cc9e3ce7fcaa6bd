"""Proof as plain text: a finding's script and output, and what a run of `prove` found."""

from ..core.base.text import clip, one_line
from ..core.model.finding import Finding, Reproduction, ReproductionFile, Run
from ..core.model.job import ProveJob
from ..core.model.session import Session
from ..core.present import proof_wording
from ..core.rules.proof import results, states
from ..core.rules.proof.states import Proof
from ..core.views import View
from .terminal import paint

_COLOURS = {"reproduced": "red", "fixed": "green", "not_reproduced": "cyan", "could_not_run": "yellow"}
_TEST_COLOURS = {"failed": "red", "passed": "green", "could_not_run": "yellow"}
_LAST_LINES, _LINE_CHARS = 8, 300


def quoted(text: str) -> list[str]:
    return [paint(f"│ {line}", dim=True) for line in text.replace("\r\n", "\n").removesuffix("\n").split("\n")]


def files(listed: list[ReproductionFile]) -> list[str]:
    return [line for file in listed for line in (paint(one_line(file.path), "cyan"), *quoted(file.content))]


def of_a_finding(session: Session, finding: Finding, in_full: bool) -> list[str]:
    script, proof = finding.reproduction, states.latest(session, finding)
    if script is None:
        return []
    label = paint(f"Proof: {proof_wording.label(finding, proof)}.", _COLOURS[proof.state] if proof else None, bold=True)
    lines = [f"{label} {paint(one_line(proof_wording.meaning(proof)))}" if proof else label]
    return lines + (_script_and_runs(script, proof) if in_full else _command_and_excerpt(script, proof))


def _script_and_runs(script: Reproduction, proof: Proof | None) -> list[str]:
    lines = [*files(script.files), paint(f"$ {script.command}"), paint(f"Expected: {one_line(script.expect)}")]
    for run in proof_wording.runs_to_show(proof) if proof else []:
        lines += [proof_wording.run_title(run), *(quoted(run.output) if run.output else [])]
    return lines


def _command_and_excerpt(script: Reproduction, proof: Proof | None) -> list[str]:
    command = [paint(f"$ {one_line(script.command)}")] if script.command.strip() else []
    return command + (_excerpt(proof.run, script.expect) if proof else [])


def _excerpt(run: Run, expect: str = "") -> list[str]:
    """The lines that hold what was expected, or else the end."""
    if run.result == "passed":
        return []
    telling = results.lines_with_the_expected(run.output, expect) if run.result == "failed" else []
    lines = [line for line in telling or run.output.splitlines() if line.strip()]
    return [quoted(clip(line, _LINE_CHARS))[0] for line in lines[-_LAST_LINES:]]


def tests(run: Run | None) -> list[str]:
    if run is None:
        return []
    return [
        paint(proof_wording.tests_in_full(run), _TEST_COLOURS[run.result]),
        *(f"  {line}" for line in _excerpt(run)),
    ]


def of_a_run(view: View, job: ProveJob) -> list[str]:
    session, lines = view.session, []
    for finding in job.findings_run(session):
        lines.append(paint(f"{finding.id}  {one_line(finding.title)}", bold=True))
        lines += [f"  {line}" for line in of_a_finding(session, finding, in_full=job.finding is not None)]
    lines += tests(session.test_runs[-1] if job.ran_the_tests else None)
    return lines + ([] if job.finding else _passed_over(session))


def where_a_fix_must_be(session: Session) -> list[str]:
    """For a run that failed, and would not have seen an edit in the work tree."""
    advice = proof_wording.how_a_fix_gets_run(session)
    return [paint(advice, dim=True)] if advice else []


def _passed_over(session: Session) -> list[str]:
    waived = [it.id for it in session.open_findings if it.reproduction and session.waiver(it)]
    without = [it.id for it in session.blockers if not it.reproduction]
    lines = [f"Waived, and so not run: {', '.join(waived)}."] if waived else []
    lines += [f"Blocking, with no reproduction to run: {', '.join(without)}."] if without else []
    return [paint(line, dim=True) for line in lines]
