"""Draw a session or a consensus run: its status bar, and the progress of its readings."""

from rich.style import Style
from rich.text import Text

from ...core.base import clock
from ...core.base.text import duration
from ...core.model import names
from ...core.model.session import Outcome, Session, Status
from ...core.model.turn import ReadingProgress, ReadingState, Turn
from ...core.present import cost, source_wording, wording
from ...core.rules.attention import State
from ...core.views import ConsensusRun, View
from . import lines, proof
from .lines import RenderTheme, inline

_ROOMY_ABOVE = 100  # columns
_MOST_DOTS = 8
_MOST_NUMBERED, _MOST_MARKED = 12, 30  # parts, so that a line of progress fits in 80 columns
_SHORTEST_TITLE = 16  # columns
_READING_GLYPHS = {"waiting": "○", "running": "◉", "done": "✓", "kept": "✓", "failed": "✗", "stopped": "○"}
_READING_WORDS = {"running": "reading", "kept": "done"}


def session_bar(view: View, width: int, theme: RenderTheme) -> Text:
    """Draw the subject, the round, whose move it is, and the time and tokens used so far."""
    session, roomy = view.session, width > _ROOMY_ABOVE
    colour = state_colour(view.list_state, theme)
    rounds = (_round_counter(session, roomy), theme.primary)
    middle = inline("  ", rounds, "  ", (view.state, colour + theme.bold), "  ")
    caveat = wording.caveat(session.reviewer)
    if caveat and not roomy:
        middle.append(f"({caveat})  ", theme.muted)
    if tests := proof.tests_badge(session, view.claims_under_way.tests, theme):
        middle += tests + Text("  ")

    until = clock.now() if view.running else session.last_spoken_at
    reviewers = f"panel of {len(session.reviewers)}" if session.is_panel else wording.reviewers(session)
    facts = [view.id, reviewers] if roomy else []
    facts.append(duration((until - session.rounds[0].proposal.at).total_seconds()))
    facts += cost.facts(view.usage, session.choice.token_budget)
    right = inline((" · ".join(facts), theme.muted))

    left = inline((source_wording.subject(session), theme.bold))
    room = max(12, width - middle.cell_len - right.cell_len)
    if session.snapshot.title and room - left.cell_len > _SHORTEST_TITLE:
        left.append_text(inline(f"  {session.snapshot.title}"))
    left.truncate(room, overflow="ellipsis")
    gap = width - left.cell_len - middle.cell_len - right.cell_len
    return Text.assemble(left, middle, " " * gap, right if gap >= 0 else "")


def consensus_bar(run: ConsensusRun, width: int, theme: RenderTheme) -> Text:
    turn = run.turn
    facts = [names.title(turn.agent), duration(turn.seconds)]
    facts += cost.facts(turn.usage)
    right = inline((run.state, theme.turn[turn.state] + theme.bold), "  ", (" · ".join(facts), theme.muted))
    left = inline(("Consensus  ", theme.primary), (run.job.name, theme.bold))
    return lines.justified(left, right, width)


def verdict_colour(session: Session, theme: RenderTheme) -> Style:
    if session.outcome() == Outcome.SETTLED:
        return theme.status[Status.AGREED]
    return theme.status[session.final_status or session.status]


def state_colour(state: State, theme: RenderTheme) -> Style:
    if state in (State.RUNNING, State.AWAITING_REVIEW, State.AUTHORS_MOVE):
        return theme.secondary
    if state in (State.YOUR_MOVE, State.STALE):
        return theme.warning
    colours = {State.ACCEPTED: theme.good, State.DELIVERED: theme.primary, State.ENDED: theme.muted}
    return colours.get(state, theme.bad)


def _round_counter(session: Session, roomy: bool) -> str:
    if session.mode == "advise":
        return "advice"
    counter = f"round {session.round}/{session.max_rounds}"
    if session.max_rounds > _MOST_DOTS:
        return counter
    answered = sum(round.verdict is not None for round in session.rounds)
    dots = ("●" * answered + "◉" * (session.round - answered)).ljust(session.max_rounds, "○")
    return f"{' '.join(dots) if roomy else dots} {counter}"


def reading_progress(turn: Turn, theme: RenderTheme) -> list[Text]:
    """Draw how far each reviewer has got, with a mark per part. A single reading needs no lines."""
    if len(turn.readings) < 2:
        return []
    by_reviewer: dict[str, list[ReadingProgress]] = {}
    for run in turn.readings:
        by_reviewer.setdefault(run.reviewer, []).append(run)
    if all(len(runs) == 1 for runs in by_reviewer.values()):
        return [Text("   ").join(_single_part_progress(runs[0], theme) for runs in by_reviewer.values())]
    width = max(len(names.title(reviewer)) for reviewer in by_reviewer)
    return [_multi_part_progress(names.title(name).ljust(width), runs, theme) for name, runs in by_reviewer.items()]


def _single_part_progress(run: ReadingProgress, theme: RenderTheme) -> Text:
    style = _reading_style(run.state, theme)
    word = _READING_WORDS.get(run.state, run.state)
    return inline(
        (f"{_READING_GLYPHS[run.state]} ", style), (names.title(run.reviewer), theme.bold), (f" {word}", style)
    )


def _multi_part_progress(name: str, runs: list[ReadingProgress], theme: RenderTheme) -> Text:
    line = inline((f"{name}  ", theme.bold))
    if len(runs) <= _MOST_MARKED:
        for run in runs:
            number = f"{run.part} " if len(runs) <= _MOST_NUMBERED else ""
            line.append(f"{_READING_GLYPHS[run.state]}{number}", _reading_style(run.state, theme))
        line.append(" ")
    line.append(f"{sum(run.is_finished for run in runs)} of {len(runs)} parts read", theme.muted)
    if failed := sum(run.state == "failed" for run in runs):
        line.append(f", {failed} failed", theme.bad)
    return line


def _reading_style(state: ReadingState, theme: RenderTheme) -> Style:
    styles = {"running": theme.secondary, "done": theme.good, "kept": theme.good, "failed": theme.bad}
    return styles.get(state, theme.muted)
