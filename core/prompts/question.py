"""The brief for a reviewer that is asked about one finding."""

from ..model.session import Session
from ..rules import guards
from . import guidance, proof, reviewer, rules, work
from .fitting import Part, Passage, fitted


def instructions() -> str:
    return guidance("question")


def prompt(session: Session, attachments: work.Attachments, finding_id: str, question: str) -> str:
    finding = guards.require_finding(session, finding_id)
    parts: list[Part] = [
        f"# Answer a question on {finding.id}\n\nThe repository is {attachments.folder}.",
        work.overview(session, attachments),
        rules.section(attachments.rules),
        *reviewer.ledger(session, about=finding),
        *proof.section(session),
    ]
    if (place := finding.place) and place.excerpt:
        numbered = [f"{number} {line}" for number, line in enumerate(place.excerpt, place.excerpt_start)]
        parts.append(Passage(f"## The lines around {finding.id}, as they were reviewed", numbered))
    parts.append(Passage(f"## The question on {finding.id}", [question]))
    return fitted(parts, attachments.record)
