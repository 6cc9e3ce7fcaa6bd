"""The brief for an agent that answers a review."""

from ..negotiation.session import Session
from ..text import fenced
from . import guidance, reviewer


def instructions() -> str:
    return guidance("proposer")


def prompt(session: Session, material: reviewer.Material) -> str:
    last = (
        " It is the last, so a person decides what stays in dispute." if session.round + 1 >= session.max_rounds else ""
    )
    parts = [
        "# Answer the review",
        f"The repository is {session.repo_root}. Your answer opens round {session.round + 1}.{last}",
        reviewer.work(session, material),
        "## The ledger of findings",
        *map(reviewer.entry, session.findings),
    ]
    for title, message in (
        ("The case for the work", session.messages[0]),
        ("The reviewer's position", session.messages[-1]),
    ):
        parts += [f"## {title}", fenced(message.body)] if message.body.strip() else []
    return "\n\n".join(parts)
