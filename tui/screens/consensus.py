"""A consensus run: its progress, then the plan beside the reports, to edit, negotiate or approve."""

from functools import partial
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.strip import Strip

from ...core import api
from ...core.consensus import documents, publishing, runs
from ...core.errors import Refusal
from ...core.negotiation import wording
from ...core.negotiation.session import SCRIPTED
from ...core.text import duration, tokens
from .. import editor
from ..drawing import argument, lines
from ..drawing.look import Look
from ..widgets.bars import Bar, Keys
from ..widgets.progress import TurnLog
from ..widgets.rows import Rows
from ..widgets.texts import Sheet
from .base import Page, key
from .review import Review


class Consensus(Page):
    BINDINGS = [
        key("a", "approve", "approve", "Approve the plan, and publish it as a GitHub issue"),
        key("A", "approve_new", "as a new issue", "Approve the plan as a new issue, not as an update"),
        key("e", "edit", "edit", "Edit the plan in $EDITOR"),
        key("r", "negotiate", "negotiate", "Send the plan into a negotiation"),
        key("y", "copy", "copy", "Copy the plan"),
        key("R", "again", "run again", "Run it again"),
        key("s", "stop", "stop", "Cancel the run"),
    ]
    TABBED = True

    def __init__(self, run: runs.Consensus) -> None:
        super().__init__()
        self._run, self._plan, self._url = run, "", ""
        titles = list(documents.ROLES.values()) if run.task.debate else list(run.reports()) or ["Report"]
        self._reports = {title: Sheet(f"report{at}", title) for at, title in enumerate(titles)}
        self._sheet, self._progress = Sheet("plan", "Plan"), TurnLog()
        self._shown: dict[Sheet, str] = {}

    def panes(self) -> list[Rows]:
        return [self._sheet, *self._reports.values(), self._progress]

    def compose(self) -> ComposeResult:
        self.fit()
        yield Bar("status", self._status)
        yield Bar("banner", self._notice)
        yield Bar("tabs", self.tabs)
        with Horizontal(id="panes"):
            yield Vertical(self._sheet, self._progress, id="code", classes="column")
            yield Vertical(*self._reports.values(), id="talk", classes="column")
        yield Keys(self)

    def on_mount(self) -> None:
        self.attempt(self.reload)
        self.show_pane(self._sheet if self._plan else self._progress)
        self.set_interval(1, lambda: self.attempt(self.reload) if self._run.turn.running else None)

    def reload(self) -> None:
        was_running, self._run = self._run.turn.running, runs.get(self._run.turn.id)
        turn, reports = self._run.turn, self._run.reports()
        hint = (
            "s stops it · q leaves it running"
            if turn.running
            else ""
            if turn.state == "succeeded"
            else "R runs it again"
        )
        self._progress.show(turn, hint)
        self.set_class(turn.state != "succeeded", "eventful")
        for title, sheet in self._reports.items():
            self._fill(
                sheet, reports.get(title, "*Not written yet.*" if self._run.task.debate else "*Its file is gone.*")
            )
        try:
            self._plan = self._run.plan() or ""
            self._fill(self._sheet, self._plan or "*Not written yet.*")
        except Refusal as refusal:
            self._plan = ""
            self._fill(self._sheet, refusal.message)
        self._sheet.label("Plan", f".tmp/{self._run.task.plan.name}")
        if was_running and not turn.running:
            self.app.bell()
            if self._plan and self._progress.has_focus:
                self.show_pane(self._sheet)
        self.query(Bar).refresh(layout=True)

    def _fill(self, sheet: Sheet, text: str) -> None:
        def paint(width: int, look: Look) -> list[Strip]:
            return argument.written(text, width, look)

        if self._shown.get(sheet) != text:
            self._shown[sheet] = text
            sheet.show(paint)

    def _status(self, width: int, look: Look) -> Text:
        turn = self._run.turn
        facts = [
            wording.name(turn.agent),
            duration(turn.seconds),
            *([tokens(turn.usage.total)] * bool(turn.usage.total)),
        ]
        right = lines.line((self._run.state, look.turn[turn.state] + look.bold), "  ", (" · ".join(facts), look.muted))
        return lines.apart(lines.line(("Consensus  ", look.primary), (self._run.task.name, look.bold)), right, width)

    def _notice(self, width: int, look: Look) -> Text:
        if self._url:
            return lines.line((f"✓ Published: {self._url}", look.good + look.bold))
        if self._plan and not self._run.task.template and (missing := documents.missing_sections(self._plan)):
            return lines.line((f"! The plan has no section on: {', '.join(missing)}.", look.warning))
        return Text("Nothing is published until you approve it.", look.muted)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        turn, ready = self._run.turn, bool(self._plan)
        possible = {
            **dict.fromkeys(("approve", "edit", "negotiate", "copy"), ready),
            "approve_new": ready and self._run.task.issue is not None,
            "again": turn.state in ("failed", "cancelled"),
            "stop": turn.running,
        }
        return possible[action] if action in possible else super().check_action(action, parameters)

    def _refuse_in_demo(self, what: str) -> None:
        if self._run.turn.agent == SCRIPTED:
            raise Refusal("demo", f"The demo stops here. With a real plan, this would {what}.")

    async def action_approve(self, new: bool = False) -> None:
        self._refuse_in_demo("ask once more, then create the issue through gh")
        task = self._run.task
        issue = publishing.prepare(task.plan, task.name, new=new)
        publish = partial(self.in_background, partial(publishing.publish, issue, task.folder.parent), self._published)
        await self.confirm("Publish the plan?", lines.prose(issue.question), "Publish", publish)

    async def action_approve_new(self) -> None:
        await self.action_approve(new=True)

    def _published(self, url: str) -> None:
        self._url = url
        self.reload()

    def action_edit(self) -> None:
        editor.edit_file(self.app, self._run.task.plan)
        self.reload()

    def action_copy(self) -> None:
        self.copy(self._plan, "the plan")

    def action_negotiate(self) -> None:
        self._refuse_in_demo("have the reviewer argue it with you")
        scope = api.Scope(Path(self._run.turn.folder), plan_file=self._run.task.plan)
        self.in_background(
            lambda: api.run_turn(api.start(api.preview(scope)).id), lambda view: self.app.push_screen(Review(view))
        )

    def action_again(self) -> None:
        self.in_background(partial(runs.again, self._run))

    def action_stop(self) -> None:
        self.in_background(partial(runs.cancel, self._run.turn.id))
