"""Codex's command line: the user's model, provider, login and limits, and nothing else of theirs."""

from dataclasses import dataclass
from pathlib import Path

from ...base.agent_table import CODEX
from .. import installed
from ..adapter import Request
from ..tables import Table, table
from . import config, editing, permissions, skills
from .config import as_toml

# An unknown key is fatal to Codex, so each one that we pass must be known to the oldest version that works.
ISOLATION = (
    'approval_policy="never"',  # or an automatic approver could let a command out of the sandbox
    "notify=[]",
    "project_doc_max_bytes=0",  # the change could have edited AGENTS.md
    "skills.include_instructions=false",
    "skills.bundled.enabled=false",
    "agents.enabled=false",
    "shell_environment_policy.ignore_default_excludes=false",  # hides *_KEY and *_TOKEN from commands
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
# Codex starts as it would for a turn, and stops for want of a key before it sends anything.
NO_PROVIDER = (
    f'model_provider="{_PROFILE}"',
    f'model_providers.{_PROFILE}={{name="none",base_url="none:",env_key="NEGOTIATOR_NO_SUCH_KEY"}}',
)


def overrides(*settings: str) -> list[str]:
    return [part for setting in settings for part in ("-c", setting)]


@dataclass(frozen=True)
class Launch:
    """How Codex is started in a folder."""

    executable: str
    folder: Path
    workspace: Path
    user_settings: Table
    without_skills: str
    reading_profile: Table | None  # None where plain read-only will do
    editing_profile: Table | None  # None unless it may edit

    @classmethod
    def find(cls, folder: Path, workspace: Path, edits: bool = False, project: Path | None = None) -> "Launch":
        """`project` is the user's own work tree, where `folder` is a private checkout of it."""
        settings = config.load()
        reading = permissions.read_only_profile(settings, project or folder, workspace)
        if reading and project and project != folder:
            reading = permissions.for_a_checkout(reading, folder, project)
        return cls(
            installed.executable(CODEX),
            folder,
            workspace,
            settings,
            skills.switched_off(folder),
            reading,
            editing.profile(settings, folder, workspace) if edits else None,
        )

    @property
    def profile(self) -> Table | None:
        return self.editing_profile or self.reading_profile

    def sandbox_command(self, profile: Table | None, trial: list[str]) -> list[str]:
        return [self.executable, *overrides(*self._confinement(profile)), "sandbox", "--", *trial]

    def mcp_list_command(self) -> list[str]:
        return [self.executable, *overrides(*self._isolation()), "mcp", "list", "--json"]

    def exec_command(self, model: str | None, mcp_servers: list[str], *settings: str) -> list[str]:
        """MCP servers run outside the sandbox, and can only be switched off by name."""
        without_servers = f"mcp_servers={as_toml({name: {'enabled': False} for name in mcp_servers})}"
        command = [self.executable, "exec", "--json", "-C", str(self.folder), "--skip-git-repo-check"]
        command += ["--ephemeral", "--ignore-rules"]
        command += overrides(*self._isolation(), self.without_skills, without_servers, *settings)
        if self.profile is None:  # the flag would override a profile
            command += ["-s", "read-only"]
        return [*command, "-m", model] if model else command

    def settings_for(self, request: Request) -> list[str]:
        theirs = self.user_settings
        return [
            f"web_search={as_toml(theirs.get('web_search', 'live') if request.web else 'disabled')}",
            f"developer_instructions={as_toml(request.instructions)}",
            f"model_reasoning_effort={as_toml(request.effort or config.effort(theirs))}",
        ]

    def _confinement(self, profile: Table | None) -> list[str]:
        """Without the settings of the repository, even if the user trusts it, or of any folder above it."""
        alone = [f"projects={as_toml({self.folder: {'trust_level': 'untrusted'}})}", "project_root_markers=[]"]
        if profile is None:
            return [*alone, 'sandbox_mode="read-only"']
        return [*alone, f'default_permissions="{_PROFILE}"', f"permissions.{_PROFILE}={as_toml(profile)}"]

    def _isolation(self) -> list[str]:
        features = table(self.user_settings, "features")
        switched_off = [f"features.{name}=false" for name in _OPTIONAL_FEATURES if name in features]
        return [*self._confinement(self.profile), *ISOLATION, *switched_off]
