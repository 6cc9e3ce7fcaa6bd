"""Converting a store of format 1 (release 0.1) or format 2 (release 0.2) to format 3.

This is the only code that reads those releases' documents. It works on plain JSON rather than on our models, so that
its documents stay in format 3 when the models change. It runs in the caller's transaction, so it happens whole or not
at all.

Release 0.2 kept a session of release 0.1 as it was until that session changed, and even then left some gaps. So each
document is converted by what it holds, not by the store's format.
"""

import json
import sqlite3
from typing import Any

from .schema import TABLES

Json = dict[str, Any]

_DECISIONS = ("overruled", "deferred", "reinstated")
_RESPONSES = ("fixed", "pushback")
_ARGUMENT = ("raised", "resolved", "withdrawn", "upheld", *_RESPONSES)
_KEPT_AS_THEY_ARE = (
    *("session_id", "mode", "max_rounds", "choice", "focus", "precedents", "team_test"),
    *("repo_root", "git_dir", "branch", "denied", "ignored_settings"),
)
_SKIP_KINDS = {  # by how the reason starts
    "looks like a secret": "secret",
    "larger than": "too_large",
    "edited, but marked skip-worktree": "kept_local",
    "a submodule with uncommitted edits": "dirty_submodule",
    "a nested repository": "nested_repository",
    "not a regular file": "not_a_file",
    "unreadable: ": "unreadable",
    "stored in Git LFS": "only_a_pointer",
    "it has a line of more than": "long_line",
}


class UnreadableRecord(Exception):
    """A stored session or turn is not as any release wrote it."""


def create_tables(db: sqlite3.Connection) -> None:
    for statement in TABLES.split(";\n"):  # `executescript` would commit
        db.execute(statement)


