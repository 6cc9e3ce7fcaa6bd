"""Private checkouts for agents and sandboxes. No hook, filter or setting of the user's runs in them."""

import os
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..base.paths import contains_home
from ..diff.changes import SUBMODULE_MODE
from ..model.source import DenyRules
from . import exclusions, fetch
from .location import refuse_if_killed
from .repository import Repository, TreeListing, copy_with_mtime, display, git_error, nul_join, one_per_line

_CONFIG = """\
[core]
hooksPath = /dev/null
fsmonitor = false
autocrlf = false
"""
# These override the tree's attributes, even when the reviewer's git has the user's filters and diff drivers.
_ATTRIBUTES = "* -text -filter -ident !working-tree-encoding !diff\n"
_ON_EVERY_CORE = ("-c", "checkout.workers=0")
_MAX_RECOVERED_FILES = 1_000  # more excluded files than this are dependencies or build output, and slow to copy
HISTORY_COMMITS = 100  # enough for `git log` and `git blame` to be useful, and few enough to copy for every turn


class Checkout(NamedTuple):
    folder: Path
    is_repository: bool = True  # False for the empty folder that stands for a project outside git
    has_history: bool = True
    has_old_files: bool = True  # False for a partial clone, whose history lacks most file contents
    left_out: tuple[str, ...] = ()  # files of the tree that are denied or unwanted, or whose content is gone


def folder_path(parent: Path, root: Path) -> Path:
    """Name a checkout's folder after the project, so that paths in both end the same way."""
    return parent / (root.name or "repository")


def write(
    repo: Repository,
    folder: Path,
    tree: str,
    head: str | None,
    base: str | None,
    denied: DenyRules,
    unwanted: Collection[bytes],
) -> Checkout:
    """Check a tree out for a reviewer, with `head` as HEAD, and without the denied and unwanted files.

    Git's history holds every tracked file. So if a tracked file is denied, the checkout gets a new
    history instead: one commit, which is `base` without the files that are left out.
    """
    files, committed = repo.files(tree), repo.files(head)
    base_files = repo.files(base) if any(denied.values()) else {}
    withheld = exclusions.denied_names(denied, {*files, *committed, *base_files})
    uncommitted = {name: entry for name, entry in _without(files, withheld).items() if committed.get(name) != entry}
    left_out = withheld | _recover_excluded(repo, tree, uncommitted, committed) | set(unwanted)
    shown = _without(files, left_out)
    shown_tree = repo.make_tree(shown) if left_out else tree
    fetch.missing_content(repo, shown_tree)

    _init(repo, folder / ".git", symlinks=False)  # a link could point at any file of the user's
    missing = tuple(sorted(display(name) for name in files if name in left_out))
    if withheld:
        _start_new_history(repo, folder, repo.make_tree(_without(base_files, left_out)), shown_tree)
        _write_files(folder, shown_tree, shown, skipped=())
        return Checkout(folder, has_history=False, left_out=missing)
    # Files that are left out stay in the index as committed, or `git diff` would report them as deleted.
    index_only = {name: committed[name] for name in left_out if name in committed}
    index_tree = repo.make_tree(shown | index_only) if index_only else shown_tree
    unwanted_ids = {files[name].id for name in unwanted if name in files} - {entry.id for entry in shown.values()}
    _copy_history(repo, folder / ".git", head, [index_tree, base] if base else [index_tree], unwanted_ids)
    _write_files(folder, index_tree, shown, skipped=index_only)
    return Checkout(folder, has_old_files=not (repo.is_partial_clone or unwanted_ids), left_out=missing)


def make_sandbox_git_dir(repo: Repository, folder: Path, tree: str, withheld: Collection[str]) -> None:
    """Make a `.git` in the folder whose only commit holds the tree, since the user's history may hold secrets."""
    files = repo.files(tree)
    shown = {name: entry for name, entry in files.items() if display(name) not in withheld}
    tree = repo.make_tree(shown) if withheld else repo.line("rev-parse", f"{tree}^{{tree}}")
    _init(repo, folder / ".git", symlinks=True)  # a sandbox confines them
    # Unlike a reviewer, a command needs the line ends that the tree's attributes give to any checkout.
    (folder / ".git" / "info" / "attributes").write_text("* -filter -ident !working-tree-encoding\n")
    _start_new_history(repo, folder, tree, tree)
    _git(folder, "read-tree", tree)
    # Otherwise `git describe --dirty` would read every file, and a run would seem to have read the change.
    _git(folder, "update-index", "--assume-unchanged", "-z", "--stdin", stdin=nul_join(shown))


