"""What is done about a finding between rounds. It goes into the finding's history, and changes no state."""

from ..base import limits
from ..errors import Refusal
from ..model.finding import Finding
from ..model.session import Session
from ..present import wording
from . import ledger
from .events import Apply, Aside, Ask, Hand, Save, Undo
from .proof import claims


def record(session: Session, event: Aside) -> None:
    match event:
        case Ask():
            check_question(event.question)
            limits.check_text("The answer", event.answer, limits.MESSAGE_CHARS)
            finding = ledger.known(session, event.finding)
            ledger.add_step(session, finding, "proposer", event.author, "asked", event.question)
            ledger.add_step(session, finding, "reviewer", event.reviewer, "answered", event.answer)
        case Apply():
            finding = to_apply(session, event.finding)
            finding.applied = event.edit
            ledger.add_step(session, finding, "proposer", event.author, "applied")
        case Undo():
            finding = to_undo(session, event.finding)
            finding.applied = None
            ledger.add_step(session, finding, "proposer", event.author, "undone")
        case Hand():
            limits.check_text("The instruction", event.instruction, limits.MESSAGE_CHARS)
            for finding in to_hand(session, list(event.findings)):
                ledger.add_step(session, finding, "proposer", event.author, "handed", event.instruction)
        case Save():
            ledger.add_step(session, to_save(session, event.finding), "proposer", event.author, "saved")


def check_question(question: str) -> None:
    limits.check_text("The question", question, limits.MESSAGE_CHARS)
    if not question.strip():
        raise Refusal("bad_input", "The question is empty. Say what you want to know.")


def to_apply(session: Session, finding_id: str) -> Finding:
    finding = ledger.known(session, finding_id)
    if obstacle := wording.why_not_apply(finding):
        raise Refusal("bad_input", obstacle)
    return finding


def to_undo(session: Session, finding_id: str) -> Finding:
    finding = ledger.known(session, finding_id)
    if finding.applied is None:
        raise Refusal("bad_input", f"The replacement of {finding.id} is not applied, so there is nothing to undo.")
    return finding


def to_save(session: Session, finding_id: str) -> Finding:
    finding = ledger.known(session, finding_id)
    if obstacle := claims.why_not_save(session, finding):
        raise Refusal("bad_input", obstacle)
    return finding


def to_hand(session: Session, finding_ids: list[str]) -> list[Finding]:
    chosen = {finding.id: finding for finding in (ledger.known(session, id) for id in finding_ids)}
    if not chosen:
        raise Refusal("bad_input", "Name at least one finding, as in --only F1,F3.")
    for finding in chosen.values():
        if finding.state != "open":
            raise Refusal("bad_input", f"{finding.id} is already {finding.state}. Name only open findings.")
    return list(chosen.values())
