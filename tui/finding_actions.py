"""The actions on the selected finding, which several screens share: moves, proof, and copying or exporting."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

from ..core.base import files
from ..core.base.text import clip, short_series
from ..core.errors import Refusal
from ..core.model import names
from ..core.model.finding import Finding, Place, Role, Severity
from ..core.model.job import ProveJob, QuestionJob
from ..core.model.session import Session
from ..core.model.turn import PROVING
from ..core.present import proof_wording, wording
from ..core.rules import guards, readings
from ..core.rules.guards import NextAction, NextActions
from ..core.rules.seen import Seen
from . import actions
from .actions import Handler, Handlers, disabled
from .code_browser import CodeBrowser
from .models.live import comment_field, instruction_field, question_field, ruling_field
from .page import SessionPage
from .render import proof
from .render.lines import RenderTheme, inline
from .render.moves import Prompt, edit_preview, reason_prompt
from .widgets.diff import Diff

if TYPE_CHECKING:
    from .models.commands import SessionCommands

_SEVERITY_CHOICES: tuple[Severity, ...] = ("major", "minor", "nit", "blocker")  # the default comes first
_MAX_REPORTED_RESULTS = 6
_FORMAT_BY_SUFFIX = {".json": "json", ".sarif": "sarif"}


def _effect_of_a_waiver(finding: Finding) -> str:
    return "It stops blocking" if finding.blocking else "It needs no answer"


class MoveActions:
    """The user's moves on a finding or a line: apply, ask, overrule, defer, hand over and comment.

    A `possible` argument holds the next actions for the finding that is passed with it.
    """

    def __init__(self, page: SessionPage, code: CodeBrowser | None = None) -> None:
        self._page, self._model, self._code = page, page.model, code
        self._running_questions = {turn.id for turn in page.model.view.questions if turn.running}

    def handlers(self, finding: Finding | None, possible: NextActions, in_footer: bool) -> Handlers:
        def handler(move: Callable[[Finding], Awaitable[None]], action: NextAction, shown: bool = True) -> Handler:
            return Handler(lambda: move(finding) if finding else None, possible.why_not[action], in_footer and shown)

        is_waived, is_applied = possible.allows(NextAction.TAKE_BACK), possible.allows(NextAction.UNDO)
        return {
            actions.APPLY: handler(self._confirm_apply, NextAction.APPLY, shown=not is_applied),
            actions.ASK: handler(self._ask, NextAction.ASK),
            actions.OVERRULE: handler(self._overrule, NextAction.WAIVE, shown=not is_waived),
            actions.DEFER: handler(self._defer, NextAction.WAIVE, shown=not is_waived),
            actions.HAND: handler(self._hand, NextAction.HAND),
        }

    def undo_handler(self, finding: Finding | None, possible: NextActions, in_footer: bool) -> Handler:
        """Undo the finding's waiver if it has one, and otherwise its replacement."""
        if finding and possible.allows(NextAction.TAKE_BACK):
            return Handler(partial(self._take_back, finding), in_footer=in_footer)
        if finding and possible.allows(NextAction.UNDO):
            return Handler(partial(self._confirm_apply, finding, undo=True), in_footer=in_footer)
        # What prevents a question, such as a running turn, prevents every move on a finding.
        if why_not := possible.why_not[NextAction.ASK]:
            return disabled(why_not)
        assert finding
        return disabled(f"{finding.id} is not overruled, deferred or applied, so there is nothing to undo.")

    def comment_handler(self, diff: Diff, possible: NextActions) -> Handler:
        place = diff.place_at_cursor
        if diff.is_on_a_submodule:
            return disabled("A submodule has no lines to comment on. Say it in your reply's message.")
        if place is None:
            return disabled("A comment goes on a line that this round reviewed. Move to one.")
        return Handler(partial(self._comment, place), possible.why_not[NextAction.COMMENT], diff.is_reading_code)

    # Dialogs

    def _about(self, consequence: str, finding: Finding | None = None) -> Text:
        theme = self._page.appearance.theme
        title = [inline((clip(finding.title, 200), theme.bold))] if finding else []
        return Text("\n").join([*title, inline((consequence, theme.muted))])

    async def _open_dialog(
        self, prompt: Prompt, field: str, act: Callable[["SessionCommands", str, int], object], keep_text: bool = False
    ) -> None:
        """Ask for a text and a choice, and pass them to `act` in a thread. If that succeeds, clear `field`."""

        async def submit(text: str, choice: int) -> None:
            await self._model.call(lambda commands: act(commands, text, choice))
            if not keep_text:
                self._page.services.unsent.forget(self._model.id, field, text)
            await self._model.refresh()

        await self._page.ask_and_keep(prompt, field, submit)

    async def _ask(self, finding: Finding) -> None:
        seen, reviewer = Seen.of(self._model.session), readings.judge_of(self._model.session, finding)
        about = self._about("It costs one call, and no round.", finding)
        await self._open_dialog(
            Prompt(f"Ask {names.title(reviewer)} about {finding.id}", "What do you want to know?", about),
            question_field(finding.id),
            lambda commands, text, _: commands.ask(finding.id, text, seen=seen),
            keep_text=True,  # `report_answers` clears it
        )

    async def _overrule(self, finding: Finding) -> None:
        about = self._about(f"{_effect_of_a_waiver(finding)}, and the verdict says that you overruled it.", finding)
        prompt = reason_prompt(f"Overrule {finding.id}", "Why it is wrong, or acceptable", [finding], about)
        await self._decide(prompt, finding)

    async def _defer(self, finding: Finding) -> None:
        about = self._about(f"{_effect_of_a_waiver(finding)}, and the verdict says that you deferred it.", finding)
        prompt = reason_prompt(f"Defer {finding.id}", "Why it can wait, or where it is tracked", [finding], about)
        await self._decide(prompt, finding, defer=True)

    async def _take_back(self, finding: Finding) -> None:
        about = self._about(f"It is no longer {self._model.session.waiver(finding)}, and wants an answer.", finding)
        prompt = reason_prompt(f"Uphold {finding.id} after all", "What changed your mind?", [finding], about)
        await self._decide(prompt, finding, winner="reviewer")

    async def _decide(self, prompt: Prompt, finding: Finding, winner: Role = "proposer", defer: bool = False) -> None:
        seen = Seen.of(self._model.session)
        await self._open_dialog(
            prompt,
            ruling_field(winner, finding.id),
            lambda commands, reason, _: commands.decide(winner, reason, finding.id, defer=defer, seen=seen),
        )

    async def _comment(self, place: Place) -> None:
        seen = Seen.of(self._model.session)

        def comment(commands: "SessionCommands", text: str, choice: int) -> None:
            commands.comment(place.file, place.line or 1, text, _SEVERITY_CHOICES[choice], side=place.side, seen=seen)

        title = f"Comment on {place.file or 'plan'}:{place.line}{' (deleted line)' if place.side == 'old' else ''}"
        about = self._about("A major or a blocker must be fixed, overruled or deferred before it can agree.")
        prompt = Prompt(title, "What is wrong here?", about, _SEVERITY_CHOICES)
        await self._open_dialog(prompt, comment_field(place), comment)

    async def _hand(self, finding: Finding) -> None:
        """Offer to hand over this finding alone, or with all the others that have no answer."""
        session = self._model.session
        proposer = await self._model.call(lambda commands: commands.require_proposer(session.choice))
        excluded = {finding.id, *self._model.draft.responses}
        others = [other.id for other in session.unwaived_findings if other.id not in excluded]
        groups = [[finding.id], [finding.id, *others]] if others else [[finding.id]]
        await self._model.save_draft()
        title = f"Hand {'findings' if others else finding.id} to {names.title(proposer.name)}"
        notice = wording.auto_notice(session.repo_root, proposer.name, stages=session.source.kind == "staged")
        about = self._about(f"{notice} Its answers go into your draft.")
        choices = [clip(", ".join(ids), 40) for ids in groups]
        await self._open_dialog(
            Prompt(title, "An instruction, if you like", about, choices, is_optional=True),
            instruction_field(finding.id),
            lambda commands, text, choice: commands.hand(groups[choice], text, seen=Seen.of(session)),
        )

    async def _confirm_apply(self, finding: Finding, undo: bool = False) -> None:
        seen = Seen.of(self._model.session)
        await self._model.save_draft()  # the draft may hold the revised plan that is to be edited
        edit = await self._model.call(lambda commands: commands.preview_apply(finding.id, undo=undo))

        async def apply() -> None:
            await self._model.change(lambda commands: commands.apply(finding.id, edit, undo=undo, seen=seen))
            if self._code:
                self._code.refresh_edits()

        warning = None if undo else proof_wording.replacement_warning(self._model.session, finding)
        verb, preview = "Undo" if undo else "Apply", edit_preview(edit, warning, self._page.appearance.theme)
        on_yes = partial(self._page.tasks.start, f"{verb} {finding.id}", apply)
        await self._page.confirm(f"{verb} the replacement of {finding.id}?", preview, verb, on_yes)

    # Following questions

    def notices(self, theme: RenderTheme) -> list[Text]:
        jobs = [turn.job for turn in self._model.view.questions if turn.running and isinstance(turn.job, QuestionJob)]
        texts = [f"… {names.title(job.reviewer)} is answering a question on {job.finding}" for job in jobs]
        return [inline((text, theme.secondary)) for text in texts]

    def report_answers(self) -> None:
        """Report each question that has just ended. A failed one keeps its text, for another try."""
        view = self._model.view
        for turn in view.questions:
            job = turn.job
            if turn.running or turn.id not in self._running_questions or not isinstance(job, QuestionJob):
                continue
            if turn.state == "succeeded":
                self._page.services.unsent.forget(view.id, question_field(job.finding), job.question)
            if not self._page.is_active:
                continue
            if turn.error:
                self._page.warn(f"The question on {job.finding} got no answer. {turn.error.message}")
            elif turn.state == "succeeded":
                self._show_answer(job)
        self._running_questions = {turn.id for turn in view.questions if turn.running}

    def _show_answer(self, job: QuestionJob) -> None:
        """Scroll to the answer if the cursor is still on its finding, and otherwise show a toast."""
        self._page.app.bell()
        finding = self._code.diff.finding_at_cursor if self._code else None
        if self._code and finding and finding.id == job.finding:
            self._code.diff.reveal_last_exchange(finding)
        else:
            self._page.tell(f"{names.title(job.reviewer)} has answered on {job.finding}.")


