"""The diff, with each finding under its line."""

import re
from collections.abc import Iterable
from functools import lru_cache

from rich.style import Style
from rich.text import Text

from ...core.diff.changes import FileChange, PatchSet
from ...core.diff.layout import HEADING, Item, Layout
from ...core.negotiation.session import Finding, Place, Response, Session
from .. import actions
from ..actions import Handler, Handlers
from ..appearance import Appearance
from ..render import files, findings, lines
from ..render.lines import Line
from ..render.patch import PatchRenderer
from ..render.theme import RenderTheme
from .rows import Rows
from .viewport import Position

_renderer = lru_cache(maxsize=16)(PatchRenderer)  # it keeps what it has lexed


class Diff(Rows):
    cursor_kind = "line"

    def __init__(self, appearance: Appearance, session: Session, patches: PatchSet) -> None:
        super().__init__(appearance, "diff", "Plan" if session.kind == "plan" else "Diff")
        self.session = session
        self.items = Layout(patches, session.findings)  # its headings, rows and findings
        self.drafted: dict[str, Response] = {}
        self.search: re.Pattern[str] | None = None
        self._toggled: set[str] = set()  # open findings start unfolded, and settled ones folded
        self.after_move()

    def show(self, session: Session, patches: PatchSet) -> None:
        """Show another state of things, and keep the person's place."""
        old, new = self.items, Layout(patches, session.findings)
        top, cursor = self.first_in_view, self.cursor
        self.top = Position(new.index_like(top.item, old), top.line)
        self.cursor = Position(new.index_like(cursor.item, old), cursor.line)
        self.session, self.items = session, new
        self.redraw()
        self.after_move()

    def handlers(self) -> Handlers:
        why_not = None if self.finding_at_cursor else "The cursor is on no finding."
        return {actions.FOLD: Handler(self._fold, why_not)} | super().handlers()

    @property
    def length(self) -> int:
        return self.items.length or 1

    @property
    def item_at_cursor(self) -> Item | None:
        return self.items.item(min(self.cursor.item, self.length - 1)) if self.items.length else None

    @property
    def finding_at_cursor(self) -> Finding | None:
        item = self.item_at_cursor
        return item.card.finding if item and item.card else None

    @property
    def place_at_cursor(self) -> Place | None:
        """The line under the cursor, as a finding of the session's current round would cite it."""
        item = self.item_at_cursor
        place = self.items.place(item) if item and self.items.round == self.session.round else None
        if place and self.session.kind == "plan":
            return place.model_copy(update={"file": None})
        return place

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        if not self.items.length:
            key = self.appearance.keymap.hint(actions.SWITCH_SPAN)
            return lines.wrapped(Text(f"Nothing changed. {key} shows the whole.", theme.muted), width)
        section, row, card = self.items.item(index)
        if card:
            finding = card.finding
            unfolded = (finding.state == "open") != (finding.id in self._toggled)
            return findings.card(self.session, card, unfolded, self.drafted.get(finding.id), width, theme)
        if row == HEADING:
            return files.heading(*self._heading(section.file, theme), width, theme)
        if section.file and row < section.rows:
            return self._renderer(section.file, row, theme).draw(row, width, theme, self.search)
        return []

    def _heading(self, file: FileChange | None, theme: RenderTheme) -> tuple[Text, Text]:
        if file is None:
            return Text("Findings outside this diff", theme.bold), Text()
        if self.session.kind == "plan":
            detail = files.facts(file, theme) if self.items.span == "since" else Text()
            return lines.inline((self.session.plan_path or "The plan", theme.bold)), detail
        return Text(files.name(file), theme.bold), files.facts(file, theme)

    def _renderer(self, file: FileChange, row: int, theme: RenderTheme) -> PatchRenderer:
        patch = self.items.patch(file) if theme.detailed else self.items.patch_for_first_paint(file, row)
        as_document = self.session.kind == "plan" and self.items.span == "whole"
        return _renderer(file.path, patch, as_document, self.appearance.keymap.hint(actions.EDIT))

    def scrollbar_marks(self, theme: RenderTheme) -> Iterable[tuple[int, Style]]:
        return ((index, findings.colour(self.session, finding, theme)) for index, finding in self.items.open_findings())

    def after_move(self) -> None:
        items, item = self.items, self.item_at_cursor
        title, subtitle = self.tab, ""
        if self.session.round > 1:
            title += f" · since round {items.round - 1}" if items.span == "since" else " · whole"
        if items.round != self.session.round:
            title += f" · as of round {items.round}"
        if item and item.section.file and self.session.kind == "code":
            number = items.section_number(self.cursor.item) + 1
            subtitle = f"{lines.path_end(item.section.file.path, 48)} · {number}/{len(items.files):,}"
        self.set_titles(title, subtitle)

    def reveal(self, finding: Finding) -> None:
        """Bring a finding into view, with as much of its code above it as leaves room for it."""
        if (index := self.items.index_of_finding(finding.id)) is not None:
            room_left = self.lines_in_view - self.height_of(index)
            self.go(index, lines_above=max(2, min(self.lines_in_view // 2, room_left)))

    def on_resize(self) -> None:
        if self.finding_at_cursor and self.cursor.line == 0:
            self.reveal(self.finding_at_cursor)

    def has_reached(self, finding: Finding, step: int) -> bool:
        """Whether the finding is in view, with the cursor on it or beyond it in the direction of `step`."""
        index = self.items.index_of_finding(finding.id)
        return index is not None and self.in_view(index) and (self.cursor.item - index) * step >= 0

    def next_file(self, step: int) -> None:
        if self.items.length:
            self.go(self.items.next_file(self.cursor.item, step), lines_above=0)

    def next_hunk(self, step: int) -> None:
        if self.items.length and (index := self.items.next_hunk(self.cursor.item, step)) is not None:
            self.go(index, lines_above=1)

    def next_match(self, step: int) -> bool:
        if not (self.search and self.items.length):
            return False
        index = self.items.next_match(self.cursor.item, step, self.search)
        if index is not None:
            self.go(index, lines_above=self.lines_in_view // 3)
        return index is not None

    def _fold(self) -> None:
        if finding := self.finding_at_cursor:
            self._toggled ^= {finding.id}
            self.redraw()
            self.go(self.cursor.item)
