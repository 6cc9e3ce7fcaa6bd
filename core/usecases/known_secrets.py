"""Gathering the secrets that `post`, `export` and `publish` must never output."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from math import inf
from pathlib import Path

from ..agents import registry
from ..errors import Refusal
from ..git.location import ask_git, locate, work_tree_roots
from ..git.repository import display, nul_split
from ..git.worktree import UNTRACKED, list_files, submodules
from ..model.session import Session
from ..secret_rules import files, values
from ..secret_rules.matching import KnownSecrets

_HOME_FOLDER_FILES = (
    *(".aws/credentials", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".docker/config.json"),
    *(".config/gh/hosts.yml", ".kube/config", ".cargo/credentials.toml"),
)
# These folders hold other people's code, whose sample keys are not the user's.
_PACKAGE_FOLDERS = ("node_modules", "site-packages", "vendor", "__pycache__", ".git")
_CACHE_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")
_MAX_NESTED_FILES = 20_000
_MAX_FILE_BYTES, _MAX_TOTAL_BYTES = 2**20, 8 * 2**20

_Secrets = Iterator[tuple[str, str]]  # each secret, with a description of where it is from


def gather_for_session(session: Session, gh_token: str = "") -> KnownSecrets:
    """Gather the secrets of this machine and of the session's repository."""
    root = Path(session.repo_root)
    # A file that was skipped as a secret may have been staged since, and `gather` would then miss it.
    skipped = [Path(entry.path) for entry in session.snapshot.skipped if entry.kind == "secret"]
    origins = dict(_in_files(root, skipped, are_secret_files=True))
    origins |= dict.fromkeys(values.secrets_in("token", gh_token), "gh's token")
    return KnownSecrets(origins | dict(gather([root]).origins))


def gather(folders: Iterable[Path]) -> KnownSecrets:
    """Gather the secrets of this machine, and of the repositories that these folders are in."""
    roots = []
    for folder in folders:
        with suppress(Refusal):  # a session can be exported after its repository is gone
            roots += work_tree_roots(locate(folder).root)
    in_home = _in_files(Path.home(), map(Path, _HOME_FOLDER_FILES))
    origins = {secret: f"{origin} in your home folder" for secret, origin in in_home}
    for root in dict.fromkeys(roots):
        origins.update(_in_git_config(root))
        origins.update(_in_work_tree(root))
    variables = (("your environment", name, value) for name, value in os.environ.items())
    for place, name, value in (*registry.login_values(), *variables):
        origins |= dict.fromkeys(values.secrets_in(name, value), f"the value of {name} from {place}")
    return KnownSecrets(origins)


def _in_git_config(root: Path) -> _Secrets:
    for entry in nul_split(ask_git(root, "config", "--list", "-z").stdout):
        name, _, value = display(entry).partition("\n")
        key = name.rpartition(".")[2]
        if key == "extraheader":
            key, _, value = value.partition(":")
        # The name of a setting such as url.URL.insteadOf can hold a token too.
        for secret in (*values.secrets_in(key, value), *values.secrets_in("", name)):
            yield secret, "a password or token from git's settings"


def _in_work_tree(root: Path) -> _Secrets:
    """Search the files that git does not share, files with a secret's name, and submodules."""
    tracked, untracked = _list_paths(root, "--cached"), _list_paths(root, *UNTRACKED)
    ignored = _list_paths(root, *UNTRACKED, "--ignored", "--directory")
    nested = list(islice(_files_under(root, ignored + untracked), _MAX_NESTED_FILES))
    # A tag other than H marks a tracked file whose edits git is told to ignore.
    kept_local = [Path(os.fsdecode(row[2:])) for row in list_files(root, "-v") if row[:1] != b"H"]

    yield from _in_files(root, kept_local, max_bytes=_MAX_TOTAL_BYTES)
    for name, content in _read_files(root, untracked, _MAX_TOTAL_BYTES):
        if files.looks_like_a_secret(name, content):
            yield from _in_files(root, [name], are_secret_files=True)
    yield from _in_files(root, filter(files.has_a_secret_name, [*tracked, *untracked, *ignored, *nested]))
    yield from _in_files(root, [*ignored, *filter(files.may_hold_settings, nested)], max_bytes=_MAX_TOTAL_BYTES)
    yield from _in_files(root, (folder / name for folder in ignored for name in files.VENV_SECRET_FILES))
    for submodule in submodules(root):
        if os.path.lexists(root / submodule / ".git") and not (root / submodule).is_symlink():
            for secret, origin in _in_work_tree(root / submodule):
                yield secret, f"{origin} in {display(bytes(submodule))}"


def _in_files(folder: Path, names: Iterable[Path], are_secret_files: bool = False, max_bytes: float = inf) -> _Secrets:
    for name, content in _read_files(folder, names, max_bytes):
        for secret in files.secrets_in(name, content, are_secret_files):
            yield secret, f"a value from {display(bytes(name))}"


def _read_files(folder: Path, names: Iterable[Path], max_bytes: float) -> Iterator[tuple[Path, bytes]]:
    """Yield the start of each readable file, and stop after `max_bytes` in total."""
    for name in names:
        try:
            if not (folder / name).is_file():  # opening a pipe would block
                continue
            with (folder / name).open("rb") as file:
                content = file.read(_MAX_FILE_BYTES)
        except OSError:
            continue
        yield name, content
        max_bytes -= len(content)
        if max_bytes <= 0:
            return


def _list_paths(root: Path, *options: str) -> list[Path]:
    return [Path(os.fsdecode(name)) for name in list_files(root, *options)]


def _files_under(root: Path, folders: Iterable[Path]) -> Iterator[Path]:
    """Yield the files in these folders, breadth first, so that a limit drops only deeply nested files."""
    queue = deque(folders)
    while queue:
        folder = queue.popleft()
        if folder.name in _PACKAGE_FOLDERS or any(os.path.lexists(root / folder / name) for name in _CACHE_MARKERS):
            continue
        with suppress(OSError), os.scandir(root / folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    queue.append(folder / entry.name)
                else:
                    yield folder / entry.name
