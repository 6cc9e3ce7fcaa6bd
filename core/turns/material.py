"""The files that an agent is handed."""

import asyncio
from pathlib import Path

import aiofiles
import aiofiles.os

from .. import paths
from ..negotiation.session import Session
from ..prompts import reviewer
from ..snapshots.location import locate
from ..snapshots.patches import Span
from ..snapshots.repository import opened
from ..snapshots.sources import review_rules
from ..store import changes, db

_SPLIT_FROM_BYTES = 30_000  # an agent sees about this much of one command's output
_PATCH_NAMES: dict[Span, str] = {"whole": "change.patch", "since": "since-last-round.patch"}


async def write(path: Path, content: bytes) -> Path:
    try:
        await aiofiles.os.makedirs(path.parent, exist_ok=True)
        async with aiofiles.open(path, "wb") as file:
            await file.write(content)
    except OSError as error:
        raise paths.unwritable(error.strerror) from None
    return path


async def hand_over(session: Session, folder: Path) -> reviewer.Material:
    """Write the round's patches into a folder. The prompt names them, and never holds them."""
    material = reviewer.Material(rules=await asyncio.to_thread(_rules, session))
    for span, name in _PATCH_NAMES.items():
        with db.reading() as store:
            files = changes.files(store, session.session_id, session.round, span)
            patches = [changes.patch(store, file) for file in files]
            if session.kind == "plan" and span == "whole":
                material.plan = changes.content(store, session.session_id, session.round).decode()
                continue
        if span == "since" and session.round == 1:
            continue
        material.files[span] = files
        material.patches[span] = await write(folder / name, b"".join(patches))
        if span == "whole" and sum(map(len, patches)) > _SPLIT_FROM_BYTES:
            for number, patch in enumerate(patches, 1):
                await write(folder / "files" / f"{number}.patch", patch)
            index = "".join(f"{number}.patch\t{file.path!r}\n" for number, file in enumerate(files, 1))
            material.index = await write(folder / "files" / "index.txt", index.encode())
    return material


def _rules(session: Session) -> tuple[str, str] | None:
    if session.snapshot.base_commit is None:
        return None
    with opened(locate(Path(session.repo_root))) as repo:
        return review_rules(repo, session.snapshot.base_commit)
