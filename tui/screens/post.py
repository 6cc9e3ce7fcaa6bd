"""The screen on which the user chooses and edits what is posted on a pull request, beside a preview of exactly that.

It is a full screen with its own confirmation key, so that a stray key can't count as a yes.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar, get_args

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from ...core.errors import Refusal
from ...core.model.finding import SEVERITIES, Finding
from ...core.model.post_draft import PostDraft, ReviewEvent, Words
from ...core.model.session import Session
from ...core.present.escaping import without_zero_width_spaces
from ...core.rules import publishing
from .. import actions
from ..actions import Handler, Handlers, disabled
from ..appearance import Appearance
from ..dialogs import TextBox
from ..draft_editor import DraftEditor
from ..models.session import SessionModel
from ..page import Services, SessionPage
from ..render import lines
from ..render import post as render
from ..render.lines import Line, RenderTheme, inline, prose
from ..render.post import Entry
from ..widgets.rows import BORDER_LINES, CursorMove, Listing, Position, Rows
from ..widgets.texts import Bar, TextPane

if TYPE_CHECKING:
    from ...core.usecases.post import Post, Target

Choice = TypeVar("Choice")
_WithText = Callable[[PostDraft, str], PostDraft]  # puts a text into its place in the draft

_HIDDEN_SPACES = "not shown: zero-width spaces that stop links and mentions"


class Checklist(Listing[Entry]):
    def __init__(self, appearance: Appearance) -> None:
        super().__init__(appearance, "checklist", "Checklist")
        self._shown: render.Shown | None = None

    def show(self, post: "Post", draft: PostDraft) -> None:
        session = post.target.session
        self._shown = render.Shown(session, draft, post.fates, post.has_model_summary)
        self.listed = render.entries(session, draft)
        self.cursor = Position(min(self.cursor.item, self.length - 1))
        self.styles.height = self.length + BORDER_LINES
        self.redraw()

    def handlers(self) -> Handlers:
        return Rows.handlers(self)  # without CHOOSE, because the screen's REWORD has its key

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        return [render.entry_line(self.listed[index], self._shown, width, theme)] if self._shown else []


class PostScreen(SessionPage):
    CSS_PATH = "../../styles/post.tcss"

    def __init__(self, services: Services, model: SessionModel) -> None:
        super().__init__(services, model)
        self._target: Target | None = None
        self._post: Post | None = None  # it is kept after a refusal, so that the checklist can undo the cause
        self._previewed: PostDraft | None = None  # the edits that `_post` was composed from
        self._problem: str | None = None  # why the latest edits gave no post
        self._writing: _WithText | None = None
        self._editor = DraftEditor(self)
        self._checklist = Checklist(self.appearance)
        self._preview = TextPane(self.appearance, "post", "Preview")
        self._box = TextBox("wording", "", on_edit=self._record_text)

    def list_panes(self) -> list[Rows]:
        return [self._checklist, self._preview]

    def compose(self) -> ComposeResult:
        self.panes.fit()
        self.banner.update()
        yield Bar(self.appearance, "status", self._draw_status)
        yield self.banner
        with Horizontal(id="panes"):
            yield Vertical(self._checklist, self._box, id="choices", classes="column")
            yield self._preview
        yield self.footer

    def on_mount(self) -> None:
        self.panes.show(self._checklist)
        self.reads.start("prepare", self._prepare)

    @property
    def _draft(self) -> PostDraft:
        draft, target = self.model.post_draft, self._target
        if target is None:
            return draft.brought_to(self.model.session.round)
        return draft.without_words(target.posted.words).brought_to(target.session.round)

    # The preview, which follows every edit

    def show(self) -> None:
        if self._target and self._previewed != self._draft and not self.tasks.pending:
            self.reads.start("prepare", self._prepare)
        if self._post:
            self._checklist.show(self._post, self._draft)

    async def _prepare(self) -> None:
        while self.is_open and self._previewed != self._draft:
            try:
                target = self._target or await self.model.call_slow(lambda commands: commands.read_post_target())
                self._target, draft = target, self._draft
                self._previewed = None
                self._post = await self.model.call_slow(lambda commands: commands.compose_post(target, draft))  # noqa: B023
                self._previewed, self._problem = draft, None
            except Refusal as refusal:
                self._previewed, self._problem = self._draft, refusal.message
            self._show_preview()

    def _show_preview(self) -> None:
        post = self._post
        self.set_class(post is not None, "composed")
        if post:
            self._checklist.show(post, self._draft)
        if post and not self._problem:
            self._show_texts(post)
        else:
            problem = self._problem or ""
            self._preview.set_titles("Preview")
            self._preview.show(lambda width, theme: lines.wrapped(prose(problem, theme.warning), width))
        self._scroll_to_the_selected()
        self.banner.update()
        self.refresh_bars()

    def _show_texts(self, post: "Post") -> None:
        hides_spaces = any(without_zero_width_spaces(text.markdown) != text.markdown for text in post.texts)
        self._preview.set_titles(f"Preview: {post.summary}", _HIDDEN_SPACES if hides_spaces else "")
        if post.is_empty:
            notice = f"Round {post.round} is already posted, so there is nothing to add."
            self._preview.show(lambda width, theme: lines.wrapped(prose(notice, theme.muted), width))
        else:
            self._preview.show(*(partial(render.text_lines, text.heading, text.markdown) for text in post.texts))

    def cursor_moved(self, move: CursorMove) -> None:
        if move.rows is self._checklist:
            self._scroll_to_the_selected()
            self.footer.refresh_if_changed()

    def _scroll_to_the_selected(self) -> None:
        entry = self._checklist.selected
        texts = self._post.texts if self._post and not self._problem else []
        number = next((number for number, text in enumerate(texts) if entry and text.about == entry.id), 0)
        self._preview.top = Position(number)
        self._preview.redraw()

    def _draw_status(self, width: int, theme: RenderTheme) -> Text:
        if self.tasks.pending:
            return inline(("Posting…", theme.secondary + theme.bold))
        if self._post and not self._problem:
            return inline((f"Post on {self._post.pull_request.url}?", theme.bold))
        return inline(("Nothing was posted" if self._problem else "Asking GitHub…", theme.bold))

    def notices(self, theme: RenderTheme) -> list[Text]:
        post = self._post
        if post is None:
            return []
        obstacle = [inline((f"✗ {post.obstacle.message}", theme.bad))] if post.obstacle else []
        return obstacle + [inline((f"! {caution}", theme.warning)) for caution in post.cautions]

    # Editing

    def _edit(self, change: Callable[[PostDraft], PostDraft]) -> None:
        round = self._draft.round
        self._editor.change_post(lambda draft: change(draft.brought_to(round)))

    def own_handlers(self) -> Handlers:
        post, entry = self._post, self._checklist.selected
        if post is None or entry is None or self.tasks.pending:
            return {actions.CONFIRM_POST: disabled("There is nothing to post now.")}
        event = _after(self._draft.event, get_args(ReviewEvent))
        handlers = {
            actions.CONFIRM_POST: Handler(partial(self.tasks.start, "post", self._send), self._why_not_yet(post)),
            **dict.fromkeys(actions.in_groups("checklist"), disabled("That can't be done to this row.")),
            actions.CHOOSE_EVENT: Handler(partial(self._edit, lambda draft: draft.with_changes(event=event))),
        }
        return handlers | self._row_handlers(post, entry)

    def _row_handlers(self, post: "Post", entry: Entry) -> Handlers:
        draft, session = self._draft, post.target.session
        if entry.kind == "event":  # the screen opens here, so a stray Enter must not turn a comment into an approval
            return {actions.REWORD: disabled(f"{self.keymap.hint(actions.CHOOSE_EVENT)} changes the verdict.")}
        if entry.kind == "summary":
            typed = draft.summary.text if draft.summary else ""
            write = partial(self._write, "Your summary", typed, partial(_with_summary, session))
            return {actions.REWORD: Handler(write, label="write")}
        if entry.kind == "model_summary":
            toggle = partial(self._edit, lambda draft: draft.with_changes(keeps_summary=not post.has_model_summary))
            return {actions.LEAVE_OUT: Handler(toggle, label="" if post.has_model_summary else "keep")}
        if entry.kind == "reply":
            typed = draft.replies[entry.id].text if entry.id in draft.replies else ""
            write = partial(self._write, "Your reply", typed, partial(_with_reply, self.model.session, entry.id))
            return {actions.REWORD: Handler(write, label="edit")}
        finding = session.finding(entry.id)
        assert finding
        return self._finding_handlers(post, finding)

    def _finding_handlers(self, post: "Post", finding: Finding) -> Handlers:
        id, edits, fate = finding.id, self._draft.of(finding.id), post.fates[finding.id]
        session = post.target.session

        def edit(**fields: object) -> Callable[[], None]:
            return partial(self._edit, lambda draft: draft.with_finding(id, **fields))

        if edits.is_left_out:
            return {actions.LEAVE_OUT: Handler(edit(is_left_out=False), label="put back")}
        if not fate.is_sent:
            return dict.fromkeys(actions.in_groups("checklist"), disabled(f"{id} is {fate.words}."))
        handlers = {actions.LEAVE_OUT: Handler(edit(is_left_out=True))}
        if fate.update is not None:  # the finding itself is on the pull request, so only the news is still ours to edit
            update = self._draft.update_on(session, id)
            typed = update.text if update else fate.update
            write = partial(self._write, f"Our reply on {id}", typed, partial(_with_update, session, id, fate.update))
            return handlers | {actions.REWORD: Handler(write, None if fate.update else "There is no news to reword.")}
        original = publishing.text_to_reword(finding)
        title = f"{id}: the first line is its title"
        handlers[actions.REWORD] = Handler(
            partial(self._write, title, edits.text or original, partial(_with_wording, id, original)),
            label="edit" if finding.is_comment else "",
        )
        severity = _after(edits.severity or finding.severity, SEVERITIES)
        handlers[actions.SEVERITY] = Handler(edit(severity=None if severity == finding.severity else severity))
        if finding.has_a_replacement or finding.reproduction:
            label = "with code" if edits.is_without_code else ""
            handlers[actions.WITHOUT_CODE] = Handler(edit(is_without_code=not edits.is_without_code), label=label)
        return handlers

    def handlers(self) -> Handlers:
        handlers = super().handlers()
        if self._writing is None:
            return handlers
        return self._editor.while_writing(
            handlers, self._box, partial(self._rewrite, self._writing), self._stop_writing
        )

    def _write(self, title: str, text: str, with_text: _WithText) -> None:
        self.panes.show(self._checklist)  # a zoom on the preview would hide the box
        self._writing = with_text
        self._box.fill(text)
        self._box.border_title = Content(title)
        self.add_class("writing")
        self.set_focus(self._box, scroll_visible=False)

    def _rewrite(self, with_text: _WithText, before: str, after: str) -> None:
        if before != after:
            if self._writing is with_text and self._box.text != after:  # the user's editor has saved it
                self._box.fill(after)
            self._edit(lambda draft: with_text(draft, after.strip()))

    def _record_text(self) -> None:
        if self._writing:
            self._rewrite(self._writing, *self._box.take_edit())

    def _stop_writing(self) -> None:
        self._record_text()
        self._writing = None
        self.remove_class("writing")
        self.panes.show(self._checklist)

    def on_descendant_focus(self) -> None:
        if self._writing and isinstance(self.focused, Rows):
            self._stop_writing()

    # Sending

    def _why_not_yet(self, post: "Post") -> str | None:
        if self._problem:
            return self._problem
        if post.obstacle:
            return post.obstacle.message
        if self._previewed != self._draft:
            return "Nothing was sent: the preview was still being updated. Look it over, and press the key again."
        return "There is nothing to post." if post.is_empty else None

    async def _send(self) -> None:
        post = self._post
        assert post
        await self.model.save_draft()
        try:
            sent = await self.model.call_slow(lambda commands: commands.send_post(post))
        except Refusal:  # some of it may have arrived, or the pull request may have changed
            self._target = self._previewed = None
            self.reads.start("prepare", self._prepare)
            raise
        await self.model.refresh()
        self.tell(f"Posted {sent.summary}. {sent.url or sent.pull_request.url}")
        for caution in sent.cautions:
            self.warn(caution)
        self.leave()


# Each of these puts a text into the draft. Emptying the box, or leaving it as it was, keeps the reviewer's words.


def _with_summary(session: Session, draft: PostDraft, text: str) -> PostDraft:
    return draft.with_changes(summary=Words.on_the_round(session, text))


def _with_reply(session: Session, thread_id: str, draft: PostDraft, text: str) -> PostDraft:
    return draft.with_reply(thread_id, Words.in_a_thread(session, text, thread_id))


def _with_wording(finding_id: str, original: str, draft: PostDraft, text: str) -> PostDraft:
    return draft.with_finding(finding_id, text="" if text == original.strip() else text)


def _with_update(session: Session, finding_id: str, original: str, draft: PostDraft, text: str) -> PostDraft:
    update = None if text == original.strip() else Words.on_the_round(session, text, finding_id)
    return draft.with_finding(finding_id, update=update)


def _after(choice: Choice, choices: tuple[Choice, ...]) -> Choice:
    """Return the next choice, or the first after the last."""
    return choices[(choices.index(choice) + 1) % len(choices)]
