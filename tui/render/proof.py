"""Proof at a glance: a mark, and core's words for it."""

from collections.abc import Sequence

from rich.console import Group
from rich.style import Style
from rich.table import Column, Table
from rich.text import Text

from ...core.base.text import clip
from ...core.model.finding import Finding, ReproductionFile, Result, Run
from ...core.model.session import Session
from ...core.present import proof_wording
from ...core.rules.proof import results, states
from ...core.rules.proof.states import State
from . import lines, syntax
from .lines import Line, as_line, inline, prose, wrapped
from .theme import RenderTheme

_MARK_OF_STATE: dict[State, str] = {"reproduced": "▲", "fixed": "✓", "not_reproduced": "△", "could_not_run": "!"}
_MARK_OF_RESULT: dict[Result, str] = {"failed": "▲", "passed": "✓", "could_not_run": "!"}


def marked(result: Result, text: str, theme: RenderTheme) -> Text:
    return _marked(_MARK_OF_RESULT[result], text, theme)


def _marked(mark: str, text: str, theme: RenderTheme) -> Text:
    styles: dict[str, Style] = {
        "▲": theme.bad,
        "✓": theme.good,
        "△": theme.primary,
        "!": theme.warning,
        "◉": theme.secondary,
    }
    return inline((f"{mark} {text}", styles.get(mark, theme.muted) + theme.bold))


def badge(session: Session, finding: Finding, is_running: bool, theme: RenderTheme) -> Text:
    """Of a finding that has a reproduction."""
    if is_running:
        return _marked("◉", "running now", theme)
    proof = states.latest(session, finding)
    mark = _MARK_OF_STATE[proof.state] if proof and not proof.is_outdated else "·"
    return _marked(mark, proof_wording.label(finding, proof) or "", theme)


def explained_badge(
    session: Session, finding: Finding, is_running: bool, theme: RenderTheme, is_edited: bool = False
) -> Text:
    """The badge, and what it shows."""
    text, proof = badge(session, finding, is_running, theme), states.latest(session, finding)
    if proof is None or is_running:
        return text
    is_from_before = is_edited and not proof.run.on_edits and proof.state != "could_not_run"
    return text + inline(
        ("  " + ("That was before your edit." if is_from_before else proof_wording.meaning(proof)), theme.muted)
    )


def failure_in_brief(session: Session, finding: Finding, width: int, theme: RenderTheme) -> list[Line]:
    """The command and what it printed, if it fails as expected."""
    script, proof = finding.reproduction, states.latest(session, finding)
    if script is None or proof is None or proof.state != "reproduced" or proof.is_outdated:
        return []
    text = inline((f"  $ {clip(script.command, width // 2)}  → ", theme.muted), (script.expect.strip(), theme.bad))
    text.truncate(width, overflow="ellipsis")
    return [as_line(text)]


def tests_badge(session: Session, is_running: bool, theme: RenderTheme) -> Text:
    """Empty for a session that has no test command."""
    if is_running:
        return _marked("◉", "tests running", theme)
    if not session.test_runs:
        return Text()
    run = states.latest_tests(session)
    if run is None or not (run.on_edits or run.digest == session.snapshot.digest):
        return _marked("·", "tests not run", theme)
    return marked(run.result, proof_wording.tests(run), theme)


# A reproduction in full: its files, its command and its output. A model wrote it, so all of it is inert.


def _coloured(file: ReproductionFile, theme: RenderTheme) -> list[Text]:
    texts = [Text(line) for line in prose(file.content).plain.removesuffix("\n").split("\n")]
    for text, spans in zip(texts, syntax.spans(file.path, [text.plain for text in texts]), strict=False):
        syntax.colour(text, spans, theme)
    return texts


def _heading(text: Text, width: int, theme: RenderTheme) -> list[Line]:
    return [lines.filled(row, width, theme.band) for row in wrapped(text, width)]


def command_lines(text: str, expect: str | None, width: int, theme: RenderTheme) -> list[Line]:
    rows = lines.hanging(prose(text, theme.bold), width, "$ ", theme.muted)
    return rows if expect is None else rows + lines.hanging(prose(expect), width, "Expected: ", theme.muted)


def file_lines(it: ReproductionFile, width: int, theme: RenderTheme) -> list[Line]:
    rows = [[], *_heading(inline((it.path, theme.bold)), width, theme)]
    for number, text in enumerate(_coloured(it, theme), 1):
        rows += lines.hanging(text, width, f"{number:>3}  ", theme.faint)
    return rows


def run_lines(it: Run, expect: str, is_first: bool, width: int, theme: RenderTheme) -> list[Line]:
    rows: list[Line] = [] if is_first else [[]]
    rows += _heading(marked(it.result, proof_wording.run_title(it), theme), width, theme)
    if it.reason:
        rows += wrapped(prose(it.reason, theme.warning), width)
    if output := it.output.rstrip("\n"):
        text = prose(output)
        if it.result == "failed":
            for start, end in results.places_of_the_expected(text.plain, prose(expect).plain):
                text.stylize(theme.bad + theme.bold, start, end)
        rows += wrapped(text, width)
    elif it.exit_code is not None:
        rows += wrapped(Text("It printed nothing.", theme.muted), width)
    return rows


def save_preview(files: Sequence[ReproductionFile], warning: str | None, theme: RenderTheme) -> Group:
    """The warning and every name come first, since the files may be long."""
    table = Table.grid(Column(justify="right"), Column(overflow="fold"), padding=(0, 2))
    for it in files:
        table.add_row()
        table.add_row("", inline((it.path, theme.bold)))
        for number, text in enumerate(_coloured(it, theme), 1):
            table.add_row(Text(str(number), theme.faint), text)
    names = [inline(f"It adds {', '.join(it.path for it in files)}.")] if len(files) > 1 else []
    warnings = [Text(text, theme.warning) for text in (proof_wording.SAVED_FILES_RUN_FREELY, warning) if text]
    return Group(*warnings, *names, table)
