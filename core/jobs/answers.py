"""Getting a usable answer out of an agent."""

import json
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from ..agents.failures import OTHER_MODEL_ADVICE, AgentFailure
from ..agents.protocol import Request
from ..base import limits
from ..base.text import clip, duration, fenced
from ..errors import Refusal
from ..model import names
from ..model.answer import Answer
from .caller import Caller
from .context import storable
from .parsing import Shape, parse

_RETRIED_CODES = ("bad_answer", "could_not_read")
_QUOTED_ANSWER_CHARS = 15_000  # with the schema and the fault, this fits the room that prompts leave for a retry


class BadAnswer(AgentFailure):
    """An answer was refused twice. `raw` keeps it for the person to see."""

    def __init__(self, code: str, advice: str, raw: str) -> None:
        super().__init__(code, advice, OTHER_MODEL_ADVICE)
        self.raw = raw


def out_of_time(agent: str, seconds: float, last_error: str) -> Refusal:
    complaint = f" Its last error: {clip(last_error, 500)}" if last_error else ""
    return Refusal(
        "timeout",
        f"{names.title(agent)} gave no answer in {duration(seconds)}, and was stopped. "
        f"Check the network, or allow more time with --timeout.{complaint}",
    )


async def ask_for_json(
    caller: Caller,
    request: Request,
    shape: type[Shape],
    post: Callable[[Shape], Awaitable[None]],
    without: Collection[str] = (),
) -> None:
    """Ask for an answer of this shape, leaving out the fields in `without`, and post it."""

    async def post_parsed(raw: str) -> None:
        parsed = parse(raw, shape)
        if isinstance(parsed.value, Answer) and parsed.value.verdict == "approve":
            _check_approval(caller, parsed.remarks)
        if parsed.remarks:
            caller.step("thought", parsed.remarks)
        await post(parsed.value)

    await ask_for_text(caller, replace(request, schema=strict_schema(shape, without)), post_parsed)


def _check_approval(caller: Caller, remarks: str) -> None:
    if caller.could_not_read:
        raise Refusal(
            "could_not_read",
            "It approves, but the tool calls failed or were denied. Read the files under review before you approve. "
            "Secrets, ignored files and the home folder are closed on purpose, so leave those alone.",
        )
    if remarks:  # they may take it back, as in "I could not review this. The format would be:"
        raise Refusal(
            "bad_answer",
            "It approves, with more text or fields than the schema has. An approval must be the JSON object "
            "alone. If you could not review the work, do not approve it.",
        )


async def ask_for_text(caller: Caller, request: Request, post: Callable[[str], Awaitable[None]]) -> None:
    """Ask, and post the answer. If `post` finds it unusable, ask once more and say why."""
    answer_format = _answer_format(request.schema)
    first = await caller.ask(replace(request, prompt=request.prompt + answer_format))
    first_fault = await _fault_in(first, post)
    if first_fault is None:
        return
    caller.unusable_answer = first
    caller.step("retry", f"The answer was unusable, so asking once more. {first_fault.message}")
    note = f"\n\n# Your last answer could not be used\n\n{first_fault.message}\n\nAnswer again, in full. It was:\n\n"
    note += fenced(storable(clip(first, _QUOTED_ANSWER_CHARS)))
    second = await caller.ask(replace(request, prompt=request.prompt + note + answer_format))
    second_fault = await _fault_in(second, post)
    if second_fault is None:
        return
    name, raw = names.title(caller.agent), storable(clip(second or first, limits.MESSAGE_CHARS))
    if caller.could_not_read and "could_not_read" in (first_fault.code, second_fault.code):
        raise BadAnswer(
            "could_not_read",
            f"{name} approved, but its tool calls failed or were denied, and asking again did not help. So the "
            "approval does not count. Check `negotiator setup` and the agent's own deny rules, then run the turn "
            "again.",
            raw,
        )
    raise BadAnswer(
        "bad_answer",
        f"{name} gave an unusable answer twice. {second_fault.message} Run the turn again.",
        raw,
    )


def _answer_format(schema: dict[str, Any] | None) -> str:
    """Describe the schema in the prompt, since we can't tell which servers ignore the one in the request."""
    if schema is None:
        return ""
    return (
        "\n\n# The format of your answer\n\nWhen you have finished, answer with one JSON object that fits this schema, "
        f"and no other text. If you have a tool for structured output, answer through it.\n\n{json.dumps(schema)}"
    )


async def _fault_in(answer: str, post: Callable[[str], Awaitable[None]]) -> Refusal | None:
    """Post the answer, or return why it is unusable."""
    try:
        await post(answer)
    except Refusal as refusal:
        if refusal.code not in _RETRIED_CODES:
            raise
        return Refusal(refusal.code, clip(refusal.message, 2000))
    return None


def strict_schema(model: type[BaseModel], without: Collection[str] = ()) -> dict[str, Any]:
    """Return a model's JSON schema in the form that OpenAI's strict mode accepts.

    References are inlined, every property is required, and no other property is allowed.
    """
    root = model.model_json_schema()

    def convert(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = root["$defs"][node["$ref"].rpartition("/")[2]] | node
        strict = {key: value for key, value in node.items() if key not in ("$ref", "$defs", "default", "title")}
        if "properties" in node:
            properties = {name: convert(value) for name, value in node["properties"].items() if name not in without}
            strict |= {"properties": properties, "required": list(properties), "additionalProperties": False}
        if "items" in node:
            strict["items"] = convert(node["items"])
        if "anyOf" in node:
            strict["anyOf"] = [convert(option) for option in node["anyOf"]]
        return strict

    return convert(root)
