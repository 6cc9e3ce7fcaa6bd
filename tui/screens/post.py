"""The screen that shows everything that would be posted on a pull request, and asks to post it.

It is a full screen with its own confirmation key, so that a stray key can't count as a yes.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult

from ...core.errors import Refusal
from .. import actions
from ..actions import Handler, Handlers
from ..models.session import SessionModel
from ..page import Page, Services
from ..render import lines
from ..render.lines import Line, RenderTheme, inline, prose
from ..widgets.rows import Rows
from ..widgets.texts import Banner, Bar, TextPane

if TYPE_CHECKING:
    from ...core.usecases.post import Post


def _draw_text(place: str, markdown: str, width: int, theme: RenderTheme) -> list[Line]:
    """Draw the Markdown source, because rendering it could hide some of what is sent."""
    heading = inline((f"── {place}", theme.accent))
    return [*lines.wrapped(heading, width), *lines.wrapped(prose(markdown.strip()), width), []]


class PostScreen(Page):
    def __init__(self, services: Services, model: SessionModel, on_posted: Callable[[int], None]) -> None:
        """`on_posted` gets the round's number, once we know that the round is on the pull request."""
        super().__init__(services)
        self._model, self.session_id = model, model.id
        self._on_posted = on_posted
        self._post: Post | None = None
        self._banner = Banner(self.appearance, self._cautions)
        self._texts = TextPane(self.appearance, "post", "What would be posted")

    def list_panes(self) -> list[Rows]:
        return [self._texts]

    def compose(self) -> ComposeResult:
        self._banner.update()
        yield Bar(self.appearance, "status", self._draw_status)
        yield self._banner
        yield self._texts
        yield self.footer

    def on_mount(self) -> None:
        self.panes.show(self._texts)
        self.reads.start("prepare", self._prepare)

    def _draw_status(self, width: int, theme: RenderTheme) -> Text:
        if self.tasks.pending:
            return inline(("Posting…", theme.secondary + theme.bold))
        if self._post:
            return inline((f"Post on {self._post.pull_request.url}?", theme.bold))
        return inline(("Asking GitHub…" if self.reads.pending else "Nothing was posted", theme.bold))

    def _cautions(self, theme: RenderTheme) -> list[Text]:
        return [inline((f"! {caution}", theme.warning)) for caution in self._post.cautions] if self._post else []

    async def _prepare(self) -> None:
        try:
            post = await self._model.call_slow(lambda commands: commands.prepare_post())
        except Refusal as refusal:
            message = refusal.message
            self._texts.show(lambda width, theme: lines.wrapped(prose(message, theme.warning), width))
            return
        if post.is_empty:
            self._finish(post, f"Round {post.round} is already posted, so there is nothing to add.")
            return
        self._post = post
        self._banner.update()
        self._texts.set_titles(f"What would be posted: {post.summary}")
        self._texts.show(*(partial(_draw_text, place, markdown) for place, markdown in post.texts))

    def own_handlers(self) -> Handlers:
        why_not = None if self._post else "There is nothing to post yet."
        return {actions.CONFIRM_POST: Handler(partial(self.tasks.start, "post", self._send), why_not)}

    async def _send(self) -> None:
        post = self._post
        assert post
        sent = await self._model.call_slow(lambda commands: commands.send_post(post))
        self._finish(sent, f"Posted {sent.summary}.")

    def _finish(self, post: "Post", message: str) -> None:
        self._on_posted(post.round)
        self.tell(f"{message} {post.url or post.pull_request.url}")
        for caution in post.cautions:
            self.warn(caution)
        self.leave()
