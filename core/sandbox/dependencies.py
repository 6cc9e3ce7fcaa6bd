"""The ignored folders that a copy needs, `.venv` and `node_modules`, copied so that they lead into the copy."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlparse

from ..errors import Refusal
from ..git.repository import Repository, nul_split

# The files of a venv that may name the folder that it was made in.
_SITE_PACKAGES = "lib/*/site-packages"
_WITH_PATHS = (
    "bin/*",
    "pyvenv.cfg",
    *(f"{_SITE_PACKAGES}/{name}" for name in ("*.pth", "__editable__*", "*.egg-link")),
)
_ORIGINS = f"{_SITE_PACKAGES}/*.dist-info/direct_url.json"
_LONGEST_SCRIPT_BYTES = 2**20


def find(repo: Repository) -> list[Path]:
    """Relative to the root. No other ignored file is copied: `.env` holds secrets, and `dist` the old code."""
    repo.copy_index()
    listing = repo.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = [Path(os.fsdecode(name)) for name in nul_split(listing)]
    wanted = [path for path in ignored if path.name == "node_modules" or is_venv(repo.root / path)]
    return [path for path in wanted if (repo.root / path).is_dir() and set(path.parents).isdisjoint(wanted)]


def is_venv(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")  # noqa: PTH113


def programs(folders: list[Path], copy: Path) -> list[Path]:
    """The folders that come first on a copy's PATH: those at its root, and `.venv` before any other."""
    at_the_root = sorted((path for path in folders if len(path.parts) == 1), key=lambda path: path.name != ".venv")
    return [copy / path / (".bin" if path.name == "node_modules" else "bin") for path in at_the_root]


def require_no_installed_copy(root: Path, venv: Path) -> None:
    """A plain `pip install .` holds the code as it was then, and tests would quietly run that."""
    for record in venv.glob(_ORIGINS):
        match json.loads(record.read_bytes()):
            case {"url": str(url), "dir_info": dict(details)} if not details.get("editable"):
                if Path(unquote(urlparse(url).path)).resolve().is_relative_to(root):
                    raise Refusal(
                        "bad_config",
                        f"{venv.name} holds an installed copy of this project ({record.parent.stem}), which would be "
                        "run in place of your change. Install it as editable, with `pip install -e .`",
                    )


def copy_into(copy: Path, root: Path, folder: Path) -> None:
    """With no hard link, through which a run would change the original."""
    original, target = root / folder, copy / folder
    if os.path.lexists(target) or target.parent.resolve() != target.parent or not target.parent.is_dir():
        return  # this content has something else there, or not that package
    shutil.copytree(original, target, symlinks=True, ignore_dangling_symlinks=True)
    if is_venv(original):
        for file in _files_with_paths(target):
            content = file.read_bytes()
            moved = content.replace(bytes(original.resolve()), bytes(root / folder)).replace(bytes(root), bytes(copy))
            if moved != content and b"\0" not in content:
                file.write_bytes(moved)


def _files_with_paths(venv: Path) -> Iterator[Path]:
    """None that lies behind a link, which may lead to the original."""
    for pattern in _WITH_PATHS:
        for file in venv.glob(pattern):
            if file.resolve() == file and file.is_file() and file.stat().st_size <= _LONGEST_SCRIPT_BYTES:
                yield file
