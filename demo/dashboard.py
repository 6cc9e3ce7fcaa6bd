"""The demo's dashboard. It adds a line of advice and a key for the consensus step, and never reaches GitHub."""

import asyncio
from functools import partial
from typing import Any

from rich.text import Text

from ..core.model.session import Outcome, Session
from ..core.rules import proof_state
from ..core.store.database import Store
from ..core.usecases import personal
from ..core.views import View
from ..tui import actions
from ..tui.actions import Action, Handler, Handlers
from ..tui.app import NegotiatorApp
from ..tui.keymap import is_text_box
from ..tui.models.live import LiveModel, question_field, ruling_field
from ..tui.models.session import SessionModel
from ..tui.page import Page
from ..tui.render.lines import RenderTheme
from ..tui.screens.consensus import ConsensusModel, ConsensusScreen
from ..tui.screens.deadlock import DeadlockScreen
from ..tui.screens.proof import ProofScreen
from ..tui.screens.review import ReviewScreen
from ..tui.screens.send import SendDialog
from ..tui.widgets.rows import CursorMove
from ..tui.widgets.texts import Bar
from . import workspace
from .story import QUESTION, WHY_DEFERRED

_SEE_CONSENSUS = Action("demo", "see_consensus", ("W",), "See three plans merged into one")
_DISABLED_ACTIONS = {  # with what each would do outside the demo
    actions.APPROVE: "ask once more, then create the issue through gh",
    actions.NEGOTIATE: "have the reviewer argue it with you",
}


class DemoReview(ReviewScreen):
    @property
    def selected_id(self) -> str | None:
        return self._code.selected.id if self._code.selected else None

    def cursor_moved(self, move: CursorMove) -> None:
        super().cursor_moved(move)
        self.refresh_bars()  # the tour's advice depends on the selected finding

    def own_handlers(self) -> Handlers:
        handlers = super().own_handlers()
        if not self.model.session.findings:  # a comment would take the id of the script's first finding
            handlers[actions.COMMENT] = actions.disabled("In the demo, the scripted reviewer speaks first.")
        return {_SEE_CONSENSUS: Handler(self._see_consensus)} | handlers

    async def _see_consensus(self) -> None:
        run = await asyncio.to_thread(workspace.start_consensus, self.services.store)
        await self.app.push_screen(await self.services.load_screen(run))


class DemoConsensus(ConsensusScreen):
    def own_handlers(self) -> Handlers:
        handlers = super().own_handlers()
        for action, effect in _DISABLED_ACTIONS.items():
            handlers[action] = handlers[action]._replace(run=partial(self._stop_here, effect))
        return handlers

    def _stop_here(self, effect: str) -> None:
        self.tell(f"The demo stops here. With a real plan, this would {effect}.")


class DemoApp(NegotiatorApp):
    CSS_PATH = ["../styles/app.tcss", "../styles/demo.tcss"]

    def __init__(self, store: Store, view: View) -> None:
        # Fill in the question and the reason that the tour asks for, so that the user needn't type them.
        personal.save_unsent_text(store, view.id, question_field("F2"), QUESTION)
        personal.save_unsent_text(store, view.id, ruling_field("proposer", ["F3"]), WHY_DEFERRED)
        super().__init__(store, view)
        self._tour = Tour()

    def page_mounted(self, page: Page) -> None:
        page.mount(Bar(self.appearance, "tour", partial(self._draw_tour, page)), before=page.footer)

    def _draw_tour(self, page: Page, width: int, theme: RenderTheme) -> Text:
        review = self.pages[0]
        assert isinstance(review, DemoReview)
        return self._tour.draw(page, review.model, review.selected_id, theme)

    async def perform(self, handler: Handler) -> None:
        await super().perform(handler)
        self.screen.query("#tour").refresh()

    def screen_for(self, model: LiveModel[Any]) -> Page:
        if isinstance(model, SessionModel):
            return DemoReview(self, model)
        if isinstance(model, ConsensusModel):
            return DemoConsensus(self, model)
        return super().screen_for(model)