class ProofActions:
    """The actions that show, run and save a finding's reproduction."""

    def __init__(self, page: SessionPage) -> None:
        self._page, self._model = page, page.model
        self._reported = {turn.id for turn in page.model.view.proofs if not turn.running}

    def handlers(self, finding: Finding | None, possible: NextActions, in_footer: bool = False) -> Handlers:
        """Once the user has edited the finding's code, running it again is always in the footer."""
        why_not = possible.why_not
        id = finding.id if finding else None
        is_edited = id in self._model.edits.touched
        return {
            actions.PROVE: Handler(partial(self._run, id), why_not[NextAction.PROVE], in_footer or is_edited),
            actions.PROVE_ALL: Handler(partial(self._run, None), why_not[NextAction.PROVE_ALL], in_footer),
            actions.SAVE_TEST: Handler(partial(self._confirm_save, id or ""), why_not[NextAction.SAVE], in_footer),
        }

    def show_handler(self, finding: Finding | None) -> Handler:
        """Open the finding's reproduction if it has one, and otherwise the tests."""
        session = self._model.session
        open_proof = partial(self._page.services.open_proof, self._model)
        if finding and finding.reproduction:
            return Handler(partial(open_proof, finding.id))
        if session.test_runs:
            return Handler(partial(open_proof, None), in_footer=session.test_runs[-1].result != "passed")
        return Handler(lambda: None, guards.why_no_proof_to_show(session, finding))

    def stop_handler(self) -> Handler:
        """Stop a running proof. The review screen has its own handler, which stops turns too."""
        return Handler(self._page.stop, None if self._model.view.proving else "No proof is running.")

    def _run(self, finding_id: str | None) -> None:
        ids = [finding_id] if finding_id else []
        self._page.start_change(f"prove {finding_id}", lambda commands: commands.prove(*ids))

    async def _confirm_save(self, finding_id: str) -> None:
        files, warning = await self._model.call(lambda commands: commands.preview_save(finding_id))

        async def save(allow_tool_files: bool = False) -> None:
            await self._model.change(
                lambda commands: commands.save_reproduction(finding_id, files, allow_tool_files=allow_tool_files)
            )
            self._page.tell(f"Saved {short_series([file.path for file in files])}.")
            await self._model.edits.refresh()

        async def save_if_yes(typed: str, _: int) -> None:
            if typed.strip().lower() in ("y", "yes"):
                await save(allow_tool_files=True)

        second_question = Prompt("Save files that may configure your agents or tools?", "Type yes to save")
        next_step = partial(self._page.ask, second_question, save_if_yes) if warning else save
        await self._page.confirm(
            f"Save the reproduction of {finding_id} as a regression test?",
            proof.save_preview(files, warning, self._page.appearance.theme),
            "Save",
            partial(self._page.tasks.start, f"save {finding_id}", next_step),
        )

    def notices(self, theme: RenderTheme) -> list[Text]:
        """Announce a proof that the user has started. A round's own runs show in the status bar."""
        if not any(turn.running for turn in self._model.view.proofs):
            return []
        where = proof_wording.what_prove_runs_on(self._model.session)
        key = self._page.keymap.hint(actions.STOP_TURN)
        return [inline((f"… {PROVING} on {where}. {key} stops it.", theme.secondary))]

    def report_results(self, in_view: str | None = None) -> None:
        """Show a toast for each proof that has just ended, unless its finding is `in_view`."""
        page, view = self._page, self._model.view
        ended = [turn for turn in view.proofs if not turn.running and turn.id not in self._reported]
        self._reported |= {turn.id for turn in ended}
        if not (ended and page.is_top_page):
            return
        for turn in ended:
            assert isinstance(turn.job, ProveJob)
            if turn.error:
                page.warn(f"Proof did not finish. {turn.error.message}")
            elif turn.state == "cancelled":
                if not view.proving:  # otherwise a newer run has replaced it
                    page.tell(f"Proof was stopped. {turn.job.if_unfinished}")
            elif turn.job.findings != [in_view]:
                page.tell(_describe_results(view.session, turn.job))


