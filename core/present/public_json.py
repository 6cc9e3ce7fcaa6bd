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
from ..model.spec import Requirement
from ..model.turn import Turn, Usage
from ..rules import checklist, comparisons, flags, proof_state
from ..rules.flags import Flag
from . import cost, wording

Json = dict[str, Any]

_RESPONSE = ("finding", "disposition", "note")
_READING = ("reviewer", "part", "verdict", "summary", "model", "seconds")
_RUN = ("round", "result", "command", "on_edits", "exit_code", "output", "reason", "seconds")
_COMPARED_RUN = ("round", "exit_code", "output", "reason", "seconds")
_ERROR = ("code", "message", "raw_answer")


def _fields(record: BaseModel | Skipped, *names: str) -> Json:
    return {name: to_jsonable_python(getattr(record, name)) for name in names}


def _fields_if_any(record: BaseModel | None, *names: str) -> Json | None:
    return None if record is None else _fields(record, *names)


def session(record: Session, latest_turn: Turn | None, usage: Usage) -> Json:
    return {
        **_fields(record, "session_id", "kind", "repo_root", "branch", "base_ref", "plan_path", "exclude", "mode"),
        "status": record.status.value,
        "outcome": record.final_status and record.final_status.value,
        **_fields(record, "round", "max_rounds", "reviewer", "focus"),
        **source(record, record.snapshot),
        "reviewers": record.reviewers,
        "messages": [_message(message) for message in record.messages],
        "findings": [_finding(record, finding) for finding in record.findings],
        "spec": spec(record),
        "requirements": requirement_list(record),
        "guide": guide(record),
        "flags": flag_list(flags.raised_flags(record)),
        "decisions": [_decision(finding, decision) for finding, decision in record.decisions],
        "tests": _tests(record),
        "settled": record.was_settled_in(record.round),
        "superseded": record.is_superseded,
        "remembered": len(record.precedents),
        "base_commit": record.snapshot.base_commit,
        "skipped": skipped_list(record.snapshot.skipped),
        "stalled": flags.is_stalled(record),
        "notices": wording.notices(record),
        "turn": _turn(latest_turn) if latest_turn else None,
        "usage": cost.as_json(usage),
        "token_budget": record.choice.token_budget or None,
        "stale": None,  # `compared` fills this in, since it takes a look at the files
    }


def spec(subject: Subject) -> Json | None:
    return _fields_if_any(subject.spec, "kind", "name")


def requirement_list(record: Session) -> list[Json]:
    return [_requirement(record, requirement) for requirement in record.requirements]


def _requirement(record: Session, requirement: Requirement) -> Json:
    place, finding = requirement.place, checklist.finding_for(record, requirement)
    return {
        **_fields(requirement, "quote", "state"),
        "file": place.file if place else None,
        "line": place.line if place else None,
        "note": requirement.note,
        "in_spec": requirement.is_in_the_spec,
        "finding": finding.id if finding else None,
    }


def guide(record: Session) -> list[Json]:
    return [_fields(group, "title", "why", "risk", "files") for group in record.guide.in_reading_order]


def question(record: Session, turn: Turn) -> Json:
    assert isinstance(turn.job, QuestionJob)
    return {
        "session_id": record.session_id,
        "status": record.status,
        **_fields(turn.job, "finding", "question", "reviewer", "answer"),
        "place": _fields_if_any(turn.job.place, "file", "line"),
        "state": turn.state,
        "error": _fields_if_any(turn.error, *_ERROR),
        "usage": cost.as_json(turn.usage),
    }


def deferral(record: Session, finding: Finding) -> Json:
    decision = record.decision(finding)
    assert decision
    return {
        **_fields(record, "session_id", "repo_root", "branch"),
        **_finding(record, finding),
        "reason": decision.note,
        **_fields(decision, "at"),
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
        "error": _fields_if_any(turn.error, *_ERROR),
    }


def _tests(record: Session) -> Json | None:
    latest = proof_state.latest_tests(record)
    if latest is None:
        return None
    runs = [_fields(run, *_RUN) for run in record.test_runs]
    return {"state": latest.result, **_fields(latest, "round", "command", "reason", "on_base"), "runs": runs}


