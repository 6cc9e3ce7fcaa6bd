"""What an agent is reading and thinking, and how its turn ended."""

from rich.text import Text

from ...core.base.text import duration
from ...core.model import names
from ...core.model.turn import Progress, Turn
from ...core.present import wording
from ..appearance import Appearance
from ..render import lines
from ..render.lines import Line, prose
from ..render.theme import RenderTheme
from .rows import Rows
from .viewport import Position

_MARK_OF_KIND = {"note": "·", "thought": "∴", "retry": "↻", "warning": "!"}
_MARK_OF_COMMAND = {"running": "…", "done": "✓", "failed": "✗"}


class TurnLog(Rows):
    def __init__(self, appearance: Appearance) -> None:
        super().__init__(appearance, "progress", "Progress")
        self._turn: Turn | None = None
        self._steps: list[Progress] = []
        self._hint = ""

    def show(self, turn: Turn | None, steps: list[Progress], hint: str) -> None:
        """`hint` says what the person can do now."""
        another_turn = (turn and turn.id) != (self._turn and self._turn.id)
        following = another_turn or not self.touched or self.at_end
        self._turn, self._steps, self._hint = turn, steps, hint
        if following:
            self.top, self.touched = Position(self.length - 1), False
        if turn:
            self.set_titles(_title(turn), hint)
        self.set_class(bool(turn and turn.state == "failed"), "failed")
        self.redraw()

    @property
    def length(self) -> int:
        steps_say_it_all = self._steps and self._turn and not self._turn.ended_badly
        return len(self._steps) if steps_say_it_all else len(self._steps) + 1

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        if index == len(self._steps):
            return lines.wrapped(self._last_word(theme), width)
        step = self._steps[index]
        if step.kind == "command":
            colour = {"done": theme.good, "failed": theme.bad}.get(step.state, theme.muted)
            return lines.hanging(prose(step.summary), width, f"{_MARK_OF_COMMAND[step.state]} ", colour)
        style = theme.warning if step.kind in ("retry", "warning") else theme.muted
        return lines.hanging(prose(step.summary, style), width, f"{_MARK_OF_KIND[step.kind]} ", theme.muted)

    def _last_word(self, theme: RenderTheme) -> Text:
        turn = self._turn
        if turn is None:
            return Text(f"No turn has run. {self._hint}", theme.muted)
        if turn.error is None:
            return Text({"running": "Starting…", "succeeded": "Done."}.get(turn.state, turn.ending), theme.muted)
        raw_answer = f"\nWhat came back:\n{turn.error.raw_answer}" if turn.error.raw_answer else ""
        heading = (f"✗ {turn.ending}\n", theme.bad + theme.bold)
        return Text.assemble(heading, prose(turn.error.message), prose(raw_answer, theme.muted))


def _title(turn: Turn) -> str:
    if turn.running and turn.proving:
        return f"{wording.PROVING} · round {turn.round} · {duration(turn.seconds)}"
    state = wording.activity(turn.role) if turn.running else turn.state.replace("succeeded", "done")
    round = f"round {turn.round}" if turn.round else None
    who = ["Panel"] if len(turn.agents) > 1 else [names.of(turn.agent), turn.model]
    facts = [*who, ", ".join(turn.handed) or round, state, duration(turn.seconds)]
    return " · ".join(fact for fact in facts if fact)
