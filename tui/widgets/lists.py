"""The two lists beside the diff: the findings, and the tree of changed files."""

from collections.abc import Callable

from rich.text import Text
from textual import events

from ...core.base.text import count
from ...core.diff.layout import Layout, Section
from ...core.diff.options import TreeNode, file_tree, guide_tree, passes_filter
from ...core.model import finding
from ...core.model.finding import Finding
from ...core.model.session import Session
from ...core.model.source import Skipped, files_in
from ..appearance import Appearance
from ..render import files, findings, lines, overview
from ..render.lines import Line, RenderTheme
from .rows import BORDER_LINES, Listing, Position


class FindingList(Listing[Finding]):
    """A row for each finding, with a second row for its proof if it has a reproduction."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__(appearance, "findings", "Findings")

    def show(self, session: Session, activity: findings.Activity) -> None:
        """List the findings. The selection stays on its finding, unless that finding changed state."""
        previous = self.selected
        self._session, self._activity = session, activity
        self.listed = finding.in_triage_order(session.findings)
        index = self._index_of(previous) if previous else None
        if previous and index is not None and self.listed[index].state == previous.state:
            self.cursor = Position(index)
        else:
            most_severe = self.most_severe
            self.cursor = Position(self.listed.index(most_severe) if most_severe else 0)
            self.touched = False
        tally = f"{len(session.unwaived_findings)} of {len(session.findings)} open"
        self.set_titles("Findings", tally if self.listed else "")
        proof_rows = sum(finding.reproduction is not None for finding in self.listed)
        self.styles.height = self.length + proof_rows + BORDER_LINES
        self.cursor_kind = "item" if self.listed else None
        self.redraw()

    def _index_of(self, finding: Finding) -> int | None:
        return next((index for index, listed in enumerate(self.listed) if listed.id == finding.id), None)

    @property
    def most_severe(self) -> Finding | None:
        """Return the first of the most severe findings that are open and not waived."""
        unwaived = {finding.id for finding in self._session.unwaived_findings}
        candidates = (finding for finding in self.listed if finding.id in unwaived)
        return next(candidates, None)

    def select(self, finding: Finding) -> None:
        if (index := self._index_of(finding)) is not None:
            self.go(index)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        if not self.listed:
            reviewed = self._session.last_message("reviewer")
            return [lines.as_line(Text("None open." if reviewed else "None yet.", theme.muted))]
        return findings.list_entry(self._session, self.listed[index], self._activity, width, theme)


class FileTree(Listing[TreeNode]):
    """The changed files under their folders or the guide's groups, followed by the skipped files that have no patch."""

    def __init__(self, appearance: Appearance, fold: Callable[[TreeNode], None]) -> None:
        super().__init__(appearance, "files", "Files")
        self._fold = fold
        self._without_patch: list[Skipped] = []

    def show(self, session: Session, items: Layout, folded: frozenset[str]) -> None:
        previous, options = self.selected, items.options
        self._items = items
        changed = [section.file for section in items.sections if section.file]
        if options.groups:
            cited = {section.file.path for section in items.sections if section.file and section.open_findings}
            self.listed = guide_tree([file.path for file in changed], options.groups, folded, always_shown=cited)
        else:
            self.listed = file_tree([file.path for file in changed], folded)
        skipped = [] if options.my_edits else session.round_at(items.round).snapshot.skipped
        in_patch = {file.path for file in items.files}
        self._reasons = {entry.path: entry.reason for entry in skipped}
        self._without_patch = [
            entry for entry in skipped if entry.path not in in_patch and passes_filter(entry.path, options.file_filter)
        ]
        paths = [node.path for node in self.listed]
        if previous and previous.path in paths:
            self.cursor = Position(paths.index(previous.path))

        added = sum(file.additions or 0 for file in changed)
        removed = sum(file.deletions or 0 for file in changed)
        title = f"{count(len(items.files), 'file')} · +{added:,} −{removed:,}"
        if options.file_filter:
            title = f"{len(changed):,} of {title}"
        if skipped:
            title += f" · {files_in(skipped):,} skipped"
        viewed = f"{len(options.viewed):,} of {len(items.files):,} viewed"
        self.set_titles(title, viewed if options.viewed else "")
        self.styles.height = self.length + BORDER_LINES
        self.redraw()

    @property
    def length(self) -> int:
        return len(self.listed) + len(self._without_patch) or 1

    def sections_of(self, node: TreeNode) -> list[Section]:
        return [self._items.sections[number] for number in node.files]

    def point_at(self, path: str | None) -> None:
        """Put the cursor on a file, or on the folded folder that hides it. None hides the cursor."""
        if self.marks_cursor != (path is not None):
            self.marks_cursor = path is not None
            self.refresh()
        if path is None or (self.selected and self._represents(self.selected, path)):
            return
        # The last match is taken, since a folded group may still list the file below its own row.
        index = max((index for index, node in enumerate(self.listed) if self._represents(node, path)), default=0)
        if self.size.height:
            self.go(index)
        else:  # scrolling would draw the rows too early, so leave it to `on_resize`
            self.cursor, self.touched = Position(index), True

    def _represents(self, node: TreeNode, path: str) -> bool:
        if node.is_folded:
            return path in node.group.files if node.group else path.startswith(node.path)
        return node.path == path

    def on_focus(self) -> None:
        self.marks_cursor = True

    def on_click(self, event: events.Click) -> None:
        """Fold or unfold a folder on a single click."""
        event.prevent_default()
        clicked = self.clicked_position(event)
        if clicked and clicked.item < len(self.listed) and self.listed[clicked.item].is_folder:
            self.go(clicked.item)
            self._fold(self.listed[clicked.item])
        else:
            super().on_click(event)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        if not (self.listed or self._without_patch):
            return [lines.as_line(Text("None.", theme.muted))]
        if index >= len(self.listed):
            entry = self._without_patch[index - len(self.listed)]
            return [files.skipped_row("  ", entry.path, entry.reason, 0, width, theme)]
        node = self.listed[index]
        sections, viewed = self.sections_of(node), self._items.options.viewed
        open_findings = sum(section.open_findings for section in sections)
        changed = [section.file for section in sections if section.file]
        all_viewed = all(file.path in viewed for file in changed)
        indent = " " * min(2 * node.depth, width // 4)
        if node.group:
            return [overview.tree_row(node.group, node.is_folded, all_viewed, open_findings, width, theme)]
        if node.is_folder:
            hidden = changed if node.is_folded else None
            return [files.folder_row(indent, node.name, hidden, all_viewed, open_findings, width, theme)]
        if reason := self._reasons.get(node.path):
            lead = indent + ("✓ " if all_viewed else "  ")
            return [files.skipped_row(lead, node.name, reason, open_findings, width, theme)]
        return [files.file_row(indent, node.name, changed[0], all_viewed, open_findings, width, theme)]
