"""The brief for an agent that answers a review."""

from collections.abc import Sequence

from ..model.session import Session
from . import guidance, proof, reviewer, work
from .fitting import Passage, fitted


def instructions() -> str:
    return guidance("proposer")


def prompt(session: Session, attachments: work.Attachments, only: Sequence[str] = (), instruction: str = "") -> str:
    """`only` are the findings that a person has handed to it, if not all."""
    task = f"The repository is {attachments.folder}. {_task(session, only)}"
    parts = [f"# Answer the review\n\n{task}", work.overview(session, attachments), *reviewer.ledger(session)]
    parts += proof.section(session)
    positions = {"The case for the work": session.messages[0], "The reviewer's position": session.current_review}
    for title, message in positions.items():
        if message and message.body.strip():
            parts.append(Passage(f"## {title}", [message.body]))
    if instruction.strip():
        parts.append(Passage("## How the person wants it done", [instruction]))
    return fitted(parts, attachments.record)


def _task(session: Session, only: Sequence[str]) -> str:
    if only:
        return (
            f"A person has handed you these findings: {', '.join(only)}. Work on those and answer those, and no "
            "others. Your answers go into the person's draft."
        )
    task = f"Your answer opens round {session.round + 1}."
    if session.round + 1 >= session.max_rounds:
        task += " It is the last, so a person decides what stays in dispute."
    if waived := ", ".join(finding.id for finding in session.open_findings if session.waiver(finding)):
        task += f" A person has waived these findings, so leave them alone and give them no answer: {waived}."
    return task
