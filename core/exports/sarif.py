"""SARIF 2.1.0, for code scanning tools. Every finding is a result, and a settled one says how it ended."""

from importlib.metadata import version
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from ..negotiation import wording
from ..negotiation.session import SEVERITIES, Finding, Session
from . import public_json

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"blocker": "error", "major": "error", "minor": "warning", "nit": "note"}


def log(session: Session) -> dict[str, Any]:
    rules = [{"id": name, "shortDescription": {"text": f"A review finding: {name}"}} for name in SEVERITIES]
    run = {
        "tool": {"driver": {"name": "review-negotiator", "version": version("review-negotiator"), "rules": rules}},
        "invocations": [{"executionSuccessful": session.last_message("reviewer") is not None}],
        "results": [_result(session, finding) for finding in session.findings],
        "properties": {
            "sessionId": session.session_id,
            "status": session.status,
            "verdict": wording.headline(session),
            "reviewer": session.reviewer,
            "flags": public_json.flag_list(session.flags),
            "skipped": public_json.skipped_list(session.snapshot.skipped),
        },
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _plain(text: str) -> str:
    """In a SARIF message, braces are placeholders and brackets are links."""
    return text.translate({ord("{"): "{{", ord("}"): "}}", ord("["): r"\[", ord("]"): r"\]"})


def _result(session: Session, finding: Finding) -> dict[str, Any]:
    ending, ruling = wording.ending(session, finding), session.decision(finding)
    result: dict[str, Any] = {
        "ruleId": finding.severity,
        "kind": "fail" if finding.state == "open" else "pass",
        "level": _LEVELS[finding.severity] if finding.state == "open" else "none",
        "message": {"text": _plain(f"{finding.title}\n\n{finding.body}\n\n({wording.evidence(finding)}; {ending})")},
        "locations": _locations(session, finding),
        "properties": {"id": finding.id, "state": finding.state, "evidence": finding.evidence},
    }
    if ruling and ruling.winner == "proposer":
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": ruling.reason}]
    return result


def _plan_in_repository(session: Session) -> str | None:
    if session.plan_path and PurePosixPath(session.plan_path).is_relative_to(session.repo_root):
        return str(PurePosixPath(session.plan_path).relative_to(session.repo_root))
    return None


def _locations(session: Session, finding: Finding) -> list[dict[str, Any]]:
    place = finding.place
    if place is None:
        return []
    name = place.file or _plan_in_repository(session)
    if not name or name.startswith("/") or ".." in PurePosixPath(name).parts:
        return []
    where: dict[str, Any] = {"artifactLocation": {"uri": quote(name), "uriBaseId": "%SRCROOT%"}}
    if place.line and place.side == "new":
        where["region"] = {"startLine": place.line}
    return [{"physicalLocation": where}]
