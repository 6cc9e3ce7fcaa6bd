"""Copying and exporting a session."""

import asyncio
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...core.base import files
from ...core.errors import Refusal
from ...core.model.finding import Finding
from ...core.store.database import default_store
from ...core.usecases import export
from .. import actions
from ..actions import Handler, Handlers
from ..models.session import SessionModel
from ..page import Page
from ..tasks import in_daemon_thread

_FORMATS = {".json": "json", ".sarif": "sarif"}


class Sharing:
    def __init__(self, page: Page, model: SessionModel) -> None:
        self._page, self._model = page, model

    def handlers(self, selected: Finding | None) -> Handlers:
        no_finding = None if selected else "There is no finding to copy."
        return {
            actions.COPY_FINDING: Handler(partial(self._copy_finding, selected), no_finding, in_footer=False),
            actions.COPY_REVIEW: Handler(partial(self._page.reads.start, "copy", self._copy_review)),
            actions.EXPORT: Handler(self._ask_where, in_footer=self._model.session.outcome is not None),
        }

    async def _copy_finding(self, finding: Finding | None) -> None:
        if finding:
            text = await self._rendered(partial(export.export_finding, self._model.session, finding))
            await self._page.copy(text, finding.id)

    async def _copy_review(self) -> None:
        await self._page.copy(
            await self._rendered(partial(export.export, default_store(), self._model.view, "markdown")), "the review"
        )

    async def _rendered(self, export: Callable[..., str]) -> str:
        """Run the export, and show its warnings, such as that it masked a secret."""
        warnings: list[str] = []
        text = await in_daemon_thread(lambda: export(warn=warnings.append))
        for message in warnings:
            self._page.app.tell(message)
        return text

    async def _ask_where(self) -> None:
        # Not in the repository by default, where a new file would end the agreement.
        await self._page.ask("Export to a .md, .json or .sarif file", self._export, f"~/review-{self._model.id}.md")

    async def _export(self, typed: str) -> None:
        path = Path(os.path.expanduser(typed.strip()))  # noqa: PTH111 - Path.expanduser raises on an unknown user
        if os.path.lexists(path):
            raise Refusal("bad_input", f"{path} exists already. Choose another name.")
        if self._model.session.pull_request:  # GitHub is asked whether it is stale, and no key may wait for that
            self._page.tasks.start(f"export {path}", partial(self._write, path))
        else:
            await self._write(path)

    async def _write(self, path: Path) -> None:
        view, format = self._model.view, _FORMATS.get(path.suffix.lower(), "markdown")
        text = await self._rendered(partial(export.export, default_store(), view, format))
        await asyncio.to_thread(files.write_atomically, path, text + "\n")
        self._page.app.tell(f"Wrote {path}.")
