"""What an agent is reading and thinking, and how its turn ended."""

from rich.text import Text
from textual.strip import Strip

from ...core import api
from ...core.negotiation import wording
from ...core.text import duration
from ...core.turns.record import Progress, Turn
from ..drawing import lines
from ..drawing.look import Look
from .rows import Rows

_KINDS = {"note": "·", "thought": "∴", "retry": "↻", "warning": "!"}
_STATES = {"running": "…", "done": "✓", "failed": "✗"}


class TurnLog(Rows):
    def __init__(self) -> None:
        super().__init__("progress", "Progress")
        self._turn: Turn | None = None
        self._steps: list[Progress] = []
        self._hint = ""

    def show(self, turn: Turn | None, hint: str) -> None:
        """`hint` says what the person can do now."""
        fresh = (turn and turn.id) != (self._turn and self._turn.id)
        following = fresh or not self.touched or self.at_end
        self._turn, self._hint, self._steps = turn, hint, api.progress(turn.id) if turn else []
        if following:
            self.top, self.touched = (self.length - 1, 0), False
        if turn:
            state = wording.activity(turn.role) if turn.running else turn.state.replace("succeeded", "done")
            facts = [wording.name(turn.agent), turn.model, f"round {turn.round}" if turn.round else None, state]
            self.label(" · ".join(filter(None, facts)) + f" · {duration(turn.seconds)}", hint)
        self.set_class(bool(turn and turn.state == "failed"), "failed")
        self.redraw()

    @property
    def length(self) -> int:
        turn = self._turn
        return len(self._steps) + (not (self._steps and turn and turn.state in ("running", "succeeded")))

    def draw(self, index: int, width: int, look: Look) -> list[Strip]:
        if index == len(self._steps):
            return lines.wrapped(self._ending(look), width)
        step = self._steps[index]
        style = look.warning if step.kind in ("retry", "warning") else "" if step.kind == "command" else look.muted
        first, *rest = lines.wrapped(lines.prose(step.summary, style), width - 2)
        mark = _KINDS.get(step.kind) or _STATES[step.state]
        colour = {"✓": look.good, "✗": look.bad}.get(mark, look.muted)
        return lines.indented([first], f"{mark} ", colour) + lines.indented(rest, "  ")

    def _ending(self, look: Look) -> Text:
        turn = self._turn
        if turn is None:
            return Text(f"No turn has run. {self._hint}", look.muted)
        if turn.error is None:
            return Text({"running": "Starting…", "succeeded": "Done."}.get(turn.state, turn.ending), look.muted)
        raw = lines.prose(f"\nWhat came back:\n{turn.error.raw_answer}" if turn.error.raw_answer else "", look.muted)
        return Text.assemble((f"✗ {turn.ending}\n", look.bad + look.bold), lines.prose(turn.error.message), raw)
