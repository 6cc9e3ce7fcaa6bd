"""Creating and editing issues."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from ..base.text import clip
from ..errors import Refusal

_TIMEOUT_SECONDS = 120
_EXIT_NOT_LOGGED_IN = 4  # see `gh help exit-codes`


def require_gh(reassurance: str) -> None:
    """Here and below, `reassurance` is the sentence by which a refusal says that nothing is lost."""
    if not shutil.which("gh"):
        message = "There is no `gh` on PATH. Install the GitHub CLI, then run `gh auth login`."
        raise Refusal("not_installed", f"{message} {reassurance}")


def create(title: str, body: str, folder: Path, reassurance: str) -> str:
    """Returns the issue's URL."""
    return _send_body(["create", f"--title={title}"], body, folder, reassurance)


def replace_body(number: str, body: str, folder: Path, reassurance: str) -> str:
    """Returns the issue's URL."""
    return _send_body(["edit", number], body, folder, reassurance)


def _send_body(arguments: list[str], body: str, folder: Path, reassurance: str) -> str:
    try:
        done = subprocess.run(
            ["gh", "issue", *arguments, "--body-file", "-"],
            cwd=folder,
            env=os.environ | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"},
            input=body.encode(),
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        message = f"`gh` gave no answer in {_TIMEOUT_SECONDS} s. Look whether the issue arrived before you try again."
        raise Refusal("publish_failed", f"{message} {reassurance}") from None
    except OSError as error:
        raise Refusal("publish_failed", f"Can't run `gh`: {error.strerror}. Install it again. {reassurance}") from None
    complaint = clip(done.stderr.decode(errors="replace").strip(), 1000)
    if done.returncode == _EXIT_NOT_LOGGED_IN or (done.returncode and "HTTP 401" in complaint):
        message = "`gh` is not logged in. Run `gh auth login`, then publish again."
        raise Refusal("not_logged_in", f"{message} {reassurance}")
    url = re.search(r"https?://\S+", done.stdout.decode(errors="replace"))
    if done.returncode or url is None:
        message = "`gh` failed. Mend what it reports, and publish again."
        raise Refusal("publish_failed", f"{message} {reassurance} It said: {complaint}")
    return url[0]
