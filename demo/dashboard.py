"""The dashboard as the demo shows it: with a way to the consensus step, and none to GitHub."""

import asyncio
from functools import partial

from ..tui import actions
from ..tui.actions import Action, Handler, Handlers
from ..tui.app import Model, NegotiatorApp
from ..tui.models.consensus import ConsensusModel
from ..tui.models.session import SessionModel
from ..tui.page import Page
from ..tui.screens.consensus import Consensus
from ..tui.screens.review import Review
from . import stage

_SEE_CONSENSUS = Action("demo", "see_consensus", ("m",), "See three plans merged into one")
_BEYOND_THE_DEMO = {
    actions.APPROVE: "ask once more, then create the issue through gh",
    actions.NEGOTIATE: "have the reviewer argue it with you",
}


class DemoReview(Review):
    def own_handlers(self) -> Handlers:
        return {_SEE_CONSENSUS: Handler(self._see_consensus)} | super().own_handlers()

    async def _see_consensus(self) -> None:
        run = await asyncio.to_thread(stage.start_consensus)
        await self.app.push_screen(await self.app.load_screen(run))


class DemoConsensus(Consensus):
    def own_handlers(self) -> Handlers:
        handlers = super().own_handlers()
        for action, effect in _BEYOND_THE_DEMO.items():
            handlers[action] = handlers[action]._replace(run=partial(self._stop_here, effect))
        return handlers

    def _stop_here(self, effect: str) -> None:
        self.app.tell(f"The demo stops here. With a real plan, this would {effect}.")


class DemoApp(NegotiatorApp):
    def screen_for(self, model: Model) -> Page:
        if isinstance(model, SessionModel):
            return DemoReview(model)
        return DemoConsensus(model) if isinstance(model, ConsensusModel) else super().screen_for(model)
