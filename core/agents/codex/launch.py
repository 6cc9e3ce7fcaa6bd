"""Building Codex's command line. Of the user's settings, only the model, provider, login and limits apply."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...base.agent_table import CODEX
from ...base.paths import Access
from ...errors import Refusal
from ...process import SYSTEM_PATH, reaper
from .. import installed
from ..config_files import Table, subtable
from ..protocol import Request
from . import config, profiles
from .config import as_toml

# An unknown key is fatal to Codex, so the oldest supported version must know each of these.
ISOLATION = (
    'approval_policy="never"',  # otherwise an automatic approver could let a command out of the sandbox
    "notify=[]",
    "project_doc_max_bytes=0",  # the change under review could have edited AGENTS.md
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
    "analytics.enabled=false",  # its exporter delays the exit
)
# These are off by default and unknown to some versions, so we disable one only if the user sets it.
_OPTIONAL_FEATURES = ("memory_tool", "multi_env_copy_file", "config_tools", "send_message_to_user_async")
_PROFILE = "review-negotiator"
# With these, Codex starts as it would for a turn, but stops for lack of a key before it sends anything.
NO_PROVIDER = (
    f'model_provider="{_PROFILE}"',
    f'model_providers.{_PROFILE}={{name="none",base_url="none:",env_key="NEGOTIATOR_NO_SUCH_KEY"}}',
)
_SAFE_VARIABLES = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE", CODEX.marker_variable)
_MAX_ARGUMENT_BYTES = 2**17  # Linux's limit
# npm puts the platform's package either inside the launcher's package or beside it.
_NATIVE_PROGRAMS = ("node_modules/@openai/codex-*/vendor/*/bin/codex", "../codex-*/vendor/*/bin/codex")


class LaunchSpec(NamedTuple):
    """The folder that Codex starts in, and the other paths that it may read or edit."""

    folder: Path
    project: Path  # the user's own work tree, of which `folder` may be a private checkout
    workspace: Path
    edits: bool = False
    access: Access = Access()

    @property
    def visible_paths(self) -> list[Path]:
        git_dir = [self.access.git_dir] if self.access.git_dir else []
        return [self.folder, self.workspace, *self.access.readable, *self.access.toolchains, *git_dir]


class Launch:
    """Everything that is needed to start Codex for one `LaunchSpec`. Building it walks folders, so it blocks."""

    def __init__(self, spec: LaunchSpec, installation: Path | None = None) -> None:
        self.spec = spec
        self.user_settings = config.load()
        self.executable = installed.executable(CODEX)
        # The sandbox must expose Codex's installation, since Codex starts itself again inside.
        self.installation = installation or find_installation(self.executable)
        visible = [self.installation, *spec.visible_paths]
        self.profile = self.read_only_profile = profiles.read_only_profile(self.user_settings, spec.project, visible)
        if spec.edits:
            self.profile = profiles.editing_profile(
                self.read_only_profile, self.user_settings, spec.folder, spec.workspace, spec.access.hidden
            )
        self._disable_skills = _disable_skills(spec.folder)

    @property
    def variables(self) -> dict[str, str]:
        """Return Codex's variables, with a PATH that works where the home folder's shims and links are hidden."""
        toolchains = [str(folder) for folder in self.spec.access.toolchains if folder.name == "bin"]
        resolved = [os.path.realpath(folder) for folder in os.get_exec_path() if Path(folder).is_absolute()]
        path = list(dict.fromkeys([*toolchains, *resolved, *SYSTEM_PATH]))
        git_dir = self.spec.access.git_dir
        if git_dir is None:
            return {"PATH": os.pathsep.join(path)}
        # Codex sends the remotes' URLs to its provider, and old versions leave any token in them.
        # GIT_DIR hides the real remotes from Codex itself. Its commands do not inherit the variable.
        return {"PATH": os.pathsep.join([str(git_dir / "bin"), *path]), "GIT_DIR": str(git_dir)}

    def exec_command(self, model: str | None, mcp_servers: list[str], *settings: str) -> list[str]:
        # MCP servers run outside the sandbox, and can only be disabled by name.
        disable_servers = f"mcp_servers={as_toml({name: {'enabled': False} for name in mcp_servers})}"
        command = [self.executable, "exec", "--json", "-C", str(self.spec.folder)]
        command += ["--skip-git-repo-check", "--ephemeral", "--ignore-rules"]
        command += overrides(*self._isolation_settings(), self._disable_skills, disable_servers, *settings)
        if model:
            command += ["-m", model]
        return command

    def sandbox_command(self, profile: Table, command: list[str]) -> list[str]:
        return [self.executable, *overrides(*self._sandbox_settings(profile)), "sandbox", "--", *command]

    def mcp_list_command(self) -> list[str]:
        return [self.executable, *overrides(*self._isolation_settings()), "mcp", "list", "--json"]

    def request_settings(self, request: Request, marker: str) -> list[str]:
        # Git would stop at a global config that the sandbox hides.
        added = {reaper.MARKER: marker, "GIT_CONFIG_GLOBAL": os.devnull}
        if self.spec.edits:
            added["TMPDIR"] = str(profiles.temporary_folder(self.spec.workspace))
        # Commands get only a few harmless variables. `include_only` also drops any that the user adds.
        environment = {"inherit": "core", "set": added, "include_only": [*_SAFE_VARIABLES, *added]}
        web_search = self.user_settings.get("web_search", "live") if request.web else "disabled"
        effort = request.effort or config.default_effort(self.user_settings)
        return [
            f"shell_environment_policy={as_toml(environment)}",
            f"web_search={as_toml(web_search)}",
            f"developer_instructions={as_toml(request.instructions)}",
            f"model_reasoning_effort={as_toml(effort)}",
        ]

    def _isolation_settings(self) -> list[str]:
        features = subtable(self.user_settings, "features")
        disabled = [f"features.{name}=false" for name in _OPTIONAL_FEATURES if name in features]
        return [*self._sandbox_settings(self.profile), *ISOLATION, *disabled]

    def _sandbox_settings(self, profile: Table) -> list[str]:
        return [
            # Ignore the settings of the repository, even a trusted one, and of any folder above it.
            f"projects={as_toml({self.spec.folder: {'trust_level': 'untrusted'}})}",
            "project_root_markers=[]",
            f'default_permissions="{_PROFILE}"',
            f"permissions.{_PROFILE}={as_toml(profile)}",
        ]


def overrides(*settings: str) -> list[str]:
    """Turn `key=value` settings into Codex's `-c` options."""
    return [part for setting in settings for part in ("-c", setting)]


