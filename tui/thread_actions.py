"""Going to the threads of a pull request, and replying in them. A reply waits in the draft of the next post."""

from functools import partial

from rich.text import Text

from ..core.base.text import clip, flattened
from ..core.model.discussion import Thread
from ..core.model.post_draft import Words
from . import actions
from .actions import Handler, Handlers
from .draft_editor import DraftEditor
from .models.live import reply_field
from .page import SessionPage
from .render.lines import inline
from .render.moves import Prompt
from .widgets.diff import Diff


class ThreadActions:
    def __init__(self, page: SessionPage, diff: Diff) -> None:
        self._page, self._model, self._diff = page, page.model, diff
        self._editor = DraftEditor(page)

    def handlers(self) -> Handlers:
        if self._model.session.discussion is None:
            return {}
        why_not = None if self._diff.has_threads else "This diff shows no thread."
        return {
            actions.NEXT_THREAD: Handler(partial(self._step, 1), why_not),
            actions.PREVIOUS_THREAD: Handler(partial(self._step, -1), why_not),
        }

    def reply_handler(self) -> Handler | None:
        """Return the handler that replies in the thread under the cursor, or in that of the finding there."""
        thread = self._diff.thread_at_cursor
        if thread is None:
            return None
        has_a_reply = thread.id in self._model.post_draft.replies
        return Handler(partial(self._reply, thread), label="edit your reply" if has_a_reply else "")

    def _step(self, step: int) -> None:
        self._page.panes.show(self._diff)
        self._diff.next_thread(step)

    async def _reply(self, thread: Thread) -> None:
        page, theme = self._page, self._page.appearance.theme
        earlier = self._model.post_draft.replies.get(thread.id)
        shown = flattened(earlier.text) if earlier else ""
        field = reply_field(thread.id)

        async def submit(text: str, _: int) -> None:
            if text != shown:  # the dialog has one line, so an unchanged reply would lose its line breaks
                reply = Words.in_a_thread(self._model.session, text.strip(), thread.id)
                self._editor.change_post(lambda draft: draft.with_reply(thread.id, reply))
            page.services.unsent.forget(self._model.id, field, text)

        about = [inline((f"It is sent with your next post ({page.keymap.hint(actions.POST)}).", theme.muted))]
        if thread.remarks:
            last = thread.remarks[-1]
            about.insert(0, inline((f"{last.author}: ", theme.bold), clip(flattened(last.body), 200)))
        prompt = Prompt(f"Reply on {thread.place.name}", "Your reply", Text("\n").join(about), is_optional=True)
        await page.ask_and_keep(prompt, field, submit, default=shown)
