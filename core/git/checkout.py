"""A private checkout of one tree. Nothing in the tree, and no setting of the user's, runs in it."""

import os
import subprocess
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..base import paths
from ..base.access import contains_home
from ..diff.changes import SUBMODULE_MODE
from ..errors import Refusal
from ..model.source import DenyRules
from . import exclusions, fetch
from .repository import Repository, TreeEntry, copy_with_mtime, display, nul_join, nul_split, one_per_line

_CONFIG = """\
[core]
hooksPath = /dev/null
fsmonitor = false
autocrlf = false
"""
# These outrank the tree's own, also where the reviewer runs git with the user's filters and diff drivers at hand.
_ATTRIBUTES = "* -text -filter -ident !working-tree-encoding !diff\n"
_MOST_RECOVERED = 1_000  # more excluded files than this are dependencies or build output, and slow to copy

_Files = dict[bytes, TreeEntry]  # by name, which need not be UTF-8


class Checkout(NamedTuple):
    folder: Path
    is_repository: bool = True  # False for the empty folder that stands for a project outside git
    has_history: bool = True
    has_old_files: bool = True  # False for a partial clone, whose history lacks most of them
    left_out: tuple[str, ...] = ()  # files of the tree that are denied or unwanted, or whose content is gone


def folder_path(place: Path, root: Path) -> Path:
    """Name a checkout after its project, so that a path in either one ends alike."""
    return place / (root.name or "repository")


def write(
    repo: Repository,
    folder: Path,
    tree: str,
    head: str | None,
    base: str | None,
    denied: DenyRules,
    unwanted: Collection[bytes] = (),
) -> Checkout:
    """Check a tree out for a reviewer, with `head` as HEAD.

    Git's history holds every tracked file. So if one of them is denied, the checkout gets a history of its own
    instead: one commit, which is `base` without the files that are left out.
    """
    files, committed = repo.files(tree), repo.files(head)
    at_the_base = repo.files(base) if any(denied.values()) else {}
    withheld = _denied(denied, {*files, *committed, *at_the_base})
    uncommitted = {name: entry for name, entry in _without(files, withheld).items() if committed.get(name) != entry}
    left_out = withheld | _recover_excluded(repo, tree, uncommitted, committed) | set(unwanted)
    shown = _without(files, left_out)
    shown_tree = _make_tree(repo, shown) if left_out else tree
    fetch.missing_content(repo, shown_tree)

    _init(repo, folder / ".git", links=False)  # a link could point at any file of the user's
    missing = tuple(sorted(display(name) for name in files if name in left_out))
    if withheld:
        _start_a_new_history(repo, folder, _make_tree(repo, _without(at_the_base, left_out)), shown_tree)
        _fill(folder, shown_tree, shown, ())
        return Checkout(folder, has_history=False, left_out=missing)
    # These stay in the index as they were committed, or `git diff` would report them as deleted.
    unwritten = {name: committed[name] for name in left_out if name in committed}
    indexed_tree = _make_tree(repo, shown | unwritten) if unwritten else shown_tree
    sparse = {files[name].id for name in unwanted if name in files} - {entry.id for entry in shown.values()}
    _copy_history(repo, folder / ".git", head, [indexed_tree, base] if base else [indexed_tree], sparse)
    _fill(folder, indexed_tree, shown, unwritten)
    return Checkout(folder, has_old_files=not (repo.is_partial_clone or sparse), left_out=missing)


def sparse_omitted_files(repo: Repository) -> list[bytes]:
    """List the tracked files that the work tree omits. A partial clone would have to fetch them all."""
    repo.copy_index()
    skipped = (row[2:] for row in nul_split(repo.run("ls-files", "-z", "-t")) if row.startswith(b"S"))
    return [name for name in skipped if not os.path.lexists(repo.root / os.fsdecode(name))]


def write_for_sandbox(repo: Repository, folder: Path, tree: str, withheld: Collection[str]) -> None:
    """Check a tree out for a sandbox, where a link can reach nothing. It gets no history, which may hold secrets."""
    _init(repo, folder / ".git", links=True)
    alternates = folder / ".git" / "objects" / "info" / "alternates"
    alternates.write_bytes(bytes(repo.scratch / "objects"))
    files = repo.files(tree)
    unwritten = {name for name in files if display(name) in withheld}
    _fill(folder, tree, _without(files, unwritten), unwritten)
    alternates.unlink()


