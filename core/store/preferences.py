"""What the dashboard remembers between runs, such as the theme, or words left in a form."""

from ..diff.options import DiffPreferences
from ..model.post_draft import PostDraft
from . import documents
from .database import Connection

_SWITCHES = ("side_by_side", "ignore_whitespace", "path_order")
_SETS = ("viewed", "folded_folders")  # a row for each member


def load(db: Connection, name: str) -> str | None:
    row = db.execute("SELECT value FROM preferences WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else None


def save(db: Connection, name: str, value: str) -> None:
    db.execute("REPLACE INTO preferences VALUES (?, ?)", (name, value))


def _save_or_delete(db: Connection, name: str, value: str) -> None:
    if value:
        save(db, name, value)
    else:
        db.execute("DELETE FROM preferences WHERE name = ?", (name,))


def _unsent_prefix(owner: str) -> str:
    return f"unsent {owner!a} "


def load_unsent(db: Connection, owner: str, field: str) -> str:
    return load(db, _unsent_prefix(owner) + field) or ""


def save_unsent(db: Connection, owner: str, field: str, text: str) -> None:
    _save_or_delete(db, _unsent_prefix(owner) + field, text)


def _diff_prefix(session_id: str) -> str:
    return f"reading {session_id!a} "


def load_diff_preferences(db: Connection, session_id: str) -> DiffPreferences:
    prefix = _diff_prefix(session_id)

    def members(field: str) -> frozenset[str]:
        rows = db.execute("SELECT value FROM preferences WHERE instr(name, ?) = 1", (f"{prefix}{field} ",))
        return frozenset(row[0] for row in rows)

    return DiffPreferences(
        side_by_side=load(db, "side_by_side") == "on",
        ignore_whitespace=load(db, "ignore_whitespace") == "on",
        path_order=load(db, "path_order") == "on",
        file_filter=load(db, f"{prefix}file_filter") or "",
        viewed=members("viewed"),
        folded_folders=members("folded_folders"),
    )


def save_diff_preferences(db: Connection, session_id: str, choices: DiffPreferences, based_on: DiffPreferences) -> None:
    prefix, now, before = _diff_prefix(session_id), choices._asdict(), based_on._asdict()
    for field in _SWITCHES:
        if now[field] != before[field]:
            save(db, field, "on" if now[field] else "off")
    if choices.file_filter != based_on.file_filter:
        _save_or_delete(db, f"{prefix}file_filter", choices.file_filter)
    for field in _SETS:
        for member in now[field] ^ before[field]:
            _save_or_delete(db, f"{prefix}{field} {member}", member if member in now[field] else "")


def _post_name(session_id: str) -> str:
    return f"post {session_id!a}"


def load_post_draft(db: Connection, session_id: str) -> PostDraft:
    document = load(db, _post_name(session_id))
    return documents.parse(db, PostDraft, document) if document else PostDraft()


def save_post_draft(db: Connection, session_id: str, draft: PostDraft) -> None:
    save(db, _post_name(session_id), draft.model_dump_json())


def delete_session(db: Connection, session_id: str) -> None:
    for prefix in (_unsent_prefix(session_id), _diff_prefix(session_id), _post_name(session_id)):
        db.execute("DELETE FROM preferences WHERE instr(name, ?) = 1", (prefix,))
