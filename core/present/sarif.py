"""SARIF 2.1.0, as GitHub's code scanning takes it.

It makes an alert of every result, whatever its kind or suppressions, and refuses a log in which one has no location.
So only what stands is a result, and what is settled is in the run's properties.
"""

import hashlib
from importlib.metadata import version
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from ..base.text import count, inert
from ..diff.changes import PLAN_NAME, FileChange
from ..model.finding import SEVERITIES, Finding
from ..model.session import Session
from ..model.source import files_in
from ..rules.proof import states
from . import proof_wording, public_json, wording
from .public_json import Json
from .standing import Standing

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"blocker": "error", "major": "error", "minor": "warning", "nit": "note"}


def log(standing: Standing, changed: list[FileChange]) -> Json:
    session = standing.session
    first_file = _plan_file(session) if session.kind == "plan" else _first_file(changed)
    results = [_result(session, finding, first_file) for finding in session.findings]
    rules = [_rule(severity) for severity in SEVERITIES]
    run = {
        "tool": {"driver": {"name": "review-negotiator", "version": version("review-negotiator"), "rules": rules}},
        "invocations": [_invocation(standing)],
        "results": [result for result in results if _stands(result)],
        "properties": {
            "sessionId": session.session_id,
            "status": session.status,
            "verdict": standing.headline,
            "reviewer": session.reviewer,
            "reviewers": session.reviewers,
            "flags": public_json.flag_list(session.flags),
            "tests": tests.result if (tests := states.tests_as_judged(session)) else None,
            "skipped": public_json.skipped_list(session.snapshot.skipped),
            "stale": list(standing.changed) or None,
            "settled": [result for result in results if not _stands(result)],
        },
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _stands(result: Json) -> bool:
    return result["kind"] == "fail" and "suppressions" not in result


def _rule(severity: str) -> Json:
    return {
        "id": severity,
        "shortDescription": {"text": f"A review finding: {severity}"},
        "fullDescription": {"text": f"A reviewer raised this finding as {severity}, and it has not been settled."},
        "help": {"text": "Fix it or push back, with `negotiator reply`. `negotiator show` has the argument so far."},
        "defaultConfiguration": {"level": _LEVELS[severity]},
    }


def _invocation(standing: Standing) -> Json:
    """Without a verdict that holds, a run is not successful, so that its lack of results clears nothing."""
    session = standing.session
    notes = [("warning" if standing.holds else "error", text) for text in standing.caveats]
    notes += [("warning", text) for text in wording.warnings(session)]
    if skipped := session.snapshot.skipped:
        notes.append(("warning", f"{count(files_in(skipped), 'file')} skipped, and not reviewed."))
    invocation: Json = {"executionSuccessful": standing.holds}
    if notes:
        invocation["toolExecutionNotifications"] = [{"level": level, "message": _message(it)} for level, it in notes]
    return invocation


def _message(text: str) -> Json:
    """In a SARIF message, braces are placeholders and brackets are links."""
    return {"text": inert(text).translate({ord("{"): "{{", ord("}"): "}}", ord("["): r"\[", ord("]"): r"\]"})}


def _result(session: Session, finding: Finding, first_file: str) -> Json:
    place, ruling = finding.place, session.decision(finding)
    file = _own_file(session, finding)
    line = place.line if file and place and place.side == "new" else None
    evidence = filter(None, [wording.evidence(finding), proof_wording.as_judged(session, finding)])
    facts = [*evidence, wording.ending(session, finding)]
    if not line:  # it is put on a first line that it is not about
        facts.append(f"about {wording.location(finding) or 'the work as a whole'}")
    suggestion = finding.suggestion and f"Suggestion:\n{finding.suggestion}"
    paragraphs = filter(None, [finding.title, finding.body, suggestion, f"({'; '.join(facts)})"])
    where = {
        "artifactLocation": {"uri": quote(file or first_file, errors="replace"), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": max(1, line or 1)},
    }
    result: dict[str, Any] = {
        "ruleId": finding.severity,
        "kind": "fail" if finding.state == "open" else "pass",
        "level": _LEVELS[finding.severity] if finding.state == "open" else "none",
        "message": _message("\n\n".join(paragraphs)),
        "locations": [{"physicalLocation": where}],
        "partialFingerprints": {"primaryLocationLineHash": _fingerprint(finding)},
        "properties": {
            "id": finding.id,
            "state": finding.state,
            "evidence": finding.evidence,
            "raisedBy": finding.raised_by,
        },
    }
    if proof := states.as_judged(session, finding):
        result["properties"]["proof"] = proof.state
    if waiver := session.waiver(finding):
        result["properties"]["waived"] = waiver
    if ruling and ruling.winner == "proposer":
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": ruling.reason}]
    return result


def _fingerprint(finding: Finding) -> str:
    """Without one, GitHub tells alerts apart by their line, and findings that share a line would become one."""
    identity = ascii((finding.file, finding.line, finding.quote, finding.title, finding.body))
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


def _first_file(changed: list[FileChange]) -> str:
    """Where a finding that has no file of its own is shown."""
    kept = [file for file in changed if file.status != "deleted"]
    return next((file.path for file in kept + changed), ".")


def _plan_file(session: Session) -> str:
    path = PurePosixPath(session.plan_path or PLAN_NAME)
    return str(path.relative_to(session.repo_root)) if path.is_relative_to(session.repo_root) else path.name


def _own_file(session: Session, finding: Finding) -> str | None:
    if finding.place is None:
        return None
    name = finding.place.file
    if not name:
        return _plan_file(session) if session.kind == "plan" else None
    return None if name.startswith("/") or ".." in PurePosixPath(name).parts else name
