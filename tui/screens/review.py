"""A session's main screen: the user reads the diff here, and answers each finding in place."""

from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from ...core.base.text import clip, count, short_series
from ...core.model import names
from ...core.model.session import AgentChoice, Outcome, Session, Status
from ...core.present import wording
from ...core.rules import guards
from ...core.rules.flags import raised_flags
from ...core.rules.guards import NextAction, NextActions
from ...core.rules.seen import Seen
from ...core.views import View
from .. import actions
from ..actions import Handler, Handlers, disabled
from ..answer_actions import AnswerActions
from ..code_browser import CodeBrowser
from ..file_browser import FileBrowser
from ..models.session import SessionModel
from ..models.work_tree import StalenessWatch
from ..move_actions import MoveActions
from ..overview_browser import OverviewBrowser
from ..page import Services, SessionPage
from ..proof_actions import ProofActions
from ..question_actions import QuestionActions
from ..render import status
from ..render.lines import RenderTheme, inline, prose
from ..render.moves import Prompt
from ..selection import Selection
from ..sharing_actions import SharingActions
from ..tasks import in_background
from ..thread_actions import ThreadActions
from ..widgets.rows import CursorMove, Rows
from ..widgets.texts import Bar, Scratchpad, TurnLog

_USUAL_MESSAGE_SHARE = 0.3  # of the screen's height. The tree of files makes room for a longer message


