"""Finding the answer in an agent's last words. Some providers ignore the schema, and wrap the JSON in other text."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from ..base import limits
from ..errors import Refusal
from ..model.answer import NewFinding

Shape = TypeVar("Shape", bound=BaseModel)

_THINKING = re.compile(r"\s*<(think|thinking)>.*?(?:</\1>\s*|\Z)", re.DOTALL | re.IGNORECASE)
_FINDING_OPENING = re.compile(rf'\{{\s*+"(?:{"|".join(NewFinding.model_fields)})"\s*+:')
_FENCE_MARK = re.compile(r"(?:`{3,}+|~{3,}+)(?:json[c5]?)?", re.IGNORECASE)


@dataclass(frozen=True)
class Parsed(Generic[Shape]):
    value: Shape
    remarks: str  # what was said besides: prose around the object, and fields that the schema lacks


def without_thinking(raw: str) -> str:
    """
    >>> without_thinking("<think>Hm.</think> Yes."), without_thinking("<think>Cut off")
    ('Yes.', '')
    """
    raw = raw.removeprefix("\ufeff")
    thinking = _THINKING.match(raw)
    return raw[thinking.end() :] if thinking else raw


def parse(raw: str, shape: type[Shape]) -> Parsed[Shape]:
    """The one whole object that the text holds. Of two, neither is the answer, and nor is a part of a broken one."""
    text = without_thinking(raw).strip()
    if not text:
        raise Refusal("bad_answer", "There was no answer.")
    opening = re.compile(rf'\{{\s*+"(?:{"|".join(shape.model_fields)})"\s*+:', re.IGNORECASE)
    first = None if text.startswith("{") else opening.search(text)
    start = first.start() if first else 0
    try:
        fields, end = json.JSONDecoder(object_pairs_hook=_without_repeats).raw_decode(text, start)
        value = shape.model_validate_json(text[start:end])
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc'])) or 'answer'}: {fault['msg']}" for fault in error.errors()]
        raise Refusal("bad_answer", f"It does not fit the schema ({'; '.join(faults[:5])}).") from None
    except (ValueError, RecursionError) as error:
        raise Refusal("bad_answer", f"It does not fit the schema (it is no whole JSON object: {error}).") from None
    if opening.search(text, end):
        raise Refusal("bad_answer", "It holds more than one answer. Give one JSON object, with all that you found.")
    unknown = {name: item for name, item in fields.items() if name not in shape.model_fields and item}
    around = [_FENCE_MARK.sub("", part).strip() for part in (text[:start], text[end:])]
    return Parsed(value, "\n".join(filter(None, [*around, json.dumps(unknown) if unknown else ""])))


def blocking_titles(raw: str) -> list[str]:
    """Of the blocking findings that can still be made out in an unusable answer.

    >>> blocking_titles('{"findings": [{"severity": "major", "title": "A race", "body": "…"}, {"severity": "ni')
    ['A race']
    """
    text, titles = without_thinking(raw), []
    for opening in islice(_FINDING_OPENING.finditer(text), limits.FINDINGS_PER_ANSWER):
        with suppress(ValueError, RecursionError):
            match json.JSONDecoder().raw_decode(text, opening.start())[0]:
                case {"severity": "blocker" | "major", "title": str(title)}:
                    titles.append(title)
    return titles


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name, value) != value:
            raise Refusal("bad_answer", f"It gives `{name}` twice, with different values.")
    return fields
