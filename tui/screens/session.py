"""What the screens of one session share: its live state, the header, and copying or exporting it."""

import os
from collections.abc import Iterator
from pathlib import Path

from rich.text import Text
from textual.widget import Widget

from ...core import api
from ...core.errors import Refusal
from ...core.files import write_atomically
from ...core.negotiation import machine
from ...core.negotiation.session import Finding, Session
from ..drawing.look import Look
from ..widgets import bars
from .base import Page, key


class SessionPage(Page):
    BINDINGS = [
        key("y", "copy_finding", "copy", "Copy the selected finding"),
        key("Y", "copy_review", "", "Copy the whole review"),
        key("x", "export", "export", "Export the review to a file"),
    ]

    def __init__(self, view: api.View) -> None:
        super().__init__()
        self.view, self.session_id = view, view.id
        self._banner = bars.Bar("banner", lambda _, look: Text("\n").join(self.notices(look)))

    @property
    def session(self) -> Session:
        return self.view.session

    @property
    def selected(self) -> Finding | None:
        raise NotImplementedError

    def may(self, move: machine.Move) -> bool:
        return machine.allows(self.session, move) and not self.view.running

    def heading(self) -> Iterator[Widget]:
        yield bars.Bar("status", lambda width, look: bars.status(self.view, width, look))
        yield self._banner

    def notices(self, look: Look) -> list[Text]:
        """The lines below the header."""
        return []

    def show(self, before: api.View | None) -> None:
        """Bring the panes up to date. `before` is None the first time."""

    def refresh_bars(self) -> None:
        notices = self.notices(self.app.look)
        self._banner.display = bool(notices)
        self._banner.refresh(layout=bool(notices))
        self.query(bars.Bar).refresh()

    def reload(self) -> None:
        before, self.view = self.view, api.get(self.view.id)
        self.show(before)
        self.refresh_bars()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.selected is not None if action == "copy_finding" else super().check_action(action, parameters)

    def action_copy_finding(self) -> None:
        if finding := self.selected:
            self.copy(api.export_finding(self.session, finding), finding.id)

    def action_copy_review(self) -> None:
        self.copy(api.export(self.view, "markdown"), "the review")

    async def action_export(self) -> None:
        # Not in the repository by default, where a new file would end the agreement.
        await self.ask("Export to a .md, .json or .sarif file", self._export, f"~/review-{self.view.id}.md")

    def _export(self, typed: str) -> None:
        path = Path(os.path.expanduser(typed.strip()))  # noqa: PTH111 - Path.expanduser raises on an unknown user
        if os.path.lexists(path):
            raise Refusal("bad_input", f"{path} exists already. Choose another name.")
        format = {".json": "json", ".sarif": "sarif"}.get(path.suffix.lower(), "markdown")
        write_atomically(path, api.export(self.view, format) + "\n")
        self.app.tell(f"Wrote {path}.")
