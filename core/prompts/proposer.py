"""The brief for an agent that answers a review."""

from ..negotiation.session import Session
from . import guidance, reviewer, work
from .fitting import Passage, fitted


def instructions() -> str:
    return guidance("proposer")


def prompt(session: Session, attachments: work.Attachments) -> str:
    task = f"The repository is {attachments.folder}. Your answer opens round {session.round + 1}."
    if session.round + 1 >= session.max_rounds:
        task += " It is the last, so a person decides what stays in dispute."
    parts = [f"# Answer the review\n\n{task}", work.overview(session, attachments), *reviewer.ledger(session)]
    positions = {"The case for the work": session.messages[0], "The reviewer's position": session.current_review}
    for title, message in positions.items():
        if message and message.body.strip():
            parts.append(Passage(f"## {title}", [message.body]))
    return fitted(parts, attachments.record)
