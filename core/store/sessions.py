"""Sessions in the store: one JSON document each, beside the columns by which they are looked up."""

import json
import secrets
from typing import TYPE_CHECKING

from ..errors import Refusal
from ..git.location import Lineage
from ..model.session import Session, Status
from . import documents, gate_index
from .database import Connection

if TYPE_CHECKING:
    from ..rules.events import Event

_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"  # without the characters that look alike


def new_id() -> str:
    return "".join(secrets.choice(_ALPHABET) for _ in range(6))


def unused_id(db: Connection) -> str:
    session_id = new_id()
    while exists(db, session_id):
        session_id = new_id()
    return session_id


def exists(db: Connection, session_id: str) -> bool:
    return db.execute("SELECT 1 FROM sessions WHERE id = ?", (session_id,)).fetchone() is not None


def load(db: Connection, session_id: str) -> Session:
    row = db.execute("SELECT document FROM sessions WHERE id = ?", (session_id,)).fetchone()
    if row is None:
        raise not_found(session_id)
    return documents.parse(db, Session, row[0])


def not_found(session_id: str) -> Refusal:
    return Refusal("session_not_found", f"There is no session {session_id!r}. See `negotiator list --all`.")


def create(db: Connection, session: Session) -> None:
    db.execute(
        """INSERT INTO sessions VALUES (NULL, :id, :repo_root, :git_dir, :branch, :status, :urgency, :digest,
               :has_decisions, :has_withdrawals, :has_objections, :document)""",
        _columns(session),
    )


def apply(db: Connection, session_id: str, event: "Event") -> Session:
    """Apply an event to a stored session. There is no other way to change one, so nothing can bypass the rules."""
    from ..rules import events, machine, verdicts  # a command that only shows a session need not load these

    before = load(db, session_id)
    after = machine.apply(before, event)
    db.execute(
        """UPDATE sessions SET status = :status, urgency = :urgency, digest = :digest, has_decisions = :has_decisions,
               has_withdrawals = :has_withdrawals, has_objections = :has_objections,
               document = :document WHERE id = :id""",
        _columns(after),
    )
    if verdicts.is_new_verdict(before, after):
        db.execute(
            "REPLACE INTO verdicts (session_id, digest, is_advice) VALUES (?, ?, ?)",
            (session_id, after.snapshot.digest, after.status == Status.ADVISED),
        )
    if isinstance(event, events.RecordRun):
        gate_index.save_run(db, session_id, event.finding, event.run)
    return after


def _columns(session: Session) -> dict[str, object]:
    return {
        "id": session.session_id,
        "repo_root": session.repo_root,
        "git_dir": session.git_dir,
        "branch": session.branch,
        "status": session.status,
        "urgency": session.urgency,
        "digest": session.snapshot.digest,
        "has_decisions": bool(session.decisions),
        "has_withdrawals": any(finding.state == "withdrawn" for finding in session.findings),
        "has_objections": any(not finding.taken_over_by for finding in session.objections),
        "document": session.model_dump_json(),
    }


def make_newest(db: Connection, session_id: str) -> None:
    """Make a session the one that commands choose when they are given no id."""
    db.execute("UPDATE sessions SET seq = (SELECT max(seq) + 1 FROM sessions) WHERE id = ?", (session_id,))


def delete(db: Connection, session_id: str) -> None:
    db.execute("DELETE FROM sessions WHERE id = ?", (session_id,))


# Finding sessions. These return ids, newest first unless they say otherwise.


def _ids(db: Connection, clause: str, *values: object) -> list[str]:
    return [row[0] for row in db.execute(f"SELECT id FROM sessions {clause}", values)]


def with_prefix(db: Connection, prefix: str) -> list[str]:
    """List, in no order, a few of the ids that start with a prefix."""
    if not prefix or not set(prefix) <= set(_ALPHABET):
        return []
    return _ids(db, "WHERE id GLOB ? LIMIT 10", prefix + "*")


# This is `Lineage.includes` in SQL, where a null never matches with IN.
_ON_BRANCH = """coalesce(branch, '') IN (SELECT coalesce(value, '') FROM json_each(?))
                AND coalesce(json_extract(document, '$.branch_creation') = ?, TRUE)"""


def on_branch(db: Connection, repo_root: str, lineage: Lineage, status: Status | None, limit: int) -> list[str]:
    clause = f"WHERE repo_root = ? AND {_ON_BRANCH} AND status = coalesce(?, status) ORDER BY seq DESC LIMIT ?"
    return _ids(db, clause, repo_root, json.dumps(lineage.names), lineage.creation, status, limit)


def awaiting_answer(db: Connection, repo_root: str, lineage: Lineage, limit: int) -> list[str]:
    """List a branch's sessions in which it is the proposer's move, except those that are settled or superseded."""
    clause = f"WHERE repo_root = ? AND {_ON_BRANCH} AND status = ? AND urgency > 0 ORDER BY seq DESC LIMIT ?"
    return _ids(db, clause, repo_root, json.dumps(lineage.names), lineage.creation, Status.AWAITING_PROPOSER, limit)


