"""A session's screen that has the diff and the findings on it, with the keys that move through them."""

from pathlib import Path

from ...core import api
from ...core.errors import Refusal
from ...core.negotiation.session import Finding
from ...core.snapshots.patches import Span
from .. import editor
from ..drawing import layout
from ..widgets.diff import Diff
from ..widgets.lists import Findings
from ..widgets.rows import Rows
from .base import key
from .session import SessionPage


class CodePage(SessionPage):
    BINDINGS = [
        key("right_curly_bracket", "finding(1)", "finding", "Next finding", "{ }"),
        key("left_curly_bracket", "finding(-1)", "", "Previous finding"),
        key("d", "span", "since/whole", "Switch between the whole change and this round's"),
        key("e", "edit", "edit", "Open $EDITOR at this line"),
        key("slash", "search", "search", "Search the diff"),
        key("n", "match(1)", "", "Next match"),
        key("N", "match(-1)", "", "Previous match"),
        key("right_square_bracket", "hunk(1)", "hunk", "Next hunk", "[ ]"),
        key("left_square_bracket", "hunk(-1)", "", "Previous hunk"),
        key("full_stop", "file(1)", "file", "Next file", ", ."),
        key("comma", "file(-1)", "", "Previous file"),
        key("less_than_sign", "round(-1)", "", "Show the round before"),
        key("greater_than_sign", "round(1)", "", "Show the round after"),
    ]

    def __init__(self, view: api.View, only_open: bool = False) -> None:
        super().__init__(view)
        self.diff, self.findings = Diff(view.session), Findings(only_open)
        self.draft = api.draft(view.id) or api.Draft(round=view.session.round)

    @property
    def selected(self) -> Finding | None:
        return self.findings.selected

    def show(self, before: api.View | None) -> None:
        if before and before.session != self.session:
            items = self.diff.items
            self.show_round(self.session.round if items.round == before.session.round else items.round, items.span)
        if not before or before.session != self.session or self.diff.drafted != self.draft.responses:
            self.diff.drafted = {id: response.model_copy() for id, response in self.draft.responses.items()}
            self.diff.redraw()
            self.findings.show(self.session, self.diff.drafted)

    def show_round(self, round: int, span: Span) -> None:
        self.diff.show(self.session, round, span)

    def select(self, finding: Finding) -> None:
        self.findings.select(finding)
        self.diff.reveal(finding)
        self.followed()

    def followed(self) -> None:
        """Called when the diff's cursor or the selected finding has changed."""

    def _jumped(self) -> None:
        if self.has_class("single"):
            self.show_pane(self.diff)
        self.followed()

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.rows is self.findings and self.selected:
            self.diff.reveal(self.selected)
        elif event.rows is self.diff and self.diff.finding:
            self.findings.select(self.diff.finding)
        if event.chosen:
            self.show_pane(self.diff)
        self.followed()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        possible = {
            "finding": bool(self.findings.findings),
            "span": self.diff.items.round > 1,
            "round": self.session.round > 1,
            "match": self.diff.sought is not None,
            "file": len(self.diff.items.sections) > 1,
        }
        return possible[action] if action in possible else super().check_action(action, parameters)

    def action_finding(self, step: int) -> None:
        if listed := self.findings.findings:
            at = self.findings.cursor[0]
            # The first press goes to the selected finding, unless the cursor is on it or just past it.
            self.select(listed[(at + step * self.diff.has_reached(listed[at], step)) % len(listed)])
            self._jumped()

    def action_hunk(self, step: int) -> None:
        self.diff.next_hunk(step)
        self._jumped()

    def action_file(self, step: int) -> None:
        self.diff.next_file(step)
        self._jumped()

    def action_span(self) -> None:
        self.show_round(self.diff.items.round, "since" if self.diff.items.span == "whole" else "whole")
        self._jumped()

    def action_round(self, step: int) -> None:
        round = self.diff.items.round
        self.show_round(min(max(1, round + step), self.session.round), "since" if round == 1 else self.diff.items.span)
        self._jumped()
        self.refresh_bars()

    async def action_search(self) -> None:
        await self.ask("Search the diff", self._search, hint="Text or a path. Then n and N go from match to match.")

    def _search(self, text: str) -> None:
        self.diff.sought = layout.pattern(text)
        self.diff.redraw()
        self.action_match(1)

    def action_match(self, step: int) -> None:
        if not self.diff.next_match(step):
            self.app.tell("No match in this diff.")
        self._jumped()

    def action_edit(self) -> None:
        item, session = self.diff.here, self.session
        name = item and (item.card.place.file if item.card and item.card.place else None)
        if session.kind == "code" and item and item.section.file:
            name = item.section.file.path
        line = self.diff.items.line(item) if item else 1
        if name is None and session.kind == "plan":
            self._edit_plan(line)
            return
        path = Path(session.repo_root, name or "")
        if not (path.is_file() and path.resolve().is_relative_to(session.repo_root)):
            raise Refusal("bad_input", f"{name or 'That'} is no file of the work tree. Move to a line of one.")
        editor.edit_file(self.app, path, line)

    def _edit_plan(self, line: int) -> None:
        if self.session.plan_path:
            editor.edit_file(self.app, Path(self.session.plan_path), line)
            return
        was = api.plan(self.session)
        revised = editor.edit_text(self.app, self.draft.plan or was, line)
        self.draft.plan = revised if revised != was else None
        api.save_draft(self.view.id, self.draft)
        if self.draft.plan:
            self.app.tell("The revised plan is in your draft, and goes with your reply.")
