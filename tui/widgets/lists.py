"""The list of findings, beside the diff."""

from rich.text import Text

from ...core.model.finding import SEVERITIES, Finding
from ...core.model.session import Response, Session
from ...core.rules import panel
from ..appearance import Appearance
from ..render import findings, lines
from ..render.lines import Line
from ..render.theme import RenderTheme
from .rows import Listing
from .viewport import Position

_BORDER_LINES = 2


class Findings(Listing):
    def __init__(self, appearance: Appearance, only_open: bool) -> None:
        super().__init__(appearance, "findings", "Findings")
        self._only_open = only_open
        self.listed: list[Finding] = []
        self.edited: frozenset[str] = frozenset()  # the ids of those whose code the person has changed
        self.running: frozenset[str] = frozenset()  # the ids of those whose reproduction is running

    def show(self, session: Session, drafted: dict[str, Response]) -> None:
        was_selected = self.selected
        self._session, self._drafted = session, drafted
        self.listed = panel.together(session.unwaived_findings if self._only_open else session.findings)
        index = self._index_of(was_selected) if was_selected else None
        if was_selected and index is not None and self.listed[index].state == was_selected.state:
            self.cursor = Position(index)
        else:  # it has just been settled, so what is left to answer comes first
            most_severe = self.most_severe
            self.cursor, self.touched = Position(self.listed.index(most_severe) if most_severe else 0), False
        tally = f"{len(session.unwaived_findings)} of {len(session.findings)} open"
        self.set_titles("Findings", tally if self.listed else "")
        self.styles.height = self.length + sum(it.reproduction is not None for it in self.listed) + _BORDER_LINES
        self.cursor_kind = "item" if self.listed else None
        self.redraw()

    def _index_of(self, finding: Finding) -> int | None:
        return next((index for index, listed in enumerate(self.listed) if listed.id == finding.id), None)

    @property
    def selected(self) -> Finding | None:
        return self.listed[self.cursor.item] if self.listed else None

    @property
    def most_severe(self) -> Finding | None:
        """Return the first of the most severe findings that are open and not waived."""
        unwaived = {finding.id for finding in self._session.unwaived_findings}
        candidates = (finding for finding in self.listed if finding.id in unwaived)
        return min(candidates, key=lambda finding: SEVERITIES.index(finding.severity), default=None)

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
        drafted, edited = self._drafted.get(finding.id), finding.id in self.edited
        rows = [findings.list_row(self._session, finding, drafted, width, theme, edited)]
        if finding.reproduction:
            rows.append(findings.proof_row(self._session, finding, finding.id in self.running, width, theme))
        return rows
