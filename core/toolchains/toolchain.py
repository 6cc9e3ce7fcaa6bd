"""What must be known about a language to run a project's code in a sandbox."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

# Only these parts of an installation are made readable, since its prefix may be ~/.local.
_INSTALLATION_FOLDERS = ("bin", "lib", "lib64", "libexec")


@dataclass(frozen=True)
class InstalledTools:
    """The folders and variables that a command needs, beyond the project's and the system's own."""

    readable: Sequence[Path] = ()
    path: Sequence[Path] = ()  # the folders of its PATH
    variables: Mapping[str, str] = field(default_factory=dict)


class Toolchain(Protocol):
    """Support for one language. Only `find_tools` has no default.

    A dependency folder is one that git ignores but the project needs, such as a venv. Methods
    are given the dependency folders of every language, and must pick out their own.
    """

    def find_tools(self, dependencies: Sequence[Path]) -> InstalledTools:
        """Find the user's installation of the language, which is often in the home folder."""

    def find_dependencies(self, ignored: Sequence[Path]) -> list[Path]:
        """Pick the dependency folders from the paths that git ignores."""
        return []

    def program_folders(self, project: Path, dependencies: Sequence[Path]) -> list[Path]:
        """Return the folders inside the project that go first on PATH."""
        return []

    def check_dependency(self, folder: Path, work_trees: Sequence[Path]) -> None:
        """Refuse a dependency folder that would make a run test the wrong code."""
        return

    def relocate_dependency(self, source: Path, copy: Path, moves: Mapping[Path, Path]) -> None:
        """Fix the absolute paths in a copied dependency folder. `moves` maps old folders to new."""
        return


def ask_for_path(*command: str) -> Path | None:
    """Run a command that prints a path, and return that path, or None if the command fails.

    A tool has to be asked where it is, because the program on PATH may be a version manager's
    shim. It runs outside the project, so that no file under review can choose what is started.
    """
    try:
        process = subprocess.run(
            command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=10, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    path = Path(os.fsdecode(process.stdout.strip()))
    return path.resolve() if path.is_absolute() else None


def installation_of(program: Path) -> list[Path]:
    """Return the paths that must be readable for an interpreter to run."""
    if program.parent.name != "bin":
        return [program]
    folders = [program.parents[1] / name for name in _INSTALLATION_FOLDERS]
    return [folder for folder in folders if folder.exists()]
