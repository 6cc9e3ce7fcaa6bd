"""The lists beside the diff: its files, and the findings."""

from rich.text import Text
from textual.strip import Strip

from ...core.negotiation.session import Finding, Response, Session
from ...core.text import count
from ..drawing import argument, lines
from ..drawing.look import Look
from . import diff
from .rows import Listing


class Files(Listing):
    def __init__(self, source: diff.Diff) -> None:
        super().__init__("files", "Files")
        self._diff = source

    def sync(self) -> None:
        items, session = self._diff.items, self._diff.session
        self._skipped = session.snapshots[items.round - 1].skipped
        added, removed = sum(f.additions or 0 for f in items.files), sum(f.deletions or 0 for f in items.files)
        skipped = f" · {len(self._skipped):,} skipped" if self._skipped else ""
        self.label(f"{count(len(items.files), 'file')} · +{added:,} −{removed:,}{skipped}")
        self.styles.height = max(1, self.length) + 2
        self.redraw()

    @property
    def length(self) -> int:
        return len(self._diff.items.files) + len(self._skipped)

    def draw(self, index: int, width: int, look: Look) -> list[Strip]:
        files = self._diff.items.files
        if index >= len(files):
            entry = self._skipped[index - len(files)]
            return [lines.spread(lines.line(entry.path), lines.line((f"skipped: {entry.reason}", look.warning)), width)]
        facts = diff.counts(files[index], look)
        if found := sum(finding.state == "open" for finding in self._diff.items.sections[index].findings):
            facts = Text.assemble((f"● {found}  ", look.warning), facts)
        return [lines.spread(Text(lines.tail(diff.name(files[index]), width - facts.cell_len - 1)), facts, width)]


class Findings(Listing):
    def __init__(self, only_open: bool = False) -> None:
        super().__init__("findings", "Findings")
        self._only_open = only_open
        self.findings: list[Finding] = []

    def show(self, session: Session, drafted: dict[str, Response]) -> None:
        selected = self.selected
        self._session, self._drafted = session, drafted
        self.findings = session.open_findings if self._only_open else session.findings
        ids = [finding.id for finding in self.findings]
        first_open = next((at for at, finding in enumerate(self.findings) if finding.state == "open"), 0)
        at = ids.index(selected.id) if selected and selected.id in ids else None
        if selected and at is not None and selected.state == self.findings[at].state:
            self.cursor = at, 0
        else:  # it has just been settled, so what is left to answer comes first
            self.cursor, self.touched = (first_open, 0), False
        self.label("Findings", f"{len(session.open_findings)} of {len(session.findings)} open" if ids else "")
        self.styles.height = self.length + 2
        self.cursor_kind = "item" if ids else None
        self.redraw()

    @property
    def selected(self) -> Finding | None:
        return self.findings[self.cursor[0]] if self.findings else None

    def select(self, finding: Finding) -> None:
        for at in (at for at, listed in enumerate(self.findings) if listed.id == finding.id):
            self.go(at)

    @property
    def length(self) -> int:
        return len(self.findings) or 1

    def draw(self, index: int, width: int, look: Look) -> list[Strip]:
        if not self.findings:
            return [
                lines.strip(Text("None open." if self._session.last_message("reviewer") else "None yet.", look.muted))
            ]
        finding = self.findings[index]
        state = argument.standing(self._session, finding, self._drafted.get(finding.id), look)
        if finding.evidence == "unverified":
            state = Text.assemble(("quote not found ", look.bad), state)
        title = lines.line(finding.title if finding.state == "open" else (finding.title, look.muted))
        return [lines.spread(Text.assemble(argument.label(finding, look), title), state, width)]
