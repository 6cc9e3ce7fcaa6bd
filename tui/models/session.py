"""One session with the user's draft and view of its diff. All its screens share this model."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ...core import turn_control
from ...core.base.text import inert
from ...core.diff.changes import PatchSet
from ...core.diff.patch_views import Context
from ...core.errors import Refusal
from ...core.model.draft import Draft, merge, merge_text
from ...core.model.post_draft import PostDraft
from ...core.model.round import Response
from ...core.model.session import Session
from ...core.model.source import Snapshot, Span
from ...core.model.turn import Progress
from ...core.store.database import Store
from ...core.usecases import browsing, personal, queries
from ...core.views import PreparedReply, View
from ..tasks import in_daemon_thread
from .live import LiveModel
from .work_tree import EditsWatch

if TYPE_CHECKING:
    from .commands import SessionCommands

Result = TypeVar("Result")
Command = Callable[["SessionCommands"], Result]
Patches = dict[Span, PatchSet]
_PostEdit = Callable[[PostDraft], PostDraft]

_SAVE_DELAY_SECONDS = 0.3


class SessionState(NamedTuple):
    view: View
    steps: list[Progress]  # the progress of the latest turn
    saved_draft: Draft
    saved_post_draft: PostDraft
    patches: Patches  # the current round's diff


class SessionModel(LiveModel[SessionState]):
    def __init__(self, store: Store, view: View) -> None:
        super().__init__(store, _read_state(store, view, None))
        self.id = view.id
        self.draft = self.state.saved_draft  # as typed, so it may be a moment ahead of the store
        self.post_draft = self.state.saved_post_draft  # likewise
        self._unsaved_post_edits: list[_PostEdit] = []
        self.diff_view = DiffViewModel(store, view.id)
        self.edits = EditsWatch(store, view.session, on_change=self.notify)
        self._head_by_round: dict[int, str] = {}

    @property
    def view(self) -> View:
        return self.state.view

    @property
    def session(self) -> Session:
        return self.state.view.session

    def read(self) -> SessionState:
        return _read_state(self.store, queries.get(self.store, self.id), self.state)

    def _set_state(self, state: SessionState) -> None:
        self.draft = merge(self.state.saved_draft, self.draft, state.saved_draft)
        self.state = state
        if not self._unsaved_post_edits:
            self.post_draft = state.saved_post_draft

    async def load_patches(self, round: int) -> Patches:
        if round == self.session.round:
            return self.state.patches
        return await asyncio.to_thread(_read_patches, self.store, self.id, round)

    # Commands

    async def call(self, command: Command[Result]) -> Result:
        """Run a command in a thread."""
        return await asyncio.to_thread(self._run, command)

    async def call_slow(self, command: Command[Result]) -> Result:
        """Run a command that may wait for the network, in a thread that does not delay our exit."""
        return await in_daemon_thread(partial(self._run, command))

    async def change(self, command: Command[object]) -> None:
        """Run a command in a thread, and then read the session again."""
        await self.call(command)
        await self.refresh()

    def _run(self, command: Command[Result]) -> Result:
        from .commands import SessionCommands  # slow to import, so it is loaded in this thread

        return command(SessionCommands(self.store, self.id))

    # What a queued move waits for. These read the store, so call them in a thread.

    def is_a_turn_running(self) -> bool:
        return queries.get(self.store, self.id).running is not None

    def is_an_agent_editing(self) -> bool:
        return self._run(lambda commands: commands.is_an_agent_editing(self.session))

    # The drafts of the reply and the post. Each `rewrite_` method merges an edit with any change made meanwhile.

    @property
    def draft_is_saved(self) -> bool:
        return self.draft == self.state.saved_draft and not self._unsaved_post_edits

    def edit_post_draft(self, edit: _PostEdit) -> None:
        """Edit the post's draft in memory. Call `save_draft` afterwards."""
        self.post_draft = edit(self.post_draft)
        self._unsaved_post_edits.append(edit)
        self.notify()

    def _store_post_edits(self, edits: list[_PostEdit]) -> PostDraft:
        """Make the edits again on the stored draft, which another window may have changed."""

        def apply_edits(draft: PostDraft) -> PostDraft:
            for edit in edits:
                draft = edit(draft)
            return draft

        return personal.change_post_draft(self.store, self.id, apply_edits)

    def edit_draft(self, draft: Draft) -> None:
        """Replace the draft in memory. Call `save_draft` afterwards."""
        if not self.draft.is_overtaken(self.session):
            draft = draft.model_copy(update={"round": self.session.round})
        self.draft = draft

    def rewrite_message(self, before: str, after: str) -> None:
        if before != after:
            body = merge_text(inert(before), inert(after), inert(self.draft.body))
            self.edit_draft(self.draft.model_copy(update={"body": body}))

    def rewrite_notes(self, finding_ids: Sequence[str], before: str, after: str) -> None:
        """Edit the note on these findings. If a finding has no answer yet, the note is a pushback."""
        if before == after:
            return
        for id in finding_ids:
            response = self.draft.responses.get(id) or Response(finding=id, disposition="pushback")
            note = merge_text(inert(before), inert(after), inert(response.note))
            self.edit_draft(self.draft.with_response(response.model_copy(update={"note": note})))

    def rewrite_plan(self, under_review: str, before: str, after: str) -> None:
        # The draft holds no plan if the plan is unchanged, or if the user has emptied it.
        current = self.draft.plan or (under_review if before else "")
        revised = merge_text(before, after, current)
        plan = None if revised in ("", under_review) else revised
        self.edit_draft(self.draft.model_copy(update={"plan": plan}))

    async def show_and_save_draft(self) -> None:
        self.notify()  # first, because saving may have to wait for another process
        await self.save_draft()

    async def save_draft(self) -> None:
        if self.draft_is_saved:
            return
        async with self._store_lock:
            while not self.draft_is_saved:
                if self._unsaved_post_edits:
                    await self._save_post_draft()
                else:
                    await self._save_reply_draft()
                self.notify()

    async def _save_post_draft(self) -> None:
        edits = list(self._unsaved_post_edits)
        saved = await asyncio.to_thread(self._store_post_edits, edits)
        del self._unsaved_post_edits[: len(edits)]
        self._set_state(self.state._replace(saved_post_draft=saved))

    async def _save_reply_draft(self) -> None:
        typed, based_on = self.draft, self.state.saved_draft
        stored = await asyncio.to_thread(personal.save_draft, self.store, self.id, typed, based_on) or typed
        self.state = self.state._replace(saved_draft=stored)
        self.draft = merge(typed, self.draft, stored)

    def save_draft_before_exit(self) -> None:
        """Save without the event loop, which may have stopped."""
        if self._unsaved_post_edits:
            self._store_post_edits(self._unsaved_post_edits)
        if self.draft != self.state.saved_draft:
            personal.save_draft(self.store, self.id, self.draft, self.state.saved_draft)

    # The reply

    @property
    def next_head(self) -> str | None:
        """Return the commit that the user has named for this round's reply."""
        return self._head_by_round.get(self.session.round)

    async def name_head(self, ref: str) -> None:
        await self.call(lambda commands: commands.check_head(self.session, ref))
        self._head_by_round[self.session.round] = ref
        self.notify()

    async def send(self, session: Session, draft: Draft, prepared: PreparedReply) -> Refusal | None:
        """Send a reply that the user has confirmed. Return the refusal if the turn did not start."""
        await self.save_draft()
        async with self._store_lock:
            head = self._head_by_round.get(session.round)
            refusal = await self.call_slow(lambda commands: commands.send_reply(session, draft, prepared, head))
            self._set_state(await asyncio.to_thread(self.read))
        self.notify()
        return refusal


