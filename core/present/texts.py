"""Find and rewrite every string in a record, to mask or shorten text before it is escaped."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from pydantic import BaseModel

_Record = TypeVar("_Record", bound=BaseModel)


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, BaseModel):
        yield from texts_in(value.model_dump())
    elif isinstance(value, dict):
        yield from texts_in(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item)
    elif isinstance(value, str):
        yield value


def rewrite_record(record: _Record, rewrite: Callable[[str], str]) -> _Record:
    """Return a copy with each string rewritten. `rewrite` must not alter a state or a severity."""
    return record.model_validate(rewrite_texts(record.model_dump(), rewrite))


def rewrite_texts(value: Any, rewrite: Callable[[str], str]) -> Any:
    """Return a copy of plain data, such as JSON, in which each string is rewritten. Keys are kept."""
    if isinstance(value, dict):
        return {key: rewrite_texts(item, rewrite) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rewrite_texts(item, rewrite) for item in value]
    return rewrite(value) if isinstance(value, str) else value
