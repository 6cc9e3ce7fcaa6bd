"""The files in which agents keep their keys and logins."""

from collections.abc import Iterator

from .user_setups import USER_SETUPS


def stored_values() -> Iterator[tuple[str, str, str]]:
    """Every text in them: where it is kept, its name there, and its value. Not each is a secret."""
    for setup in USER_SETUPS.values():
        for place, content in setup.login_files().items():
            for name, value in _texts("", content):
                yield place, name, value


def _texts(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _texts(key, item)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(name, item)
