"""What the dashboard remembers between runs, such as the theme, or words left in a form."""

from .db import Db


def load(db: Db, name: str) -> str | None:
    row = db.execute("SELECT value FROM preferences WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else None


def save(db: Db, name: str, value: str) -> None:
    db.execute("REPLACE INTO preferences VALUES (?, ?)", (name, value))


def _unsent_prefix(owner: str) -> str:
    return f"unsent {owner!a} "


def load_unsent(db: Db, owner: str, field: str) -> str:
    return load(db, _unsent_prefix(owner) + field) or ""


def save_unsent(db: Db, owner: str, field: str, text: str) -> None:
    name = _unsent_prefix(owner) + field
    if text:
        save(db, name, text)
    else:
        db.execute("DELETE FROM preferences WHERE name = ?", (name,))


def delete_unsent(db: Db, owner: str) -> None:
    db.execute("DELETE FROM preferences WHERE instr(name, ?) = 1", (_unsent_prefix(owner),))
