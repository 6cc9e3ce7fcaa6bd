"""Making Python environments work with a copy at another path, for a sandbox that can't mount it in place."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..base.files import is_behind_a_link
from ..toolchains.python import SITE_PACKAGES

# The files of a venv that may hold its own absolute path, or the project's.
_PACKAGE_POINTERS = [f"{SITE_PACKAGES}/{name}" for name in ("*.pth", "__editable__*", "*.egg-link")]
_FILES_WITH_PATHS = ("bin/*", "pyvenv.cfg", *_PACKAGE_POINTERS)
_LONGEST_SCRIPT_BYTES = 2**20


def relocate_venv(venv: Path, moves: Mapping[Path, Path]) -> None:
    """Fix the absolute paths in a copied venv. `moves` maps old folders to new ones."""
    deepest_first = sorted(moves, key=lambda folder: len(folder.parts), reverse=True)
    encoded = {bytes(old): bytes(moves[old]) for old in deepest_first}
    for file in _files_with_paths(venv):
        content = file.read_bytes()
        if b"\0" in content:
            continue
        rewritten = _rewrite_paths(content, encoded)
        if rewritten != content:
            file.write_bytes(rewritten)


def editable_folders(environment: Path, work_trees: Sequence[Path]) -> Iterator[Path]:
    """Yield the project's folders that an environment imports from, relative to the project."""
    for pointer in environment.glob(f"{SITE_PACKAGES}/*.pth"):
        with suppress(OSError):
            for folder in map(Path, os.fsdecode(pointer.read_bytes()).splitlines()):
                yield from (folder.relative_to(root) for root in work_trees if folder.is_relative_to(root))


def _files_with_paths(venv: Path) -> Iterator[Path]:
    for pattern in _FILES_WITH_PATHS:
        for file in venv.glob(pattern):
            # A link may lead to the user's own venv.
            if not is_behind_a_link(file) and file.is_file() and file.stat().st_size <= _LONGEST_SCRIPT_BYTES:
                yield file


def _rewrite_paths(content: bytes, moves: Mapping[bytes, bytes]) -> bytes:
    """Replace each old folder in a file's content with its new path.

    A `#!` line can't hold a path with a space, and on macOS our state folder has one. Such a
    script is started through sh instead, as pip does.
    """
    old_folder = re.compile(b"(?:%s)(?![\\w.-])" % b"|".join(map(re.escape, moves)))

    def rewrite(text: bytes) -> bytes:
        return old_folder.sub(lambda match: moves[match[0]], text)

    first_line, _, rest = content.partition(b"\n")
    if first_line.startswith(b"#!") and old_folder.match(first_line, 2):
        python, *flags = first_line[2:].split()
        if b" " in rewrite(python):
            command = os.fsencode(shlex.join(map(os.fsdecode, [rewrite(python), *flags])))
            return b"#!/bin/sh\n'''exec' %s \"$0\" \"$@\"\n' '''\n%s" % (command, rewrite(rest))
    return rewrite(content)
