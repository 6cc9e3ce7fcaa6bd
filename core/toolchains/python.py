"""The layout of Python environments, and how to tell that one holds an old copy of the project."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from ..base.paths import chain_of_links, is_within

SITE_PACKAGES = "lib/py*/*-packages"  # Debian calls its own dist-packages


def is_venv(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")  # noqa: PTH113


def base_interpreters(venv: Path) -> list[Path]:
    """Return the interpreter that a venv was made from, and every link that leads to it."""
    chain = chain_of_links(venv / "bin" / "python")
    interpreters = [path for path in chain if not is_within(path, [venv, venv.resolve()])]
    for line in (venv / "pyvenv.cfg").read_text("utf-8", errors="replace").splitlines():
        key, _, value = line.partition("=")
        if key.strip() == "home":  # the only clue if the venv's python is a copy, not a link
            interpreters += [Path(value.strip(), name) for name in ("python", "python3")]
    return interpreters


def environments_of(python: Path) -> list[Path]:
    """List the folders in which packages may be installed for the `python` on PATH."""
    prefix = python.parent.parent
    if is_venv(prefix):
        return [prefix]
    behind_a_shim = sorted(prefix.glob("versions/*"))  # of pyenv
    return [Path.home() / ".local", prefix, prefix / "local", *behind_a_shim]


def installed_instead(files: Iterable[str], copy: Path, environments: Iterable[Path]) -> Path | None:
    """After a run, return an installed copy of these files, unless the run imported them from the project.

    That a file was read proves nothing here, since a linter or a coverage report reads it too. But Python leaves
    bytecode beside a package that it imports.
    """
    sites = [site for environment in environments for site in environment.glob(SITE_PACKAGES)]
    for module in sorted(filter(None, {_top_module(Path(file), copy) for file in files})):
        if any((copy / module.parent).glob(f"__pycache__/{glob.escape(module.stem)}.*.pyc")):
            continue
        is_a_package = module.name == "__init__.py"
        own_path = module.parent if is_a_package else module
        # Each folder above it may be a source folder, such as `src`, or a namespace package.
        for start in range(len(own_path.parts)):
            for installed in (site.joinpath(*module.parts[start:]) for site in sites):
                if os.path.isfile(installed) and not installed.is_symlink():  # noqa: PTH113
                    return installed.parent if is_a_package else installed
    return None


def _top_module(file: Path, copy: Path) -> Path | None:
    """Return the `__init__.py` of the outermost package that holds a file, or the file if it is a module by itself."""
    for folder in reversed(file.parents[:-1]):
        if os.path.lexists(copy / folder / "__init__.py"):
            return folder / "__init__.py"
    # In any other folder, it is more likely a script that happens to have a library's name.
    return file if file.suffix == ".py" and str(file.parent) in (".", "src") else None
