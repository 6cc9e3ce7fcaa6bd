"""Writing in the state folder from a coroutine. It is apart from `files.py`, since aiofiles is slow to import."""

from pathlib import Path

import aiofiles
import aiofiles.os

from . import paths


async def write_state_file(path: Path, content: bytes) -> Path:
    try:
        await aiofiles.os.makedirs(path.parent, exist_ok=True)
        async with aiofiles.open(path, "wb") as file:
            await file.write(content)
    except OSError as error:
        raise paths.unwritable(error.strerror) from None
    return path
