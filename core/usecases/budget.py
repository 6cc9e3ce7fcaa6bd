"""Giving a session its token budget, and refusing a call once that is spent.

A session keeps its budget, even one that came from the settings. So it does not depend on the environment of whoever
starts the next turn, which may be an agent's.
"""

from dataclasses import replace
from pathlib import Path

from .. import settings
from ..agents import installed
from ..errors import Refusal
from ..git.location import locate
from ..model.finding import PERSON
from ..model.session import Session
from ..model.source import Subject
from ..rules import budget, guards
from ..rules.events import SetBudget
from ..rules.transitions import Move
from ..store import sessions
from ..store.database import Store
from ..views import View
from . import queries
from .transactions import acting_on

_SESSIONS_SEARCHED = 20


def for_new_session(store: Store, subject: Subject, asked: int | None, author: str) -> int | None:
    """Return a new session's budget. An agent can't escape the budget of an unfinished review by starting another."""
    standing = _from_settings(author)
    if author != PERSON and (earlier := _unfinished_with_a_budget(store, subject)):
        require_left(earlier, None, author)
        standing = earlier.session.choice.token_budget
    return budget.choose(standing, asked, author)


def for_session(session: Session, asked: int | None, author: str) -> int | None:
    """Return the budget of a session's next call, or refuse one that this author may not ask for."""
    saved = session.choice.token_budget
    return budget.choose(_from_settings(author) if saved is None else saved, asked, author)


def _unfinished_with_a_budget(store: Store, subject: Subject) -> View | None:
    """Return the branch's latest review of this kind, if it has a budget and is neither accepted nor closed."""
    lineage = locate(Path(subject.repo_root)).lineage
    with store.reading() as db:
        ids = sessions.on_branch(db, subject.repo_root, lineage, None, _SESSIONS_SEARCHED)
        candidates = (sessions.load(db, id) for id in ids)
        latest = next((other for other in candidates if other.mode == "negotiate" and other.kind == subject.kind), None)
    if latest is None or not latest.choice.token_budget or latest.is_closed or latest.outcome().is_accepted:
        return None
    return queries.get(store, latest.session_id)


def change(store: Store, session_id: str, tokens: int) -> View:
    """Give a session another budget. A turn that is running keeps to it from its next call."""
    with acting_on(store, session_id) as view:
        guards.require_move(view.session, Move.EXTEND)
        return record(store, view, tokens, installed.caller())


def record(store: Store, view: View, asked: int | None, author: str) -> View:
    """Store the budget that was asked for or, if the session has none, that of the settings."""
    tokens = for_session(view.session, asked, author)
    if tokens is None or tokens == view.session.choice.token_budget:
        return view
    with store.writing() as db:
        return replace(view, session=sessions.apply(db, view.id, SetBudget(tokens)))


def require_left(view: View, asked: int | None, author: str) -> None:
    """Refuse if the session could start no call, with the budget that `record` would store."""
    budget.require_left(view.session, for_session(view.session, asked, author), view.usage)


def allow_call(store: Store, view: View, asked: int | None, author: str) -> None:
    """Refuse if the session's budget is spent, and otherwise store it for the worker to keep to."""
    require_left(view, asked, author)
    record(store, view, asked, author)


def _from_settings(author: str) -> int | None:
    try:
        budgets = [settings.load().token_budget]
        if author != PERSON:  # an agent can set a variable, so that may only lower what config.toml says
            budgets.append(settings.from_file().token_budget)
    except Refusal:  # broken settings must not lose a reply, and no turn starts until they are fixed
        return None
    return min(filter(None, budgets), default=None)
