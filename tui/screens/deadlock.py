"""A deadlock: both final positions at equal weight, each dispute below them, and a person's ruling."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal

from ...core.base.text import short_series
from ...core.errors import Refusal
from ...core.model.finding import Finding, Role
from ...core.present import wording
from ...core.rules.actions import NextAction
from ...core.rules.seen import Seen
from ...core.store.database import default_store
from ...core.usecases import moves
from .. import actions
from ..actions import Handler, Handlers
from ..models.session import SessionModel
from ..page import Page
from ..parts.header import Header
from ..parts.moves import Moves
from ..parts.proofs import Proofs
from ..parts.sharing import Sharing
from ..render import findings, markdown, status
from ..render.lines import Line, inline
from ..render.theme import RenderTheme
from ..unsent import ruling_field
from ..widgets.rows import Rows
from ..widgets.texts import TextPane

_ROLES: tuple[Role, ...] = ("proposer", "reviewer")
_CHARS_MEASURED = 5000  # more than fills any screen
_TALL_FROM = 35  # lines


class _Question(NamedTuple):
    winner: Role
    finding_ids: list[str]
    seen: Seen

    @property
    def title(self) -> str:
        return f"Rule for the {self.winner} on {short_series(self.finding_ids, 8)}"

    @property
    def field(self) -> str:
        only_id = self.finding_ids[0] if len(self.finding_ids) == 1 else None
        return ruling_field(self.winner, only_id)


class DeadlockScreen(Page):
    CSS_PATH = "../../styles/deadlock.tcss"

    def __init__(self, model: SessionModel) -> None:
        super().__init__(model)
        self.model, self.session_id = model, model.id
        self._header = Header(self.appearance, model, self._notices)
        self._sharing = Sharing(self, model)
        self._proofs = Proofs(self, model)
        self._moves = Moves(self, model)
        self._sides = {role: TextPane(self.appearance, role, role.capitalize()) for role in _ROLES}
        self._dispute = TextPane(self.appearance, "dispute", "Dispute")
        self._index = 0  # among the disputed findings
        self._being_ruled_on: list[_Question] = []
        self._ruling_numbers = itertools.count()

    def list_panes(self) -> list[Rows]:
        return [*self._sides.values(), self._dispute]

    @property
    def _selected(self) -> Finding | None:
        disputed = self.model.session.disputed
        return disputed[self._index % len(disputed)] if disputed else None

    @property
    def _over(self) -> bool:
        return not self.model.session.is_in_dispute

    def compose(self) -> ComposeResult:
        self.panes.fit()
        self._show_positions()
        yield from self._header.widgets
        yield self.panes.tab_bar()
        yield Horizontal(*self._sides.values(), id="positions", classes="column")
        yield self._dispute
        yield self.footer

    def on_mount(self) -> None:
        self.panes.show(self._dispute)

    def on_resize(self) -> None:
        """Both positions get the height that the longer one needs. The style sheet sets a limit."""
        width, theme = self.app.size.width // 2 - 4, self.appearance.theme
        texts = [wording.position(message)[:_CHARS_MEASURED] for message in self.model.session.final_positions]
        heights = [len(markdown.render_source(text, width, theme)) for text in texts]
        self.query_one("#positions").styles.height = max(heights, default=0) + 2

    def on_screen_resume(self) -> None:
        if self._over and self.is_active:
            self.leave()

    def show(self) -> None:
        if self._over and self.is_active:
            self.leave()
        else:
            self._moves.follow_questions()
            self._proofs.tell_results()
            self._show_positions()

    def _notices(self, theme: RenderTheme) -> list[Text]:
        session = self.model.session
        warnings = [inline((f"! {text}", theme.warning)) for text in wording.notices(session)[:1]]
        under_way = self._moves.notices(theme) + self._proofs.notices(theme)
        return [inline((wording.headline(session), theme.bold)), *warnings, *under_way]

    def _show_positions(self) -> None:
        self._header.update()
        for message in self.model.session.final_positions:
            side = self._sides[message.role]
            who = "Panel" if len(wording.authors(message)) > 1 else message.role.capitalize()
            side.set_titles(f"{who}'s final position", wording.byline(message))
            side.show(partial(status.final_position, self.model.session, message))
        self._show_dispute()

    def _show_dispute(self, from_top: bool = False) -> None:
        session, finding = self.model.session, self._selected
        if finding is None:
            return

        def code(width: int, theme: RenderTheme) -> list[Line]:
            lines_around = 4 if self.app.size.height >= _TALL_FROM else 1
            is_running = finding.id in self.model.view.claims_under_way.findings
            return findings.disputed_code(session, finding, is_running, lines_around, width, theme)

        number = f"{session.disputed.index(finding) + 1} of {len(session.disputed)}"
        self._dispute.set_titles(
            f"{finding.id} {finding.severity} · {finding.title}", f"{number} · {wording.standing(session, finding)}"
        )
        self._dispute.show(code, partial(findings.dispute_rounds, session, finding), from_top=from_top)

    def own_handlers(self) -> Handlers:
        selected = self._selected
        possible = self.model.view.next_actions(selected)
        why_not = possible.why_not
        one, every = [selected.id] if selected else [], [finding.id for finding in self.model.session.disputed]
        only_one = None if len(self.model.session.disputed) > 1 else "No other finding is in dispute."
        no_ruling = self.model.view.next_actions().why_not[NextAction.DECIDE]
        seen = Seen.of(self.model.session)

        def ask_why(winner: Role, ids: list[str]) -> Callable[[], Awaitable[None]]:
            return partial(self._ask_why, _Question(winner, ids, seen))

        own = {
            actions.FOR_PROPOSER: Handler(ask_why("proposer", one), no_ruling),
            actions.FOR_REVIEWER: Handler(ask_why("reviewer", one), no_ruling),
            actions.SHOW_PROOF: self._proofs.show_handler(selected),
            actions.STOP_TURN: self._proofs.stop_handler(),
            actions.NEXT_FINDING: Handler(partial(self._step, 1), only_one),
            actions.PREVIOUS_FINDING: Handler(partial(self._step, -1), only_one),
            actions.EXTEND: Handler(partial(self.tasks.start, "extend", self._extend), why_not[NextAction.EXTEND]),
            actions.ALL_FOR_PROPOSER: Handler(ask_why("proposer", every), no_ruling or only_one),
            actions.ALL_FOR_REVIEWER: Handler(ask_why("reviewer", every), no_ruling or only_one),
        }
        moves = self._moves.handlers(selected, possible, in_footer=False)
        own |= {actions.DEFER: moves[actions.DEFER], actions.ASK: moves[actions.ASK]}
        return own | self._proofs.handlers(selected, possible) | self._sharing.handlers(selected)

    def _step(self, step: int) -> None:
        self._index += step
        self._show_dispute(from_top=True)

    async def _extend(self) -> None:
        await self.model.change(lambda id: moves.extend(default_store(), id))

    async def _ask_why(self, question: _Question) -> None:
        unsent = self.app.unsent
        await self.ask(
            question.title,
            partial(self._rule, question),
            await unsent.load(self.model.id, question.field),
            "Your reason, for whoever reads this later",
            on_edit=partial(unsent.keep, self.model.id, question.field),
        )

    async def _rule(self, question: _Question, reason: str) -> None:
        """The screen goes on to the next dispute at once, since the store may keep the ruling waiting."""
        question.seen.require_unchanged(self.model.session, question.finding_ids)
        if why_not := self.model.view.next_actions().why_not[NextAction.DECIDE]:
            raise Refusal("invalid_transition", why_not)
        self._being_ruled_on.append(question)
        self.tasks.start(f"rule {next(self._ruling_numbers)}", partial(self._record, question, reason))
        session = self.model.session
        for index, finding in enumerate(session.disputed):
            is_being_ruled_on = any(finding.id in other.finding_ids for other in self._being_ruled_on)
            if not (session.decision(finding) or is_being_ruled_on):
                self._index = index
                break
        self._show_dispute(from_top=True)

    async def _record(self, question: _Question, reason: str) -> None:
        winner, ids, seen = question
        try:
            await asyncio.to_thread(
                lambda: moves.decide(default_store(), self.model.id, winner, reason, *ids, seen=seen)
            )
            self.app.unsent.forget(self.model.id, question.field, reason)
            await self.model.refresh()
        except Refusal:
            if self.is_active:  # the question comes back, with its reason
                self.app.call_later(self._ask_why, question)
            raise
        finally:
            self._being_ruled_on.remove(question)
