"""Finding and copying what a project needs in order to run: its dependency folders and tools.

To support another language, implement `Toolchain` and add it to `TOOLCHAINS`. Wherever there is
a list of `work_trees`, the project's own comes first.
"""

import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..base.files import is_behind_a_link
from ..base.paths import is_within
from ..errors import Refusal
from ..git import worktree
from ..git.repository import Repository, display
from ..process import SYSTEM_PATH, reaper
from .node import NodeToolchain
from .python import PythonToolchain
from .toolchain import InstalledTools, Toolchain

TOOLCHAINS: dict[str, Toolchain] = {"python": PythonToolchain(), "node": NodeToolchain()}


def find_dependencies(repo: Repository) -> list[Path]:
    """Return the project's dependency folders, relative to its root and shallowest first.

    A run gets no other ignored file, because `.env` holds secrets and `dist` holds old code.
    """
    repo.copy_index()
    ignored = [repo.root / os.fsdecode(name) for name in worktree.ignored_paths(repo)]
    folders = [path for toolchain in TOOLCHAINS.values() for path in toolchain.find_dependencies(ignored)]
    outermost = [path.relative_to(repo.root) for path in folders if set(path.parents).isdisjoint(folders)]
    return sorted(outermost, key=lambda path: len(path.parts))


def find_tools(
    work_trees: Sequence[Path], dependencies: Sequence[Path], prove_read: Sequence[str] = ()
) -> InstalledTools:
    """Combine the tools of every language with the folders of the `prove_read` setting."""
    languages = [toolchain.find_tools(dependencies) for toolchain in TOOLCHAINS.values()]
    readable = [folder for tools in languages for folder in tools.readable]
    path = [folder for tools in languages for folder in tools.path]
    variables = {name: value for tools in languages for name, value in tools.variables.items()}
    readable += [_expand_setting(name) for name in prove_read if name.strip()]
    path += map(Path, [*os.get_exec_path(), *SYSTEM_PATH])
    return InstalledTools(_outside(work_trees, readable), _outside(work_trees, path), variables)


def _expand_setting(name: str) -> Path:
    folder = Path(os.path.expanduser(name.strip()))  # noqa: PTH111
    if not folder.is_absolute():
        raise Refusal("bad_config", f"`prove_read` has {name!r}. Give a full path, or one that starts with ~/.")
    return folder


def _outside(work_trees: Sequence[Path], paths: Iterable[Path]) -> list[Path]:
    """Return the absolute paths that exist outside the work trees, without duplicates."""
    existing = [path for path in dict.fromkeys(paths) if path.is_absolute() and os.path.lexists(path)]
    return [path for path in existing if not is_within(path, work_trees)]


def check_dependencies(work_trees: Sequence[Path], dependencies: Sequence[Path]) -> None:
    """Refuse if a dependency folder would make a run test the wrong code."""
    for toolchain in TOOLCHAINS.values():
        for folder in dependencies:
            toolchain.check_dependency(folder, work_trees)


def program_folders(work_trees: Sequence[Path], dependencies: Sequence[Path]) -> list[Path]:
    """Return the folders that go first on a command's PATH, relative to the project."""
    if not work_trees:  # the sandbox is being probed outside a repository
        return []
    project, folders = work_trees[0], []
    for toolchain in TOOLCHAINS.values():
        folders += toolchain.program_folders(project, dependencies)
    return [folder.relative_to(project) for folder in folders]


def copy_dependency(folder: Path, work_trees: Sequence[Path], project_copy: Path, turn_id: str) -> None:
    """Copy a dependency folder into a copy of the project, and make it work at its new path.

    Nothing is copied if the project's copy has no place for it. No hard links are made, because
    a run could change the user's files through them.
    """
    target = project_copy / folder.relative_to(work_trees[0])
    if os.path.lexists(target) or is_behind_a_link(target) or not target.parent.is_dir():
        return
    # `cp` takes half the time of shutil. The reaper's marker ends it when its turn ends.
    environment = os.environ | {"PATH": os.pathsep.join([*os.get_exec_path(), os.defpath]), reaper.MARKER: turn_id}
    cp = subprocess.run(["cp", "-RPp", folder.resolve(), target], env=environment, capture_output=True)
    if cp.returncode:
        error = display(cp.stderr).strip().partition("\n")[0]
        raise Refusal("write_failed", f"{folder.name} could not be copied. Fix what `cp` reports: {error}")
    moves = dict.fromkeys(work_trees, project_copy) | {folder.resolve(): target}
    for toolchain in TOOLCHAINS.values():
        toolchain.relocate_dependency(folder, target, moves)
