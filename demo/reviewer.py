"""The scripted reviewer. It calls no model, but it does read the user's files and replies.

Run as a program, this module is the demo's worker: the usual worker, with the scripted reviewer as its only agent.
"""

import asyncio
import re
from pathlib import Path

import aiofiles

from ..core import worker
from ..core.agents.config_files import Locate
from ..core.agents.protocol import Check, Host, Request
from ..core.model.answer import Answer, Ruling
from ..core.model.finding import SCRIPTED, Finding
from ..core.model.session import Session
from ..core.present import wording
from ..core.rules import proof_state
from ..core.store.database import Store
from ..core.usecases import queries
from .story import CLIENT, FINDING_SCRIPTS, HINT, PLAN, STEPS
from .unconfined import Unconfined

_PACE_SECONDS = 0.3
_QUESTION = re.compile(r"# Answer a question on (F\d+)")


class ScriptedReviewer:
    """An `Agent` that has no program, settings or login."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def run(self, request: Request, host: Host) -> str:
        """Answer a question, a consensus prompt or a review prompt, at a pace that the user can follow."""
        host.step("note", "A scripted reviewer: no model is called.")
        if question := _QUESTION.match(request.prompt):
            await asyncio.sleep(_PACE_SECONDS)
            return _answer_question(finding_id=question[1])
        if request.schema is None:  # a consensus run asks for a document, whereas a review asks for JSON
            await asyncio.sleep(_PACE_SECONDS)
            host.step("command", f"read {CLIENT}")
            await asyncio.sleep(_PACE_SECONDS)
            return PLAN

        session = queries.find(self._store, None, request.project).session
        for kind, text in STEPS if session.round == 1 else STEPS[1:3]:
            await asyncio.sleep(_PACE_SECONDS)
            host.step(kind, text)
        answer = _first_review() if session.round == 1 else await _later_review(session)
        return answer.model_dump_json()

    async def check(self, folder: Path, model: str | None = None) -> list[Check]:
        return []

    def denied_files(self, root: Path, locate: Locate) -> list[str]:
        return []

    def login_files(self) -> dict[str, object]:
        return {}

    def default_effort(self) -> None:
        return None


def _answer_question(finding_id: str) -> str:
    script = FINDING_SCRIPTS.get(finding_id)
    if script and (script.answer or script.why_it_blocks):
        return f"I follow a script, whatever you ask. {script.answer or script.why_it_blocks}"
    return "I follow a script, and it ends here."


def _first_review() -> Answer:
    summary = "Retrying is the right idea, but it can repeat a charge, and it breaks the timeout that it promises."
    findings = [script.finding for script in FINDING_SCRIPTS.values()]
    return Answer(verdict="request_changes", summary=f"{summary}\n\n{HINT}", findings=findings)


async def _later_review(session: Session) -> Answer:
    """Rule on each finding that is due, and approve unless a blocking one is upheld."""
    due = [finding for finding in session.unwaived_findings if finding in session.findings_to_rule_on]
    rulings = [await _rule_on(session, finding) for finding in due]
    upheld = {ruling.finding for ruling in rulings if ruling.ruling == "upheld"}
    blockers = [finding for finding in session.blockers if finding.id in upheld]
    if blockers:
        summary = "I can't approve this yet."
        for finding in blockers:
            reason = finding.title if finding.is_comment else FINDING_SCRIPTS[finding.id].why_it_blocks
            summary += f" {finding.id} stands. {reason}"
        return Answer(verdict="request_changes", summary=summary, rulings=rulings)

    waivers = wording.waivers(session)
    summary = f"Nothing blocks it, with {waivers}." if waivers else "Nothing blocks it."
    if not any(finding.blocking for finding in session.waived_findings):
        summary = f"A charge is now sent once, and a call keeps to its timeout. {summary}"
    return Answer(verdict="approve", summary=summary, rulings=rulings)


async def _rule_on(session: Session, finding: Finding) -> Ruling:
    """Rule a finding resolved if its quoted line has changed. Otherwise uphold or withdraw it, as the script says."""
    async with aiofiles.open(Path(session.repo_root, finding.file or "")) as file:
        line_changed = (finding.quote or "") not in await file.read()
    unchanged = Ruling(finding=finding.id, ruling="upheld", reason="That line has not changed.")
    if finding.is_comment:
        resolved = Ruling(finding=finding.id, ruling="resolved", reason="That line has changed.")
        return resolved if line_changed else unchanged

    script = FINDING_SCRIPTS[finding.id]
    if script.finding.replacement and line_changed:
        reason = script.on_fix
        proof = proof_state.judged_proof(session, finding)
        if proof and proof.state == "fixed" and proof.run.round == session.round:
            reason += " Its reproduction now passes."
        return Ruling(finding=finding.id, ruling="resolved", reason=reason)
    pushed_back = finding.argument[-1].action == "pushback"
    if script.withdraws and (pushed_back or finding.evidence == "unverified"):
        return Ruling(finding=finding.id, ruling="withdrawn", reason=script.on_pushback)
    if pushed_back:
        return Ruling(finding=finding.id, ruling="upheld", reason=script.on_pushback)
    return unchanged


if __name__ == "__main__":
    reviewer = ScriptedReviewer(Store())  # a worker's environment names the store that started it
    worker.main({SCRIPTED: reviewer}, Unconfined())
