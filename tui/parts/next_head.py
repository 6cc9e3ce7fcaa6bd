"""Saying where a fix must be, and naming the commit that has it."""

import asyncio

from rich.text import Text

from ...core.base.text import clip
from ...core.model.answer import Reply
from ...core.present import source_wording
from ...core.store.database import default_store
from ...core.usecases import moves
from .. import actions
from ..actions import Handler, Handlers
from ..models.session import SessionModel
from ..page import Page
from ..render.lines import inline
from ..render.theme import RenderTheme

_REF_CHARS = 40


class NextHead:
    def __init__(self, page: Page, model: SessionModel) -> None:
        self._page, self._model = page, model

    @property
    def _can_be_named(self) -> bool:
        return self._model.session.takes_another_head

    def handlers(self) -> Handlers:
        why_not = None if self._can_be_named else "Only a review of a commit or a range can be given another commit."
        return {actions.NAME_HEAD: Handler(self._ask, why_not)}

    def notices(self, theme: RenderTheme) -> list[Text]:
        notice = source_wording.how_to_fix(self._model.session)
        if self._can_be_named:
            ref = clip(self._model.next_head or source_wording.head_ref(self._model.session.snapshot), _REF_CHARS)
            notice = f"{notice} This sends {ref}; {self._page.keymap.hint(actions.NAME_HEAD)} names another commit."
        elif self._model.session.pull_request and not self._model.draft.responses:
            notice = f"{notice} With no answers here, the threads' replies are sent."
        return [inline((notice, theme.primary))] if notice else []

    async def _ask(self) -> None:
        await self._page.ask(
            "Which commit has the fixes?", self._take, self._model.next_head or "HEAD", "a branch, a tag or an id"
        )

    async def _take(self, typed: str) -> None:
        """A wrong name is refused now, while the dialog can keep it."""
        ref, any_reply = typed.strip(), Reply(disposition="revised")
        await asyncio.to_thread(lambda: moves.preview_reply(default_store(), self._model.session, any_reply, head=ref))
        self._model.name_head(ref)