def in_work_tree(db: Connection, repo_root: str, limit: int) -> list[str]:
    return _ids(db, "WHERE repo_root = ? ORDER BY seq DESC LIMIT ?", repo_root, limit)


def with_a_plan_or_a_spec(db: Connection, repo_root: str, limit: int) -> list[str]:
    """List those of a work tree's latest sessions that review a plan, or that have a spec."""
    clause = """WHERE seq IN (SELECT seq FROM sessions WHERE repo_root = ? ORDER BY seq DESC LIMIT ?)
                AND (json_extract(document, '$.source.kind') = 'plan' OR json_type(document, '$.spec') = 'object')
                ORDER BY seq DESC"""
    return _ids(db, clause, repo_root, limit)


def with_objections(db: Connection, git_dir: str | None) -> list[str]:
    """List all of a repository's sessions that may have an objection. With a limit, an agent could bury one."""
    return _ids(db, "WHERE git_dir IS ? AND has_objections ORDER BY seq DESC", git_dir)


def with_heirs_in(db: Connection, heir: Session) -> list[str]:
    """List the other sessions of a repository that mention a session, as those do whose findings it inherited."""
    clause = "WHERE git_dir IS ?1 AND id != ?2 AND instr(document, json_quote(?2))"
    return _ids(db, clause, heir.git_dir, heir.session_id)


def listed(db: Connection, repo_root: str | None, limit: int | None) -> list[str]:
    """List the sessions of one work tree, or of all, with those that need a person first."""
    where, values = _in_work_tree(repo_root)
    return _ids(db, f"{where} ORDER BY urgency DESC, seq DESC LIMIT ?", *values, limit or -1)  # -1 is no limit


def newest_first(db: Connection, ids: list[str]) -> list[str]:
    return _ids(db, "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY seq DESC", json.dumps(ids))


def with_decisions(db: Connection, repo_root: str | None) -> list[str]:
    """List the sessions of one work tree, or of all, in which a finding has been decided."""
    return _ids(db, "WHERE has_decisions AND repo_root = coalesce(?, repo_root) ORDER BY seq DESC", repo_root)


def total(db: Connection, repo_root: str | None) -> int:
    where, values = _in_work_tree(repo_root)
    return int(db.execute(f"SELECT count(*) FROM sessions {where}", values).fetchone()[0])


def _in_work_tree(repo_root: str | None) -> tuple[str, list[str]]:
    return ("WHERE repo_root = ?", [repo_root]) if repo_root else ("", [])


def is_current_content(db: Connection, repo_root: str, digest: str) -> bool:
    """Tell whether the current round of any session in a work tree is about this content."""
    return bool(_ids(db, "WHERE repo_root = ? AND digest = ? LIMIT 1", repo_root, digest))


def verdicts_on(db: Connection, git_dir: str, digest: str) -> list[tuple[str, bool]]:
    """List the sessions of a repository that judged this content, latest first, and whether each only advised."""
    rows = db.execute(
        """SELECT id, is_advice FROM verdicts CROSS JOIN sessions ON id = session_id
           WHERE verdicts.digest = ? AND git_dir = ? ORDER BY verdicts.seq DESC""",
        (digest, git_dir),
    )
    return [(id, bool(is_advice)) for id, is_advice in rows]


def of_repository(db: Connection, git_dir: str, lineage: Lineage, limit: int) -> list[str]:
    """List a branch's sessions in any work tree of a repository."""
    return _ids(
        db,
        f"WHERE git_dir = ? AND {_ON_BRANCH} ORDER BY seq DESC LIMIT ?",
        git_dir,
        json.dumps(lineage.names),
        lineage.creation,
        limit,
    )


def latest_with_decisions(db: Connection, git_dir: str | None, limit: int) -> list[str]:
    """List the latest sessions of any work tree of a repository in which a finding has been decided."""
    return _ids(db, "WHERE git_dir = ? AND has_decisions ORDER BY seq DESC LIMIT ?", git_dir, limit)


def with_precedents(db: Connection, git_dir: str, branch: str | None, limit: int) -> list[str]:
    """List the sessions that may hold precedents: the repository's with decisions, the branch's with withdrawals."""
    clause = """WHERE seq IN (SELECT seq FROM sessions WHERE git_dir = ?1 AND has_decisions ORDER BY seq DESC LIMIT ?3)
                   OR seq IN (SELECT seq FROM sessions WHERE git_dir = ?1 AND branch IS ?2 ORDER BY seq DESC LIMIT ?3)
                      AND has_withdrawals
                ORDER BY seq DESC"""
    return _ids(db, clause, git_dir, branch, limit)
