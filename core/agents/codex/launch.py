"""Codex's command line: the user's model, provider, login and limits, and nothing else of theirs."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...base.access import Access
from ...base.agent_table import CODEX
from ...process import reaper
from .. import installed
from ..adapter import Request
from ..tables import Table, table
from . import config, editing, install, reading, skills
from .config import as_toml

# An unknown key is fatal to Codex, so each one that we pass must be known to the oldest version that works.
ISOLATION = (
    'approval_policy="never"',  # or an automatic approver could let a command out of the sandbox
    "notify=[]",
    "project_doc_max_bytes=0",  # the change could have edited AGENTS.md
    "skills.include_instructions=false",
    "skills.bundled.enabled=false",
    "agents.enabled=false",
    "allow_login_shell=false",  # it would read ~/.profile, and on Debian drop Codex's `rg` from PATH
    "features.plugins=false",
    "features.apps=false",
    "features.hooks=false",
    "features.goals=false",
    "features.shell_snapshot=false",  # it runs the user's shell profile outside the sandbox
    "features.memories=false",
    "features.multi_agent_v2=false",
    "features.unbounded_connection_retries=false",
    "analytics.enabled=false",  # its exporter holds up the exit
)
# Off by default, and unknown to some versions, so we name one only if the user's settings do.
_OPTIONAL_FEATURES = ("memory_tool", "multi_env_copy_file", "config_tools", "send_message_to_user_async")
_PROFILE = "review-negotiator"
_VARIABLES = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE", CODEX.marker_variable)
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# Codex starts as it would for a turn, and stops for want of a key before it sends anything.
NO_PROVIDER = (
    f'model_provider="{_PROFILE}"',
    f'model_providers.{_PROFILE}={{name="none",base_url="none:",env_key="NEGOTIATOR_NO_SUCH_KEY"}}',
)


def overrides(*settings: str) -> list[str]:
    return [part for setting in settings for part in ("-c", setting)]


class Place(NamedTuple):
    """Describes the folder in which Codex is started, and which other paths it may read or edit."""

    folder: Path
    project: Path  # the user's own work tree, of which `folder` may be a private checkout
    workspace: Path
    edits: bool = False
    access: Access = Access()

    @property
    def shown(self) -> list[Path]:
        git_dir = [self.access.git_dir] if self.access.git_dir else []
        return [self.folder, self.workspace, *self.access.readable, *self.access.toolchains, *git_dir]


@dataclass(frozen=True)
class Launch:
    """How Codex is started in a place."""

    executable: str
    installation: Path
    place: Place
    user_settings: Table
    without_skills: str
    reading_profile: Table
    editing_profile: Table | None  # None unless it may edit

    @classmethod
    def find(cls, place: Place, installation: Path | None = None) -> "Launch":
        settings, executable = config.load(), installed.executable(CODEX)
        installation = installation or install.behind(executable)
        read_only = reading.profile(settings, place.project, [installation, *place.shown])
        writing = None
        if place.edits:
            writing = editing.profile(read_only, settings, place.folder, place.workspace, place.access.hidden)
        return cls(executable, installation, place, settings, skills.switched_off(place.folder), read_only, writing)

    @property
    def profile(self) -> Table:
        return self.editing_profile or self.reading_profile

    @property
    def variables(self) -> dict[str, str]:
        """Give Codex a PATH that works in its sandbox, where shims and links in the home folder are hidden."""
        toolchains = [str(folder) for folder in self.place.access.toolchains if folder.name == "bin"]
        own = [os.path.realpath(folder) for folder in os.get_exec_path() if Path(folder).is_absolute()]
        path = list(dict.fromkeys([*toolchains, *own, *_SYSTEM_PATH]))
        if (git_dir := self.place.access.git_dir) is None:
            return {"PATH": os.pathsep.join(path)}
        # Codex itself sends its provider the remotes' URLs, and old versions leave a token in. No command gets GIT_DIR.
        return {"PATH": os.pathsep.join([str(git_dir / "bin"), *path]), "GIT_DIR": str(git_dir)}

    def sandbox_command(self, profile: Table, trial: list[str]) -> list[str]:
        return [self.executable, *overrides(*self._confinement(profile)), "sandbox", "--", *trial]

    def mcp_list_command(self) -> list[str]:
        return [self.executable, *overrides(*self._isolation()), "mcp", "list", "--json"]

    def exec_command(self, model: str | None, mcp_servers: list[str], *settings: str) -> list[str]:
        """MCP servers run outside the sandbox, and can only be switched off by name."""
        without_servers = f"mcp_servers={as_toml({name: {'enabled': False} for name in mcp_servers})}"
        command = [self.executable, "exec", "--json", "-C", str(self.place.folder), "--skip-git-repo-check"]
        command += ["--ephemeral", "--ignore-rules"]
        command += overrides(*self._isolation(), self.without_skills, without_servers, *settings)
        return [*command, "-m", model] if model else command

    def settings_for(self, request: Request, marker: str) -> list[str]:
        theirs = self.user_settings
        return [
            f"shell_environment_policy={as_toml(self._environment_policy(marker))}",
            f"web_search={as_toml(theirs.get('web_search', 'live') if request.web else 'disabled')}",
            f"developer_instructions={as_toml(request.instructions)}",
            f"model_reasoning_effort={as_toml(request.effort or config.effort(theirs))}",
        ]

    def _environment_policy(self, marker: str) -> Table:
        """Give commands a few harmless variables. `include_only` also drops those that the user's settings add."""
        ours = {reaper.MARKER: marker, "GIT_CONFIG_GLOBAL": os.devnull}  # git stops at a config that it can't read
        if self.place.edits:
            ours["TMPDIR"] = str(editing.temporary_folder(self.place.workspace))
        return {"inherit": "core", "set": ours, "include_only": [*_VARIABLES, *ours]}

    def _confinement(self, profile: Table) -> list[str]:
        """Without the settings of the repository, even if the user trusts it, or of any folder above it."""
        alone = [f"projects={as_toml({self.place.folder: {'trust_level': 'untrusted'}})}", "project_root_markers=[]"]
        return [*alone, f'default_permissions="{_PROFILE}"', f"permissions.{_PROFILE}={as_toml(profile)}"]

    def _isolation(self) -> list[str]:
        features = table(self.user_settings, "features")
        switched_off = [f"features.{name}=false" for name in _OPTIONAL_FEATURES if name in features]
        return [*self._confinement(self.profile), *ISOLATION, *switched_off]
