"""Answering each open finding, with its code in view. Every key press is saved."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widgets import TextArea

from ...core.diff.changes import Capture
from ...core.errors import Refusal
from ...core.model.draft import Draft
from ...core.model.finding import Finding
from ...core.model.session import Disposition, Session, Status
from ...core.present import wording
from ...core.rules.actions import NextAction
from ...core.rules.seen import Seen
from ...core.store.database import default_store
from ...core.usecases import moves
from .. import actions
from ..actions import Handler, Handlers
from ..models.session import Sending, SessionModel
from ..page import Page
from ..parts.code_browser import CodeBrowser
from ..parts.header import Header
from ..parts.moves import Moves
from ..parts.next_head import NextHead
from ..parts.proofs import Proofs
from ..parts.sharing import Sharing
from ..render import moves as render
from ..render.lines import inline
from ..render.theme import RenderTheme
from ..tasks import Tasks, in_daemon_thread
from ..widgets.bars import Bar
from ..widgets.inputs import TextBox
from ..widgets.rows import CursorMove, Rows
from ..widgets.texts import Scratchpad

_SLOW_SAVE_SECONDS = 0.3  # a quicker one is not shown as "saving", which would only flicker

# None lets the answers decide.
_NEXT_DISPOSITION: dict[Disposition | None, Disposition | None] = {
    None: "revised",
    "revised": "pushback",
    "pushback": "mixed",
    "mixed": None,
}


def _next_round(session: Session, draft: Draft, head: str | None) -> Capture:
    return moves.preview_reply(default_store(), session, draft.as_reply(session), draft.plan, head)


class ReplyScreen(Page):
    CSS_PATH = "../../styles/reply.tcss"

    def __init__(self, model: SessionModel, start_at: Finding | None) -> None:
        super().__init__(model)
        self.model, self.session_id = model, model.id
        self._start_at = start_at
        # Apart from `tasks`, so that a key press is not saved only after the reply has been looked over.
        self._saving = Tasks(self.app, self.app.tell_refusal)
        self._header = Header(self.appearance, model, self._notices)
        self._code = CodeBrowser(self, model, on_move=self._show_boxes, only_open=True)
        self._sharing = Sharing(self, model)
        self._proofs = Proofs(self, model)
        self._moves = Moves(self, model, self._code)
        self._next_head = NextHead(self, model)
        self._scratchpad = Scratchpad(self.appearance, model.session)
        key = self.keymap.hint
        self._note = TextBox("note", "")
        self._note_is_about: str | None = None  # a finding's id
        self._note_also_for: list[str] = []  # the findings at the same place that were answered with it
        self._message = TextBox("message", f"{key(actions.MESSAGE)} writes a message. It is optional.")
        self._message.border_title = "Message"

    def list_panes(self) -> list[Rows]:
        panes: list[Rows] = [self._code.findings, self._code.diff]
        return panes if self.panes.narrow else [*panes, self._scratchpad]

    def compose(self) -> ComposeResult:
        self.panes.fit()
        self._header.update()
        yield from self._header.widgets
        with Container(id="panes"):
            yield Vertical(self._code.diff, id="code", classes="column")
            yield Vertical(
                self._scratchpad, self._code.findings, self._note, self._message, id="talk", classes="column"
            )
        yield Bar(self.appearance, "summary", self._summary)
        yield self.footer

    def on_mount(self) -> None:
        self.panes.show(self._code.findings)
        if self._start_at:
            self._code.findings.select(self._start_at)
        self._code.go_to_selected()
        self._show_boxes()

    # Showing the model

    def show(self) -> None:
        self._code.show()
        self._scratchpad.show(self.model.session)
        self._show_boxes()
        self._moves.follow_questions()
        self._proofs.tell_results(in_view=self._code.finding_in_view)
        self._header.update()

    def cursor_moved(self, move: CursorMove) -> None:
        self._code.cursor_moved(move)

    def _notices(self, theme: RenderTheme) -> list[Text]:
        view, draft = self.model.view, self.model.draft
        if "send" in self.tasks.under_way:  # our own reply may be landing
            return []
        can_send = view.next_actions().allows(NextAction.REPLY)
        overtaken = draft.is_overtaken(view.session)
        if overtaken or not can_send:
            cause = f"Someone else answered round {draft.round} first. " if overtaken else ""
            now = "Check that it still applies" if can_send else f"It can't be sent now: {view.state}"
            return [inline((f"{cause}Your draft is kept. {now}.", theme.warning + theme.bold))]
        notices = self._next_head.notices(theme) + self._moves.notices(theme) + self._proofs.notices(theme)
        if view.session.status == Status.ADVISED:
            notices.insert(0, inline(("A reply turns this advice into a negotiation.", theme.primary)))
        return notices

    def _summary(self, width: int, theme: RenderTheme) -> Text:
        model = self.model
        if model.session.pull_request and (self.reads.under_way or self.tasks.under_way):
            return inline(("Fetching the pull request…", theme.secondary))
        key = self.keymap.hint(actions.DISPOSITION)
        return render.draft_summary(model.session, model.draft, model.draft_is_saved, key, theme)

    def _show_boxes(self) -> None:
        """Have both boxes follow the draft, and the note the selected finding."""
        self._message.follow(self.model.draft.body)
        id = self._code.selected.id if self._code.selected else None
        if self.focused is self._note and self._note_is_about:
            id = self._note_is_about  # what is being typed stays with its finding, even if that has just been settled
        response = self.model.draft.responses.get(id) if id else None
        if id != self._note_is_about:
            self._note_is_about, self._note_also_for = id, []
            self._note.fill("")
        self._note.follow(response.note if response else "")
        ids = [id, *self._note_also_for] if id else []
        self._note.border_title, self._note.disabled = Content(render.note_title(ids, response)), id is None
        self._note.placeholder = render.note_hint(response, self.focused is self._note, self.keymap.hint)

    # Editing the draft

    def _save(self) -> None:
        if not self.model.draft_is_saved:
            self._saving.start("save", self.model.save_draft)
            self.set_timer(_SLOW_SAVE_SECONDS, self.refresh_bars)
        self._show_boxes()

    def _change_draft(self, draft: Draft) -> None:
        self.model.edit_draft(draft)
        self._save()

    def _record_answer(self, disposition: Literal["fixed", "pushback"]) -> None:
        self._show_boxes()
        if id := self._note_is_about:
            draft = self.model.draft
            self._note_also_for = draft.answered_along_with(self.model.session, id)
            for answered in (id, *self._note_also_for):
                draft = draft.with_answer(answered, disposition)
            self._change_draft(draft)

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        assert isinstance(event.text_area, TextBox)
        self._record_text(event.text_area)

    def _record_text(self, box: TextBox) -> None:
        self._rewriter(box)(*box.take_edit())
        self._save()

    def _rewriter(self, box: TextBox) -> Callable[[str, str], None]:
        """What puts an edit of the box's text into the draft."""
        if box is self._message:
            return self.model.rewrite_message
        return partial(self._rewrite_notes, [self._note_is_about or "", *self._note_also_for])

    def _rewrite_notes(self, finding_ids: list[str], before: str, after: str) -> None:
        for id in finding_ids:
            self.model.rewrite_note(id, before, after)

    def _write_in(self, box: TextBox | None) -> None:
        self._show_boxes()
        for other in (self._note, self._message):
            other.set_class(other is box, "current")
        self.set_focus(box or self._code.findings, scroll_visible=False)
        self._show_boxes()  # the note's hint follows the focus

    def _go_to_unanswered(self) -> None:
        listed, index = self._code.findings.listed, self._code.findings.cursor.item
        for finding in listed[index:] + listed[:index]:
            if finding.id not in self.model.draft.responses:
                self._code.select(finding)
                return

    # Actions

    def own_handlers(self) -> Handlers:
        selected = self._code.selected
        no_finding = None if selected else "There is no open finding to answer."
        being_sent = "The reply is being sent." if "send" in self.tasks.under_way else None
        possible = self.model.view.next_actions(selected)
        undo = self._moves.undo(selected, possible, in_footer=False)
        own = {
            actions.FIXED: Handler(self._fixed, no_finding),
            actions.PUSH_BACK: Handler(self._push_back, no_finding),
            actions.MESSAGE: Handler(partial(self._write_in, self._message)),
            actions.SEND: Handler(self._prepare_to_send, being_sent),
            actions.SHOW_PROOF: self._proofs.show_handler(selected),
            actions.STOP_TURN: self._proofs.stop_handler(),
            actions.NOTE: Handler(partial(self._write_in, self._note), no_finding),
            actions.TAKE_BACK: undo if undo.why_not is None else Handler(self._take_back, no_finding),
            actions.DISPOSITION: Handler(self._change_disposition),
        }
        own |= self._moves.handlers(selected, possible, in_footer=False) | self._proofs.handlers(selected, possible)
        own = self._code.only_on_screen(own)
        return own | self._next_head.handlers() | self._code.handlers() | self._sharing.handlers(selected)

    def handlers(self) -> Handlers:
        handlers, box = super().handlers(), self.focused
        if not isinstance(box, TextBox):
            return handlers
        for leaves_the_box in (actions.BACK, actions.NEXT_PANE, actions.PREVIOUS_PANE):
            del handlers[leaves_the_box]
        return handlers | {
            actions.STOP_WRITING: Handler(partial(self._stop_writing, box)),
            actions.NEW_LINE: Handler(partial(self._new_line, box)),
            actions.WRITE_IN_EDITOR: Handler(partial(self._write_in_editor, box)),
        }

    def _fixed(self) -> None:
        self._record_answer("fixed")
        self._go_to_unanswered()

    def _push_back(self) -> None:
        self._record_answer("pushback")
        self._write_in(self._note)

    def _take_back(self) -> None:
        self._show_boxes()
        self._note_also_for = []
        self._change_draft(self.model.draft.without_response(self._note_is_about or ""))

    def _change_disposition(self) -> None:
        draft = self.model.draft
        self._change_draft(draft.model_copy(update={"disposition": _NEXT_DISPOSITION[draft.disposition]}))

    def _stop_writing(self, box: TextBox) -> None:
        self._record_text(box)
        wrote_a_note = box is self._note and box.text.strip()
        self._write_in(None)
        self._show_boxes()
        if wrote_a_note:
            self._go_to_unanswered()

    def _new_line(self, box: TextBox) -> None:
        box.insert("\n")

    async def _write_in_editor(self, box: TextBox) -> None:
        self._record_text(box)
        await self.app.editor.edit_text(box.text, self._rewriter(box), self.model.save_and_show_draft)

    # Sending

    def _prepare_to_send(self) -> None:
        if isinstance(self.focused, TextBox):
            self._record_text(self.focused)
            self._write_in(None)
        responses = self.model.draft.responses
        for finding in self.model.session.open_findings:
            response = responses.get(finding.id)
            if response and response.disposition == "pushback" and not response.note.strip():
                self._code.select(finding)  # the rules will refuse it, and this is where to mend that
                self._write_in(self._note)
                break
        draft, head = self.model.draft, self.model.next_head
        self.reads.start(f"look over {draft} {head}", partial(self._look_over, draft, head))

    async def _look_over(self, draft: Draft, head: str | None) -> None:
        session = self.model.session
        next_round = await in_daemon_thread(partial(_next_round, session, draft, head))
        if (draft, head) == (self.model.draft, self.model.next_head):  # or the person has gone on writing
            await self._ask_about_sending(session, draft, next_round)

    def offer_the_threads(self) -> None:
        """Offer to send what is new on a pull request, if anything is, unless the person gets on with their own."""
        self.reads.start("threads", partial(self._look_at_the_threads, self.app.last_used_at))

    async def _look_at_the_threads(self, asked_at: float) -> None:
        session, draft = self.model.session, self.model.draft
        with suppress(Refusal):  # sending says why, and the person may only want to write
            next_round = await in_daemon_thread(partial(_next_round, session, draft, None))
            if self.app.last_used_at == asked_at:
                await self._ask_about_sending(session, draft, next_round)

    async def _ask_about_sending(self, session: Session, draft: Draft, next_round: Capture) -> None:
        if not self.is_active:  # the person has gone elsewhere
            return
        cautions = moves.cautions(session, draft.as_reply(session), next_round)
        reply = next_round.reply_as_sent(draft.as_reply(session))
        sending = Sending(draft, reply, Seen.of(session), next_round.snapshot)
        await self.confirm(
            f"Send round {session.round + 1} to {wording.reviewers(session)}?",
            render.reply_preview(session, reply, next_round, cautions, self.appearance.theme),
            "Send",
            partial(self.tasks.start, "send", partial(self._send, sending)),
        )

    async def _send(self, sending: Sending) -> None:
        turn_refused = await self.model.send(sending)
        if turn_refused:
            self.app.tell(f"Your reply was posted, but the turn did not start. {turn_refused.message}", trouble=True)
        self.leave()
