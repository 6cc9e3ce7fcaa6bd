"""The dashboard as the demo shows it: with a guide, a way to the consensus step, and none to GitHub."""

import asyncio
from functools import partial

from rich.text import Text

from ..core.store.database import default_store
from ..core.usecases import personal
from ..core.views import View
from ..tui import actions, unsent
from ..tui.actions import Action, Handler, Handlers
from ..tui.app import Model, NegotiatorApp
from ..tui.models.consensus import ConsensusModel
from ..tui.models.session import SessionModel
from ..tui.page import Page
from ..tui.render.theme import RenderTheme
from ..tui.screens.consensus import Consensus
from ..tui.screens.review import Review
from ..tui.widgets.bars import Bar
from ..tui.widgets.rows import CursorMove
from . import stage
from .guide import Guide
from .story import QUESTION, WHY_DEFERRED

_SEE_CONSENSUS = Action("demo", "see_consensus", ("m",), "See three plans merged into one")
_BEYOND_THE_DEMO = {
    actions.APPROVE: "ask once more, then create the issue through gh",
    actions.NEGOTIATE: "have the reviewer argue it with you",
}


class DemoReview(Review):
    @property
    def selected_id(self) -> str | None:
        return self._code.selected.id if self._code.selected else None

    def cursor_moved(self, move: CursorMove) -> None:
        super().cursor_moved(move)
        self.refresh_bars()

    def own_handlers(self) -> Handlers:
        handlers = super().own_handlers()
        if not self.model.session.findings:  # a comment would take the id of the script's first finding
            handlers[actions.COMMENT] = Handler(lambda: None, "In the demo, the scripted reviewer speaks first.")
        return {_SEE_CONSENSUS: Handler(self._see_consensus)} | handlers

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
    CSS_PATH = ["../styles/app.tcss", "../styles/demo.tcss"]

    def __init__(self, view: View) -> None:
        personal.save_unsent_text(default_store(), view.id, unsent.question_field("F2"), QUESTION)
        personal.save_unsent_text(default_store(), view.id, unsent.ruling_field("proposer", "F3"), WHY_DEFERRED)
        super().__init__(view)
        self._guide = Guide()

    def page_mounted(self, page: Page) -> None:
        page.mount(Bar(self.appearance, "guide", partial(self._draw_guide, page)), before=page.footer)

    def _draw_guide(self, page: Page, width: int, theme: RenderTheme) -> Text:
        review = self.pages[0]
        assert isinstance(review, DemoReview)
        return self._guide.draw(page, review.model, review.selected_id, theme)

    async def perform(self, handler: Handler) -> None:
        await super().perform(handler)
        self.screen.query("#guide").refresh()

    def screen_for(self, model: Model) -> Page:
        if isinstance(model, SessionModel):
            return DemoReview(model)
        return DemoConsensus(model) if isinstance(model, ConsensusModel) else super().screen_for(model)
