"""Panes that scroll without a cursor: blocks of text, a session's messages, and a turn's progress."""

from collections.abc import Callable

from rich.text import Text

from ...core.base.text import duration
from ...core.model import names
from ...core.model.session import Session
from ...core.model.turn import PROVING, Progress, Turn
from ..appearance import Appearance
from ..render import lines, status
from ..render.lines import Line, prose
from ..render.theme import RenderTheme
from .rows import Position, Rows

DrawBlock = Callable[[int, RenderTheme], list[Line]]  # draws a block of text at a given width

_STEP_MARKS = {"note": "·", "thought": "∴", "retry": "↻", "warning": "!"}
_COMMAND_MARKS = {"running": "…", "done": "✓", "failed": "✗"}


class TextPane(Rows):
    """A pane that shows blocks of text, one below the other."""

    def __init__(self, appearance: Appearance, id: str, title: str = "") -> None:
        super().__init__(appearance, id, title)
        self._blocks: tuple[DrawBlock, ...] = ()

    def show(self, *blocks: DrawBlock, from_top: bool = False) -> None:
        self._blocks = blocks
        if from_top:
            self.top = Position(0)
        self.redraw()

    @property
    def length(self) -> int:
        return len(self._blocks)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        return self._blocks[index](width, theme)


class Scratchpad(Rows):
    """A pane that shows a session's messages, followed by the user's comments and rulings."""

    def __init__(self, appearance: Appearance, session: Session) -> None:
        super().__init__(appearance, "scratchpad", "Scratchpad")
        self._session = session
        self.top = Position(len(session.messages) - 1)

    def show(self, session: Session) -> None:
        """Update the messages, and scroll to a new one unless the user is reading further up."""
        if session == self._session:
            return
        if len(session.messages) > len(self._session.messages):
            self.has_unread = not self.has_focus
            if not self.touched or self.at_end:
                self.top = Position(len(session.messages) - 1)
            else:
                self.set_titles(self.tab, "↓ new message")
        self._session = session
        self.redraw()

    def after_move(self) -> None:
        if self.in_view(self.length - 1):
            self.set_titles(self.tab)

    @property
    def length(self) -> int:
        return len(self._session.messages)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        session = self._session
        drawn = status.message_lines(session, session.messages[index], width, theme)
        if index < self.length - 1:
            return [*drawn, []]
        return drawn + status.ruling_lines(session, width, theme)


class TurnLog(Rows):
    """A pane that shows what an agent is reading and thinking, and how its turn ended."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__(appearance, "progress", "Progress")
        self._turn: Turn | None = None
        self._steps: list[Progress] = []
        self._hint = ""

    def show(self, turn: Turn | None, steps: list[Progress], hint: str) -> None:
        """Update the log, and keep its end in view. `hint` says what the user can do next."""
        is_same_turn = turn and self._turn and turn.id == self._turn.id
        following = not is_same_turn or not self.touched or self.at_end
        self._turn, self._steps, self._hint = turn, steps, hint
        if following:
            self.top, self.touched = Position(self.length - 1), False
        if turn:
            self.set_titles(_turn_title(turn), hint)
        self.set_class(bool(turn and turn.state == "failed"), "failed")
        self.redraw()

    @property
    def length(self) -> int:
        if self._steps and self._turn and not self._turn.ended_badly:
            return len(self._steps)
        return len(self._steps) + 1  # the last item is the status

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        if index == len(self._steps):
            return lines.wrapped(self._status(theme), width)
        step = self._steps[index]
        if step.kind == "command":
            colour = {"done": theme.good, "failed": theme.bad}.get(step.state, theme.muted)
            return lines.hanging(prose(step.summary), width, f"{_COMMAND_MARKS[step.state]} ", colour)
        style = theme.warning if step.kind in ("retry", "warning") else theme.muted
        return lines.hanging(prose(step.summary, style), width, f"{_STEP_MARKS[step.kind]} ", theme.muted)

    def _status(self, theme: RenderTheme) -> Text:
        turn = self._turn
        if turn is None:
            return Text(f"No turn has run. {self._hint}", theme.muted)
        if turn.error is None:
            texts = {"running": "Starting…", "succeeded": "Done."}
            return Text(texts.get(turn.state, turn.ending), theme.muted)
        raw_answer = f"\nWhat came back:\n{turn.error.raw_answer}" if turn.error.raw_answer else ""
        heading = (f"✗ {turn.ending}\n", theme.bad + theme.bold)
        return Text.assemble(heading, prose(turn.error.message), prose(raw_answer, theme.muted))


def _turn_title(turn: Turn) -> str:
    if turn.running and turn.proving:
        return f"{PROVING} · round {turn.round} · {duration(turn.seconds)}"
    state = turn.activity if turn.running else turn.state.replace("succeeded", "done")
    round = f"round {turn.round}" if turn.round else None
    who = ["Panel"] if len(turn.agents) > 1 else [names.title(turn.agent), turn.model]
    facts = [*who, ", ".join(turn.handed) or round, state, duration(turn.seconds)]
    return " · ".join(fact for fact in facts if fact)
