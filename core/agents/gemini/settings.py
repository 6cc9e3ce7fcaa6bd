"""The private home folder that Gemini runs in, and the user's settings that are copied into it.

Gemini has no flag that isolates it, so these files and variables do.
"""

import io
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import json5
from dotenv.parser import parse_stream

from ...base import paths
from ...errors import Refusal
from ..config_files import Table, subtable
from ..protocol import Request

_READ_TOOLS = ("read_file", "grep_search", "glob", "list_directory")
_WEB_TOOLS = ("google_web_search", "web_fetch")
_LOGIN_FILES = ("gemini-credentials.json", "oauth_creds.json", "google_accounts.json")
_PROVIDER_VARIABLE = re.compile(
    r"GOOGLE_\w+|GEMINI_API_\w+|GEMINI_MODEL|GEMINI_CLI_CUSTOM_HEADERS|(?i:(https?|all|no)_proxy)"
)
# These variables choose Gemini's login method, except under `--acp`, so we apply them ourselves.
_LOGIN_VARIABLES = {"GOOGLE_GENAI_USE_GCA": "oauth-personal", "GOOGLE_GENAI_USE_VERTEXAI": "vertex-ai"}

# Without ripgrep, Gemini passes a pattern straight to `git grep`, where an option can run a program.
_GREP_POLICY = """
[[rule]]
toolName = "grep_search"
argsPattern = '"pattern":"-'
decision = "deny"
priority = 999
"""
_ISOLATION = {
    "GEMINI_CLI_TRUST_WORKSPACE": "false",  # only this keeps out the repository's settings, hooks and GEMINI.md
    "GEMINI_CLI_IDE_WORKSPACE_PATH": "",  # otherwise it could read every folder that an editor has open
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "GEMINI_SANDBOX": "false",  # a container would see neither this home nor the workspace
    "GEMINI_TELEMETRY_ENABLED": "false",
    "GEMINI_WRITE_SYSTEM_MD": "false",
    "NO_BROWSER": "true",
    "NO_COLOR": "1",
}
# This replaces Gemini's own system prompt, which is about editing code together with a person.
_SYSTEM_PROMPT = (
    "You work alone and read-only in {folder}, where relative paths start. "
    "Use your tools to read what you need. Write a hyphen at the start of a search pattern as [-]. "
    "Nobody can answer a question. Only your last message is kept, so put your whole answer in it."
)


