"""The actions that copy and export a session, which several screens share."""

import asyncio
import os
from functools import partial
from pathlib import Path

from ..core.base import files
from ..core.errors import Refusal
from ..core.model.finding import Finding
from . import actions
from .actions import Handler, Handlers
from .page import SessionPage
from .render.moves import Prompt

_FORMAT_BY_SUFFIX = {".json": "json", ".sarif": "sarif"}


class SharingActions:
    def __init__(self, page: SessionPage) -> None:
        self._page, self._model = page, page.model

    def handlers(self, selected: Finding | None) -> Handlers:
        no_finding = None if selected else "There is no finding to copy."
        return {
            actions.COPY_FINDING: Handler(partial(self._copy, selected), no_finding),
            actions.COPY_REVIEW: Handler(partial(self._page.reads.start, "copy", self._copy)),
            actions.EXPORT: Handler(self._ask_for_path, in_footer=self._model.session.final_status is not None),
        }

    async def _copy(self, finding: Finding | None = None) -> None:
        await self._page.copy(await self._render("markdown", finding), finding.id if finding else "the review")

    async def _render(self, format: str, finding: Finding | None = None) -> str:
        """Export a finding or the whole session, and show any warnings, such as for a masked secret."""
        view = self._model.view
        text, warnings = await self._model.call_slow(lambda commands: commands.export(view, format, finding))
        for warning in warnings:
            self._page.tell(warning)
        return text

    async def _ask_for_path(self) -> None:
        prompt = Prompt("Export to a .md, .json or .sarif file")
        # The default is outside the repository, where a new file would make an agreement stale.
        await self._page.ask(prompt, self._export, f"~/review-{self._model.id}.md")

    async def _export(self, typed: str, _: int) -> None:
        path = Path(os.path.expanduser(typed.strip()))  # noqa: PTH111 - Path.expanduser raises on an unknown user
        if os.path.lexists(path):
            raise Refusal("bad_input", f"{path} exists already. Choose another name.")
        if self._model.session.pull_request:  # the export calls GitHub, and keys must not wait for that
            self._page.tasks.start(f"export {path}", partial(self._write, path))
        else:
            await self._write(path)

    async def _write(self, path: Path) -> None:
        text = await self._render(_FORMAT_BY_SUFFIX.get(path.suffix.lower(), "markdown"))
        await asyncio.to_thread(files.write_atomically, path, text + "\n")
        self._page.tell(f"Wrote {path}.")
