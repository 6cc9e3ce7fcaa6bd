"""The review dashboard: the diff, the scratchpad, the findings and the running turn."""

import asyncio
import math
import time
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from ...core import api
from ...core.negotiation import machine, wording
from ...core.negotiation.machine import Move
from ...core.negotiation.session import Status
from ...core.snapshots.patches import Span
from ...core.text import clip, count
from ..drawing.lines import line, prose
from ..drawing.look import Look
from ..widgets.bars import Bar, Keys
from ..widgets.lists import Files
from ..widgets.progress import TurnLog
from ..widgets.rows import Rows
from ..widgets.texts import Scratchpad
from .base import key
from .code import CodePage

# An agreement is compared with the work tree now and then. That runs git, so it rests far longer than it works.
_REST = 200
_LOOK_AT_LEAST_EVERY = 60


class Review(CodePage):
    BINDINGS = [
        key("f", "answer('fixed')", "fixed", "Answer the selected finding as fixed"),
        key("p", "answer('pushback')", "push back", "Push back on the selected finding"),
        key("r", "reply", "reply", "Write a reply"),
        key("v", "compare", "compare", "Compare both final positions, and rule"),
        key("R", "turn", "run the turn", "Run the reviewer's turn, or run it again"),
        key("O", "other", "", "Run the turn with the other agent"),
        key("s", "stop", "stop", "Cancel the running turn"),
        key("a", "auto", "", "Let Claude answer the findings (auto)"),
        key("E", "extend", "", "Allow one more round"),
        key("C", "close", "", "Close the session"),
    ]
    TABBED = True

    def __init__(self, view: api.View) -> None:
        super().__init__(view)
        self.files, self.scratchpad, self.progress = Files(self.diff), Scratchpad(view.session), TurnLog()
        self._file_list = [self.files] if view.session.kind == "code" else []
        self._stale: list[str] = []
        self._next_look = 0.0

    def panes(self) -> list[Rows]:
        return [self.diff, self.scratchpad, self.findings, self.progress, *self._file_list]

    def compose(self) -> ComposeResult:
        self.fit()
        self.files.sync()
        self.show(None)
        yield from self.heading()
        yield Bar("tabs", self.tabs)
        with Horizontal(id="panes"):
            yield Vertical(*self._file_list, self.diff, id="code", classes="column")
            yield Vertical(self.scratchpad, self.findings, self.progress, id="talk", classes="column")
        yield Bar("ticker", self._ticker)
        yield Keys(self)

    def on_mount(self) -> None:
        first = self.scratchpad if self.session.mode == "advise" else self.diff  # advice is mostly words
        self.show_pane(self.progress if self.view.setback else first)
        self.refresh_bars()
        self.set_interval(1, self._tick)
        if self.session.status == Status.DEADLOCKED:
            self.call_later(self.action_compare)

    def _tick(self) -> None:
        if self.view.running:  # for the clock, and to notice a worker that has died
            self.attempt(self.reload)
        if self.session.outcome == Status.AGREED and time.monotonic() >= self._next_look:
            self._next_look = math.inf
            self.run_worker(self._look_for_edits())

    async def _look_for_edits(self) -> None:
        started = time.monotonic()
        stale = await asyncio.to_thread(api.stale, self.session)
        self._next_look = time.monotonic() + min(_LOOK_AT_LEAST_EVERY, _REST * (time.monotonic() - started))
        if stale != self._stale:
            self._stale = stale
            self.refresh_bars()

    def show(self, before: api.View | None) -> None:
        view = self.view
        self.draft = api.draft(view.id) or api.Draft(round=self.session.round)
        super().show(before)
        self.progress.show(view.turn, self._hint())
        self.set_class(bool(view.setback and view.setback.error), "failed")
        self.set_class(bool(view.running or view.setback or not view.turn), "eventful")
        if before is None:
            return
        if before.running and before.running.id != (view.running and view.running.id):
            self.app.bell()
        if before.session != self.session:
            self._stale, self._next_look = [], 0
            self.scratchpad.show(self.session)
            self._go_to_news(before)
        if self.session.status == Status.DEADLOCKED and before.session.status != Status.DEADLOCKED and self.is_active:
            self.call_later(self.action_compare)

    def _go_to_news(self, before: api.View) -> None:
        """To what there is to answer, but only if the person has no place in the diff that they would lose."""
        here = self.diff.finding
        just_settled = here and here.state != "open" and any(it.id == here.id for it in before.session.open_findings)
        first_findings = not before.session.findings and not self.diff.touched
        if (just_settled or first_findings) and self.selected and self.selected.state == "open":
            self.select(self.selected)

    def show_round(self, round: int, span: Span) -> None:
        super().show_round(round, span)
        self.files.sync()

    def followed(self) -> None:
        number = self.diff.items.section_number(self.diff.cursor[0])
        if number != self.files.cursor[0] and 0 <= number < len(self.diff.items.files) and not self.files.has_focus:
            self.files.go(number)

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.rows is self.files and self.files.cursor[0] < len(self.diff.items.files):
            self.diff.go(self.diff.items.starts[self.files.cursor[0]], above=0)

    def _hint(self) -> str:
        if self.view.running:
            return "s stops it · q leaves it running"
        if self.may(Move.RECAPTURE):
            other = f" · O gives it to {wording.name(self._other)}" if self.check_action("other", ()) else ""
            return f"R runs the turn{other}"
        return "a starts it again · r takes over" if self.view.setback and self.may(Move.PROPOSE) else ""

    def _ticker(self, width: int, look: Look) -> Text:
        """The turn in brief, for when its pane is out of sight."""
        turn = self.view.running or self.view.setback
        if turn and turn.running:
            steps = api.progress(turn.id)
            return line(
                ("… ", look.secondary), (clip(steps[-1].summary, width - 2) if steps else "Starting", look.muted)
            )
        if turn and turn.error:
            return line((f"✗ {turn.error.code}: ", look.bad + look.bold), clip(turn.error.message, 2 * width - 40))
        return line((self._hint(), look.muted))

    def notices(self, look: Look) -> list[Text]:
        session, said = self.session, []
        if session.outcome:
            colour = look.warning if session.flags or self._stale else look.status[session.outcome]
            said.append(line((wording.headline(session), colour + look.bold)))
        if self._stale and session.outcome == Status.AGREED:
            names = clip(", ".join(self._stale[:3]), 60)
            text = f"! Stale: {count(len(self._stale), 'file')} changed since ({names}). r has that reviewed."
            said.append(line((text, look.warning)))
        warnings = [flag.message for flag in session.flags if session.outcome or flag.round == session.round]
        warnings += wording.notices(session)
        more = f" And {len(warnings) - 1} more, in the scratchpad." if len(warnings) > 1 else ""
        return said + [line((f"! {text}{more}", look.warning)) for text in warnings[-1:]]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        automatic = bool(self.view.running and self.view.running.auto)
        possible = {
            "answer": self.may(Move.PROPOSE) and bool(self.selected and self.selected.state == "open"),
            "reply": self.may(Move.PROPOSE) or not self.draft.empty,
            "compare": self.session.outcome == Status.DEADLOCKED,
            "turn": self.may(Move.RECAPTURE),
            "other": self.may(Move.RECAPTURE),
            "stop": bool(self.view.running),
            "auto": not automatic and self.session.status not in (Status.AGREED, Status.DEADLOCKED, Status.CLOSED),
            "extend": machine.allows(self.session, Move.EXTEND),
            "close": machine.allows(self.session, Move.CLOSE),
        }
        return possible[action] if action in possible else super().check_action(action, parameters)

    async def action_answer(self, disposition: str) -> None:
        await self.action_reply()
        await self.app.run_action("fixed" if disposition == "fixed" else "push_back", self.app.screen)

    async def action_reply(self) -> None:
        from .reply import Reply

        await self.app.push_screen(Reply(self.view, self.selected))

    async def action_compare(self) -> None:
        from .deadlock import Deadlock

        await self.app.push_screen(Deadlock(self.view))

    @property
    def _other(self) -> str:
        return "claude" if self.session.reviewer == "codex" else "codex"

    def action_turn(self) -> None:
        self.in_background(partial(api.run_turn, self.view.id))

    def action_other(self) -> None:
        self.in_background(partial(api.run_turn, self.view.id, api.AgentChoice(reviewer=self._other)))

    def action_stop(self) -> None:
        self.in_background(partial(api.cancel, self.view.id))

    async def action_auto(self) -> None:
        text = prose(f"{wording.auto_notice(self.session.repo_root)}\n\ns stops it at any point, and you take over.")
        start = partial(self.in_background, partial(api.run_turn, self.view.id, auto=True))
        await self.confirm("Let Claude answer?", text, "Start", start)

    def action_extend(self) -> None:
        api.extend(self.view.id)

    async def action_close(self) -> None:
        text = Text("Its record and its outcome stay, but it takes no more rounds. A running turn is cancelled.")
        await self.confirm(
            "Close this session?", text, "Close", partial(self.in_background, partial(api.close, self.view.id))
        )
