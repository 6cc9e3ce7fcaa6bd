"""The screen that shows a finding's reproduction, or the test command, beside the output of its runs."""

from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Vertical

from ...core.model.finding import Finding, Run
from ...core.model.session import Session
from ...core.present import proof_wording
from ...core.rules import proof_state
from .. import actions
from ..actions import Handler, Handlers, disabled
from ..models.session import SessionModel
from ..page import Services, SessionPage
from ..proof_actions import ProofActions
from ..render import findings, lines, proof
from ..render.lines import Line, RenderTheme, inline
from ..widgets.rows import Rows
from ..widgets.texts import DrawBlock, TextPane

_LINES_ABOVE_THE_LATEST_RUN = 5  # we scroll to the latest run, which a long earlier run would hide


class ProofScreen(SessionPage):
    CSS_PATH = "../../styles/proof.tcss"

    def __init__(self, services: Services, model: SessionModel, finding_id: str | None) -> None:
        """In this class, a finding id of None stands for the test command."""
        super().__init__(services, model)
        self._finding_id = finding_id
        self._proofs = ProofActions(self)
        self._script = TextPane(self.appearance, "script", "Script")
        self._output = TextPane(self.appearance, "output", "Output")
        key = self.keymap.hint
        self._output.set_titles("Output", f"{key(actions.NEXT_PANE)} switches panes · {key(actions.ZOOM)} zooms")
        self._runs_shown: list[Run] = []

    def list_panes(self) -> list[Rows]:
        return [self._script, self._output]

    @property
    def _finding(self) -> Finding | None:
        return self.model.session.finding(self._finding_id) if self._finding_id else None

    @property
    def _ids(self) -> list[str | None]:
        session = self.model.session
        ids: list[str | None] = [finding.id for finding in session.findings if finding.reproduction]
        return [*ids, None] if session.test_runs else ids

    def compose(self) -> ComposeResult:
        self.panes.fit()
        self._show(from_top=True)
        yield from self.compose_header()
        yield self.panes.tab_bar()
        with Container(id="panes"):
            yield Vertical(self._script, id="scripts", classes="column")
            yield Vertical(self._output, id="outputs", classes="column")
        yield self.footer

    def on_mount(self) -> None:
        self.panes.show(self._script if self._finding else self._output)

    def show(self) -> None:
        self._proofs.report_results(in_view=self._finding_id)
        self._show()

    def _title_and_state(self, theme: RenderTheme) -> list[Text]:
        session, finding, running = self.model.session, self._finding, self.model.view.claims_under_way
        if finding is None:
            return [Text("The test command", theme.bold), proof.tests_badge(session, running.tests, theme)]
        title, is_running = findings.heading(session, finding, theme), finding.id in running.findings
        title.truncate(self.appearance.terminal_size().width - 2, overflow="ellipsis")
        if finding.runs and finding.runs[-1].reason:  # the reason may be long, so it is shown with the output
            state = proof.badge(session, finding, is_running, theme)
        else:
            state = proof.explained_badge(session, finding, is_running, theme, finding.id in self.model.edits.touched)
        comparison = proof.comparison(session, finding, theme)
        return [title, state, Text("  ") + comparison] if comparison else [title, state]

    def notices(self, theme: RenderTheme) -> list[Text]:
        view = self.model.view
        notices = [*self._title_and_state(theme), *self._proofs.notices(theme)]
        latest = view.proofs[-1] if view.proofs else None
        if latest and latest.error and latest.round == view.session.round:
            notices.append(inline((f"✗ The last run did not finish. {latest.error.message}", theme.bad)))
        return notices

    def _show(self, from_top: bool = False) -> None:
        session, finding = self.model.session, self._finding
        script: list[DrawBlock]
        if finding and finding.reproduction:
            expect = finding.reproduction.expect
            latest = proof_state.latest_proof(session, finding)
            runs = proof_wording.runs_to_show(latest) if latest else []
            script = [partial(proof.command_lines, finding.reproduction.command, expect)]
            script += [partial(proof.file_lines, file) for file in finding.reproduction.files]
        else:
            expect = ""
            runs = _test_runs_to_show(session)
            script = [partial(proof.command_lines, run.command, None) for run in (runs or session.test_runs)[-1:]]
        ids = self._ids
        self.set_class(len(script) < 2, "command-only")
        self._script.set_titles("Script", f"{ids.index(self._finding_id) + 1} of {len(ids)}" if len(ids) > 1 else "")
        self._script.show(*script, from_top=from_top)
        output: list[DrawBlock] = [partial(proof.run_lines, run, expect, run is runs[0]) for run in runs]
        if finding:
            compared = proof_wording.compared_runs(session, finding)
            output += [partial(proof.compared_run_lines, run, expect) for run in compared]
        self._output.show(*output or [_draw_no_runs], from_top=from_top)
        if runs and (from_top or runs != self._runs_shown):
            self._output.go(len(runs) - 1, lines_above=_LINES_ABOVE_THE_LATEST_RUN)
        self._runs_shown = runs
        self.banner.update()

    def own_handlers(self) -> Handlers:
        finding = self._finding
        only_one = None if len(self._ids) > 1 else "Nothing else has a script."
        own = self._proofs.handlers(finding, self.model.view.next_actions(finding), in_footer=True)
        if finding is None:  # the tests can only be run together with every reproduction
            own[actions.PROVE] = own[actions.PROVE_ALL]._replace(in_footer=False)
            own[actions.SAVE_TEST] = disabled("These are your own tests, so there is nothing to save.")
        elif only_one:
            own[actions.PROVE_ALL] = own[actions.PROVE_ALL]._replace(in_footer=False)
        return {
            actions.STOP_TURN: self._proofs.stop_handler(),
            **own,
            actions.NEXT_FINDING: Handler(partial(self._step, 1), only_one),
            actions.PREVIOUS_FINDING: Handler(partial(self._step, -1), only_one),
            actions.SHOW_PROOF: Handler(self.leave, in_footer=False),
        }

    def _step(self, step: int) -> None:
        ids = self._ids
        self._finding_id = ids[(ids.index(self._finding_id) + step) % len(ids)]
        self._show(from_top=True)


def _test_runs_to_show(session: Session) -> list[Run]:
    """Return the test run that the round was judged on, and the latest run if that is another."""
    judged, latest = proof_state.judged_tests(session), proof_state.latest_tests(session)
    runs = [judged] if judged else []
    if latest and latest != judged:
        runs.append(latest)
    return runs


def _draw_no_runs(width: int, theme: RenderTheme) -> list[Line]:
    return lines.wrapped(Text("None yet.", theme.muted), width)
