"""The review dashboard as the demo shows it: with its consensus step, and no way to a real agent."""

from ...core.demo import tour
from .base import key
from .review import Review


class Tour(Review):
    BINDINGS = [key("c", "consensus", "", "See three plans merged into one")]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("auto", "other") and super().check_action(action, parameters)

    async def action_consensus(self) -> None:
        await self.app.push_screen(self.app.screen_for(tour.start_consensus()))
