"""A finding of one's own, on a line of what the round judges."""

from pathlib import Path

from .. import sources
from ..base.text import clip, count, one_line
from ..diff.changes import PLAN_NAME
from ..errors import Refusal
from ..model.answer import NewFinding
from ..model.finding import PERSON, Severity
from ..model.session import Session
from ..quotes import evidence
from ..quotes.evidence import Side
from ..rules.events import Comment
from ..rules.guards import NextAction
from ..rules.seen import Seen
from ..store import sessions
from ..store.database import Store
from ..views import View
from . import queries, transactions

_TITLE_CHARS = 120


def comment(
    store: Store,
    session_id: str,
    file: str | None,
    line: int,
    text: str,
    severity: Severity = "major",
    *,
    side: Side = "new",
    author: str = PERSON,
    seen: Seen | None = None,
) -> View:
    """`file` is named from the repository's top, and is None for the plan. It may come while a reviewer reads."""
    with transactions.acting_on(store, session_id) as view:
        session = view.session
        view.require(NextAction.COMMENT)
        seen = seen or Seen.of(session)
        seen.require_unchanged(session, about=())
        lines = _judged_lines(store, session, file, side)
        if not 1 <= line <= len(lines):
            size = f"{file or 'The plan'} has {count(len(lines), 'line')} in round {session.round}"
            raise Refusal("bad_input", f"{size}, so there is no line {line}. Name one that was reviewed.")
        title = clip(one_line(text.strip().partition("\n")[0]), _TITLE_CHARS)
        quote = lines[line - 1].removesuffix("\r")
        new = NewFinding(severity=severity, title=title, body=text.strip(), quote=quote if quote.strip() else None)
        event = Comment(new, evidence.at_line(file, line, lines, side), session.round, author)
        with store.writing() as db:
            seen.require_unchanged(sessions.load(db, session_id), about=())
            sessions.apply(db, session_id, event)
    return queries.get(store, session_id)


def _judged_lines(store: Store, session: Session, file: str | None, side: Side) -> list[str]:
    if file is None and session.kind != "plan":
        raise Refusal("bad_input", "This session reviews code. Name a file and a line, as in src/app.py:12.")
    with sources.of(store, session).files(cites_files=file is not None) as files:
        lines = files.lines(file, side)
    if lines is None:
        message = f"Round {session.round} has no text file {file}. Name one that is there, and was not skipped."
        raise Refusal("bad_input", message)
    return lines


def file_named(session: Session, name: str, folder: Path = Path()) -> str | None:
    """What a person means by a path: one from their folder if there is such a file, or else from the top."""
    root, typed = Path(session.repo_root), folder / name
    path = typed.parent.resolve() / typed.name
    if session.kind == "plan" and (name in ("plan", PLAN_NAME) or str(path.resolve()) == session.plan_path):
        return None
    if path.is_relative_to(root) and (path.exists() or not (root / name).exists()):
        return path.relative_to(root).as_posix()
    return name
