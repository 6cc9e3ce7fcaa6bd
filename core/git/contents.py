"""The text behind a file's stored content, where git itself would show none."""

import re
from contextlib import suppress

from ..base import encodings, limits
from .repository import Repository

_LFS_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\n(?:ext-\d-\w+ sha256:[0-9a-f]{64}\n)*"
    rb"oid sha256:([0-9a-f]{64})\nsize \d+\n?"
)


def is_lfs_pointer(content: bytes) -> bool:
    """Return whether the content is a Git LFS pointer and nothing more."""
    return _LFS_POINTER.fullmatch(content) is not None


def text_of(repo: Repository, path: bytes, content: bytes, rules_commit: str | None) -> bytes | None:
    """Return a file's text with UTF-16 converted, or None if it is binary or a pointer into Git LFS.

    A pointer is followed unless `rules_commit` already keeps the file in LFS, since a change could otherwise hide
    its code with one line of .gitattributes.
    """
    if pointer := _LFS_POINTER.fullmatch(content):
        stored = _lfs_object(repo, pointer[1].decode())
        if stored is None or repo.attribute(rules_commit, "filter", [path]) == [b"lfs"]:
            return None
        content = stored
    return encodings.as_utf8(content) if encodings.is_text(path.decode(errors="replace"), content) else None


def _lfs_object(repo: Repository, id: str) -> bytes | None:
    """Read an object from the local LFS storage. One past the size limit is cut to one byte more than that."""
    for storage in (repo.scratch / "lfs", repo.common_dir / "lfs"):
        with suppress(OSError), (storage / "objects" / id[:2] / id[2:4] / id).open("rb") as file:
            return file.read(limits.FILE_BYTES + 1)
    return None
