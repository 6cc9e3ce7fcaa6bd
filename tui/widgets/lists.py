"""The lists beside the diff: its files, and the findings."""

from rich.cells import cell_len
from rich.text import Text

from ...core.base.text import count, one_line
from ...core.diff.layout import Layout
from ...core.negotiation.session import Finding, Response, Session
from ..appearance import Appearance
from ..render import files, findings, lines
from ..render.lines import Line, inline
from ..render.theme import RenderTheme
from .rows import Listing
from .viewport import Position

_BORDER_LINES = 2


class Files(Listing):
    """The changed files, then those that were skipped."""

    def __init__(self, appearance: Appearance, session: Session, items: Layout) -> None:
        super().__init__(appearance, "files", "Files")
        self.show(session, items)

    def show(self, session: Session, items: Layout) -> None:
        self.items = items
        self._skipped = session.snapshots[items.round - 1].skipped
        added = sum(file.additions or 0 for file in items.files)
        removed = sum(file.deletions or 0 for file in items.files)
        skipped = f" · {len(self._skipped):,} skipped" if self._skipped else ""
        self.set_titles(f"{count(len(items.files), 'file')} · +{added:,} −{removed:,}{skipped}")
        self.styles.height = max(1, self.length) + _BORDER_LINES
        self.redraw()

    @property
    def length(self) -> int:
        return len(self.items.files) + len(self._skipped)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        changed = self.items.files
        if index >= len(changed):
            skipped = self._skipped[index - len(changed)]
            reason = inline((f"skipped: {skipped.reason}", theme.warning))
            path = lines.path_end(one_line(skipped.path), max(width // 2, width - reason.cell_len - 1))
            reason.truncate(max(1, width - cell_len(path) - 1), overflow="ellipsis")
            return [lines.justified_line(Text(path), reason, width)]
        open_findings = sum(finding.state == "open" for finding in self.items.sections[index].findings)
        return [files.list_row(changed[index], open_findings, width, theme)]


class Findings(Listing):
    def __init__(self, appearance: Appearance, only_open: bool) -> None:
        super().__init__(appearance, "findings", "Findings")
        self._only_open = only_open
        self.listed: list[Finding] = []

    def show(self, session: Session, drafted: dict[str, Response]) -> None:
        was_selected = self.selected
        self._session, self._drafted = session, drafted
        self.listed = session.open_findings if self._only_open else session.findings
        index = self._index_of(was_selected) if was_selected else None
        if was_selected and index is not None and self.listed[index].state == was_selected.state:
            self.cursor = Position(index)
        else:  # it has just been settled, so what is left to answer comes first
            first_open = next((index for index, finding in enumerate(self.listed) if finding.state == "open"), 0)
            self.cursor, self.touched = Position(first_open), False
        tally = f"{len(session.open_findings)} of {len(session.findings)} open"
        self.set_titles("Findings", tally if self.listed else "")
        self.styles.height = self.length + _BORDER_LINES
        self.cursor_kind = "item" if self.listed else None
        self.redraw()

    def _index_of(self, finding: Finding) -> int | None:
        return next((index for index, listed in enumerate(self.listed) if listed.id == finding.id), None)

    @property
    def selected(self) -> Finding | None:
        return self.listed[self.cursor.item] if self.listed else None

    def select(self, finding: Finding) -> None:
        if (index := self._index_of(finding)) is not None:
            self.go(index)

    @property
    def length(self) -> int:
        return len(self.listed) or 1

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        if not self.listed:
            reviewed = self._session.last_message("reviewer")
            return [lines.as_line(Text("None open." if reviewed else "None yet.", theme.muted))]
        finding = self.listed[index]
        return [findings.list_row(self._session, finding, self._drafted.get(finding.id), width, theme)]
