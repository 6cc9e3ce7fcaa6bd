"""The dialog that sends a reply. It shows the answers, what has changed, the message and the disposition."""

from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from ...core.base.text import clip, one_line
from ...core.errors import Refusal
from ...core.model import source
from ...core.model.draft import Draft
from ...core.model.round import Disposition
from ...core.model.session import Session, Status
from ...core.present import source_wording, wording
from ...core.rules import guards
from ...core.views import PreparedReply
from .. import actions
from ..actions import Handler, Handlers
from ..dialogs import TextBox
from ..draft_editor import DraftEditor
from ..models.session import SessionModel
from ..page import Services, SessionPage
from ..render import lines, reply
from ..render.lines import Line, RenderTheme, inline, prose
from ..render.moves import Prompt
from ..widgets.rows import Rows
from ..widgets.texts import Bar, TextPane

_MAX_REF_CHARS = 40

# The order in which the key cycles. With None, the disposition follows from the answers.
_NEXT_DISPOSITION: dict[Disposition | None, Disposition | None] = {
    None: "revised",
    "revised": "pushback",
    "pushback": "mixed",
    "mixed": None,
}


class SendDialog(SessionPage):
    """This dialog is drawn over the screen that opened it. It is a page, so that its keys can be remapped.

    It sends exactly what it shows. It follows the draft, and the rules refuse a reply if the session or the work has
    changed since it was shown.
    """

    CSS_PATH = "../../styles/send.tcss"

    def __init__(self, services: Services, model: SessionModel) -> None:
        super().__init__(services, model)
        self._editor = DraftEditor(self)
        self._session, self._draft = model.session, model.draft  # as they are shown
        self._prepared: PreparedReply | None = None
        self._problem: str | None = None  # why the reply can't be sent
        self._waited_for: str | None = None  # what `_why_wait` said when the reply was last prepared
        self._latest_preview = 0  # previews are numbered, so that a slow one can't replace a later one

        self._box = Vertical(id="send")
        self._reply = TextPane(self.appearance, "reply")
        self._hint = f"{self.keymap.hint(actions.MESSAGE)} adds a message, if you like."
        self._message = TextBox("message", self._hint, on_edit=self._record_message)
        self._message.border_title = "Message"

    def list_panes(self) -> list[Rows]:
        return [self._reply]

    def compose(self) -> ComposeResult:
        with self._box:
            yield self._reply
            yield self._message
            yield Bar(self.appearance, "disposition", self._draw_disposition)
        yield self.footer

    def on_mount(self) -> None:
        self.panes.show(self._reply)
        self._prepare()

    @property
    def _is_writing(self) -> bool:
        return self.focused is self._message

    # Preparing the reply, which takes a snapshot of the work and so can be slow

    def _prepare(self) -> None:
        self._session, self._draft = self.model.session, self.model.draft
        self._prepared = None
        self._problem = self._waited_for = self._why_wait()
        self._latest_preview += 1
        if self._problem is None:
            self.reads.add(partial(self._preview, self._latest_preview))
        self._message.follow(self._draft.body)
        self._show_reply()

    def _why_wait(self) -> str | None:
        if turn := self.model.view.running:
            return f"{turn.at_work}. The reply can be sent as soon as that ends."
        if self.services.move_queue.waiting_in(self.model.id):
            return "Some of your moves are still queued. The reply can be sent once they are made."
        return None

    async def _preview(self, number: int) -> None:
        if number != self._latest_preview:
            return
        session, draft, head = self._session, self._draft, self.model.next_head
        prepared, problem = None, None
        try:
            prepared = await self.model.call_slow(lambda commands: commands.preview_reply(session, draft, head))
        except Refusal as refusal:
            problem = refusal.message
        if number == self._latest_preview and self.is_open:
            self._prepared, self._problem = prepared, problem
            self._show_reply()

    def show(self) -> None:
        self._message.follow(self.model.draft.body)
        self.call_after_refresh(self._fit_reply)
        if "send" in self.tasks.pending:
            return
        now, shown = self.model.draft, self._draft
        has_other_answers = now.model_copy(update={"body": shown.body, "round": shown.round}) != shown
        has_news = (self.model.session, now, self._why_wait()) != (self._session, shown, self._waited_for)
        if has_other_answers or (self._problem and has_news and not self._is_writing):
            self._prepare()

    # Drawing

    def _show_reply(self) -> None:
        session = self._session
        number, reviewers = session.round + 1, wording.reviewers(session)
        title = f"Send round {number} to {reviewers}?"
        if session.status == Status.DEADLOCKED:
            title = f"Allow round {number}, and send it to {reviewers}?"
        self._box.border_title = Content(one_line(title))
        self._show_keys()
        self._reply.show(self._draw_reply)
        self._fit_reply()
        self.refresh_bars()

    def _show_keys(self) -> None:
        key = self.keymap.hint
        keys = f"{key(actions.BACK)} goes back"
        if self._is_writing:
            keys = f"{key(actions.STOP_WRITING)} ends the message"
        elif self._prepared:
            keys = f"{key(actions.SEND)} sends · {keys}"
        self._box.border_subtitle = Content(keys)

    def on_descendant_focus(self) -> None:
        self._show_keys()

    def on_resize(self) -> None:
        self.call_after_refresh(self._fit_reply)

    def _fit_reply(self) -> None:
        """Make the box as tall as its content. If the screen is too short for that, the reply scrolls."""
        others = sum(child.outer_size.height for child in self._box.children if child is not self._reply)
        self._box.styles.height = self._reply.height_of(0) + others + self._box.gutter.height

    def _draw_reply(self, width: int, theme: RenderTheme) -> list[Line]:
        session, prepared = self._session, self._prepared
        notices = [Text(text, theme.primary) for text in self._remarks(session, self._draft)]
        if self._problem:
            notices.append(prose(self._problem, theme.warning + theme.bold))
        elif prepared is None:
            waiting = "Fetching the pull request…" if session.pull_request else "Looking at what has changed…"
            notices.append(Text(waiting, theme.secondary))
        else:
            notices += [inline((f"! {caution}", theme.warning)) for caution in prepared.cautions]
        responses = (prepared.reply if prepared else self._draft.as_reply(session)).responses
        blocks = [
            [row for notice in notices for row in lines.wrapped(notice, width)],
            reply.answers(session, responses, width, theme),
            reply.changes(session, prepared, width, theme) if prepared else [],
        ]
        return lines.separated(blocks)

    def _remarks(self, session: Session, draft: Draft) -> list[str]:
        remarks = []
        if draft.is_overtaken(session):
            remarks.append(f"You wrote this for round {draft.round}. Check that it still applies.")
        if session.status == Status.ADVISED:
            remarks.append("A reply turns this advice into a negotiation.")
        if where := source.how_to_fix(session):
            if session.takes_another_head:
                ref = clip(self.model.next_head or source_wording.head_ref(session.snapshot), _MAX_REF_CHARS)
                where += f" This sends {ref}; {self.keymap.hint(actions.NAME_HEAD)} names another commit."
            elif session.other_author:
                where = f"This reads what {session.other_author} has pushed, and posts nothing."
            elif session.pull_request and not draft.responses:
                where += " With no answers here, the threads' replies are sent."
            remarks.append(where)
        return remarks

    def _draw_disposition(self, width: int, theme: RenderTheme) -> Text:
        shown = self._prepared.reply if self._prepared else self._draft.as_reply(self._session)
        key = self.keymap.hint(actions.DISPOSITION)
        origin = f" (your choice; {key} changes it)" if self._draft.disposition else f" ({key} changes it)"
        return inline("Disposition: ", (shown.stance or "none yet", theme.bold), (origin, theme.muted))

    # Actions

    def own_handlers(self) -> Handlers:
        why_not = self._problem
        if "send" in self.tasks.pending:
            why_not = "The reply is being sent."
        elif self._prepared is None and why_not is None:
            why_not = "Nothing was sent: the reply was still being prepared. Look it over, and press the key again."
        return {
            actions.SEND: Handler(self._send, why_not),
            actions.MESSAGE: Handler(self._write_message),
            actions.DISPOSITION: Handler(self._change_disposition),
            actions.NAME_HEAD: Handler(self._ask_for_head, guards.why_no_other_head(self._session)),
        }

    def handlers(self) -> Handlers:
        handlers = super().handlers()
        if not self._is_writing:
            return handlers
        if self._prepared is None:  # the message may be what the reply lacked
            handlers[actions.SEND] = Handler(self._stop_writing, in_footer=False)
        return self._editor.while_writing(handlers, self._message, self.model.rewrite_message, self._stop_writing)

    def _write_message(self) -> None:
        self._message.placeholder = ""  # its key would now be typed
        self.set_focus(self._message)

    def _record_message(self) -> None:
        self._editor.record_text(self._message, self.model.rewrite_message)

    def _stop_writing(self) -> None:
        self._record_message()
        self._message.placeholder = self._hint
        self.panes.show(self._reply)
        if self._problem:  # a pushback with no answers needs a message
            self._prepare()

    def _change_disposition(self) -> None:
        draft = self.model.draft
        self._editor.change(draft.model_copy(update={"disposition": _NEXT_DISPOSITION[draft.disposition]}))
        self._prepare()

    async def _ask_for_head(self) -> None:
        async def name_head(typed: str, _: int) -> None:
            await self.model.name_head(typed.strip())
            self._prepare()

        prompt = Prompt("Which commit has the fixes?", "a branch, a tag or an id")
        await self.ask(prompt, name_head, self.model.next_head or "HEAD")

    def _send(self) -> None:
        if self._is_writing:
            self._stop_writing()
        assert self._prepared
        # The message is the one thing on show that can have changed since the reply was prepared.
        message = {"body": self.model.draft.body}
        prepared = self._prepared._replace(reply=self._prepared.reply.model_copy(update=message))
        draft = self._draft.model_copy(update=message)
        self.tasks.start("send", partial(self._deliver, self._session, draft, prepared))

    async def _deliver(self, session: Session, draft: Draft, prepared: PreparedReply) -> None:
        try:
            refusal = await self.model.send(session, draft, prepared)
        except Refusal:
            await self.model.refresh()
            if self.is_open:
                self._prepare()
            raise
        if refusal:
            self.warn(f"Your reply was sent, but the turn did not start. {refusal.message}")
        self.leave()
