"""The home that Gemini gets for one call. No flag isolates it, so these files and variables do."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ...base import paths
from ..adapter import Request
from ..tables import Table, table
from . import settings

_READING_TOOLS = ("read_file", "grep_search", "glob", "list_directory")
_WEB_TOOLS = ("google_web_search", "web_fetch")
_LOGIN_FILES = ("gemini-credentials.json", "oauth_creds.json", "google_accounts.json")

# Without ripgrep, Gemini hands the pattern to `git grep` as it is, and one of that command's options runs a program.
_POLICY = """
[[rule]]
toolName = "grep_search"
argsPattern = '"pattern":"-'
decision = "deny"
priority = 999
"""
_ISOLATION = {
    "GEMINI_CLI_TRUST_WORKSPACE": "false",  # this alone keeps out the repository's settings, hooks and GEMINI.md
    "GEMINI_CLI_IDE_WORKSPACE_PATH": "",  # or it could read every folder that an editor has open
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "GEMINI_SANDBOX": "false",  # a container would see neither this home nor the workspace
    "GEMINI_TELEMETRY_ENABLED": "false",
    "GEMINI_WRITE_SYSTEM_MD": "false",
    "NO_BROWSER": "true",
    "NO_COLOR": "1",
}
# It replaces Gemini's own system prompt, which is about editing code with a person at hand.
_ROLE = (
    "You work alone and read-only in {folder}, where relative paths start. Use your tools to read what you need. "
    "Write a hyphen at the start of a search pattern as [-]. "
    "Nobody can answer a question. Only your last message is kept, so put your whole answer in it."
)


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def start(self) -> Path:
        """An empty folder to start in, so that a Gemini that is too old never sees the repository."""
        return self.path / "tmp"

    @property
    def recording(self) -> Path:
        return self.path / "responses.jsonl"

    @property
    def system_prompt(self) -> Path:
        return self.path / "system.md"

    def variables(self) -> dict[str, str]:
        places = {"GEMINI_CLI_HOME": self.path, "GEMINI_SYSTEM_MD": self.system_prompt, "TMPDIR": self.start}
        return settings.variables() | _ISOLATION | {name: str(path) for name, path in places.items()}


@contextmanager
def private_home(request: Request, workspace: Path) -> Iterator[Home]:
    """It lies beside the workspace, where the model can't read it, and where a killed turn's clean-up finds it."""
    try:
        home = Home(Path(tempfile.mkdtemp(prefix=f"{workspace.name}.", dir=workspace.parent)))
    except OSError as error:
        raise paths.state_folder_error(error.strerror) from None
    try:
        _furnish(home, request, workspace)
        yield home
    finally:
        shutil.rmtree(home.path, ignore_errors=True)


def _furnish(home: Home, request: Request, workspace: Path) -> None:
    own = home.path / ".gemini"
    try:
        home.start.mkdir()
        (own / "policies").mkdir(parents=True)
        (own / "policies" / "grep.toml").write_text(_POLICY)
        (own / "settings.json").write_text(json.dumps(_settings(request, workspace)))
        home.system_prompt.write_text(_system_prompt(request), encoding="utf-8")
        for name in _LOGIN_FILES:  # copies, since Gemini rewrites them when it renews a token
            with suppress(FileNotFoundError, PermissionError):
                shutil.copyfile(settings.folder() / name, own / name)
    except OSError as error:
        raise paths.state_folder_error(error.strerror) from None


def _system_prompt(request: Request) -> str:
    return "\n\n".join(filter(None, [_ROLE.format(folder=request.folder), request.instructions]))


def _settings(request: Request, workspace: Path) -> Table:
    user = settings.load()
    return {
        **_only(user, "modelConfigs", "billing"),
        "model": _only(table(user, "model"), "name", "requestTimeoutMs"),
        "general": {**_only(table(user, "general"), "maxAttempts"), "enableAutoUpdate": False},
        # With folder trust on, Gemini refuses to run in a folder that is not trusted.
        "security": {"auth": settings.login(user), "folderTrust": {"enabled": False}},
        "tools": {"core": _READING_TOOLS + _WEB_TOOLS if request.web else _READING_TOOLS},
        "context": {
            "includeDirectories": [str(folder) for folder in (workspace, *request.access.readable)],
            "includeDirectoryTree": False,
            # The checkout lacks what is ignored or denied. Its own ignore files could only hide tracked files.
            "fileFiltering": {"respectGitIgnore": False, "respectGeminiIgnore": False},
        },
        "advanced": {"ignoreLocalEnv": True},  # or the repository's .env could supply the key
        "experimental": {"enableAgents": False},
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": False},
        "privacy": {"usageStatisticsEnabled": False},
    }


def _only(settings: Table, *keys: str) -> Table:
    return {key: settings[key] for key in keys if key in settings}
