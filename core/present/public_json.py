"""The JSON of `--json` and the MCP tools. A field is public only if it is listed here, and then it stays so."""

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ..diff.changes import FileChange
from ..model.draft import Draft
from ..model.finding import Decision, Finding, LineEdit
from ..model.job import ProveJob, QuestionJob
from ..model.round import Message
from ..model.session import Session
from ..model.source import Part, Skipped, Snapshot, Subject
from ..model.turn import Turn, Usage
from ..rules import flags, proof_state
from ..rules.flags import Flag
from . import wording

Json = dict[str, Any]

_MESSAGE = ("role", "round", "body", "author", "at", "disposition")
_REVIEW = ("verdict", "model", "seconds", "tree_moved")
_RESPONSE = ("finding", "disposition", "note")
_FINDING = ("id", "round", "state", "severity", "title", "body", "file", "line", "quote", "suggestion", "evidence")
_READING = ("reviewer", "part", "verdict", "summary", "model", "seconds")
_STEP = ("round", "role", "action", "note", "author")
_PLACE = ("file", "line", "side", "outdated")
_FLAG = ("code", "round", "finding", "message")
_QUESTION = ("finding", "question", "reviewer", "answer")
_EDIT = ("file", "line", "before", "after")
_RUN = ("round", "result", "command", "on_edits", "exit_code", "output", "reason", "seconds")
_SKIPPED = ("path", "reason")
_TURN = ("agent", "model", "effort", "timeout", "auto", "state", "pid")
_TURN_READING = ("reviewer", "part", "state")
_TURN_TIMES = ("started_at", "ended_at")
_TURN_ERROR = ("code", "message", "raw_answer")
_USAGE = ("input_tokens", "cached_input_tokens", "output_tokens")
_PULL_REQUEST = ("host", "repository", "number", "url")
_FILE = ("path", "old_path", "status", "additions", "deletions")


def _fields(record: BaseModel, names: Iterable[str]) -> Json:
    return {name: to_jsonable_python(getattr(record, name)) for name in names}


def session(record: Session, latest_turn: Turn | None, usage: Usage) -> Json:
    return {
        **_fields(record, ("session_id", "kind", "repo_root", "branch", "base_ref", "plan_path", "exclude", "mode")),
        "status": record.status.value,
        "outcome": record.final_status and record.final_status.value,
        **_fields(record, ("round", "max_rounds", "reviewer", "focus")),
        **source(record, record.snapshot),
        "reviewers": record.reviewers,
        "messages": [_message(message) for message in record.messages],
        "findings": [_finding(record, finding) for finding in record.findings],
        "flags": flag_list(flags.raised_flags(record)),
        "decisions": [_decision(finding, decision) for finding, decision in record.decisions],
        "tests": _tests(record),
        "settled": record.was_settled_in(record.round),
        "remembered": len(record.precedents),
        "base_commit": record.snapshot.base_commit,
        "skipped": skipped_list(record.snapshot.skipped),
        "stalled": flags.is_stalled(record),
        "notices": wording.notices(record),
        "turn": _turn(latest_turn) if latest_turn else None,
        "usage": _fields(usage, _USAGE),
        "stale": None,  # `compared` fills this in, since it takes a look at the files
    }


def question(record: Session, turn: Turn) -> Json:
    assert isinstance(turn.job, QuestionJob)
    return {
        "session_id": record.session_id,
        "status": record.status,
        **_fields(turn.job, _QUESTION),
        "state": turn.state,
        "error": _fields(turn.error, _TURN_ERROR) if turn.error else None,
        "usage": _fields(turn.usage, _USAGE),
    }


def proof_run(record: Session, turn: Turn, all_passed: bool) -> Json:
    assert isinstance(turn.job, ProveJob)
    return {
        "session_id": record.session_id,
        "status": record.status,
        "passed": all_passed,
        "findings": [_finding(record, finding) for finding in turn.job.findings_run(record)],
        "tests": _tests(record) if turn.job.ran_the_tests else None,
        "state": turn.state,
        "error": _fields(turn.error, _TURN_ERROR) if turn.error else None,
    }


def _tests(record: Session) -> Json | None:
    latest = proof_state.latest_tests(record)
    if latest is None:
        return None
    runs = [_fields(run, _RUN) for run in record.test_runs]
    return {"state": latest.result, **_fields(latest, ("round", "command", "reason", "on_base")), "runs": runs}


def _proof(record: Session, finding: Finding) -> Json | None:
    proof = proof_state.latest_proof(record, finding)
    if proof is None:
        return None
    runs = [_fields(run, _RUN) for run in finding.runs]
    return {"state": proof.state, "round": proof.run.round, "reason": proof.reason, "runs": runs}


def edit(change: LineEdit) -> Json:
    return _fields(change, _EDIT)


def drafted(draft: Draft | None) -> list[Json]:
    return [_fields(response, _RESPONSE) for response in draft.responses.values()] if draft else []


def source(subject: Subject, snapshot: Snapshot) -> Json:
    return {
        "source": subject.source.kind,
        "paths": subject.paths,
        "head_commit": snapshot.head,
        "pull_request": _fields(subject.pull_request, _PULL_REQUEST) if subject.pull_request else None,
    }


def compared(record: Json, changed: Sequence[str], caveats: list[str]) -> Json:
    """Add to a session object the result of comparing the files with those that were accepted."""
    return record | {"stale": list(changed) or None, "notices": caveats + record["notices"]}


def flag_list(raised: Iterable[Flag]) -> list[Json]:
    return [_fields(flag, _FLAG) for flag in raised]


def skipped_list(skipped: Iterable[Skipped]) -> list[Json]:
    """List skipped files. A folder that stands for many files also has their number."""
    return [_fields(entry, _SKIPPED) | ({"files": entry.files} if entry.files > 1 else {}) for entry in skipped]


def file_list(files: Iterable[FileChange]) -> list[Json]:
    return [{name: getattr(file, name) for name in _FILE} for file in files]


def part_list(parts: Iterable[Part]) -> list[Json]:
    return [{"part": number, "files": [piece.path for piece in part]} for number, part in enumerate(parts, 1)]


def _message(message: Message) -> Json:
    return {
        **_fields(message, _MESSAGE),
        "responses": [_fields(response, _RESPONSE) for response in message.responses],
        **_fields(message, _REVIEW),
        "readings": [_fields(reading, _READING) for reading in message.readings],
    }


def _finding(record: Session, finding: Finding) -> Json:
    history = [step for step in finding.history if not isinstance(step, Decision) or step.in_public_history]
    return {
        **_fields(finding, _FINDING),
        "replacement": finding.replacement,
        "reproduction": finding.reproduction.model_dump() if finding.reproduction else None,
        "proof": _proof(record, finding),
        "raised_by": finding.raised_by,
        "same_place": finding.same_place,
        "waived": record.waiver(finding),
        "history": [_fields(step, _STEP) for step in history],
        "current": _fields(finding.place, _PLACE) if finding.place else None,
    }


def _decision(finding: Finding, decision: Decision) -> Json:
    return {
        "finding": finding.id,
        "for": decision.role,
        "reason": decision.note,
        **_fields(decision, ("round", "at", "author")),
    }


def _turn(turn: Turn) -> Json:
    return {
        "id": turn.id,
        "role": turn.role,
        "round": turn.round,
        **_fields(turn, _TURN),
        "readings": [_fields(run, _TURN_READING) for run in turn.readings],
        "error": _fields(turn.error, _TURN_ERROR) if turn.error else None,
        "usage": _fields(turn.usage, _USAGE),
        **_fields(turn, _TURN_TIMES),
    }
