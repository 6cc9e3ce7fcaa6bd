"""The few ignored files that a project needs. It gets no others, because `.env` holds secrets and `dist` old code."""

import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ..base.paths import outermost
from ..base.toolchain_table import TOOLCHAINS, Toolchain
from ..git import worktree
from ..git.repository import Repository
from .python import is_venv


class IgnoredNeeds(NamedTuple):
    """Ignored paths, relative to the project's root."""

    dependencies: Sequence[Path] = ()  # folders such as a venv, the shallowest first
    generated: Sequence[Path] = ()  # such as `_version.py`

    @property
    def old_builds(self) -> list[str]:
        """List the generated files that hold compiled code."""
        return [str(file) for file in self.generated if file.suffix == ".so"]


def find_needs(repo: Repository, toolchains: Sequence[Toolchain] = TOOLCHAINS) -> IgnoredNeeds:
    repo.copy_index()
    ignored = [repo.root / os.fsdecode(name) for name in worktree.ignored_paths(repo)]
    folders = _one_venv_in_each_folder(path for path in ignored if _is_a_dependency(path, toolchains))
    generated = [path for path in ignored if _is_generated(path, toolchains)]
    return IgnoredNeeds(
        sorted((path.relative_to(repo.root) for path in outermost(folders)), key=lambda path: len(path.parts)),
        [path.relative_to(repo.root) for path in generated],
    )


def _is_a_dependency(path: Path, toolchains: Sequence[Toolchain]) -> bool:
    kinds = (kind for toolchain in toolchains for kind in toolchain.dependencies.items())
    return any(fnmatchcase(path.name, name) and os.path.exists(f"{path}/{marker}") for name, marker in kinds)  # noqa: PTH110


def _one_venv_in_each_folder(folders: Iterable[Path]) -> list[Path]:
    """Keep only one venv in each parent folder, preferring `.venv` and then `venv`. Other dependencies all stay."""
    chosen: dict[Path, Path] = {}
    others = []
    for folder in sorted(folders, key=lambda folder: (folder.name != ".venv", folder.name != "venv")):
        if is_venv(folder):
            chosen.setdefault(folder.parent, folder)
        else:
            others.append(folder)
    return [*chosen.values(), *others]


def _is_generated(path: Path, toolchains: Sequence[Toolchain]) -> bool:
    if not any(fnmatchcase(path.name, name) for toolchain in toolchains for name in toolchain.generated):
        return False
    # A module that was compiled for speed would be imported in place of its source.
    return not (path.suffix == ".so" and os.path.lexists(path.parent / f"{path.name.partition('.')[0]}.py"))