def to_format_3(db: sqlite3.Connection, old_format: int) -> None:
    """Rebuild the tables of sessions and turns with converted documents, and add the tables that are missing.

    Foreign keys must be off, or dropping the two tables would delete all that refers to them. Both gain a column that
    must be given, so a program of release 0.1 that is still running can no longer write to them.
    """
    sessions = db.execute(
        "SELECT seq, id, repo_root, git_dir, branch, status, urgency, digest, document FROM sessions ORDER BY seq"
    ).fetchall()
    turns = db.execute("SELECT seq, id, session_id, folder, state, document FROM turns").fetchall()
    db.execute("DROP TABLE sessions")
    db.execute("DROP TABLE turns")
    if old_format == 1:
        db.execute("ALTER TABLE snapshots ADD COLUMN digest TEXT")
    create_tables(db)

    verdicts = []
    for seq, id, *columns, document in sessions:
        try:
            old = json.loads(document)
            has_decisions = bool(old["decisions"])
            has_withdrawals = any(finding["state"] == "withdrawn" for finding in old["findings"])
            # This may say yes too often, which only costs a look at the session.
            has_objections = any(finding["state"] == "open" for finding in old["findings"])
            has_objections |= bool(old.get("kept_readings") or old.get("lapsed_objections"))
            session = convert_session(old)
        except (ValueError, LookupError, TypeError) as error:
            raise UnreadableRecord(f"session {id}") from error
        row = (seq, id, *columns, has_decisions, has_withdrawals, has_objections, json.dumps(session))
        db.execute("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        for round in session["rounds"]:
            for reading in round["readings"]:
                verdicts.append((reading["at"], seq, id, round["snapshot"]["digest"], session["mode"] == "advise"))
    if old_format == 1:  # it kept no order of verdicts, so their times have to do
        rows = [verdict[2:] for verdict in sorted(verdicts)]
        db.executemany("REPLACE INTO verdicts (session_id, digest, is_advice) VALUES (?, ?, ?)", rows)

    for seq, id, session_id, folder, state, document in turns:
        try:
            turn = _convert_turn(json.loads(document))
        except (ValueError, LookupError, TypeError) as error:
            raise UnreadableRecord(f"session {session_id}" if session_id else f"consensus run {id}") from error
        row = (seq, id, session_id, folder, turn["job"]["role"], state, json.dumps(turn))
        db.execute("INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def _convert_turn(turn: Json) -> Json:
    """Gather the parts of a turn's job, which were stored apart."""
    job = {name: turn.pop(name) for name in ("role", "session_id", "round", "result")} | turn.pop("task")
    if job["role"] == "prove":
        finding = job.pop("finding", None)
        job["findings"] = [finding] if finding else []
    turn.pop("format", None)
    return turn | {"job": job}


def convert_session(old: Json) -> Json:
    """Turn the parallel lists of messages, snapshots, runs and decisions into rounds and findings' histories."""
    messages = {(message["round"], message["role"]): message for message in old["messages"]}
    rounds = [_round(old, number, messages) for number in range(1, len(old["snapshots"]) + 1)]
    findings = {finding["id"]: _finding(finding, messages) for finding in old["findings"]}
    _move_responses_into_steps(old["messages"], findings)
    _move_decisions_into_steps(old["decisions"], findings)

    is_closed = old["status"] == "closed"
    last_status = old["status"]
    if is_closed:
        last_status = old["outcome"] or ("awaiting_proposer" if rounds[-1]["readings"] else "awaiting_reviewer")
    return {
        **{name: old[name] for name in _KEPT_AS_THEY_ARE if name in old},
        "round_cap": old["max_rounds"],
        "source": _source(old),
        # Who gave a glob was not recorded, so it counts as given by whoever started the session.
        "excluded_by": dict.fromkeys(old["exclude"], messages[1, "proposer"]["author"]),
        "rounds": rounds,
        "findings": list(findings.values()),
        "last_status": last_status,
        "is_closed": is_closed,
        "reviewers": old.get("panel") or [old["reviewer"]],
        "reviewed_manually": _was_reviewed_manually(old),
    }


def _was_reviewed_manually(old: Json) -> bool:
    """Tell whether the last review came from outside a turn, which left `panel` empty and recorded no duration."""
    reviews = [message for message in old["messages"] if message["role"] == "reviewer"]
    return not old.get("panel") and bool(reviews) and reviews[-1]["seconds"] is None


def _source(old: Json) -> Json:
    if old["kind"] == "plan":
        return {"kind": "plan", "path": old["plan_path"]}
    source = {name: old[name] for name in ("base_ref", "base_branch", "paths", "pull_request") if old.get(name)}
    return source | {"kind": old.get("code_source", "worktree")}


def _round(old: Json, number: int, messages: dict[tuple[int, str], Json]) -> Json:
    snapshot, proposal = old["snapshots"][number - 1], messages[number, "proposer"]
    for entry in snapshot["skipped"]:
        kinds = (kind for start, kind in _SKIP_KINDS.items() if entry["reason"].startswith(start))
        entry["kind"] = next(kinds, "other")

    pending = old.get("kept_readings", []) if number == len(old["snapshots"]) else []
    for entry in pending:
        entry["ruled"] = [_finding(finding, messages) for finding in entry["ruled"]]
        entry["raised"] = [_finding(finding, messages) for finding in entry["raised"]]
    lapsed = [finding for finding in old.get("lapsed_objections", []) if finding["history"][-1]["round"] == number]
    return {
        "number": number,
        "snapshot": snapshot,
        "proposal": {name: proposal[name] for name in ("body", "author", "at", "disposition")},
        "readings": _readings(messages.get((number, "reviewer"))),
        "pending_readings": pending,
        "lapsed_objections": [_finding(finding, messages) for finding in lapsed],
        "dropped_reviewers": [left["reviewer"] for left in old.get("departures", []) if left["round"] == number],
        "test_runs": [run for run in old.get("test_runs", []) if run["round"] == number],
    }


def _readings(review: Json | None) -> list[Json]:
    if review is None:
        return []
    if review.get("readings"):
        return list(review["readings"])
    # In release 0.1, a reviewer's message was its one reading.
    reading = {name: review[name] for name in ("verdict", "at", "model", "seconds", "tree_moved")}
    return [reading | {"reviewer": review["author"], "summary": review["body"]}]


def _finding(old: Json, messages: dict[tuple[int, str], Json]) -> Json:
    """Drop what now follows from the history, and give each step an author, which release 0.1 did not."""
    history = []
    for step in old["history"]:
        author = step.get("author") or messages[step["round"], step["role"]]["author"]
        history.append({"round": step["round"], "action": step["action"], "author": author, "note": step["note"]})
    return {name: value for name, value in old.items() if name not in ("round", "state")} | {"history": history}


def _move_responses_into_steps(messages: list[Json], findings: dict[str, Json]) -> None:
    """Complete the step of each response, which lacks only its order and its comments' ids."""
    for message in messages:
        for order, response in enumerate(message["responses"]):
            for step in findings[response["finding"]]["history"]:
                if step["round"] == message["round"] and step["action"] in _RESPONSES:
                    step.update(order=order, comment_ids=response.get("comment_ids", []))


def _move_decisions_into_steps(decisions: list[Json], findings: dict[str, Json]) -> None:
    """Complete the step of each decision of release 0.2. Those of release 0.1 had neither a step nor an author."""
    for order, decision in enumerate(decisions):
        history = findings[decision["finding"]]["history"]
        if decision.get("author"):
            # Only the steps that have been completed here have a time.
            index = [step["action"] in _DECISIONS and "at" not in step for step in history].index(True)
        else:
            index = _index_after_the_argument(history, decision["round"])
            action = "overruled" if decision["for"] == "proposer" else "reinstated"
            step = {"round": decision["round"], "action": action, "author": "person", "note": decision["reason"]}
            history.insert(index, step | {"in_public_history": False})
        history[index].update(
            order=order,
            at=decision["at"],
            severity=decision.get("severity", "blocker"),  # release 0.1 let no rise in severity end a decision
            outlasts_its_round=decision.get("lasting", False),
        )


def _index_after_the_argument(history: list[Json], round: int) -> int:
    """Return the position after a round's argument and its earlier decisions, before any step that came later."""
    earlier = (
        index
        for index, step in enumerate(history)
        if step["round"] <= round and (step["action"] in _ARGUMENT or "at" in step)
    )
    return max(earlier) + 1
