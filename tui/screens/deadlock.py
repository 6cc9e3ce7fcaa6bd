"""The deadlock screen: it shows both final positions and each dispute, and takes the user's rulings."""

from functools import partial
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal

from ...core.base.text import count, short_series
from ...core.errors import Refusal
from ...core.model.finding import Finding, Role
from ...core.model.session import Outcome
from ...core.present import wording
from ...core.rules.guards import NextAction
from ...core.rules.seen import Seen
from .. import actions
from ..actions import Handler, Handlers
from ..models.live import ruling_field
from ..models.session import SessionModel
from ..move_actions import MoveActions
from ..page import Services, SessionPage
from ..proof_actions import ProofActions
from ..question_actions import QuestionActions
from ..render import findings, markdown, messages
from ..render.lines import Line, RenderTheme, inline
from ..render.moves import reason_prompt
from ..sharing_actions import SharingActions
from ..widgets.rows import Rows
from ..widgets.texts import TextPane

_ROLES: tuple[Role, ...] = ("proposer", "reviewer")
_MAX_MEASURED_CHARS = 5000  # more than any screen can show
_TALL_FROM_LINES = 35


class _PendingRuling(NamedTuple):
    """A ruling that the user has chosen, and that still needs a reason or is being stored."""

    winner: Role
    finding_ids: list[str]
    seen: Seen

    @property
    def field(self) -> str:
        return ruling_field(self.winner, self.finding_ids)


