"""The work tree as one git tree: committed, staged, unstaged and untracked together."""

import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ..base import limits, paths
from ..base.access import contains_home
from ..diff.changes import SUBMODULE_MODE
from ..errors import Refusal
from ..model.source import Exclusions, Skipped, SkipReason
from ..secret_rules.files import looks_like_a_secret
from . import exclusions
from .location import ask_git, locate
from .repository import Repository, copy_with_mtime, display, nul_join, nul_split, open_repository

TOO_LARGE = SkipReason(f"larger than {limits.FILE_BYTES // 2**20} MB", "too_large")
SECRET = SkipReason("looks like a secret; if it holds none, `git add` it to have it reviewed", "secret")
SKIP_WORKTREE = SkipReason("edited, but marked skip-worktree", "kept_local")
ASSUMED_SECRET = SkipReason("looks like a secret, and is marked assume-unchanged", "kept_local")


def write_tree(repo: Repository, exclude: Exclusions) -> tuple[str, list[Skipped]]:
    """The tree's id, and what is in the work tree but was left out of it.

    `exclude` changes neither. It only says whose content need not be kept, nor counted against the limits.
    """
    repo.copy_index()
    repo.reads_the_work_tree = True
    tracked = _tracked(repo)
    kept_local = {name: SKIP_WORKTREE for tag, name in tracked if tag in b"Ss"}
    assumed = [name for tag, name in tracked if tag.islower()]
    # That mark is also how people keep their own keys out of a tracked `.env`.
    secrets = [name for name in assumed if reason_to_skip(repo.root / os.fsdecode(name), repo.root) == SECRET]
    kept_local |= dict.fromkeys(secrets, ASSUMED_SECRET)
    if assumed:  # or git would not look at them
        repo.run("update-index", "--no-assume-unchanged", "-z", "--stdin", stdin=nul_join(assumed))
    if secrets:
        repo.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=nul_join(secrets))
    if tracked:
        repo.run("add", "--update", "--sparse")
    left_out = _uncommittable_edits(repo, kept_local)
    left_out += _add_untracked(repo, exclude)
    return repo.write_tree(), left_out


def _tracked(repo: Repository) -> list[tuple[bytes, bytes]]:
    """Each file's tag and name. A small letter marks assume-unchanged, and S skip-worktree."""
    return [(entry[:1], entry[2:]) for entry in nul_split(repo.run("ls-files", "-z", "-v"))]


def assumed_unchanged(repo: Repository) -> list[bytes]:
    return [name for tag, name in _tracked(repo) if tag.islower()]


def _add_untracked(repo: Repository, exclude: Exclusions) -> list[Skipped]:
    """Gives those that it left out."""
    left_out = []

    def may_take(name: bytes) -> bool:
        if reason := reason_to_skip(repo.root / os.fsdecode(name), repo.root):
            left_out.append(reason.for_file(display(name.rstrip(b"/"))))
        return reason is None

    untracked = nul_split(repo.run("ls-files", "-z", "--others", "--exclude-standard"))
    excluded = set(exclusions.reasons(repo, untracked, exclude))
    if exclude.paths:
        excluded |= {name for name in untracked if not exclude.is_within_paths(display(name))}
    check_scale(files=len(untracked) - len(excluded))
    if wanted := [name for name in untracked if name not in excluded and may_take(name)]:
        check_scale(size=sum(_size(repo.root / os.fsdecode(name)) for name in wanted))
        repo.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=nul_join(wanted))
    if excluded:
        repo.run("update-index", "-z", "--index-info", stdin=_cached_index_rows(repo, excluded, may_take))
    return left_out


def _uncommittable_edits(repo: Repository, kept_local: dict[bytes, SkipReason]) -> list[Skipped]:
    """List edits that no commit would hold: those inside a submodule, and those to the files of `kept_local`."""
    present = [name for name in kept_local if os.path.lexists(repo.root / os.fsdecode(name))]
    if present:
        repo.run("update-index", "--no-skip-worktree", "-z", "--stdin", stdin=nul_join(present))
    elif not (repo.root / ".gitmodules").exists():
        return []
    repo.run("update-index", "-q", "--refresh", allow=(1,))
    skipped = []
    for name in nul_split(repo.run("diff-files", "-z", "--name-only", "--ignore-submodules=none")):
        if name in present or (repo.root / os.fsdecode(name)).is_dir():
            reason = kept_local.get(name, SkipReason("a submodule with uncommitted edits"))
            skipped.append(reason.for_file(display(name)))
    return skipped


def check_scale(files: int = 0, size: int = 0) -> None:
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


