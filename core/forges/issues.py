"""Creating and editing issues."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import Refusal
from . import gh


@contextmanager
def _reassuring(reassurance: str) -> Iterator[None]:
    """Here and below, `reassurance` is the sentence by which a refusal says that nothing is lost."""
    try:
        yield
    except gh.Failed as failure:
        message = f"{failure.message} Look first whether the issue arrived. {reassurance}"
        raise Refusal("publish_failed", message) from None
    except Refusal as refusal:
        raise Refusal(refusal.code, f"{refusal.message} {reassurance}") from None


def require_gh(reassurance: str) -> None:
    with _reassuring(reassurance):
        gh.require()


def create(title: str, body: str, folder: Path, reassurance: str) -> str:
    """Returns the issue's URL."""
    return _send_body(["create", f"--title={title}"], body, folder, reassurance)


def replace_body(number: str, body: str, folder: Path, reassurance: str) -> str:
    """Returns the issue's URL."""
    return _send_body(["edit", number], body, folder, reassurance)


def _send_body(arguments: list[str], body: str, folder: Path, reassurance: str) -> str:
    with _reassuring(reassurance):
        output = gh.run(["issue", *arguments, "--body-file", "-"], folder, body, gh.WRITE_SECONDS)
    url = re.search(r"https?://\S+", output.text)
    if output.code or url is None:
        message = "`gh` failed. Mend what it reports, and publish again."
        raise Refusal("publish_failed", f"{message} {reassurance} It said: {output.complaint}")
    return url[0]
