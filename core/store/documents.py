"""Reading the JSON documents in the store."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ..errors import Refusal
from .database import Connection

_Record = TypeVar("_Record", bound=BaseModel)


def parse(db: Connection, model: type[_Record], document: str) -> _Record:
    """Return the record that a document holds, or refuse if it is not in the store's format."""
    try:
        return model.model_validate_json(document)
    except ValidationError:
        raise Refusal(
            "store_unavailable",
            f"{db.store.file} holds a record that can't be read: it is damaged, or was written by a version that was "
            "never released. Restore the file from a backup, or move it away to start afresh.",
        ) from None
