"""Deciding what an agent may read.

A reviewer gets a private checkout. A proposer works in the user's own tree, with private files hidden.
Both may read the project's dependency folders, and the folders in the `agent_read` setting.
"""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path

from .. import settings, sources
from ..base import paths
from ..base.paths import Access, all_except, contains_home, is_within
from ..base.text import one_line, short_series
from ..base.toolchain_table import NODE, PYTHON
from ..errors import Refusal
from ..git import checkout, exclusions, worktree
from ..git.checkout import Checkout
from ..git.location import locate, work_tree_roots
from ..git.repository import display, open_repository
from ..model.session import Session
from ..model.source import DenyRules, Exclusions
from ..store.database import Store
from ..toolchains import interpreters, project
from ..toolchains.installed import secrets_in_venvs

_MAX_HIDDEN_BYTES = 60_000  # the hidden paths go in one argument, which Linux limits to 128 KiB


async def prepare_reviewer(write: Callable[[], Checkout], root: Path, denied: DenyRules) -> tuple[Checkout, Access]:
    """Write a checkout of the project at `root`, and link the project's dependency folders into it."""
    named = agent_read_folders(settings.load().agent_read)
    try:
        written, folders = await asyncio.gather(
            asyncio.to_thread(write), asyncio.to_thread(_dependency_folders, root, denied)
        )
        for name, folder in folders.items():
            checkout.add_link(written.folder, name, folder)
    except OSError as error:
        raise paths.state_folder_error(error.strerror) from None
    secrets = secrets_in_venvs(folders.values())
    readable = [path for folder in folders.values() for path in all_except(folder, secrets)]
    subfolders = [path for path in readable if path.is_dir()]
    # Only an agent with a shell can be given single files, so they are listed with the toolchains.
    files = [path for path in readable if not path.is_dir()]
    return written, Access(readable=(*subfolders, *named), toolchains=tuple(files))


def prepare_proposer(root: Path, exclude: Exclusions, denied: DenyRules, workspace: Path) -> Access:
    """Hide the work tree's private files by path, and give git a stand-in for the user's `.git`."""
    named = agent_read_folders(settings.load().agent_read)
    folders = list(_dependency_folders(root, denied).values())
    git_dir: Path | None = None
    with open_repository(locate(root)) as repo:
        # If a tracked file is denied, the proposer gets no git at all, since the history would show the file.
        if not exclusions.denied_paths(denied, repo.entries(repo.head)):
            git_dir = workspace.with_name(f"{workspace.name}.git")
            checkout.write_stand_in_git_dir(repo, git_dir)
        private = worktree.private_paths(repo, exclude)
    tools = interpreters.for_an_agent(work_tree_roots(root), folders)
    allowed = [*folders, *named, workspace.parent]
    # Allowing a folder above the project must not expose the project's private files.
    exempt = [folder for folder in allowed if folder not in root.parents]
    hidden = [part for path in private if not is_within(path, exempt) for part in all_except(path, allowed)]
    hidden += secrets_in_venvs(folders)
    _require_hideable(hidden, root)
    return Access((*folders, *named), tuple(tools), tuple(hidden), git_dir)


def require_still_private(store: Store, session: Session) -> None:
    """Refuse a proposer's turn if a file that was ignored in the last round would now reach it, or the reviewer."""
    if session.kind != "code":
        return
    source = sources.code_reader_for(store, session)
    with open_repository(source.location_to_read()) as repo:
        exposed = worktree.no_longer_ignored(repo, source.tree_to_run(repo, with_edits=False))
    if exposed:
        names = short_series([one_line(name) for name in exposed])
        message = f"Git no longer ignores {names}, which may be private and would be sent to a model."
        raise Refusal("bad_input", f"{message} Put the rule back in .gitignore, or have a person `git add` it.")


def agent_read_folders(names: list[str]) -> list[Path]:
    """Validate and resolve the folders of the `agent_read` setting."""
    folders = []
    for name in filter(None, map(str.strip, names)):
        expanded = os.path.expanduser(name)  # noqa: PTH111
        if not os.path.isabs(expanded):  # noqa: PTH117
            raise _bad_setting(name, "Give a full path, or one that starts with ~/.")
        if not os.path.isdir(expanded):  # noqa: PTH112
            raise _bad_setting(name, "There is no such folder. Correct it, or take it out.")
        folder = Path(expanded).resolve()
        if _holds_private_state(folder):
            raise _bad_setting(name, "That holds your logins or your other reviews. Name the folders inside it.")
        folders.append(folder)
    return folders


def _bad_setting(name: str, advice: str) -> Refusal:
    return Refusal("bad_config", f"`agent_read` has {name!r}. {advice}")


def _holds_private_state(folder: Path) -> bool:
    """Tell whether the folder contains the home folder, or the folder in which reviews are stored."""
    return contains_home(folder) or paths.home().resolve().is_relative_to(folder)


def _dependency_folders(root: Path, denied: DenyRules) -> dict[Path, Path]:
    """Map each dependency folder's path in the project to its real path, with links resolved."""
    location = locate(root)
    if location.git_dir is None:
        return {}
    with open_repository(location) as repo:
        names = project.find_needs(repo, [PYTHON, NODE]).dependencies
    folders = {}
    for name in names:
        real = (root / name).resolve()
        is_denied = exclusions.denied_paths(denied, [str(name), f"{name}/any"])
        if not (is_denied or root.is_relative_to(real) or _holds_private_state(real)):
            folders[name] = real
    return folders


def _require_hideable(hidden: list[Path], root: Path) -> None:
    """Refuse paths that can't all be named on the agent's command line."""
    if sum(len(bytes(path)) + 20 for path in hidden) > _MAX_HIDDEN_BYTES:
        raise Refusal(
            "too_large",
            f"{root} has {len(hidden):,} separate ignored files and folders, too many to hide from the proposer. "
            "Remove build output (`git clean -ndX` lists it), run this in a fresh `git worktree`, or reply yourself.",
        )
    for path in hidden:
        name = display(bytes(path))
        if name != str(path):
            raise Refusal("bad_input", f"{name} can't be hidden from the proposer: its name is not UTF-8. Rename it.")
