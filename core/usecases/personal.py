"""The user's own data, which is not part of a session's record: drafts, unsent text, preferences and keys."""

from collections.abc import Callable

from ..base import paths
from ..diff.options import DiffPreferences
from ..errors import Refusal
from ..model.draft import Draft, merge
from ..model.post_draft import PostDraft
from ..model.session import Session
from ..store import drafts, preferences
from ..store.database import Store


def draft(store: Store, session_id: str) -> Draft | None:
    with store.reading() as db:
        return drafts.load(db, session_id)


def draft_to_send(store: Store, session: Session) -> Draft | None:
    """Return the session's draft, unless it is empty or was written for an earlier round."""
    saved = draft(store, session.session_id)
    return None if saved is None or saved.empty or saved.is_overtaken(session) else saved


def require_draft_to_send(store: Store, session: Session) -> Draft:
    if ready := draft_to_send(store, session):
        return ready
    saved = draft(store, session.session_id)
    if saved is None or saved.empty:
        raise Refusal("bad_input", "Your draft is empty. Answer with --fixed and --pushback.", session.status)
    message = (
        f"Your draft answers round {saved.round}, and it is now round {session.round}. "
        f"Look it over in `negotiator open {session.session_id}`."
    )
    raise Refusal("bad_input", message, session.status)


def save_draft(store: Store, session_id: str, draft: Draft | None, based_on: Draft | None = None) -> Draft | None:
    """Save the draft, and return what is now stored. What others have saved since `based_on` is merged in."""
    with store.writing() as db:
        if based_on is not None:
            blank = Draft(round=based_on.round)
            merged = merge(based_on, draft or blank, drafts.load(db, session_id) or blank)
            draft = None if draft is None and merged.empty else merged
        drafts.save(db, session_id, draft)
    return draft


def post_draft(store: Store, session_id: str) -> PostDraft:
    with store.reading() as db:
        return preferences.load_post_draft(db, session_id)


def change_post_draft(store: Store, session_id: str, change: Callable[[PostDraft], PostDraft]) -> PostDraft:
    """Change the stored edits of the session's post, so that what another window has saved is kept. Return them."""
    with store.writing() as db:
        draft = change(preferences.load_post_draft(db, session_id))
        preferences.save_post_draft(db, session_id, draft)
    return draft


def unsent_text(store: Store, owner: str, field: str) -> str:
    """Return the text that was typed into a field and never sent. `owner` is a session's id, or a folder."""
    with store.reading() as db:
        return preferences.load_unsent(db, owner, field)


def save_unsent_text(store: Store, owner: str, field: str, text: str) -> None:
    with store.writing() as db:
        preferences.save_unsent(db, owner, field, text)


def preference(store: Store, name: str) -> str | None:
    with store.reading() as db:
        return preferences.load(db, name)


def save_preference(store: Store, name: str, value: str) -> None:
    with store.writing() as db:
        preferences.save(db, name, value)


def diff_preferences(store: Store, session_id: str) -> DiffPreferences:
    with store.reading() as db:
        return preferences.load_diff_preferences(db, session_id)


def save_diff_preferences(store: Store, session_id: str, choices: DiffPreferences, based_on: DiffPreferences) -> None:
    """Save only what differs from `based_on`, so that another dashboard's choices are kept."""
    with store.writing() as db:
        preferences.save_diff_preferences(db, session_id, choices, based_on)


def key_settings() -> dict[str, object]:
    """Return the `[keys]` table of the user's settings."""
    if not paths.config_file().exists():
        return {}
    from .. import settings  # only now, since loading settings would delay every first paint

    return settings.keys()
