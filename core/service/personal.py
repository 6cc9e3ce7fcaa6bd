"""What is the person's own, and no part of the record: drafts, preferences and keys."""

from ..base import paths
from ..negotiation.draft import Draft
from ..store import db, drafts, preferences


def draft(session_id: str) -> Draft | None:
    with db.reading() as store:
        return drafts.load(store, session_id)


def save_draft(session_id: str, draft: Draft | None) -> None:
    with db.writing() as store:
        drafts.save(store, session_id, draft)


def preference(name: str) -> str | None:
    with db.reading() as store:
        return preferences.load(store, name)


def save_preference(name: str, value: str) -> None:
    with db.writing() as store:
        preferences.save(store, name, value)


def key_settings() -> dict[str, object]:
    """The user's `[keys]`."""
    if not paths.config_file().exists():
        return {}
    from .. import settings  # only now, since loading settings would delay every first paint

    return settings.keys()
