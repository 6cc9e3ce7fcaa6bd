"""The work tree as one git tree: committed, staged, unstaged and untracked together."""

import os
import stat
from pathlib import Path

from ..base import limits
from ..errors import Refusal
from ..model.source import Exclusions, Skipped, SkipReason
from ..secret_rules.files import looks_like_a_secret
from . import exclusions, hash_cache
from .repository import Repository, display, nul_joined, nul_split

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
        repo.run("update-index", "--no-assume-unchanged", "-z", "--stdin", stdin=nul_joined(assumed))
    if secrets:
        repo.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=nul_joined(secrets))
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
        repo.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=nul_joined(wanted))
    if excluded:
        repo.run("update-index", "-z", "--index-info", stdin=hash_cache.index_rows(repo, excluded, may_take))
    return left_out


def _uncommittable_edits(repo: Repository, kept_local: dict[bytes, SkipReason]) -> list[Skipped]:
    """List edits that no commit would hold: those inside a submodule, and those to the files of `kept_local`."""
    present = [name for name in kept_local if os.path.lexists(repo.root / os.fsdecode(name))]
    if present:
        repo.run("update-index", "--no-skip-worktree", "-z", "--stdin", stdin=nul_joined(present))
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
        asked = nul_joined([b"./" + name for name in reasons])
        for name in nul_split(repo.run("check-ignore", "-z", "--stdin", stdin=asked, allow=(1,))):
            reasons.pop(name.removeprefix(b"./"), None)
    return [Skipped(path=display(name), reason=reason) for name, reason in reasons.items()]