class PrivateHome:
    """The home folder for one call of Gemini."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # Gemini starts in an empty folder, so that a version that is too old never sees the repository.
        self.start_folder = path / "tmp"
        self.recording = path / "responses.jsonl"
        self._system_prompt = path / "system.md"

    def variables(self) -> dict[str, str]:
        locations = {
            "GEMINI_CLI_HOME": str(self.path),
            "GEMINI_SYSTEM_MD": str(self._system_prompt),
            "TMPDIR": str(self.start_folder),
        }
        return provider_variables() | _ISOLATION | locations

    def write_files(self, request: Request, workspace: Path) -> None:
        gemini_folder = self.path / ".gemini"
        self.start_folder.mkdir()
        (gemini_folder / "policies").mkdir(parents=True)
        (gemini_folder / "policies" / "grep.toml").write_text(_GREP_POLICY)
        (gemini_folder / "settings.json").write_text(json.dumps(_isolated_settings(request, workspace)))
        system_prompt = _SYSTEM_PROMPT.format(folder=request.folder)
        if request.instructions:
            system_prompt += f"\n\n{request.instructions}"
        self._system_prompt.write_text(system_prompt, encoding="utf-8")
        for name in _LOGIN_FILES:  # copied and not linked, since Gemini rewrites them to renew a token
            with suppress(FileNotFoundError, PermissionError):
                shutil.copyfile(folder() / name, gemini_folder / name)


@contextmanager
def private_home(request: Request, workspace: Path) -> Iterator[PrivateHome]:
    """Provide a home beside the workspace, where the model can't read it but a turn's clean-up finds it."""
    try:
        home = PrivateHome(Path(tempfile.mkdtemp(prefix=f"{workspace.name}.", dir=workspace.parent)))
    except OSError as error:
        raise paths.state_folder_error(error.strerror) from None
    try:
        try:
            home.write_files(request, workspace)
        except OSError as error:
            raise paths.state_folder_error(error.strerror) from None
        yield home
    finally:
        shutil.rmtree(home.path, ignore_errors=True)


def _isolated_settings(request: Request, workspace: Path) -> Table:
    user = load()
    return {
        **_pick(user, "modelConfigs", "billing"),
        "model": _pick(subtable(user, "model"), "name", "requestTimeoutMs"),
        "general": {**_pick(subtable(user, "general"), "maxAttempts"), "enableAutoUpdate": False},
        # With folder trust on, Gemini refuses to run in a folder that is not trusted.
        "security": {"auth": login_settings(user), "folderTrust": {"enabled": False}},
        "tools": {"core": _READ_TOOLS + _WEB_TOOLS if request.web else _READ_TOOLS},
        "context": {
            "includeDirectories": [str(path) for path in (workspace, *request.access.readable)],
            "includeDirectoryTree": False,
            # The checkout has no ignored or denied files, so its ignore files could only hide tracked ones.
            "fileFiltering": {"respectGitIgnore": False, "respectGeminiIgnore": False},
        },
        "advanced": {"ignoreLocalEnv": True},  # otherwise the repository's .env could supply the key
        "experimental": {"enableAgents": False},
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": False},
        "privacy": {"usageStatisticsEnabled": False},
    }


def _pick(settings: Table, *keys: str) -> Table:
    return {key: settings[key] for key in keys if key in settings}


def folder() -> Path:
    """Return the user's own Gemini folder."""
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def load() -> Table:
    """Return the user's settings.json, which may hold comments."""
    path = folder() / "settings.json"
    try:
        # Inside a list, a file that is empty or has only comments is valid too.
        values = json5.loads(f"[{read_text(path)}\n]")
    except (ValueError, RecursionError) as error:
        raise Refusal("bad_config", f"{path} is not valid JSON ({error}). Fix it, and try again.") from None
    return values[0] if values and isinstance(values[0], dict) else {}


def login_settings(user: Table) -> Table:
    """Return the `security.auth` settings. A method that they name wins over one that a variable implies."""
    auth = subtable(subtable(user, "security"), "auth")
    environment = provider_variables() | dict(os.environ)
    for name, method in _LOGIN_VARIABLES.items():
        if environment.get(name) == "true":
            return {"selectedType": method} | auth
    return auth


def provider_variables() -> dict[str, str]:
    """Return the login, provider and model variables in the user's .env, unless they are already set."""
    text = read_text(folder() / ".env") or read_text(folder().parent / ".env")
    variables = {}
    # `dotenv_values` would print a warning for each line that it can't parse.
    for name, value, source, _ in parse_stream(io.StringIO(text)):
        if name and value is not None and name not in os.environ and _PROVIDER_VARIABLE.fullmatch(name):
            is_quoted = source.string.partition("=")[2].lstrip().startswith(("'", '"'))
            variables[name] = value if is_quoted else _as_gemini_reads_it(value)
    return variables


def _as_gemini_reads_it(unquoted_value: str) -> str:
    """Apply the two rules of Gemini's .env parser that python-dotenv lacks.

    >>> _as_gemini_reads_it("`in#backticks`"), _as_gemini_reads_it("key#comment")
    ('in#backticks', 'key')
    """
    if in_backticks := re.match(r"`(.*?)`", unquoted_value):
        return in_backticks[1]
    return unquoted_value.partition("#")[0]


def ignore_file_names() -> list[str]:
    """Return the names of a project's ignore files, from the lowest priority to the highest."""
    custom = subtable(subtable(load(), "context"), "fileFiltering").get("customIgnoreFilePaths")
    if not isinstance(custom, list):
        custom = []
    return [".geminiignore", *(name for name in reversed(custom) if isinstance(name, str))]


def read_text(path: Path) -> str:
    """Return a file's text, or "" if there is no such file."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError as error:
        raise Refusal("bad_config", f"Can't read {path}: {error.strerror}. Fix that, and try again.") from None
