"""Finding known secrets in text that is about to leave the machine, even if they are escaped, encoded or cut short."""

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
_ESCAPE = r"(?:[\\\r\n\u200b-\u200d\u2060]|&#8203;)"  # what Markdown or a line break can put inside one
_PRIVATE_KEY = re.compile(
    rf"{tokens.KEY_HEADER}(?:{tokens.KEY_BODY}(?:(?:\s|\\n)*+[\w+/=]*+(?:\s|\\n)*+(?=-----END))?)?"
)


@dataclass(frozen=True)
class Leaks:
    """The stretches of some texts that are secret, each with a description that does not repeat it."""

    fragments: Mapping[str, str]

    @property
    def origins(self) -> list[str]:
        return list(dict.fromkeys(self.fragments.values()))

    def mask(self, text: str) -> str:
        """Replace each secret in the text. Secrets that overlap or touch get one mask."""
        spans = sorted(
            match.span()
            for fragment in self.fragments
            if fragment in text
            for match in re.finditer(re.escape(fragment), text)
        )
        parts: list[str] = []
        masked_to = 0
        for start, end in spans:
            if start > masked_to or not parts:
                parts += [text[masked_to:start], MASK]
            masked_to = max(masked_to, end)
        return "".join([*parts, text[masked_to:]])


@dataclass(frozen=True)
class KnownSecrets:
    """Secret values, each with a description of where it is from. They are never stored."""

    origins: Mapping[str, str]

    def __repr__(self) -> str:
        return f"<{len(self.origins)} known secrets>"

    def find(self, texts: Iterable[str]) -> Leaks:
        """Find these secrets in the texts, and whatever has the format of a private key or a provider's token."""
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
        fragments = dict(_parts(text, secrets)) | fragments
        return Leaks(fragments | dict.fromkeys(_PRIVATE_KEY.findall(text), "a private key"))

    def describe_first_leak(self, texts: Iterable[tuple[str, str]]) -> str | None:
        """Say which text first holds a secret, and which one. Each text comes after the name of its place."""
        texts = list(texts)
        leaks = self.find(text for _, text in texts)
        for place, text in texts:
            for fragment, origin in leaks.fragments.items():
                if fragment in text:
                    return f"{leaks.mask(place)} holds {origin}"
        return None


def _spellings(secret: str) -> set[str]:
    encoded = secret.encode(errors="replace")
    spellings = [secret, json.dumps(secret)[1:-1], html.escape(secret), html.escape(secret, quote=False)]
    spellings += [quote(encoded, safe=""), quote_plus(encoded), base64.b64encode(encoded).decode().rstrip("=")]
    return {re.sub(_ESCAPE, "", spelling) for spelling in spellings}


def _parts(text: str, secrets: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield the stretches of the text that repeat a part of a secret, as a clipped quote does, with its origin.

    A stretch of plain words, such as the `django-insecure-` that many keys start with, gives nothing away.
    """
    origins = {
        secret[start : start + _PART_CHARS]: origin
        for secret, origin in secrets.items()
        for start in range(len(secret) - _PART_CHARS + 1)
    }
    if not origins:
        return
    stretches: list[list[int]] = []
    for start in range(len(text) - _PART_CHARS + 1):
        if text[start : start + _PART_CHARS] in origins:
            if stretches and start < stretches[-1][1]:
                stretches[-1][1] = start + _PART_CHARS
            else:
                stretches.append([start, start + _PART_CHARS])
    for start, end in stretches:
        if values.is_random(text[start:end]):
            yield text[start:end], origins[text[start : start + _PART_CHARS]]
