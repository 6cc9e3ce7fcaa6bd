"""Finding the tools and caches that a command may see, and the credentials among them that it may not.

Nothing is run to find them, so no file under review can choose what is started.
"""

import glob
import os
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..base import paths
from ..base.paths import is_within
from ..base.toolchain_table import TOOLCHAINS
from ..errors import Refusal
from ..process import SYSTEM_PATH
from ..secret_rules.files import VENV_SECRET_FILES, looks_like_a_secret
from .project import IgnoredNeeds
from .python import base_interpreters, is_venv

# A folder with one of these holds an installation and nothing else: a venv, a conda env, Go, a JDK or Maven.
_INSTALLATION_MARKERS = ("pyvenv.cfg", "conda-meta", "pkg/tool", "lib/modules", "bin/m2.conf")
# Of any other prefix, such as ~/.cargo, only these parts are shown.
_INSTALLATION_PARTS = ("bin", "lib", "lib64", "libexec", "include", "share")
_HOMEBREW_PARTS = ("Cellar", "opt")
# The shims of a version manager, such as pyenv, asdf or mise, need these beside them.
_VERSION_MANAGER_PARTS = ("shims", "bin", "libexec", "plugins", "version", "versions", "versions/*", "installs/*/*")
# These hold a registry's password, or the variables that activating a conda env sets.
_CREDENTIALS_IN_AN_INSTALLATION = (
    *("pip.conf", "etc/npmrc", "conf/settings*.xml"),
    *(".condarc", "condarc", "pkgs/urls*", "conda-meta/state", "etc/conda/activate.d"),
)
_PROGRAMS = [program for toolchain in TOOLCHAINS for program in toolchain.programs]


@dataclass(frozen=True)
class Tools:
    """The user's toolchains that a sandbox shows, the credentials that it hides, and its variables."""

    shown: Sequence[Path]  # folders and files, by the paths that programs use. Some pass through links
    hidden: Sequence[Path]  # real paths, which may lie in those, in a dependency or in the system's folders
    path: Sequence[Path]  # the folders of its PATH. Relative ones are in the project
    variables: Mapping[str, str]

    def find(self, program: str, project: Path) -> Path | None:
        found = shutil.which(program, path=os.pathsep.join(str(project / folder) for folder in self.path))
        return Path(found) if found else None

    def programs(self, project: Path) -> list[str]:
        """List the programs of the toolchain table that a command can start."""
        return [program for program in _PROGRAMS if self.find(program, project)]


def find_tools(work_trees: Sequence[Path], needs: IgnoredNeeds, prove_read: Sequence[str] = ()) -> Tools:
    """Find the tools of every toolchain, and add the paths of the `prove_read` setting."""
    dependencies = [work_trees[0] / folder for folder in needs.dependencies]
    path = [Path(folder) for folder in dict.fromkeys([*os.get_exec_path(), *SYSTEM_PATH]) if folder.startswith("/")]
    found = [*_expand(folder for toolchain in TOOLCHAINS for folder in toolchain.folders), *dependencies]
    # Node also looks in the folders above, which matters for a work tree inside the main one.
    found += [it for it in (folder / "node_modules" for folder in work_trees[0].parents) if os.access(it, os.R_OK)]
    for part in _installations_on(path, found):
        # A folder of the project's, such as its own `bin`, must come from the copy.
        if _is_an_installation(part) or not is_within(part.resolve(), work_trees):
            found.append(part)
    found = _without_private_folders(found, [Path.home().resolve(), paths.home().resolve(), *work_trees])
    named = [part for part in _named_in_the_setting(prove_read) if not is_within(part.resolve(), work_trees)]

    credentials = {part.resolve() for part in _credentials([*found, *named])}
    hidden = sorted(credentials - {part.resolve() for part in named})
    variables: dict[str, str] = {}
    for toolchain in TOOLCHAINS:
        variables |= {name: os.environ[name] for name in toolchain.user_variables if os.environ.get(name)}
        variables |= {name: value.format(home=Path.home()) for name, value in toolchain.variables.items()}
    return Tools(
        [*found, *named], [*hidden, paths.home().resolve()], [*_ahead_of_path(work_trees[0], needs), *path], variables
    )


def _ahead_of_path(project: Path, needs: IgnoredNeeds) -> list[Path]:
    """List the dependencies' folders of programs. An active environment comes before the venv of a subfolder."""
    venvs = [name for name in needs.dependencies if is_venv(project / name)]
    at_the_root = [venv for venv in venvs if len(venv.parts) == 1]
    active = list(_expand(["$VIRTUAL_ENV"])) or [it for it in _expand(["$CONDA_PREFIX"]) if it.parent.name == "envs"]
    folders = [venv / "bin" for venv in dict.fromkeys([*at_the_root, *active, *venvs])]
    return [*folders, Path("node_modules", ".bin")]  # npm itself adds the folders of a workspace's packages


def _without_private_folders(found: Iterable[Path], private: Sequence[Path]) -> list[Path]:
    """Leave out each folder that holds a private one. If it is a venv with the project in it, keep the venv's parts."""
    kept = []
    for folder in dict.fromkeys(found):
        if not any(path.is_relative_to(folder.resolve()) for path in private):
            kept.append(folder)
        elif is_venv(folder):
            kept += _parts_of(folder, ("pyvenv.cfg", "bin", "lib", "lib64"))
    return kept


