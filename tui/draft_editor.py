"""Editing the drafts of the reply and the post from a screen. They are saved at every key press."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ..core.model.draft import Draft
from ..core.model.post_draft import PostDraft
from . import actions
from .actions import Handler, Handlers
from .page import SessionPage
from .tasks import Tasks
from .terminal import ApplyEdit

if TYPE_CHECKING:
    from .dialogs import TextBox


class DraftEditor:
    def __init__(self, page: SessionPage) -> None:
        self._page, self._model = page, page.model
        # Saving has its own queue, so that it never waits behind a slow task.
        self._saving = Tasks(page.app, page.warn)

    def change(self, draft: Draft) -> None:
        self._model.edit_draft(draft)
        self._save()

    def change_post(self, change: Callable[[PostDraft], PostDraft]) -> None:
        self._model.edit_post_draft(change)
        self._save()

    def record_text(self, box: "TextBox", rewrite: ApplyEdit) -> None:
        """Put what has been typed into the draft, through `rewrite`."""
        rewrite(*box.take_edit())
        self._save()

    def _save(self) -> None:
        if not self._model.draft_is_saved:
            self._saving.start("save", self._model.save_draft)

    def while_writing(self, others: Handlers, box: "TextBox", rewrite: ApplyEdit, stop: Callable[[], None]) -> Handlers:
        """Add a text box's actions to the screen's, and drop those that would take the focus from it."""
        dropped = (actions.BACK, actions.NEXT_PANE, actions.PREVIOUS_PANE)
        own = {
            actions.STOP_WRITING: Handler(stop),
            actions.NEW_LINE: Handler(partial(_start_a_line, box)),
            actions.WRITE_IN_EDITOR: Handler(partial(self._write_in_editor, box, rewrite)),
        }
        kept = {action: handler for action, handler in others.items() if action not in dropped}
        kept[actions.NEXT_SESSION] = kept[actions.NEXT_SESSION]._replace(in_footer=False)  # it can wait
        return own | kept

    async def _write_in_editor(self, box: "TextBox", rewrite: ApplyEdit) -> None:
        self.record_text(box, rewrite)
        await self._page.services.editor.edit_text(box.text, rewrite, self._model.show_and_save_draft)


def _start_a_line(box: "TextBox") -> None:
    box.insert("\n")
