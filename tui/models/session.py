"""One session, shared by all the screens that show it."""

import asyncio
from typing import NamedTuple

from ...core import api
from ...core.diff.changes import PatchSet, Span
from ...core.errors import Refusal
from ...core.negotiation.session import Session
from ...core.records.turn import Progress
from .live import LiveModel

Patches = dict[Span, PatchSet]


class SessionState(NamedTuple):
    view: api.View
    steps: list[Progress]  # of the latest turn
    saved_draft: api.Draft
    patches: Patches  # of the current round


def _read_patches(session_id: str, round: int) -> Patches:
    whole = api.patch_set(session_id, round, "whole")
    return {"whole": whole, "since": api.patch_set(session_id, round, "since") if round > 1 else whole}


def _read_state(view: api.View, before: SessionState | None) -> SessionState:
    session = view.session
    if before and before.view.session.snapshots == session.snapshots:
        patches = before.patches
    else:
        patches = _read_patches(view.id, session.round)
    steps = api.progress(view.turn.id) if view.turn else []
    return SessionState(view, steps, api.draft(view.id) or api.Draft(round=session.round), patches)


class SessionModel(LiveModel[SessionState]):
    def __init__(self, view: api.View) -> None:
        super().__init__(_read_state(view, None))
        self.id = view.id
        self.draft = self.state.saved_draft  # as typed, which may be a moment ahead of the store
        self.draft_is_saved = True
        self.screens_editing_draft: set[object] = set()

    @property
    def view(self) -> api.View:
        return self.state.view

    @property
    def session(self) -> Session:
        return self.state.view.session

    def read(self) -> SessionState:
        return _read_state(api.get(self.id), self.state)

    def _adopt(self, state: SessionState) -> None:
        if self.screens_editing_draft or not self.draft_is_saved:  # another window's draft must not replace this one
            self.state = state._replace(saved_draft=self.state.saved_draft)
        else:
            self.state, self.draft = state, state.saved_draft

    async def patches_of(self, round: int) -> Patches:
        if round == self.session.round:
            return self.state.patches
        return await asyncio.to_thread(_read_patches, self.id, round)

    def edit_draft(self, draft: api.Draft) -> None:
        """Follow it with `save_draft`."""
        self.draft, self.draft_is_saved = draft, False

    async def save_draft(self) -> None:
        if self.draft_is_saved:
            return
        async with self._using_store:
            while not self.draft_is_saved:
                draft = self.draft
                await asyncio.to_thread(api.save_draft, self.id, draft)
                self.state = self.state._replace(saved_draft=draft)
                self.draft_is_saved = draft is self.draft
                self.announce()

    async def send(self, draft: api.Draft, reply: api.Reply, answering: int) -> Refusal | None:
        """Post the draft's reply, drop the draft and start the turn. Returns what kept the turn from starting."""
        async with self._using_store:
            turn_refused = await asyncio.to_thread(self._post, reply, draft.plan, answering)
            self.state = await asyncio.to_thread(self.read)
            self.draft_is_saved = self.draft == draft  # or the person has typed more meanwhile, which is kept
            if self.draft_is_saved:
                self.draft = self.state.saved_draft
        await self.save_draft()
        self.announce()
        return turn_refused

    def _post(self, reply: api.Reply, plan: str | None, answering: int) -> Refusal | None:
        api.reply(self.id, reply, plan=plan, answering=answering)
        try:
            api.save_draft(self.id, None)
            api.run_turn(self.id)
        except Refusal as refusal:
            return refusal
        return None
