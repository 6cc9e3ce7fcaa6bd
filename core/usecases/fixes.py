"""Putting what a finding offers into the user's files: its replacement, or its reproduction as a regression test.

A front end shows the preview first, and passes it back as `shown`. If the edit is no longer the same, it is refused.
"""

import codecs
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from .. import sources
from ..base import user_files
from ..base.files import is_behind_a_link
from ..base.text import clip, one_line, series
from ..base.user_files import FileEdit
from ..errors import Refusal
from ..git import worktree
from ..git.repository import Repository, open_repository
from ..model.finding import PERSON, Finding, FindingEdit, LineEdit, ReproductionFile, why_unwritable
from ..model.session import Session
from ..model.turn import Turn
from ..process.workers import alive
from ..quotes import replacement
from ..rules.guards import NextAction
from ..rules.seen import Seen
from ..secret_rules.files import looks_like_a_secret
from ..store import drafts, turns
from ..store.database import Connection, Store
from ..store.pending_edits import PendingEdit
from ..views import View
from . import browsing, file_edits, personal, queries
from .transactions import acting_on

_BOM = codecs.BOM_UTF8.decode()

# Applying a replacement


class _Target(NamedTuple):
    """The current text of the file or plan that a finding is about."""

    path: Path | None  # None for a plan that is revised in the draft
    text: str
    bom: str = ""


def preview_apply(store: Store, session_id: str, finding_id: str, *, undo: bool = False) -> LineEdit:
    """Return the edit that `apply` would make."""
    with acting_on(store, session_id) as view:
        _, _, edit = _prepare_edit(store, view, finding_id, undo)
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
    """Put the replacement in place and mark the finding fixed in the draft or, with `undo`, take both back."""
    with file_edits.locked(store) as editor, acting_on(store, session_id) as view:
        if seen:
            seen.require_unchanged(view.session, [finding_id])
        finding, target, edit = _prepare_edit(store, view, finding_id, undo)
        if shown and not _is_as_shown(view.session, shown, edit):
            raise _changed_since_shown()
        edited = replacement.apply_edit(target.text, edit)
        if undo:
            action = FindingEdit(kind="undo", finding=finding.id, author=author, lines=finding.applied)
        else:
            action = FindingEdit(kind="apply", finding=finding.id, author=author, lines=edit)
        if target.path is None:
            _revise_drafted_plan(store, view.session, action, target.text, edited)
        else:
            file = FileEdit(path=target.path, before=target.bom + target.text, after=target.bom + edited)
            _write(editor, view.session, [file], action)
    return queries.get(store, session_id)


def _is_as_shown(session: Session, shown: LineEdit, edit: LineEdit) -> bool:
    """Compare two edits, allowing for other findings' replacements that have just been applied above or beside it."""
    applied = [finding.applied.after for finding in session.findings if finding.applied]
    for then, now in ((shown.above, edit.above), (shown.below, edit.below)):
        if then != now and not any(now in text for text in applied):
            return False
    return (shown.file, shown.before, shown.after) == (edit.file, edit.before, edit.after)


def _prepare_edit(store: Store, view: View, finding_id: str, undo: bool) -> tuple[Finding, _Target, LineEdit]:
    session = view.session
    finding = view.require_on_finding(NextAction.UNDO if undo else NextAction.APPLY, finding_id)
    file = finding.place.file if finding.place else None
    if session.kind == "plan":
        if file is not None and str(Path(session.repo_root, file)) != session.plan_path:
            raise Refusal("bad_usage", f"{finding.id} is about {file}, and a review of a plan edits only the plan.")
        file, target = None, _read_plan(store, session)
    else:
        target = _read_file(sources.code_reader_for(store, session).location_to_read().root / (file or ""))
    if undo and finding.applied:
        return finding, target, replacement.undo_edit(finding.id, finding.applied, target.text)
    judged = browsing.reviewed_lines(store, session, session.round, file)
    edits_since = browsing.patch_between(judged, target.text)
    return finding, target, replacement.edit_for_finding(finding, judged, target.text, edits_since.follow)


def _read_plan(store: Store, session: Session) -> _Target:
    draft = personal.draft(store, session.session_id)
    if draft and draft.plan:
        return _Target(None, draft.plan)
    if session.plan_path:
        return _read_file(Path(session.plan_path))
    return _Target(None, queries.plan(store, session))


def _read_file(path: Path) -> _Target:
    text = user_files.read_to_edit(path)
    return _Target(path, text.removeprefix(_BOM), _BOM if text.startswith(_BOM) else "")


def _revise_drafted_plan(store: Store, session: Session, action: FindingEdit, before: str, after: str) -> None:
    under_review = None if session.plan_path else queries.plan(store, session)
    with store.writing() as db:
        _require_no_agent_editing(db, session)
        draft = drafts.load_to_add_to(db, file_edits.record(db, session.session_id, action))
        if (draft.plan or under_review) != before:  # another window has just saved the draft
            raise _changed_since_shown()
        draft.plan = None if after == under_review else after
        drafts.save(db, session.session_id, None if draft.empty else draft)


def _changed_since_shown() -> Refusal:
    return Refusal("bad_input", "The text or the replacement has changed since the edit was shown. Look at it again.")


# Saving a reproduction


def preview_save(store: Store, session_id: str, finding_id: str) -> list[ReproductionFile]:
    """Return the files that `save_reproduction` would add."""
    with acting_on(store, session_id) as view:
        with store.reading() as db:
            _require_no_agent_editing(db, view.session)
        return _new_files(store, view, finding_id)


