"""Draw Home's rows, and the details of the selected one."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from ...core.base import clock
from ...core.base.text import one_line, short_series
from ...core.inbox import Branch, Entry, Item
from ...core.model import names
from ...core.present import source_wording, states, wording
from ...core.present.standing import Standing
from ...core.rules.attention import State
from ...core.views import ConsensusRun, View
from . import lines, status
from .lines import Line, RenderTheme, inline

_ROOMY_ABOVE = 100  # columns


class Row(NamedTuple):
    branch: Branch
    item: Item
    name: str  # empty in the rows beneath a branch's first
    is_unfolded: bool

    @property
    def id(self) -> str:
        return self.item.id


def rows(branch: Branch, is_unfolded: bool, with_repository: bool) -> list[Row]:
    first, *others = branch.with_history if is_unfolded else branch.without_history
    name = f"{branch.repository}: {branch.key.name}" if with_repository else branch.key.name
    return [Row(branch, first, one_line(name), is_unfolded), *(Row(branch, item, "", is_unfolded) for item in others)]


class Columns(NamedTuple):
    """The widths that the longest name and the longest state need."""

    name: int
    state: int

    @classmethod
    def of(cls, listed: Sequence[Row]) -> "Columns":
        name = max((cell_len(row.name or _beneath(row)) for row in listed), default=0)
        return cls(name, max((cell_len(_state_words(row.item)) for row in listed), default=0))


def _beneath(row: Row) -> str:
    return f"└ {row.id[:6]}"


def draw_row(row: Row, stale: Sequence[str], longest: Columns, width: int, theme: RenderTheme) -> Line:
    """Draw a row. `stale` lists the files that have changed since an agreement."""
    item = row.item
    state = State.STALE if stale else item.state
    colour = status.state_colour(state, theme)
    emphasis = theme.muted if state == State.ENDED else Style(bold=state.needs_the_user)

    columns = min(longest.name, width // 3)
    name = inline((lines.path_end(row.name, columns), emphasis) if row.name else (_beneath(row), theme.muted))
    name.truncate(columns, pad=True)
    words = inline(("stale" if stale else _state_words(item), colour))
    words.truncate(min(longest.state, width // 3), overflow="ellipsis", pad=True)
    left = Text.assemble((f"{states.GLYPHS[state]} ", colour), name, "  ", words, "  ", _about(item, theme))

    right = inline((_when(item.entry), theme.muted))
    if row.name and row.branch.history_length:
        fold = "▾" if row.is_unfolded else "▸"
        more = " more" if width > _ROOMY_ABOVE else ""
        right = inline((f" {fold} {row.branch.history_length:,}{more} ", theme.muted)) + right
    return lines.justified_line(left, right, width)


def _state_words(item: Item) -> str:
    entry = item.entry
    if item.retirement and item.state == State.ENDED and item.own_state != State.ENDED:
        return item.retirement
    if isinstance(entry, View) and item.state == State.YOUR_MOVE:
        if blockers := entry.session.blockers:
            return f"{entry.state}, {len(blockers)} blocking"
        if findings := entry.session.unwaived_findings:
            return f"{entry.state}, {len(findings)} open"
    return entry.state


def _about(item: Item, theme: RenderTheme) -> Text:
    """Say what is reviewed, unless it is the whole branch, and then the topic."""
    if isinstance(item.entry, ConsensusRun):
        return inline((item.entry.job.name, theme.muted))
    session = item.entry.session
    facts = []
    if session.mode == "advise":
        facts.append("consult")
    elif session.kind == "plan" or session.source.kind == "commit":
        facts.append(source_wording.subject(session))
    else:
        if session.source.kind in ("staged", "range"):
            facts.append("staged" if session.source.kind == "staged" else "commits")
        if session.paths:
            facts.append(f"only {short_series(session.paths)}")
    return inline((" · ".join(filter(None, [*facts, source_wording.topic(session)])), theme.muted))


def _when(entry: Entry) -> str:
    moment = entry.last_active_at.astimezone()
    is_today = moment.date() == clock.now().astimezone().date()
    return moment.strftime(" %H:%M" if is_today else "%b %d")


def details(item: Item, stale: Sequence[str], here: Path, width: int, theme: RenderTheme) -> list[Text]:
    """Describe the selected row in two lines: where it stands, what it is and, unless that is `here`, its folder."""
    entry = item.entry
    if isinstance(entry, View):
        session = entry.session
        headline = entry.failed_turn.ending if entry.failed_turn else Standing(session, None, stale).headline
        facts = [entry.id, source_wording.subject(session), wording.reviewers(session)]
    else:
        headline = entry.turn.ending if entry.turn.ended_badly else entry.job.name
        facts = [f".tmp/{entry.job.plan_file.name}", names.title(entry.turn.agent)]
    first, second = inline(headline), inline((" · ".join(facts), theme.muted))
    first.truncate(width, overflow="ellipsis")
    if Path(entry.folder) == here:
        second.truncate(width, overflow="ellipsis")
        return [first, second]
    room = max(width // 4, width - second.cell_len - 2)
    folder = inline((lines.path_end(one_line(_from_home(entry.folder)), room), theme.muted))
    return [first, lines.justified(second, folder, width)]


def _from_home(folder: str) -> str:
    path = Path(folder)
    return f"~/{path.relative_to(Path.home())}" if Path.home() in path.parents else folder
