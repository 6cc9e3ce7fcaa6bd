"""The files in which agents keep their keys and logins."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import Refusal
from . import claude_settings, codex_settings, gemini_settings


def stored_values() -> Iterator[tuple[str, str, str]]:
    """Every text in them: where it is kept, its name there, and its value. Not each is a secret."""
    claude, codex, gemini = claude_settings.home(), codex_settings.home(), gemini_settings.folder()
    files = [codex / "auth.json", claude / ".credentials.json", claude / "settings.json", gemini / "oauth_creds.json"]
    files += [Path.home() / ".claude.json", claude / ".claude.json"]
    contents = {str(path): _read(path) for path in files}
    contents["Codex's settings"] = codex_settings.load()
    with suppress(Refusal):
        contents["Gemini's .env"] = gemini_settings.variables()
    for place, content in contents.items():
        for name, value in _texts("", content):
            yield place, name, value


def _read(path: Path) -> object:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None


def _texts(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _texts(key, item)