def _disable_skills(folder: Path) -> str:
    """Return the setting that disables every skill. Otherwise `$name` in untrusted text would load one.

    Codex has a single switch only for its bundled skills, so the others are listed by path.
    """
    parents = (folder / ".agents", folder / ".codex", Path.home() / ".agents", config.home(), config.SYSTEM_FOLDER)
    roots = [parent / "skills" for parent in parents]
    skills = [{"path": path, "enabled": False} for path in _skill_files(roots)]
    setting = f"skills.config={as_toml(skills)}"
    if len(os.fsencode(setting)) >= _MAX_ARGUMENT_BYTES:
        raise Refusal(
            "bad_config",
            f"Codex has {len(skills):,} skills, too many to switch off for a turn. Move some out of "
            f"{', '.join(str(root) for root in roots if root.is_dir())}, or use another agent.",
        )
    return setting


def _skill_files(roots: list[Path]) -> Iterator[Path]:
    seen = set()
    for root in roots:
        for parent, subfolders, names in os.walk(root, followlinks=True):
            real_parent = os.path.realpath(parent)
            if real_parent in seen:  # links can form a loop
                subfolders.clear()
            elif "SKILL.md" in names:
                yield Path(parent, "SKILL.md")
            seen.add(real_parent)


def find_installation(executable: str) -> Path:
    """Find the installation that the `codex` on PATH starts. For a version manager, this finds only its shim."""
    program = Path(executable).resolve()
    if program.name == "codex.js":
        native = (path for pattern in _NATIVE_PROGRAMS for path in program.parents[1].glob(pattern))
        program = next(native, program).resolve()
    return _enclosing_package(program)


def installation_from_error(stderr: str) -> Path | None:
    """Find the installation from the error that the sandbox prints when it can't see Codex's program."""
    match = re.search(r"execvp (/.+): No such file", stderr)
    return _enclosing_package(Path(match[1])) if match else None


def _enclosing_package(program: Path) -> Path:
    """Return the program's package, which also holds `rg`, or the program if it has no package."""
    package = program.parent.parent
    return package if (package / "codex-package.json").is_file() else program
