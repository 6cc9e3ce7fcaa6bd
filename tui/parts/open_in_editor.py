"""Opening the editor where the line at the diff's cursor is now."""

import asyncio
import os
from functools import partial
from pathlib import Path

from ...core.errors import Refusal
from ...core.model.finding import Place
from ...core.model.session import Session
from ...core.store.database import default_store
from ...core.usecases import queries
from ...core.usecases.browsing import judged_lines
from ..models.session import SessionModel
from ..page import Page
from ..widgets.diff import Diff


class OpenInEditor:
    def __init__(self, page: Page, model: SessionModel, diff: Diff) -> None:
        self._page, self._model, self._diff = page, model, diff

    async def at_cursor(self) -> None:
        items, item, session = self._diff.items, self._diff.item_at_cursor, self._model.session
        place = item.card.place if item and item.card else None
        name = judged_name = place.file if place else None
        if item and item.section.file and session.kind == "code":
            name, judged_name = item.section.file.path, items.path_in_snapshot(item.section.file)
        spot = Place(file=judged_name, line=items.line(item) if item else 1, side=place.side if place else "new")
        shows_what_is_opened = items.options.my_edits and session.source != "staged"
        row = items.row(item) if item and shows_what_is_opened else None
        line_now = max(1, row.new) if row else None
        if name is None and session.kind == "plan" and not session.plan_path:
            await self._edit_plan_in_draft(spot, line_now)
            return
        path = Path(session.plan_path) if name is None and session.plan_path else self._in_work_tree(name)
        line = line_now or await asyncio.to_thread(_line_in_file, session, items.round, spot, path)
        await self._page.app.editor.edit_file(path, line)

    def _in_work_tree(self, name: str | None) -> Path:
        root = self._model.session.repo_root
        path = Path(root, name or "")
        if not (os.path.isfile(path) and path.resolve().is_relative_to(root)):  # noqa: PTH113 - it never raises
            raise Refusal("bad_input", f"{name or 'That'} is no file of the work tree. Move to a line of one.")
        return path

    async def _edit_plan_in_draft(self, spot: Place, line_now: int | None) -> None:
        model, app = self._model, self._page.app
        under_review = await asyncio.to_thread(queries.plan, default_store(), model.session)
        plan = model.draft.plan or under_review
        line = line_now or await asyncio.to_thread(_line_in_text, model.session, self._diff.items.round, spot, plan)
        await app.editor.edit_text(plan, partial(model.rewrite_plan, under_review), model.save_and_show_draft, line)
        if model.draft.plan:
            app.tell("The revised plan is in your draft, and goes with your reply.")


def _line_in_file(session: Session, round: int, spot: Place, path: Path) -> int:
    try:
        text = path.read_bytes().decode("utf-8-sig", errors="replace")  # `read_text` ends a line at a lone CR
    except OSError:  # the editor will say why
        return spot.line or 1
    return _line_in_text(session, round, spot, text)


def _line_in_text(session: Session, round: int, spot: Place, text: str) -> int:
    try:
        return judged_lines.line_now(default_store(), session, round, spot, text)
    except Refusal:  # to open it at the old line is better than not to open it
        return spot.line or 1
