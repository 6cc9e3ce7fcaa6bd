"""Where a session or a consensus run stands: at the top of its screen, and in the list on Home."""

from collections.abc import Sequence

from rich.style import Style
from rich.text import Text

from ...core.base import clock
from ...core.base.text import duration, tokens
from ...core.model import names
from ...core.model.session import Session, Status
from ...core.present import source_wording, wording
from ...core.present.standing import Standing
from ...core.views import ConsensusRun, View
from . import lines, proof
from .lines import Line, inline
from .theme import RenderTheme

_ROOMY_ABOVE = 100  # columns
_MOST_DOTS = 8
_SHORTEST_TITLE = 16  # columns
_SESSION_GLYPHS = {"agreed": "✓", "advised": "✓", "deadlocked": "✗", "awaiting_proposer": "●", "closed": "○"}
_RUN_GLYPHS = {"running": "◉", "succeeded": "✓"}


def _as_shown(session: Session) -> Status:
    """A settled session has the glyph and the colour of one that agreed, whatever its status."""
    return Status.AGREED if session.needs_no_move else session.status


def verdict_colour(session: Session, theme: RenderTheme) -> Style:
    return theme.status[Status.AGREED if session.settled else session.outcome or session.status]


def _rounds(session: Session, roomy: bool) -> str:
    if session.mode == "advise":
        return "advice"
    counter = f"round {session.round}/{session.max_rounds}"
    if session.max_rounds > _MOST_DOTS:
        return counter
    answered = len({message.round for message in session.messages if message.role == "reviewer"})
    dots = ("●" * answered + "◉" * (session.round - answered)).ljust(session.max_rounds, "○")
    return f"{' '.join(dots) if roomy else dots} {counter}"


def session_bar(view: View, width: int, theme: RenderTheme) -> Text:
    """The subject, the round, whose move it is, and what it has taken so far."""
    session, roomy = view.session, width > _ROOMY_ABOVE
    status = Status.AWAITING_REVIEWER if view.running else _as_shown(session)
    colour = theme.bad if view.failed_turn else theme.status[status]
    middle = inline("  ", (_rounds(session, roomy), theme.primary), "  ", (view.state, colour + theme.bold), "  ")
    if not roomy and (caveat := wording.caveat(session.reviewer)):
        middle.append(f"({caveat})  ", theme.muted)
    if tests := proof.tests_badge(session, view.claims_under_way.tests, theme):
        middle += tests + Text("  ")

    until = clock.now() if view.running else session.messages[-1].at
    reviewers = f"panel of {len(session.reviewers)}" if session.is_panel else wording.reviewers(session)
    facts = [view.id, reviewers] if roomy else []
    facts.append(duration((until - session.messages[0].at).total_seconds()))
    if view.usage.total:
        facts.append(tokens(view.usage.total))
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
    facts = [names.of(turn.agent), duration(turn.seconds)]
    if turn.usage.total:
        facts.append(tokens(turn.usage.total))
    right = inline((run.state, theme.turn[turn.state] + theme.bold), "  ", (" · ".join(facts), theme.muted))
    return lines.justified(inline(("Consensus  ", theme.primary), (run.job.name, theme.bold)), right, width)


def list_entry(entry: View | ConsensusRun, stale: Sequence[str], width: int, theme: RenderTheme) -> list[Line]:
    """`stale` has the files that have changed since an agreement."""
    state = entry.state
    if isinstance(entry, View):
        session = entry.session
        glyph = _SESSION_GLYPHS.get(_as_shown(session), "◉")
        colour = theme.bad if entry.failed_turn else theme.status[_as_shown(session)]
        title, topic = source_wording.subject(session), source_wording.topic(session)
        if stale:
            glyph, colour, state = "!", theme.warning, "stale"
        detail = f"{entry.id} · {Standing(session, None, stale).headline} · {wording.reviewers(session)}"
        when = session.messages[-1].at
    else:
        glyph, colour = _RUN_GLYPHS.get(entry.turn.state, "✗"), theme.turn[entry.turn.state]
        title, topic = "consensus", entry.job.name
        detail = f".tmp/{entry.job.plan_file.name} · {names.of(entry.turn.agent)}"
        when = entry.turn.started_at
    heading = inline((f"{glyph} ", colour), (title, theme.bold), f"  {topic}")
    date = Text(when.astimezone().strftime("%b %d %H:%M"), theme.muted)
    return [
        lines.justified_line(heading, inline((state, colour + theme.bold)), width),
        lines.justified_line(inline((f"  {detail}", theme.muted)), date, width),
    ]
