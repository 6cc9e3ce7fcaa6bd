"""Applying a finding's replacement to the work, and undoing that. Each is shown first, as a `LineEdit`."""

import codecs
from pathlib import Path
from typing import NamedTuple

from .. import sources
from ..base import user_files
from ..base.user_files import FileEdit
from ..errors import Refusal
from ..model.finding import PERSON, Finding, LineEdit
from ..model.session import Session
from ..quotes import replacement
from ..rules.guards import NextAction
from ..rules.seen import Seen
from ..store import drafts
from ..store.database import Store
from ..store.pending_edits import Action, PendingEdit
from ..views import View
from . import file_edits, personal, queries, transactions
from .browsing import judged_lines

_BOM = codecs.BOM_UTF8.decode()


class _Target(NamedTuple):
    """The text that a finding is about, as it is now."""

    path: Path | None  # None for a plan that is revised in the draft
    text: str
    bom: str = ""


def preview_apply(store: Store, session_id: str, finding_id: str, *, undo: bool = False) -> LineEdit:
    """What `apply` would do. Nothing is changed."""
    with transactions.acting_on(store, session_id) as view:
        with store.reading() as db:
            transactions.refuse_to_edit_during_turns(db, view.session)
        _, _, edit = _prepare(store, view, finding_id, undo)
        return edit


def apply(
    store: Store,
    session_id: str,
    finding_id: str,
    shown: LineEdit | None = None,
    *,
    undo: bool = False,
    author: str = PERSON,
    seen: Seen | None = None,
) -> View:
    """Put the replacement in place and mark the finding fixed in the draft, or take both back.

    `shown` is the edit that the person agreed to. Any other is refused.
    """
    with file_edits.locked(store) as editor, transactions.acting_on(store, session_id) as view:
        session = view.session
        if seen:
            seen.require_unchanged(session, [finding_id])
        finding, target, edit = _prepare(store, view, finding_id, undo)
        if shown and shown != edit:
            raise _changed_since_shown()
        edited = replacement.apply_edit(target.text, edit)
        if undo:
            action = Action(kind="undo", finding=finding.id, author=author, lines=finding.applied)
        else:
            action = Action(kind="apply", finding=finding.id, author=author, lines=edit)
        if target.path is None:
            _revise_drafted_plan(store, session, action, target.text, edited)
        else:
            file = FileEdit(path=target.path, before=target.bom + target.text, after=target.bom + edited)
            pending = PendingEdit(session_id=session_id, files=[file], action=action)
            with file_edits.uninterrupted(), editor.journaled(pending) as make, store.writing() as db:
                transactions.refuse_to_edit_during_turns(db, session)
                make(db)
    return queries.get(store, session_id)


def _changed_since_shown() -> Refusal:
    return Refusal("bad_input", "The text or the replacement has changed since the edit was shown. Look at it again.")


def _revise_drafted_plan(store: Store, session: Session, action: Action, before: str, after: str) -> None:
    under_review = None if session.plan_path else queries.plan(store, session)
    with store.writing() as db:
        transactions.refuse_during_turn(db, session)
        draft = drafts.load_to_add_to(db, file_edits.record(db, session.session_id, action))
        if (draft.plan or under_review) != before:  # another window has just saved the draft
            raise _changed_since_shown()
        draft.plan = None if after == under_review else after
        drafts.save(db, session.session_id, None if draft.empty else draft)


def _prepare(store: Store, view: View, finding_id: str, undo: bool) -> tuple[Finding, _Target, LineEdit]:
    session = view.session
    finding = view.require_on_finding(NextAction.UNDO if undo else NextAction.APPLY, finding_id)
    file = finding.place.file if finding.place else None
    if session.kind == "plan":
        if file is not None and str(Path(session.repo_root, file)) != session.plan_path:
            raise Refusal("bad_usage", f"{finding.id} is about {file}, and a review of a plan edits only the plan.")
        file, target = None, _plan(store, session)
    else:
        target = _read(sources.of_code(store, session).location_to_read().root / (file or ""))
    if undo and finding.applied:
        return finding, target, replacement.undo_edit(finding.id, finding.applied, target.text)
    judged = judged_lines.lines_of(store, session, session.round, file)
    edits_since = judged_lines.patch_between(judged, target.text)
    return finding, target, replacement.edit_for_finding(finding, judged, target.text, edits_since.follow)


def _plan(store: Store, session: Session) -> _Target:
    draft = personal.draft(store, session.session_id)
    if draft and draft.plan:
        return _Target(None, draft.plan)
    return _read(Path(session.plan_path)) if session.plan_path else _Target(None, queries.plan(store, session))


def _read(path: Path) -> _Target:
    text = user_files.read_to_edit(path)
    return _Target(path, text.removeprefix(_BOM), _BOM if text.startswith(_BOM) else "")
