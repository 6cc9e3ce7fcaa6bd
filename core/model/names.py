"""What authors and readings are called, in messages and on screen."""

from collections.abc import Sequence

from ..base import agent_table
from ..base.reviewers import Reviewer
from ..base.text import series
from .finding import PROOF, TESTS
from .session import PERSON, SCRIPTED, THREAD

_TITLES = {PERSON: "You", SCRIPTED: "Scripted reviewer", THREAD: "Replies on GitHub"}
_TITLES |= {TESTS: "Test run", PROOF: "Proof"}
_TITLES |= {agent.name: agent.title for agent in agent_table.AGENTS}


def of(author: str) -> str:
    """
    >>> of("codex"), of("codex:gpt-5.5")
    ('Codex', 'Codex (gpt-5.5)')
    """
    agent, model = Reviewer.named(author)
    title = _TITLES.get(agent, agent.capitalize())
    return f"{title} ({model})" if model else title


def listed(authors: Sequence[str]) -> str:
    """
    >>> listed(["codex"]), listed(["codex", "claude", "person"])
    ('Codex', 'Codex, Claude and You')
    """
    return series(map(of, authors))


def reading(reviewer: str, part: int, parts: int) -> str:
    return f"{of(reviewer)} on part {part} of {parts}" if parts > 1 else of(reviewer)
