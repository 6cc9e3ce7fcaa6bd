"""Write a session as SARIF 2.1.0, for GitHub's code scanning.

GitHub raises an alert for every result, even a suppressed one, so only findings that still stand are
results, and settled findings go in the run's properties. GitHub also rejects a log in which a result
has no location, so a finding without a file is put on the first changed file.
"""

import hashlib
from importlib.metadata import version
from pathlib import PurePosixPath
from urllib.parse import quote

from ..base.text import inert
from ..diff.changes import PLAN_NAME, FileChange
from ..model.finding import SEVERITIES, Finding
from ..model.session import Session
from ..rules import comparisons, proof_state
from ..rules.flags import raised_flags
from . import proof_wording, public_json, source_wording, wording
from .public_json import Json
from .standing import Standing

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"blocker": "error", "major": "error", "minor": "warning", "nit": "note"}
# In a SARIF message, braces are placeholders and brackets are links.
_ESCAPES = str.maketrans({"{": "{{", "}": "}}", "[": r"\[", "]": r"\]"})


def log(standing: Standing, changed: list[FileChange]) -> Json:
    session = standing.session
    first_file = _plan_file(session) if session.kind == "plan" else _first_file(changed)
    results = {finding.id: _result(session, finding, first_file) for finding in session.findings}
    alerts = [results.pop(finding.id) for finding in session.unwaived_findings]
    tests = proof_state.judged_tests(session)
    rules = [_rule(severity) for severity in SEVERITIES]
    run = {
        "tool": {"driver": {"name": "review-negotiator", "version": version("review-negotiator"), "rules": rules}},
        "invocations": [_invocation(standing)],
        "results": alerts,
        "properties": {
            "sessionId": session.session_id,
            "status": session.status,
            "verdict": standing.headline,
            "reviewer": session.reviewer,
            "reviewers": session.reviewers,
            "flags": public_json.flag_list(raised_flags(session)),
            "spec": public_json.spec(session),
            "requirements": public_json.requirement_list(session),
            "tests": tests.result if tests else None,
            "skipped": public_json.skipped_list(session.snapshot.skipped),
            "stale": list(standing.changed) or None,
            "settled": list(results.values()),
        },
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(severity: str) -> Json:
    return {
        "id": severity,
        "shortDescription": {"text": f"A review finding: {severity}"},
        "fullDescription": {"text": f"A reviewer raised this finding as {severity}, and it has not been settled."},
        "help": {"text": "Fix it or push back, with `negotiator reply`. `negotiator show` has the argument so far."},
        "defaultConfiguration": {"level": _LEVELS[severity]},
    }


def _invocation(standing: Standing) -> Json:
    """Report a run without a current verdict as failed, so that its lack of results clears no alerts."""
    session = standing.session
    notes = [("warning" if standing.is_current else "error", text) for text in standing.caveats]
    notes += [("warning", text) for text in wording.warnings(session)]
    if skipped := session.snapshot.skipped:
        notes.append(("warning", f"{source_wording.skipped_total(skipped)}."))
    invocation: Json = {"executionSuccessful": standing.is_current}
    if notes:
        notifications = [{"level": level, "message": _message(text)} for level, text in notes]
        invocation["toolExecutionNotifications"] = notifications
    return invocation


def _message(text: str) -> Json:
    return {"text": inert(text).translate(_ESCAPES)}


def _result(session: Session, finding: Finding, first_file: str) -> Json:
    place, decision = finding.place, session.decision(finding)
    file = _own_file(session, finding)
    line = place.line if file and place and place.side == "new" else None
    where = {
        "artifactLocation": {"uri": quote(file or first_file, errors="replace"), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": max(1, line or 1)},
    }
    result: Json = {
        "ruleId": finding.severity,
        "kind": "fail" if finding.state == "open" else "pass",
        "level": _LEVELS[finding.severity] if finding.state == "open" else "none",
        "message": _message(_description(session, finding, has_line=bool(line))),
        "locations": [{"physicalLocation": where}],
        "partialFingerprints": {"primaryLocationLineHash": _fingerprint(finding)},
        "properties": {
            "id": finding.id,
            "state": finding.state,
            "evidence": finding.evidence,
            "raisedBy": finding.raised_by,
        },
    }
    if proof := proof_state.judged_proof(session, finding):
        result["properties"]["proof"] = proof.state
        result["properties"]["onBase"] = comparisons.result(session, finding, "on_base")
        result["properties"]["withReplacement"] = comparisons.result(session, finding, "with_replacement")
    if decision and session.waiver(finding):
        result["properties"]["waived"] = decision.action
        justification = decision.note or f"{wording.ruling(decision)}."
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": justification}]
    return result


def _description(session: Session, finding: Finding, has_line: bool) -> str:
    facts = [wording.evidence(finding), proof_wording.as_judged(session, finding), wording.ending(session, finding)]
    if not has_line:  # the alert is shown on line 1, so say what it is really about
        facts.append(f"about {wording.location(finding) or 'the work as a whole'}")
    paragraphs = [finding.title, finding.body]
    if finding.suggestion:
        paragraphs.append(f"Suggestion:\n{finding.suggestion}")
    paragraphs.append(proof_wording.why_no_reproduction(finding) or "")
    paragraphs.append(f"({'; '.join(filter(None, facts))})")
    return "\n\n".join(filter(None, paragraphs))


def _fingerprint(finding: Finding) -> str:
    """Hash a finding. Without a fingerprint, GitHub would merge findings that share a line."""
    identity = ascii((finding.file, finding.line, finding.quote, finding.title, finding.body))
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


def _first_file(changed: list[FileChange]) -> str:
    """Return the path on which to show findings that have no file of their own."""
    kept = [file for file in changed if file.status != "deleted"]
    return next((file.path for file in kept + changed), ".")


def _plan_file(session: Session) -> str:
    path = PurePosixPath(session.plan_path or PLAN_NAME)
    if path.is_relative_to(session.repo_root):
        return str(path.relative_to(session.repo_root))
    return path.name


def _own_file(session: Session, finding: Finding) -> str | None:
    """Return the finding's file, or None if it has none inside the repository."""
    if finding.place is None:
        return None
    name = finding.place.file
    if not name:
        return _plan_file(session) if session.kind == "plan" else None
    return None if name.startswith("/") or ".." in PurePosixPath(name).parts else name
