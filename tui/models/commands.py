"""The use cases that a session's screens call, bound to one store and one session.

These load git, the agents and the settings, which showing a session does not need. So only
`SessionModel` imports this module, in a thread, on the user's first command. Every method blocks.
"""

from ...core.base.agent_table import AgentInfo
from ...core.errors import Refusal
from ...core.model.answer import Reply
from ...core.model.draft import Draft
from ...core.model.finding import Finding, LineEdit, Place, ReproductionFile, Role, Severity
from ...core.model.session import AgentChoice, Session
from ...core.model.source import Snapshot
from ...core.rules.seen import Seen
from ...core.store.database import Store
from ...core.usecases import browsing, export, fixes, moves, personal, proofs, replies, scheduling
from ...core.usecases.post import Post, prepare_post, send_post
from ...core.usecases.replies import PreparedReply
from ...core.views import View


class SessionCommands:
    """A `seen` argument is what the user saw. The command is refused if that has changed since."""

    def __init__(self, store: Store, session_id: str) -> None:
        self._store, self._id = store, session_id

    # Turns

    def run_turn(self, choice: AgentChoice | None = None) -> None:
        scheduling.run_turn(self._store, self._id, choice)

    def find_proposer(self, session: Session) -> AgentInfo:
        return scheduling.require_proposer(session.choice)

    def run_auto(self, seen: Seen) -> None:
        scheduling.run_auto(self._store, self._id, seen=seen)

    def cancel(self) -> None:
        moves.cancel(self._store, self._id)

    def extend(self) -> None:
        moves.extend(self._store, self._id)

    def close(self, seen: Seen) -> None:
        moves.close(self._store, self._id, seen)

    # Replies

    def check_head(self, session: Session, head: str) -> None:
        """Refuse a commit that the next round could not review."""
        replies.preview_reply(self._store, session, Reply(disposition="revised"), head=head)

    def preview_reply(self, session: Session, draft: Draft, head: str | None) -> PreparedReply:
        return replies.preview_reply(self._store, session, draft.as_reply(session), draft.plan, head)

    def send_reply(self, draft: Draft, reply: Reply, seen: Seen, shown: Snapshot, head: str | None) -> Refusal | None:
        """Send the reply and start the reviewer's turn. Return the refusal if only the turn failed."""
        replies.reply(
            self._store, self._id, reply, plan=draft.plan, head=head, answering=seen.round, seen=seen, shown=shown
        )
        try:
            # The stored draft may still hold answers to findings that were settled meanwhile.
            personal.save_draft(self._store, self._id, None, draft)
            scheduling.run_turn(self._store, self._id, just_captured=True)
        except Refusal as refusal:
            return refusal
        return None

    # Findings

    def ask(self, finding_id: str, question: str, seen: Seen) -> None:
        scheduling.ask(self._store, self._id, finding_id, question, seen=seen)

    def decide(self, winner: Role, reason: str, finding_ids: list[str], seen: Seen, defer: bool = False) -> None:
        moves.decide(self._store, self._id, winner, reason, *finding_ids, defer=defer, seen=seen)

    def comment(self, place: Place, text: str, severity: Severity, seen: Seen) -> None:
        moves.comment(self._store, self._id, place.file, place.line or 1, text, severity, side=place.side, seen=seen)

    def hand(self, finding_ids: list[str], instruction: str, seen: Seen) -> None:
        scheduling.hand(self._store, self._id, finding_ids, instruction, seen=seen)

    def preview_apply(self, finding_id: str, undo: bool) -> LineEdit:
        return fixes.preview_apply(self._store, self._id, finding_id, undo=undo)

    def apply(self, finding_id: str, edit: LineEdit, undo: bool, seen: Seen) -> None:
        fixes.apply(self._store, self._id, finding_id, edit, undo=undo, seen=seen)

    def current_line(self, session: Session, round: int, place: Place, text: str) -> int:
        """Return the line of `text` to which a reviewed line has moved."""
        try:
            return browsing.current_line(self._store, session, round, place, text)
        except Refusal:  # opening the editor at the old line is better than not opening it
            return place.line or 1

    # Proof

    def prove(self, finding_id: str | None) -> None:
        proofs.prove(self._store, self._id, finding_id)

    def preview_save(self, finding_id: str) -> tuple[list[ReproductionFile], str | None]:
        """Return a reproduction's files, with a warning if some may configure agents or tools."""
        files = fixes.preview_save(self._store, self._id, finding_id)
        return files, fixes.tool_files_warning(files)

    def save_reproduction(self, finding_id: str, files: list[ReproductionFile], allow_tool_files: bool) -> None:
        fixes.save_reproduction(self._store, self._id, finding_id, files, allow_tool_files=allow_tool_files)

    # Sharing

    def export(self, view: View, format: str, finding: Finding | None) -> tuple[str, list[str]]:
        """Return the text and the warnings of an export. A single finding is always Markdown."""
        warnings: list[str] = []
        if finding:
            return export.export_finding(view.session, finding, warn=warnings.append), warnings
        return export.export(self._store, view, format, warn=warnings.append), warnings

    def prepare_post(self) -> Post:
        return prepare_post(self._store, self._id)

    def send_post(self, post: Post) -> Post:
        return send_post(self._store, post)
