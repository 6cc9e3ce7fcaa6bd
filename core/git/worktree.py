"""Reading the work tree: which of its files go into a snapshot, and which must be kept from agents."""

import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ..base import limits, paths
from ..diff.changes import SUBMODULE_MODE
from ..errors import Refusal
from ..model.source import Exclusions, Skipped, SkipReason
from ..secret_rules.files import looks_like_a_secret
from . import exclusions
from .location import ask_git, locate
from .repository import Repository, copy_with_mtime, display, nul_join, nul_split, open_repository

TOO_LARGE = SkipReason(f"larger than {limits.FILE_BYTES // 2**20} MB", "too_large")
SECRET = SkipReason("looks like a secret; if it holds none, `git add` it to have it reviewed", "secret")
_SKIP_WORKTREE = SkipReason("edited, but marked skip-worktree", "kept_local")
_ASSUMED_SECRET = SkipReason("looks like a secret, and is marked assume-unchanged", "kept_local")
_NOT_A_FILE = SkipReason("not a regular file", "not_a_file")

UNTRACKED = ("--others", "--exclude-standard")  # options of `git ls-files`
_HASH_CACHE_SECONDS = 30 * 24 * 3600
_MANY_PRIVATE_PATHS = 100  # past this, each further path slows every command that Codex runs
_COMPILED_SUFFIXES = (".pyc", ".o", ".obj", ".class", ".DS_Store")


def write_tree(repo: Repository, exclude: Exclusions) -> tuple[str, list[Skipped]]:
    """Write the work tree as one git tree: committed, staged, unstaged and untracked files together.

    Return the tree's id and the files that were left out of it, such as untracked secrets. `exclude`
    changes neither result. Excluded files are hashed, but not stored or counted against the limits.
    """
    repo.copy_index()
    repo.reads_the_work_tree = True
    tags = _index_tags(repo)
    assumed = [name for name, tag in tags.items() if tag.islower()]
    # People also use assume-unchanged to keep their own keys out of a tracked `.env`.
    secrets = [name for name in assumed if is_secret_file(repo.path(name), repo.root)]
    repo.update_index(assumed, "--no-assume-unchanged")  # or git would not look at these files
    repo.update_index(secrets, "--skip-worktree")
    if tags:
        repo.run("add", "--update", "--sparse")
    kept_local = {name: _SKIP_WORKTREE for name, tag in tags.items() if tag in b"Ss"}
    kept_local |= dict.fromkeys(secrets, _ASSUMED_SECRET)
    left_out = _uncommittable_edits(repo, kept_local)
    left_out += _add_untracked(repo, exclude)
    return repo.write_tree(), left_out


def assumed_unchanged(repo: Repository) -> list[bytes]:
    return [name for name, tag in _index_tags(repo).items() if tag.islower()]


def _index_tags(repo: Repository) -> dict[bytes, bytes]:
    """Map each tracked file to its tag: S means skip-worktree, and lower case means assume-unchanged."""
    return {row[2:]: row[:1] for row in repo.ls_files("-v")}


def _uncommittable_edits(repo: Repository, kept_local: dict[bytes, SkipReason]) -> list[Skipped]:
    """List the edits that no commit would hold: those inside a submodule, and those to `kept_local` files."""
    present = [name for name in kept_local if os.path.lexists(repo.path(name))]
    if not present and not (repo.root / ".gitmodules").exists():
        return []
    repo.update_index(present, "--no-skip-worktree")
    repo.run("update-index", "-q", "--refresh", allow=(1,))
    skipped = []
    for name in nul_split(repo.run("diff-files", "-z", "--name-only", "--ignore-submodules=none")):
        if name in present or repo.path(name).is_dir():
            reason = kept_local.get(name, SkipReason("a submodule with uncommitted edits", "dirty_submodule"))
            skipped.append(reason.for_file(display(name)))
    return skipped


def _add_untracked(repo: Repository, exclude: Exclusions) -> list[Skipped]:
    """Add the untracked files to the private index, and return the ones that were left out."""
    left_out = []

    def admit(name: bytes) -> bool:
        reason = _reason_to_skip(repo.path(name), repo.root)
        if reason:
            left_out.append(reason.for_file(display(name.rstrip(b"/"))))
        return reason is None

    untracked = repo.ls_files(*UNTRACKED)
    excluded = set(exclusions.reasons(repo, untracked, exclude))
    if exclude.paths:
        excluded |= {name for name in untracked if not exclude.is_within_paths(display(name))}
    check_scale(files=len(untracked) - len(excluded))
    wanted = [name for name in untracked if name not in excluded and admit(name)]
    check_scale(size=sum(_size(repo.path(name)) for name in wanted))
    repo.update_index(wanted, "--add", "--remove", "--replace")
    if excluded:
        repo.run("update-index", "-z", "--index-info", stdin=nul_join(_hash_with_cache(repo, excluded, admit)))
    return left_out


