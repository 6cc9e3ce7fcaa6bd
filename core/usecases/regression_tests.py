"""Saving a reproduction's files into the work tree. They are shown first, and no file is ever replaced."""

import os
from pathlib import Path

from .. import sources
from ..base import user_files
from ..base.files import is_behind_a_link
from ..base.text import clip
from ..errors import Refusal
from ..git import worktree
from ..git.repository import Repository, open_repository
from ..model.finding import PERSON, ReproductionFile, why_unwritable
from ..rules.guards import NextAction
from ..secret_rules.files import looks_like_a_secret
from ..store.database import Store
from ..store.pending_edits import Action, PendingEdit
from ..views import View
from . import file_edits, queries, transactions
from .tool_files import tool_files_warning


def preview_save(store: Store, session_id: str, finding_id: str) -> list[ReproductionFile]:
    """The files that `save_reproduction` would add. Nothing is changed."""
    with transactions.acting_on(store, session_id) as view:
        with store.reading() as db:
            transactions.refuse_to_edit_during_turns(db, view.session)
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
    """Add all of its files, or none. In a review of what is staged, they are staged too.

    `shown` are the files that the person agreed to. Any others are refused. So are files that configure agents or
    tools, unless the person was told of those and allowed them.
    """
    with file_edits.locked(store) as editor, transactions.acting_on(store, session_id) as view:
        session = view.session
        files = _new_files(store, view, finding_id)
        if shown is not None and shown != files:
            raise Refusal("bad_input", "The reproduction has changed since it was shown. Look at it again.")
        if (warning := tool_files_warning(files)) and not allow_tool_files:
            next_step = "Read the reproduction, and then save it with --yes if you want it."
            raise Refusal("not_approved", f"Nothing was saved. {warning} {next_step}")
        pending = PendingEdit(
            session_id=session_id,
            files=[user_files.new_file(Path(session.repo_root, file.path), file.content) for file in files],
            action=Action(kind="save", finding=finding_id, author=author),
        )
        with file_edits.uninterrupted(), editor.journaled(pending) as make, store.writing() as db:
            transactions.refuse_to_edit_during_turns(db, session)
            make(db)
    return queries.get(store, session_id)


def _new_files(store: Store, view: View, finding_id: str) -> list[ReproductionFile]:
    session, finding = view.session, view.require_on_finding(NextAction.SAVE, finding_id)
    assert finding.reproduction
    by_hand = f"Copy what you want of it from `negotiator show {session.session_id}`."
    if obstacle := why_unwritable(finding.reproduction):
        raise Refusal("bad_input", f"{obstacle} {by_hand}")
    with open_repository(sources.of_code(store, session).location_to_read()) as repo:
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
        is_the_same = user_files.read_if_file(path) == file.content.encode()
        return None if is_the_same else f"You already have a {name}, and it was left as it is."
    if worktree.is_ignored(repo, Path(file.path)):
        return f"{name} is ignored by git, so it would never be committed."
    if any(os.path.lexists(repo.root / folder / ".git") for folder in Path(file.path).parents[:-1]):
        return f"{name} would lie in another repository."
    if looks_like_a_secret(Path(file.path), file.content.encode()):
        return f"{name} looks like a secret, so no review would take it in."
    return None
