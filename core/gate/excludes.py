"""Who excluded what. Only a person's or the team's globs let a file past the gate unread."""

from contextlib import suppress

from .. import settings
from ..agents.installed import calling_agent
from ..errors import Refusal
from ..model.session import PERSON, Session
from ..model.source import TEAM, Subject
from ..store import sessions
from ..store.database import Store

_LOOK_BACK = 20  # of a branch's sessions, for its latest review of code


def by_a_person(session: Session) -> list[str]:
    """List the globs that a person gave."""
    return [glob for glob in session.exclude if _author(session, glob) == PERSON]


def by_an_agent(session: Session) -> list[str]:
    """List the globs that an agent gave."""
    return [glob for glob in session.exclude if _author(session, glob) not in (PERSON, TEAM)]


def _author(session: Session, glob: str) -> str:
    """Return who gave a glob. Earlier releases did not record that, so there it is whoever started the session."""
    return session.excluded_by.get(glob, session.messages[0].author)


def last_by_a_person(store: Store, repo_root: str, branch: str | None) -> list[str]:
    """List a person's globs in the branch's latest session on code."""
    with store.reading() as db:
        ids = sessions.on_branch(db, repo_root, branch, None, _LOOK_BACK)
        latest = next((session for id in ids if (session := sessions.load(db, id)).kind == "code"), None)
    return by_a_person(latest) if latest else []


def in_the_users_settings() -> list[str]:
    """List the globs that a person has set for all reviews. A variable does not count when an agent calls."""
    globs = []
    with suppress(Refusal):  # broken settings exclude nothing
        globs = settings.from_file().exclude if calling_agent() else settings.load().exclude
    return [glob.strip() for glob in globs if glob.strip()]


def attributed(store: Store, subject: Subject, author: str) -> Subject:
    """Record an agent as the author of the globs that it gave, unless it only repeats a person's."""
    giver = author if author != PERSON else calling_agent()
    if giver is None or not subject.exclude:
        return subject
    repeated = last_by_a_person(store, subject.repo_root, subject.branch)
    own = {glob: giver for glob, by in subject.excluded_by.items() if by == PERSON and glob not in repeated}
    return subject.model_copy(update={"excluded_by": subject.excluded_by | own})