def reason_to_skip(path: Path, root: Path) -> SkipReason | None:
    """Return why an untracked file stays out of snapshots, or None if it is taken. `root` is its work tree."""
    try:
        info = path.lstat()
        if stat.S_ISLNK(info.st_mode):
            return None  # git records where it points, and does not follow it
        if not stat.S_ISREG(info.st_mode):
            return SkipReason("a nested repository" if stat.S_ISDIR(info.st_mode) else "not a regular file")
        if info.st_size > limits.FILE_BYTES:
            return TOO_LARGE
        content = path.read_bytes()
    except OSError as error:
        return SkipReason(f"unreadable: {error.strerror}")
    return SECRET if looks_like_a_secret(path.relative_to(root), content) else None


def is_ignored(repo: Repository, path: Path) -> bool:
    """By the rules alone: the path need not exist, and may be tracked all the same."""
    return bool(repo.run("check-ignore", "--no-index", f"./{path}", allow=(1, 128)))


def ignored_paths(repo: Repository) -> list[bytes]:
    """An ignored folder stands for all that it holds."""
    listing = repo.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return [name.rstrip(b"/") for name in nul_split(listing)]


def invisible_to_git(repo: Repository) -> list[Skipped]:
    """What git passes over without a word: pipes, sockets, devices and folders that it can't read."""
    ignored = set(ignored_paths(repo))
    reasons: dict[bytes, str] = {}
    folders = [b""]
    while folders:
        folder = folders.pop()
        try:
            entries = list(os.scandir(bytes(repo.root) + b"/" + folder))
        except OSError as error:
            reasons[folder.rstrip(b"/")] = f"unreadable: {error.strerror}"
            continue
        if folder and any(entry.name == b".git" for entry in entries):  # a nested repository, which git does name
            continue
        for entry in entries:
            name = folder + entry.name
            if name in ignored or name == b".git" or entry.is_symlink() or entry.is_file():
                continue
            if entry.is_dir():
                folders.append(name + b"/")
            else:
                reasons[name] = "not a regular file"
    if reasons:
        # With ./ in front, no name can pass for pathspec magic.
        asked = nul_join([b"./" + name for name in reasons])
        for name in nul_split(repo.run("check-ignore", "-z", "--stdin", stdin=asked, allow=(1,))):
            reasons.pop(name.removeprefix(b"./"), None)
    return [Skipped(path=display(name), reason=reason) for name, reason in reasons.items()]


# The ids of a work tree's excluded, untracked files, kept between runs so that each is read only once.
#
# They count towards a snapshot's id, but their content is never stored. The cache is a git index and a pack of its
# trees. It can be deleted at any time.


_UNUSED_FOR = 30 * 24 * 3600


def _cached_index_rows(repo: Repository, names: set[bytes], may_take: Callable[[bytes], bool]) -> bytes:
    """These files, for `update-index -z --index-info`. `may_take` is asked about each that is new or has changed."""
    folder = paths.folder("hashes")
    key = hashlib.sha256(bytes(repo.root)).hexdigest()[:16]
    kept_index, kept_trees = folder / f"{key}.index", folder / f"{key}.pack"
    index = repo.scratch / "hashes"
    try:
        copy_with_mtime(kept_index, index)
        rows = _rows(repo, index)
        repo.unpack(kept_trees.read_bytes())  # or git would write each folder's tree again, as a file of its own
    except (OSError, Refusal):  # there is none yet, or it is damaged
        index.unlink(missing_ok=True)
        rows = b""
    known = {row.partition(b"\t")[2] for row in nul_split(rows)}
    changed = set(nul_split(repo.run("diff-files", "-z", "--name-only", index=index))) if known else set()
    outdated = (known - names) | changed
    new = sorted(name for name in names - (known - outdated) if may_take(name))
    if not outdated and not new:
        return rows
    repo.run("update-index", "--force-remove", "-z", "--stdin", stdin=nul_join(sorted(outdated)), index=index)
    repo.run("update-index", "--add", "--remove", "--info-only", "-z", "--stdin", stdin=nul_join(new), index=index)
    rows = _rows(repo, index)
    tree = repo.run("write-tree", "--missing-ok", index=index)
    trees = repo.scratch / "trees"
    trees.write_bytes(repo.run("pack-objects", "--revs", "--stdout", "--filter=blob:none", "--window=0", stdin=tree))
    trees.replace(kept_trees)
    with suppress(FileNotFoundError):  # git writes no index that would be empty
        index.replace(kept_index)
    _sweep(folder)
    return rows


def _rows(repo: Repository, index: Path) -> bytes:
    return repo.run("ls-files", "-z", "--stage", index=index)


