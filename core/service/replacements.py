"""Applying a finding's replacement to the work, and undoing that. Each is shown first, as a `LineEdit`."""

import codecs
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .. import sources
from ..base.files import is_behind_a_link, write_atomically
from ..errors import Refusal
from ..negotiation import asides, machine, replacement, wording
from ..negotiation.events import Apply, Undo
from ..negotiation.finding import LineEdit
from ..negotiation.machine import Move
from ..negotiation.session import PERSON, Finding, Session
from ..store import db, drafts, sessions
from ..views import View
from . import personal, queries, transactions
from .browsing import judged_lines

_BOM = codecs.BOM_UTF8.decode()


class _Target(NamedTuple):
    """The text that a finding is about, as it is now."""

    path: Path | None  # None for a plan that is revised in the draft
    text: str
    bom: str = ""


def preview_apply(session_id: str, finding_id: str, *, undo: bool = False) -> LineEdit:
    """What `apply` would do. Nothing is changed."""
    with transactions.acting_on(session_id) as view:
        with db.reading() as store:
            transactions.refuse_during_turn(store, view.session)
        _, _, edit = _prepare(view.session, finding_id, undo)
        return edit


def apply(
    session_id: str, finding_id: str, shown: LineEdit | None = None, *, undo: bool = False, author: str = PERSON
) -> View:
    """Put the replacement in place and mark the finding fixed in the draft, or take both back.

    `shown` is the edit that the person agreed to. Any other is refused.
    """
    with transactions.acting_on(session_id) as view:
        session = view.session
        finding, target, edit = _prepare(session, finding_id, undo)
        if shown and shown != edit:
            raise Refusal("bad_input", "The file has changed since the edit was shown. Look at the edit again.")
        edited = replacement.applied_to(target.text, edit)
        under_review = queries.plan(session) if target.path is None and not session.plan_path else None
        with sources.of(session).being_edited() as take_edits, db.writing() as store:
            transactions.refuse_during_turn(store, session)
            event = Undo(finding.id, author) if undo else Apply(finding.id, edit, author)
            session = sessions.apply(store, session_id, event)
            draft = drafts.load_to_add_to(store, session)
            draft = draft.with_fix_undone(finding.id) if undo else draft.with_answer(finding.id, "fixed")
            if target.path is None:
                draft.plan = None if edited == under_review else edited
            drafts.save(store, session_id, None if draft.empty else draft)
            _write(target, edited, take_edits)  # last, so that if it fails nothing is recorded
    return queries.get(session_id)


def _prepare(session: Session, finding_id: str, undo: bool) -> tuple[Finding, _Target, LineEdit]:
    machine.require(session, Move.NOTE)
    if obstacle := wording.why_not_editable(session):
        raise Refusal("bad_usage", obstacle)
    finding = asides.to_undo(session, finding_id) if undo else asides.to_apply(session, finding_id)
    file = finding.place.file if finding.place else None
    if session.kind == "plan":
        if file is not None and str(Path(session.repo_root, file)) != session.plan_path:
            raise Refusal("bad_usage", f"{finding.id} is about {file}, and a review of a plan edits only the plan.")
        file, target = None, _plan(session)
    else:
        target = _file(session, file or "")
    if undo and finding.applied:
        return finding, target, replacement.undoing(finding.id, finding.applied, target.text)
    judged = judged_lines.lines_of(session, session.round, file)
    edits_since = judged_lines.patch_between(judged, target.text)
    return finding, target, replacement.edit_for(finding, judged, target.text, edits_since.follow)


def _plan(session: Session) -> _Target:
    draft = personal.draft(session.session_id)
    if draft and draft.plan:
        return _Target(None, draft.plan)
    return _read(Path(session.plan_path)) if session.plan_path else _Target(None, queries.plan(session))


def _file(session: Session, name: str) -> _Target:
    path = sources.of_code(session).location_to_read().root / name
    if is_behind_a_link(path):  # writing would replace the link, or leave the repository
        raise Refusal("bad_input", f"{name} is a link, or lies behind one. Fix it by hand.")
    return _read(path)


def _read(path: Path) -> _Target:
    try:
        text = path.read_bytes().decode()
    except OSError as error:
        raise Refusal("bad_input", f"Can't read {path}: {error.strerror}. Put it back, or fix it by hand.") from None
    except UnicodeDecodeError:
        raise Refusal("bad_input", f"{path} is not UTF-8 text. Fix it by hand.") from None
    return _Target(path, text.removeprefix(_BOM), _BOM if text.startswith(_BOM) else "")


def _write(target: _Target, edited: str, take_edits: Callable[[], None]) -> None:
    if target.path is None:
        return
    write_atomically(target.path, target.bom + edited)
    try:
        take_edits()
    except Refusal:
        write_atomically(target.path, target.bom + target.text)
        message = "The edit can't be staged apart from your unstaged ones, so it was not made."
        raise Refusal("write_failed", f"{message} Stage or stash those, and try again.") from None
