"""The ignored folders that a copy needs: Python's venvs and `node_modules`."""

import os
import subprocess
from pathlib import Path

from ..base.files import is_behind_a_link
from ..errors import Refusal
from ..git import worktree
from ..git.repository import Repository, display
from ..process import reaper
from .venvs import is_venv

_NODE_MODULES = "node_modules"


def find(repo: Repository) -> list[Path]:
    """Relative to the root. No other ignored file is copied: `.env` holds secrets, and `dist` the old code."""
    repo.copy_index()
    ignored = [Path(os.fsdecode(name)) for name in worktree.ignored_paths(repo)]
    modules = [path for path in ignored if path.name == _NODE_MODULES and os.path.isdir(repo.root / path)]  # noqa: PTH112
    wanted = [*_one_in_each_folder([path for path in ignored if is_venv(repo.root / path)]), *modules]
    outermost = [path for path in wanted if set(path.parents).isdisjoint(wanted)]
    return sorted(outermost, key=lambda path: len(path.parts))


def _one_in_each_folder(venvs: list[Path]) -> list[Path]:
    chosen: dict[Path, Path] = {}
    for venv in sorted(venvs, key=lambda path: (path.name != ".venv", path.name != "venv")):
        chosen.setdefault(venv.parent, venv)
    return list(chosen.values())


def programs(folders: list[Path], copy: Path) -> list[Path]:
    """The folders that come first on a copy's PATH. npm adds those of a workspace's packages itself."""
    venvs = [copy / path / "bin" for path in folders if path.name != _NODE_MODULES]
    return [*venvs, copy / _NODE_MODULES / ".bin"]


def copy(original: Path, target: Path, turn_id: str) -> bool:
    """With no hard link, through which a run would change the original. False if the content has no place for it."""
    if os.path.lexists(target) or is_behind_a_link(target) or not target.parent.is_dir():
        return False
    # `cp` takes half the time of Python's own copy. The marker has it ended with its turn.
    environment = os.environ | {"PATH": os.pathsep.join([*os.get_exec_path(), os.defpath]), reaper.MARKER: turn_id}
    done = subprocess.run(["cp", "-RPp", original.resolve(), target], env=environment, capture_output=True)
    if done.returncode:
        complaint = display(done.stderr).strip().partition("\n")[0]
        raise Refusal("write_failed", f"{original.name} could not be copied. Mend what `cp` reports: {complaint}")
    return True