def is_secret_file(path: Path, root: Path) -> bool:
    """Tell whether snapshots would skip this file as a secret, were it untracked. `root` is its work tree."""
    return _reason_to_skip(path, root) == SECRET


def _reason_to_skip(path: Path, root: Path) -> SkipReason | None:
    """Return why an untracked file stays out of snapshots, or None if it goes in."""
    try:
        info = path.lstat()
        if stat.S_ISLNK(info.st_mode):
            return None  # git records a link's target, and does not follow it
        if stat.S_ISDIR(info.st_mode):
            return SkipReason("a nested repository", "nested_repository")
        if not stat.S_ISREG(info.st_mode):
            return _NOT_A_FILE
        if info.st_size > limits.FILE_BYTES:
            return TOO_LARGE
        content = path.read_bytes()
    except OSError as error:
        return _unreadable(error)
    return SECRET if looks_like_a_secret(path.relative_to(root), content) else None


def _unreadable(error: OSError) -> SkipReason:
    return SkipReason(f"unreadable: {error.strerror}", "unreadable")


def check_scale(files: int = 0, size: int = 0) -> None:
    """Refuse a change that has too many files or bytes."""
    if files > limits.CHANGE_FILES or size > limits.CHANGE_BYTES:
        raise Refusal(
            "too_large",
            f"The change is past the limit of {limits.CHANGE_FILES:,} files or {limits.CHANGE_BYTES // 2**20} MB. "
            "Add build output to .gitignore, --exclude it, or choose a nearer --base.",
        )


def _size(path: Path) -> int:
    try:
        return path.lstat().st_size
    except FileNotFoundError:
        return 0


def _hash_with_cache(repo: Repository, names: set[bytes], admit: Callable[[bytes], bool]) -> list[bytes]:
    """Return index rows for excluded, untracked files, without storing their content.

    The ids are cached between runs, so only new and changed files are passed to `admit` and hashed.
    The cache is a git index and a pack of its trees, and can be deleted at any time.
    """
    folder = paths.folder("hashes")
    key = hashlib.sha256(bytes(repo.root)).hexdigest()[:16]
    cached_index, cached_trees = folder / f"{key}.index", folder / f"{key}.pack"
    index = repo.scratch / "hashes"
    try:
        copy_with_mtime(cached_index, index)
        rows = repo.ls_files("--stage", index=index)
        repo.unpack(cached_trees.read_bytes())  # or git would write each folder's tree again, as a separate file
    except (OSError, Refusal):  # there is no cache yet, or it is damaged
        index.unlink(missing_ok=True)
        rows = []
    cached = {row.partition(b"\t")[2] for row in rows}
    outdated = cached - names
    if cached:
        outdated.update(nul_split(repo.run("diff-files", "-z", "--name-only", index=index)))
    new = sorted(name for name in names - (cached - outdated) if admit(name))
    if not outdated and not new:
        return rows

    repo.update_index(sorted(outdated), "--force-remove", index=index)
    repo.update_index(new, "--add", "--remove", "--info-only", index=index)
    rows = repo.ls_files("--stage", index=index)
    tree = repo.run("write-tree", "--missing-ok", index=index)
    trees = repo.scratch / "trees"
    trees.write_bytes(repo.run("pack-objects", "--revs", "--stdout", "--filter=blob:none", "--window=0", stdin=tree))
    trees.replace(cached_trees)
    with suppress(FileNotFoundError):  # git does not write an empty index
        index.replace(cached_index)
    for file in folder.iterdir():
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _HASH_CACHE_SECONDS:
                file.unlink()
    return rows


# Listing files


def list_files(root: Path, *options: str) -> list[bytes]:
    """Return the rows of `git ls-files`, run on the user's own index."""
    return nul_split(ask_git(root, "-c", "core.fsmonitor=false", "ls-files", "-z", *options).stdout)


def submodules(root: Path) -> list[Path]:
    """List the submodules in the index, checked out or not, relative to the root."""
    rows = (row for row in list_files(root, "--stage") if row.startswith(SUBMODULE_MODE.encode()))
    return [Path(os.fsdecode(row.partition(b"\t")[2])) for row in rows]


def is_ignored(repo: Repository, path: Path) -> bool:
    """Tell whether an ignore rule matches the path, even if it is tracked or does not exist."""
    return bool(repo.run("check-ignore", "--no-index", f"./{path}", allow=(1, 128)))


def ignored_paths(repo: Repository) -> list[bytes]:
    """List the ignored files. An ignored folder is listed in place of its contents."""
    return [name.rstrip(b"/") for name in repo.ls_files(*UNTRACKED, "--ignored", "--directory")]