def _describe_results(session: Session, job: ProveJob) -> str:
    findings = job.findings_run(session)
    lines = [proof_wording.latest_result(session, finding.id) for finding in findings[:_MAX_REPORTED_RESULTS]]
    if len(findings) > _MAX_REPORTED_RESULTS:
        lines.append(f"And {len(findings) - _MAX_REPORTED_RESULTS} more.")
    if job.ran_the_tests:
        lines.append(proof_wording.latest_result(session, None))
    return "\n".join(lines)


class SharingActions:
    """The actions that copy and export a session."""

    def __init__(self, page: SessionPage) -> None:
        self._page, self._model = page, page.model

    def handlers(self, selected: Finding | None) -> Handlers:
        no_finding = None if selected else "There is no finding to copy."
        return {
            actions.COPY_FINDING: Handler(partial(self._copy, selected), no_finding, in_footer=False),
            actions.COPY_REVIEW: Handler(partial(self._page.reads.start, "copy", self._copy)),
            actions.EXPORT: Handler(self._ask_for_path, in_footer=self._model.session.final_status is not None),
        }

    async def _copy(self, finding: Finding | None = None) -> None:
        await self._page.copy(await self._render("markdown", finding), finding.id if finding else "the review")

    async def _render(self, format: str, finding: Finding | None = None) -> str:
        """Export a finding or the whole session, and show any warnings, such as for a masked secret."""
        view = self._model.view
        text, warnings = await self._model.call_slow(lambda commands: commands.export(view, format, finding))
        for warning in warnings:
            self._page.tell(warning)
        return text

    async def _ask_for_path(self) -> None:
        prompt = Prompt("Export to a .md, .json or .sarif file")
        # The default is outside the repository, where a new file would make an agreement stale.
        await self._page.ask(prompt, self._export, f"~/review-{self._model.id}.md")

    async def _export(self, typed: str, _: int) -> None:
        path = Path(os.path.expanduser(typed.strip()))  # noqa: PTH111 - Path.expanduser raises on an unknown user
        if os.path.lexists(path):
            raise Refusal("bad_input", f"{path} exists already. Choose another name.")
        if self._model.session.pull_request:  # the export calls GitHub, and keys must not wait for that
            self._page.tasks.start(f"export {path}", partial(self._write, path))
        else:
            await self._write(path)

    async def _write(self, path: Path) -> None:
        text = await self._render(_FORMAT_BY_SUFFIX.get(path.suffix.lower(), "markdown"))
        await asyncio.to_thread(files.write_atomically, path, text + "\n")
        self._page.tell(f"Wrote {path}.")
