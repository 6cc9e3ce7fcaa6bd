"""The review dashboard: the diff, the scratchpad, the findings and the running turn."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from ...core.base.text import clip, count
from ...core.model import names
from ...core.model.session import AgentChoice, Status
from ...core.present import source_wording, wording
from ...core.rules.actions import NextAction
from ...core.rules.seen import Seen
from ...core.store.database import default_store
from ...core.usecases import moves, scheduling
from ...core.views import View
from .. import actions
from ..actions import Action, Handler, Handlers
from ..models.session import SessionModel
from ..models.stale_watch import StaleWatch
from ..page import Page
from ..parts.code_browser import CodeBrowser
from ..parts.file_browser import FileBrowser
from ..parts.header import Header
from ..parts.moves import Moves
from ..parts.proofs import Proofs
from ..parts.sharing import Sharing
from ..render import status
from ..render.lines import inline, prose
from ..render.theme import RenderTheme
from ..tasks import in_background
from ..widgets.bars import Bar
from ..widgets.rows import CursorMove, Rows
from ..widgets.texts import Scratchpad, TurnLog

if TYPE_CHECKING:
    from .reply import ReplyScreen


class ReviewScreen(Page):
    TABBED = True

    def __init__(self, model: SessionModel) -> None:
        super().__init__(model)
        self.model, self.session_id = model, model.id
        self._shown = model.view
        self._header = Header(self.appearance, model, self._notices)
        self._code = CodeBrowser(self, model, on_move=lambda: self._files.show())
        self._sharing = Sharing(self, model)
        self._proofs = Proofs(self, model)
        self._moves = Moves(self, model, self._code)
        self._stale = StaleWatch(on_change=self._header.update)
        self._files: FileBrowser = FileBrowser(self, model, self._code)
        self._files_if_code: list[Rows] = [self._files.tree] if model.session.kind == "code" else []
        self._scratchpad = Scratchpad(self.appearance, model.session)
        self._progress = TurnLog(self.appearance)
        self._posted_rounds: set[int] = set()  # as far as this screen knows

    def list_panes(self) -> list[Rows]:
        return [self._code.diff, self._scratchpad, self._code.findings, self._progress, *self._files_if_code]

    def compose(self) -> ComposeResult:
        self.panes.fit()
        self.show()
        yield from self._header.widgets
        yield self.panes.tab_bar()
        with Horizontal(id="panes"):
            yield Vertical(self._code.diff, id="code", classes="column")
            beside = (*self._files_if_code, self._scratchpad, self._code.findings, self._progress)
            yield Vertical(*beside, id="talk", classes="column")
        yield Bar(self.appearance, "ticker", self._ticker)
        yield self.footer

    def on_mount(self) -> None:
        session = self.model.session
        if self.model.view.failed_turn:
            self.panes.show(self._progress)
        else:  # advice is mostly words
            self.panes.show(self._scratchpad if session.mode == "advise" else self._code.diff)
        self.set_interval(1, self._tick)

    async def open_what_comes_first(self) -> None:
        if self.model.session.status == Status.DEADLOCKED and self.model.session.is_in_dispute:
            await self._compare()

    def _tick(self) -> None:
        if self.model.view.running or self.model.view.has_a_side_job_running:
            self.catch_up()  # for the clock, and to notice a worker that has died
        if self._stale.is_due(self.app.last_used_at):
            in_background(self.app, self._stale.check)
        self._code.tick()

    # Showing the model

    def show(self) -> None:
        before, view = self._shown, self.model.view
        self._shown = view
        self._code.show()
        self._files.show()
        self._scratchpad.show(view.session)
        self._progress.show(view.turn, self.model.state.steps, self._hint())
        self._stale.follow(view.session)
        self._moves.follow_questions()
        self._proofs.tell_results(in_view=self._code.finding_in_view)
        self._header.update()
        self.set_class(bool(view.failed_turn and view.failed_turn.error), "failed")
        self.set_class(bool(view.running or view.failed_turn or not view.turn), "eventful")

        if before.running and not (view.running and view.running.id == before.running.id):
            self.app.bell()
        if before.session != view.session:
            self._leave_a_settled_finding(before)
        just_deadlocked = view.session.status == Status.DEADLOCKED and before.session.status != Status.DEADLOCKED
        if just_deadlocked and view.session.is_in_dispute and self.is_active:
            self.action_perform(actions.COMPARE.id)

    def _leave_a_settled_finding(self, before: View) -> None:
        """Move on to what is left to answer, if the finding under the cursor has just been closed."""
        at_cursor, selected = self._code.diff.finding_at_cursor, self._code.selected
        were_open = {finding.id for finding in before.session.open_findings}
        just_settled = at_cursor and at_cursor.state != "open" and at_cursor.id in were_open
        if just_settled and selected and selected.state == "open":
            self._code.select(selected)

    def cursor_moved(self, move: CursorMove) -> None:
        self._files.cursor_moved(move)
        self._code.cursor_moved(move)

    def _hint(self) -> str:
        view, key = self.model.view, self.keymap.hint
        if view.running:
            return f"{key(actions.STOP_TURN)} stops it · {key(actions.QUIT)} leaves it running"
        possible = view.next_actions()
        if possible.allows(NextAction.REVIEW):
            hint = f"{key(actions.RUN_TURN)} runs the turn"
            if possible.fewer:
                hint += f" · {key(actions.RUN_WITH_OTHER)} goes on with {names.listed(possible.fewer)} alone"
            elif possible.other_reviewer and possible.allows(NextAction.REVIEW_WITH_OTHER):
                hint += f" · {key(actions.RUN_WITH_OTHER)} gives it to {possible.other_reviewer.title}"
            return hint
        if view.failed_turn and view.failed_turn.handed:
            return f"{key(actions.HAND)} hands it over again"
        if view.failed_turn and possible.allows(NextAction.REPLY):
            return f"{key(actions.AUTO)} starts it again · {key(actions.REPLY)} takes over"
        return ""

    def _ticker(self, width: int, theme: RenderTheme) -> Text:
        """The turn in brief, for when its pane is out of sight."""
        view, steps = self.model.view, self.model.state.steps
        if view.running:
            latest = clip(steps[-1].summary, width - 2) if steps else "Starting"
            return inline(("… ", theme.secondary), (latest, theme.muted))
        if view.failed_turn and (error := view.failed_turn.error):
            return inline((f"✗ {error.code}: ", theme.bad + theme.bold), clip(error.message, 2 * width - 40))
        return inline((self._hint(), theme.muted))

    def _notices(self, theme: RenderTheme) -> list[Text]:
        session, stale = self.model.session, self._stale.changed_files
        unfinished = self.model.view.running or self.model.view.failed_turn
        notices = status.reading_progress(unfinished, theme) if unfinished else []
        notices += self._moves.notices(theme) + self._proofs.notices(theme)
        if session.outcome or session.settled or session.awaits_the_rest:
            colour = theme.warning if session.flags or stale else status.verdict_colour(session, theme)
            notices.append(inline((wording.headline(session), colour + theme.bold)))
        if stale:
            changed = f"{count(len(stale), 'file')} changed since ({clip(', '.join(stale[:3]), 60)})"
            way_on = f"{self.keymap.hint(actions.REPLY)} has that reviewed"
            notices.append(inline((f"! Stale: {changed}. {way_on}.", theme.warning)))
        if self.model.view.next_actions().allows(NextAction.SHOW_THE_REST):
            notices.append(inline((f"{self.keymap.hint(actions.REPLY)} has the rest read.", theme.warning)))
        warnings = [flag.message for flag in session.flags if session.outcome or flag.round == session.round]
        warnings += wording.notices(session)
        if warnings:
            more = f" And {len(warnings) - 1} more, in the scratchpad." if len(warnings) > 1 else ""
            notices.append(inline((f"! {warnings[-1]}{more}", theme.warning)))
        return notices

    # Actions

    def own_handlers(self) -> Handlers:
        model, selected = self.model, self._code.selected
        possible = model.view.next_actions(selected)
        why_not, diff = possible.why_not, self._code.diff
        cannot_reply = why_not[NextAction.REPLY] if model.draft.empty else None  # a draft can always be read again
        no_deadlock = None if model.session.is_in_dispute else "There is no deadlock to compare."
        with_others = NextAction.REVIEW_WITH_FEWER if model.session.is_panel else NextAction.REVIEW_WITH_OTHER
        is_posted = model.session.round in self._posted_rounds
        is_on_a_finding = diff.finding_at_cursor is not None or self._code.findings.has_focus
        of_the_code = self._code.handlers()
        own = {
            actions.FIXED: Handler(partial(self._answer, actions.FIXED), why_not[NextAction.ANSWER]),
            actions.PUSH_BACK: Handler(partial(self._answer, actions.PUSH_BACK), why_not[NextAction.ANSWER]),
            actions.REPLY: Handler(self._reply_or_take_the_threads, cannot_reply),
            actions.NEXT_FINDING: of_the_code[actions.NEXT_FINDING],  # for its place in the footer
            actions.SHOW_PROOF: self._proofs.show_handler(selected),
            **self._proofs.handlers(selected, possible),
            **self._moves.handlers(selected, possible, is_on_a_finding),
            actions.UNDO: self._moves.undo(selected, possible, is_on_a_finding),
            actions.COMMENT: self._moves.comment(diff, possible),
            actions.POST: Handler(self._post, source_wording.why_not_postable(model.session), in_footer=not is_posted),
            actions.COMPARE: Handler(self._compare, no_deadlock),
            actions.RUN_TURN: Handler(self._run_turn, why_not[NextAction.REVIEW]),
            actions.RUN_WITH_OTHER: Handler(self._run_with_other, why_not[with_others]),
            actions.STOP_TURN: Handler(
                self._stop_turn, None if model.view.has_a_side_job_running else why_not[NextAction.CANCEL]
            ),
            actions.AUTO: Handler(self._ask_about_auto, why_not[NextAction.AUTO]),
            actions.EXTEND: Handler(self._extend, why_not[NextAction.EXTEND], in_footer=False),
            actions.CLOSE: Handler(self._ask_about_closing, why_not[NextAction.CLOSE]),
        }
        own = self._code.only_on_screen(own)
        return self._files.with_own_handlers(own | of_the_code | self._sharing.handlers(selected))

    def _change(self, name: str, call: Callable[[str], object]) -> None:
        self.tasks.start(name, partial(self.model.change, call))

    async def _reply_or_take_the_threads(self) -> None:
        screen = await self._reply()
        if self.model.session.pull_request and self.model.draft.empty:
            screen.offer_the_threads()

    async def _reply(self) -> "ReplyScreen":
        from .reply import ReplyScreen  # here and below: it would delay the first paint

        screen = ReplyScreen(self.model, self._code.selected)
        await self.app.push_screen(screen)
        return screen

    async def _answer(self, action: Action) -> None:
        screen = await self._reply()
        await self.app.perform(screen.handlers()[action])

    async def _compare(self) -> None:
        from .deadlock import DeadlockScreen

        await self.app.push_screen(DeadlockScreen(self.model))

    async def _post(self) -> None:
        from .post import PostScreen

        await self.app.push_screen(PostScreen(self.model.id, on_posted=self._posted_rounds.add))

    def _run_turn(self) -> None:
        self._change("turn", lambda id: scheduling.run_turn(default_store(), id))

    def _stop_turn(self) -> None:
        self._change("stop", lambda id: moves.cancel(default_store(), id))

    def _extend(self) -> None:
        self._change("extend", lambda id: moves.extend(default_store(), id))

    def _run_with_other(self) -> None:
        possible = self.model.view.next_actions()
        reviewer = ",".join(possible.fewer) or (possible.other_reviewer.name if possible.other_reviewer else None)
        self._change("turn", lambda id: scheduling.run_turn(default_store(), id, AgentChoice(reviewer=reviewer)))

    async def _ask_about_auto(self) -> None:
        session = self.model.session
        proposer = await asyncio.to_thread(lambda: scheduling.require_proposer(session.choice))
        notice = wording.auto_notice(session.repo_root, proposer.name, stages=session.source == "staged")
        text = prose(f"{notice}\n\n{self.keymap.hint(actions.STOP_TURN)} stops it at any point, and you take over.")
        start = partial(
            self._change, "auto", lambda id: scheduling.run_turn(default_store(), id, auto=True, seen=Seen.of(session))
        )
        await self.confirm(f"Let {proposer.title} answer?", text, "Start", start)

    async def _ask_about_closing(self) -> None:
        text = Text("Its record and its outcome stay, but it takes no more rounds. A running turn is cancelled.")
        seen = Seen.of(self.model.session)
        close = partial(self._change, "close", lambda id: moves.close(default_store(), id, seen))
        await self.confirm("Close this session?", text, "Close", close)
