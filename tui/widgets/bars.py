"""The rows at the top and the foot of a screen."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from rich.style import Style
from rich.text import Text
from textual.widget import Widget

from ...core import api
from ...core.negotiation import wording
from ...core.negotiation.session import SCRIPTED, Status
from ...core.text import duration, tokens
from ...core.turns.record import now
from ..drawing import lines
from ..drawing.look import Look

if TYPE_CHECKING:
    from ..app import NegotiatorApp
    from ..screens.base import Page


class Bar(Widget):
    """Text that is made afresh, for the width at hand, whenever the bar is refreshed."""

    app: "NegotiatorApp"

    def __init__(self, id: str, make: Callable[[int, Look], Text]) -> None:
        super().__init__(id=id)
        self._make = make
        self.auto_links = False

    def render(self) -> Text:
        return self._make((self.size.width or self.app.size.width - 2), self.app.look)


def clickable(action: str) -> Style:
    return Style.from_meta({"@click": action})


class Keys(Bar):
    """The keys that apply now. Where they don't all fit, help and the way out stay."""

    def __init__(self, page: "Page") -> None:
        super().__init__("keys", self._text)
        self._page = page

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def _text(self, width: int, look: Look) -> Text:
        shown: dict[str, Text] = {}
        active = self.screen.active_bindings
        for _, declared, _ in self._page.actions():
            keys = (active[name].binding for name in declared.key.split(",") if name in active)
            if declared.description and (binding := next((it for it in keys if it.action == declared.action), None)):
                key = (self.app.get_key_display(binding), look.primary + look.bold)
                shown[binding.action] = Text.assemble(key, f" {binding.description}")
                shown[binding.action].stylize(clickable(f"app.simulate_key({binding.key!r})"))
        last = [shown.pop(action) for action in ("help", "back", "quit") if action in shown]
        first = list(shown.values())
        while first and sum(part.cell_len + 2 for part in first + last) - 2 > width:
            first.pop()
        return Text("  ").join(first + last)


def status(view: api.View, width: int, look: Look) -> Text:
    """The subject, the round, whose move it is, and what it has taken so far."""
    session, turn = view.session, view.running
    answered = sum(message.role == "reviewer" for message in session.messages)
    dots = ("●" * answered + "◉" * (session.round - answered)).ljust(session.max_rounds, "○")
    counter = f"{' '.join(dots) if width > 100 else dots} " if session.max_rounds <= 8 else ""
    rounds = "advice" if session.mode == "advise" else f"{counter}round {session.round}/{session.max_rounds}"
    colour = look.bad if view.setback else look.status[Status.AWAITING_REVIEWER if turn else session.status]
    middle = lines.line("  ", (rounds, look.primary), "  ", (view.state, colour + look.bold), "  ")
    elapsed = (now() if turn else session.messages[-1].at) - session.messages[0].at
    facts = [duration(elapsed.total_seconds()), *([tokens(view.usage.total)] if view.usage.total else [])]
    facts = [view.id, wording.name(session.reviewer), *facts] if width > 100 else facts
    right = Text(" · ".join(facts), look.muted)
    if session.reviewer == SCRIPTED and width <= 100:
        middle.append("(scripted)  ", look.muted)
    left = lines.line((wording.subject(session), look.bold))
    left.truncate(max(12, width - middle.cell_len - right.cell_len), overflow="ellipsis")
    gap = width - left.cell_len - middle.cell_len - right.cell_len
    return Text.assemble(left, middle, " " * gap, right if gap >= 0 else "")
