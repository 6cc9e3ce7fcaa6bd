"""The screen of a consensus run: its progress, its reports, and the plan to edit, review or publish."""

import asyncio
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from ...core import turn_control
from ...core.consensus import documents
from ...core.errors import Refusal
from ...core.model.turn import Progress
from ...core.rules import guards
from ...core.store.database import Store
from ...core.usecases import consensus, queries, scheduling, start
from ...core.usecases.publish import Issue, prepare_issue, publish
from ...core.usecases.scope import Scope
from ...core.views import ConsensusRun, View
from .. import actions
from ..actions import Handler, Handlers
from ..models.live import LiveModel
from ..page import Page, Services
from ..render import markdown, status
from ..render.lines import RenderTheme, inline, prose
from ..widgets.rows import Rows
from ..widgets.texts import Banner, Bar, TextPane, TurnLog

_NOT_WRITTEN = "*Not written yet.*"


class ConsensusState(NamedTuple):
    run: ConsensusRun
    steps: list[Progress]
    reports: dict[str, str | None]
    plan: str | None
    plan_error: str | None  # why a plan that was written can't be read
    missing_sections: list[str]


class ConsensusModel(LiveModel[ConsensusState]):
    """A consensus run, with its plan and reports as they are on disk."""

    def __init__(self, store: Store, run: ConsensusRun) -> None:
        super().__init__(store, _read_state(store, run))

    def read(self) -> ConsensusState:
        return _read_state(self.store, queries.get_consensus(self.store, self.state.run.id))


def _read_state(store: Store, run: ConsensusRun) -> ConsensusState:
    try:
        plan, error = consensus.consensus_plan(run), None
    except Refusal as refusal:
        plan, error = None, refusal.message
    missing = documents.missing_sections(plan) if plan and not run.job.template else []
    steps = turn_control.progress(store, run.id)
    return ConsensusState(run, steps, consensus.consensus_reports(run), plan, error, missing)


class ConsensusScreen(Page):
    TABBED = True

    def __init__(self, services: Services, model: ConsensusModel) -> None:
        super().__init__(services, model)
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

    @property
    def entry_id(self) -> str:
        return self._run.id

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
        if self._run.turn.running:  # to update the clock, and to notice a worker that has died
            self.reload()

    def show(self) -> None:
        state, (turn, job) = self.model.state, self._run
        self._progress.show(turn, state.steps, self._hint())
        self.set_class(turn.state != "succeeded", "eventful")
        missing_report = _NOT_WRITTEN if job.debate else "*Its file is gone.*"
        for title, pane in self._reports.items():
            self._fill(pane, state.reports.get(title) or missing_report)
        self._fill(self._plan, state.plan or state.plan_error or _NOT_WRITTEN)
        self._plan.set_titles("Plan", f".tmp/{job.plan_file.name}")
        self._banner.update()
        if self._was_running and not turn.running and state.plan and self._progress.has_focus:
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
        return "" if guards.why_not_rerun(self._run.turn) else f"{key(actions.RUN_AGAIN)} runs it again"

    def _notices(self, theme: RenderTheme) -> list[Text]:
        if self._published_at:
            return [inline((f"✓ Published: {self._published_at}", theme.good + theme.bold))]
        if missing := self.model.state.missing_sections:
            return [inline((f"! The plan has no section on: {', '.join(missing)}.", theme.warning))]
        return [Text("Nothing is published until you approve it.", theme.muted)]

    def own_handlers(self) -> Handlers:
        state, (turn, job) = self.model.state, self._run
        no_plan = None if state.plan else state.plan_error or "There is no plan yet."
        no_issue = None if job.issue else "This plan is for no issue, so approving it makes a new one."
        not_running = None if turn.running else "It is not running."
        return {
            actions.APPROVE: Handler(partial(self._approve, as_new=False), no_plan),
            actions.APPROVE_AS_NEW: Handler(partial(self._approve, as_new=True), no_plan or no_issue),
            actions.EDIT_PLAN: Handler(self._edit, no_plan),
            actions.NEGOTIATE: Handler(partial(self.tasks.start, "negotiate", self._negotiate), no_plan),
            actions.COPY_PLAN: Handler(partial(self.copy, state.plan or "", "the plan"), no_plan),
            actions.RUN_AGAIN: Handler(self._run_again, guards.why_not_rerun(turn)),
            actions.STOP_RUN: Handler(self._stop, not_running),
        }

    def _run_again(self) -> None:
        self.tasks.in_thread("run again", lambda: consensus.rerun_consensus(self.model.store, self._run.id))

    def _stop(self) -> None:
        self.tasks.in_thread("stop", lambda: consensus.cancel_consensus(self.model.store, self._run.id))

    async def _approve(self, as_new: bool) -> None:
        job = self._run.job
        issue = await asyncio.to_thread(prepare_issue, job.plan_file, job.folder.parent, job.name, new=as_new)
        on_yes = partial(self.tasks.start, "publish", partial(self._publish, issue))
        await self.confirm("Publish the plan?", prose(issue.question), "Publish", on_yes)

    async def _publish(self, issue: Issue) -> None:
        self._published_at = await asyncio.to_thread(publish, issue)
        if self.is_open:
            self._banner.update()
        else:
            self.tell(f"Published: {self._published_at}")

    async def _edit(self) -> None:
        # We wait for the editor, so that the screen shows the text that would be published.
        await self.services.editor.edit_file(self._run.job.plan_file, wait=True)
        self.reload()

    async def _negotiate(self) -> None:
        screen = await self.services.load_screen(await asyncio.to_thread(self._start_plan_review))
        if self.is_open:
            self.app.push_screen(screen)

    def _start_plan_review(self) -> View:
        store = self.model.store
        scope = Scope(Path(self._run.turn.folder), plan_file=self._run.job.plan_file)
        view = start.start(store, start.preview(store, scope))
        return scheduling.start_review(store, view.id)