def invisible_to_git(repo: Repository) -> list[Skipped]:
    """List what git skips silently: pipes, sockets, devices and folders that it can't read."""
    ignored = set(ignored_paths(repo))
    reasons: dict[bytes, SkipReason] = {}
    folders = [b""]
    while folders:
        folder = folders.pop()
        try:
            entries = list(os.scandir(bytes(repo.root) + b"/" + folder))
        except OSError as error:
            reasons[folder.rstrip(b"/")] = _unreadable(error)
            continue
        if folder and any(entry.name == b".git" for entry in entries):  # git does list a nested repository
            continue
        for entry in entries:
            name = folder + entry.name
            if name in ignored or name == b".git" or entry.is_symlink() or entry.is_file():
                continue
            if entry.is_dir():
                folders.append(name + b"/")
            else:
                reasons[name] = _NOT_A_FILE
    for name in _filter_ignored(repo, list(reasons), repo.root):
        reasons.pop(name, None)
    return [reason.for_file(display(name)) for name, reason in reasons.items()]


def _filter_ignored(repo: Repository, names: list[bytes], work_tree: Path, *options: str) -> list[bytes]:
    """Return the names that are ignored according to the .gitignore files under `work_tree`."""
    if not names:
        return []
    stdin = nul_join(b"./" + name for name in names)  # with ./ in front, no name is read as pathspec magic
    command = ("-C", str(work_tree), "check-ignore", *options, "-z", "--stdin")
    output = repo.run(*command, stdin=stdin, env={"GIT_WORK_TREE": str(work_tree)}, allow=(1,))
    return [name.removeprefix(b"./") for name in nul_split(output)]


# What an agent that works in the user's own tree must not read


def private_paths(repo: Repository, exclude: Exclusions) -> list[Path]:
    """List `.git`, ignored files and uncommitted secrets, in nested repositories too. No path is inside another."""
    private = paths.outermost(set(_find_private(repo, exclude)))
    return private if len(private) <= _MANY_PRIVATE_PATHS else _without_compiler_output(private)


def _find_private(repo: Repository, exclude: Exclusions) -> Iterator[Path]:
    repo.copy_index()
    names = [b".git", *ignored_paths(repo)]
    nested = [repo.root / path for path in submodules(repo.root)]
    if paths.contains_home(repo.root):
        names += repo.ls_files("--others", "--directory")
    else:
        untracked = repo.ls_files(*UNTRACKED)
        nested += [repo.path(name) for name in untracked if name.endswith(b"/")]
        _, left_out = write_tree(repo, exclude)
        # A file that is too large was never searched for secrets.
        unsafe = {entry.path for entry in left_out if entry.kind in ("secret", "too_large")}
        names += [name for name in untracked if display(name) in unsafe]
        kept_local = (repo.root / entry.path for entry in left_out if entry.kind == "kept_local")
        yield from (path for path in kept_local if _reason_to_skip(path, repo.root))
    yield from map(repo.path, names)
    for root in nested:
        yield from _find_private_in_nested(root)


def _find_private_in_nested(root: Path) -> list[Path]:
    """List a nested repository's private paths, or the whole repository if git can't tell which they are."""
    if not os.path.lexists(root / ".git"):  # a submodule that is not checked out
        return []
    with suppress(Refusal):
        location = locate(root)
        if location.root == root:
            with open_repository(location) as repo:
                return list(_find_private(repo, Exclusions()))
    return [root]


def _without_compiler_output(private: list[Path]) -> list[Path]:
    """Drop compiler output whose sources the agent can read anyway.

    >>> hidden = ["a/__pycache__", "a/local_settings.py", "b/__pycache__", "b/main.o"]
    >>> [str(path) for path in _without_compiler_output(list(map(Path, hidden)))]
    ['a/__pycache__', 'a/local_settings.py']
    """
    compiled = {path for path in private if path.name == "__pycache__" or path.name.endswith(_COMPILED_SUFFIXES)}
    folders_with_other_files = {path.parent for path in private if path not in compiled}
    return [path for path in private if path.parent in folders_with_other_files]


def no_longer_ignored(repo: Repository, tree: str) -> list[str]:
    """List the untracked files that a snapshot would now include, but that this tree's .gitignore files ignored."""
    old_rules = repo.scratch / "old-rules"
    old_rules.mkdir()
    for name, entry in repo.entries(tree).items():
        if PurePosixPath(name).name == ".gitignore":
            (old_rules / name).parent.mkdir(parents=True, exist_ok=True)
            (old_rules / name).write_bytes(repo.run("cat-file", "blob", entry.id, allow=(128,)))
    repo.copy_index()
    names = _filter_ignored(repo, repo.ls_files(*UNTRACKED), old_rules, "--no-index")
    return [display(name) for name in names if not _reason_to_skip(repo.path(name), repo.root)]
