"""The moves that need no agent: a manual review, a comment, a decision, and extending or ending a session."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import sources, turn_control
from ..agents import installed
from ..base import clock, limits
from ..base.text import clip, count, one_line
from ..diff.changes import PLAN_NAME
from ..errors import Refusal
from ..model.answer import Answer, NewFinding
from ..model.finding import PERSON, Place, Role, Severity, Side
from ..model.session import Session
from ..model.source import Snapshot
from ..quotes import evidence
from ..rules import authority, guards
from ..rules.events import Close, Comment, Decide, Extend
from ..rules.guards import NextAction
from ..rules.seen import Seen
from ..rules.transitions import Move
from ..store import preferences, sessions, space, turns
from ..store.database import Connection, Store
from ..views import View
from . import briefing, inheritance, queries
from .transactions import acting_on, as_seen, between_turns

_TITLE_CHARS = 120

# Raising findings


def post_review(store: Store, session_id: str, answer: Answer, author: str, briefed: Snapshot | None = None) -> View:
    """Post a manual review, outside any turn. `briefed` is the snapshot that its writer was given."""
    if not queries.get(store, session_id).running:
        inheritance.catch_up(store, session_id)
    with acting_on(store, session_id) as view:
        guards.require_move(view.session, Move.APPROVE if answer.verdict == "approve" else Move.REQUEST_CHANGES)
        event = briefing.check_quotes(store, view.session, answer, author)
        with between_turns(store, session_id) as db:
            judged = sessions.load(db, session_id).snapshot  # the review can add skipped files to the snapshot
            sessions.apply(db, session_id, event)
            if judged != (briefed or view.session.snapshot):
                raise Refusal("invalid_transition", "The work has changed since you read it. Fetch the session again.")
    return queries.get(store, session_id)


def comment(
    store: Store,
    session_id: str,
    file: str | None,
    line: int,
    text: str,
    severity: Severity = "major",
    *,
    last_line: int | None = None,
    side: Side = "new",
    author: str = PERSON,
    seen: Seen | None = None,
) -> View:
    """Add the user's own finding on a line of the round's content, or on those up to `last_line`.

    `file` is relative to the repository's root, or is None for the plan.
    """
    with acting_on(store, session_id) as view:
        session = view.session
        view.require(NextAction.COMMENT)
        seen = seen or Seen.of(session)
        seen.require_unchanged(session, about=())
        last_line = line if last_line is None else last_line
        starts_above_the_file = line < 1 <= last_line  # `reviewed_lines` checks only the last line
        if starts_above_the_file or not 0 <= last_line - line < limits.COMMENTED_LINES:
            advice = f"Give the first line and then the last, with at most {limits.COMMENTED_LINES} in all."
            raise Refusal("bad_input", f"{line}-{last_line} is not a range that a comment can cover. {advice}")
        lines = reviewed_lines(store, session, Place(file=file, line=last_line, side=side))
        title = clip(one_line(text.strip().partition("\n")[0]), _TITLE_CHARS)
        quote = "\n".join(quoted.removesuffix("\r") for quoted in lines[line - 1 : last_line])
        new = NewFinding(severity=severity, title=title, body=text.strip(), quote=quote if quote.strip() else None)
        event = Comment(new, evidence.at_lines(file, line, last_line, lines, side), session.round, author)
        with as_seen(store, session_id, seen, about=()) as db:
            sessions.apply(db, session_id, event)
    return queries.get(store, session_id)


def reviewed_lines(store: Store, session: Session, place: Place) -> list[str]:
    """Return the lines of a place's file in the current round, or refuse if the round has no such line."""
    file = place.file
    if file is None and session.kind != "plan":
        raise Refusal("bad_input", "This session reviews code. Name a file and a line, as in src/app.py:12.")
    with sources.reader_for(store, session).files(cites_files=file is not None) as files:
        lines = files.lines(file, place.side)
    if lines is None:
        message = f"Round {session.round} has no text file {file}. Name one that is there, and was not skipped."
        raise Refusal("bad_input", message)
    if not 1 <= (place.line or 0) <= len(lines):
        size = f"{file or 'The plan'} has {count(len(lines), 'line')} in round {session.round}"
        raise Refusal("bad_input", f"{size}, so there is no line {place.line}. Name one that was reviewed.")
    return lines


