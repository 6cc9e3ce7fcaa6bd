"""Saving a reproduction's files into the work tree. They are shown first, and no file is ever replaced."""

import os
from contextlib import ExitStack
from pathlib import Path

from .. import sources
from ..base.files import is_behind_a_link, unwritable, write_atomically
from ..base.text import clip
from ..errors import Refusal
from ..negotiation import asides, machine, wording
from ..negotiation.events import Save
from ..negotiation.machine import Move
from ..negotiation.proof import results
from ..negotiation.reproduction import ReproductionFile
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
                    _write(source.root / file.path, file.content)
                    undo.callback((source.root / file.path).unlink, missing_ok=True)
                take_edits()
            undo.pop_all()
    return queries.get(session_id)


def _new_files(session: Session, finding_id: str) -> list[ReproductionFile]:
    machine.require(session, Move.NOTE)
    if obstacle := wording.why_not_provable(session) or wording.why_not_editable(session):
        raise Refusal("bad_usage", obstacle)
    finding = asides.to_save(session, finding_id)
    assert finding.reproduction
    by_hand = f"Copy what you want of it from `negotiator show {session.session_id}`."
    if obstacle := results.why_unwritable(finding.reproduction):
        raise Refusal("bad_input", f"{obstacle} {by_hand}")
    root, new_files = sources.of_code(session).location_to_read().root, []
    for file in finding.reproduction.files:
        path, name = root / file.path, clip(file.path, 100)
        # Editors, shells and agents run what they find in hidden files.
        if is_behind_a_link(path) or any(part.startswith(".") for part in Path(file.path).parts):
            raise Refusal("bad_input", f"{name} is hidden or lies behind a link, where no test belongs. {by_hand}")
        if not os.path.lexists(path):
            new_files.append(file)
        elif not path.is_file() or path.read_bytes() != file.content.encode():
            raise Refusal("bad_input", f"You already have a {name}, and it was left as it is. {by_hand}")
    if not new_files:
        raise Refusal("bad_input", f"The reproduction of {finding.id} is already in your files.")
    return new_files


def _write(path: Path, content: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
        if content.startswith("#!"):
            path.chmod(path.stat().st_mode | 0o111)
    except OSError as error:
        raise unwritable(path, error) from None
