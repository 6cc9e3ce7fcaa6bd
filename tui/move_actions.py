"""The user's moves on findings: apply, overrule, defer, hand over, comment and undo."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from ..core.base.text import clip, short_series
from ..core.errors import Refusal
from ..core.model import names
from ..core.model.finding import Finding, Place, Role, Severity, Waiver
from ..core.model.session import Session
from ..core.present import proof_wording, wording
from ..core.rules import guards
from ..core.rules.guards import NextAction, NextActions
from ..core.rules.seen import Seen
from . import actions
from .actions import Handler, Handlers, disabled
from .code_browser import CodeBrowser
from .models.live import comment_field, instruction_field, ruling_field
from .models.queue import QueuedMove
from .page import SessionPage
from .render.findings import clipped_heading
from .render.lines import RenderTheme, inline
from .render.moves import Prompt, edit_preview, reason_prompt
from .selection import Selection
from .widgets.diff import Diff

if TYPE_CHECKING:
    from .models.commands import SessionCommands

_Move = Callable[[list[Finding]], Awaitable[None]]

_SEVERITY_CHOICES: tuple[Severity, ...] = ("major", "minor", "nit", "blocker")  # the default comes first
_MOST_NAMED = 7  # findings in a dialog's title or text


class MoveActions:
    """The moves of the review screen and, without `code` and `selection`, those that the deadlock screen borrows."""

    def __init__(self, page: SessionPage, code: CodeBrowser | None = None, selection: Selection | None = None) -> None:
        self._page, self._model, self._code, self._selection = page, page.model, code, selection
        self._queue = page.services.move_queue

    def handlers(self, selected: Finding | None, in_footer: bool) -> Handlers:
        """Return the moves' handlers. They act on the marked findings if there are any, or else on the selected one."""
        session = self._model.session
        only_selected = [selected] if selected else []
        targets = self._selection.targets if self._selection else only_selected

        def handler(move: _Move, action: NextAction, findings: list[Finding], shown: bool = True) -> Handler:
            allowed, reason = guards.eligible(action, session, findings)
            return Handler(partial(move, allowed), None if allowed else reason, in_footer and shown)

        is_waived = all(map(session.waiver, targets))
        is_applied = all(finding.applied for finding in targets)
        return {
            actions.DEFER: handler(
                self._defer, NextAction.WAIVE, targets, shown=not (is_waived or session.other_author)
            ),
            actions.OVERRULE: handler(self._overrule, NextAction.WAIVE, targets, shown=not is_waived),
            actions.APPLY: handler(self._confirm_apply, NextAction.APPLY, targets, shown=not is_applied),
            actions.HAND: handler(self._hand, NextAction.HAND, targets, shown=not is_waived),
        }

    def undo_handler(self, findings: list[Finding]) -> Handler | None:
        """Undo the findings' queued moves, or else their waivers, or else their replacements, if they have any."""
        session = self._model.session
        waiting = {id for move in self._queue.waiting_in(self._model.id) for id in move.finding_ids}
        if queued := [finding for finding in findings if finding.id in waiting]:
            return Handler(partial(self._unqueue, queued))
        if waived := guards.eligible(NextAction.TAKE_BACK, session, findings)[0]:
            return Handler(partial(self._take_back, waived))
        # A replacement marks its finding as fixed, so a pushback on it came later, and is undone first.
        disputed = {id for id, response in self._model.draft.responses.items() if response.disposition == "pushback"}
        undisputed = [finding for finding in findings if finding.id not in disputed]
        if applied := guards.eligible(NextAction.UNDO, session, undisputed)[0]:
            return Handler(partial(self._confirm_apply, applied, undo=True))
        return None

    def comment_handler(self, diff: Diff, possible: NextActions) -> Handler:
        places = diff.selected_places
        if diff.is_on_a_submodule:
            return disabled("A submodule has no lines to comment on. Say it in your reply's message.")
        if not places:
            return disabled("A comment goes on a line that this round reviewed. Move to one.")
        comment = partial(self._comment, places[0], places[-1].line)
        label = "comment on the range" if len(places) > 1 else ""
        return Handler(comment, possible.why_not[NextAction.COMMENT], diff.is_reading_code, label)

    def _finish(self, findings: Sequence[Finding], move_on: bool = True) -> None:
        if self._selection:
            self._selection.finish(_ids(findings), move_on)

    def _return_to(self, findings: Sequence[Finding]) -> None:
        if self._selection:
            self._selection.return_to(findings)

    # Dialogs

    def _about(self, consequence: str, findings: Sequence[Finding] = ()) -> Text:
        theme, session = self._page.appearance.theme, self._model.session
        if len(findings) == 1:
            titles = [inline((clip(findings[0].title, 200), theme.bold))]
        else:
            titles = [clipped_heading(session, finding, theme) for finding in findings[:_MOST_NAMED]]
        if len(findings) > _MOST_NAMED:
            titles.append(inline(f"… and {len(findings) - _MOST_NAMED:,} more"))
        return Text("\n").join([*titles, inline((consequence, theme.muted))])

    async def _open_dialog(
        self,
        prompt: Prompt,
        field: str,
        act: Callable[["SessionCommands", str, int], object],
        then: Callable[[], None] = lambda: None,
    ) -> None:
        """Ask for a text and a choice, and pass them to `act` in a thread. If that succeeds, clear `field`."""

        async def submit(text: str, choice: int) -> None:
            await self._model.call(lambda commands: act(commands, text, choice))
            self._page.services.unsent.forget(self._model.id, field, text)
            await self._model.refresh()
            then()

        await self._page.ask_and_keep(prompt, field, submit)

    async def _overrule(self, findings: list[Finding]) -> None:
        about = self._about(_effect_of_a_waiver(self._model.session, findings, "overruled"), findings)
        hint = "Why it is wrong, or acceptable"
        await self._decide(reason_prompt(f"Overrule {_names(findings)}", hint, findings, about), findings)

    async def _defer(self, findings: list[Finding]) -> None:
        about = self._about(_effect_of_a_waiver(self._model.session, findings, "deferred"), findings)
        hint = "Why it can wait, or where it is tracked"
        await self._decide(reason_prompt(f"Defer {_names(findings)}", hint, findings, about), findings, defer=True)

    async def _take_back(self, findings: list[Finding]) -> None:
        about = self._about(f"{'They need' if len(findings) > 1 else 'It needs'} an answer again.", findings)
        prompt = reason_prompt(f"Undo your ruling on {_names(findings)}", "What changed your mind?", findings, about)
        await self._decide(prompt, findings, winner="reviewer")

    async def _decide(
        self, prompt: Prompt, findings: list[Finding], winner: Role = "proposer", defer: bool = False
    ) -> None:
        seen, ids = Seen.of(self._model.session), _ids(findings)
        await self._open_dialog(
            prompt,
            ruling_field(winner, ids),
            lambda commands, reason, _: commands.decide(
                winner, reason, *ids, defer=defer, is_undo=winner == "reviewer", seen=seen
            ),
            then=partial(self._finish if winner == "proposer" else self._return_to, findings),
        )

    async def _comment(self, place: Place, last_line: int | None) -> None:
        session = self._model.session

        def comment(commands: "SessionCommands", text: str, choice: int) -> None:
            severity, seen = _SEVERITY_CHOICES[choice], Seen.of(session)
            commands.comment(
                place.file, place.line or 1, text, severity, last_line=last_line, side=place.side, seen=seen
            )

        name = place.name if last_line == place.line else f"{place.name}-{last_line}"
        title = f"Comment on {name}{' (deleted line)' if place.side == 'old' else ''}"
        about = self._about("A major or a blocker must be fixed, overruled or deferred before it can agree.")
        if session.other_author:
            about = self._about(f"It is sent with your next post ({self._page.keymap.hint(actions.POST)}).")
        prompt = Prompt(title, "What is wrong here?", about, _SEVERITY_CHOICES)
        await self._open_dialog(prompt, comment_field(place), comment)

    # Moves that edit the user's files, and so wait while an agent is in their way

    async def _make_or_queue(
        self,
        verb: str,
        ids: list[str],
        shown: Session,
        must_wait: Callable[[], bool],
        make: Callable[[list[str]], Awaitable[None]],
    ) -> None:
        """Refuse the move if the findings are no longer as `shown`. Once queued, it only leaves out those that end."""
        model = self._model
        await model.refresh()
        Seen.of(shown).require_unchanged(model.session, ids)

        async def make_what_is_left(ids: list[str]) -> None:
            await model.refresh()
            if ended := Seen.of(shown).ended_since(model.session, ids):
                self._page.tell(f"Did not {verb} {short_series(ended)}: closed, overruled or deferred meanwhile.")
                ids[:] = [id for id in ids if id not in ended]
            if ids:
                await make(ids)

        await self._queue.make_or_add(QueuedMove(model.id, verb, ids, must_wait, make_what_is_left))

    def _unqueue(self, findings: list[Finding]) -> None:
        self._queue.remove(self._model.id, _ids(findings))
        self._return_to(findings)

    async def _hand(self, findings: list[Finding]) -> None:
        """Offer to hand over these findings alone, or with all the others that have no answer."""
        model, session = self._model, self._model.session
        proposer = await model.call(lambda commands: commands.require_proposer(session.choice))
        others = [other for other in (self._code.unanswered if self._code else ()) if other not in findings]
        groups = [findings, [*findings, *others]] if others else [findings]
        await model.save_draft()
        field = instruction_field(findings[0].id)

        async def make(instruction: str, ids: list[str]) -> None:
            await model.change(lambda commands: commands.hand(ids, instruction))
            self._page.services.unsent.forget(model.id, field, instruction)

        async def submit(instruction: str, choice: int) -> None:
            ids = _ids(groups[choice])
            await self._make_or_queue("hand over", ids, session, model.is_a_turn_running, partial(make, instruction))
            self._finish(groups[choice])

        notice = wording.auto_notice(session, proposer.name)
        about = self._about(f"{notice} Its answers go into your draft.", findings)
        choices = [_names(findings)]
        if others:
            choices.append(f"all {len(findings) + len(others)} unanswered")
        title = f"Hand {'findings' if others else _names(findings)} to {names.title(proposer.name)}"
        prompt = Prompt(title, "An instruction, if you like", about, choices, is_optional=True)
        await self._page.ask_and_keep(prompt, field, submit)

    async def _confirm_apply(self, findings: list[Finding], undo: bool = False) -> None:
        """Show the edit of each finding whose replacement fits, and then make them all."""
        model, session, theme = self._model, self._model.session, self._page.appearance.theme
        await model.save_draft()  # the draft may hold the revised plan that is to be edited
        edits, refusals = await model.call(lambda commands: commands.preview_edits(_ids(findings), undo))
        if not edits:
            raise refusals[0]
        chosen = [finding for finding in findings if finding.id in edits]
        verb = "undo" if undo else "apply"

        async def apply(id: str) -> None:
            await model.call(lambda commands: commands.apply(id, edits[id], undo=undo))

        async def make(ids: list[str]) -> None:
            made = []
            for id in list(ids):
                try:
                    if edits[id] not in made:
                        await apply(id)
                        made.append(edits[id])
                    elif not undo:  # another reviewer has offered the very same replacement
                        model.edit_draft(model.draft.with_answer(id, "fixed"))
                        await model.save_draft()
                except Refusal as refusal:
                    if refusal.code == "turn_running":
                        raise
                    self._page.warn(f"{id} was left as it is. {refusal.message}")
                ids.remove(id)  # so that a move that has to wait halfway goes on from there
            await model.refresh()
            await model.edits.refresh()

        def on_yes() -> None:
            move = partial(self._make_or_queue, verb, list(edits), session, model.is_an_agent_editing, make)
            self._page.tasks.start(f"{verb} {_ids(chosen)}", move)
            # The cursor stays on a finding with a reproduction, since the next step is to run that again.
            self._finish(chosen, move_on=not (undo or any(finding.reproduction for finding in chosen)))

        previews: list[RenderableType] = [inline((f"! {refusal.message}", theme.warning)) for refusal in refusals]
        for finding in chosen:
            warning = None if undo else proof_wording.replacement_warning(session, finding)
            if len(findings) > 1:
                previews.append(clipped_heading(session, finding, theme))
            previews.append(edit_preview(edits[finding.id], warning, theme))
        title = f"{verb.capitalize()} the replacement{'s' if len(chosen) > 1 else ''} of {_names(chosen)}?"
        await self._page.confirm(title, Group(*previews), verb.capitalize(), on_yes)

    def notices(self, theme: RenderTheme) -> list[Text]:
        queued = self._queue.waiting_in(self._model.id)
        moves = "; ".join(f"{move.verb} {short_series(move.finding_ids)}" for move in queued)
        return [inline((f"… Queued until the agent has finished: {moves}", theme.secondary))] if queued else []


def _ids(findings: Sequence[Finding]) -> list[str]:
    return [finding.id for finding in findings]


def _names(findings: Sequence[Finding]) -> str:
    return short_series(_ids(findings), _MOST_NAMED)


def _effect_of_a_waiver(session: Session, findings: Sequence[Finding], waiver: Waiver) -> str:
    if session.discussion:
        posted = session.discussion.posted_findings
        is_private = waiver == "overruled" and not any(finding.id in posted for finding in findings)
        if is_private:
            return "What you overrule before it is posted stays private, and so does your reason."
        return "Your next post tells the pull request of this ruling and your reason, unless you leave it out."
    blocks = any(finding.blocking for finding in findings)
    if len(findings) > 1:
        return f"They {'stop blocking' if blocks else 'need no answer'}, and the verdict says that you {waiver} them."
    return f"It {'stops blocking' if blocks else 'needs no answer'}, and the verdict says that you {waiver} it."