def write_stand_in_git_dir(repo: Repository, git_dir: Path) -> None:
    """Make a stand-in for the user's `.git`, with their HEAD and index and none of their config.

    Its `bin` has a `git` that uses it, for the front of PATH.
    """
    _init(repo, git_dir, links=True)
    (git_dir / "bin").mkdir()
    (git_dir / "bin" / "git").write_bytes(Path(__file__).with_name("stand_in.sh").read_bytes())
    (git_dir / "bin" / "git").chmod(0o755)
    _git(git_dir, "config", "core.worktree", str(repo.root))
    for index in (repo.location.git_dir or repo.common_dir).glob("*index*"):
        if index.name == "index" or index.name.startswith("sharedindex."):
            copy_with_mtime(index, git_dir / index.name)
    repo.copy_index()
    staged = [row.split(maxsplit=3) for row in nul_split(repo.run("ls-files", "-z", "--stage"))]
    _copy_history(repo, git_dir, repo.head, {id.decode() for _, id, _, _ in staged})
    # A submodule's `.git` is hidden, which would stop any command that looked into it.
    if submodules := [name for mode, _, stage, name in staged if (mode.decode(), stage) == (SUBMODULE_MODE, b"0")]:
        marking = ("update-index", "--skip-worktree", "-z", "--stdin")
        _git(repo.root, f"--git-dir={git_dir}", *marking, stdin=nul_join(submodules))


def add_link(folder: Path, name: Path, target: Path) -> None:
    """Link to a folder from a checkout, unseen by git. Do nothing if the checkout has no place for it."""
    link = folder / name
    if os.path.lexists(link) or not link.parent.is_dir():
        return
    link.symlink_to(target)
    with (folder / ".git" / "info" / "exclude").open("ab") as ignored:
        ignored.write(b"/" + bytes(name).replace(b"[", b"\\[") + b"\n")


def _without(files: _Files, names: Collection[bytes]) -> _Files:
    return {name: entry for name, entry in files.items() if name not in names}


def _make_tree(repo: Repository, files: _Files) -> str:
    return repo.make_tree([(entry.mode, entry.id, name) for name, entry in files.items()])


def _denied(rules: DenyRules, names: set[bytes]) -> set[bytes]:
    denied = exclusions.denied_paths(rules, map(display, names))
    return {name for name in names if display(name) in denied} if denied else set()


def _recover_excluded(repo: Repository, tree: str, uncommitted: _Files, committed: _Files) -> set[bytes]:
    """Read the content of excluded files from the work tree, since the store keeps none. Return those still absent."""

    def absent() -> set[bytes]:
        ids = fetch.absent_ids(repo, tree) if uncommitted else set()
        return {name for name, entry in uncommitted.items() if entry.id in ids and entry.mode != SUBMODULE_MODE}

    wanted = lost = absent()
    if len(lost) > _MOST_RECOVERED or contains_home(repo.root):
        wanted = lost & committed.keys()
    if not wanted:
        return lost
    # They are hashed first, because a file that has changed since may now hold a secret that must not be stored.
    index = repo.scratch / "recovered"
    _add(repo, index, [name for name in wanted if _is_readable(repo.root / os.fsdecode(name))], "--info-only")
    now = repo.files(repo.write_tree(index))
    unchanged = [name for name in wanted if name in now and now[name].id == uncommitted[name].id]
    index.unlink(missing_ok=True)
    _add(repo, index, unchanged)
    return absent()


def _is_readable(path: Path) -> bool:
    return os.path.islink(path) or (os.path.isfile(path) and os.access(path, os.R_OK))  # noqa: PTH113, PTH114


def _add(repo: Repository, index: Path, names: list[bytes], *options: str) -> None:
    # If git refuses one, as when its folder has become a link, they are all left out.
    command = ("update-index", "--add", "--remove", *options, "-z", "--stdin")
    repo.run(*command, stdin=nul_join(names), index=index, allow=(128,))


