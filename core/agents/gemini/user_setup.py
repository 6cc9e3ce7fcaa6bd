"""Gemini's `UserSetup`."""

from contextlib import suppress
from pathlib import Path

from ...errors import Refusal
from ..tables import Locate, read_json
from . import settings


def denied_files(root: Path, locate: Locate) -> list[str]:
    return settings.ignored(root, locate)


def login_files() -> dict[str, object]:
    login = settings.folder() / "oauth_creds.json"
    contents = {str(login): read_json(login)}
    with suppress(Refusal):
        contents["Gemini's .env"] = settings.variables()
    return contents


def default_effort() -> str | None:
    return None
