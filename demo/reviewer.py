"""The scripted reviewer: an agent adapter that calls no model, but does look at the files and the replies."""

import asyncio
import re
from pathlib import Path

import aiofiles

from ..core.agents.config_files import Locate
from ..core.agents.protocol import Check, Host, Request
from ..core.model.answer import Answer, Ruling
from ..core.model.finding import Finding
from ..core.model.session import Session
from ..core.present import wording
from ..core.rules.proof import states
from ..core.store.database import default_store
from ..core.usecases import queries
from .story import CLIENT, HINT, LATER_STEPS, PLAN, POINTS, STEPS

_PACE_SECONDS = 0.3
_QUESTION = re.compile(r"# Answer a question on (F\d+)")


async def run(request: Request, host: Host) -> str:
    host.step("note", "A scripted reviewer: no model is called.")
    if question := _QUESTION.match(request.prompt):
        await asyncio.sleep(_PACE_SECONDS)
        return _answer(question[1])
    if request.schema is None:  # a consensus asks for a document, and a review for JSON
        await asyncio.sleep(_PACE_SECONDS)
        host.step("command", f"read {CLIENT}")
        await asyncio.sleep(_PACE_SECONDS)
        return PLAN
    session = queries.find(default_store(), None, request.project).session
    for kind, text in STEPS if session.round == 1 else LATER_STEPS:
        await asyncio.sleep(_PACE_SECONDS)
        host.step(kind, text)
    answer = _first() if session.round == 1 else await _later(session)
    return answer.model_dump_json()


def _answer(finding_id: str) -> str:
    point = POINTS.get(finding_id)
    scripted = point and (point.answer or point.stakes)
    return f"I follow a script, whatever you ask. {scripted}" if scripted else "I follow a script, and it ends here."


def _first() -> Answer:
    summary = "Retrying is the right idea, but it can repeat a charge, and it breaks the timeout that it promises."
    findings = [point.finding for point in POINTS.values()]
    return Answer(verdict="request_changes", summary=f"{summary}\n\n{HINT}", findings=findings)


async def _later(session: Session) -> Answer:
    due = [finding for finding in session.unwaived_findings if finding in session.findings_to_rule_on]
    rulings = [await _rule(session, finding) for finding in due]
    upheld = {ruling.finding for ruling in rulings if ruling.ruling == "upheld"}
    standing = [finding for finding in session.blockers if finding.id in upheld]
    if not standing:
        is_all_fixed = not any(finding.blocking for finding in session.waived_findings)
        summary = "A charge is now sent once, and a call keeps to its timeout. " if is_all_fixed else ""
        summary += (
            f"Nothing blocks it, with {waived}." if (waived := wording.waivers(session)) else "Nothing blocks it."
        )
        return Answer(verdict="approve", summary=summary, rulings=rulings)
    points = " ".join(f"{it.id} stands. {it.title if it.is_comment else POINTS[it.id].stakes}" for it in standing)
    return Answer(verdict="request_changes", summary=f"I can't approve this yet. {points}", rulings=rulings)


async def _rule(session: Session, finding: Finding) -> Ruling:
    async with aiofiles.open(Path(session.repo_root, finding.file or "")) as file:
        gone = (finding.quote or "") not in await file.read()
    if finding.is_comment:
        reason = "That line has changed." if gone else "That line has not changed."
        return Ruling(finding=finding.id, ruling="resolved" if gone else "upheld", reason=reason)
    point, answer = POINTS[finding.id], finding.argument[-1].action
    if point.finding.replacement and gone:
        proof = states.as_judged(session, finding)
        has_passed = proof is not None and proof.state == "fixed" and proof.run.round == session.round
        reason = f"{point.resolved} Its reproduction now passes." if has_passed else point.resolved
        return Ruling(finding=finding.id, ruling="resolved", reason=reason)
    if point.yields and (answer == "pushback" or finding.evidence == "unverified"):
        return Ruling(finding=finding.id, ruling="withdrawn", reason=point.on_pushback)
    reason = point.on_pushback if answer == "pushback" else "That line has not changed."
    return Ruling(finding=finding.id, ruling="upheld", reason=reason)


async def check(folder: Path, model: str | None = None) -> list[Check]:
    return []


def denied_files(root: Path, locate: Locate) -> list[str]:
    return []


def login_files() -> dict[str, object]:
    return {}


def default_effort() -> None:
    return None