def _init(repo: Repository, git_dir: Path, links: bool) -> None:
    git_dir.mkdir(parents=True, exist_ok=True)
    object_format = repo.line("rev-parse", "--show-object-format")
    _git(git_dir, "init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
    (git_dir / "info").mkdir(exist_ok=True)
    (git_dir / "info" / "attributes").write_text(_ATTRIBUTES)
    config = (git_dir / "config").read_text().replace("bare = true", "bare = false")
    (git_dir / "config").write_text(f"{config}{_CONFIG}symlinks = {links}\n")


def _start_a_new_history(repo: Repository, folder: Path, base_tree: str, tree: str) -> None:
    fetch.missing_content(repo, base_tree)
    _copy_objects(repo, folder / ".git", [base_tree, tree])
    author = ("-c", "user.name=review-negotiator", "-c", "user.email=none")
    (folder / ".git" / "HEAD").write_bytes(_git(folder, *author, "commit-tree", "-m", "The base", base_tree))


def _fill(folder: Path, tree: str, written: Collection[bytes], unwritten: Collection[bytes]) -> None:
    _git(folder, "read-tree", tree)
    if unwritten:
        _git(folder, "update-index", "--skip-worktree", "-z", "--stdin", stdin=nul_join(list(unwritten)))
    on_every_core = ("-c", "checkout.workers=0")
    _git(folder, *on_every_core, "checkout-index", "-f", "--index", "-z", "--stdin", stdin=nul_join(list(written)))


def _git(folder: Path, *args: str, stdin: bytes = b"") -> bytes:
    """Run git with no setting of the user's: their `core.hooksPath` could name a folder of the change."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
    done = subprocess.run(["git", *args], cwd=folder, env=environment, input=stdin, capture_output=True)
    if done.returncode:
        complaint = display(done.stderr).strip()
        if "No space left" in complaint:
            raise paths.state_folder_error("the disk is full")
        raise Refusal("git_failed", f"git can't check this content out. Fix what it reports: {complaint[:1000]}")
    return done.stdout


# Copying a repository's recent history for an agent.
#
# The user's own object folder can't be lent instead. It also holds their stashes, their other branches and every file
# that they ever staged, such as an `.env` that was added by mistake.


HISTORY_COMMITS = 100  # enough for `git log` and `git blame` to be of use, and few enough to copy for every turn


def _copy_history(
    repo: Repository, git_dir: Path, head: str | None, others: Collection[str], unwanted: Collection[str] = ()
) -> None:
    """Give a git folder the latest commits up to `head` as a shallow clone has them, and make that its HEAD.

    `others` are more commits, trees or blobs to copy, without their history. The blobs in `unwanted` are left out.
    """
    latest = {}
    if head:  # the second walk finds a branch's own commits, where a merge has brought in many newer ones
        latest = _parents(repo, f"--max-count={HISTORY_COMMITS}", head)
        latest |= _parents(repo, f"--max-count={HISTORY_COMMITS}", "--first-parent", head)
    # Git cuts a commit off from all of its parents or from none, so a merge needs both.
    wanted = {*latest, *(parent for merged in latest.values() if len(merged) > 1 for parent in merged), *others}
    _copy_objects(repo, git_dir, wanted, unwanted)
    parents = _parents(repo, "--no-walk", "--ignore-missing", "--stdin", stdin=wanted) if wanted else {}
    # A commit of a shallow clone is listed with no parents, like a root, so both count as the end of the history.
    oldest = [commit for commit, its_parents in parents.items() if not its_parents or its_parents - parents.keys()]
    if oldest:
        (git_dir / "shallow").write_bytes(one_per_line(oldest))
    if head:
        (git_dir / "HEAD").write_bytes(one_per_line([head]))


def _copy_objects(repo: Repository, git_dir: Path, ids: Collection[str], unwanted: Collection[str] = ()) -> None:
    """Copy these objects and the files in them, as far as the repository has them. No parent commit is followed."""
    listing = ("rev-list", "--objects", "--no-object-names", "--no-walk", "--ignore-missing", "--missing=allow-any")
    objects = repo.run(*listing, "--stdin", stdin=one_per_line(ids)).decode().split()
    wanted = [id for id in objects if id not in unwanted]
    without_recompressing = ("--window=0", "--compression=0", "--delta-base-offset")
    target = git_dir / "objects" / "pack" / "pack"
    repo.run("pack-objects", "--quiet", *without_recompressing, str(target), stdin=one_per_line(wanted))


def _parents(repo: Repository, *arguments: str, stdin: Collection[str] = ()) -> dict[str, set[str]]:
    rows = repo.run("rev-list", "--parents", *arguments, stdin=one_per_line(stdin)).decode().splitlines()
    return {commit: set(parents) for commit, *parents in map(str.split, rows)}
