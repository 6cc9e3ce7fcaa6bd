"""Finding private keys and providers' tokens by their format, with Kingfisher's rules.

Only Kingfisher's `Scanner` is used, which never reaches the network. No comment in the text can turn a rule off.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from ..base import paths
from . import values

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

KEY_HEADER = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# What can lie between the lines of a key that is indented, in a string, or joined from several strings.
LINE_BREAK = (
    r"""(?:[\s"',#>*]|\\{1,8}+[nr]?|\+(?=[\s"'])|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}+){0,200}+"""
)
KEY_BODY = rf"(?:{LINE_BREAK}[A-Za-z0-9+/=]{{16,}}+)++"

_CANDIDATE = re.compile(r"[A-Za-z0-9+/_=.~-]{20,}+")
_PRESCAN_CHARS = 2**20  # only Kingfisher searches past this point, since Python's `re` is far slower
_BASE64 = re.compile(rb"[A-Za-z0-9+/\n]*")
_MARGIN = 200  # this much base64 next to a match means that the match is part of encoded data
_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# Kingfisher needs a token's exact length, and both halves of an AWS key. This pattern also finds partial tokens.
_KNOWN_PREFIX = re.compile(
    r"(?<![\w+])(?:A[KS]IA[A-Z0-9]{16}(?![\w+/])|(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|xox[abpr]-|npm_|glpat-)[\w-]{20,200})"
)


def find(text: str, seconds: float | None = None) -> Iterator[str]:
    """Yield each token as it appears in the text. Raise TimeoutError if Kingfisher needs more than `seconds`."""
    start = text[:_PRESCAN_CHARS]
    candidates = [word for word in set(_CANDIDATE.findall(start)) if _could_be_a_token(word)]
    if start == text and not candidates and not any(map(values.is_random, values.embedded_passwords(text))):
        return  # the rules take a third of a second to load, and most texts don't need them
    # Many rules expect a space or a quote after the token, so each candidate is also scanned on its own line.
    isolated = " \n".join(word.rstrip(".") for word in sorted(candidates))
    yield from filter(values.is_random, _KNOWN_PREFIX.findall(isolated))
    # The rule for private keys takes quadratic time on repeated headers. Callers use KEY_HEADER instead.
    content = f"{text}\n{isolated}\n".replace("-----BEGIN", "").encode(errors="replace")
    for finding in _scanner().scan(content, timeout=seconds):
        if not finding.visible or not _has_a_random_part(finding.secret):
            continue
        first, last = finding.location["start_offset"], finding.location["end_offset"]
        if finding.is_base64_encoded:
            yield content[first:last].decode(errors="replace")
        elif not _is_inside_base64(content, first, last):
            yield finding.secret


def _is_inside_base64(content: bytes, first: int, last: int) -> bool:
    """Tell whether a match occurs by chance inside encoded data, such as an image in a notebook."""
    before, after = content[max(0, first - _MARGIN) : first], content[last : last + _MARGIN]
    return bool(_BASE64.fullmatch(content, first, last) and (_is_all_base64(before) or _is_all_base64(after)))


def _is_all_base64(margin: bytes) -> bool:
    return len(margin) == _MARGIN and _BASE64.fullmatch(margin) is not None


def _could_be_a_token(word: str) -> bool:
    return not all(values.is_words(part) or _HASH.fullmatch(part) for part in re.split("[/=.]", word))


def _has_a_random_part(secret: str) -> bool:
    passwords = list(values.embedded_passwords(secret)) if "://" in secret else []
    return any(map(values.is_random, passwords or secret.split()))


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner  # slow to import, and most runs never need it

    # Compiling the rules takes seconds, so Kingfisher caches them. The cache holds nothing that was scanned.
    return Scanner(Rules(cache_dir=os.environ.get("KF_RULE_CACHE_DIR") or paths.folder("secret-rules")))