def save_reproduction(
    store: Store,
    session_id: str,
    finding_id: str,
    shown: list[ReproductionFile] | None = None,
    *,
    allow_tool_files: bool = False,
    author: str = PERSON,
) -> View:
    """Add all of a reproduction's files or none, and never replace one. A review of staged changes stages them too.

    `allow_tool_files` says that the user has accepted the `tool_files_warning`.
    """
    with file_edits.locked(store) as editor, acting_on(store, session_id) as view:
        files = _new_files(store, view, finding_id)
        if shown is not None and shown != files:
            raise Refusal("bad_input", "The reproduction has changed since it was shown. Look at it again.")
        warning = tool_files_warning(files)
        if warning and not allow_tool_files:
            next_step = "Read the reproduction, and then save it with --yes if you want it."
            raise Refusal("not_approved", f"Nothing was saved. {warning} {next_step}")
        edits = [user_files.new_file(Path(view.session.repo_root, file.path), file.content) for file in files]
        _write(editor, view.session, edits, FindingEdit(kind="save", finding=finding_id, author=author))
    return queries.get(store, session_id)


def _new_files(store: Store, view: View, finding_id: str) -> list[ReproductionFile]:
    session, finding = view.session, view.require_on_finding(NextAction.SAVE, finding_id)
    assert finding.reproduction
    advice = f"Copy what you want of it from `negotiator show {session.session_id}`."
    if obstacle := why_unwritable(finding.reproduction):
        raise Refusal("bad_input", f"{obstacle} {advice}")
    with open_repository(sources.code_reader_for(store, session).location_to_read()) as repo:
        for file in finding.reproduction.files:
            if obstacle := _why_not_saved(repo, file):
                raise Refusal("bad_input", f"{obstacle} {advice}")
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
        is_the_same = user_files.read_if_file(path) == file.content.encode()
        return None if is_the_same else f"You already have a {name}, and it was left as it is."
    if worktree.is_ignored(repo, Path(file.path)):
        return f"{name} is ignored by git, so it would never be committed."
    if any(os.path.lexists(repo.root / folder / ".git") for folder in Path(file.path).parents[:-1]):
        return f"{name} would lie in another repository."
    if looks_like_a_secret(Path(file.path), file.content.encode()):
        return f"{name} looks like a secret, so no review would take it in."
    return None


def tool_files_warning(files: Iterable[ReproductionFile]) -> str | None:
    """Return a warning that names the files which the user must confirm before they are saved, if any."""
    names = [one_line(clip(file.path, 100)) for file in files if is_loaded_by_name(file.path)]
    if not names:
        return None
    return f"{series(names)} may configure your agents or tools, which would load it without being asked."


_ORDINARY_SUFFIX = re.compile(
    r"\.(py|[cm]?[jt]s|[jt]sx|go|rs|rb|java|kt|scala|swift|c|cc|cpp|h|hpp|cs|php|pl|t|lua|exs?|dart|r|sh|bash|bats"
    r"|sql|txt|csv|tsv|jsonl|html|log|in|out|golden)"
)
_LOADED_BY_NAME = re.compile(
    r"conftest|(site|user)customize|__init__|__main__|noxfile|fabfile|dodo|tasks|manage|settings|pytest|hatch_build"
    r"|conanfile|(gulp|grunt|jake|mage|danger|pnpm)file.*|build|package(@.*)?|mix|makefile|manifest|cmakelists"
    r"|configure|(spec|test|rails)_helper|bootstrap|autoload|env|agents?|claude|gemini|review|llms"
    r"|.*(requirements|constraints).*|(global[-_]?)?(setup|teardown)(tests|proxy)?|conf(ig)?"
    r"|.*\.(conf|config|setup)(\..*)?|vitest\.(workspace|projects)"
)
_TOOL_FOLDERS = {"node_modules", "site-packages", "__mocks__", "buildsrc", "initializers", "requirements"}


def is_loaded_by_name(path: str) -> bool:
    """Tell whether an agent, a test runner or a build tool may load a file just because of its name.

    Every tool has its own names, so no list of them is complete. Instead, every file is suspect unless it
    is source code or plain data, and even then if it has a name that tools are known to look for.
    """
    file = PurePosixPath(path.casefold())
    if not _ORDINARY_SUFFIX.fullmatch(file.suffix) or _TOOL_FOLDERS.intersection(file.parts):
        return True
    if file.suffix == ".py" and file.stem in sys.stdlib_module_names:  # it would be imported in place of that module
        return True
    return _LOADED_BY_NAME.fullmatch(file.stem) is not None


# Writing the files


def _write(editor: file_edits.Editor, session: Session, files: list[FileEdit], action: FindingEdit) -> None:
    pending = PendingEdit(session_id=session.session_id, files=files, action=action)
    with file_edits.uninterrupted(), editor.journaled(pending) as make, editor.store.writing() as db:
        _require_no_agent_editing(db, session)
        make(db)


def is_an_agent_editing(store: Store, session: Session) -> bool:
    with store.reading() as db:
        return _editing_turn(db, session) is not None


def _require_no_agent_editing(db: Connection, session: Session) -> None:
    if turn := _editing_turn(db, session):
        raise Refusal(
            "turn_running",
            f"The proposer agent of session {turn.session_id} is editing this work tree. Wait for it, or stop it "
            f"with `negotiator cancel {turn.session_id}`.",
        )


def _editing_turn(db: Connection, session: Session) -> Turn | None:
    """Return any session's turn that may be rewriting the work tree. A reviewer only reads a private checkout."""
    running = turns.running_in(db, session.repo_root)
    return next((turn for turn in running if turn.role == "proposer" and alive(db.store, turn.id)), None)
