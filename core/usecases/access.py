"""Deciding what an agent may read: a private checkout for a reviewer, and all but private files for a proposer."""

import asyncio
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from .. import settings, sources, toolchains
from ..base import paths
from ..base.access import Access, all_except, contains_home
from ..base.text import one_line, short_series
from ..errors import Refusal
from ..git import checkout, exclusions, worktree
from ..git.checkout import Checkout
from ..git.location import locate, work_tree_roots
from ..git.repository import display, open_repository
from ..model.session import Session
from ..model.source import DenyRules, Exclusions
from ..secret_rules.files import VENV_SECRET_FILES
from ..store.database import Store
from ..toolchains.python import is_venv

_MOST_HIDDEN_BYTES = 60_000  # they go in one argument, which Linux limits to 128 KiB


def agent_read_folders(names: list[str]) -> list[Path]:
    """Resolve the folders of the `agent_read` setting."""
    folders = []
    for name in filter(None, map(str.strip, names)):
        written = os.path.expanduser(name)  # noqa: PTH111
        if not os.path.isabs(written):  # noqa: PTH117
            raise _bad_setting(name, "Give a full path, or one that starts with ~/.")
        if not os.path.isdir(written):  # noqa: PTH112
            raise _bad_setting(name, "There is no such folder. Correct it, or take it out.")
        if _is_too_wide(folder := Path(written).resolve()):
            raise _bad_setting(name, "That holds your logins or your other reviews. Name the folders inside it.")
        folders.append(folder)
    return folders


def _bad_setting(name: str, advice: str) -> Refusal:
    return Refusal("bad_config", f"`agent_read` has {name!r}. {advice}")


def _is_too_wide(folder: Path) -> bool:
    return contains_home(folder) or paths.home().resolve().is_relative_to(folder)


async def prepare_reviewer(write: Callable[[], Checkout], root: Path, denied: DenyRules) -> tuple[Checkout, Access]:
    """Write a checkout of the project at `root`, and link the project's dependency folders into it."""
    named = agent_read_folders(settings.load().agent_read)
    try:
        written, folders = await asyncio.gather(
            asyncio.to_thread(write), asyncio.to_thread(_dependencies, root, denied)
        )
        for name, folder in folders.items():
            checkout.add_link(written.folder, name, folder)
    except OSError as error:
        raise paths.state_folder_error(error.strerror) from None
    secrets = _secrets_in_venvs(folders.values())
    parts = [part for folder in folders.values() for part in all_except(folder, secrets)]
    files = [part for part in parts if not part.is_dir()]  # only an agent with a shell can be given single files
    return written, Access((*(part for part in parts if part not in files), *named), tuple(files))


def prepare_proposer(root: Path, exclude: Exclusions, denied: DenyRules, workspace: Path) -> Access:
    """Hide the work tree's private files by path, and give git a folder of ours in place of the user's `.git`."""
    named = agent_read_folders(settings.load().agent_read)
    folders = list(_dependencies(root, denied).values())
    git_dir: Path | None = None
    with open_repository(locate(root)) as repo:
        if not exclusions.denied_paths(
            denied, repo.entries(repo.head or repo.empty_tree)
        ):  # or history would show them
            git_dir = workspace.with_name(f"{workspace.name}.git")
            checkout.write_stand_in_git_dir(repo, git_dir)
        private = worktree.private_paths(repo, exclude)
    venvs = [folder for folder in folders if is_venv(folder)]
    tools = toolchains.find_tools(work_tree_roots(root), folders).readable
    kept = [*folders, *named, workspace.parent]
    hidden = [part for path in private if not _is_inside(path, kept, root) for part in all_except(path, kept)]
    hidden += _secrets_in_venvs(venvs)
    _require_nameable(hidden, root)
    return Access((*folders, *named), tuple(tools), tuple(hidden), git_dir)


def require_still_private(store: Store, session: Session) -> None:
    """Refuse a proposer's turn if a file that was ignored in the last round would now reach it, or the reviewer."""
    if session.kind != "code":
        return
    source = sources.of_code(store, session)
    with open_repository(source.location_to_read()) as repo:
        exposed = worktree.no_longer_ignored(repo, source.tree_to_run(repo, with_edits=False))
    if exposed:
        names = short_series([one_line(name) for name in exposed])
        message = f"Git no longer ignores {names}, which may be private and would be sent to a model."
        raise Refusal("bad_input", f"{message} Put the rule back in .gitignore, or have a person `git add` it.")


def _secrets_in_venvs(folders: Iterable[Path]) -> list[Path]:
    files = ((folder / name, folder) for folder in folders if is_venv(folder) for name in VENV_SECRET_FILES)
    return [file for file, folder in files if worktree.reason_to_skip(file, folder) == worktree.SECRET]


def _is_inside(path: Path, folders: list[Path], root: Path) -> bool:
    """Say whether one of the folders holds the path. One that holds the whole project does not count."""
    return any(path.is_relative_to(folder) and folder not in root.parents for folder in folders)


def _dependencies(root: Path, denied: DenyRules) -> dict[Path, Path]:
    """Map each dependency folder's path in the project to its real one."""
    location, folders = locate(root), {}
    if location.git_dir is None:
        return {}
    with open_repository(location) as repo:
        names = toolchains.find_dependencies(repo)
    for name in names:
        real = (root / name).resolve()
        is_denied = exclusions.denied_paths(denied, [str(name), f"{name}/any"])
        if not (is_denied or root.is_relative_to(real) or _is_too_wide(real)):
            folders[name] = real
    return folders


def _require_nameable(hidden: list[Path], root: Path) -> None:
    if sum(len(bytes(path)) + 20 for path in hidden) > _MOST_HIDDEN_BYTES:
        raise Refusal(
            "too_large",
            f"{root} has {len(hidden):,} separate ignored files and folders, too many to hide from the proposer. "
            "Remove build output (`git clean -ndX` lists it), run this in a fresh `git worktree`, or reply yourself.",
        )
    for path in hidden:
        if (name := display(bytes(path))) != str(path):
            raise Refusal("bad_input", f"{name} can't be hidden from the proposer: its name is not UTF-8. Rename it.")