def _sweep(folder: Path) -> None:
    for entry in folder.iterdir():
        with suppress(OSError):
            if time.time() - entry.stat().st_mtime > _UNUSED_FOR:
                entry.unlink()


# Listing the files of a work tree from the user's own index.


def list_files(root: Path, *options: str) -> list[bytes]:
    """Return the rows of `git ls-files` with these options."""
    return nul_split(ask_git(root, "-c", "core.fsmonitor=false", "ls-files", "-z", *options).stdout)


def submodules(root: Path) -> list[Path]:
    """List the submodules in the index, checked out or not, relative to the root."""
    rows = (row for row in list_files(root, "--stage") if row.startswith(SUBMODULE_MODE.encode()))
    return [Path(os.fsdecode(row.partition(b"\t")[2])) for row in rows]


# What an agent that works in the user's own tree must not read there.


_MANY = 100  # past this, each further path slows every command that Codex runs
_COMPILED = (".pyc", ".o", ".obj", ".class", ".DS_Store")


def private_paths(repo: Repository, exclude: Exclusions) -> list[Path]:
    """List `.git`, ignored files and uncommitted secrets, in nested repositories too. None lies within another."""
    paths = set(_private_paths(repo, exclude))
    outermost = sorted(path for path in paths if paths.isdisjoint(path.parents))
    return outermost if len(outermost) <= _MANY else without_compiler_output(outermost)


def no_longer_ignored(repo: Repository, tree: str) -> list[str]:
    """List the untracked files that a snapshot would now take, and that this tree's .gitignore files kept out."""
    (old_rules := repo.scratch / "old-rules").mkdir()
    for name, entry in repo.entries(tree).items():
        if PurePosixPath(name).name == ".gitignore":
            (old_rules / name).parent.mkdir(parents=True, exist_ok=True)
            (old_rules / name).write_bytes(repo.run("cat-file", "blob", entry.id, allow=(128,)))
    repo.copy_index()
    # With ./ in front, no name can pass for pathspec magic.
    untracked = [b"./" + name for name in nul_split(repo.run("ls-files", "-z", "--others", "--exclude-standard"))]
    asking = ("-C", str(old_rules), "check-ignore", "--no-index", "-z", "--stdin")
    ignored = repo.run(*asking, stdin=nul_join(untracked), env={"GIT_WORK_TREE": str(old_rules)}, allow=(1,))
    names = [name.removeprefix(b"./") for name in nul_split(ignored)]
    return [display(name) for name in names if not reason_to_skip(repo.root / os.fsdecode(name), repo.root)]


def without_compiler_output(paths: list[Path]) -> list[Path]:
    """Drop what was compiled from files that the agent can read anyway.

    >>> hidden = ["a/__pycache__", "a/local_settings.py", "b/__pycache__", "b/main.o"]
    >>> [str(path) for path in without_compiler_output(list(map(Path, hidden)))]
    ['a/__pycache__', 'a/local_settings.py']
    """
    compiled = {path for path in paths if path.name == "__pycache__" or path.name.endswith(_COMPILED)}
    folders_with_other_files = {path.parent for path in paths if path not in compiled}
    return [path for path in paths if path.parent in folders_with_other_files]


def _private_paths(repo: Repository, exclude: Exclusions) -> Iterator[Path]:
    def listed(*options: str) -> list[bytes]:
        return nul_split(repo.run("ls-files", "-z", *options))

    repo.copy_index()
    names = [b".git", *ignored_paths(repo)]
    nested = list(map(bytes, submodules(repo.root)))
    if contains_home(repo.root):
        names += listed("--others", "--directory")
    else:
        untracked = listed("--others", "--exclude-standard")
        nested += [name for name in untracked if name.endswith(b"/")]
        _, left_out = write_tree(repo, exclude)
        # A file that is too large was never searched for secrets.
        unsafe = {entry.path for entry in left_out if entry.kind in ("secret", "too_large")}
        names += [name for name in untracked if display(name) in unsafe]
        local = (entry.path for entry in left_out if entry.kind == "kept_local")
        names += [os.fsencode(name) for name in local if reason_to_skip(repo.root / name, repo.root)]
    yield from (repo.root / os.fsdecode(name) for name in names)
    for name in nested:
        yield from _in_a_nested_repository(repo.root / os.fsdecode(name))


def _in_a_nested_repository(root: Path) -> list[Path]:
    """List its private paths, or the whole of it if git can't tell which they are."""
    if not os.path.lexists(root / ".git"):  # a submodule that is not checked out
        return []
    try:
        location = locate(root)
        if location.root != root:
            return [root]
        with open_repository(location) as repo:
            return list(_private_paths(repo, Exclusions()))
    except Refusal:
        return [root]
