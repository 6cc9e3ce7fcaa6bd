"""The lists beside the diff: its files, and the findings."""

from rich.text import Text

from ...core.base.text import count, one_line
from ...core.diff.layout import Layout
from ...core.negotiation import panel
from ...core.negotiation.session import Finding, Response, Session, files_in
from ..appearance import Appearance
from ..render import files, findings, lines
from ..render.lines import Line
from ..render.theme import RenderTheme
from .rows import Listing
from .viewport import Position

_BORDER_LINES = 2


class Files(Listing):
    """The changed files, then those that are not in the patch at all. A skipped one of either kind has its reason."""

    def __init__(self, appearance: Appearance, session: Session, items: Layout) -> None:
        super().__init__(appearance, "files", "Files")
        self.show(session, items)

    def show(self, session: Session, items: Layout) -> None:
        self.items = items
        skipped = session.snapshots[items.round - 1].skipped
        in_patch = {file.path for file in items.files}
        self._reasons = {entry.path: entry.reason for entry in skipped}
        self._left_out = [entry for entry in skipped if entry.path not in in_patch]
        added = sum(file.additions or 0 for file in items.files)
        removed = sum(file.deletions or 0 for file in items.files)
        not_reviewed = f" · {files_in(skipped):,} skipped" if skipped else ""
        self.set_titles(f"{count(len(items.files), 'file')} · +{added:,} −{removed:,}{not_reviewed}")
        self.styles.height = max(1, self.length) + _BORDER_LINES
        self.redraw()

    @property
    def length(self) -> int:
        return len(self.items.files) + len(self._left_out)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        changed = self.items.files
        if index >= len(changed):
            entry = self._left_out[index - len(changed)]
            return [files.skipped_row(one_line(entry.path), entry.reason, 0, width, theme)]
        file = changed[index]
        open_findings = sum(finding.state == "open" for finding in self.items.sections[index].findings)
        if reason := self._reasons.get(file.path):
            return [files.skipped_row(files.name(file), reason, open_findings, width, theme)]
        return [files.list_row(file, open_findings, width, theme)]


class Findings(Listing):
    def __init__(self, appearance: Appearance, only_open: bool) -> None:
        super().__init__(appearance, "findings", "Findings")
        self._only_open = only_open
        self.listed: list[Finding] = []

    def show(self, session: Session, drafted: dict[str, Response]) -> None:
        was_selected = self.selected
        self._session, self._drafted = session, drafted
        self.listed = panel.together(session.open_findings if self._only_open else session.findings)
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
