"""The diff, with each finding under its line."""

import re
from collections.abc import Iterable

from rich.style import Style
from rich.text import Text
from textual.binding import Binding
from textual.strip import Strip

from ...core.negotiation.session import Finding, Response, Session
from ...core.snapshots.patches import FileChange, Span
from ...core.text import one_line
from ..drawing import argument, lines
from ..drawing.layout import Item, Layout
from ..drawing.look import Look
from .rows import Rows

_MODES = {"100644": "file", "100755": "executable", "120000": "link", "160000": "submodule"}


def counts(file: FileChange, look: Look) -> Text:
    """What happened to a file, in words, and by how many lines."""
    old, new = _MODES.get(file.old_mode), _MODES.get(file.new_mode)
    notes = [file.status] if file.status != "modified" else []
    notes += [f"{old} → {new}"] if old and new and old != new else [it for it in [new or old] if it and it != "file"]
    notes += ["binary"] if file.additions is None else []
    text = lines.line((", ".join(notes), look.muted))
    if file.additions is None:
        return text
    return Text.assemble(text, (f" +{file.additions:,}", look.good), (f" −{file.deletions:,}", look.bad))


def name(file: FileChange) -> str:
    return one_line(f"{file.old_path} → {file.path}" if file.status == "renamed" else file.path)


class Diff(Rows):
    BINDINGS = [Binding("enter", "fold", tooltip="Fold or unfold the finding at the cursor", show=False)]
    cursor_kind = "line"

    def __init__(self, session: Session) -> None:
        super().__init__("diff", "Plan" if session.kind == "plan" else "Diff")
        self.session = session
        self.drafted: dict[str, Response] = {}
        self.sought: re.Pattern[str] | None = None
        self.items = Layout(session, session.round, "whole")
        self._flipped: set[str] = set()
        self.moved()

    def show(self, session: Session, round: int, span: Span) -> None:
        """Show another state of things, and keep the person's place."""
        old, new = self.items, Layout(session, round, span if round > 1 else "whole")
        if self.window:
            top = self.window[0][0]
            self.top, self.cursor = ((new.carry(index, old), offset) for index, offset in (top, self.cursor))
        self.session, self.items = session, new
        self.redraw()
        self.moved()

    @property
    def length(self) -> int:
        return self.items.length or 1

    @property
    def here(self) -> Item | None:
        return self.items.item(min(self.cursor[0], self.length - 1)) if self.items.length else None

    @property
    def finding(self) -> Finding | None:
        return self.here.card.finding if self.here and self.here.card else None

    def draw(self, index: int, width: int, look: Look) -> list[Strip]:
        if not self.items.length:
            return lines.wrapped(Text("Nothing changed. d shows the whole.", look.muted), width)
        section, row, card = self.items.item(index)
        if card:
            finding = card.finding
            whole = (finding.state == "open") != (finding.id in self._flipped)
            drafted = self.drafted.get(finding.id)
            return argument.card(self.session, finding, card.place, card.in_diff, whole, drafted, width, look)
        if row < 0:
            title = Text(name(section.file) if section.file else "Findings outside this diff", look.bold)
            facts = counts(section.file, look) if section.file else Text()
            if section.file and self.session.kind == "plan":
                title = lines.line((self.session.plan_path or "The plan", look.bold))
                facts = facts if self.items.span == "since" else Text()
            fits = title.cell_len + facts.cell_len < width
            heading = [lines.spread(title, facts, width)] if fits else lines.wrapped(title + " " + facts, width)
            return [lines.filled(it, width, look.band) for it in heading]
        if section.file and row < section.rows:
            patch = (
                self.items.patch(section.file) if look.detailed else self.items.patch_for_first_paint(section.file, row)
            )
            return patch.draw(row, width, look, self.sought)
        return []

    def marks(self, look: Look) -> Iterable[tuple[int, Style]]:
        return ((index, argument.colour(finding, look)) for index, finding in self.items.marks())

    def moved(self) -> None:
        items, file = self.items, self.here and self.here.section.file
        span = f"since round {items.round - 1}" if items.span == "since" else "whole"
        when = f" · as of round {items.round}" if items.round != self.session.round else ""
        where = ""
        if file and self.session.kind == "code":
            where = f"{lines.tail(file.path, 48)} · {items.section_number(self.cursor[0]) + 1}/{len(items.files):,}"
        self.label(self.tab + (f" · {span}{when}" if self.session.round > 1 else ""), where)

    def reveal(self, finding: Finding) -> None:
        """Bring a finding into view, with as much of its code above it as leaves room for it."""
        if (index := self.items.index_of_finding(finding.id)) is None:
            self.show(self.session, self.session.round, self.items.span)
            index = self.items.index_of_finding(finding.id) or 0
        self.go(index, above=max(2, min(self._height // 2, self._height - len(self._lines(index)))))

    def on_resize(self) -> None:
        if self.finding and self.cursor[1] == 0:
            self.reveal(self.finding)

    def has_reached(self, finding: Finding, step: int) -> bool:
        index = self.items.index_of_finding(finding.id)
        in_view = any(shown == index for (shown, _), _ in self.window)
        return index is not None and in_view and (self.cursor[0] - index) * step >= 0

    def next_file(self, step: int) -> None:
        if self.items.length:
            number = self.items.section_number(self.cursor[0])
            number += step if step > 0 or self.cursor[0] == self.items.starts[number] else 0
            self.go(self.items.starts[min(max(number, 0), len(self.items.starts) - 1)], above=0)

    def next_hunk(self, step: int) -> None:
        if self.items.length and (index := self.items.seek(self.cursor[0], step, re.compile("@").match, wrap=False)):
            self.go(index, above=1)

    def next_match(self, step: int) -> bool:
        sought, index = self.sought, None
        if sought and self.items.length:
            index = self.items.seek(self.cursor[0], step, lambda row: sought.search(row, 1), wrap=True)
        if index is not None:
            self.go(index, above=self._height // 3)
        return index is not None

    def action_fold(self) -> None:
        if self.finding:
            self._flipped ^= {self.finding.id}
            self.redraw()
            self.go(self.cursor[0])
