"""The dialog of each move on a finding or a line. What is typed in one is kept until it has been acted on."""

import asyncio
from collections.abc import Callable
from functools import partial

from ...core.model.finding import Finding, LineEdit, Place, Role
from ...core.rules.seen import Seen
from ...core.store.database import default_store
from ...core.usecases import comments, moves, questions, replacements, scheduling
from .. import unsent
from ..dialogs import MoveDialog
from ..models.session import SessionModel
from ..page import Page
from ..render import moves as render
from ..render.moves import Prompt


class MoveDialogs:
    def __init__(self, page: Page, model: SessionModel, on_edit: Callable[[], None]) -> None:
        self._page, self._model, self._on_edit = page, model, on_edit
        self._theme = page.appearance.theme
        self._seen = Seen.of(model.session)  # one of these is made for each key press

    async def _compose(self, prompt: Prompt, field: str, act: Callable[[str, int], object], keep: bool = False) -> None:
        """With `keep`, the text stays for whoever learns how the move ended."""
        app, id = self._page.app, self._model.id

        async def then(text: str, choice: int) -> None:
            await asyncio.to_thread(act, text, choice)
            if not keep:
                app.unsent.forget(id, field, text)
            await self._model.refresh()

        typed = await app.unsent.load(id, field)
        await app.push_screen(
            MoveDialog(self._page.appearance, prompt, typed, then, partial(app.unsent.keep, id, field))
        )

    async def ask(self, finding: Finding) -> None:
        def act(text: str, _: int) -> None:
            questions.ask(default_store(), self._model.id, finding.id, text, seen=self._seen)

        prompt = render.question_prompt(self._model.session, finding, self._theme)
        await self._compose(prompt, unsent.question_field(finding.id), act, keep=True)

    async def overrule(self, finding: Finding) -> None:
        await self._rule(render.overrule_prompt(finding, self._theme), finding, "proposer")

    async def defer(self, finding: Finding) -> None:
        await self._rule(render.defer_prompt(finding, self._theme), finding, "proposer", defer=True)

    async def take_back(self, finding: Finding) -> None:
        await self._rule(render.reinstate_prompt(finding, self._theme), finding, "reviewer")

    async def _rule(self, prompt: Prompt, finding: Finding, winner: Role, defer: bool = False) -> None:
        def act(reason: str, _: int) -> None:
            moves.decide(default_store(), self._model.id, winner, reason, finding.id, defer=defer, seen=self._seen)

        await self._compose(prompt, unsent.ruling_field(winner, finding.id), act)

    async def comment(self, place: Place) -> None:
        def act(text: str, choice: int) -> None:
            severity = render.SEVERITY_CHOICES[choice]
            comments.comment(
                default_store(),
                self._model.id,
                place.file,
                place.line or 1,
                text,
                severity,
                side=place.side,
                seen=self._seen,
            )

        await self._compose(render.comment_prompt(place, self._theme), unsent.comment_field(place), act)

    async def hand(self, finding: Finding) -> None:
        session = self._model.session
        proposer = await asyncio.to_thread(lambda: scheduling.require_proposer(session.choice))
        others = [it.id for it in session.unwaived_findings if it.id not in {finding.id, *self._model.draft.responses}]
        groups = [[finding.id], [finding.id, *others]] if others else [[finding.id]]

        def act(instruction: str, choice: int) -> None:
            scheduling.hand(default_store(), session.session_id, groups[choice], instruction, seen=self._seen)

        await self._model.save_draft()
        prompt = render.hand_off_prompt(session, proposer.name, groups, self._theme)
        await self._compose(prompt, unsent.instruction_field(finding.id), act)

    async def apply(self, finding: Finding, undo: bool = False) -> None:
        await self._model.save_draft()  # a plan may be revised there
        edit = await asyncio.to_thread(
            lambda: replacements.preview_apply(default_store(), self._model.id, finding.id, undo=undo)
        )
        verb = "Undo" if undo else "Apply"
        make = partial(self._page.tasks.start, f"{verb} {finding.id}", partial(self._make, finding, edit, undo))
        await self._page.confirm(
            f"{verb} the replacement of {finding.id}?", render.edit_preview(edit, self._theme), verb, make
        )

    async def _make(self, finding: Finding, edit: LineEdit, undo: bool) -> None:
        await self._model.change(
            lambda id: replacements.apply(default_store(), id, finding.id, edit, undo=undo, seen=self._seen)
        )
        self._on_edit()
