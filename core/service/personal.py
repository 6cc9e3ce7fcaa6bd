"""What is the person's own, and no part of the record: drafts, preferences and keys."""

from ..base import paths
from ..diff.options import ReadingChoices
from ..negotiation.draft import Draft, merge
from ..store import db, drafts, preferences


def draft(session_id: str) -> Draft | None:
    with db.reading() as store:
        return drafts.load(store, session_id)


def save_draft(session_id: str, draft: Draft | None, based_on: Draft | None = None) -> Draft | None:
    """Returns what is now stored. Given the draft that was edited, it keeps what others have saved since that."""
    with db.writing() as store:
        if based_on is not None:
            blank = Draft(round=based_on.round)
            merged = merge(based_on, draft or blank, drafts.load(store, session_id) or blank)
            draft = None if draft is None and merged.empty else merged
        drafts.save(store, session_id, draft)
    return draft


def unsent_text(owner: str, field: str) -> str:
    """What was typed into a field and not acted on. Its owner is a session's id, or a folder."""
    with db.reading() as store:
        return preferences.load_unsent(store, owner, field)


def save_unsent_text(owner: str, field: str, text: str) -> None:
    with db.writing() as store:
        preferences.save_unsent(store, owner, field, text)


def preference(name: str) -> str | None:
    with db.reading() as store:
        return preferences.load(store, name)


def save_preference(name: str, value: str) -> None:
    with db.writing() as store:
        preferences.save(store, name, value)


def reading_choices(session_id: str) -> ReadingChoices:
    with db.reading() as store:
        return preferences.load_reading_choices(store, session_id)


def save_reading_choices(session_id: str, choices: ReadingChoices, based_on: ReadingChoices) -> None:
    """Only what differs from `based_on` is written, so what another dashboard has chosen since is kept."""
    with db.writing() as store:
        preferences.save_reading_choices(store, session_id, choices, based_on)


def key_settings() -> dict[str, object]:
    """The user's `[keys]`."""
    if not paths.config_file().exists():
        return {}
    from .. import settings  # only now, since loading settings would delay every first paint

    return settings.keys()