class DeadlockScreen(SessionPage):
    CSS_PATH = "../../styles/deadlock.tcss"

    def __init__(self, services: Services, model: SessionModel) -> None:
        super().__init__(services, model)
        self._sharing = SharingActions(self)
        self._proofs = ProofActions(self)
        self._moves = MoveActions(self)
        self._questions = QuestionActions(self)
        self._sides = {role: TextPane(self.appearance, role, role.capitalize()) for role in _ROLES}
        self._dispute = TextPane(self.appearance, "dispute", "Dispute")
        self._index = 0  # the position of the selected finding among the disputed ones
        self._pending_rulings: list[_PendingRuling] = []

    def list_panes(self) -> list[Rows]:
        return [*self._sides.values(), self._dispute]

    @property
    def _selected(self) -> Finding | None:
        disputed = self.model.session.disputed
        return disputed[self._index % len(disputed)] if disputed else None

    @property
    def _is_over(self) -> bool:
        return self.model.session.outcome() != Outcome.DEADLOCKED

    def compose(self) -> ComposeResult:
        self.panes.fit()
        self._show_positions()
        yield from self.compose_header()
        yield self.panes.tab_bar()
        yield Horizontal(*self._sides.values(), id="positions", classes="column")
        yield self._dispute
        yield self.footer

    def on_mount(self) -> None:
        self.panes.show(self._dispute)

    def on_resize(self) -> None:
        """Give both positions the height that the longer one needs. The style sheet limits it."""
        width, theme = self.app.size.width // 2 - 4, self.appearance.theme
        texts = [wording.position(message)[:_MAX_MEASURED_CHARS] for message in self.model.session.final_positions]
        heights = [len(markdown.render_source(text, width, theme)) for text in texts]
        self.query_one("#positions").styles.height = max(heights, default=0) + 2

    def on_screen_resume(self) -> None:
        if self._is_over and self.is_active:
            self.leave()

    def show(self) -> None:
        if self._is_over and self.is_active:
            self.leave()
        else:
            self._questions.report_answers()
            self._proofs.report_results()
            self._show_positions()

    def notices(self, theme: RenderTheme) -> list[Text]:
        session = self.model.session
        warnings = [inline((f"! {text}", theme.warning)) for text in wording.notices(session)[:1]]
        running = self._questions.notices(theme) + self._moves.notices(theme) + self._proofs.notices(theme)
        if edited := self._edited_files:
            key = self.keymap.hint(actions.SEND_FIXES)
            notice = f"You have changed {count(edited, 'file')} since. Press {key} to send that for one more round."
            warnings = [inline((notice, theme.primary))]
        return [inline((wording.headline(session), theme.bold)), *warnings, *running]

    @property
    def _edited_files(self) -> int:
        edits = self.model.edits.latest
        return len(edits.patches.files) if edits and not self.model.session.is_superseded else 0

    def _show_positions(self) -> None:
        self.banner.update()
        for message in self.model.session.final_positions:
            side = self._sides[message.role]
            who = "Panel" if len(wording.authors(message)) > 1 else message.role.capitalize()
            side.set_titles(f"{who}'s final position", wording.byline(message))
            side.show(partial(messages.final_position, self.model.session, message))
        self._show_dispute()

    def _show_dispute(self, from_top: bool = False) -> None:
        session, finding = self.model.session, self._selected
        if finding is None:
            return

        def draw_code(width: int, theme: RenderTheme) -> list[Line]:
            lines_around = 4 if self.app.size.height >= _TALL_FROM_LINES else 1
            is_running = finding.id in self.model.view.claims_under_way.findings
            return findings.disputed_code(session, finding, is_running, lines_around, width, theme)

        number = f"{session.disputed.index(finding) + 1} of {len(session.disputed)}"
        self._dispute.set_titles(
            f"{finding.id} {finding.severity} · {finding.title}", f"{number} · {wording.standing(session, finding)}"
        )
        self._dispute.show(draw_code, partial(findings.dispute_rounds, session, finding), from_top=from_top)

    def own_handlers(self) -> Handlers:
        selected = self._selected
        possible = self.model.view.next_actions(selected)
        selected_ids = [selected.id] if selected else []
        all_ids = [finding.id for finding in self.model.session.disputed]
        only_one = None if len(self.model.session.disputed) > 1 else "No other finding is in dispute."

        def rule(winner: Role, ids: list[str], why_not: str | None = None) -> Handler:
            ruling = _PendingRuling(winner, ids, Seen.of(self.model.session))
            return Handler(partial(self._ask_for_reason, ruling), possible.why_not[NextAction.DECIDE] or why_not)

        moves = self._moves.handlers(selected, in_footer=False)
        cannot_extend = possible.why_not[NextAction.DECIDE] or possible.why_not[NextAction.EXTEND]
        own = {
            actions.SEND_FIXES: Handler(self._offer_to_send_fixes, cannot_extend, in_footer=bool(self._edited_files)),
            actions.OVERRULE_DISPUTED: rule("proposer", selected_ids),
            actions.DEFER: moves[actions.DEFER]._replace(in_footer=True),
            actions.UPHOLD: rule("reviewer", selected_ids),
            actions.SHOW_PROOF: self._proofs.show_handler(selected),
            actions.STOP_TURN: self._proofs.stop_handler(),
            actions.NEXT_FINDING: Handler(partial(self._step, 1), only_one),
            actions.PREVIOUS_FINDING: Handler(partial(self._step, -1), only_one),
            actions.EXTEND: Handler(self.extend, possible.why_not[NextAction.EXTEND]),
            actions.OVERRULE_ALL: rule("proposer", all_ids, only_one),
            actions.UPHOLD_ALL: rule("reviewer", all_ids, only_one),
            actions.ASK: self._questions.finding_handler(selected, in_footer=False),
        }
        return own | self._proofs.handlers(selected, possible) | self._sharing.handlers(selected)

    def _step(self, step: int) -> None:
        self._index += step
        self._show_dispute(from_top=True)

    async def _offer_to_send_fixes(self) -> None:
        from .send import SendDialog  # its text box would delay the first paint

        await self.app.push_screen(SendDialog(self.services, self.model))

    async def _ask_for_reason(self, ruling: _PendingRuling) -> None:
        verb = "Overrule" if ruling.winner == "proposer" else "Uphold"
        chosen = [finding for finding in self.model.session.findings if finding.id in ruling.finding_ids]
        title = f"{verb} {short_series(ruling.finding_ids, 8)}"
        prompt = reason_prompt(title, "Your reason, for whoever reads this later", chosen)
        await self.ask_and_keep(prompt, ruling.field, partial(self._rule, ruling))

    async def _rule(self, ruling: _PendingRuling, reason: str, _: int) -> None:
        """Queue the ruling, and go to the next dispute without waiting for the store."""
        ruling.seen.require_unchanged(self.model.session, ruling.finding_ids)
        if why_not := self.model.view.next_actions().why_not[NextAction.DECIDE]:
            raise Refusal("invalid_transition", why_not)
        self._pending_rulings.append(ruling)
        self.tasks.add(partial(self._record, ruling, reason))
        session = self.model.session
        for index, finding in enumerate(session.disputed):
            is_pending = any(finding.id in other.finding_ids for other in self._pending_rulings)
            if not (session.decision(finding) or is_pending):
                self._index = index
                break
        self._show_dispute(from_top=True)

    async def _record(self, ruling: _PendingRuling, reason: str) -> None:
        winner, ids, seen = ruling
        try:
            await self.model.call(lambda commands: commands.decide(winner, reason, *ids, seen=seen))
            self.services.unsent.forget(self.model.id, ruling.field, reason)
            await self.model.refresh()
        except Refusal:
            if self.is_active:  # reopen the dialog, with the reason that was typed
                self.app.call_later(self._ask_for_reason, ruling)
            raise
        finally:
            self._pending_rulings.remove(ruling)
