"""Results that a client passes to its model whole. Codex cuts the middle out of a long one."""

import json
from typing import Any

from ..core.base.text import clip

Json = dict[str, Any]

RESULT_BYTES = 38_000  # Codex allows 10,000 tokens, which it counts as 4 bytes each
_BRIEF_BYTES = 33_000
_TEXTS = {"body", "note", "title", "quote", "suggestion", "replacement", "reason", "focus", "raw_answer", "summary"}
_TEXTS |= {"content", "command", "expect", "output"}  # of a reproduction
_LISTS = {"messages", "findings", "history", "responses", "decisions", "skipped", "readings", "runs", "files"}
# The length of a text and of a list, from the mildest cut to the hardest.
_CUTS = ((4_000, 1_000), (1_500, 1_000), (500, 1_000), (200, 50), (80, 20), (80, 5), (80, 2), (80, 1), (80, 0))


def size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def fits_as_a_brief(brief: str) -> bool:
    return size(brief) <= _BRIEF_BYTES


def shortened(result: Json) -> Json:
    """With the same fields, but the session's texts and lists cut until it fits, or as far as they can be."""
    for characters, entries in _CUTS:
        result = _cut("", result, characters, entries)
        if size(result) <= RESULT_BYTES:
            break
    return result


def _cut(name: str, value: Any, characters: int, entries: int) -> Any:
    if isinstance(value, dict):
        return {key: _cut(key, inner, characters, entries) for key, inner in value.items()}
    if isinstance(value, list):
        kept = _most_wanted(value, entries) if name in _LISTS else value
        return [_cut(name, entry, characters, entries) for entry in kept]
    return clip(value, characters) if isinstance(value, str) and name in _TEXTS else value


def _most_wanted(entries: list[Json], most: int) -> list[Json]:
    """Open findings, and then the latest entries, in their own order."""
    ranked = sorted(range(len(entries)), key=lambda index: (entries[index].get("state") == "open", index))
    return [entries[index] for index in sorted(ranked[::-1][:most])]
