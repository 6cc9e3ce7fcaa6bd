"""Proof at a glance: a mark, and core's words for it."""

from rich.style import Style
from rich.text import Text

from ...core.base.text import clip
from ...core.model.finding import Finding, Result
from ...core.model.session import Session
from ...core.present import proof_wording
from ...core.rules.proof import states
from ...core.rules.proof.states import State
from .lines import Line, as_line, inline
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


def sentence(session: Session, finding: Finding, is_running: bool, theme: RenderTheme, is_edited: bool = False) -> Text:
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
