"""Draw proof: the badges of reproductions and tests, and a reproduction's files and output.

A model wrote the reproduction, so all of its text goes through `inline` or `prose`.
"""

from collections.abc import Sequence

from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from ...core.base.text import clip
from ...core.model.finding import Finding, ReproductionFile, Result, Run
from ...core.model.session import Session
from ...core.present import proof_wording
from ...core.present.proof_wording import ComparedRun
from ...core.rules import proof_state, run_output
from . import lines, syntax
from .lines import Line, RenderTheme, as_line, inline, prose, wrapped

_RESULT_MARKS: dict[Result, str] = {"failed": "▲", "passed": "✓", "could_not_run": "!"}


def badge(session: Session, finding: Finding, is_running: bool, theme: RenderTheme) -> Text:
    """Return a mark and a few words for the state of a finding's reproduction."""
    if is_running:
        return _marked("◉", "running now", theme)
    proof = proof_state.latest_proof(session, finding)
    return _marked(proof_wording.glyph(proof), proof_wording.label(finding, proof) or "", theme)


def explained_badge(
    session: Session, finding: Finding, is_running: bool, theme: RenderTheme, is_edited: bool = False
) -> Text:
    """Return the badge, followed by a sentence that says what it means."""
    text, proof = badge(session, finding, is_running, theme), proof_state.latest_proof(session, finding)
    if proof is None or is_running:
        return text
    if is_edited and not proof.run.on_edits and proof.state != "could_not_run":
        meaning = "That was before your edit."
    else:
        meaning = proof_wording.meaning(proof)
    return text + inline((f"  {meaning}", theme.muted))


def comparison(session: Session, finding: Finding, theme: RenderTheme) -> Text:
    """Say how a reproduction does on the base and with the replacement. The text is empty until that is known."""
    clauses = proof_wording.comparison_clauses(session, finding, proof_state.latest_proof(session, finding))
    texts = [inline((text, theme.warning + theme.bold) if is_a_caution else text) for text, is_a_caution in clauses]
    return Text(", ").join(texts)


def brief_summary(session: Session, finding: Finding, is_running: bool, width: int, theme: RenderTheme) -> list[Line]:
    """Draw the badge and the comparison or, in one line, why there is no reproduction."""
    if finding.reproduction:
        return wrapped(badge(session, finding, is_running, theme), width) + _comparison(session, finding, width, theme)
    why = _why_no_reproduction(finding, theme)
    why.truncate(width, overflow="ellipsis")
    return [as_line(why)] if why else []


def summary(
    session: Session, finding: Finding, is_running: bool, is_edited: bool, width: int, theme: RenderTheme
) -> list[Line]:
    """Draw the explained badge, the comparison, and the command with its expected output if it fails as expected."""
    script, proof = finding.reproduction, proof_state.latest_proof(session, finding)
    if script is None:
        why = _why_no_reproduction(finding, theme)
        return wrapped(why, width) if why else []
    rows = wrapped(explained_badge(session, finding, is_running, theme, is_edited), width)
    rows += _comparison(session, finding, width, theme)
    if is_running or proof is None or proof.state != "reproduced" or proof.is_outdated:
        return rows
    text = inline((f"  $ {clip(script.command, width // 2)}  → ", theme.muted), (script.expect.strip(), theme.bad))
    text.truncate(width, overflow="ellipsis")
    return [*rows, as_line(text)]


def _comparison(session: Session, finding: Finding, width: int, theme: RenderTheme) -> list[Line]:
    text = comparison(session, finding, theme)
    return lines.hanging(text, width, "  ", theme.muted) if text else []


def _why_no_reproduction(finding: Finding, theme: RenderTheme) -> Text:
    why = proof_wording.why_no_reproduction(finding)
    return inline((f"· {why}", theme.muted)) if why else Text()


