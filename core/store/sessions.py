"""Sessions in the store: one JSON document each, beside the columns that they are looked up by."""

import secrets
from typing import TYPE_CHECKING

from ..errors import Refusal
from ..model.session import Reading, Session, Status
from . import run_results
from .database import Connection
from .schema import FORMAT

if TYPE_CHECKING:
    from ..rules.events import Event

_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"  # without the characters that look alike
_NO_LIMIT = -1


def new_id() -> str:
    return "".join(secrets.choice(_ALPHABET) for _ in range(6))


def unused_id(db: Connection) -> str:
    while exists(db, session_id := new_id()):
        pass
    return session_id


def exists(db: Connection, session_id: str) -> bool:
    return db.execute("SELECT 1 FROM sessions WHERE id = ?", (session_id,)).fetchone() is not None


def create(db: Connection, session: Session) -> None:
    db.execute(
        """INSERT INTO sessions (id, repo_root, git_dir, branch, status, urgency, digest, document)
           VALUES (?, ?, ?, ?, ?, ?, ?, json_set(?, '$.format', ?))""",
        (
            session.session_id,
            session.repo_root,
            session.git_dir,
            session.branch,
            session.status,
            session.urgency,
            session.snapshot.digest,
            session.model_dump_json(),
            FORMAT,
        ),
    )


def apply(db: Connection, session_id: str, event: "Event") -> Session:
    """The only way to change a stored session, so that no change can go round the rules."""
    from ..rules import (
        events,
        machine,  # only now, since a reader need not wait for the rules to load
    )

    session = machine.apply(load(db, session_id), event)
    db.execute(
        "UPDATE sessions SET status = ?, urgency = ?, digest = ?, document = json_set(?, '$.format', ?) WHERE id = ?",
        (session.status, session.urgency, session.snapshot.digest, session.model_dump_json(), FORMAT, session_id),
    )
    if isinstance(event, events.RecordRun):
        run_results.save(db, session_id, event.finding, event.run)
    return session


def load(db: Connection, session_id: str) -> Session:
    row = db.execute("SELECT document FROM sessions WHERE id = ?", (session_id,)).fetchone()
    if row is None:
        raise not_found(session_id)
    session = Session.model_validate_json(row[0])
    _name_authors(session)
    _list_readings(session)
    return session


def _name_authors(session: Session) -> None:
    """Release 0.1 stored steps without their author, who is the author of that side's message in that round."""
    authors = {(message.round, message.role): message.author for message in session.messages}
    for finding in session.findings:
        for step in finding.history:
            if not step.author:
                step.author = authors[step.round, step.role]


def _list_readings(session: Session) -> None:
    """In release 0.1 a reviewer's message was its one reading."""
    for message in session.messages:
        if message.verdict and not message.readings:
            facts = message.model_dump(include={"verdict", "at", "model", "seconds", "tree_moved"})
            message.readings = [Reading(reviewer=message.author, summary=message.body, **facts)]


def not_found(session_id: str) -> Refusal:
    return Refusal("session_not_found", f"There is no session {session_id!r}. See `negotiator list --all`.")


def delete(db: Connection, session_id: str) -> None:
    db.execute("DELETE FROM sessions WHERE id = ?", (session_id,))


def _ids(db: Connection, clause: str, *values: object) -> list[str]:
    return [row[0] for row in db.execute(f"SELECT id FROM sessions {clause}", values)]


def with_prefix(db: Connection, prefix: str) -> list[str]:
    if not prefix or not set(prefix) <= set(_ALPHABET):
        return []
    return _ids(db, "WHERE id GLOB ? LIMIT 10", prefix + "*")


def on_branch(db: Connection, repo_root: str, branch: str | None, status: Status | None, limit: int) -> list[str]:
    """Newest first."""
    clause = "WHERE repo_root = ? AND branch IS ? AND status = coalesce(?, status) ORDER BY seq DESC LIMIT ?"
    return _ids(db, clause, repo_root, branch, status, limit)


def awaiting_answer(db: Connection, repo_root: str, branch: str | None, limit: int) -> list[str]:
    """Newest first. One that is settled has that status too, but waits for nobody."""
    clause = "WHERE repo_root = ? AND branch IS ? AND status = ? AND urgency > 0 ORDER BY seq DESC LIMIT ?"
    return _ids(db, clause, repo_root, branch, Status.AWAITING_PROPOSER, limit)


def listed(db: Connection, repo_root: str | None, limit: int | None) -> list[str]:
    """Those that need a person first, then the newest."""
    where, values = ("WHERE repo_root = ?", [repo_root]) if repo_root else ("", [])
    return _ids(db, f"{where} ORDER BY urgency DESC, seq DESC LIMIT ?", *values, limit or _NO_LIMIT)


def total(db: Connection, repo_root: str | None) -> int:
    where, values = ("WHERE repo_root = ?", [repo_root]) if repo_root else ("", [])
    return int(db.execute(f"SELECT count(*) FROM sessions {where}", values).fetchone()[0])


def has_judged(db: Connection, repo_root: str, digest: str) -> bool:
    return bool(_ids(db, "WHERE repo_root = ? AND digest = ? LIMIT 1", repo_root, digest))


def verdicts_on(db: Connection, git_dir: str, digest: str) -> list[tuple[str, bool]]:
    """The sessions that spoke on this content, in any work tree, latest first; and whether each only advised."""
    rows = db.execute(
        """SELECT id, is_advice FROM verdicts CROSS JOIN sessions ON id = session_id
           WHERE verdicts.digest = ? AND git_dir = ? ORDER BY verdicts.seq DESC""",
        (digest, git_dir),
    )
    return [(id, bool(is_advice)) for id, is_advice in rows]


def of_repository(db: Connection, git_dir: str, branch: str | None, limit: int) -> list[str]:
    """A branch's sessions in any work tree, newest first."""
    return _ids(db, "WHERE git_dir = ? AND branch IS ? ORDER BY seq DESC LIMIT ?", git_dir, branch, limit)


def with_rulings(db: Connection, git_dir: str, branch: str | None, limit: int) -> list[str]:
    """A repository's latest that were ruled on, and those of a branch's latest that had a withdrawal. Newest first."""
    clause = """WHERE seq IN (SELECT seq FROM sessions
                              WHERE git_dir = ?1 AND json_array_length(document, '$.decisions') > 0
                              ORDER BY seq DESC LIMIT ?3)
                   OR seq IN (SELECT seq FROM sessions WHERE git_dir = ?1 AND branch IS ?2 ORDER BY seq DESC LIMIT ?3)
                      AND instr(document, '"state":"withdrawn"')
                ORDER BY seq DESC"""
    return _ids(db, clause, git_dir, branch, limit)
