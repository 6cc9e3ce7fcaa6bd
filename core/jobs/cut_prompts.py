"""Noticing that a server silently cut a prompt, by the number of input tokens that it reports."""

import re

from ..agents.failures import SMALLER_PARTS_ADVICE
from ..agents.protocol import Request
from ..errors import Refusal
from ..model import names
from ..model.turn import Usage

_WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+")
_CHARS_PER_TOKEN = 4  # what a server that has no tokenizer assumes
_MARGIN = 2 / 3  # for a tokenizer that joins common words


def require_whole(agent: str, request: Request, first_request: Usage) -> None:
    """Refuse a call for which the server counted fewer tokens than our own text must have. Zero means unknown."""
    counted = first_request.input_tokens
    if first_request.cached_input_tokens > counted:  # this server leaves cached tokens out of the input
        counted += first_request.cached_input_tokens
    text = f"{request.instructions}\n{request.prompt}"
    if 0 < counted < fewest_tokens(text):
        raise Refusal(
            "too_large",
            f"{names.title(agent)}'s server counted only {counted:,} tokens in a prompt of "
            f"{len(text):,} characters, so it cut the prompt and the answer does not count. Give the model a larger "
            f"context on the server. {SMALLER_PARTS_ADVICE}",
        )


def fewest_tokens(text: str) -> int:
    """Return a count that no honest server goes below.

    Length alone can't give one, since a hundred spaces or dashes may be a single token. But tokenizers split between
    words and numbers, so each of those takes at least one.

    >>> fewest_tokens("return total(prices) / len(prices)  # 2"), fewest_tokens("-" * 9000 + " " * 9000)
    (4, 0)
    """
    return int(_MARGIN * min(len(_WORD_OR_NUMBER.findall(text)), len(text) / _CHARS_PER_TOKEN))
