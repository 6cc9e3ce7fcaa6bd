"""The sandbox on Linux. A command sees the same paths as the user does, but with other content.

The copy is mounted at the project's own path, so an editable install, or an environment that is named after that
path, leads to the copy. The home folder is empty but for the toolchains, whose writes are thrown away.
"""

import asyncio
import os
import platform
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..agents.codex import launch, preflight
from ..agents.codex.profiles import LINUX_SYSTEM
from ..base.agent_table import CODEX
from ..base.files import is_behind_a_link
from ..base.paths import is_within, outermost
from ..toolchains.python import is_venv
from .sandbox import CommandResult, Launcher, Workspace

TEMPORARY_BYTES = 2 * 2**30  # for each of /tmp, /dev/shm and the home folder
BLANK_SETTINGS = "<settings/>"  # Maven refuses an empty file

_SYSTEM = (*LINUX_SYSTEM, *map(Path, ("/lib32", "/libx32", "/snap", "/run/current-system", "/sys/devices/system/cpu")))
_ISOLATION = ("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_INSTALL_COMMANDS = {
    "debian": "sudo apt install bubblewrap",
    "fedora": "sudo dnf install bubblewrap",
    "arch": "sudo pacman -S bubblewrap",
    "suse": "sudo zypper install bubblewrap",
    "alpine": "sudo apk add bubblewrap",
}


def installed() -> list["Bubblewrap"]:
    """List the ways to use bubblewrap here, the best first.

    The system's program comes before Codex's, since AppArmor may allow only that one. Each is also listed without
    overlays, which the kernel or a disk may refuse.
    """
    programs = [shutil.which("bwrap")]
    if codex := shutil.which(CODEX.name):
        programs.append(shutil.which("bwrap", path=launch.find_installation(codex) / "codex-resources"))
    sandboxes = []
    for program in filter(None, programs):
        with suppress(OSError, subprocess.SubprocessError):
            manual = subprocess.run([program, "--help"], capture_output=True, timeout=10).stdout
            options = frozenset(re.findall(r"--[a-z-]+", os.fsdecode(manual)))
            sandboxes.append(Bubblewrap(program, options, has_overlays=False))
    with_overlays = [replace(sandbox, has_overlays=True) for sandbox in sandboxes if "--tmp-overlay" in sandbox.options]
    return [*with_overlays, *sandboxes]


def install_advice() -> str:
    family = []
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        family = f"{release['ID']} {release.get('ID_LIKE', '')}".split()
    command = next((_INSTALL_COMMANDS[name] for name in family if name in _INSTALL_COMMANDS), None)
    how = f"with `{command}`" if command else "with your package manager"
    return f"Proof needs bubblewrap for its sandbox. Install it {how}."


