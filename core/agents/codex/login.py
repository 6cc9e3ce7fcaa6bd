"""Keeping calls of Codex from renewing a ChatGPT login at the same time. Its refresh token works only once."""

import asyncio
import base64
import fcntl
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from ...base import paths
from ..tables import Table, read_json
from . import config

# Any start of Codex renews a token that has under five minutes left. The rest allows for the time that it takes.
_RENEWED_WITHIN_SECONDS = 6 * 60
_POLL_SECONDS = 0.05


def may_need_renewal(settings: Table) -> bool:
    """Say whether the next start of Codex may use the refresh token. A login in a keyring can't be looked at."""
    if settings.get("cli_auth_credentials_store", "file") != "file":
        return True
    match read_json(config.home() / "auth.json"):
        case {"tokens": {"access_token": str(token)}}:
            return _expiry(token) < time.time() + _RENEWED_WITHIN_SECONDS
    return False


def _expiry(token: str) -> float:
    """Read the time at which a JSON web token expires. One that does not say counts as expired."""
    with suppress(ValueError, IndexError):
        match json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "==")):
            case {"exp": int(seconds) | float(seconds)}:
                return seconds
    return 0


@asynccontextmanager
async def alone() -> AsyncIterator[None]:
    """Wait until no other turn is in this block. It polls, so that a cancel need not wait for the lock."""
    with (paths.folder("codex") / "login.lock").open("w") as lock:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            await asyncio.sleep(_POLL_SECONDS)
        yield
