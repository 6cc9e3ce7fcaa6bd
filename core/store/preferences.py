"""What the dashboard remembers between runs, such as the theme."""

from .db import Db


def load(db: Db, name: str) -> str | None:
    row = db.execute("SELECT value FROM preferences WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else None


def save(db: Db, name: str, value: str) -> None:
    db.execute("REPLACE INTO preferences VALUES (?, ?)", (name, value))