def _expand(patterns: Iterable[str]) -> Iterator[Path]:
    """Yield the existing paths that match patterns of the toolchain table."""
    values = {"~": glob.escape(str(Path.home()))}

    def with_its_start(pattern: str) -> str:
        start, slash, rest = pattern.partition("/")
        if start.startswith(("~", "$")):
            return values[start] and values[start] + slash + rest
        return pattern

    for toolchain in TOOLCHAINS:
        for name, default in toolchain.user_variables.items():
            values[f"${name}"] = glob.escape(os.environ.get(name, "")) or with_its_start(default)
    for pattern in map(with_its_start, patterns):
        if pattern.startswith("/"):
            yield from _matching(pattern)


def _matching(pattern: str) -> list[Path]:
    """Match a glob, leaving out broken links and whatever we can't read."""
    names = glob.glob(pattern, include_hidden=True)  # noqa: PTH207
    return [Path(os.path.normpath(name)) for name in sorted(names) if os.access(name, os.R_OK)]


def _installations_on(path: Sequence[Path], folders: Sequence[Path]) -> Iterator[Path]:
    """Yield what the known programs on PATH need, and the Python behind each venv among those and `folders`.

    Another program is shown only if its folder is named `bin`, since people also put ~/Downloads on their PATH.
    """
    parts = []
    for folder in path:
        if folder.name == "bin" and os.access(folder, os.R_OK):
            parts.append(folder)
        for name in _PROGRAMS:
            if os.access(folder / name, os.X_OK):
                parts += installation_of(folder / name)
    yield from dict.fromkeys(parts)
    for venv in filter(is_venv, dict.fromkeys([*folders, *parts])):
        for python in base_interpreters(venv):
            yield from installation_of(python)


def installation_of(program: Path) -> list[Path]:
    """List what a program needs in order to start, following each link on the way to it."""
    parts = []
    for step in paths.chain_of_links(program):
        prefix = step.parent.parent
        if step.parent.name == "shims":
            parts += _parts_of(prefix, _VERSION_MANAGER_PARTS)
        elif step.parent.name != "bin":
            parts.append(step)
        elif _is_an_installation(prefix):
            parts.append(prefix)
        elif prefix.resolve() in (Path.home().resolve(), (Path.home() / ".local").resolve()):
            parts += _parts_of(prefix, ("bin", "lib"))  # their other folders hold the user's own data
        elif os.path.lexists(prefix / "Cellar"):
            parts += _parts_of(prefix, (*_INSTALLATION_PARTS, *_HOMEBREW_PARTS))
        elif prefix != Path("/"):
            parts += _parts_of(prefix, _INSTALLATION_PARTS)
    return parts


def _parts_of(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in _matching(f"{glob.escape(str(folder))}/{pattern}")]


def _is_an_installation(folder: Path) -> bool:
    return any(os.path.lexists(folder / marker) for marker in _INSTALLATION_MARKERS)


def _named_in_the_setting(prove_read: Sequence[str]) -> Iterator[Path]:
    for name in filter(None, map(str.strip, prove_read)):
        path = Path(os.path.normpath(os.path.expanduser(name)))  # noqa: PTH111
        if not path.is_absolute():
            raise Refusal("bad_config", f"`prove_read` has {name!r}. Give a full path, or one that starts with ~/.")
        if paths.contains_home(path.resolve()):
            raise Refusal("bad_config", f"`prove_read` has {name!r}, which holds your logins. Name the folders in it.")
        if os.access(path, os.R_OK):
            yield path


def _credentials(shown: Sequence[Path]) -> Iterator[Path]:
    yield from _expand(pattern for toolchain in TOOLCHAINS for pattern in toolchain.credentials)
    for folder in shown:
        for installation in (folder, *_parts_of(folder, ["envs/*"])):
            yield from _parts_of(installation, _CREDENTIALS_IN_AN_INSTALLATION)
    yield from secrets_in_venvs([*shown, *(folder.parent for folder in shown if folder.name == "bin")])
    yield from _closed_to_others("/etc", depth=2)


def _closed_to_others(folder: str, depth: int) -> Iterator[Path]:
    """Yield what not everyone may read. /etc is shown because it is public, but root can read more of it."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                continue
            if not entry.stat().st_mode & stat.S_IROTH:
                yield Path(entry)
            elif entry.is_dir() and depth > 1:
                yield from _closed_to_others(entry.path, depth - 1)


def secrets_in_venvs(folders: Iterable[Path]) -> list[Path]:
    """List the files in which people keep a package index's password, or the variables that activation sets."""
    secrets = []
    for venv in filter(is_venv, folders):
        for file in filter(os.path.lexists, (venv / name for name in VENV_SECRET_FILES)):
            if file.name != "activate" or _sets_a_secret(file, venv):  # every venv has that one
                secrets.append(file)
    return secrets


def _sets_a_secret(activate: Path, venv: Path) -> bool:
    """Search a venv's script without the venv's own path, which may hold a hash, and so look like a token."""
    try:
        content = activate.read_bytes()
    except OSError:
        return True
    content = content.replace(bytes(venv), b"")
    return looks_like_a_secret(activate.relative_to(venv), content)