class ReviewScreen(SessionPage):
    TABBED = True

    def __init__(self, services: Services, model: SessionModel) -> None:
        super().__init__(services, model)
        self._shown = model.view
        self._code = CodeBrowser(self, on_move=lambda: self._files.show())
        self._sharing = SharingActions(self)
        self._proofs = ProofActions(self)
        self._selection = Selection(self, self._code)
        self._answers = AnswerActions(self, self._code, self._selection)
        self._moves = MoveActions(self, self._code, self._selection)
        self._questions = QuestionActions(self, self._code.diff)
        self._threads = ThreadActions(self, self._code.diff)
        self._overview = OverviewBrowser(self, self._code)
        self._staleness = StalenessWatch(model.store, model.session, self.banner.update)
        self._files: FileBrowser = FileBrowser(self, self._code)
        self._file_panes: list[Rows] = [self._files.tree] if model.session.kind == "code" else []
        self._scratchpad = Scratchpad(self.appearance, model.session)
        self._progress = TurnLog(self.appearance)

    def list_panes(self) -> list[Rows]:
        return [
            *self._overview.panes,
            self._code.diff,
            self._scratchpad,
            self._code.findings,
            self._progress,
            *self._file_panes,
        ]

    def compose(self) -> ComposeResult:
        self.panes.fit()
        self.show()
        yield from self.compose_header()
        yield self.panes.tab_bar()
        with Horizontal(id="panes"):
            yield Vertical(self._overview.pane, self._code.diff, id="code", classes="column")
            beside = (*self._file_panes, self._scratchpad, self._code.findings, self._progress)
            yield Vertical(*beside, id="talk", classes="column")
        yield Bar(self.appearance, "ticker", self._draw_ticker)
        yield self.footer

    def on_mount(self) -> None:
        if self.model.view.failed_turn:
            self.panes.show(self._progress)
        elif self.model.session.mode == "advise":  # advice is mostly prose
            self.panes.show(self._scratchpad)
        elif self._overview.panes:
            self._overview.open_at_the_start()
            self._files.show()
        else:
            self.panes.show(self._code.diff)
        self.set_interval(1, self._tick)

    async def before_first_paint(self) -> None:
        if _is_at_a_deadlock(self.model.session) and not self.model.session.is_superseded:
            await self._compare()

    def _tick(self) -> None:
        if self.model.view.running or self.model.view.has_a_side_job_running:
            self.reload()  # to update the clock, and to notice a worker that has died
        last_used_at = self.services.last_used_at
        if self._staleness.is_due(last_used_at):
            in_background(self.app, self._staleness.check)
        if self.model.edits.is_due(last_used_at):
            in_background(self.app, partial(self.model.edits.check, last_used_at))

    # Showing the model

    def show(self) -> None:
        before, view = self._shown, self.model.view
        self._shown = view
        if view.session.round > before.session.round and not self.is_top_page:
            self._code.diff.touched = False  # the user has sent this round, so its verdict may move the cursor
        self._code.show()
        self._answers.show()
        self._overview.show(
            may_open=view.session.mode == "negotiate" and self.focused in (self._code.diff, self._progress)
        )
        self._files.show()
        self._scratchpad.show(view.session)
        self._progress.show(view.turn, self.model.state.steps, self._turn_hint())
        self._staleness.follow(view.session)
        self._questions.report_answers()
        self._proofs.report_results(in_view=self._code.finding_in_view)
        self.banner.update()
        self._make_room_for_a_long_message()
        self.set_class(bool(view.failed_turn and view.failed_turn.error), "failed")
        is_due = view.session.status == Status.AWAITING_REVIEWER  # the pane says how to run the turn
        self.set_class(is_due or bool(view.running or view.failed_turn), "eventful")

        if before.running and not self.has_class("eventful") and self.focused is self._progress:
            self.panes.show(self._code.diff)  # so that the progress folds away
        if before.session != view.session:
            self._leave_closed_finding(before)
        just_deadlocked = _is_at_a_deadlock(view.session) and before.session.status != Status.DEADLOCKED
        is_free = self.is_active and not self._answers.is_writing  # or the rest of a note would be taken for keys
        if just_deadlocked and is_free:
            self.action_perform(actions.COMPARE.id)

    def on_resize(self) -> None:
        self.call_after_refresh(self._make_room_for_a_long_message)

    def _make_room_for_a_long_message(self) -> None:
        if self._scratchpad.size.width:  # measuring it before the first layout would delay the first paint
            height = self._scratchpad.height_of(self._scratchpad.length - 1)
            self.set_class(height > self.size.height * _USUAL_MESSAGE_SHARE, "long-message")

    def _leave_closed_finding(self, before: View) -> None:
        """Move to an open finding if the finding under the cursor has just been closed."""
        at_cursor, selected = self._code.diff.finding_at_cursor, self._code.selected
        were_open = {finding.id for finding in before.session.open_findings}
        just_closed = at_cursor and at_cursor.state != "open" and at_cursor.id in were_open
        if just_closed and selected and selected.state == "open":
            self._code.select(selected)

    def on_descendant_focus(self) -> None:
        self._answers.follow_focus()

    def cursor_moved(self, move: CursorMove) -> None:
        if move.rows is self._overview.pane:
            self._overview.cursor_moved(move)
            return
        self._files.cursor_moved(move)
        self._code.cursor_moved(move)

    def _turn_hint(self) -> str:
        view, key = self.model.view, self.keymap.hint
        if view.running:
            return f"{key(actions.STOP_TURN)} stops it · {key(actions.QUIT)} leaves it running"
        if view.budget_to_suggest:
            return f"{key(actions.EXTEND)} raises the token budget"
        possible = view.next_actions()
        if possible.allows(NextAction.REVIEW):
            hint = f"{key(actions.RUN_TURN)} runs the turn"
            if possible.fewer:
                hint += f" · {key(actions.RUN_WITH_OTHER)} goes on with {names.titles(possible.fewer)} alone"
            elif possible.other_reviewer and possible.allows(NextAction.REVIEW_WITH_OTHER):
                hint += f" · {key(actions.RUN_WITH_OTHER)} gives it to {possible.other_reviewer.title}"
            return hint
        if view.failed_turn and view.failed_turn.handed:
            return f"{key(actions.HAND)} hands it over again"
        if view.failed_turn and possible.allows(NextAction.REPLY):
            return f"{key(actions.AUTO)} starts it again · {key(actions.REPLY)} takes over"
        return ""

    def _draw_ticker(self, width: int, theme: RenderTheme) -> Text:
        """Summarise the turn in one line, for when its pane is hidden."""
        view, steps = self.model.view, self.model.state.steps
        if view.running:
            latest = clip(steps[-1].summary, width - 2) if steps else "Starting"
            return inline(("… ", theme.secondary), (latest, theme.muted))
        if view.failed_turn and view.failed_turn.error and not view.failed_turn.is_over_budget:
            error = view.failed_turn.error
            return inline((f"✗ {error.code}: ", theme.bad + theme.bold), clip(error.message, 2 * width - 40))
        return inline((self._turn_hint(), theme.muted))

    def notices(self, theme: RenderTheme) -> list[Text]:
        unfinished = self.model.view.running or self.model.view.failed_turn
        return [
            *self._selection.notices(theme),
            *self._draft_notices(theme),
            *self._post_notices(theme),
            *(status.reading_progress(unfinished, theme) if unfinished else []),
            *self._questions.notices(theme),
            *self._moves.notices(theme),
            *self._proofs.notices(theme),
            *self._verdict_notices(theme),
        ]

    def _verdict_notices(self, theme: RenderTheme) -> list[Text]:
        session, stale = self.model.session, self._staleness.changed_files
        flags = raised_flags(session)
        notices = []
        if session.is_superseded:
            notices.append(inline((wording.headline(session), theme.muted)))
        elif session.final_status or session.outcome() in (Outcome.SETTLED, Outcome.PARTLY_APPROVED):
            colour = theme.warning if flags or stale else status.verdict_colour(session, theme)
            notices.append(inline((wording.headline(session), colour + theme.bold)))
        if stale:
            changed = f"{count(len(stale), 'file')} changed since ({clip(', '.join(stale[:3]), 60)})"
            notices.append(inline((f"! Stale: {changed}. {self._how_to_send('the changes')}", theme.warning)))
        has_more_to_show = self.model.view.next_actions().allows(NextAction.SHOW_THE_REST)
        if has_more_to_show and (next_step := self._how_to_send("the rest")):
            notices.append(inline((next_step, theme.warning)))
        warnings = [flag.message for flag in flags if session.final_status or flag.round == session.round]
        warnings += wording.notices(session)
        if warnings:
            more = f" And {len(warnings) - 1} more, in the scratchpad." if len(warnings) > 1 else ""
            notices.append(inline((f"! {warnings[-1]}{more}", theme.warning)))
        return notices

    def _post_notices(self, theme: RenderTheme) -> list[Text]:
        """Name the next step on someone else's pull request."""
        session, key = self.model.session, self.keymap.hint
        if session.other_author is None or session.current.verdict is None or session.is_closed:
            return []
        text = f"You are reviewing {session.other_author}'s pull request. {key(actions.POST)} chooses what to post."
        if session.is_posted and not self.model.post_draft.replies:
            text = f"Posted. {key(actions.REPLY)} reviews what {session.other_author} has pushed or replied since."
        return [inline((text, theme.primary))]

    def _draft_notices(self, theme: RenderTheme) -> list[Text]:
        view, draft = self.model.view, self.model.draft
        if not self.is_top_page:  # the send dialog says this itself, and its reply would look like someone else's
            return []
        if view.running and view.running.auto and not draft.empty:
            notice = f"Auto sends the agent's answers, not your draft. {self.keymap.hint(actions.STOP_TURN)} stops it."
            return [inline((notice, theme.warning + theme.bold))]
        if draft.is_overtaken(view.session):
            notice = (
                f"Someone else answered round {draft.round} first. Your draft is kept: check that it still applies."
            )
            return [inline((notice, theme.warning + theme.bold))]
        is_complete = draft.as_reply(view.session).responses and not draft.unanswered(view.session)
        if is_complete and not self._answers.is_writing and view.next_actions().allows(NextAction.REPLY):
            return [inline((f"Every finding has an answer. {self.keymap.hint(actions.REPLY)} sends them.", theme.good))]
        return []

    def on_screen_resume(self) -> None:
        self.banner.update()

    def _how_to_send(self, what: str) -> str:
        """Name the keys that send more work to the reviewer, or return "" if no key can."""
        key = self.keymap.hint
        if guards.allows_a_reply(self.model.session):
            return f"Press {key(actions.REPLY)} to send {what}."
        if self.model.view.next_actions().allows(NextAction.EXTEND):
            return f"Press {key(actions.EXTEND)} to allow another round, then {key(actions.REPLY)} to send {what}."
        return ""

    # Actions

    def handlers(self) -> Handlers:
        handlers = super().handlers()
        if self._code.marked:  # the footer needs the room for what can be done with them
            handlers[actions.QUIT] = handlers[actions.QUIT]._replace(in_footer=False)
        handlers[actions.BACK] = self._selection.back_handler(handlers[actions.BACK])
        return self._answers.with_writing_handlers(handlers)

    def own_handlers(self) -> Handlers:
        """List the actions in the order of the footer, which drops the last ones if it is short of room."""
        selected, code = self._code.selected, self._code
        possible = self.model.view.next_actions(selected)
        is_on_a_finding = bool(code.diff.finding_at_cursor or code.findings.has_focus or code.marked)
        answers, marks = self._answers.handlers(), self._selection.handlers()
        moves, navigation = self._moves.handlers(selected, is_on_a_finding), code.handlers()
        moves[actions.ASK] = self._questions.finding_handler(selected, in_footer=is_on_a_finding and not code.marked)
        reply = {actions.REPLY: self._reply_handler(possible), actions.NEXT_FINDING: navigation[actions.NEXT_FINDING]}
        session, threads = self._session_handlers(possible), self._threads.handlers()
        rest = {
            actions.UNDO: self._undo_handler(in_footer=is_on_a_finding),
            actions.SHOW_PROOF: self._proofs.show_handler(selected),
            **self._proofs.handlers(selected, possible),
        }
        if is_on_a_finding and selected and selected.state == "open" and selected.id in self.model.draft.responses:
            rest[actions.NOTE] = self._answers.note_handler(selected)
        elif reply_in_thread := self._threads.reply_handler():
            session[actions.REPLY_IN_THREAD] = reply_in_thread
        else:
            rest[actions.COMMENT] = self._moves.comment_handler(code.diff, possible)
        if code.marked:
            own = answers | moves | marks | reply | session | rest
        elif self.model.session.other_author:  # the user posts, rather than answers
            own = session | moves | rest | threads | reply | answers | marks
        else:
            own = session | answers | reply | marks | moves | rest
        own = self._selection.scroll_first_if_off_screen(own)
        if about_this_line := self._questions.line_handler():
            own[actions.ASK] = about_this_line
        own = self._overview.with_own_handlers(own | navigation | threads | self._sharing.handlers(selected))
        return self._files.with_own_handlers(own)

    def _session_handlers(self, possible: NextActions) -> Handlers:
        model, why_not = self.model, possible.why_not
        no_deadlock = None if model.session.outcome() == Outcome.DEADLOCKED else "There is no deadlock to compare."
        with_others = NextAction.REVIEW_WITH_FEWER if model.session.is_panel else NextAction.REVIEW_WITH_OTHER
        cannot_stop = None if model.view.has_a_side_job_running else why_not[NextAction.CANCEL]
        extend = Handler(self.extend, why_not[NextAction.EXTEND], in_footer=False)
        if model.view.budget_to_suggest:
            extend = Handler(self._ask_for_a_budget, why_not[NextAction.CLOSE], label="raise the budget")
        is_posted = model.session.is_posted and not model.session.other_author
        return {
            actions.POST: Handler(self._post, guards.why_not_postable(model.session), in_footer=not is_posted),
            actions.COMPARE: Handler(self._compare, no_deadlock),
            actions.RUN_TURN: Handler(self._run_turn, why_not[NextAction.REVIEW]),
            actions.RUN_WITH_OTHER: Handler(self._run_with_other, why_not[with_others]),
            actions.STOP_TURN: Handler(self.stop, cannot_stop),
            actions.AUTO: Handler(self._confirm_auto, why_not[NextAction.AUTO]),
            actions.EXTEND: extend,
            actions.CLOSE: Handler(self._confirm_close, why_not[NextAction.CLOSE]),
        }

    def _undo_handler(self, in_footer: bool) -> Handler:
        """Undo the answer or move that was just made, or else the one on the marked or selected findings."""
        for findings in (self._selection.just_answered, self._selection.targets):
            if handler := self._moves.undo_handler(findings):
                return handler._replace(in_footer=in_footer)
            if why_not := next(filter(None, map(self._code.why_busy, findings)), None):
                return disabled(why_not)
            if answered := [finding for finding in findings if finding.id in self.model.draft.responses]:
                return Handler(partial(self._answers.take_back, answered), in_footer=in_footer)
        return disabled("There is no answer, ruling or replacement to undo here.")

    def _reply_handler(self, possible: NextActions) -> Handler:
        """Open the send dialog, even when the reply can't go yet, if there is a draft or an agent is writing one."""
        turn, why_not = self.model.view.running, possible.why_not[NextAction.REPLY]
        if turn and turn.handed:
            return Handler(self._reply)
        if not self.model.draft.empty:
            return Handler(self._reply, in_footer=why_not is None)
        session = self.model.session
        if session.other_author:
            return Handler(self._reply, why_not, in_footer=session.is_posted, label="review what is new")
        is_the_next_step = session.pull_request is not None or not self._code.unanswered
        return Handler(self._reply, why_not, in_footer=is_the_next_step)

    async def _reply(self) -> None:
        from .send import SendDialog  # its text box would delay the first paint

        self._answers.stop_writing()
        responses = self.model.draft.responses
        for finding in self.model.session.unwaived_findings:
            if finding.id in responses and responses[finding.id].lacks_a_reason:
                self.tell(f"The pushback on {finding.id} needs a reason. Say why, or leave it empty to take it back.")
                await self._answers.push_back([finding])
                return
        await self.app.push_screen(SendDialog(self.services, self.model))

    def stop(self) -> None:
        """Drop the queued moves too, or they would begin as soon as the turn has stopped."""
        queue = self.services.move_queue
        if queued := [id for move in queue.waiting_in(self.model.id) for id in move.finding_ids]:
            queue.remove(self.model.id, queued)
            self.tell(f"The queued moves on {short_series(queued)} were dropped.")
        super().stop()

    # Other screens are imported on first use, since each import delays the first paint.

    async def _compare(self) -> None:
        from .deadlock import DeadlockScreen

        await self.app.push_screen(DeadlockScreen(self.services, self.model))

    async def _post(self) -> None:
        from .post import PostScreen

        await self.app.push_screen(PostScreen(self.services, self.model))

    async def _ask_for_a_budget(self) -> None:
        async def submit(typed: str, _: int) -> None:
            await self.model.change(lambda commands: commands.change_budget(typed))

        view = self.model.view
        about = Text(f"The session has used {view.usage.total:,} tokens, and starts no more calls.")
        prompt = Prompt("Raise the token budget", "Tokens in all; 0 is no limit", about)
        await self.ask(prompt, submit, f"{view.budget_to_suggest:,}")

    def _run_turn(self) -> None:
        self.start_change("turn", lambda commands: commands.run_turn())

    def _run_with_other(self) -> None:
        possible = self.model.view.next_actions()
        reviewer = None
        if possible.fewer:
            reviewer = ",".join(possible.fewer)
        elif possible.other_reviewer:
            reviewer = possible.other_reviewer.name
        self.start_change("turn", lambda commands: commands.run_turn(AgentChoice(reviewer=reviewer)))

    async def _confirm_auto(self) -> None:
        session = self.model.session
        proposer = await self.model.call(lambda commands: commands.require_proposer(session.choice))
        notice = wording.auto_notice(session, proposer.name)
        text = prose(f"{notice}\n\n{self.keymap.hint(actions.STOP_TURN)} stops it at any point, and you take over.")
        start = partial(self.start_change, "auto", lambda commands: commands.run_auto(seen=Seen.of(session)))
        await self.confirm(f"Let {proposer.title} answer?", text, "Start", start)

    async def _confirm_close(self) -> None:
        text = Text("Its record and its outcome stay, but it takes no more rounds. A running turn is cancelled.")
        seen = Seen.of(self.model.session)
        close = partial(self.start_change, "close", lambda commands: commands.close(seen))
        await self.confirm("Close this session?", text, "Close", close)


def _is_at_a_deadlock(session: Session) -> bool:
    """Tell whether a deadlock is neither closed, which keeps its outcome, nor settled, which keeps its status."""
    return session.status == Status.DEADLOCKED and session.outcome() == Outcome.DEADLOCKED
