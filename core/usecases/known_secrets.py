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
from ..git.worktree import list_files, submodules
from ..model.session import Session
from ..secret_rules import files, values
from ..secret_rules.matching import KnownSecrets

_IN_THE_HOME_FOLDER = (
    *(".aws/credentials", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".docker/config.json"),
    *(".config/gh/hosts.yml", ".kube/config", ".cargo/credentials.toml"),
)
# These hold other people's code, whose sample keys are not the user's.
_PACKAGE_FOLDERS = ("node_modules", "site-packages", "vendor", "__pycache__", ".git")
_CACHE_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")
_FILES_IN_IGNORED_FOLDERS = 20_000
_FILE_BYTES, _TOTAL_BYTES = 2**20, 8 * 2**20

_Found = Iterator[tuple[str, str]]  # each secret, with a description of where it is from


def gather_for_session(session: Session, gh_token: str = "") -> KnownSecrets:
    """Gather the secrets of this machine and of the session's repository."""
    root = Path(session.repo_root)
    # One that was skipped may have been staged since.
    skipped = [Path(entry.path) for entry in session.snapshot.skipped if entry.kind == "secret"]
    found = dict(_in_files(root, skipped, are_skipped=True))
    found |= dict.fromkeys(values.secrets_in("token", gh_token), "gh's token")
    return KnownSecrets(found | dict(gather([root]).origins))


def gather(folders: Iterable[Path]) -> KnownSecrets:
    """Gather the secrets of this machine, and of the repositories that these folders are in."""
    roots = []
    for folder in folders:
        with suppress(Refusal):  # a session can be exported after its repository is gone
            roots += work_tree_roots(locate(folder).root)
    in_home = _in_files(Path.home(), map(Path, _IN_THE_HOME_FOLDER))
    found = {secret: f"{origin} in your home folder" for secret, origin in in_home}
    for root in dict.fromkeys(roots):
        found.update(_in_git_config(root))
        found.update(_in_work_tree(root))
    variables = (("your environment", name, value) for name, value in os.environ.items())
    for place, name, value in (*registry.login_values(), *variables):
        found |= dict.fromkeys(values.secrets_in(name, value), f"the value of {name} from {place}")
    return KnownSecrets(found)


def _in_git_config(root: Path) -> _Found:
    for entry in nul_split(ask_git(root, "config", "--list", "-z").stdout):
        name, _, value = display(entry).partition("\n")
        key = name.rpartition(".")[2]
        if key == "extraheader":
            key, _, value = value.partition(":")
        # The name of a setting such as url.URL.insteadOf can hold a token too.
        for secret in (*values.secrets_in(key, value), *values.secrets_in("", name)):
            yield secret, "a password or token from git's settings"


def _in_work_tree(root: Path) -> _Found:
    tracked, untracked = _listed(root, "--cached"), _listed(root, "--others", "--exclude-standard")
    # A tag other than H marks a file whose edits git is told to pass over.
    rows = list_files(root, "-v")
    yield from _in_files(root, (Path(os.fsdecode(row[2:])) for row in rows if row[:1] != b"H"), limit=_TOTAL_BYTES)
    for name, content in _contents(root, untracked, _TOTAL_BYTES):
        if files.looks_like_a_secret(name, content):
            yield from _in_files(root, [name], are_skipped=True)
    ignored = _listed(root, "--others", "--exclude-standard", "--ignored", "--directory")
    deeper = list(islice(_files_under(root, ignored + untracked), _FILES_IN_IGNORED_FOLDERS))
    yield from _in_files(root, filter(files.has_a_secret_name, [*tracked, *untracked, *ignored, *deeper]))
    yield from _in_files(root, [*ignored, *filter(files.may_hold_settings, deeper)], limit=_TOTAL_BYTES)
    yield from _in_files(root, (folder / name for folder in ignored for name in files.VENV_SECRET_FILES))
    for submodule in submodules(root):
        if os.path.lexists(root / submodule / ".git") and not (root / submodule).is_symlink():
            for secret, origin in _in_work_tree(root / submodule):
                yield secret, f"{origin} in {display(bytes(submodule))}"


def _in_files(folder: Path, names: Iterable[Path], are_skipped: bool = False, limit: float = inf) -> _Found:
    for name, content in _contents(folder, names, limit):
        for secret in files.secrets_in(name, content, are_skipped):
            yield secret, f"a value from {display(bytes(name))}"


def _contents(folder: Path, names: Iterable[Path], limit: float) -> Iterator[tuple[Path, bytes]]:
    """Yield the start of each file that can be read, until `limit` bytes have been."""
    for name in names:
        try:
            if not (folder / name).is_file():  # opening a pipe would block
                continue
            with (folder / name).open("rb") as file:
                content = file.read(_FILE_BYTES)
        except OSError:
            continue
        yield name, content
        limit -= len(content)
        if limit <= 0:
            return


def _listed(root: Path, *options: str) -> list[Path]:
    return [Path(os.fsdecode(name)) for name in list_files(root, *options)]


def _files_under(root: Path, folders: Iterable[Path]) -> Iterator[Path]:
    """Yield the files in these folders, nearest first, so that a limit cuts off only the depths of build output."""
    waiting = deque(folders)
    while waiting:
        folder = waiting.popleft()
        if folder.name in _PACKAGE_FOLDERS or any(os.path.lexists(root / folder / name) for name in _CACHE_MARKERS):
            continue
        with suppress(OSError), os.scandir(root / folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(folder / entry.name)
                else:
                    yield folder / entry.name
