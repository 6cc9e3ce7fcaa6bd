"""Finding known secrets in outgoing text, even if they are escaped, encoded or truncated."""

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import quote, quote_plus

from . import tokens, values

MASK = "[secret masked]"
_PART_CHARS = 12  # this much of a random secret counts as the secret
_ESCAPE = r"(?:[\\\r\n\u200b-\u200d\u2060]|&#8203;)"  # what Markdown or a line break can insert into a secret
_PRIVATE_KEY = re.compile(
    rf"{tokens.KEY_HEADER}(?:{tokens.KEY_BODY}(?:(?:\s|\\n)*+[\w+/=]*+(?:\s|\\n)*+(?=-----END))?)?"
)


@dataclass(frozen=True)
class Leaks:
    """The secret fragments found in some texts, each mapped to a description that is safe to show."""

    fragments: Mapping[str, str]

    @property
    def origins(self) -> list[str]:
        return list(dict.fromkeys(self.fragments.values()))

    def mask(self, text: str) -> str:
        """Replace each secret in the text. Secrets that overlap or touch get one mask."""
        present = (re.escape(fragment) for fragment in self.fragments if fragment in text)
        spans = sorted(match.span() for pattern in present for match in re.finditer(pattern, text))
        parts: list[str] = []
        masked_to = 0
        for start, end in spans:
            if start > masked_to or not parts:
                parts += [text[masked_to:start], MASK]
            masked_to = max(masked_to, end)
        return "".join([*parts, text[masked_to:]])


@dataclass(frozen=True)
class KnownSecrets:
    """Secret values, each mapped to a description of where it is from. They are never stored."""

    origins: Mapping[str, str]

    def __repr__(self) -> str:
        return f"<{len(self.origins)} known secrets>"

    def find(self, texts: Iterable[str]) -> Leaks:
        """Find these secrets in the texts, and anything shaped like a private key or a provider's token."""
        text = "\n\0\n".join(dict.fromkeys(texts))  # no match crosses a NUL
        unescaped = re.sub(_ESCAPE, "", text)
        secrets = dict(self.origins)
        for token in tokens.find(text + "\n" + re.sub(r"\\(?=\W|_)", "", text)):
            secrets.setdefault(token, "what looks like an access token")
        fragments: dict[str, str] = {}
        for secret, origin in secrets.items():
            for spelling in _spellings(secret):
                if spelling and spelling in unescaped:
                    pattern = f"{_ESCAPE}*".join(map(re.escape, spelling))
                    fragments |= dict.fromkeys(re.findall(pattern, text), origin)
        fragments = dict(_partial_matches(text, secrets)) | fragments
        return Leaks(fragments | dict.fromkeys(_PRIVATE_KEY.findall(text), "a private key"))

    def describe_first_leak(self, texts: Iterable[tuple[str, str]]) -> str | None:
        """Describe the first secret in these (place, text) pairs, or return None if there is no secret."""
        texts = list(texts)
        leaks = self.find(text for _, text in texts)
        for place, text in texts:
            for fragment, origin in leaks.fragments.items():
                if fragment in text:
                    return f"{leaks.mask(place)} holds {origin}"
        return None


def _spellings(secret: str) -> set[str]:
    """Return the secret as it looks in plain text, JSON, HTML, a URL and base64."""
    encoded = secret.encode(errors="replace")
    spellings = [secret, json.dumps(secret)[1:-1], html.escape(secret), html.escape(secret, quote=False)]
    spellings += [quote(encoded, safe=""), quote_plus(encoded), base64.b64encode(encoded).decode().rstrip("=")]
    return {re.sub(_ESCAPE, "", spelling) for spelling in spellings}


def _partial_matches(text: str, secrets: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each fragment that repeats part of a secret, as a truncated quote does, and the secret's origin.

    Plain words, such as the `django-insecure-` that many keys start with, give nothing away and are ignored.
    """
    origins = {
        secret[start : start + _PART_CHARS]: origin
        for secret, origin in secrets.items()
        for start in range(len(secret) - _PART_CHARS + 1)
    }
    if not origins:
        return
    spans: list[list[int]] = []
    for start in range(len(text) - _PART_CHARS + 1):
        if text[start : start + _PART_CHARS] in origins:
            if spans and start < spans[-1][1]:
                spans[-1][1] = start + _PART_CHARS
            else:
                spans.append([start, start + _PART_CHARS])
    for start, end in spans:
        if values.is_random(text[start:end]):
            yield text[start:end], origins[text[start : start + _PART_CHARS]]
