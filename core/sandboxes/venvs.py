"""Making sure that a copied venv runs the copy's code, and never the original's or an old install of it."""

import json
import os
import re
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlparse

from ..base.files import is_behind_a_link
from ..errors import Refusal

_SITE_PACKAGES = "lib/*/site-packages"
_IMPORT_PATHS = (f"{_SITE_PACKAGES}/{name}" for name in ("*.pth", "__editable__*", "*.egg-link"))
_WITH_PATHS = ("bin/*", "pyvenv.cfg", *_IMPORT_PATHS)  # the files that may name the folder that it was made in
_LONGEST_SCRIPT_BYTES = 2**20


def is_venv(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")  # noqa: PTH113


def require_no_installed_copy(venv: Path, work_trees: Sequence[Path]) -> None:
    """A plain `pip install .`, or a wheel, holds the code as it was then, and tests would quietly run that."""
    canonical_name = _project_name(venv.parent)
    for record in venv.glob(f"{_SITE_PACKAGES}/*.dist-info"):
        source, is_editable = _origin(record)
        roots = [root for root in work_trees if source and source.is_relative_to(root)]
        if not is_editable and (roots or record.stem.partition("-")[0].lower() == canonical_name):
            folder = source.relative_to(roots[0]) if source and roots else venv.parent.relative_to(work_trees[0])
            raise Refusal(
                "bad_config",
                f"{venv.name} holds an installed copy of your own code ({record.stem}), which would be run in place "
                f"of your change. Install it as editable: `pip install -e {shlex.quote(f'./{folder}'.rstrip('.'))}`.",
            )


def _project_name(folder: Path) -> str | None:
    """As an installed distribution's folder spells it."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        name = tomllib.loads((folder / "pyproject.toml").read_text("utf-8-sig"))["project"]["name"]
        return re.sub(r"[-_.]+", "_", name).lower()
    return None


def _origin(record: Path) -> tuple[Path | None, bool]:
    """The folder that a distribution was installed from, if any, and whether it still leads there."""
    with suppress(OSError, ValueError):
        match json.loads((record / "direct_url.json").read_bytes()):
            case {"url": str(url), "dir_info": dict(details)}:
                return Path(os.path.realpath(unquote(urlparse(url).path))), bool(details.get("editable"))
    return None, False


def rewrite_paths(venv: Path, moves: dict[Path, Path]) -> None:
    """`venv` is the copied one. `moves` says where each old folder is now."""
    longest_first = sorted(moves, key=lambda folder: len(folder.parts), reverse=True)
    encoded = {bytes(old): bytes(moves[old]) for old in longest_first}
    for file in _files_with_paths(venv):
        content = file.read_bytes()
        if b"\0" not in content and (moved := _with_moved_paths(content, encoded)) != content:
            file.write_bytes(moved)


def _with_moved_paths(content: bytes, moves: dict[bytes, bytes]) -> bytes:
    """A `#!` line can't hold a space, as the state folder does on macOS. So sh starts such a script, as pip has it."""
    old_folder = re.compile(b"(?:%s)(?![\\w.-])" % b"|".join(map(re.escape, moves)))

    def moved(text: bytes) -> bytes:
        return old_folder.sub(lambda match: moves[match[0]], text)

    first_line, _, rest = content.partition(b"\n")
    if first_line.startswith(b"#!") and old_folder.match(first_line, 2):
        python, *flags = first_line[2:].split()
        if b" " in moved(python):
            command = os.fsencode(shlex.join(map(os.fsdecode, [moved(python), *flags])))
            return b"#!/bin/sh\n'''exec' %s \"$0\" \"$@\"\n' '''\n%s" % (command, moved(rest))
    return moved(content)


def _files_with_paths(venv: Path) -> Iterator[Path]:
    """None that lies behind a link, which may lead to the original."""
    for pattern in _WITH_PATHS:
        for file in venv.glob(pattern):
            if not is_behind_a_link(file) and file.is_file() and file.stat().st_size <= _LONGEST_SCRIPT_BYTES:
                yield file
