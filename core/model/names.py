"""What authors and readings are called, in messages and on screen."""

from collections.abc import Sequence

from ..base import agent_table
from ..base.agent_table import Reviewer
from ..base.text import series
from .finding import PERSON, PROOF, SCRIPTED, TESTS, THREAD

_TITLES = {
    PERSON: "You",
    SCRIPTED: "Scripted reviewer",
    THREAD: "Replies on GitHub",
    TESTS: "Test run",
    PROOF: "Proof",
    **{agent.name: agent.title for agent in agent_table.AGENTS},
}


def title(author: str) -> str:
    """Return an author's name as people read it.

    >>> title("codex"), title("codex:gpt-5.5")
    ('Codex', 'Codex (gpt-5.5)')
    """
    agent, model = Reviewer.named(author)
    name = _TITLES.get(agent, agent.capitalize())
    return f"{name} ({model})" if model else name


def titles(authors: Sequence[str]) -> str:
    """Name several authors in one phrase.

    >>> titles(["codex"]), titles(["codex", "claude", "person"])
    ('Codex', 'Codex, Claude and You')
    """
    return series(map(title, authors))


def reading_title(reviewer: str, part: int, parts: int) -> str:
    """Name one reading by its reviewer and, if the patch has several parts, by its part."""
    if parts == 1:
        return title(reviewer)
    return f"{title(reviewer)} on part {part} of {parts}"