def tests_badge(session: Session, is_running: bool, theme: RenderTheme) -> Text:
    """Return the badge for the test command, or empty text if the tests have never run."""
    if is_running:
        return _marked("◉", "tests running", theme)
    if not session.test_runs:
        return Text()
    run = proof_state.latest_tests(session)
    if run is None or not (run.on_edits or run.digest == session.snapshot.digest):
        return _marked("·", "tests not run", theme)
    return _marked(_RESULT_MARKS[run.result], proof_wording.tests(run), theme)


def command_lines(text: str, expect: str | None, width: int, theme: RenderTheme) -> list[Line]:
    rows = lines.hanging(prose(text, theme.bold), width, "$ ", theme.muted)
    if expect is not None:
        rows += lines.hanging(prose(expect), width, "Expected: ", theme.muted)
    return rows


def file_lines(file: ReproductionFile, width: int, theme: RenderTheme) -> list[Line]:
    rows = [[], *_heading(inline((file.path, theme.bold)), width, theme)]
    for number, text in enumerate(_coloured(file, theme), 1):
        rows += lines.hanging(text, width, f"{number:>3}  ", theme.faint)
    return rows


def run_lines(run: Run, expect: str, is_first: bool, width: int, theme: RenderTheme) -> list[Line]:
    """Draw a run's result and output. In a failed run, the expected text is highlighted."""
    rows: list[Line] = [] if is_first else [[]]
    title = _marked(_RESULT_MARKS[run.result], proof_wording.run_title(run), theme)
    rows += _heading(title, width, theme)
    if run.reason:
        rows += wrapped(prose(run.reason, theme.warning), width)
    return rows + _output(run, expect, width, theme)


def compared_run_lines(compared: ComparedRun, expect: str, width: int, theme: RenderTheme) -> list[Line]:
    """Draw a run on the base or with the replacement: its result, what that shows, and its output."""
    title, run, meaning = compared
    rows = [[], *_heading(_marked(_RESULT_MARKS[run.result], title, theme), width, theme)]
    rows += wrapped(prose(meaning, theme.muted if run.result == "passed" else theme.warning), width)
    return rows + _output(run, expect, width, theme)


def _output(run: Run, expect: str, width: int, theme: RenderTheme) -> list[Line]:
    text = prose(run.output.rstrip("\n"))
    if not text:
        return [] if run.exit_code is None else wrapped(Text("It printed nothing.", theme.muted), width)
    if run.result == "failed":
        for start, end in run_output.places_of_the_expected(text.plain, prose(expect).plain):
            text.stylize(theme.bad + theme.bold, start, end)
    return wrapped(text, width)


def save_preview(files: Sequence[ReproductionFile], warning: str | None, theme: RenderTheme) -> Group:
    """Show the files that would be saved. Warnings and names come first, as the files may be long."""
    table = Table.grid(Column(justify="right"), Column(overflow="fold"), padding=(0, 2))
    for file in files:
        table.add_row()
        table.add_row("", inline((file.path, theme.bold)))
        for number, text in enumerate(_coloured(file, theme), 1):
            table.add_row(Text(str(number), theme.faint), text)
    names = [inline(f"It adds {', '.join(file.path for file in files)}.")] if len(files) > 1 else []
    warnings = [Text(text, theme.warning) for text in (proof_wording.SAVED_FILES_RUN_FREELY, warning) if text]
    return Group(*warnings, *names, table)


def _marked(mark: str, text: str, theme: RenderTheme) -> Text:
    styles = {"▲": theme.bad, "✓": theme.good, "△": theme.primary, "!": theme.warning, "◉": theme.secondary}
    return inline((f"{mark} {text}", styles.get(mark, theme.muted) + theme.bold))


def _coloured(file: ReproductionFile, theme: RenderTheme) -> list[Text]:
    texts = [Text(line) for line in prose(file.content).plain.removesuffix("\n").split("\n")]
    syntax.highlight(file.path, texts, theme)
    return texts


def _heading(text: Text, width: int, theme: RenderTheme) -> list[Line]:
    return [lines.filled(row, width, theme.band) for row in wrapped(text, width)]
