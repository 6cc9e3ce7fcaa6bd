"""The ids of a work tree's excluded, untracked files, kept between runs so that each is read only once.

They count towards a snapshot's id, but their content is never stored. The cache is a git index and a pack of its
trees. It can be deleted at any time.
"""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..base import paths
from ..errors import Refusal
from .repository import Repository, copy_with_mtime, nul_joined, nul_split

_UNUSED_FOR = 30 * 24 * 3600


def index_rows(repo: Repository, names: set[bytes], may_take: Callable[[bytes], bool]) -> bytes:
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
    repo.run("update-index", "--force-remove", "-z", "--stdin", stdin=nul_joined(sorted(outdated)), index=index)
    repo.run("update-index", "--add", "--remove", "--info-only", "-z", "--stdin", stdin=nul_joined(new), index=index)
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
