"""One session, shared by all the screens that show it."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ...core.base.text import inert
from ...core.diff.changes import PatchSet
from ...core.errors import Refusal
from ...core.model.answer import Reply
from ...core.model.draft import Draft, merge, merge_text
from ...core.model.session import Response, Session
from ...core.model.source import Snapshot, Span
from ...core.model.turn import Progress
from ...core.rules.seen import Seen
from ...core.store.database import default_store
from ...core.turns import control
from ...core.usecases import moves, personal, queries, scheduling
from ...core.views import View
from ..tasks import in_daemon_thread
from .diff_view import DiffViewModel
from .edits import EditsModel
from .live import LiveModel

Patches = dict[Span, PatchSet]


class SessionState(NamedTuple):
    view: View
    steps: list[Progress]  # of the latest turn
    saved_draft: Draft
    patches: Patches  # of the current round


def _read_patches(session_id: str, round: int) -> Patches:
    whole = queries.patch_set(default_store(), session_id, round, "whole")
    return {
        "whole": whole,
        "since": queries.patch_set(default_store(), session_id, round, "since") if round > 1 else whole,
    }


def _read_state(view: View, before: SessionState | None) -> SessionState:
    session = view.session
    if before and before.view.session.snapshots == session.snapshots:
        patches = before.patches
    else:
        patches = _read_patches(view.id, session.round)
    steps = control.progress(default_store(), view.turn.id) if view.turn else []
    return SessionState(view, steps, personal.draft(default_store(), view.id) or Draft(round=session.round), patches)


class Sending(NamedTuple):
    """A reply as the person looked it over."""

    draft: Draft
    reply: Reply
    seen: Seen
    work: Snapshot


class SessionModel(LiveModel[SessionState]):
    def __init__(self, view: View) -> None:
        super().__init__(_read_state(view, None))
        self.id = view.id
        self.draft = self.state.saved_draft  # as typed, which may be a moment ahead of the store
        self._named_heads: dict[int, str] = {}  # by the round that is answered
        self.diff_view = DiffViewModel(view.id)
        self.edits = EditsModel(view.session, on_change=self.announce)

    @property
    def draft_is_saved(self) -> bool:
        return self.draft == self.state.saved_draft

    @property
    def view(self) -> View:
        return self.state.view

    @property
    def session(self) -> Session:
        return self.state.view.session

    @property
    def next_head(self) -> str | None:
        """The commit that the person has named for this reply."""
        return self._named_heads.get(self.session.round)

    def name_head(self, ref: str) -> None:
        self._named_heads[self.session.round] = ref
        self.announce()

    def read(self) -> SessionState:
        return _read_state(queries.get(default_store(), self.id), self.state)

    def _adopt(self, state: SessionState) -> None:
        self.state, self.draft = state, merge(self.state.saved_draft, self.draft, state.saved_draft)

    async def change(self, call: Callable[[str], object]) -> None:
        """`call` gets the session's id, in a thread. Name `api.X` inside it, since that may import for a while."""
        await asyncio.to_thread(call, self.id)
        await self.refresh()

    async def patches_of(self, round: int) -> Patches:
        if round == self.session.round:
            return self.state.patches
        return await asyncio.to_thread(_read_patches, self.id, round)

    def edit_draft(self, draft: Draft) -> None:
        """Follow it with `save_draft`."""
        if not self.draft.is_overtaken(self.session):
            draft = draft.model_copy(update={"round": self.session.round})
        self.draft = draft

    def rewrite_message(self, before: str, after: str) -> None:
        """Here and below, an edit keeps whatever has come into the draft since it began."""
        if before != after:
            body = merge_text(inert(before), inert(after), inert(self.draft.body))
            self.edit_draft(self.draft.model_copy(update={"body": body}))

    def rewrite_note(self, finding_id: str, before: str, after: str) -> None:
        """A note on a finding that has no answer yet is a pushback."""
        if before != after:
            response = self.draft.responses.get(finding_id) or Response(finding=finding_id, disposition="pushback")
            note = merge_text(inert(before), inert(after), inert(response.note))
            self.edit_draft(self.draft.with_response(response.model_copy(update={"note": note})))

    def rewrite_plan(self, under_review: str, before: str, after: str) -> None:
        in_draft = self.draft.plan or (under_review if before else "")  # an emptied plan is not kept in the draft
        revised = merge_text(before, after, in_draft)
        self.edit_draft(self.draft.model_copy(update={"plan": None if revised in ("", under_review) else revised}))

    async def save_and_show_draft(self) -> None:
        self.announce()  # first, since saving may have to wait for another process
        await self.save_draft()

    async def save_draft(self) -> None:
        if self.draft_is_saved:
            return
        async with self._using_store:
            while not self.draft_is_saved:
                typed = self.draft
                stored = (
                    await asyncio.to_thread(
                        personal.save_draft, default_store(), self.id, typed, self.state.saved_draft
                    )
                    or typed
                )
                self.state, self.draft = self.state._replace(saved_draft=stored), merge(typed, self.draft, stored)
                self.announce()

    def save_draft_before_exit(self) -> None:
        """It blocks, and needs no event loop."""
        if not self.draft_is_saved:
            personal.save_draft(default_store(), self.id, self.draft, self.state.saved_draft)

    async def send(self, sending: Sending) -> Refusal | None:
        """Post the draft's reply, drop the draft and start the turn. Returns what kept the turn from starting."""
        await self.save_draft()
        async with self._using_store:
            turn_refused = await in_daemon_thread(partial(self._post, sending))
            self._adopt(await asyncio.to_thread(self.read))
        self.announce()
        return turn_refused

    def _post(self, sending: Sending) -> Refusal | None:
        draft, reply, seen, work = sending
        head = self._named_heads.get(seen.round)
        moves.reply(
            default_store(), self.id, reply, plan=draft.plan, head=head, answering=seen.round, seen=seen, shown=work
        )
        try:
            personal.save_draft(
                default_store(), self.id, None, draft
            )  # its answers to findings that were settled are still there
            scheduling.run_turn(default_store(), self.id, just_captured=True)
        except Refusal as refusal:
            return refusal
        return None
