"""Saving a reproduction's files into the work tree. They are shown first, and no file is ever replaced."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from .. import sources
from ..base.files import is_behind_a_link, unwritable, write_atomically
from ..base.text import clip
from ..errors import Refusal
from ..git import worktree
from ..git.repository import Repository, opened
from ..negotiation import asides, machine, wording
from ..negotiation.events import Save
from ..negotiation.machine import Move
from ..negotiation.reproduction import ReproductionFile, why_unwritable
from ..negotiation.session import PERSON, Session
from ..store import db, sessions
from ..views import View
from . import queries, transactions


def preview_save(session_id: str, finding_id: str) -> list[ReproductionFile]:
    """The files that `save_reproduction` would add. Nothing is changed."""
    with transactions.acting_on(session_id) as view:
        with db.reading() as store:
            transactions.refuse_during_turn(store, view.session)
        return _new_files(view.session, finding_id)


def save_reproduction(session_id: str, finding_id: str, *, author: str = PERSON) -> View:
    """All of its files, or none. In a review of what is staged, they are staged too."""
    with transactions.acting_on(session_id) as view:
        session, source = view.session, sources.of(view.session)
        files = _new_files(session, finding_id)
        with ExitStack() as undo:
            with source.being_edited() as take_edits, db.writing() as store:
                transactions.refuse_during_turn(store, session)
                sessions.apply(store, session_id, Save(finding_id, author))
                for file in files:
                    _write(source.root / file.path, file.content, undo)
                _stage(take_edits)
            undo.pop_all()
    return queries.get(session_id)


def _new_files(session: Session, finding_id: str) -> list[ReproductionFile]:
    machine.require(session, Move.NOTE)
    if obstacle := wording.why_not_provable(session) or wording.why_not_savable(session):
        raise Refusal("bad_usage", obstacle)
    finding = asides.to_save(session, finding_id)
    assert finding.reproduction
    by_hand = f"Copy what you want of it from `negotiator show {session.session_id}`."
    if obstacle := why_unwritable(finding.reproduction):
        raise Refusal("bad_input", f"{obstacle} {by_hand}")
    with opened(sources.of_code(session).location_to_read()) as repo:
        for file in finding.reproduction.files:
            if obstacle := _why_not_saved(repo, file):
                raise Refusal("bad_input", f"{obstacle} {by_hand}")
        new_files = [file for file in finding.reproduction.files if not os.path.lexists(repo.root / file.path)]
    if not new_files:
        raise Refusal("bad_input", f"The reproduction of {finding.id} is already in your files.")
    return new_files


def _why_not_saved(repo: Repository, file: ReproductionFile) -> str | None:
    path, name = repo.root / file.path, clip(file.path, 100)
    # Editors, shells and agents run what they find in hidden files.
    if is_behind_a_link(path) or any(part.startswith(".") for part in Path(file.path).parts):
        return f"{name} is hidden or lies behind a link, where no test belongs."
    if os.path.lexists(path):
        is_the_same = path.is_file() and path.read_bytes() == file.content.encode()
        return None if is_the_same else f"You already have a {name}, and it was left as it is."
    if worktree.is_ignored(repo, Path(file.path)):
        return f"{name} is ignored by git, so it would never be committed."
    if any(os.path.lexists(repo.root / folder / ".git") for folder in Path(file.path).parents[:-1]):
        return f"{name} would lie in another repository."
    if worktree.looks_like_a_secret(path, file.content.encode()):
        return f"{name} looks like a secret, so no review would take it in."
    return None


def _write(path: Path, content: str, undo: ExitStack) -> None:
    try:
        for folder in reversed(path.parents):
            if not os.path.lexists(folder):
                folder.mkdir()
                undo.callback(_remove_if_empty, folder)
        write_atomically(path, content)
        undo.callback(path.unlink, missing_ok=True)
        if content.startswith("#!"):
            path.chmod(path.stat().st_mode | 0o111)
    except OSError as error:
        raise unwritable(path, error) from None


def _stage(take_edits: Callable[[], None]) -> None:
    try:
        take_edits()
    except Refusal:
        next_step = "Let any other git command end, or remove the index.lock that one has left, and try again."
        raise Refusal("write_failed", f"git could not stage the files, so none was saved. {next_step}") from None


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
