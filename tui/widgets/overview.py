"""The overview pane: the verdict, the guide's groups and the spec's checklist, as one list."""

from functools import partial
from typing import Literal

from ...core.model.guide import Group
from ...core.model.session import Session
from ...core.model.spec import Requirement
from ...core.rules import guide
from .. import actions
from ..actions import Handler, Handlers
from ..appearance import Appearance
from ..render import overview
from ..render.lines import Line, RenderTheme
from .rows import BORDER_LINES, Listing, Position

Entry = Literal["verdict", "guide", "spec"] | Group | Requirement  # the strings stand for text and headings

_FIRST_ROW = 2  # the index of the first group or requirement, which follows the verdict and a heading
_SUMMARY_SHARE = 6  # the reviewer's summary gets at most a sixth of the screen's height


class Overview(Listing[Entry]):
    def __init__(self, appearance: Appearance, session: Session) -> None:
        super().__init__(appearance, "overview", "Overview")
        self._session = session
        self._with_code: Requirement | None = None
        self.show(session)

    def show(self, session: Session) -> None:
        if self.listed and session == self._session:
            return
        entries: list[Entry] = []
        if guide.is_worth_following(session.guide):
            entries += ["guide", *session.guide.in_reading_order]
        if session.requirements:
            entries += ["spec", *session.requirements]
        self._session, self.listed = session, ["verdict", *entries] if entries else []
        if isinstance(self.selected, str | None):
            self.cursor = Position(_FIRST_ROW if entries else 0)
        self._redraw_and_fit()

    def toggle_code(self, requirement: Requirement) -> None:
        """Show a requirement's code below it, or hide that again."""
        self._with_code = None if requirement == self._with_code else requirement
        self._redraw_and_fit()
        self.go(self.cursor.item)

    def _redraw_and_fit(self) -> None:
        self.redraw()
        if self.listed and self.size.width:  # there is no width before the first layout
            self.styles.height = sum(map(self.height_of, range(self.length))) + BORDER_LINES

    def on_resize(self) -> None:
        self._redraw_and_fit()

    def handlers(self) -> Handlers:
        entry = self.selected
        has_code = not isinstance(entry, Requirement) or entry.place is not None or entry.state == "missing"
        return super().handlers() | {
            actions.CHOOSE: Handler(partial(self.report_move, chosen=True), in_footer=has_code, label="go to its code"),
            actions.LINE_DOWN: Handler(partial(self._step, 1)),
            actions.LINE_UP: Handler(partial(self._step, -1)),
        }

    def _step(self, step: int) -> None:
        """Go to the next row that leads somewhere. Above the first, show the verdict."""
        following = range(self.cursor.item + step, self.length if step > 0 else -1, step)
        index = next((index for index in following if not isinstance(self.listed[index], str)), None)
        if index is not None:
            self.go(index)
            self.report_move()
        elif step < 0:
            self.top = Position(0)
            self.redraw()

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        session, entry = self._session, self.listed[index] if self.listed else None
        match entry:
            case Group():
                cited = sum(finding.current_file in entry.files for finding in session.unwaived_findings)
                return overview.group_entry(index - _FIRST_ROW + 1, entry, cited, width, theme)
            case Requirement():
                return overview.requirement_entry(session, entry, entry == self._with_code, width, theme)
            case "verdict":
                return overview.verdict(session, self.appearance.terminal_size().height // _SUMMARY_SHARE, width, theme)
            case "guide":
                return overview.heading("Read it in this order", width, theme)
            case "spec" if session.spec:
                return overview.heading(f"Spec: {session.spec.name}", width, theme)
        return []
