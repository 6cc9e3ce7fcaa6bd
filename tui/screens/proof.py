"""A finding's reproduction beside what its runs printed, or the same of the test command."""

from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Vertical

from ...core.model.finding import Finding, Run
from ...core.present import proof_wording
from ...core.rules.proof import states
from .. import actions
from ..actions import Handler, Handlers
from ..models.session import SessionModel
from ..page import Page
from ..parts.header import Header
from ..parts.proofs import Proofs
from ..render import findings, lines, proof
from ..render.lines import Line, inline
from ..render.theme import RenderTheme
from ..widgets.rows import Rows
from ..widgets.texts import DrawBlock, TextPane

_LINES_ABOVE_THE_LATEST_RUN = 5  # so that it never hides below a long one


def _no_runs(width: int, theme: RenderTheme) -> list[Line]:
    return lines.wrapped(Text("None yet.", theme.muted), width)


class ProofScreen(Page):
    CSS_PATH = "../../styles/proof.tcss"

    def __init__(self, model: SessionModel, finding_id: str | None) -> None:
        """Here and below, the id None is the test command."""
        super().__init__(model)
        self.model, self.session_id = model, model.id
        self._finding_id = finding_id
        self._header = Header(self.appearance, model, self._notices)
        self._proofs = Proofs(self, model)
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
        return [*(it.id for it in session.findings if it.reproduction), *([None] if session.test_runs else [])]

    def compose(self) -> ComposeResult:
        self.panes.fit()
        self._show(from_top=True)
        yield from self._header.widgets
        yield self.panes.tab_bar()
        with Container(id="panes"):
            yield Vertical(self._script, id="scripts", classes="column")
            yield Vertical(self._output, id="outputs", classes="column")
        yield self.footer

    def on_mount(self) -> None:
        self.panes.show(self._script if self._finding else self._output)

    def show(self) -> None:
        self._proofs.tell_results(in_view=self._finding_id)
        self._show()

    def _title_and_state(self, theme: RenderTheme) -> list[Text]:
        session, finding, running = self.model.session, self._finding, self.model.view.claims_under_way
        if finding is None:
            return [Text("The test command", theme.bold), proof.tests_badge(session, running.tests, theme)]
        title, is_running = findings.heading(session, finding, theme), finding.id in running.findings
        title.truncate(self.appearance.terminal_size().width - 2, overflow="ellipsis")
        if finding.runs and finding.runs[-1].reason:  # it may be long, so it stands with the output
            return [title, proof.badge(session, finding, is_running, theme)]
        return [
            title,
            proof.explained_badge(session, finding, is_running, theme, finding.id in self.model.edits.touched),
        ]

    def _notices(self, theme: RenderTheme) -> list[Text]:
        view = self.model.view
        notices = [*self._title_and_state(theme), *self._proofs.notices(theme)]
        if view.proofs and (error := view.proofs[-1].error) and view.proofs[-1].round == view.session.round:
            notices.append(inline((f"✗ The last run did not finish. {error.message}", theme.bad)))
        return notices

    def _show(self, from_top: bool = False) -> None:
        session, finding = self.model.session, self._finding
        script: list[DrawBlock]
        if finding and (it := finding.reproduction):
            latest, expect = states.latest(session, finding), it.expect
            runs = proof_wording.runs_to_show(latest) if latest else []
            script = [partial(proof.command_lines, it.command, expect)]
            script += [partial(proof.file_lines, file) for file in it.files]
        else:
            judged, expect = states.tests_as_judged(session), ""
            runs = list(filter(None, [states.latest_tests(session)]))
            runs = [judged, *runs] if judged and judged not in runs else runs
            script = [partial(proof.command_lines, run.command, None) for run in (runs or session.test_runs)[-1:]]
        ids = self._ids
        self.set_class(len(script) < 2, "command-only")
        self._script.set_titles("Script", f"{ids.index(self._finding_id) + 1} of {len(ids)}" if len(ids) > 1 else "")
        self._script.show(*script, from_top=from_top)
        output: list[DrawBlock] = [partial(proof.run_lines, run, expect, run is runs[0]) for run in runs]
        self._output.show(*output or [_no_runs], from_top=from_top)
        if runs and (from_top or runs != self._runs_shown):
            self._output.go(len(runs) - 1, lines_above=_LINES_ABOVE_THE_LATEST_RUN)
        self._runs_shown = runs
        self._header.update()

    def own_handlers(self) -> Handlers:
        finding = self._finding
        only_one = None if len(self._ids) > 1 else "Nothing else has a script."
        own = self._proofs.handlers(finding, self.model.view.next_actions(finding), in_footer=True)
        if finding is None:  # the tests run only with all the rest
            own[actions.PROVE] = own[actions.PROVE_ALL]._replace(in_footer=False)
            own[actions.SAVE_TEST] = Handler(lambda: None, "These are your own tests, so there is nothing to save.")
        elif only_one:
            own[actions.PROVE_ALL] = own[actions.PROVE_ALL]._replace(in_footer=False)
        return (
            {actions.STOP_TURN: self._proofs.stop_handler()}
            | own
            | {
                actions.NEXT_FINDING: Handler(partial(self._step, 1), only_one),
                actions.PREVIOUS_FINDING: Handler(partial(self._step, -1), only_one),
                actions.SHOW_PROOF: Handler(self.leave, in_footer=False),
            }
        )

    def _step(self, step: int) -> None:
        ids = self._ids
        self._finding_id = ids[(ids.index(self._finding_id) + step) % len(ids)]
        self._show(from_top=True)
