"""The screen for answering each open finding beside its code. The draft is saved at every key press."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widgets import TextArea

from ...core.base.text import clip
from ...core.errors import Refusal
from ...core.model import source
from ...core.model.draft import Draft
from ...core.model.finding import Finding
from ...core.model.round import Disposition
from ...core.model.session import Status
from ...core.present import source_wording, wording
from ...core.rules import guards
from ...core.rules.guards import NextAction
from ...core.rules.seen import Seen
from .. import actions
from ..actions import Handler, Handlers
from ..code_browser import CodeBrowser
from ..dialogs import TextBox
from ..finding_actions import MoveActions, ProofActions, SharingActions
from ..models.session import SessionModel
from ..page import Services, SessionPage
from ..render import moves as render
from ..render.lines import RenderTheme, inline
from ..tasks import Tasks
from ..widgets.rows import CursorMove, Rows
from ..widgets.texts import Bar, Scratchpad

_SLOW_SAVE_SECONDS = 0.3  # showing "saving" for a faster save would only flicker
_MAX_REF_CHARS = 40

# The order in which the key cycles. With None, the disposition follows from the answers.
_NEXT_DISPOSITION: dict[Disposition | None, Disposition | None] = {
    None: "revised",
    "revised": "pushback",
    "pushback": "mixed",
    "mixed": None,
}


class ReplyScreen(SessionPage):
    CSS_PATH = "../../styles/reply.tcss"

    def __init__(self, services: Services, model: SessionModel, start_at: Finding | None) -> None:
        super().__init__(services, model)
        self._start_at = start_at
        # Saving has its own queue, so that it never waits behind a slow task.
        self._saving = Tasks(self.app, self.warn)
        self._code = CodeBrowser(self, on_move=self._show_boxes, only_open=True)
        self._sharing = SharingActions(self)
        self._proofs = ProofActions(self)
        self._moves = MoveActions(self, self._code)
        self._scratchpad = Scratchpad(self.appearance, model.session)
        self._note = TextBox("note", "")
        self._note_finding_id: str | None = None  # the finding that the note box belongs to
        self._note_shared_with: list[str] = []  # findings at the same place, which get the same answer
        self._message = TextBox("message", f"{self.keymap.hint(actions.MESSAGE)} writes a message. It is optional.")
        self._message.border_title = "Message"

    def list_panes(self) -> list[Rows]:
        panes: list[Rows] = [self._code.findings, self._code.diff]
        return panes if self.panes.narrow else [*panes, self._scratchpad]

    def compose(self) -> ComposeResult:
        self.panes.fit()
        self.banner.update()
        yield from self.compose_header()
        with Container(id="panes"):
            yield Vertical(self._code.diff, id="code", classes="column")
            beside = (self._scratchpad, self._code.findings, self._note, self._message)
            yield Vertical(*beside, id="talk", classes="column")
        yield Bar(self.appearance, "summary", self._draw_summary)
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
        self._moves.report_answers()
        self._proofs.report_results(in_view=self._code.finding_in_view)
        self.banner.update()

    def cursor_moved(self, move: CursorMove) -> None:
        self._code.cursor_moved(move)

    def notices(self, theme: RenderTheme) -> list[Text]:
        view, draft = self.model.view, self.model.draft
        if "send" in self.tasks.pending:  # our own reply would look like someone else's
            return []
        can_send = view.next_actions().allows(NextAction.REPLY)
        overtaken = draft.is_overtaken(view.session)
        if overtaken or not can_send:
            cause = f"Someone else answered round {draft.round} first. " if overtaken else ""
            now = "Check that it still applies" if can_send else f"It can't be sent now: {view.state}"
            return [inline((f"{cause}Your draft is kept. {now}.", theme.warning + theme.bold))]
        notices = self._head_notices(theme) + self._moves.notices(theme) + self._proofs.notices(theme)
        if view.session.status == Status.ADVISED:
            notices.insert(0, inline(("A reply turns this advice into a negotiation.", theme.primary)))
        return notices

    def _draw_summary(self, width: int, theme: RenderTheme) -> Text:
        model = self.model
        if model.session.pull_request and (self.reads.pending or self.tasks.pending):
            return inline(("Fetching the pull request…", theme.secondary))
        key = self.keymap.hint(actions.DISPOSITION)
        return render.draft_summary(model.session, model.draft, model.draft_is_saved, key, theme)

    def _show_boxes(self) -> None:
        """Fill the text boxes from the draft: the message, and the selected finding's note."""
        self._message.follow(self.model.draft.body)
        id = self._bind_note_to_current_finding()
        response = self.model.draft.responses.get(id) if id else None
        self._note.follow(response.note if response else "")
        ids = [id, *self._note_shared_with] if id else []
        self._note.border_title = Content(render.note_title(ids, response))
        self._note.disabled = id is None
        self._note.placeholder = render.note_hint(response, self.focused is self._note, self.keymap.hint)

    def _bind_note_to_current_finding(self) -> str | None:
        """Give the note box to the finding that the keys act on, and return that finding's id."""
        if self.focused is self._note and self._note_finding_id:
            # A note that is being typed stays with its finding, even if that has just been closed.
            return self._note_finding_id
        id = self._code.selected.id if self._code.selected else None
        if id != self._note_finding_id:
            self._note_finding_id, self._note_shared_with = id, []
            self._note.fill("")
        return id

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
        """Answer the current finding in the draft, along with the findings at the same place."""
        if id := self._bind_note_to_current_finding():
            draft = self.model.draft
            self._note_shared_with = draft.answered_along_with(self.model.session, id)
            for answered in (id, *self._note_shared_with):
                draft = draft.with_answer(answered, disposition)
            self._change_draft(draft)

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        assert isinstance(event.text_area, TextBox)
        self._record_text(event.text_area)

    def _record_text(self, box: TextBox) -> None:
        self._rewriter(box)(*box.take_edit())
        self._save()

    def _rewriter(self, box: TextBox) -> Callable[[str, str], None]:
        """Return the function that applies an edit of this box's text to the draft."""
        if box is self._message:
            return self.model.rewrite_message
        return partial(self._rewrite_notes, [self._note_finding_id or "", *self._note_shared_with])

    def _rewrite_notes(self, finding_ids: list[str], before: str, after: str) -> None:
        for id in finding_ids:
            self.model.rewrite_note(id, before, after)

    def _write_in(self, box: TextBox | None) -> None:
        """Focus a text box or, with None, the list of findings."""
        self._show_boxes()
        for other in (self._note, self._message):
            other.set_class(other is box, "current")
        self.set_focus(box or self._code.findings, scroll_visible=False)
        self._show_boxes()  # the note's hint follows the focus

    def _go_to_unanswered(self) -> None:
        listed, index = self._code.findings.listed, self._code.findings.cursor.item
        for finding in [*listed[index:], *listed[:index]]:
            if finding.id not in self.model.draft.responses:
                self._code.select(finding)
                return

    # Actions

    def own_handlers(self) -> Handlers:
        selected = self._code.selected
        no_finding = None if selected else "There is no open finding to answer."
        being_sent = "The reply is being sent." if "send" in self.tasks.pending else None
        possible = self.model.view.next_actions(selected)
        undo = self._moves.undo_handler(selected, possible, in_footer=False)
        own = {
            actions.FIXED: Handler(self._answer_fixed, no_finding),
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
        own = self._code.scroll_first_if_off_screen(own)
        own[actions.NAME_HEAD] = Handler(self._ask_for_head, guards.why_no_other_head(self.model.session))
        return own | self._code.handlers() | self._sharing.handlers(selected)

    def handlers(self) -> Handlers:
        handlers, box = super().handlers(), self.focused
        if not isinstance(box, TextBox):
            return handlers
        # These keys must not take the focus out of the box. STOP_WRITING does that.
        for action in (actions.BACK, actions.NEXT_PANE, actions.PREVIOUS_PANE):
            del handlers[action]
        return handlers | {
            actions.STOP_WRITING: Handler(partial(self._stop_writing, box)),
            actions.NEW_LINE: Handler(partial(self._new_line, box)),
            actions.WRITE_IN_EDITOR: Handler(partial(self._write_in_editor, box)),
        }

    def _answer_fixed(self) -> None:
        self._record_answer("fixed")
        self._go_to_unanswered()

    def _push_back(self) -> None:
        self._record_answer("pushback")
        self._write_in(self._note)

    def _take_back(self) -> None:
        id = self._bind_note_to_current_finding()
        self._note_shared_with = []
        self._change_draft(self.model.draft.without_response(id or ""))

    def _change_disposition(self) -> None:
        draft = self.model.draft
        self._change_draft(draft.model_copy(update={"disposition": _NEXT_DISPOSITION[draft.disposition]}))

    def _stop_writing(self, box: TextBox) -> None:
        self._record_text(box)
        wrote_a_note = box is self._note and box.text.strip()
        self._write_in(None)
        if wrote_a_note:
            self._go_to_unanswered()

    def _new_line(self, box: TextBox) -> None:
        box.insert("\n")

    async def _write_in_editor(self, box: TextBox) -> None:
        self._record_text(box)
        await self.services.editor.edit_text(box.text, self._rewriter(box), self.model.show_and_save_draft)

    # Naming the commit that has the fixes

    def _head_notices(self, theme: RenderTheme) -> list[Text]:
        """Say where the next round will look for the fixes."""
        session = self.model.session
        notice = source.how_to_fix(session)
        if session.takes_another_head:
            ref = clip(self.model.next_head or source_wording.head_ref(session.snapshot), _MAX_REF_CHARS)
            notice = f"{notice} This sends {ref}; {self.keymap.hint(actions.NAME_HEAD)} names another commit."
        elif session.pull_request and not self.model.draft.responses:
            notice = f"{notice} With no answers here, the threads' replies are sent."
        return [inline((notice, theme.primary))] if notice else []

    async def _ask_for_head(self) -> None:
        prompt = render.Prompt("Which commit has the fixes?", "a branch, a tag or an id")
        await self.ask(prompt, lambda typed, _: self.model.name_head(typed.strip()), self.model.next_head or "HEAD")

    # Sending

    def _prepare_to_send(self) -> None:
        if isinstance(self.focused, TextBox):
            self._record_text(self.focused)
            self._write_in(None)
        responses = self.model.draft.responses
        for finding in self.model.session.open_findings:
            if finding.id in responses and responses[finding.id].lacks_a_reason:
                # The reply will be refused, so put the cursor where the user can fix that.
                self._code.select(finding)
                self._write_in(self._note)
                break
        draft, head = self.model.draft, self.model.next_head

        def is_unchanged() -> bool:
            return (draft, head) == (self.model.draft, self.model.next_head)

        self.reads.start(f"preview {draft} {head}", partial(self._confirm_send, draft, head, is_unchanged))

    def offer_thread_replies(self) -> None:
        """Offer to send what is new on the pull request, unless the user presses a key first."""
        opened_at = self.services.last_used_at

        async def offer() -> None:
            with suppress(Refusal):  # the user may only want to write; sending will show the refusal
                await self._confirm_send(self.model.draft, None, lambda: self.services.last_used_at == opened_at)

        self.reads.start("threads", offer)

    async def _confirm_send(self, draft: Draft, head: str | None, is_still_wanted: Callable[[], bool]) -> None:
        """Prepare the next round, which can be slow, and then ask the user to confirm it."""
        session = self.model.session
        prepared = await self.model.call_slow(lambda commands: commands.preview_reply(session, draft, head))
        if not (self.is_active and is_still_wanted()):
            return

        async def send() -> None:
            refusal = await self.model.send(draft, prepared.reply, Seen.of(session), prepared.capture.snapshot)
            if refusal:
                self.warn(f"Your reply was posted, but the turn did not start. {refusal.message}")
            self.leave()

        await self.confirm(
            f"Send round {session.round + 1} to {wording.reviewers(session)}?",
            render.reply_preview(session, prepared, self.appearance.theme),
            "Send",
            partial(self.tasks.start, "send", send),
        )