def write_for_sandbox(template: Path, folder: Path) -> None:
    """Check out what `make_sandbox_git_dir` put in `template`. The files are new, so a build tool rebuilds them."""
    shutil.copytree(template / ".git", folder / ".git")
    _git(folder, *_ON_EVERY_CORE, "checkout-index", "--all")


def write_stand_in_git_dir(repo: Repository, git_dir: Path) -> None:
    """Make a stand-in for the user's `.git`, with their HEAD and index but none of their config.

    Its `bin` folder, meant for the front of PATH, has a `git` wrapper that uses the stand-in.
    """
    _init(repo, git_dir, symlinks=True)
    wrapper = git_dir / "bin" / "git"
    wrapper.parent.mkdir()
    wrapper.write_bytes(Path(__file__).with_name("stand_in.sh").read_bytes())
    wrapper.chmod(0o755)
    _git(git_dir, "config", "core.worktree", str(repo.root))
    for index in repo.git_dir.glob("*index*"):
        if index.name == "index" or index.name.startswith("sharedindex."):
            copy_with_mtime(index, git_dir / index.name)
    repo.copy_index()
    staged = [row.split(maxsplit=3) for row in repo.ls_files("--stage")]
    _copy_history(repo, git_dir, repo.head, {id.decode() for _, id, _, _ in staged})
    # A submodule's `.git` is hidden from the agent, so any git command that looked into it would fail.
    submodules = [name for mode, _, stage, name in staged if mode.decode() == SUBMODULE_MODE and stage == b"0"]
    if submodules:
        command = ("update-index", "--skip-worktree", "-z", "--stdin")
        _git(repo.root, f"--git-dir={git_dir}", *command, stdin=nul_join(submodules))


def sparse_omitted_files(repo: Repository) -> list[bytes]:
    """List the tracked files that a sparse checkout omits. A partial clone would have to fetch them all."""
    repo.copy_index()
    skipped = (row[2:] for row in repo.ls_files("-t") if row.startswith(b"S"))
    return [name for name in skipped if not os.path.lexists(repo.path(name))]


def add_link(folder: Path, name: Path, target: Path) -> None:
    """Add a link that git ignores to a checkout, unless the name is taken or its parent folder is missing."""
    link = folder / name
    if os.path.lexists(link) or not link.parent.is_dir():
        return
    link.symlink_to(target)
    with (folder / ".git" / "info" / "exclude").open("ab") as ignored:
        ignored.write(b"/" + bytes(name).replace(b"[", b"\\[") + b"\n")


def _without(files: TreeListing, names: Collection[bytes]) -> TreeListing:
    return {name: entry for name, entry in files.items() if name not in names}


def _recover_excluded(repo: Repository, tree: str, uncommitted: TreeListing, committed: TreeListing) -> set[bytes]:
    """Read excluded files from the work tree, since the store lacks their content. Return those still absent."""

    def absent() -> set[bytes]:
        ids = fetch.absent_ids(repo, tree) if uncommitted else set()
        return {name for name, entry in uncommitted.items() if entry.id in ids and entry.mode != SUBMODULE_MODE}

    def add(names: list[bytes], *options: str) -> None:
        # If git refuses one file, for example because its folder has become a link, all are left out.
        command = ("update-index", "--add", "--remove", *options, "-z", "--stdin")
        repo.run(*command, stdin=nul_join(names), index=index, allow=(128,))

    wanted = lost = absent()
    if len(lost) > _MAX_RECOVERED_FILES or contains_home(repo.root):
        wanted = lost & committed.keys()
    if not wanted:
        return lost
    # Hash first, since a file that changed after the snapshot may now hold a secret that must not be stored.
    index = repo.scratch / "recovered"
    add([name for name in wanted if _is_readable(repo.path(name))], "--info-only")
    current = repo.files(repo.write_tree(index))
    index.unlink(missing_ok=True)
    add([name for name in wanted if name in current and current[name].id == uncommitted[name].id])
    return absent()


def _is_readable(path: Path) -> bool:
    return os.path.islink(path) or (os.path.isfile(path) and os.access(path, os.R_OK))  # noqa: PTH113, PTH114