def _proof(record: Session, finding: Finding) -> Json | None:
    proof = proof_state.latest_proof(record, finding)
    if proof is None:
        return None
    runs = [_fields(run, *_RUN) for run in finding.runs]
    compared = comparisons.current(record, finding)
    return {
        "state": proof.state,
        "round": proof.run.round,
        "reason": proof.reason,
        "on_base": comparisons.result(record, finding, "on_base"),
        "with_replacement": comparisons.result(record, finding, "with_replacement"),
        "runs": runs,
        "base_run": _fields_if_any(compared.get("on_base"), *_COMPARED_RUN),
        "replacement_run": _fields_if_any(compared.get("with_replacement"), *_COMPARED_RUN),
    }


def edit(change: LineEdit) -> Json:
    return _fields(change, "file", "line", "before", "after")


def drafted(draft: Draft | None) -> list[Json]:
    return [_fields(response, *_RESPONSE) for response in draft.responses.values()] if draft else []


def source(subject: Subject, snapshot: Snapshot) -> Json:
    return {
        "source": subject.source.kind,
        "paths": subject.paths,
        "head_commit": snapshot.head,
        "pull_request": _fields_if_any(subject.pull_request, "host", "repository", "number", "url"),
    }


def compared(record: Json, changed: Sequence[str], caveats: list[str]) -> Json:
    """Add to a session object the result of comparing the files with those that were accepted."""
    return record | {"stale": list(changed) or None, "notices": caveats + record["notices"]}


def flag_list(raised: Iterable[Flag]) -> list[Json]:
    return [_fields(flag, "code", "round", "finding", "message") for flag in raised]


def skipped_list(skipped: Iterable[Skipped]) -> list[Json]:
    """List skipped files. A folder that stands for many files also has their number."""
    return [_fields(entry, "path", "reason") | ({"files": entry.files} if entry.files > 1 else {}) for entry in skipped]


def file_list(files: Iterable[FileChange]) -> list[Json]:
    names = ("path", "old_path", "status", "additions", "deletions")
    return [{name: getattr(file, name) for name in names} for file in files]


def part_list(parts: Iterable[Part]) -> list[Json]:
    return [{"part": number, "files": [piece.path for piece in part]} for number, part in enumerate(parts, 1)]


def _message(message: Message) -> Json:
    return {
        **_fields(message, "role", "round", "body", "author", "at", "disposition"),
        "responses": [_fields(response, *_RESPONSE) for response in message.responses],
        **_fields(message, "verdict", "model", "seconds", "tree_moved"),
        "readings": [_fields(reading, *_READING) for reading in message.readings],
    }


def _finding(record: Session, finding: Finding) -> Json:
    history = [step for step in finding.history if not isinstance(step, Decision) or step.in_public_history]
    return {
        **_fields(finding, "id", "round", "state", "severity", "title", "body", "file", "line"),
        **_fields(finding, "quote", "suggestion", "evidence", "replacement"),
        "reproduction": finding.reproduction.model_dump() if finding.reproduction else None,
        "proof": _proof(record, finding),
        **_fields(finding, "why_no_reproduction", "raised_by", "same_place"),
        "inherited_from": _fields_if_any(finding.inherited_from, "session_id", "finding"),
        "taken_over_by": _fields_if_any(finding.taken_over_by, "session_id", "finding"),
        "waived": record.waiver(finding),
        "blocks": record.is_blocked_by(finding),
        "history": [_fields(step, "round", "role", "action", "note", "author") for step in history],
        "current": _fields_if_any(finding.place, "file", "line", "side", "outdated"),
    }


def _decision(finding: Finding, decision: Decision) -> Json:
    when_and_who = _fields(decision, "round", "at", "author")
    return {"finding": finding.id, "for": decision.role, "reason": decision.note, **when_and_who}


def _turn(turn: Turn) -> Json:
    return {
        **_fields(turn, "id", "role", "round", "agent", "model", "effort", "timeout", "auto", "state", "pid"),
        "readings": [_fields(reading, "reviewer", "part", "state") for reading in turn.readings],
        "error": _fields_if_any(turn.error, *_ERROR),
        "usage": cost.as_json(turn.usage),
        **_fields(turn, "started_at", "ended_at"),
    }
