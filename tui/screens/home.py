"""Home: this repository's sessions and consensus runs, live."""

from functools import partial
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.strip import Strip

from ...core import api
from ...core.consensus import runs
from ...core.negotiation import wording
from ...core.text import count
from ..drawing import lines
from ..drawing.look import Look
from ..widgets.bars import Bar, Keys
from ..widgets.rows import Listing, Rows
from .base import Page, key

Entry = api.View | runs.Consensus
_PAGE = 50
_GLYPHS = {"agreed": "✓", "advised": "✓", "deadlocked": "✗", "awaiting_proposer": "●", "closed": "○"}
_EMPTY = """\
No sessions here yet.

n  has this branch or a plan reviewed, or asks for one opinion
c  has agents debate a feature, or merges three reports into a plan

To look around without an account, quit and run: negotiator demo"""
_OUTSIDE = "This folder is in no git repository. To review code, start in one. Plans and questions work anywhere.\n\n"


def _id(entry: Entry) -> str:
    return entry.id if isinstance(entry, api.View) else entry.turn.id


class Entries(Listing):
    BINDINGS = [key("enter", "open", "open", "Open the selected session")]

    def __init__(self, welcome: str) -> None:
        super().__init__("sessions", "Sessions")
        self.entries: list[Entry] = []
        self._welcome = welcome

    def show(self, entries: list[Entry]) -> None:
        was = self.selected
        self.entries = entries
        same = (at for at, entry in enumerate(entries) if was and _id(entry) == _id(was))
        self.cursor = next(same, min(self.cursor[0], self.length - 1)) if self.touched else 0, 0
        self.cursor_kind = "item" if entries else None
        self.redraw()

    @property
    def selected(self) -> Entry | None:
        return self.entries[self.cursor[0]] if self.entries else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.entries)

    async def action_open(self) -> None:
        if entry := self.selected:
            await self.app.push_screen(self.app.screen_for(entry))

    @property
    def length(self) -> int:
        return len(self.entries) or 1

    def draw(self, index: int, width: int, look: Look) -> list[Strip]:
        if not self.entries:
            welcome = Text(f"\n{self._welcome}")
            welcome.highlight_regex(r"(?m)^[nc](?=  )|negotiator demo", look.primary + look.bold)
            return lines.indented(lines.wrapped(welcome, width - 2), " ")
        entry = self.entries[index]
        if isinstance(entry, api.View):
            session, at = entry.session, entry.session.messages[-1].at
            colour = look.bad if entry.setback else look.status[session.status]
            glyph, title, state = _GLYPHS.get(session.status, "◉"), wording.subject(session), entry.state
            detail = f"{entry.id} · {wording.headline(session)} · {wording.name(session.reviewer)}"
            topic = " ".join(session.messages[0].body[:200].split())
        else:
            turn, at = entry.turn, entry.turn.started_at
            glyph = {"running": "◉", "succeeded": "✓"}.get(turn.state, "✗")
            state, colour = entry.state, look.turn[turn.state]
            title, topic = "consensus", entry.task.name
            detail = f".tmp/{entry.task.plan.name} · {wording.name(turn.agent)}"
        heading = lines.line((f"{glyph} ", colour), (title, look.bold), f"  {topic}")
        when = Text(at.astimezone().strftime("%b %d %H:%M"), look.muted)
        return [
            lines.spread(heading, lines.line((state, colour + look.bold)), width),
            lines.spread(lines.line((f"  {detail}", look.muted)), when, width),
        ]


class Home(Page):
    BINDINGS = [
        key("n", "start('review')", "new review", "Start a review, a plan review or a consult"),
        key("c", "start('debate')", "consensus", "Debate a feature, or merge three reports into a plan"),
        key("D", "delete", "delete", "Delete the selected session"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._here = api.locate(Path())
        self._list = Entries(_EMPTY if self._here.git_dir else _OUTSIDE + _EMPTY)
        self._limit, self._total = _PAGE, 0

    def panes(self) -> list[Rows]:
        return [self._list]

    def compose(self) -> ComposeResult:
        self.attempt(self._load)
        yield Bar("status", self._status)
        yield self._list
        yield Keys(self)

    def on_mount(self) -> None:
        self.show_pane(self._list)
        self.set_interval(2, self._tick)

    def _tick(self) -> None:
        if any(entry.turn and entry.turn.running for entry in self._list.entries):  # its worker may have died
            self.attempt(self.reload)

    def _status(self, width: int, look: Look) -> Text:
        branch = f"  {self._here.branch}" if self._here.branch else ""
        left = lines.line(("negotiator  ", look.primary + look.bold), (self._here.root.name, look.bold), branch)
        return lines.apart(left, Text(count(self._total, "session"), look.muted), width)

    def _load(self) -> None:
        views, self._total = api.listing(self._here.root, self._limit)
        planned = runs.recent(self._here.root, 10)
        pressing = sum(view.session.urgency > 0 for view in views)
        self._list.show([*views[:pressing], *planned, *views[pressing:]])

    def reload(self) -> None:
        if self.is_active:
            self._load()
            self.query(Bar).refresh()

    def on_screen_resume(self) -> None:
        self.attempt(self.reload)

    async def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.chosen:
            await self.app.run_action("open", self._list)
        elif self._list.cursor[0] >= self._list.length - 5 and self._limit < self._total:
            self._limit *= 2
            self.attempt(self.reload)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._list.entries) if action == "delete" else super().check_action(action, parameters)

    async def action_start(self, kind: str) -> None:
        from .start import Start

        await self.app.push_screen(Start(kind))

    async def action_delete(self) -> None:
        if entry := self._list.selected:
            is_session = isinstance(entry, api.View)
            text = f"Session {_id(entry)} and its record go for good." if is_session else "Its files in .tmp/ stay."
            remove = partial(self.in_background, partial(api.delete if is_session else runs.forget, _id(entry)))
            await self.confirm("Delete this?", Text(text), "Delete", remove)
