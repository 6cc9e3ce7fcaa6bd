"""Finding sessions and reading them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import Refusal
from .model import Usage
from .negotiation import flags, wording
from .negotiation.session import Finding, Session, Status
from .snapshots.location import locate
from .snapshots.patches import FileChange, Span
from .store import changes, db, sessions, turns
from .turns import control
from .turns.record import Turn

_PRIVATE = {"git_dir", "base_branch", "choice", "snapshots"}


@dataclass(frozen=True)
class View:
    """A session with its turns, at one moment."""

    session: Session
    turns: list[Turn]

    @property
    def id(self) -> str:
        return self.session.session_id

    @property
    def turn(self) -> Turn | None:
        return self.turns[-1] if self.turns else None

    @property
    def running(self) -> Turn | None:
        return self.turn if self.turn and self.turn.running else None

    @property
    def setback(self) -> Turn | None:
        """The latest turn, if it failed or was cancelled and nothing has been said since."""
        turn = self.turn
        ended_badly = turn and turn.state in ("failed", "cancelled") and self.session.status != Status.CLOSED
        return turn if turn and ended_badly and turn.started_at >= self.session.messages[-1].at else None

    @property
    def state(self) -> str:
        """Whose move it is, or how it ended, in a few words."""
        if turn := self.running:
            return f"{wording.name(turn.agent)} is {wording.activity(turn.role)}"
        if turn := self.setback:
            return f"turn {turn.state}"
        waiting = {Status.AWAITING_PROPOSER: "your move", Status.AWAITING_REVIEWER: "awaiting review"}
        return waiting.get(self.session.status, self.session.status)

    @property
    def usage(self) -> Usage:
        return sum((turn.usage for turn in self.turns), Usage())

    def as_json(self) -> dict[str, Any]:
        """The public form, for --json and MCP. Fields may be added, and never renamed."""
        session = self.session
        return {
            "session_id": self.id,
            **session.model_dump(mode="json", exclude=_PRIVATE),
            "base_commit": session.snapshot.base_commit,
            "findings": [_public(finding) for finding in session.findings],
            "skipped": [entry.model_dump() for entry in session.snapshot.skipped],
            "stalled": flags.stalled(session),
            "notices": wording.notices(session),
            "turn": self.turn and self.turn.model_dump(mode="json", exclude={"task", "result", "folder", "session_id"}),
            "usage": self.usage.model_dump(),
        }


def _public(finding: Finding) -> dict[str, Any]:
    current = finding.place and finding.place.model_dump(include={"file", "line", "side", "outdated"})
    return finding.model_dump(mode="json", exclude={"places"}) | {"current": current}


def get(session_id: str) -> View:
    """By its whole id. A turn whose worker has died is marked as lost here, at the first look."""
    with db.reading() as store:
        view = View(sessions.load(store, session_id), turns.of_session(store, session_id))
    if view.running and not control.settle(view.running).running:
        return get(session_id)
    return view


def find(prefix: str | None, folder: Path = Path(), to_answer: bool = False) -> View:
    """By a unique prefix of its id or, with none, the newest of the folder's work tree and branch."""
    if prefix is not None:
        with db.reading() as store:
            found = sessions.with_prefix(store, prefix.strip().lower())
        if not found:
            raise sessions.not_found(prefix)
        return _only(found, f"More than one session starts with {prefix!r}")
    if to_answer and (found := awaiting_answer(folder)):
        return _only(found, "More than one session on this branch awaits a reply")
    location = locate(folder)
    with db.reading() as store:
        found = sessions.on_branch(store, str(location.root), location.branch, None, 1)
    if not found:
        where = f"{location.root}" + (f" on {location.branch}" if location.branch else "")
        raise Refusal(
            "session_not_found",
            f"There is no session for {where}. Start one with `negotiator review`, or name one from "
            "`negotiator list --all`.",
        )
    return get(found[0])


def _only(ids: list[str], problem: str) -> View:
    if len(ids) > 1:
        raise Refusal("ambiguous_session", f"{problem}: {', '.join(ids)}. Name the one that you mean.")
    return get(ids[0])


def awaiting_answer(folder: Path) -> list[str]:
    """The ids of the sessions on the folder's branch where it is the proposer's move."""
    location = locate(folder)
    with db.reading() as store:
        return sessions.on_branch(store, str(location.root), location.branch, Status.AWAITING_PROPOSER, 20)


def listing(root: Path | None, limit: int | None = None) -> tuple[list[View], int]:
    """A work tree's sessions, or everyone's, with those that need a person first; and how many there are."""
    where = str(root) if root else None
    with db.reading() as store:
        ids, total = sessions.listed(store, where, limit), sessions.total(store, where)
        views = [View(sessions.load(store, id), turns.of_session(store, id)) for id in ids]
    return [get(view.id) if view.running else view for view in views], total


def files(session_id: str, round: int, span: Span) -> list[FileChange]:
    with db.reading() as store:
        return changes.files(store, session_id, round, span)


def patch(file: FileChange, most: int = 0) -> bytes:
    with db.reading() as store:
        return changes.patch(store, file, most)


def plan(session: Session) -> str:
    """The text that a plan session's current round judges."""
    with db.reading() as store:
        return changes.content(store, session.session_id, session.round).decode()