class _Mount(NamedTuple):
    place: Path
    arguments: Sequence[str | Path]
    source: Path | None = None  # the real path of the user's that it shows
    needs_a_search_for_sockets: bool = False


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    options: frozenset[str]  # those that this version has
    has_overlays: bool
    _sockets_by_folder: dict[Path, list[Path]] = field(default_factory=dict)

    @property
    def description(self) -> str:
        name = "Codex's bubblewrap" if Path(self.program).parent.name == "codex-resources" else self.program
        if self.has_overlays:
            return name
        return f"{name}, without overlays, so dependencies are copied or read-only (they need bubblewrap 0.11)"

    async def run(self, command: str, workspace: Workspace, timeout: float) -> CommandResult:
        launcher = await asyncio.to_thread(self._launcher, workspace)
        return await launcher.run(command, workspace, timeout)

    def explain_failed_start(self, error: str) -> str:
        advice = preflight.namespace_advice(error, trial=f"{self.program} --unshare-all --ro-bind / / true")
        return f"bubblewrap can't start here, so nothing was run. {advice} It said: {error}"

    def _launcher(self, workspace: Workspace) -> Launcher:
        home, temporary = Path.home(), Path("/tmp")
        empty_folders = {temporary, Path("/dev/shm"), home, home.resolve()} - {Path("/")}
        size = ["--size", str(TEMPORARY_BYTES)] if "--size" in self.options else []
        mounts = [
            *_system_mounts(),
            *(_Mount(folder, [*size, "--tmpfs", folder]) for folder in empty_folders),
            *(_Mount(root, ["--bind", workspace.copy, root]) for root in _places_of_the_copy(workspace)),
            *self._dependency_mounts(workspace),
        ]
        mounts += self._tool_mounts(workspace, [mount.place for mount in mounts if mount.source])
        mounts += self._masks(workspace, mounts)

        arguments: list[str | Path] = [self.program, *_ISOLATION, *({"--disable-userns"} & self.options)]
        for mount in sorted(mounts, key=lambda mount: len(mount.place.parts)):  # or a folder would cover what is in it
            arguments += mount.arguments
        arguments += ["--chdir", workspace.project, "--"]
        # What is written to an overlay is kept with the root folder.
        in_memory = [Path("/"), Path("/dev"), *(empty_folders - set(workspace.work_trees))]
        return Launcher(list(map(str, arguments)), workspace.project, home, temporary, memory_folders=in_memory)

    def _dependency_mounts(self, workspace: Workspace) -> Iterator[_Mount]:
        for name in filter(workspace.has_room_for, workspace.dependencies):
            folder = workspace.project / name
            if self._can_overlay(folder.resolve()) or is_venv(folder):
                yield self._show(folder.resolve(), folder)
            else:  # its tools write to it
                workspace.add_to_copy(name)

    def _tool_mounts(self, workspace: Workspace, already_shown: Sequence[Path]) -> list[_Mount]:
        """Show each tool at its real path, and recreate the links by which programs reach it."""
        covered = [*_SYSTEM, *already_shown, *(workspace.project / name for name in workspace.dependencies)]
        real_paths = [path for path in map(Path.resolve, workspace.tools.shown) if not is_within(path, covered)]
        mounts = [self._show(path, path) for path in outermost(real_paths) if _is_free_in_the_copy(path, workspace)]
        covered += [*real_paths, *workspace.work_trees]
        links = outermost([path for path in workspace.tools.shown if not is_within(path, covered)])
        return [*mounts, *(_Mount(link, ["--symlink", link.resolve(), link]) for link in links)]

    def _show(self, source: Path, place: Path) -> _Mount:
        if self._can_overlay(source):
            return _Mount(place, ["--overlay-src", source, "--tmp-overlay", place], source)
        return _Mount(place, ["--ro-bind", source, place], source, needs_a_search_for_sockets=True)

    def _can_overlay(self, source: Path) -> bool:
        """Tell whether a path can be shown through an overlay. The kernel refuses a folder that has a mount in it."""
        return self.has_overlays and source.is_dir() and source not in self._folders_with_mounts

    @cached_property
    def _folders_with_mounts(self) -> set[Path]:
        rows = Path("/proc/self/mountinfo").read_bytes().splitlines()
        names = (re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), row.split(b" ")[4]) for row in rows)
        return {folder for name in names for folder in Path(os.fsdecode(name)).parents}

    def _masks(self, workspace: Workspace, mounts: Sequence[_Mount]) -> Iterator[_Mount]:
        """Cover the credentials and sockets in what is shown, with an empty file or folder.

        A read-only mount does not keep a command from connecting to a socket in it, but an overlay does.
        """
        hidden = {*workspace.tools.hidden, *_named_sockets()}
        for mount in mounts:
            if mount.source and mount.needs_a_search_for_sockets:
                hidden.update(self._sockets_in(mount.source, workspace))
        by_place = {mount.place: mount for mount in mounts}  # a later mount covers an earlier one
        for mount in mounts:
            if mount.source is None:
                continue
            for path in outermost([path for path in hidden if is_within(path.parent, [mount.source])]):
                place = mount.place / path.relative_to(mount.source)
                nearest = next(by_place[folder] for folder in (place, *place.parents) if folder in by_place)
                if nearest is mount and os.path.lexists(path):
                    yield _cover(path, place, workspace)

    def _sockets_in(self, folder: Path, workspace: Workspace) -> list[Path]:
        """Search a folder, since the kernel can't name a socket that was moved, or bound by a relative path."""
        if folder not in self._sockets_by_folder:
            found = workspace.run_utility("find", folder, "-type", "s", "-print0").stdout
            self._sockets_by_folder[folder] = [Path(os.fsdecode(name)) for name in found.split(b"\0") if name]
        return self._sockets_by_folder[folder]


def _cover(original: Path, place: Path, workspace: Workspace) -> _Mount:
    if original.is_dir():
        return _Mount(place, ["--tmpfs", place])
    blank = workspace.folder / f"blank{original.suffix}"
    blank.write_text(BLANK_SETTINGS if original.suffix == ".xml" else "")
    return _Mount(place, ["--ro-bind", blank, place])


def _system_mounts() -> Iterator[_Mount]:
    yield _Mount(Path("/proc"), ["--proc", "/proc"])
    yield _Mount(Path("/dev"), ["--dev", "/dev"])
    yield _Mount(Path("/var/tmp"), ["--dir", "/var/tmp"])
    for folder in _SYSTEM:
        if folder.is_symlink():
            yield _Mount(folder, ["--symlink", folder.readlink(), folder])
        elif folder.exists():
            yield _Mount(folder, ["--ro-bind", folder, folder], folder)


def _places_of_the_copy(workspace: Workspace) -> Sequence[Path]:
    """Put the copy at the main work tree's path too, since a linked work tree may share that one's venv."""
    if _is_free_in_the_copy(workspace.project, workspace):
        return workspace.work_trees
    return [workspace.project]


def _is_free_in_the_copy(place: Path, workspace: Workspace) -> bool:
    """Tell whether a mount point can be made. Through a link in the copy, bubblewrap would make it on the real disk."""
    for root in workspace.work_trees:
        if root in place.parents:
            path = workspace.copy / place.relative_to(root)
            if os.path.lexists(path) or is_behind_a_link(path) or any(parent.is_file() for parent in path.parents):
                return False
    return True


def _named_sockets() -> Iterator[Path]:
    """Yield the sockets that the kernel has a full path for, which is far quicker than searching /usr."""
    for name in set(re.findall(rb"(?m)^\S+(?: +\S+){6} (/.+)$", Path("/proc/net/unix").read_bytes())):
        with suppress(OSError):  # a link on the way may vanish while it is followed, as those in /proc do
            path = Path(os.path.realpath(os.fsdecode(name)))
            if path.is_socket():
                yield path
