"""Deadlock comparison: both final positions at equal weight, each dispute below them, and a person's ruling."""

from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.strip import Strip

from ...core import api
from ...core.negotiation import wording
from ...core.negotiation.machine import Move
from ...core.negotiation.session import Finding, Role, Status
from ..drawing import argument, lines
from ..drawing.look import Look
from ..widgets.bars import Bar, Keys
from ..widgets.rows import Rows
from ..widgets.texts import Sheet
from .base import key
from .session import SessionPage

_ROLES: tuple[Role, ...] = ("proposer", "reviewer")


class Deadlock(SessionPage):
    CSS_PATH = "../../styles/deadlock.tcss"
    BINDINGS = [
        key("1", "rule('proposer')", "for proposer", "Rule for the proposer on this finding"),
        key("2", "rule('reviewer')", "for reviewer", "Rule for the reviewer on this finding"),
        key("right_curly_bracket", "finding(1)", "finding", "Next disputed finding", "{ }"),
        key("left_curly_bracket", "finding(-1)", "", "Previous disputed finding"),
        key("E", "extend", "another round", "Allow one more round"),
        key("3", "rule_all('proposer')", "all for proposer", "Rule for the proposer on every disputed finding"),
        key("4", "rule_all('reviewer')", "all for reviewer", "Rule for the reviewer on every disputed finding"),
    ]

    def __init__(self, view: api.View) -> None:
        super().__init__(view)
        self._sides = {role: Sheet(role, role.capitalize()) for role in _ROLES}
        self._dispute = Sheet("dispute", "Dispute")
        self._at = 0

    def panes(self) -> list[Rows]:
        return [*self._sides.values(), self._dispute]

    @property
    def selected(self) -> Finding | None:
        disputed = self.session.disputed
        return disputed[self._at % len(disputed)] if disputed else None

    def compose(self) -> ComposeResult:
        self.fit()
        self.show(None)
        yield from self.heading()
        yield Bar("tabs", self.tabs)
        yield Horizontal(*self._sides.values(), id="positions", classes="column")
        yield self._dispute
        yield Keys(self)

    def on_mount(self) -> None:
        self.show_pane(self._dispute)

    def on_resize(self) -> None:
        """Both positions get the height that the longer one needs, up to half of the screen."""
        width, look = self.app.size.width // 2 - 4, self.app.look
        needed = (len(self._position(wording.position(it)[:5000], width, look)) for it in self.session.final_positions)
        self.query_one("#positions").styles.height = max(needed) + 2

    def on_screen_resume(self) -> None:
        self._leave_if_over()

    def _leave_if_over(self) -> None:
        if self.session.outcome != Status.DEADLOCKED and self.is_active:
            self.leave()

    def notices(self, look: Look) -> list[Text]:
        said = [lines.line((wording.headline(self.session), look.bold))]
        return said + [lines.line((f"! {text}", look.warning)) for text in wording.notices(self.session)[:1]]

    def show(self, before: api.View | None) -> None:
        if before:
            self._leave_if_over()
        for message in self.session.final_positions:
            side, text = self._sides[message.role], wording.position(message)
            side.label(f"{message.role.capitalize()}'s final position", wording.byline(message))
            side.show(partial(self._position, text))
        self._show_dispute()

    def _show_dispute(self, rewind: bool = False) -> None:
        if finding := self.selected:
            disputed = self.session.disputed
            place = f"{disputed.index(finding) + 1} of {len(disputed)} · {wording.standing(self.session, finding)}"
            self._dispute.label(f"{finding.id} {finding.severity} · {finding.title}", place)
            self._dispute.show(partial(self._code, finding), partial(self._rounds, finding), rewind=rewind)

    @staticmethod
    def _position(text: str, width: int, look: Look) -> list[Strip]:
        return lines.wrapped(argument.verbatim(text, look), width)

    def _code(self, finding: Finding, width: int, look: Look) -> list[Strip]:
        where = lines.line((wording.location(finding) or "The work as a whole", look.bold), (" · ", look.faint))
        rows = argument.verdicts(self.session, finding, width, look)
        rows += lines.wrapped(where + argument.evidence(finding, look), width)
        place = finding.place
        if place and place.line:
            rows += argument.excerpt(place, width, look, around=1 if self.app.size.height < 35 else 4)
        if not (place and place.line) or place.outdated or finding.evidence == "unverified":
            rows += argument.quote(finding, width, look)
        return rows

    def _rounds(self, finding: Finding, width: int, look: Look) -> list[Strip]:
        half, rows = (width - 3) // 2, []
        for round in range(finding.round, self.session.round + 1):
            rule = f"── Round {round} ".ljust(half + 1, "─") + "┬" + "─" * (width - half - 2)
            left, right = (self._words(finding, round, role, half, look) for role in _ROLES)
            rows += [lines.strip(Text(rule, look.faint)), *lines.columns(left, right, half, look.faint)]
        return rows

    def _words(self, finding: Finding, round: int, role: Role, width: int, look: Look) -> list[Strip]:
        rows = []
        for step in (step for step in finding.history if (step.round, step.role) == (round, role)):
            rows.append(lines.strip(Text(f"{role.capitalize()}: {step.action}", look.role[role] + look.bold)))
            if step.action == "raised":
                rows += argument.case(finding, width, look)
            elif step.note:
                rows += self._position(step.note, width, look)
        if rows or finding.round == round < self.session.round:
            return rows
        silence = "Not yet answered." if round == finding.round else f"The {role} said nothing on this point alone."
        return lines.wrapped(Text(silence, look.muted), width)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        several = len(self.session.disputed) > 1
        possible = {
            "rule": self.may(Move.DECIDE),
            "rule_all": self.may(Move.DECIDE) and several,
            "finding": several,
            "extend": self.may(Move.EXTEND),
        }
        return possible[action] if action in possible else super().check_action(action, parameters)

    def action_finding(self, step: int) -> None:
        self._at += step
        self._show_dispute(rewind=True)

    async def action_rule(self, winner: Role) -> None:
        await self._ask_why(winner, self.selected.id if self.selected else None)

    async def action_rule_all(self, winner: Role) -> None:
        await self._ask_why(winner, None)

    async def _ask_why(self, winner: Role, finding: str | None) -> None:
        def rule(reason: str) -> None:
            session = api.decide(self.view.id, winner, reason, finding).session
            self._at = next((at for at, it in enumerate(session.disputed) if not session.decision(it)), self._at)
            self._dispute.top = (0, 0)
            self.reload()

        title = f"Rule for the {winner} on {finding or 'every disputed finding'}"
        await self.ask(title, rule, hint="Your reason, for whoever reads this later")

    def action_extend(self) -> None:
        api.extend(self.view.id)
