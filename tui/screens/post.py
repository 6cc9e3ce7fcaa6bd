"""All that would be posted on a pull request. It is a screen, so that no key meant for another can pass for a yes."""

from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.app import ComposeResult

from ...core.errors import Refusal
from ...core.store.database import default_store
from ...core.usecases.post import Post, prepare_post, send_post
from .. import actions
from ..actions import Handler, Handlers
from ..page import Page
from ..render import lines
from ..render.lines import Line, inline, prose
from ..render.theme import RenderTheme
from ..tasks import in_daemon_thread
from ..widgets.bars import Banner, Bar
from ..widgets.rows import Rows
from ..widgets.texts import TextPane


def _draw_text(place: str, markdown: str, width: int, theme: RenderTheme) -> list[Line]:
    """As it is sent, since rendering could hide some of it."""
    heading = inline((f"── {place}", theme.primary + theme.bold))
    return [*lines.wrapped(heading, width), *lines.wrapped(prose(markdown.strip()), width), []]


class PostScreen(Page):
    def __init__(self, session_id: str, on_posted: Callable[[int], None]) -> None:
        """`on_posted` is given the round, once the pull request is known to have it."""
        super().__init__()
        self.session_id = self._id_to_post = session_id
        self._on_posted = on_posted
        self._post: Post | None = None
        self._banner = Banner(self.appearance, self._cautions)
        self._texts = TextPane(self.appearance, "post", "What would be posted")

    def list_panes(self) -> list[Rows]:
        return [self._texts]

    def compose(self) -> ComposeResult:
        self._banner.update()
        yield Bar(self.appearance, "status", self._status)
        yield self._banner
        yield self._texts
        yield self.footer

    def on_mount(self) -> None:
        self.panes.show(self._texts)
        self.reads.start("prepare", self._prepare)

    def _status(self, width: int, theme: RenderTheme) -> Text:
        if self.tasks.under_way:
            return inline(("Posting…", theme.secondary + theme.bold))
        if self._post:
            return inline((f"Post on {self._post.pull_request.url}?", theme.bold))
        return inline(("Asking GitHub…" if self.reads.under_way else "Nothing was posted", theme.bold))

    def _cautions(self, theme: RenderTheme) -> list[Text]:
        return [inline((f"! {caution}", theme.warning)) for caution in self._post.cautions] if self._post else []

    async def _prepare(self) -> None:
        try:
            post = await in_daemon_thread(lambda: prepare_post(default_store(), self._id_to_post))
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
        sent = await in_daemon_thread(lambda: send_post(default_store(), post))
        self._finish(sent, f"Posted {sent.summary}.")

    def _finish(self, post: Post, news: str) -> None:
        self._on_posted(post.round)
        self.app.tell(f"{news} {post.url or post.pull_request.url}")
        for caution in post.cautions:
            self.app.tell(caution, trouble=True)
        self.leave()
