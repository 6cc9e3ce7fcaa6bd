"""The parts of the user's Gemini settings that still apply, since Gemini runs in a home of ours."""

import json
import os
import re
from pathlib import Path

from ...errors import Refusal
from ..tables import Locate, Table, table

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_ASSIGNMENT = re.compile(r"""(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:(["'`])(.*?)\2|([^#\n]*))""")
_PROVIDER_VARIABLE = re.compile(
    r"GOOGLE_\w+|GEMINI_API_\w+|GEMINI_MODEL|GEMINI_CLI_CUSTOM_HEADERS|(?i:(https?|all|no)_proxy)"
)
# Gemini takes these as the choice of a login everywhere but under `--acp`.
_LOGIN_SWITCHES = {"GOOGLE_GENAI_USE_GCA": "oauth-personal", "GOOGLE_GENAI_USE_VERTEXAI": "vertex-ai"}


def folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def load() -> Table:
    """The user's own file, which may hold comments."""
    path = folder() / "settings.json"
    text = _STRING_OR_COMMENT.sub(r"\1", _read(path))
    try:
        settings = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise Refusal("bad_config", f"{path} is not valid JSON ({error}). Mend it, and try again.") from None
    return settings if isinstance(settings, dict) else {}


def variables() -> dict[str, str]:
    """The login, provider and model in the user's .env. As in Gemini, the environment wins over it."""
    text = _read(folder() / ".env") or _read(folder().parent / ".env")
    assigned = {name: quoted or plain.strip() for name, _, quoted, plain in _ASSIGNMENT.findall(text)}
    return {name: value for name, value in assigned.items() if _applies(name)}


def _applies(variable: str) -> bool:
    return variable not in os.environ and _PROVIDER_VARIABLE.fullmatch(variable) is not None


def login(user: Table) -> Table:
    environment = variables() | dict(os.environ)
    implied = next((kind for name, kind in _LOGIN_SWITCHES.items() if environment.get(name) == "true"), None)
    return ({"selectedType": implied} if implied else {}) | table(table(user, "security"), "auth")


def _more_ignore_files(user: Table) -> list[str]:
    """Those that the user has Gemini look for in each project, besides .geminiignore."""
    names = table(table(user, "context"), "fileFiltering").get("customIgnoreFilePaths")
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def ignored(root: Path, locate: Locate) -> list[str]:
    """The lines of the ignore files, in Gemini's order, in which the user's first file has the last word."""
    names = [".geminiignore", *reversed(_more_ignore_files(load()))]
    lines = [line.strip() for name in names for line in _read(locate(root / name.lstrip("/"))).splitlines()]
    return [line for line in lines if line and not line.startswith("#")]


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError as error:
        raise Refusal("bad_config", f"Can't read {path}: {error.strerror}. Mend that, and try again.") from None
