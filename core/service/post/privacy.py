"""What must not be published. A reviewer can read any file of the user's, and may repeat it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ...agents import logins
from ...base import paths
from ...errors import Refusal
from ...github import gh
from ...negotiation.session import Session

_SECRET_NAME = re.compile(r"(?i)secret|passw|api_?key|token_|(token|key|passphrase|credentials?|_pat|_pass|_auth)$")
_PASSWORD_IN_A_URL = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY")
_SHORTEST_SECRET = 8
# What such a name often holds instead: a word like `postgres`, a number, a variable's name, a path or an address.
_NO_SECRET = re.compile(r"[a-z]{,15}|\d{,10}|[A-Z]+(_[A-Z]+)+|~?(/[a-z_.-][\w.-]*){2,}|https?://[^@?]*")


def refuse_secrets(texts: Iterable[tuple[str, str]], api: gh.Api, session_id: str) -> None:
    """Each text comes after the name of its place. The refusal never holds the secret."""
    secrets = dict(_secrets(api))
    for place, text in texts:
        found = [origin for secret, origin in secrets.items() if secret in text]
        if _PRIVATE_KEY.search(text):
            found.append("a private key's header")
        if found:
            raise Refusal(
                "holds_secret",
                f"Nothing was posted: {place} holds {found[0]}. Read it with `negotiator show {session_id}`, replace "
                "that secret if the reviewer should not have seen it, and start a new review to post.",
            )


def _secrets(api: gh.Api) -> Iterator[tuple[str, str]]:
    """Each with where it is from."""
    variables = (("your environment", name, value) for name, value in os.environ.items())
    for place, name, value in (*variables, *logins.stored_values(), ("gh's login", "token", api.token())):
        candidates = _PASSWORD_IN_A_URL.findall(value) + ([value.strip()] if _SECRET_NAME.search(name) else [])
        for secret in candidates:
            if len(secret) >= _SHORTEST_SECRET and not _NO_SECRET.fullmatch(secret):
                yield secret, f"the value of {name} from {place}"


def path_remover(session: Session) -> Callable[[str], str]:
    """It makes paths in the repository or its private checkout relative, and hides where our state and home are."""
    root = Path(session.repo_root)
    state = _either_spelling(paths.home())
    checkout = rf"{state}/[\w/-]+[./]checkout/{re.escape(root.name)}"  # a turn's, or one for a review by hand
    repository = f"(?:{checkout}|{_either_spelling(root)})"
    start, end = r"(?<![\w.~-])", r"(?![\w-]|\.\w)"
    rules = [
        (re.compile(rf"{start}{repository}/"), ""),
        (re.compile(rf"{start}{repository}{end}"), "."),
        (re.compile(rf"{start}{state}{end}"), "$NEGOTIATOR_HOME"),
        (re.compile(rf"{start}{_either_spelling(Path.home())}{end}"), "~"),
    ]

    def without_paths(text: str) -> str:
        for pattern, stand_in in rules:
            text = pattern.sub(stand_in, text)
        return text

    return without_paths


def _either_spelling(folder: Path) -> str:
    """A pattern for it, with or without its links resolved. The root folder, as a container's home, tells nothing."""
    spellings = [re.escape(str(path)) for path in (folder, folder.resolve()) if path.name]
    return f"(?:{'|'.join(spellings)})" if spellings else "(?!)"
