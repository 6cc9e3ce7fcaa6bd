"""A consensus run: its progress, then the plan beside the reports, to edit, negotiate or approve."""

import asyncio
from functools import partial
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from ...core.store.database import default_store
from ...core.usecases import consensus, scheduling
from ...core.usecases import start as service_start
from ...core.usecases.publish import Issue, prepare_issue, publish
from ...core.usecases.scope import Scope
from ...core.usecases.start import preview
from ...core.views import ConsensusRun, View
from .. import actions
from ..actions import Handler, Handlers
from ..models.consensus import ConsensusModel
from ..page import Page
from ..render import markdown, status
from ..render.lines import inline, prose
from ..render.theme import RenderTheme
from ..widgets.bars import Banner, Bar
from ..widgets.rows import Rows
from ..widgets.texts import TextPane, TurnLog

_NOT_WRITTEN = "*Not written yet.*"


class ConsensusScreen(Page):
    TABBED = True

    def __init__(self, model: ConsensusModel) -> None:
        super().__init__(model)
        self.model = model
        self._was_running = self._run.turn.running
        self._published_at: str | None = None
        self._banner = Banner(self.appearance, self._notices)
        self._plan = TextPane(self.appearance, "plan", "Plan")
        self._progress = TurnLog(self.appearance)
        self._reports = {
            title: TextPane(self.appearance, f"report{number}", title)
            for number, title in enumerate(model.state.reports)
        }
        self._texts: dict[TextPane, str] = {}

    @property
    def _run(self) -> ConsensusRun:
        return self.model.state.run

    def list_panes(self) -> list[Rows]:
        return [self._plan, *self._reports.values(), self._progress]

    def compose(self) -> ComposeResult:
        self.panes.fit()
        self.show()
        yield Bar(self.appearance, "status", lambda width, theme: status.consensus_bar(self._run, width, theme))
        yield self._banner
        yield self.panes.tab_bar()
        with Horizontal(id="panes"):
            yield Vertical(self._plan, self._progress, id="code", classes="column")
            yield Vertical(*self._reports.values(), id="talk", classes="column")
        yield self.footer

    def on_mount(self) -> None:
        self.panes.show(self._plan if self.model.state.plan else self._progress)
        self.set_interval(1, self._tick)

    def _tick(self) -> None:
        if self._run.turn.running:  # for the clock, and to notice a worker that has died
            self.catch_up()

    def show(self) -> None:
        state, (turn, job) = self.model.state, self._run
        self._progress.show(turn, state.steps, self._hint())
        self.set_class(turn.state != "succeeded", "eventful")
        for title, pane in self._reports.items():
            self._fill(pane, state.reports.get(title) or (_NOT_WRITTEN if job.debate else "*Its file is gone.*"))
        self._fill(self._plan, state.plan or state.plan_problem or _NOT_WRITTEN)
        self._plan.set_titles("Plan", f".tmp/{job.plan_file.name}")
        self._banner.update()
        if self._was_running and not turn.running:
            self.app.bell()
            if state.plan and self._progress.has_focus:
                self.panes.show(self._plan)
        self._was_running = turn.running

    def _fill(self, pane: TextPane, text: str) -> None:
        if self._texts.get(pane) != text:
            self._texts[pane] = text
            pane.show(partial(markdown.render, text))

    def _hint(self) -> str:
        key = self.keymap.hint
        if self._run.turn.running:
            return f"{key(actions.STOP_RUN)} stops it · {key(actions.QUIT)} leaves it running"
        return f"{key(actions.RUN_AGAIN)} runs it again" if self._run.turn.ended_badly else ""

    def _notices(self, theme: RenderTheme) -> list[Text]:
        if self._published_at:
            return [inline((f"✓ Published: {self._published_at}", theme.good + theme.bold))]
        if missing := self.model.state.missing_sections:
            return [inline((f"! The plan has no section on: {', '.join(missing)}.", theme.warning))]
        return [Text("Nothing is published until you approve it.", theme.muted)]

    def own_handlers(self) -> Handlers:
        state, (turn, job) = self.model.state, self._run
        no_plan = None if state.plan else state.plan_problem or "There is no plan yet."
        no_issue = None if job.issue else "This plan is for no issue, so approving it makes a new one."
        did_not_fail = None if turn.ended_badly else "Only a run that failed or was cancelled can be run again."
        not_running = None if turn.running else "It is not running."
        return {
            actions.APPROVE: Handler(partial(self._approve, as_new=False), no_plan),
            actions.APPROVE_AS_NEW: Handler(partial(self._approve, as_new=True), no_plan or no_issue),
            actions.EDIT_PLAN: Handler(self._edit, no_plan),
            actions.NEGOTIATE: Handler(partial(self.tasks.start, "negotiate", self._negotiate), no_plan),
            actions.COPY_PLAN: Handler(partial(self.copy, state.plan or "", "the plan"), no_plan),
            actions.RUN_AGAIN: Handler(self._run_again, did_not_fail),
            actions.STOP_RUN: Handler(self._stop, not_running),
        }

    def _run_again(self) -> None:
        self.tasks.in_thread("run again", lambda: consensus.rerun_consensus(default_store(), self._run.id))

    def _stop(self) -> None:
        self.tasks.in_thread("stop", lambda: consensus.cancel_consensus(default_store(), self._run.id))

    async def _approve(self, as_new: bool) -> None:
        job = self._run.job
        issue = await asyncio.to_thread(prepare_issue, job.plan_file, job.folder.parent, job.name, new=as_new)
        publish = partial(self.tasks.start, "publish", partial(self._publish, issue))
        await self.confirm("Publish the plan?", prose(issue.question), "Publish", publish)

    async def _publish(self, issue: "Issue") -> None:
        self._published_at = await asyncio.to_thread(publish, issue)
        if self.is_open:
            self._banner.update()
        else:
            self.app.tell(f"Published: {self._published_at}")

    async def _edit(self) -> None:
        await self.app.editor.edit_file(self._run.job.plan_file, wait=True)  # the screen must show what is approved
        self.catch_up()

    async def _negotiate(self) -> None:
        def start() -> View:
            scope = Scope(Path(self._run.turn.folder), plan_file=self._run.job.plan_file)
            return scheduling.run_turn(
                default_store(), service_start.start(default_store(), preview(default_store(), scope)).id
            )

        screen = await self.app.load_screen(await asyncio.to_thread(start))
        if self.is_open:
            self.app.push_screen(screen)
