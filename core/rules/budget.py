"""A session's token budget: when it is spent, and who may change it.

An agent reports its tokens only when its call ends. So a budget stops the next call, and never one that has begun.
"""

import math

from ..errors import Refusal
from ..model.finding import PERSON
from ..model.session import Session
from ..model.turn import OVER_BUDGET, Usage
from . import authority

_ROUNDED_TO = 10_000


def budget_to_suggest(budget: int | None, used: Usage) -> int | None:
    """Return a higher budget if this one is spent, and otherwise None. Cached tokens count like any others."""
    if not budget or used.total < budget:
        return None
    return math.ceil(2 * used.total / _ROUNDED_TO) * _ROUNDED_TO


def require_left(session: Session, budget: int | None, used: Usage) -> None:
    """Refuse another call if the session has used this budget."""
    suggested = budget_to_suggest(budget, used)
    if suggested is None:
        return
    raise Refusal(
        OVER_BUDGET,
        f"Session {session.session_id} has used {used.total:,} tokens and its budget is {budget:,}, so it starts no "
        f"more calls. A person can raise that with `negotiator extend {session.session_id} --token-budget {suggested}` "
        "(0 is no limit). Then try again.",
        session.status,
    )


def choose(standing: int | None, asked: int | None, author: str) -> int | None:
    """Return the budget that follows when this author asks for one. An agent may only lower the standing budget.

    None means that nobody has chosen one, and 0 that a person has chosen to have no limit.
    """
    if asked is None:
        return standing
    if author == PERSON:
        return asked
    if standing and (asked == 0 or asked > standing):
        how = "by running this in a terminal of their own"
        authority.require_a_person(author, f"raise or lift the budget of {standing:,} tokens", how)
    return asked or standing