def _init(repo: Repository, git_dir: Path, symlinks: bool) -> None:
    git_dir.mkdir(parents=True, exist_ok=True)
    object_format = repo.line("rev-parse", "--show-object-format")
    _git(git_dir, "init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
    (git_dir / "info").mkdir(exist_ok=True)
    (git_dir / "info" / "attributes").write_text(_ATTRIBUTES)
    config = (git_dir / "config").read_text().replace("bare = true", "bare = false")
    (git_dir / "config").write_text(f"{config}{_CONFIG}symlinks = {symlinks}\n")


def _write_files(folder: Path, tree: str, written: Collection[bytes], skipped: Collection[bytes]) -> None:
    """Read the tree into the checkout's index, and write the files named in `written` to disk."""
    _git(folder, "read-tree", tree)
    if skipped:
        _git(folder, "update-index", "--skip-worktree", "-z", "--stdin", stdin=nul_join(skipped))
    _git(folder, *_ON_EVERY_CORE, "checkout-index", "-f", "--index", "-z", "--stdin", stdin=nul_join(written))


def _start_new_history(repo: Repository, folder: Path, base_tree: str, tree: str) -> None:
    fetch.missing_content(repo, base_tree)
    _copy_objects(repo, folder / ".git", [base_tree, tree])
    author = ("-c", "user.name=review-negotiator", "-c", "user.email=none")
    (folder / ".git" / "HEAD").write_bytes(_git(folder, *author, "commit-tree", "-m", "The base", base_tree))


def _copy_history(
    repo: Repository, git_dir: Path, head: str | None, extra_ids: Collection[str], unwanted_ids: Collection[str] = ()
) -> None:
    """Make `git_dir` a shallow clone of the latest commits up to `head`. Copy `extra_ids` without history.

    The user's own object folder can't be shared instead. It also holds their stashes, their other
    branches and every file that they ever staged, such as an `.env` that was added by mistake.
    """
    recent = {}
    if head:  # the second walk finds a branch's own commits when a merge has brought in many newer commits
        recent = _parents_by_commit(repo, f"--max-count={HISTORY_COMMITS}", head)
        recent |= _parents_by_commit(repo, f"--max-count={HISTORY_COMMITS}", "--first-parent", head)
    # Git cuts a commit off from all of its parents or from none, so copy every parent of a merge.
    merged = (parent for parents in recent.values() if len(parents) > 1 for parent in parents)
    wanted = {*recent, *merged, *extra_ids}
    _copy_objects(repo, git_dir, wanted, unwanted_ids)
    copied = _parents_by_commit(repo, "--no-walk", "--ignore-missing", "--stdin", stdin=wanted) if wanted else {}
    # A shallow clone's oldest commits look like roots, so a commit with no parents ends the history too.
    oldest = [commit for commit, parents in copied.items() if not parents or parents - copied.keys()]
    if oldest:
        (git_dir / "shallow").write_bytes(one_per_line(oldest))
    if head:
        (git_dir / "HEAD").write_bytes(one_per_line([head]))


def _copy_objects(repo: Repository, git_dir: Path, ids: Collection[str], unwanted_ids: Collection[str] = ()) -> None:
    """Copy these objects and the files in them, as far as the repository has them, but no parent commits."""
    command = ("rev-list", "--objects", "--no-object-names", "--no-walk", "--ignore-missing", "--missing=allow-any")
    objects = repo.run(*command, "--stdin", stdin=one_per_line(ids)).decode().split()
    wanted = [id for id in objects if id not in unwanted_ids]
    without_recompressing = ("--window=0", "--compression=0", "--delta-base-offset")
    target = git_dir / "objects" / "pack" / "pack"
    repo.run("pack-objects", "--quiet", *without_recompressing, str(target), stdin=one_per_line(wanted))


def _parents_by_commit(repo: Repository, *args: str, stdin: Collection[str] = ()) -> dict[str, set[str]]:
    rows = repo.run("rev-list", "--parents", *args, stdin=one_per_line(stdin)).decode().splitlines()
    return {commit: set(parents) for commit, *parents in map(str.split, rows)}


def _git(folder: Path, *args: str, stdin: bytes = b"") -> bytes:
    """Run git with none of the user's settings: their `core.hooksPath` could name a folder in the change."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
    result = subprocess.run(["git", *args], cwd=folder, env=environment, input=stdin, capture_output=True)
    refuse_if_killed(result.returncode)
    if result.returncode:
        raise git_error("git can't check this content out.", result.stderr, max_chars=1000)
    return result.stdout