def place_named(session: Session, typed: str) -> Place | None:
    """Return the place that FILE:LINE names, or None if the text does not have that form."""
    name, _, line = typed.strip().rpartition(":")
    if not (name and line.isdecimal() and len(line) < 10):  # `int` raises on thousands of digits
        return None
    return Place(file=_file_named(session, name), line=int(line))


def lines_named(session: Session, typed: str) -> tuple[Place, int | None] | None:
    """Return the place and any last line that FILE:LINE or FILE:FIRST-LAST names, or None if it is neither."""
    if with_a_range := re.fullmatch(r"(.*:\d+)-(\d{1,9})", typed.strip()):
        place = place_named(session, with_a_range[1])
        return (place, int(with_a_range[2])) if place else None
    place = place_named(session, typed)
    return (place, None) if place else None


def _file_named(session: Session, name: str) -> str | None:
    """Turn a typed path into a file of the session. Try it from the current folder first, and then from the root."""
    root, typed = Path(session.repo_root), Path(name)
    path = typed.parent.resolve() / typed.name
    if session.kind == "plan" and (name in ("plan", PLAN_NAME) or str(path.resolve()) == session.plan_path):
        return None
    if path.is_relative_to(root) and (path.exists() or not (root / name).exists()):
        return path.relative_to(root).as_posix()
    return name


# Settling a dispute


def decide(
    store: Store,
    session_id: str,
    winner: Role,
    reason: str,
    *findings: str,
    defer: bool = False,
    is_undo: bool = False,
    author: str | None = None,
    seen: Seen | None = None,
) -> View:
    """Rule on these findings or, at a deadlock, on all that are disputed. A ruling for the proposer waives them."""
    event = Decide(winner, findings, reason, clock.now(), defer, author or installed.caller(), is_undo)
    with acting_on(store, session_id), as_seen(store, session_id, seen, findings or None) as db:
        sessions.apply(db, session_id, event)
    return queries.get(store, session_id)


def extend(store: Store, session_id: str, rounds: int = 1) -> View:
    with store.writing() as db:
        sessions.apply(db, session_id, Extend(rounds, installed.caller()))
    return queries.get(store, session_id)


# Stopping


def cancel(store: Store, session_id: str) -> View:
    """Stop the running turn and any side jobs. The session stays as it was."""
    with acting_on(store, session_id), _cancelling_turns(store, session_id):
        pass
    return queries.get(store, session_id)


def close(store: Store, session_id: str, seen: Seen | None = None) -> View:
    with _cancelling_turns(store, session_id) as db:
        if seen:
            seen.require_unchanged(sessions.load(db, session_id))
        sessions.apply(db, session_id, Close())
    return queries.get(store, session_id)


def delete(store: Store, session_id: str, seen: Seen | None = None) -> None:
    def check(db: Connection) -> None:
        session = sessions.load(db, session_id)
        authority.check_deletion(session, installed.caller())
        if seen:
            seen.require_unchanged(session)

    def check_and_delete() -> None:
        with _cancelling_turns(store, session_id) as db:
            check(db)
            inheritance.give_back(db, sessions.load(db, session_id))
            sessions.delete(db, session_id)
            preferences.delete_session(db, session_id)

    with acting_on(store, session_id):
        # Check first as well, because on a full disk the patches are deleted before `check_and_delete` can run.
        with store.reading() as db:
            check(db)
        space.delete_session(store, session_id, check_and_delete)


@contextmanager
def _cancelling_turns(store: Store, session_id: str) -> Iterator[Connection]:
    """Open a write transaction that cancels the running turn and side jobs. Afterwards, wait for them to exit."""
    with store.writing() as db:
        running = turns.all_running(db, session_id)
        for turn in running:
            turn_control.end(db, turn.id, "cancelled")
        yield db
    for turn in running:
        turn_control.await_exit(store, turn.id)