def _read_state(store: Store, view: View, before: SessionState | None) -> SessionState:
    if before and view == before.view:
        view = before.view  # widgets keep the copy that they have, so a second would only take memory
    session = view.session
    if before and _snapshots(before.view.session) == _snapshots(session):
        patches = before.patches
    else:
        patches = _read_patches(store, view.id, session.round)
    steps = turn_control.progress(store, view.turn.id) if view.turn else []
    draft = personal.draft(store, view.id) or Draft(round=session.round)
    return SessionState(view, steps, draft, personal.post_draft(store, view.id), patches)


def _read_patches(store: Store, session_id: str, round: int) -> Patches:
    whole = queries.patch_set(store, session_id, round, "whole")
    since = queries.patch_set(store, session_id, round, "since") if round > 1 else whole
    return {"whole": whole, "since": since}


class DiffViewModel:
    """The user's choices for viewing a session's diff. Only the `preferences` are stored."""

    def __init__(self, store: Store, session_id: str) -> None:
        self._store, self._session_id = store, session_id
        self.preferences = self._saved = personal.diff_preferences(store, session_id)
        self.context: dict[tuple[str, str], dict[str, Context]] = {}  # by snapshot and view, then path
        self.folded: dict[str, bool] = {}  # by patch digest. By default, viewed files are folded
        self._lines: dict[tuple[str, str | None], tuple[str, ...]] = {}  # by snapshot and path

    async def file_lines(self, session: Session, round: int, path: str | None) -> tuple[str, ...]:
        key = session.round_at(round).snapshot.digest, path
        if key not in self._lines:
            lines = await in_daemon_thread(partial(browsing.file_lines, self._store, session, round, path))
            self._lines[key] = tuple(lines)
        return self._lines[key]

    async def save(self) -> None:
        # Changes come in bursts, and each write makes every dashboard read the store again.
        await asyncio.sleep(_SAVE_DELAY_SECONDS)
        while self._saved != self.preferences:
            latest = self.preferences
            await asyncio.to_thread(personal.save_diff_preferences, self._store, self._session_id, latest, self._saved)
            self._saved = latest


def _snapshots(session: Session) -> list[Snapshot]:
    return [round.snapshot for round in session.rounds]
