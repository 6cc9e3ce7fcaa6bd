"""Getting a usable answer out of an agent."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ..agents.adapter import Request
from ..agents.schema import strict_schema
from ..base import limits
from ..base.text import clip, code_blocks, fenced
from ..errors import Refusal
from ..negotiation import wording
from .context import TurnContext, storable

Shape = TypeVar("Shape", bound=BaseModel)


class BadAnswer(Refusal):
    def __init__(self, message: str, raw: str) -> None:
        super().__init__("bad_answer", message)
        self.raw = raw


def parse(raw: str, shape: type[Shape]) -> Shape:
    if not raw.strip():
        raise Refusal("bad_answer", "There was no answer.")
    # Some providers ignore the schema, and send the JSON in a Markdown fence.
    fences = [] if raw.lstrip().startswith("{") else code_blocks(raw)[1::2]
    try:
        return shape.model_validate_json(fences[0] if len(fences) == 1 else raw)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc'])) or 'answer'}: {fault['msg']}" for fault in error.errors()]
        raise Refusal("bad_answer", f"It does not fit the schema ({'; '.join(faults[:5])}).") from None


async def ask_for_json(
    context: TurnContext, request: Request, shape: type[Shape], post: Callable[[Shape], Awaitable[None]]
) -> None:
    await ask_for_text(context, replace(request, schema=strict_schema(shape)), lambda raw: post(parse(raw, shape)))


async def ask_for_text(context: TurnContext, request: Request, post: Callable[[str], Awaitable[None]]) -> None:
    """Ask, and post the answer. One that `post` refuses as `bad_answer` gets one retry, which says why."""
    first = await context.ask(request)
    fault = await _fault_in(first, post)
    if fault is None:
        return
    context.step("retry", f"The answer was unusable, so asking once more. {fault}")
    note = f"\n\n# Your last answer could not be used\n\n{fault}\n\nAnswer again, in full. It was:\n\n"
    second = await context.ask(replace(request, prompt=request.prompt + note + fenced(storable(clip(first, 20_000)))))
    fault = await _fault_in(second, post)
    if fault is not None:
        raise BadAnswer(
            f"{wording.name(context.turn.agent)} gave an unusable answer twice. {fault} "
            "Run the turn again, or try another --model.",
            storable(clip(second or first, limits.MESSAGE_CHARS)),
        )


async def _fault_in(answer: str, post: Callable[[str], Awaitable[None]]) -> str | None:
    """Why an answer could not be posted. None if it was."""
    try:
        await post(answer)
    except Refusal as refusal:
        if refusal.code != "bad_answer":
            raise
        return clip(refusal.message, 2000)
    return None