class Tour:
    """The line that tells the user what to press next.

    The advice is worked out from the session's state, so no stray key can put it out of step. Each line has to fit
    in 80 columns. Keys are written between backticks, and are always the defaults, since the demo has no settings.
    """

    def __init__(self) -> None:
        self._has_seen_proof = False

    def draw(self, page: Page, model: SessionModel, selected: str | None, theme: RenderTheme) -> Text:
        self._has_seen_proof |= isinstance(page, ProofScreen)
        text = Text.assemble(("Tour ▸ ", theme.bold))
        for number, part in enumerate(self._advice(page, model, selected).split("`")):
            is_key = number % 2 == 1
            text.append(Text(f" {part} ", theme.match + theme.bold) if is_key else part)
        return text

    def _advice(self, page: Page, model: SessionModel, selected: str | None) -> str:
        view, session = model.view, model.session
        if isinstance(page, ConsensusScreen):
            return "A scripted judge merges three plans into one. `esc` goes back."
        if isinstance(page, ProofScreen):
            return _advice_on_proof(session)
        if view.running and view.running.proving:
            return "Now F1's script is tried."
        if view.running:
            return "The reviewer is scripted: no model is called."
        if view.has_a_side_job_running:
            return "This costs no round."
        if is_text_box(page.focused):
            return "Type a few words, and `enter` keeps them."
        if isinstance(page, SendDialog):
            return "This is all that the reviewer will get. `enter` sends it."
        if session.outcome().is_accepted:
            return "That's the tour. `W` shows three plans merged into one, `q` quits."
        if isinstance(page, DeadlockScreen):
            return "Neither side yields, so you rule: `1` or `2`."
        if session.outcome() == Outcome.DEADLOCKED:
            return "`v` compares both positions."
        if view.failed_turn or not session.findings:
            return "`R` runs the scripted reviewer."
        return self._advice_on_findings(model, selected)

    def _advice_on_findings(self, model: SessionModel, selected: str | None) -> str:
        """Lead the user through the findings: prove and fix F1, ask about F2 and fix it, and defer F3."""
        session, responses = model.session, model.draft.responses
        unanswered = {finding.id for finding in session.unwaived_findings} - responses.keys()
        proof = proof_state.latest_proof(session, session.findings[0])
        is_reproduced = proof is not None and proof.state == "reproduced"
        is_fixed = "F1" in responses and responses["F1"].disposition == "fixed"
        has_asked = any(step.action == "answered" for step in session.findings[1].history)

        if "F1" in unanswered and self._has_seen_proof:
            target, advice = "F1", "`A` applies the reviewer's fix. Or `p` pushes back, to a deadlock."
        elif "F1" in unanswered and is_reproduced:
            target, advice = "F1", "F1 was reproduced, by a real run. `b` shows how."
        elif "F1" in unanswered:
            target, advice = "F1", "F1's script could not run here. `b` shows it, and why."
        elif is_fixed and is_reproduced and proof and not proof.run.on_edits:
            target, advice = "F1", "Does the fix work? `B` runs the same script again, with no model."
        elif "F2" in unanswered and not has_asked:
            target, advice = "F2", "Not convinced by F2? `i` asks its reviewer."
        elif "F2" in unanswered:
            target, advice = "F2", "Fair enough. `A` applies this fix too."
        elif "F3" in unanswered:
            target, advice = "F3", "F3 is real, but it can wait. `l` defers it."
        elif "F4" in unanswered:
            return "F4 quotes a line that isn't there. Leave it: `r` sends your reply."
        else:
            return "`r` shows your reply, and sends it."
        if target == selected:
            return advice

        key = "{" if selected and selected > target else "}"
        directions = f"`{key}` goes to {target}."
        if target == "F2" and proof and proof.state == "fixed":
            return f"The script that failed now passes. {directions}"
        return directions


def _advice_on_proof(session: Session) -> str:
    proof = proof_state.latest_proof(session, session.findings[0])
    if proof and proof.state == "reproduced":
        return "The demo really ran its own script, with no sandbox. `esc` goes back."
    if proof and proof.state == "fixed":
        return "It failed, and now passes. `S` keeps it as a test, `esc` goes back."
    return "The tour goes on without a run. `esc` goes back."
